from random import Random

import pytest

from experiments.protocol.expressions import parse_expression
from experiments.protocol.loader import built_in
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Rejected, Run
from experiments.protocol.text import parse_text
from tests.taking_part import number_screen, protocol

CASES = {"cases": [{"case": name, "brief": f"# {name}\n\n*Text*", "kind": name[0]} for name in ("a1", "a2", "b1")]}


def start(protocol, seed=0, **factors):
    run = Run.start(protocol, factors, Random(seed))
    run.submit({"consent": ["yes"]})
    return run


def screens(run):
    return [(each.screen, each.item) for each in Respondent(Random(0)).take(run)]


def test_a_loop_is_filtered_and_counterbalanced_by_factors():
    loop = {"loop": "case", "over": "cases", "where": "case.kind == 'a'", "reverse_if": "order == 2"}
    both = protocol(loop | {"flow": [number_screen("q")]}, materials=CASES, factors={"order": [1, 2]})
    assert screens(start(both, order=1)) == [("q", "a1"), ("q", "a2")]
    assert screens(start(both, order=2)) == [("q", "a2"), ("q", "a1")]


def test_a_condition_can_pick_one_round_of_a_loop():
    flow = [number_screen("belief", when="loop.number == asked_in"), number_screen("affect")]
    loop = {"loop": "case", "over": "cases", "sample": 2, "flow": flow}
    run = start(protocol(loop, materials=CASES, factors={"asked_in": [1, 2]}), asked_in=2)
    first, second = run.items("case")
    assert screens(run) == [("affect", first), ("belief", second), ("affect", second)]
    assert not run.was_asked("belief", first) and run.was_asked("belief", second)


def test_shuffles_reach_every_order_and_are_kept():
    choice = {"name": "pick", "type": "choice", "label": "?", "options": ["x", "y"], "shuffle": True}
    flow = [number_screen("a"), number_screen("b"), {"screen": "c", "questions": [choice]}]
    shuffled = protocol({"group": "all", "shuffle": True, "flow": flow})
    runs = [start(shuffled, seed) for seed in range(60)]
    assert len({tuple(run.orders["all"]) for run in runs}) == 6
    assert len({tuple(run.orders["pick.options"]) for run in runs}) == 2
    assert all([name for name, _ in screens(run)] == run.orders["all"] for run in runs)


@pytest.mark.parametrize(
    ("age", "ending", "finished"), [(10, "young", False), (30, "completed", True), (90, "old", True)]
)
def test_answers_choose_the_ending(age, ending, finished):
    endings = {"young": {"title": "Sorry"}, "old": {"title": "Thanks", "when": "age > 80"}}
    run = start(protocol(number_screen("age", end_if=[{"when": "age < 18", "ending": "young"}]), endings=endings))
    run.submit({"age": [str(age)]})
    assert (run.ending, run.finished) == (ending, finished)


def test_a_rejected_screen_changes_nothing():
    questions = [{"name": name, "type": "number", "label": "?"} for name in "ab"]
    run = start(protocol({"screen": "two", "title": "Two", "questions": questions}))
    with pytest.raises(Rejected) as rejection:
        run.submit({"a": ["1"], "b": ["x"]})
    assert (list(rejection.value.errors), run.step, run.values) == (["b"], 1, {"consent": "yes"})


def test_the_right_answer_can_depend_on_the_cell():
    asked = {"name": "side", "type": "choice", "label": "?", "options": ["pro", "con"], "correct": "{{ role }}"}
    screen = {"screen": "role_check", "check": {"kind": "manipulation"}, "questions": [asked]}
    rules = [{"rule": "forgot_role", "when": "failed.role_check"}]
    for role, excluded in (("pro", 0), ("con", 1)):
        run = start(protocol(screen, factors={"role": ["pro", "con"]}, exclusions=rules), role=role)
        run.submit({"side": ["pro"]})
        assert len(run.exclusions()) == excluded


def test_trait_optimism_follows_the_published_key():
    # Items 1, 4 and 10 count directly, 3, 7 and 9 as 4 minus the answer, and the rest not at all.
    answers = [4, 1, 0, 3, 1, 1, 1, 1, 2, 2]
    run = Run(built_in("life-events"), values={f"outlook_{n}": answer for n, answer in enumerate(answers, 1)})
    assert run.measure("trait_optimism") == (4 + 3 + 2) + (4 + 3 + 2)
    del run.values["outlook_9"]
    assert run.measure("trait_optimism") is None


@pytest.fixture
def scope():
    scale = {"name": "mood", "type": "scale", "label": "?", "max": 9, "labels": {7: "quite good"}}
    flow = [{"screen": "mood", "questions": [scale]}, number_screen("blank")]
    loop = {"loop": "case", "over": "cases", "flow": [number_screen("q")]}
    run = Run(protocol(*flow, loop, materials=CASES, variables={"prize": 1.5}, currency="GBP"), values={"mood": 7})
    return run.scope("a2", run.protocol.loops["case"])


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("1 + 2 * mood - -1", 16),
        ("1 < mood <= 7 and not mood in [1, 2]", True),
        ("'a' if mood == 6 else 'b'", "b"),
        ("blank + 1", None),
        ("blank < 5 or blank != 5", False),
        ("blank == none", True),
        ("blank | default(3)", 3),
        ("mood | label | capitalize", "Quite good"),
        ("(prize * 2) | money", "£3.00"),
        ("(mood / 3) | round(1)", 2.3),
        ("mood / 0", None),
        ("'x' * 999999999", None),
        ("case.__class__", None),
        ("loop.number / loop.count", 2 / 3),
    ],
)
def test_expressions(scope, source, value):
    assert parse_expression(source).evaluate(scope) == value


@pytest.mark.parametrize(
    "source", ["open('x')", "a.b.c", "a['b']", "9 ** 9", "a | attr('b')", "a ~ b", "a is defined", "(" * 200, "a b", ""]
)
def test_anything_else_is_refused(source):
    with pytest.raises(ValueError, match=r"allowed|filter|read|nested"):
        parse_expression(source)


def test_text_has_no_raw_html_images_or_script_links(scope):
    html = parse_text("<b>a</b> ![x](http://h/i.png) [y](javascript:alert(1))").block(scope)
    assert "<b>" not in html and "<img" not in html and 'href="javascript' not in html


def test_materials_can_be_markdown(scope):
    assert parse_text("{{ case.brief | markdown }}").block(scope).strip() == "<h2>a2</h2>\n<p><em>Text</em></p>"


@pytest.mark.parametrize("source", ["[a]({{ mood }})", "{{ mood", "{% for x in y %}", "Credence&#80;ipe5X"])
def test_unsafe_or_broken_pipes_are_refused(source):
    with pytest.raises(ValueError, match=r"link|closing|allowed|reserved"):
        parse_text(source)

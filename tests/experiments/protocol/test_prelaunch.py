import json

import pytest

from experiments.errors import CredenceError
from experiments.protocol.loader import as_document, built_in, built_in_names, validate
from experiments.protocol.prelaunch import Rules, check, explorer
from tests.taking_part import number_screen as ask
from tests.taking_part import protocol

AB = {"factors": {"arm": ["a", "b"]}}
STOP = {"endings": {"stop": {"title": "Sorry"}}}
SOUND = {"reward": 1, "consent": {"text": "Write to ada@lab.test."}}


def show(text="Hello", name="shown", **more):
    return {"screen": name, "title": "A page", "text": text} | more


def question(name, type, screen=None, **more):
    return {"screen": name, "questions": [{"name": name, "type": type, "label": "Well?"} | more]} | (screen or {})


def group(*flow, **more):
    return {"group": "both", "flow": flow} | more


def errors(*flow, **more):
    return [str(each) for each in check(protocol(*flow, **more)).errors]


def changed(name, change):
    change(document := as_document(built_in(name)))
    return check(validate(document))


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_has_no_errors_in_any_cell(name):
    report = check(built_in(name))
    assert (report.errors, report.cells) == ((), len(built_in(name).cells))


@pytest.mark.parametrize(
    ("flow", "fault"),
    [
        ([show("{{ x }}"), ask("x")], "before the screen `x`"),
        ([show("{{ 'high' if x > 5 else 'low' }}"), ask("x")], "before the screen `x`"),
        ([group(ask("x"), show("{{ x }}"), shuffle=True)], "before the screen `x`"),
        ([group(ask("x"), show("{{ x }}"), reverse_if="arm == 'b'")], "in the cell arm=b"),
        ([ask("x", when="arm == 'a'"), show("{{ x }}")], "some people skip (in the cell arm=b)"),
        ([ask("w"), ask("x", when="w != 37.5"), show("{{ x + 1 }}")], "some people skip"),
        ([question("x", "number", optional=True), show("{{ x | money }}")], "left blank"),
        ([ask("w"), question("x", "number", optional=True), show("{{ x }}", when="w == 3")], "left blank"),
        ([question("shown", "number", min=0.2, max=0.8, whole=True)], "refused a simulated person's answer"),
        ([show(when="not x"), ask("x")], "A condition uses `x`"),
        ([ask("x"), show(when="x > 100")], "Nobody can reach"),
        ([ask("x"), show(when="x > 50 and x < 40")], "Nobody can reach"),
        ([show(when="arm == 'c'")], "Nobody can reach"),
        ([question("x", "choice", options=["Yes", "No"]), show(when="x == 'yes'")], "Nobody can reach"),
        ([ask("x", when="arm == 'a'"), show(when="arm == 'b' and x > 3")], "Nobody can reach"),
        ([ask("x", end_if=[{"when": "x < 18", "ending": "stop"}]), show(when="x < 10")], "Nobody can reach"),
    ],
)
def test_a_fault_in_the_flow_is_an_error_on_its_screen(flow, fault):
    (error,) = errors(*flow, **AB, **STOP)
    assert error.startswith("screen shown: ") and fault in error


@pytest.mark.parametrize(
    "flow",
    [
        [question("x", "number", optional=True), show("{{ x | default('nothing') }}")],
        [question("x", "number", optional=True), show("{{ x }}", when="x != none")],
        [ask("x", when="arm == 'a'"), ask("y", when="arm == 'b'"), show("{{ x if arm == 'a' else y }}")],
        [ask("x"), show(when="x == 37.25")],
        [ask("w"), ask("x", when="w != 37.5"), show(when="x == none")],
        [ask("x"), show(when="x > 41 and x < 42")],
        [ask("x"), ask("y"), show(when="x + y == 200")],
        [*map(ask, "uvwxyz"), show(when=" and ".join(f"{name} == 13" for name in "uvwxyz"))],
        [ask("x"), ask("y", when="x == 7"), show("{{ y }}", when="y == 8")],
        [ask("x", end_if=[{"when": "x != 5", "ending": "stop"}]), show()],
        [question("x", "text"), show(when="'sesame' in x | lower")],
        [question("x", "text"), show(when="x | length > 900")],
        [question("x", "multiple_choice", options=list("abcdefgh")), show(when="x == ['b', 'g']")],
        [question("x", "number", {"check": {"kind": "manipulation"}}, correct=4), show(when="failed.x > 0")],
    ],
)
def test_a_rare_branch_raises_no_alarm(flow):
    report = check(protocol(*flow, **AB, **STOP, **SOUND))
    assert report.lines() == []


def test_an_extreme_score_and_a_rarely_drawn_row_are_reached():
    items = [f"item_{n}" for n in range(10)]
    loop = {"loop": "row", "over": "rows", "sample": 1, "flow": [ask("x"), show(name="hit", when="x == row.key > 98")]}
    rare = protocol(
        *(question(name, "scale") for name in items),
        show(when="total == 50"),
        loop,
        scores={"total": {"items": items, "reverse": items[:4]}},
        materials={"rows": [{"row": n, "key": n} for n in range(100)]},
        **SOUND,
    )
    assert check(rare).lines() == []


def test_a_screen_that_is_only_probably_unreachable_is_a_warning():
    (line,) = check(protocol(ask("x"), ask("y"), show(when="x * y == 10001"), **SOUND)).lines()
    assert line.startswith("Warning: screen shown: No simulated person")


def test_an_early_ending_cannot_pipe_a_later_answer():
    flow = [ask("x", end_if=[{"when": "x == 3", "ending": "stop"}]), ask("y")]
    (error,) = errors(*flow, endings={"stop": {"title": "You said {{ y }}"}})
    assert error.startswith("endings.stop: The text pipes `y`")


def test_conditions_and_right_answers_must_not_leak():
    arms, quiz = {"factors": {"arm": ["control", "high_stakes"]}}, {"check": {"kind": "manipulation"}}
    assert "shows the condition's name" in errors(show("Group {{ arm }}"), **arms)[0]
    assert "names the condition high_stakes" in errors(show("(high_stakes)"), **arms)[0]
    assert "in the markup" in errors(ask("control_rating", when="arm == 'control'"), **arms)[0]
    options = [{"value": "right", "label": "Paris"}, {"value": "b", "label": "Rome"}]
    assert "gives the answer away" in errors(question("x", "choice", quiz, options=options, correct="right"))[0]
    assert not errors(question("x", "choice", quiz, options=["Left", "Right"], correct="Right"))
    assert "nobody can give" in errors(question("x", "choice", quiz, options=["a", "c"], correct="{{ arm }}"), **AB)[0]


@pytest.mark.parametrize("text", ["{{ arm | capitalize }}", "{{ group }}"])
def test_a_filter_or_a_score_does_not_hide_a_conditions_name(text):
    (error,) = errors(show(text), factors={"arm": ["control", "b"]}, scores={"group": {"formula": "arm"}})
    assert "shows the condition's name, control" in error


@pytest.mark.parametrize(
    ("part", "more"),
    [
        (show("You {{ 'win' if arm == 'A' else 'lose' }}."), {}),
        (show(when="arm in ['a', 'A']"), {}),
        (group(ask("y"), ask("z"), reverse_if="'A' == arm"), {}),
        (show(), {"exclusions": [{"rule": "unsure", "when": "x != 'A'"}]}),
    ],
)
def test_a_misspelt_level_or_option_is_an_error_wherever_it_stands(part, more):
    (error,) = errors(question("x", "choice", options=["a", "b"]), part, **AB, **more)
    assert "can never be 'A'. Use one of: 'a', 'b'." in error


def test_deception_needs_a_debrief():
    assert "no debrief" in errors(deception=True)[0]
    assert not errors(deception=True, debrief={"text": "We misled you."})


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda loop: loop["flow"].reverse(), "after `own_chance_again` has shown `event.base_rate`"),
        (lambda loop: loop["flow"][0]["flow"][0].update(text="{{ event.base_rate }}"), "on the screen that shows"),
        (
            lambda loop: loop["flow"][1].update(when="question_order == 'own_first'"),
            "needs risk_after, but nobody is asked for it (in the cell question_order=average_first)",
        ),
        (lambda loop: loop["flow"].pop(), "needs a question with `measure: risk_after`"),
    ],
)
def test_the_life_event_analysis_gets_its_measures_in_order(change, fault):
    assert fault in str(changed("life-events", lambda document: change(document["flow"][1])).errors[0])


def test_a_mock_trial_must_not_give_the_role_away_before_the_predictions():
    report = changed("mock-trial-4", lambda document: document["flow"].insert(0, show("You are the {{ role }}.")))
    assert {"predicted_affect", "belief_before"} <= {
        each.message.split()[0].removesuffix("_other") for each in report.errors
    }


def test_a_score_must_not_give_the_base_rate_away():
    def hint(document):
        document["scores"]["per_thousand"] = {"formula": "event.base_rate * 10"}
        document["flow"][1]["flow"].insert(0, show("About {{ per_thousand }} in 1,000 people."))

    assert "after `shown` has shown `event.base_rate`" in str(changed("life-events", hint).errors[0])


def test_a_base_rate_outside_the_clamp_is_a_warning():
    report = changed("life-events", lambda document: document["materials"]["events"][0].update(base_rate=0.1))
    assert not report.errors and "is 0.1%, but the models move every value to within 0.5% to 99.5%" in report.lines()[0]


@pytest.mark.parametrize(
    ("screen", "more", "fault"),
    [
        (show("Approved by [insert board]."), {}, "“[insert board]” looks like placeholder"),
        (show(), {"stand_ins": ["shown"]}, "stand-in"),
        (show(), {"consent": {"text": "Hello"}}, "whom to contact"),
        (show(), {"reward": 0.66}, "7.92 USD an hour, below Prolific's minimum of 8.00"),
        (show(), {"reward": 0.49, "currency": "GBP"}, "Pay at least 0.50"),
        (question("x", "number", {"check": {"kind": "attention"}}, label="Type 4", correct=4), {}, "only after 2"),
        (question("x", "number", {"check": {"kind": "attention"}}, correct=4), {"minutes": 4}, "memory or knowledge"),
        (
            question("x", "number", {"check": {"kind": "attention"}}, label="Type 42", correct=4),
            {"minutes": 4},
            "Only the answer 4 passes",
        ),
        (question("x", "scale", {"check": {"kind": "comprehension"}, "text": "Rules"}, correct=4), {}, "2 tries"),
        (question("x", "choice", options=["Yes, No"]), {}, "only one option"),
        (show("<b>Welcome</b>"), {}, "HTML such as “<b>”"),
        (show("See [this](https://lab.test) and [that](www.lab.test)."), {}, "link to www.lab.test leads nowhere"),
        (
            {"loop": "item", "over": "items", "flow": [show("{{ item.text | default(item.item) }}")]},
            {"materials": {"items": [{"item": 1, "wording": "Being burgled"}]}},
            "No screen shows the column `wording`",
        ),
    ],
)
def test_a_warning_names_the_cause(screen, more, fault):
    (line,) = check(protocol(screen, **SOUND | more)).lines()
    assert line.startswith("Warning: ") and fault in line


def test_thresholds_are_settings():
    assert "minimum of 15.00" in check(protocol(**SOUND), Rules.read(json.dumps({"hourly_usd": 15}))).lines()[0]
    with pytest.raises(CredenceError, match="hourly_usd"):
        Rules.read('{"hourly": 15}')


def test_a_design_too_large_to_walk_says_so(monkeypatch):
    monkeypatch.setattr(explorer, "MAX_WORK", 100)
    report = check(protocol(factors={"arm": list(range(500))}, **SOUND))
    assert f"only {report.cells} of its 500 cells" in report.lines()[0] and not report.errors

from collections import Counter
from pathlib import Path
from random import Random

import pytest
from scipy import stats

from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import parse_protocol
from experiments.protocol.prelaunch import check
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.variates import variates
from tests.taking_part import number_screen as ask
from tests.taking_part import protocol

ROUNDS = {"rounds": [{"round": name, "urn": name[0], "prior": 30} for name in ("a1", "a2", "b1", "b2")]}
COIN = {"type": "coin", "percent": 50}
PAID = {"type": "item", "of": "round"}


def show(text, name="shown", **more):
    return {"screen": name, "title": "A page", "text": text} | more


def rounds(*flow, **more):
    return {"loop": "round", "over": "rounds", "flow": flow or [ask("guess")]} | more


def design(*flow, **more):
    return protocol(*flow, **({"materials": ROUNDS} if any("loop" in each for each in flow) else {}), **more)


def people(design, count):
    rng = Random(1)
    for _ in range(count):
        list(Respondent(rng).take(run := Run.start(design, {}, rng)))
        yield run


def answered(design, *guesses):
    run = Run.start(design, {}, Random(0))
    run.submit({"consent": ["yes"]})
    for guess in guesses:
        run.submit({"guess": [str(guess)]})
    return run


@pytest.mark.parametrize(
    ("draw", "chances"),
    [
        ({"type": "coin", "percent": "10 + 20", "outcomes": ["red", "blue"]}, {"red": 0.3, "blue": 0.7}),
        ({"type": "number", "min": -1, "max": 2}, dict.fromkeys([-1, 0, 1, 2], 0.25)),
        ({"type": "number", "min": 0.1, "max": 0.3, "decimals": 1}, dict.fromkeys([0.1, 0.2, 0.3], 1 / 3)),
        ({"type": "element", "outcomes": [5, 7, 9], "weights": [1, 2, 5]}, {5: 1 / 8, 7: 2 / 8, 9: 5 / 8}),
        (PAID, dict.fromkeys(["a1", "a2", "b1", "b2"], 0.25)),
    ],
)
def test_a_draw_has_its_stated_distribution(draw, chances):
    counts = Counter(run.value("x") for run in people(design(rounds(show("")), draws={"x": draw}), 1500))
    assert counts.keys() == chances.keys()
    assert stats.chisquare([counts[each] for each in chances], [1500 * p for p in chances.values()]).pvalue > 0.001


def test_signals_follow_an_urn_that_rounds_share():
    draws = {
        "red": {"type": "coin", "percent": "round.prior", "at": "round", "same_for": "urn"},
        "ball": {"type": "coin", "percent": "80 if red else 20", "at": "shown"},
    }
    runs = list(people(design(rounds(show("{{ ball }}"), shuffle=True), draws=draws), 1000))
    assert all(run.value("red", "a1") == run.value("red", "a2") for run in runs)
    counts = Counter((run.value("red", "a2"), run.value("red", "b1"), run.value("ball", "b1")) for run in runs)
    prior = {1: 0.3, 0: 0.7}
    expected = [1000 * prior[a] * prior[b] * (0.8 if ball == b else 0.2) for a, b, ball in counts]
    assert stats.chisquare(list(counts.values()), expected).pvalue > 0.001


def test_a_draw_is_made_on_reaching_its_place_and_not_at_all_if_that_is_skipped():
    draws = {
        "sure": {"type": "coin", "percent": "guess", "after": "guess"},
        "late": COIN | {"at": "shown"},
    }
    both = design(rounds(ask("guess"), show("", when="sure")), draws=draws)
    assert answered(both).values.keys() == {"consent"}
    run = answered(both, 0, 100)
    assert (run.values["sure"], list(run.values["late"])) == ({"a1": 0, "a2": 1}, ["a2"])


def test_real_draws_do_not_follow_from_the_seed_of_the_orders():
    wide = design(ask("guess"), draws={"x": {"type": "number", "min": 0, "max": 10**14}})
    assert answered(wide).value("x") != answered(wide).value("x")


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("guess | previous", 20),
        ("guess | previous | previous", 10),
        ("guess | previous | previous | previous | default(7)", 7),
        ("guess | running_total", 30),
        ("(guess > 15) | total", 1),
        ("guess | mean", 15),
        ("round.prior | total", 120),
        ("round.prior | running_total", 90),
        ("guess | at('a1')", 10),
        ("guess | at('b2')", None),
        ("guess | total | at_most(25)", 25),
        ("-3 | at_least(0)", 0),
    ],
)
def test_expressions_reach_other_rounds(source, value):
    run = answered(design(rounds()), 10, 20)
    assert run.scope_of(run.current).evaluate(source) == value


def test_a_total_is_one_score_for_the_person():
    scored = design(rounds(), scores={"sum": {"formula": "guess | total"}, "step": {"formula": "guess | previous"}})
    run = answered(scored, 1, 2, 3, 4.1)
    assert (scored.loop_of("sum"), run.value("sum"), run.value("step", "b1")) == (None, 10.1, 2)


@pytest.mark.parametrize(
    ("flow", "draw", "fault"),
    [
        ([ask("guess")], {"type": "coin"}, "needs `percent`"),
        ([ask("guess")], COIN | {"min": 1}, "takes no `min`"),
        ([ask("guess")], COIN | {"at": "gues"}, "did you mean `guess`"),
        ([ask("guess", when="x")], COIN | {"at": "guess"}, "decides whether"),
        ([rounds(), show("{{ x }}")], COIN | {"at": "round"}, "only inside its loop"),
        ([rounds()], COIN | {"at": "round", "same_for": "jar"}, "needs a value in `jar`"),
        ([rounds(when="x", where="x")], COIN, "isn't known yet"),
        ([show("{{ x | total }}")], COIN, "differs from item to item"),
        ([show("{{ x | previous }}")], COIN, "inside a loop"),
        ([rounds(show("{{ round.prior | running_total | total }}"))], COIN, "another total"),
        ([show("{{ x | markdown }}")], COIN, "plain text"),
    ],
)
def test_a_faulty_draw_or_total_is_refused(flow, draw, fault):
    with pytest.raises(ProtocolError, match=fault):
        design(*flow, draws={"x": draw})


@pytest.mark.parametrize(
    ("flow", "draw", "fault"),
    [
        ([show("{{ x }}"), ask("guess")], COIN | {"at": "guess"}, "before it is drawn"),
        ([ask("guess")], {"type": "coin", "percent": "guess", "at": "guess"}, "before the screen `guess`"),
        ([ask("guess")], {"type": "coin", "percent": 140}, "between 0 and 100"),
        ([ask("guess")], {"type": "coin", "percent": "'half'"}, "not a number"),
        ([ask("guess")], {"type": "number", "min": 0.2, "max": 0.8}, "no number"),
        ([show("{{ x + 1 }}")], COIN | {"outcomes": ["red", "blue"]}, "not a number"),
        ([show("", when="x == 'read'")], COIN | {"outcomes": ["red", "blue"]}, "Nobody can reach"),
        ([rounds(show("{{ x }}"), ask("guess"))], COIN | {"at": "round", "hidden_until": "guess"}, "hidden until"),
        (
            [rounds(ask("guess"), show("{{ x }}"))],
            COIN | {"at": "round", "same_for": "urn", "hidden_until": "guess"},
            "hidden until",
        ),
        ([rounds(ask("guess"), show("{{ guess | previous }}"))], COIN, "empty at the first item"),
        ([rounds(ask("guess"), show("{{ guess | total }}"))], COIN, "before the screen `guess`"),
        ([rounds(), show("{{ guess | at(x) }}")], COIN, "no item of `round`"),
    ],
)
def test_the_check_finds_a_misplaced_or_misused_draw(flow, draw, fault):
    assert fault in " ".join(map(str, check(design(*flow, draws={"x": draw})).errors))


def test_the_check_passes_sound_uses_and_finds_the_way_to_a_rare_draw():
    draws = {
        "x": COIN | {"at": "round", "hidden_until": "guess"},
        "rare": {"type": "number", "min": 1, "max": 10_000},
        "paid": PAID,
    }
    flow = [
        rounds(
            ask("guess", text="{{ guess | running_total }} {{ guess | previous | default(0) }}"),
            show("{{ x }} {{ guess | previous }}", when="loop.number > 1"),
        ),
        show("{{ guess | at(paid) }} of {{ guess | total }}", "lucky", when="rare == 77"),
        show("", "high", when="guess | total > 380"),
    ]
    report = check(design(*flow, draws=draws))
    assert (report.errors, [each for each in report.warnings if each.screen in ("lucky", "high")]) == ((), [])


@pytest.mark.parametrize("guide", ["passes", "draws"])
def test_the_guides_example_passes_the_check(guide):
    text = (Path(__file__).parents[3] / "docs" / f"{guide}.md").read_text(encoding="utf-8")
    assert check(parse_protocol(text.split("```yaml\n")[1].split("```")[0])).errors == ()


def test_a_hypothesis_can_compare_the_outcomes_of_a_draw():
    draws = {"x": COIN | {"at": "round", "outcomes": ["red", "blue"]}, "paid": PAID}
    draws["echo"] = {"type": "coin", "percent": "guess", "after": "guess"}
    known = variates(design(rounds(), draws=draws, scores={"side": {"formula": "x | at(paid)"}}))
    assert (known["x"].levels, known["x"].loop, known["x"].is_answer) == (("red", "blue"), "round", False)
    assert (known["side"].levels, known["side"].loop) == (("blue", "red"), "")
    assert known.keys().isdisjoint(["echo", "paid"])

"""Rules follow the screen, question or outcome that they are about."""

import pytest

from experiments.studies import lifecycle
from tests.taking_part import consenting, number_screen, open_study, protocol

OUT = {"out": {"title": "Thank you"}}
AGE = number_screen("age", end_if=[{"when": "age < 18", "ending": "out"}])


@pytest.fixture
def editing(editor_of, owner):
    return lambda *flow, **more: editor_of(lifecycle.create_study(protocol(*flow, **more), "small", by=owner))


@pytest.mark.parametrize(
    ("heading", "to", "tested_on"),
    [("", "before", "before"), ("", "after", "after"), ("You", "after", "after"), ("You", "before", "age")],
)
def test_an_early_exit_survives_the_move_of_its_question(editing, heading, to, tested_on):
    before, after = (number_screen(name, title=name) for name in ("before", "after"))
    editor = editing(before, AGE | {"title": heading}, after, endings=OUT)
    moved = editor.open("screen/age/").save({"questions.0._screen": to})
    assert [name for name, screen in moved.screens.items() if screen.end_if] == [tested_on]
    assert consenting(open_study(moved, "moved")).go_on(age="17").row.ending == "out"


def test_a_copied_screen_tests_its_own_answers(editing):
    why = {"name": "why", "type": "text", "label": "Why?", "when": "age > 90"}
    exits = [{"when": 'age < 18 or age_timed_out == "yes"', "ending": "out"}]
    screen = AGE | {"title": "You", "questions": [*AGE["questions"], why], "end_if": exits, "deadline_seconds": 9}
    copy = editing(screen, endings=OUT).open("").save({"do": "copy:age"}).screens["age_2"]
    assert copy.questions[1].when == "age_3 > 90"
    assert copy.end_if[0].when == 'age_3 < 18 or age_2_timed_out == "yes"'


def test_a_timed_screens_times_follow_its_name(editing):
    editor = editing(
        number_screen("guess", deadline_seconds=5),
        factors={"arm": ["a", "b"]},
        exclusions=[{"rule": "slow", "when": 'guess_timed_out == "yes" or guess_reloads > 0'}],
        scores={"seconds": {"formula": "guess_ms / 1000"}},
        analyses={"speed": {"outcome": "guess_ms", "predictors": ["arm"]}},
    )
    renamed = editor.open("screen/guess/").save({"screen": "quick"})
    assert renamed.exclusions[0].when == 'quick_timed_out == "yes" or quick_reloads > 0'
    assert (renamed.scores["seconds"].formula, renamed.analyses["speed"].outcome) == ("quick_ms / 1000", "quick_ms")


def test_rules_bonuses_and_contrasts_follow_a_draws_outcome(editing):
    editor = editing(
        number_screen("guess", promises="prize"),
        draws={"urn": {"type": "coin", "percent": "50", "outcomes": ["red", "blue"]}},
        incentives={"prize": {"amount": 1, "promise": "Win.", "owed_after": "guess", "won_if": 'urn == "red"'}},
        analyses={"urns": {"outcome": "guess", "predictors": ["urn"], "contrasts": {"c": {"red": 1, "blue": -1}}}},
    )
    renamed = editor.open("part/draws/").save({"draws.0.outcomes": "green\nblue"})
    assert renamed.incentives["prize"].won_if == 'urn == "green"'
    assert renamed.analyses["urns"].contrasts == {"c": {"green": 1, "blue": -1}}


def test_the_check_names_the_forms_labels_and_leaves_own_names_alone(editing, panel):
    text = {"screen": "ask", "questions": [{"name": "text", "type": "choice", "label": "Well?", "options": ["a"]}]}
    editing(AGE, text, endings=OUT, deception=True, debrief={"text": "We lied."})
    page = panel.get("/admin/studies/small/check/").text
    assert "Ending “out”" in page and "Set “Show the debrief&#x27;s text too”." in page
    assert "<code>text</code> has only one option" in page


def test_swapping_levels_cannot_reverse_a_one_sided_hypothesis(editing):
    hypothesis = {"outcome": "guess", "predictors": ["arm"], "direction": "greater"}
    editor = editing(factors={"arm": ["gain", "loss"]}, analyses={"more": hypothesis})
    assert (
        "would reverse what the hypothesis"
        in editor.open("part/factors/").send({"factors.0._value": "loss\ngain"}).text
    )
    assert editor.save({"factors.0._value": "win\nloss"}).factors == {"arm": ["win", "loss"]}

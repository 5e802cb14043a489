import pytest

from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.prelaunch import check


def errors(*screens, scores=None, name="mock-trial-3"):
    document = as_document(built_in(name))
    next(node for node in document["flow"] if "loop" in node)["flow"] += screens
    document["scores"] |= scores or {}
    return " ".join(each.message for each in check(validate(document)).errors)


def asking(name, measure=None, when=None):
    question = {"name": name, "type": "number", "label": "How do you feel?", "min": 1, "max": 9, "measure": measure}
    return {"screen": f"ask_{name}", "questions": [question]} | ({"when": when} if when else {})


def test_a_second_question_or_score_for_a_measure_is_an_error():
    assert "through both `observed_affect` and `again`" in errors(asking("again", "observed_affect"))
    copy = {"again": {"measure": "predicted_affect", "formula": "predicted_prosecution"}}
    assert "supply predicted_affect through both" in errors(scores=copy)


@pytest.mark.parametrize(("second", "is_refused"), [("mood == 7 and calm == 2", True), ("calm != 2", False)])
def test_two_branches_are_an_error_only_if_one_person_can_take_both(second, is_refused):
    document = as_document(built_in("mock-trial-3"))
    del document["scores"]["free_choice"]
    branches = [asking("a", "free_choice", "calm == 2 and rest == 4"), asking("b", "free_choice", second)]
    for screen in branches:
        screen["questions"][0] |= {"min": 0, "max": 6}
    next(node for node in document["flow"] if "loop" in node)["flow"] += [
        *map(asking, ("mood", "calm", "rest")),
        *branches,
    ]
    found = " ".join(each.message for each in check(validate(document)).errors)
    assert ("through both `a` and `b`" in found) == is_refused


@pytest.mark.parametrize("measure", ["observed_afect", "cetrainty", "role", "ape"])
def test_a_misspelt_measure_or_one_named_like_a_column_is_an_error(measure):
    assert f"`measure: {measure}`, which this analysis doesn't read" in errors(asking("extra", measure))
    assert "doesn't read" in errors(scores={"extra": {"measure": measure, "formula": "observed_affect + 1"}})


@pytest.mark.parametrize("measure", ["anger", "uncertainty", "risk_after", "wage"])
def test_any_other_measure_is_a_covariate(measure):
    assert not errors(asking("extra", measure))


def test_a_score_that_leaves_its_scale_is_an_error():
    total = {"predicted_affect": {"measure": "predicted_affect", "formula": "predicted_defense + 9"}}
    assert "needs predicted_affect from 1 to 9, but this score can be 1" in errors(scores=total)


def test_beliefs_that_are_asked_in_different_trials_are_an_error():
    document = as_document(built_in("mock-trial-4"))
    screens = next(node for node in document["flow"] if "loop" in node)["flow"]
    [each for each in screens if "belief_trial" in (each.get("when") or "")][-1]["when"] = "loop.number != belief_trial"
    (found,) = check(validate(document)).errors
    assert "both belief_before and belief_after in one trial" in found.message

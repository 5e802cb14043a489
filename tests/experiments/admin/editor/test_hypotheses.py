import pytest

from experiments.authoring.diff import changes
from experiments.studies import lifecycle
from tests.vignettes import AGE, FRAME, SOURCE, between, rating, vote

DECLARED = {
    "framing": {
        "outcome": "rating",
        "predictors": ["frame", "source"],
        "covariates": ["age"],
        "interactions": [["frame", "source"]],
        "contrasts": {"best": {"frame=gain, source=expert": 1, "loss, friend": -1}},
    },
    "voting": {"outcome": "vote=yes", "predictors": ["rating"]},
}


@pytest.fixture
def editor_with(editor_of, owner):
    def editor(analyses):
        protocol = between(FRAME | SOURCE, rating(), vote(), AGE, analyses=analyses)
        return editor_of(lifecycle.create_study(protocol, "offers", by=owner))

    return editor


def test_a_hypothesis_is_declared_in_the_form_and_shown_in_the_outline_and_the_changes(editor_with):
    editor = editor_with({})
    before = editor.open("part/analyses/").protocol
    for button in ("add:analyses", "add:analyses.0.interactions", "add:analyses.0.contrasts"):
        editor.send({"do": button})
    typed = {
        "analyses.0.outcome": "rating",
        "analyses.0.predictors": ["frame", "source"],
        "analyses.0.interactions.0._value": ["frame", "source"],
        "analyses.0.contrasts.0._value": "gain = 1/2\nfriendly = −0,5",
        "analyses.0.direction": "greater",
    }
    assert "“friendly” is not a level" in editor.send(typed).text and not editor.protocol.analyses
    saved = editor.save(
        {"analyses.0.contrasts.0._value": "gain = 1/2\nloss: −0,5"}
        | {name: value for name, value in typed.items() if "contrasts" not in name}
    )
    assert saved.analyses["rating"].contrasts == {"contrast": {"gain": 0.5, "loss": -0.5}}
    (change,) = changes(before, saved)
    assert (change.place, change.fields["Interactions"]) == ("Hypothesis “rating”", [("added", "frame × source")])
    assert "rating by frame, source" in editor.open("").response.text


def test_saving_the_form_untouched_changes_nothing(editor_with):
    editor = editor_with(DECLARED)
    assert editor.protocol.hash == editor.open("part/analyses/").save().hash


def test_renames_carry_through_and_a_removal_is_refused(editor_with):
    editor = editor_with(DECLARED)
    editor.open("part/factors/").save({"factors.0._key": "wording", "factors.1._value": "expert\npeer"})
    editor.open("screen/rating/").save({"questions.0.name": "appeal"})
    saved = editor.open("screen/vote/").save({"questions.0.options.0.label": "for"}).analyses
    assert (saved["framing"].outcome, saved["framing"].interactions) == ("appeal", [["wording", "source"]])
    assert saved["framing"].contrasts == {"best": {"wording=gain, source=expert": 1, "loss, peer": -1}}
    assert (saved["voting"].outcome, saved["voting"].predictors) == ("vote=for", ["appeal"])
    refused = editor.open("").send({"do": "remove:age"})
    assert "hypothesis “framing” uses “age”" in refused.text and "age" in editor.protocol.asked

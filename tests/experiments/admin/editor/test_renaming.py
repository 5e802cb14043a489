import re

import pytest

from experiments.authoring import renames
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle


@pytest.fixture
def trial(editor_of, owner):
    return lambda number: editor_of(lifecycle.create_study(built_in(f"mock-trial-{number}"), "trial", by=owner))


def entry(editor, value, suffix):
    """The name of the box that holds this value."""
    return next(name for name, typed in editor.fields.items() if typed == [value] and name.endswith(suffix))


def test_reworded_options_store_what_was_chosen(editor):
    editor.open("").save({"do": "copy:gender"})
    editor.open("part/exclusions/").save({"exclusions.0.when.own": 'gender == "non_binary" or gender_3 == "man"'})
    typed = {f"questions.0.options.{n}.label": label for n, label in enumerate(["Male", "Female", "双性"])}
    protocol = editor.open("screen/gender/").save(typed)
    assert list(protocol.asked["gender"].question.labels)[:4] == ["male", "female", "双性", "another"]
    assert protocol.exclusions[0].when == 'gender == "双性" or gender_3 == "man"'
    assert "also changed the exclusion rule" in editor.open("").response.text
    protocol = editor.open("screen/gender_2/").save({"questions.0.options.0.label": "Under $5"})
    assert next(iter(protocol.asked["gender_3"].question.labels)) == "Under $5"


def test_options_that_swap_their_wording_keep_their_meaning(editor):
    editor.open("part/exclusions/").save({"exclusions.0.when.own": 'gender == "man"'})
    typed = {"questions.0.options.0.label": "Man", "questions.0.options.1.label": "Woman"}
    protocol = editor.open("screen/gender/").save(typed)
    assert list(protocol.asked["gender"].question.labels.items())[:2] == [("man", "Man"), ("woman", "Woman")]
    assert protocol.exclusions[0].when == 'gender == "man"'


@pytest.mark.parametrize(("kind", "rule"), [("choice", 'band == "{}"'), ("multiple_choice", '"{}" in band')])
def test_a_rule_follows_an_options_wording(editor, kind, rule):
    editor.open(f"screen/?type={kind}").save({"questions.0.label": "Band", "questions.0.options.pasted": "18-24\n30+"})
    editor.open("part/exclusions/").save({"exclusions.0.when.own": rule.format("18-24")})
    protocol = editor.open("screen/band/").save({"questions.0.options.0.label": "18-29"})
    assert protocol.asked["band"].question.labels == {"18-29": "18-29", "30+": "30+"}
    assert protocol.exclusions[0].when == rule.format("18-29")


def test_a_rule_and_a_correct_answer_follow_a_points_label(editor):
    typed = {"questions.0.label": "Mood", "questions.0.labels": "1 Low", "questions.0.correct": "Low", "check": "on"}
    editor.open("screen/?type=scale").save(typed)
    editor.open("part/exclusions/").save({"exclusions.0.when.own": 'mood | label == "Low"'})
    protocol = editor.open("screen/mood/").save({"questions.0.labels": "1 Sad"})
    assert (protocol.asked["mood"].question.correct, protocol.exclusions[0].when) == ("Sad", 'mood | label == "Sad"')


def test_codes_and_values_that_a_check_matches_stay(trial):
    editor = trial(2)
    for screen, question in [("role_check", "role_check"), ("task", "task_action")]:
        before = list(editor.protocol.asked[question].question.labels)
        protocol = editor.open(f"screen/{screen}/").save({"questions.0.options.0.label": "Other words"})
        assert list(protocol.asked[question].question.labels) == before


def test_a_factor_and_its_levels_are_renamed_at_once(editor):
    protocol = editor.open("part/factors/").save({"factors.0._key": "order", "factors.0._value": "Self\nOther"})
    assert protocol.placed["first_estimates"].node.reverse_if == 'order == "other"'


def test_scores_rules_bonuses_and_endings_follow_new_names(trial):
    editor = trial(3)
    editor.open("screen/freedom/").save({"questions.0.rows.1.name": "forced"})
    editor.open("screen/predict_defense/").save({"questions.0.name": "hoped"})
    editor.open("screen/role_check/").save({"screen": "side_check"})
    editor.open("part/incentives/").save({"incentives.0._key": "award"})
    editor.open("part/variables/").save({entry(editor, "rules", "._key"): "how"})
    protocol = editor.open("part/endings/").save({entry(editor, "failed_comprehension", "._key"): "stopped"})
    assert protocol.scores["free_choice"].reverse == ["forced"]
    assert "else hoped" in protocol.scores["predicted_affect"].formula
    assert "{{ hoped | label" in protocol.screens["rate_defense"].text
    assert "failed.side_check > 0" in [each.when for each in protocol.exclusions]
    assert "{{ award.amount }}" in protocol.debrief.text
    assert protocol.screens["case_check"].check.ending == "stopped"
    assert not lifecycle.check(protocol).errors


def test_a_factor_that_chooses_the_case_follows_the_table(trial):
    editor = trial(1)
    editor.open("materials/cases/1/")
    cells = {name: typed for name, typed in editor.fields.items() if name not in ("_seen", "revision")}
    editor.open("materials/cases/0/").save(cells | {"case": "Water rights"})
    editor.open("materials/cases/1/").save({"case": "march"})
    editor.open("materials/cases/").save({"remove": re.findall(r'"remove" value="(\w+)"', editor.response.text)[1]})
    levels = editor.open("part/factors/").fields["factors.0._value"][0]
    protocol = editor.save({"factors.0._value": levels.replace("custody", "family")})
    expected = ["march", "family", "evolution", "voting_rights", "police_shooting", "water_rights"]
    assert protocol.factors["brief"] == list(protocol.items["case"]) == expected
    assert not lifecycle.check(protocol).errors


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"a" if arm == "a" else "b"', '"a" if arm == "z" else "b"'),
        ("other == 'a' and arm not in ['b', 'a']", "other == 'a' and arm not in ['b', \"z\"]"),
        ("arm == 1 and score - 1 > 1.1 and row_1 == 1", "arm == 5 and score - 1 > 1.1 and row_1 == 1"),
        ("-2 != arm", "3 != arm"),
    ],
)
def test_only_values_that_are_compared_with_the_factor_change(before, after):
    document = {"flow": [{"screen": "s", "when": before, "text": f'arm == "a": {{{{ {before} }}}}'}]}
    renames.revalue(document, "arm", {"a": "z", 1: 5, -2: 3})
    assert document["flow"] == [{"screen": "s", "when": after, "text": f'arm == "a": {{{{ {after} }}}}'}]


def test_a_name_changes_only_where_it_is_a_name():
    document = {"flow": [{"screen": "s", "when": 'label | label == "label" or row.label or label_2', "text": "label"}]}
    renames.rename(document, {"label": "tag"})
    assert document["flow"][0] == {
        "screen": "s",
        "when": 'tag | label == "label" or row.label or label_2',
        "text": "label",
    }

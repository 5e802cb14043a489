"""Rows and items go by their wording, and nothing that the analysis needs goes missing unseen."""

import pytest

from experiments.datasets.importing import plan_import, read_map
from experiments.errors import CredenceError
from experiments.imports.column_map import ColumnMap
from experiments.imports.suggestions import suggested_map
from experiments.imports.wording import best_pairs, pair_by_wording
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle
from tests import qualtrics
from tests.downloads import asking, download

pytestmark = pytest.mark.django_db

ROWS = {"calm": "I am calm under pressure", "late": "I often arrive late", "tidy": "I keep my desk tidy"}
MATRIX = {"name": "me", "type": "matrix", "label": "How true is each?"}
TRIAL = "id,role,observed_affect,belief_before,belief_after"


@pytest.fixture
def grid():
    return asking(MATRIX | {"rows": [{"name": name, "label": label} for name, label in ROWS.items()]})


def statements(**numbers):
    columns = [
        (f"Q1_{number}", f"How true is each? - {ROWS.get(row, 'Choose the middle')}") for row, number in numbers.items()
    ]
    return download(columns, [{"calm": 1, "late": 2, "tidy": 5}.get(row, 3) for row in numbers])


def suggested(study, data):
    return read_map(suggested_map(study.protocol, data, "f", ColumnMap()))


@pytest.mark.parametrize(
    "numbers",
    [
        {"tidy": 1, "calm": 2, "late": 3},
        {"calm": 1, "late": 4, "tidy": 5},
        {"late": 1, "check": 2, "calm": 3, "tidy": 4},
    ],
    ids=["reordered", "with a gap", "with an extra row"],
)
def test_a_matrixs_rows_are_paired_by_wording(grid, numbers):
    plan = plan_import(grid, data := statements(**numbers), "f", suggested(grid, data))
    assert plan.people[0].run.values == {"calm": 1, "late": 2, "tidy": 5}
    assert "“How true is each? - I often arrive late”, is read as late, “I often arrive late”" in plan.summary(
        done=False
    )


def test_a_map_by_number_is_refused_against_the_wording_and_one_by_name_is_noted(grid):
    data = statements(tidy=1, calm=2, late=3)
    with pytest.raises(CredenceError, match="“Q1_1” is worded like tidy, but is matched with calm"):
        plan_import(grid, data, "f", read_map("columns: {me: 'Q1_{number}'}"))
    plan = plan_import(grid, data, "f", read_map("columns: {me: {calm: Q1_1, late: Q1_2, tidy: Q1_3}}"))
    assert "Check this match: column “Q1_1” is worded like tidy" in plan.summary()


def test_rows_in_other_words_are_left_to_the_researcher(grid):
    wordings = ["Nothing rattles me", "Punctuality escapes me", "Order pleases me"]
    data = download([(f"Q1_{n}", f"How true is each? - {text}") for n, text in enumerate(wordings, 1)], [1, 2, 3])
    with pytest.raises(CredenceError, match="me needs a column for calm, late, tidy, or null"):
        plan_import(grid, data, "f", suggested(grid, data))


def test_a_block_for_each_event_gives_each_its_own_columns(study):
    (sent,) = qualtrics.people(1)
    pairs = [(name, event) for event in qualtrics.LOOP for name in qualtrics.QUESTIONS]
    wordings = [f"{qualtrics.EVENTS[event]['text']}\n\n{qualtrics.QUESTIONS[name][2]}" for name, event in pairs]
    data = download(
        [(f"Q{n}", text) for n, text in enumerate(wordings, 40)], [sent[name][event] for name, event in pairs]
    )
    (person,) = plan_import(study, data, "f", suggested(study, data)).people
    assert person.run.values == {name: sent[name] for name in qualtrics.QUESTIONS}


def test_a_second_loop_in_another_order_keeps_its_events(study):
    (sent,) = qualtrics.people(1)
    columns, cells = [], []
    for name, (tag, _, text) in qualtrics.QUESTIONS.items():
        events = sorted(qualtrics.LOOP) if name == "risk_after" else qualtrics.LOOP
        columns += [(f"{n}_{tag}", f"{qualtrics.EVENTS[event]['text']} - {text}") for n, event in enumerate(events, 1)]
        cells += [sent[name][event] for event in events]
    (person,) = plan_import(study, data := download(columns, cells), "f", suggested(study, data)).people
    assert person.run.values == {name: sent[name] for name in qualtrics.QUESTIONS}


def test_loop_numbers_are_not_taken_for_the_order_of_the_materials_against_the_wording(study):
    column_map = "columns: {risk_before: '{number}_Q2', base_rate_estimate: '{number}_Q3', risk_after: '{number}_Q4'}"
    with pytest.raises(CredenceError, match=r"is worded like risk_before \(year_without_cold\)"):
        plan_import(study, qualtrics.download(qualtrics.people(1)), "f", read_map(column_map))


def test_an_event_must_be_paired_or_left_out_by_name(study):
    column_map = suggested(study, data := qualtrics.download(qualtrics.people(1)))
    lost = column_map.items["event"].pop("3")
    with pytest.raises(CredenceError, match=f"no column for {lost}, while “3_Q2” belong to no event"):
        plan_import(study, data, "f", column_map)
    column_map.items["event"]["3"] = None
    assert len(plan_import(study, data, "f", column_map).people[0].run.values["risk_after"]) == 19


def test_a_misspelt_column_does_not_cost_an_event_its_update(study):
    data = b"id,risk_before_stroke,risk_after_stroke,risk_before_cancer,risk_after_cacner\na,10,20,30,40"
    with pytest.raises(CredenceError, match="risk_after has no column for cancer"):
        plan_import(study, data, "f", read_map("columns: {base_rate_estimate: null}"))


def test_nobody_in_a_tie_is_paired():
    scores = dict.fromkeys([("a", 1), ("a", 2), ("b", 1), ("b", 2)], 1.0) | {("b", 3): 0.7, ("c", 4): 0.8}
    assert best_pairs(scores, 0.6) == {"c": 4}


@pytest.mark.parametrize("theirs", ["Dying before the age of 60", "Not dying before the age of 70"])
def test_another_number_or_a_negation_is_another_item(theirs):
    assert pair_by_wording({"early": ["Dying before the age of 70"]}, {1: theirs}) == {}


@pytest.mark.parametrize(
    ("lines", "column_map", "message"),
    [
        ([TRIAL, "a,defense,5,40,50"], "{}", "needs predicted_affect"),
        ([TRIAL, "a,defense,5,40,50"], "columns: {predicted_affect: null}", "needs predicted_affect"),
        ([f"{TRIAL},predicted_prosecution", "a,defense,5,40,50,3"], "{}", "comes from: predicted_defense"),
        (
            [f"{TRIAL},predicted_affect", "a,defense,5,40,50,3"],
            "columns: {observed_affect: null}",
            "for observed_affect",
        ),
        ([f"{TRIAL},predicted_affect", *(f"{n},defense,5,40,50," for n in range(5))], "{}", "blank for everyone"),
    ],
)
def test_a_mock_trial_with_no_prediction_errors_is_refused(lines, column_map, message):
    study = lifecycle.create_study(built_in("mock-trial-3"), "trial")
    with pytest.raises(CredenceError, match=message):
        plan_import(study, "\n".join(lines).encode(), "f", read_map(column_map))

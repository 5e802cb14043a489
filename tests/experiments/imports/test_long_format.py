import csv

import pytest

from analysis.core.pooling import Scope
from analysis.results.lookup import current
from experiments.datasets.importing import plan_import, read_map, store
from experiments.errors import CredenceError
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle
from tests import surveys

TRIALS = "participant,trial,case,role,predicted_affect,observed_affect,belief_before,belief_after"
EVENTS = "participant,event,valence,base_rate,base_rate_estimate,risk_before,risk_after"


def plan(name, *lines, map="{}"):
    study = lifecycle.create_study(built_in(name), "long")
    return plan_import(study, "\n".join(lines).encode(), "f.csv", read_map(map))


@pytest.mark.parametrize(
    ("name", "column_map", "at_least"),
    [("mock-trial-4", "items: {case: {case_a: daniel, case_b: harriet}}", 12), ("life-events", "{}", 4)],
)
def test_a_trials_table_gives_the_estimates_that_r_gives(db, shared, monkeypatch, name, column_map, at_least):
    monkeypatch.setattr(
        "analysis.reports.figures.render_figure", lambda figure, **_: {f"figure-{figure.name}.svg": b""}
    )
    stored = store(plan(name, (shared / "reference" / f"{name}.csv").read_text(), map=column_map))
    ours = {row["term"]: row["estimate"] for row in current(stored.study, Scope()).result.estimates}
    reference = csv.DictReader((shared / "reference" / f"{name}.expected.csv").read_text().splitlines())
    expected = {row["term"]: float(row["estimate"]) for row in reference if ours.get(row["term"]) is not None}
    assert len(expected) >= at_least
    assert {term: ours[term] for term in expected} == pytest.approx(expected, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a,stroke,negative,{},0.2,0.1,0.3", "b,stroke,negative,{},0.4,0.5,0.6"], "as proportions are"),
        (["a,stroke,negative,{},20,10,30", "a,Stroke,negative,{},20,10,31"], "rows 2 and 3 are the same person"),
        (["a,stroke,negative,{},20,10,30", "a,gout,negative,5,20,10,30"], "row 3, column “event”: “gout” is unknown"),
        (["a,stroke,negative,{},20,10,30", "a,cancer,,,20,140,30"], "row 3, column “risk_before”: “140”"),
        (["a,stroke,negative,3,20,10,30"], "the protocol's base_rate for stroke is"),
        (["a,stroke,positive,{},20,10,30"], "the protocol's valence for stroke is negative"),
        ([",stroke,negative,{},20,10,30"], "blank in row 2"),
        (["a,,,,20,10,30"], "doesn't say which event"),
    ],
)
def test_faults_in_events_name_the_files_own_rows(db, lines, message):
    rate = built_in("life-events").items["event"]["stroke"]["base_rate"]
    with pytest.raises(CredenceError, match=message):
        plan("life-events", EVENTS, *(line.format(rate) for line in lines))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a,1,harriet,defense,5,6,,", "a,2,daniel,prosecution,5,6,40,50"], "rows 2 and 3 .* differ in “role”"),
        (["a,1,harriet,defense,5,6,,", "a,1,daniel,defense,5,6,40,50"], "same position"),
        (["a,,daniel,defense,5,6,,", "a,2,harriet,defense,5,6,40,50"], "lack a position"),
        (["a,1,harriet,judge,5,6,40,50"], "“judge” is not a level of role"),
        (["a,1,harriet,,5,6,40,50"], "the role is blank"),
        (["a,1,harriet,defense,10,6,40,50"], "predicted_affect, a number from 1 to 9"),
    ],
)
def test_faults_in_mock_trials_are_named(db, lines, message):
    with pytest.raises(CredenceError, match=message):
        plan("mock-trial-4", TRIALS, *lines)


def test_a_negative_code_is_no_level_of_a_factor(db):
    with pytest.raises(CredenceError, match="“-1” is not a level of belief_trial"):
        plan("mock-trial-4", f"{TRIALS},belief_trial", "a,1,harriet,defense,5,6,40,50,-1")


def test_a_copied_row_is_named_and_a_lone_second_trial_stays_second(db):
    planned = plan("mock-trial-4", TRIALS, *["a,2,harriet,defense,5,6,40,50"] * 2)
    assert "copies of an earlier row: row 3 (of row 2)" in planned.summary()
    assert planned.people[0].run.orders == {"case": ["daniel", "harriet"]}


def test_a_score_that_no_answers_could_give_back_is_kept(db):
    header = "participant,predicted_affect,observed_affect,belief_before,belief_after,certainty"
    (person,) = plan("mock-trial-2", header, "a,3,4,46,47,6.5").people
    assert (person.run.measure("certainty", "harriet"), person.run.factors) == (6.5, {"role": "prosecution"})


@pytest.mark.parametrize("false", [b"FALSE", b"0"], ids=["as exported", "by way of SPSS"])
def test_our_answers_export_comes_back_the_same(db, false):
    study, copy = (lifecycle.create_study(surveys.protocol(), slug) for slug in ("fruit", "copy"))
    lifecycle.move(study, "open")
    people = [surveys.take_part(study, n, sum=["3", "4"], comment=text)[0] for n, text in enumerate(["=1+1", "a\nb"])]
    data = surveys.file(study, "answers").replace(b"FALSE", false)
    planned = plan_import(copy, data, "answers.csv")
    assert [each.run.values for each in planned.people] == [each.values for each in people]
    assert [each.run.orders["fruit"] for each in planned.people] == [each.orders["fruit"] for each in people]


def test_a_summary_shorter_than_live_people_may_write_is_kept(db):
    planned = plan("mock-trial-4", f"{TRIALS},case_summary", "a,1,harriet,defense,5,6,40,50,idk")
    assert planned.people[0].run.value("case_summary", "harriet") == "idk"


def test_the_columns_that_arrange_the_rows_are_not_said_to_be_dropped(db):
    planned = plan("mock-trial-4", f"{TRIALS},browser", "a,1,harriet,defense,5,6,40,50,Firefox")
    assert "Columns not stored: browser." in planned.notes


def test_a_mock_trials_answers_export_gives_the_role_by_its_cell(db):
    cell = '"belief_trial=2, case_order=daniel_first, prediction_order=defense_first, role=defense"'
    answers = {"predicted_prosecution": 7, "predicted_defense": 3, "observed_affect": 4}
    rows = [f"a,{cell},harriet,{name},{value}" for name, value in answers.items()]
    absent = "columns: {belief_before: null, belief_after: null}"
    (person,) = plan("mock-trial-4", "participant,cell,item,question,value", *rows, map=absent).people
    assert (person.run.factors["belief_trial"], person.run.measure("predicted_affect", "harriet")) == (2, 3)

import io
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.core import serializers
from django.core.management import call_command
from django.db import connection

from experiments.datasets import importing
from experiments.datasets.importing import plan_import, read_map, store
from experiments.errors import CredenceError
from experiments.exports.names import short_name
from experiments.models import AuditEntry, Identity, Participant, Response
from experiments.participation.erasure import erase
from experiments.participation.simulation import simulate
from experiments.protocol.loader import parse_protocol
from experiments.studies import lifecycle
from tests import surveys

PROTOCOL = b"""
format: 1
title: Small
minutes: 2
factors: {role: [judge, juror]}
materials: {cases: [{case: a}, {case: b}]}
consent: {text: Hello}
flow:
  - loop: case
    over: cases
    shuffle: true
    flow:
      - {screen: rate, questions: [{name: risk, type: number, unit: "%", label: Risk, measure: risk}]}
  - {screen: check, check: {kind: attention}, questions: [{name: seven, type: number, label: Type 7, correct: 7}]}
  - {screen: bench, when: role == "judge", questions: [{name: years, type: number, label: Years, max: 5000}]}
  - screen: last
    title: Last
    questions:
      - {name: pet, type: choice, label: Pet, options: [Cat, Dog, N/A], optional: true}
      - {name: note, type: text, label: Note, optional: true}
    end_if: [{when: pet == "Dog", ending: no_dogs}]
debrief: {text: Bye}
endings: {no_dogs: {title: Sorry}}
exclusions: [{rule: inattentive, when: failed.check > 0}]
"""
HEAD = "id,risk_a,risk.b,seven"


@pytest.fixture
def small(db):
    return lifecycle.create_study(parse_protocol(PROTOCOL), "small")


def plan(study, *lines, map=None):
    return plan_import(study, "\n".join(lines).encode(), "f.csv", map and read_map(map))


def load(study, *lines, map=None):
    return store(plan(study, *lines, map=map)).summary()


def people(study):
    return list(study.participants.with_status().order_by("pk"))


def test_columns_named_after_questions_need_no_map(small):
    load(small, f"{HEAD},Role,order.case,years,pet,note", "1,12.125,40%,7,Judge,b|a,1.25,n/a,-", "2,NA,5,8,juror,,,,NA")
    judge, juror = people(small)
    assert judge.values == {"risk": {"a": 12.125, "b": 40}, "seven": 7, "years": 1.25, "pet": "N/A", "note": "-"}
    assert (judge.cell, judge.orders, judge.status, judge.ended_at) == (
        "role=judge",
        {"case": ["b", "a"]},
        "finished",
        None,
    )
    assert list(judge.responses.order_by("step").values_list("item", "answers", "passed"))[:3] == [
        ("b", {"risk": [40, "40%"]}, None),
        ("a", {"risk": [12.125, "12.125"]}, None),
        ("", {"seven": [7, "7"]}, True),
    ]
    assert juror.values == {"risk": {"a": None, "b": 5}, "seven": 8, "pet": None, "note": None}
    assert (juror.orders, juror.exclusion_reason, juror.rulings.get().rule) == ({}, "inattentive", "inattentive")


def test_a_map_renames_recodes_and_rescales(small):
    column_map = """
      id: Who
      columns: {risk: "Q{number}", role: arm, case: "shown_{item}"}
      items: {case: {x: a, y: b}}
      recode: {role: {1: judge, 2: juror}, pet: {TRUE: Cat}}
      multiply: {risk: 100}
      missing: [-99]
    """
    load(small, "Who,Q1,Q2,arm,shown_x,shown_y,pet", "p,0.07,-99,2.0,2,1,TRUE", map=column_map)
    (person,) = people(small)
    assert person.values == {"risk": {"a": 7, "b": None}, "pet": "Cat"}
    assert (person.factors, person.orders, person.excluded) == ({"role": "juror"}, {"case": ["b", "a"]}, False)


def test_bad_cells_are_reported_together_and_nothing_is_stored(small):
    with pytest.raises(CredenceError) as raised:
        load(small, f"{HEAD},pet,role", "1,10,20,7,Cat,judge", "2,140,x,7,Cat,judge", "", "3,10,20,7,Fish,clerk")
    places = [problem.split(":")[0] for problem in raised.value.problems]
    assert places == ["row 3, column “risk_a”", "row 3, column “risk.b”", "row 5, column “pet”", "row 5, column “role”"]
    assert not small.participants.exists()


@pytest.mark.parametrize(
    ("lines", "column_map", "message"),
    [
        ([HEAD], None, "no rows"),
        (["id,pet", "1,Cat"], None, "no columns for risk"),
        ([HEAD, "1,0.1,0.2,7", "2,1,0.35,7"], None, "as proportions are"),
        ([HEAD, "1,10,20,7", "1,10,21,7"], None, "rows 2 and 3 have the same ID but different answers"),
        (["risk_a,risk_b", "10,20", "10,20"], None, "rows 2 and 3 are the same in every cell"),
        ([f"{HEAD},order.case", "1,10,20,7,a"], None, "b is answered, but the row's order"),
        ([f"{HEAD},Finished", "1,10,20,7,maybe"], None, "must be TRUE or FALSE"),
        ([HEAD, "1,10,20,7"], "colums: {}", "a map's keys are"),
        ([HEAD, "1,10,20,7"], "columns: {rsk: x}", "“rsk” is none of"),
        ([HEAD, "1,10,20,7"], "columns: {risk: x}", "put {item}"),
        ([HEAD, "1,10,20,7"], "columns: {pet: animal}", "no column “animal”"),
        ([HEAD, "1,10,20,7"], "columns: {years: seven, seven: seven}", "to both"),
        ([HEAD, "1,10,20,7"], "columns:\n  risk: {item}_x", "needs quotation marks"),
        ([HEAD, "1,10,20,7"], "items: {case: {1: z}}", "no case “z”"),
        ([HEAD, "1,10,20,7"], "timezone: Mars/Olympus", "Europe/London"),
    ],
)
def test_faults_are_named(small, lines, column_map, message):
    with pytest.raises(CredenceError, match=message):
        plan(small, *lines, map=column_map)


def test_small_percentages_can_be_confirmed(small):
    load(small, HEAD, "1,0.1,0.2,7", map="multiply: {risk: 1}")
    assert people(small)[0].values["risk"] == {"a": 0.1, "b": 0.2}


def test_a_qualtrics_download_is_sorted_and_counted(small):
    summary = load(
        small,
        "StartDate,Status,IPAddress,Finished,ResponseId,PROLIFIC_PID,consent,risk_a,risk_b,seven,pet,keep_data",
        'Start Date,Response Type,IP Address,Finished,Response ID,PID,Agree?,"Risk\nof a",b,7,Pet,Keep',
        '"{""ImportId"":""startDate"",""timeZone"":""America/Denver""}"' + ',"{""ImportId"":""x""}"' * 11,
        "2024-01-31 10:00:00,0,192.0.2.1,1,R_first,secretpid,yes,10,20,7,Cat,yes",
        "2024-01-31 10:00:00,1,,1,R_b,,yes,junk,20,7,,yes",
        "2024-01-31 10:00:00,0,192.0.2.1,1,R_c,,no,10,,,,",
        "2024-01-31 10:00:00,0,192.0.2.1,0,R_d,secretpid,yes,,20,,,",
        "2024-01-31 10:00:00,0,192.0.2.1,1,R_e,,yes,10,20,7,Cat,no",
        "2024-01-31 10:00:00,0,192.0.2.1,1,R_f,,yes,10,20,7,Dog,",
        "2024-01-31 10:00:00,0,192.0.2.1,0,R_g,,yes,,,,,",
        "2024-01-31 10:00:00,0,192.0.2.1,1,R_first,secretpid,yes,10,20,7,Cat,yes",
    )
    finished, unfinished, withdrawn, _ = everyone = people(small)
    assert [each.status for each in everyone] == ["finished", "timed_out", "withdrawn", "screened_out"]
    assert finished.started_at == datetime(2024, 1, 31, 17, tzinfo=UTC)
    assert (unfinished.values, withdrawn.values) == ({"consent": "yes", "risk": {"b": 20}}, {})
    for line in [
        "1 included",
        "1 unfinished",
        "spam: row 5",
        "no consent: row 6",
        "no answers: row 10",
        "row 11 (of row 4)",
        "more than once: rows 4 and 7",
        "not stored: IPAddress",
    ]:
        assert line in summary
    stored = "".join(
        serializers.serialize("json", model.objects.all()) for model in (Participant, Response, Identity, AuditEntry)
    )
    assert not any(secret in stored for secret in ("192.0.2.1", "R_first", "secretpid"))


@pytest.mark.parametrize(("day", "month"), [("31/01/2024", 1), ("1/31/24", 1), ("1/2/2024", None)])
def test_dates_are_kept_only_if_certain(small, day, month):
    load(small, f"{HEAD},EndDate", f"1,10,20,7,{day} 14:05")
    assert getattr(people(small)[0].ended_at, "month", None) == month


def test_a_file_saved_again_adds_nobody_and_changes_are_named(small):
    load(small, HEAD, "007,10.5,20,7", "8,30,40,7")
    summary = load(small, "SEVEN;ID;Risk A;Risk B", "7;8;30;41", "7,0;7;10,5;20", "7;9;1;2")
    assert [each.values["risk"]["b"] for each in people(small)] == [20, 40, 2]
    assert "other answers, which are kept: row 2 (risk_b)" in summary
    assert "Imported 1 person" in load(small, HEAD, "8,30,41,7", map="batch: second wave")


def test_erased_people_stay_erased(small):
    load(small, HEAD, "1,10,20,7")
    erase(people(small)[0])
    assert "Skipped 1, already imported." in load(small, HEAD, "1,10,20,7")
    assert [each.values for each in people(small)] == [{}]


def test_keys_differ_between_studies(small):
    other = lifecycle.create_study(small.protocol, "other")
    assert plan(small, HEAD, "1,10,20,7").people[0].key != plan(other, HEAD, "1,10,20,7").people[0].key


def test_people_with_no_id_are_known_by_their_answers(small):
    assert "Imported 3" in load(small, "risk_a,risk_b,seat", "10,20,x", "10,20,y", "30,40,z")
    assert "Imported 1" in load(small, "risk_b;risk_a;seat", "40;30,0;z", "20;10;y", "20;10;x", "60;50;w")
    assert "Imported 0" in load(small, "id,risk_a,risk_b", "1,10,20", "2,10,20", "3,30,40", "4,50,60")
    with pytest.raises(CredenceError, match="new people or corrections: row 3"):
        load(small, "risk_a,risk_b", "10,20", "30,41")


def test_dropping_the_id_column_adds_nobody(small):
    load(small, HEAD, "1,10,20,7")
    assert "Imported 0" in load(small, "risk_a,risk_b,seven", "10,20,7")


def test_a_failure_while_storing_leaves_nothing(small, monkeypatch):
    monkeypatch.setattr("experiments.participation.queries.add_responses", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        load(small, HEAD, "1,10,20,7")
    assert not small.participants.exists()


def test_our_wide_export_comes_back_the_same(study, tmp_path):
    simulate(study, 25, seed=1)
    study.participants.update(kind="live")
    study.participants.filter(pk=study.participants.included()[0].pk).update(excluded=True)
    call_command("export", "risks", out=str(file := tmp_path / "wide.csv"), stdout=io.StringIO())
    copy = lifecycle.create_study(study.protocol, "copy")
    store(plan_import(copy, file.read_bytes(), "wide.csv"))

    def finishers(study):
        finished = study.participants.filter(progress="finished").order_by("pk")
        return list(finished.values_list("values", "cell", "excluded", "orders"))

    assert finishers(copy) == finishers(study) != []
    assert not plan_import(study, file.read_bytes(), "wide.csv").people


def test_the_short_names_of_spss_and_stata_match_too(study):
    simulate(study, 3, seed=1)
    study.participants.update(kind="live")
    header, rows = surveys.file(study, "wide", "raw.csv").decode().split("\r\n", 1)
    data = f"{','.join(map(short_name, header.split(',')))}\r\n{rows}".encode()
    plan = plan_import(lifecycle.create_study(study.protocol, "copy"), data, "wide.csv")
    assert [person.run.values for person in plan.people] == [each.values for each in study.participants.order_by("pk")]


def test_text_that_the_export_guarded_is_restored(small):
    load(small, f"{HEAD},note", "1,10,20,7,'=1+1", "2,10,20,7,'tis so")
    assert [each.values["note"] for each in people(small)] == ["=1+1", "'tis so"]


@pytest.mark.postgres
def test_racing_imports_add_each_person_once(transactional_db, small, monkeypatch):
    plans, store_runs = [plan(small, HEAD, "1,10,20,7", "2,30,40,7") for _ in range(2)], importing.store_runs
    monkeypatch.setattr(importing, "store_runs", lambda runs: (time.sleep(0.3), store_runs(runs)))

    def carry_out(each):
        try:
            return len(store(each).people)
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(carry_out, plans)) == [0, 2]
    assert small.participants.count() == 2

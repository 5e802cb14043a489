import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from experiments.errors import CredenceError
from experiments.exports import tables
from experiments.exports.downloads import export
from experiments.exports.selection import Selection
from experiments.models import Flag
from experiments.participation.simulation import simulate
from experiments.protocol.loader import parse_protocol
from experiments.studies import lifecycle
from tests.surveys import file, protocol, read_csv, rows, take_part
from tests.taking_part import start_preview

DATA_TABLES = ["participants", "answers", "trials", "wide"]


def pick(found, *names):
    return [tuple(row[name] for name in names) for row in found]


def test_everyone_who_consented_is_there_with_their_standing(survey):
    take_part(survey, 1)
    take_part(survey, 2, sum="5")
    take_part(survey, 3, screens=2)
    take_part(survey, 4, keep_data="no")
    for table in ("participants", "wide"):
        assert pick(rows(survey, table), "status", "included", "excluded", "exclusion_reason", "version") == [
            ("finished", True, False, None, 1),
            ("finished", False, True, "failed_quiz", 1),
            ("active", False, False, None, 1),
            ("withdrawn", False, False, None, 1),
        ]
    withdrawn = rows(survey, "wide")[-1]
    assert withdrawn["cell"] and withdrawn["mood"] is withdrawn["gloom"] is None
    assert withdrawn["participant"] not in {row["participant"] for row in rows(survey, "answers")}


def test_skipped_can_be_told_from_not_shown(survey):
    take_part(survey, 1, mood="1", reason="", liking="")
    take_part(survey, 2, mood="2")
    assert pick(rows(survey, "wide"), "reason", "skipped") == [(None, "liking.apple|liking.pear|reason"), (None, None)]
    assert pick([row for row in rows(survey, "answers") if row["question"] == "reason"], "skipped") == [(True,)]
    assert [row["skipped"] for row in rows(survey, "trials")] == ["liking", "liking", None, None]


def test_every_try_is_kept_with_the_text_as_typed(survey):
    take_part(survey, 1, sum=["3,5", " 4 "])
    take_part(survey, 2, sum=["1", "2"])
    tries = [row for row in rows(survey, "answers") if row["question"] == "sum"]
    assert pick(tries, "attempt", "value", "typed", "passed", "final") == [
        (1, 3.5, "3,5", False, False),
        (2, 4, " 4 ", True, True),
        (1, 1, "1", False, False),
        (2, 2, "2", False, True),
    ]
    assert tries[0]["reached_at"] <= tries[0]["submitted_at"] == tries[1]["reached_at"]
    assert pick(rows(survey, "wide"), "sum") == [(4,), (2,)]


def test_what_was_shown_and_the_scores_are_exported(survey):
    person, _ = take_part(survey, 1, mood="2", liking="-3")
    [row], order = rows(survey, "participants"), person.orders["fruit"]
    assert (row["frame"], row["gloom"], row["order.fruit"]) == (person.factors["frame"], 4, "|".join(order))
    assert row["protocol_hash"] == survey.version.hash
    [colours] = [each for each in rows(survey, "answers") if each["question"] == "colours"]
    assert row["order.colours.options"] == colours["option_order"] == "|".join(person.orders["colours.options"])
    prices = {"apple": 3, "pear": 4.5}
    assert pick(rows(survey, "trials"), "item", "position", "fruit.price", "liking") == [
        (order[0], 1, prices[order[0]], -3),
        (order[1], 2, prices[order[1]], -3),
    ]
    [materials] = [each for each in rows(survey, "codebook") if each["table"] == "materials"]
    assert json.loads(materials["value_labels"]) == prices


def test_versions_share_a_table_and_each_row_names_its_own(survey):
    take_part(survey, 1, comment="old", liking="1")
    lifecycle.publish(
        survey, protocol(("name: comment", "name: remark"), ("price: 3", "price: 9"), ("Mood", "Spirits"))
    )
    take_part(survey, 2, remark="new", liking="2")
    assert pick(rows(survey, "wide"), "version", "comment", "remark", "liking.pear") == [
        (1, "old", None, 1),
        (2, None, "new", 2),
    ]
    assert [row["fruit.price"] for row in rows(survey, "trials") if row["item"] == "apple"] == [3, 9]
    moods = [row for row in rows(survey, "codebook") if row["column"] == "mood"]
    assert pick(moods, "label", "versions") == [("Mood", "1"), ("Spirits", "2")]
    [only] = rows(survey, "wide", version=1)
    assert only["comment"] == "old" and "remark" not in only


def test_a_question_named_like_one_of_our_columns_loses_nothing(survey):
    lifecycle.publish(survey, protocol(("name: liking", "name: position")))
    take_part(survey, 1, position="5")
    assert pick(rows(survey, "trials"), "position", "position_") == [(1, 5), (2, 5)]


def test_the_codebook_describes_every_column_of_every_table(survey):
    take_part(survey, 1)
    codebook = rows(survey, "codebook")
    for table in DATA_TABLES:
        assert [row["column"] for row in codebook if row["table"] == table] == list(rows(survey, table)[0])
    [mood] = [row for row in codebook if row["column"] == "mood"]
    assert (mood["allowed"], json.loads(mood["value_labels"])) == ("from 1 to 5", {"1": "Low", "5": "High"})


@pytest.mark.parametrize("table", DATA_TABLES)
def test_simulated_people_and_previews_come_only_by_name(survey, table):
    take_part(survey, 1)
    before = file(survey, table)
    simulate(survey, 5, seed=1)
    start_preview(survey, "frame=gain")
    assert file(survey, table) == before
    assert {row["kind"] for row in rows(survey, table, data="simulated")} == {"simulated"}


@pytest.mark.parametrize("table", DATA_TABLES)
def test_no_table_holds_a_recruiter_id_or_token_unasked(survey, table):
    person, _ = take_part(survey, 1)
    content = file(survey, table).decode()
    assert not any(secret in content for secret in (person.token, person.identity.person_id, "f" * 24))
    assert {row["person_id"] for row in rows(survey, table, with_ids=True)} == {person.identity.person_id}


def test_a_study_without_family_or_loop_says_that_it_has_no_trials(owner):
    source = "{format: 1, title: T, minutes: 1, consent: {text: Hi}, flow: [{screen: hello, title: Hello}]}"
    study = lifecycle.create_study(parse_protocol(source), "plain", by=owner)
    with pytest.raises(CredenceError, match="no trials"):
        export(Selection(study), "trials", "csv", by=None)
    assert {row["table"] for row in rows(study, "codebook")} == {"participants", "answers", "wide"}


def test_life_event_trials_are_what_was_typed_whatever_the_batch(study, monkeypatch):
    take_part(study, 1, risk_before="10", base_rate_estimate="20", risk_after="30")
    take_part(study, 2, screens=3, risk_before="12,5", base_rate_estimate="0.5")
    take_part(study, 3, screens=1)
    found = pick(read_csv(whole := file(study, "trials")), "risk_before", "base_rate_estimate", "risk_after", "status")
    assert found[:20] == [("10", "20", "30", "finished")] * 20
    assert len(found) == 21 and found[20][2:] == ("", "active")
    monkeypatch.setattr(tables, "BATCH", 1)
    assert file(study, "trials") == whole


def test_an_export_is_one_snapshot_and_holds_up_nobody(transactional_db, survey, monkeypatch):
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA journal_mode=WAL")
    monkeypatch.setattr(tables, "BATCH", 1)
    take_part(survey, 1)
    take_part(survey, 2, screens=2)

    def carry_on():
        take_part(survey, 2)
        take_part(survey, 3)
        connection.close()

    with tables.snapshot():
        table = tables.build_table("participants", Selection(survey))
        first = next(table.rows)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(carry_on).result(timeout=20)
        status = [column.name for column in table.columns].index("status")
        assert [row[status] for row in (first, *table.rows)] == ["finished", "active"]
    assert [row["status"] for row in rows(survey, "participants")] == ["finished"] * 3


def test_an_abandoned_download_leaves_no_transaction_open(transactional_db, survey):
    chunks = export(Selection(survey), "wide", "csv", by=None)
    next(chunks)
    assert connection.in_atomic_block
    chunks.close()
    assert not connection.in_atomic_block
    assert take_part(survey, 1)[0].ending == "completed"


def test_flags_stay_with_their_person(survey):
    take_part(survey, 1)
    person, _ = take_part(survey, 2)
    Flag.objects.all().delete()  # Both were flagged for speeding.
    for name in ("too_fast", "seen_before"):
        person.flags.create(name=name, evidence="Evidence")
    assert pick(rows(survey, "participants"), "flags") == [(None,), ("seen_before|too_fast",)]
    assert pick(rows(survey, "wide"), "flag_evidence") == [(None,), ("seen_before: Evidence too_fast: Evidence",)]

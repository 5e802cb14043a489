import csv
import io
import zipfile

import pytest

from experiments.datasets.importing import plan_import, read_map
from experiments.errors import CredenceError
from experiments.imports.suggestions import suggested_map
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle
from tests import qualtrics, surveys

SENT = qualtrics.people(4)


def suggested(protocol, data, given="{}"):
    return read_map(suggested_map(protocol, data, "f", read_map(given)))


@pytest.mark.parametrize(("form", "numeric"), [("csv", False), ("csv", True), ("tsv", False), ("zip", True)])
def test_a_download_and_its_suggested_map_give_what_people_sent(study, form, numeric):
    data = qualtrics.download(SENT, form, numeric)
    given = f"{{columns: {{question_order: FL_24_DO}}, recode: {{question_order: {qualtrics.ORDERS}}}}}"
    plan = plan_import(study, data, "f", suggested(study.protocol, data, given))
    assert [person.run.values for person in plan.people] == SENT
    assert [person.run.factors["question_order"] for person in plan.people] == ["own_first", "average_first"] * 2
    assert plan.people[0].record.started_at.hour == 17
    assert "previews, tests or spam: row 4" in plan.summary()
    assert ("“1” = 0 (Strongly disagree)" if numeric else "“Agree” = 3 (Agree)") in plan.summary()


def test_a_download_that_r_saved_with_row_numbers_reads_the_same(study):
    text = io.StringIO()
    csv.writer(text).writerows([number or "", *row] for number, row in enumerate(qualtrics.records(SENT)))
    data = text.getvalue().encode()
    plan = plan_import(study, data, "f", suggested(study.protocol, data))
    assert [person.run.values for person in plan.people] == SENT


def test_the_workbook_has_wording_but_no_import_ids(study):
    data = qualtrics.download(SENT, "xlsx")
    column_map = suggested(study.protocol, data, "columns: {attention: null, age: null}")
    people = plan_import(study, data, "f", column_map).people
    assert [person.run.values["risk_after"] for person in people] == [each["risk_after"] for each in SENT]


def test_codes_that_may_be_one_too_high_need_a_recoding(study):
    data = qualtrics.download([each | {f"outlook_{n}": 2 for n in range(1, 11)} for each in SENT], numeric=True)
    column_map = suggested(study.protocol, data).model_copy(update={"recode": {}})
    with pytest.raises(CredenceError, match="Qualtrics numbers the options of outlook from 1"):
        plan_import(study, data, "f", column_map)


def test_columns_with_nothing_to_tell_them_apart_are_not_guessed(study, shared):
    found = suggested(study.protocol, (shared / "data" / "powell-2022-responses.csv").read_bytes())
    assert found.columns == {
        "consent": "consent",
        "attention": "check_77",
        "outlook": "lotr_{number}",
        "age": "age",
        "gender": "gender",
    }
    assert found.recode["outlook"] == {"Somewhat agree": "3", "Somewhat disagree": "1"}
    assert found.recode["consent"] == {"I consent to participate in this study.": "yes"}


def ids(*keys):
    return ",".join('"{""ImportId"":""' + key.replace("/", '"",""choiceId"":""') + '""}"' for key in keys)


@pytest.mark.parametrize(
    ("names", "keys", "cells"),
    [
        ("colours", ["QID1"], '"red,blue"'),
        ("colours_1,colours_2,colours_3", ["QID1/1", "QID1/2", "QID1/3"], "red,,blue"),
    ],
)
def test_multiple_choices_loop_numbers_and_skipped_answers(db, names, keys, cells):
    study = lifecycle.create_study(surveys.protocol(), "fruit")
    lines = [
        f"ResponseId,liking,liking,comment,{names}",
        "Response ID,How much?,How much?,Anything else" + ",Colours" * len(keys),
        ids("_recordId", "1_QID7", "2_QID7", "QID8", *keys),
        f"R_1,-2,5,-99,{cells}",
    ]
    (person,) = plan_import(
        study, "\n".join(lines).encode(), "f", read_map("columns: {liking: '{number}_liking'}")
    ).people
    assert person.run.values == {"liking": {"apple": -2, "pear": 5}, "colours": ["red", "blue"], "comment": None}


def test_a_mock_trials_side_comes_from_the_display_order_and_choice_text_from_its_case(db):
    study = lifecycle.create_study(built_in("mock-trial-4"), "trial")
    lines = [
        "ResponseId,FL_2_DO_Pro,FL_2_DO_Def,predicted_defense_daniel,observed_affect_daniel,second_fact_1_daniel",
        ids("_recordId", "FL_2_DO/FL_3", "FL_2_DO/FL_4", "QID1", "QID2", "QID3"),
        "R_1,,1,Very negative,Neutral,Some traces of a solvent",
    ]
    column_map = "columns: {role: FL_2_DO, belief_before: null, belief_after: null}\nrecode: {role: {Def: defense}}"
    (person,) = plan_import(study, "\n".join(lines).encode(), "f", read_map(column_map)).people
    assert [person.run.value(name, "daniel") for name in ("predicted_affect", "second_fact_1")] == [2, "b"]


def test_an_archive_of_several_tables_is_refused(study):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "a")
        archive.writestr("b.csv", "b")
    with pytest.raises(CredenceError, match="holds 2 tables"):
        plan_import(study, data.getvalue(), "f.zip")

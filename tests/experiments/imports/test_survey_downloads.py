"""The responses of a survey that was converted, which need no column map."""

import csv
import io
import json
import re

import pytest

from experiments.datasets.importing import plan_import, store
from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.studies import lifecycle
from tests.survey_files import (
    block,
    branch,
    choice,
    download,
    group,
    listed,
    question,
    randomiser,
    selected,
    setting,
    survey,
    typed,
)


@pytest.fixture
def imported(owner):
    def plan(content, responses):
        study = lifecycle.create_study(qsf.convert(content).protocol, "drinks", by=owner)
        return plan_import(study, responses, "responses.csv")

    return plan


def answers(plan):
    return [{name: value for name, value in each.run.values.items() if value is not None} for each in plan.people]


@pytest.mark.parametrize("name", ["matrices", "question-types"])
def test_every_cell_of_a_real_download_is_in_its_place(shared, imported, name):
    content, responses = ((shared / "qualtrics" / f"{name}.{end}").read_bytes() for end in ("qsf", "csv"))
    plan = store(imported(content, responses))
    _, _, ids, *rows = csv.reader(io.StringIO(responses.decode("utf-8-sig")))
    names = {each.question.qid: name for name, each in plan.study.protocol.asked.items()}
    payloads = {each["PrimaryAttribute"]: each["Payload"] for each in json.loads(content)["SurveyElements"]}
    assert len(plan.people) == len(rows) == 5
    for row, stored in zip(rows, answers(plan), strict=True):
        expected = {}
        for described, cell in zip(ids, row, strict=True):
            qid = re.search(r": '(.*)'", described)[1].removesuffix("-TEXT").replace("-", "_")
            if qid in names and cell:
                expected[names[qid]] = cell.strip()
            elif qid.startswith("QID") and cell:
                owner, _, ticked = qid.rpartition("_")
                whole, _, column = owner.partition("_")[0].partition("#")
                asked = payloads[whole]["AdditionalQuestions"][column] if column else payloads[whole]
                expected.setdefault(names[owner], []).append(str((asked.get("RecodeValues") or {}).get(ticked, ticked)))
        assert {name: value if isinstance(value, list) else str(value) for name, value in stored.items()} == expected
    # Qualtrics generated these rows as test data.
    assert all(person.record.excluded for person in plan.people)


MIXED = survey(
    block("a", choice(1, "I consent", "No", text="Do you consent?")),
    block(
        "b",
        choice(2, "3", "<b>2</b>", "Many,&nbsp;many", RecodeValues={"1": "2", "2": "3", "3": "9"}),
        choice(3, "Salt, fine", "Sugar", {"Display": "Other", "TextEntry": "true"}, selector="MAVR"),
        question(4, "Matrix", "Likert", Choices=listed("Hot"), Answers=listed("No", "Yes"), VariableNaming={"2": "y"}),
        question(5, "Timing", "PageTimer"),
    ),
    block("c", typed(6), Looping="Static", LoopingOptions={"Static": {"1": {"1": "a"}, "4": {"1": "b"}}}),
)
TYPED = {
    "QID3_3_TEXT": ["Milk", ""],
    "QID5_PAGE_SUBMIT": ["2.504", ""],
    "1_QID6_TEXT": ["x", ""],
    "4_QID6_TEXT": ["y", ""],
}


@pytest.mark.parametrize(
    ("as_text", "columns"),
    [
        (False, {"QID1": ["1", "2"], "QID2": ["2", ""], "QID3": ["1,3", ""], "QID4_1": ["2", ""]}),
        (True, {"QID1": ["I consent", "No"], "QID2": ["3", ""], "QID3": ["Salt, fine,Other", ""], "QID4_1": ["y", ""]}),
        (False, {"QID1": "12", "QID2": "22", "QID3/1": "10", "QID3/2": "00", "QID3/3": "10", "QID4_1": "21"}),
    ],
)
def test_numbers_and_choice_text_give_the_same_answers(imported, as_text, columns):
    assert answers(imported(MIXED, download(columns | TYPED, as_text))) == [
        {"consent": "yes", "q2": "2", "q3": ["1", "3"], "q3_other": "Milk", "q4_1": 2, "b_ms": 2504}
        | {"q6": {"1": "x", "4": "y"}}
    ]


def test_a_code_that_the_survey_lacks_is_refused(imported):
    with pytest.raises(CredenceError, match="no choice of the survey"):
        imported(MIXED, download({"QID1": "1", "QID2": "1"}))


def test_another_surveys_download_is_refused(shared, imported):
    with pytest.raises(CredenceError, match="another Qualtrics survey"):
        imported(MIXED, (shared / "qualtrics" / "question-types.csv").read_bytes())


@pytest.mark.parametrize(
    "columns",
    [
        {"frame": ["Loss", "Gain"]},
        {"FL_1_DO/FL_2": ["", "1"], "FL_1_DO/FL_5": ["1", ""]},
        {"QID1": ["", "1"], "QID2": ["1", ""]},
    ],
)
def test_the_condition_comes_from_embedded_data_the_display_order_or_the_answers(imported, columns):
    parts = (group(setting(frame=name), block(name, choice(n))) for n, name in ((1, "Gain"), (2, "Loss")))
    plan = imported(survey(randomiser(1, *parts), block("z", choice(3))), download(columns | {"QID3": "12"}))
    assert [person.run.factors for person in plan.people] == [{"frame": "loss"}, {"frame": "gain"}]


def test_a_display_order_is_kept(imported):
    content = survey(randomiser(2, block("First one", choice(1)), block("b", choice(2))))
    plan = imported(content, download({"QID1": "1", "QID2": "1", "FL_1_DO/Firstone": "2", "FL_1_DO/b": "1"}))
    assert plan.people[0].run.orders == {"random_order": ["b", "first_one"]}


def test_an_answer_goes_to_the_copy_that_the_person_met(imported):
    again = block("again", choice(2))
    content = survey(block("a", choice(1)), branch(selected(1, 1), again), branch(selected(1, 2), again))
    plan = imported(content, download({"QID1": "12", "QID2": "33"}))
    assert answers(plan) == [{"q1": "1", "q2": "3"}, {"q1": "2", "q2_copy2": "3"}]


def test_choices_that_share_a_code_give_only_the_code(imported):
    content = survey(block("a", choice(1, RecodeValues={"1": "0", "2": "1", "3": "0"}), typed(2)))
    plan = imported(content, download({"QID1": "01", "QID2_TEXT": "ab"}))
    assert [(each.run.value("q1"), each.run.value("q1_code")) for each in plan.people] == [(None, 0), (None, 1)]


def test_a_file_without_the_row_of_ids_goes_by_the_export_tags(imported):
    responses = b"ResponseId,Status,Q2,Q3_1,Q3_2,Q3_3,4_Q6\nR_1,0,9,,1,,z\n"
    assert answers(imported(MIXED, responses)) == [{"q2": "9", "q3": ["2"], "q6": {"4": "z"}}]

import codecs
import io
import json

import pandas as pd
import pytest

from experiments.exports.formulas import as_inert_text
from tests.surveys import AWKWARD, file, read_csv, rows, take_part


@pytest.fixture
def commented(survey):
    for number, text in enumerate(AWKWARD):
        take_part(survey, number, comment=text, liking="-3")
    return survey


def test_raw_csv_and_json_lines_keep_every_text_exactly(commented):
    raw = file(commented, "wide", "raw.csv")
    assert raw.startswith(b"participant,")
    assert list(pd.read_csv(io.BytesIO(raw), dtype=str)["comment"]) == AWKWARD
    assert [json.loads(line)["comment"] for line in file(commented, "wide", "jsonl").splitlines()] == AWKWARD


def test_the_default_csv_suits_excel_and_pandas(commented):
    content = file(commented, "wide")
    assert content.startswith(codecs.BOM_UTF8)
    frame = pd.read_csv(io.BytesIO(content))
    assert list(frame.columns) == list(rows(commented, "wide")[0])
    assert list(frame["comment"]) == [
        *("Grüße", "שלום", "🙂", "one\ntwo", 'a, "b"', "'=1+1", "'3-4", "'123456789012345678901234"),
        *("'@SUM(A1)", "'-2+3", "a;'=1+1", "'quoted"),
    ]
    assert set(frame["liking.pear"]) == {-3}
    assert frame["excluded"].dtype == bool
    assert str(pd.to_datetime(frame["started_at"]).dt.tz) == "UTC"
    answers = read_csv(file(commented, "answers"))
    assert {(row["value"], row["typed"]) for row in answers if row["question"] == "liking"} == {("-3", "-3")}
    assert not any(cell.startswith(("=", "@")) for row in answers for cell in row.values())


@pytest.mark.parametrize(
    "text", ["=A1", " =A1", "\t=A1", "+1+1", "-A1", "-1-1", "＝1", "007", "12e345", "1/2", "1.2.2020", "9:30", "May 5"]
)
def test_text_that_a_spreadsheet_would_change_is_marked(text):
    assert as_inert_text(text).startswith("'")


@pytest.mark.parametrize("text", ["-3", "-0.5", "-2,5", "-3%", "12.5", "12%", "0", "0.5", "25-34", "a-b", "a@b.org"])
def test_numbers_and_plain_text_are_left_alone(text):
    assert as_inert_text(text) == text


@pytest.mark.parametrize("format", ["csv", "raw.csv"])
def test_true_and_false_are_spelt_so_that_r_reads_them_as_logical(survey, format):
    take_part(survey, 1)
    (row,) = read_csv(file(survey, "wide", format))
    assert (row["included"], row["excluded"]) == ("TRUE", "FALSE")

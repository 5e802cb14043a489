"""Parquet, Excel, SPSS and Stata files, each read by a library that had no part in writing it."""

import re
import zipfile
from datetime import datetime

import fastparquet
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from experiments.errors import CredenceError
from experiments.exports import downloads, spss_stata, workbook
from experiments.exports.names import short_name
from experiments.exports.selection import Selection
from experiments.exports.tables import TABLES, ExportTable, build_table
from experiments.spreadsheets.columns import Column
from experiments.studies import lifecycle
from tests import surveys
from tests.surveys import AWKWARD, file, rows, take_part

FORMATS = ["parquet", "xlsx", "sav", "dta"]
TEXTS = [*AWKWARD, "bell\x07", "_x0041_", "<r><t>a</t></r>", "http://a.example", "{=1+1}", "NA", "日本語🙂" * 900]


def read_sav(path):
    """With IBM's own module."""
    return pytest.importorskip("pyspssio", reason="IBM's reader runs on x86 only").read_sav(str(path))


def read(path):
    match path.suffix:
        case ".parquet":
            with path.open("rb") as opened:
                frame = fastparquet.ParquetFile(opened).to_pandas()
        case ".xlsx":
            header, *cells = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
            frame = pd.DataFrame(cells, columns=header, dtype=object)
        case ".sav":
            frame = read_sav(path)[0]
        case ".dta":
            frame = pyreadstat.read_dta(path)[0]
    return [
        {name: None if pd.isna(cell) or cell == "" else cell for name, cell in row.items()}
        for row in frame.to_dict("records")
    ]


@pytest.fixture
def save(survey, tmp_path):
    def save(table, format):
        (path := tmp_path / f"{table}.{format}").write_bytes(file(survey, table, format))
        return path

    return save


@pytest.mark.parametrize("format", FORMATS)
def test_files_hold_what_people_sent(survey, save, format):
    sent = [take_part(survey, number, comment=text, liking="-2,5")[1] for number, text in enumerate(TEXTS)]
    sent.append(take_part(survey, 99, screens=4, liking="")[1])
    named = short_name if format in ("sav", "dta") else str
    wide = read(save("wide", format))
    assert [row["comment"] for row in wide] == [*TEXTS, None]
    assert [row[named("liking.pear")] for row in wide] == [-2.5] * len(TEXTS) + [None]
    logged = [row for row in read(save("answers", format)) if row["question"]]
    found = [(row["question"], row["item"] or "", row["attempt"], row["typed"] or "", row["rt_ms"]) for row in logged]
    assert found == [answer for answers in sent for answer in answers]

    for table in TABLES:
        expected = build_table(table, Selection(survey))
        for row, cells in zip(read(save(table, format)), expected.rows, strict=True):
            assert list(row) == [named(column.name) for column in expected.columns]
            for column, got, cell in zip(expected.columns, row.values(), cells, strict=True):
                if isinstance(cell, datetime):
                    assert abs(pd.Timestamp(got).tz_localize(None) - cell.replace(tzinfo=None)).total_seconds() < 0.0011
                else:
                    assert got == cell or (column.kind == "text" and got == str(cell)), (table, column.name)


@pytest.mark.parametrize("format", FORMATS)
def test_a_study_with_nobody_in_it_gives_empty_files(save, format):
    assert read(save("wide", format)) == []


def test_labels_come_along(survey, save):
    question = "Wie fühlen Sie sich? " * 20 + "Ende"
    options = "[{value: red, label: Röd}, {value: a_long_green, label: Green}, {value: much_too_long_to_fit, label: B}]"
    lifecycle.publish(
        survey,
        surveys.protocol(
            ("label: Mood", f'label: "{question}"'),
            ("multiple_choice", "choice"),
            ("[red, green, blue]", options),
        ),
    )
    take_part(survey, 1, colours="a_long_green")
    spss, stata = read_sav(save("wide", "sav"))[1], pyreadstat.read_dta(save("wide", "dta"))[1]
    assert spss["var_value_labels"]["mood"] == stata.variable_value_labels["mood"] == {1: "Low", 5: "High"}
    assert spss["var_value_labels"]["consent"]["yes"] == "I consent to take part"
    # pyspssio doesn't ask IBM's module for the labels of texts over eight bytes.
    long = pyreadstat.read_sav(save("wide", "sav"))[1].variable_value_labels["colours"]
    assert long == {"red": "Röd", "a_long_green": "Green"}
    for labels in (spss["var_labels"], stata.column_names_to_labels):
        assert labels["liking__pear"] == "How much? [pear]"
        assert re.fullmatch("Wie fühlen .*….* Ende", labels["mood"])
    sheet = (
        CalamineWorkbook.from_path(save("wide", "xlsx"))
        .get_sheet_by_name("labels", load_merged_cells=False)
        .to_python()
    )
    assert ["mood", question, '{"1": "Low", "5": "High"}'] in sheet
    codebook = {row["short_name"]: row for row in rows(survey, "codebook") if row["table"] == "wide"}
    assert set(codebook) == set(stata.column_names)
    assert (codebook["liking__pear"]["column"], codebook["mood"]["label"]) == ("liking.pear", question)


def test_no_text_becomes_a_formula_or_a_link(tmp_path):
    texts = [*TEXTS, "<r></r></is><f>1+1</f><is><r></r>"]
    workbook.write_xlsx(
        ExportTable("t", [Column("a", "A")], iter([text] for text in texts)), path := tmp_path / "t.xlsx"
    )
    assert not re.search(b"<f>|<f |<hyperlink", zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml"))
    assert [row["a"] for row in read(path)] == texts


@pytest.mark.parametrize("write", [workbook.write_xlsx, spss_stata.write_sav])
def test_a_text_that_does_not_fit_is_refused(tmp_path, write):
    with pytest.raises(CredenceError, match=r"A text in essay .* Use CSV"):
        write(ExportTable("t", [Column("essay", "An essay")], iter([["🙂" * 17_000]])), tmp_path / "t")


@pytest.mark.parametrize("table", ["wide", "trials"])
@pytest.mark.parametrize("format", ["xlsx", "sav", "dta"])
def test_too_many_rows_are_refused_before_any_is_sent(survey, monkeypatch, table, format):
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    monkeypatch.setattr(spss_stata, "MAX_CELLS", 20)
    take_part(survey, 1), take_part(survey, 2)
    with pytest.raises(CredenceError, match=r"at most .* Use CSV or Parquet"):
        downloads.download(Selection(survey), table, format, by=None)
    assert not downloads._running


def test_a_download_holds_its_place_before_it_is_read(survey, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_DOWNLOADS", 2)
    first, second = (downloads._Download(lambda: (chunk for chunk in [b"x"])) for _ in range(2))
    with pytest.raises(downloads.Busy):
        downloads.download(Selection(survey), "wide", by=None)
    first.close()
    assert downloads.download(Selection(survey), "wide", by=None).getvalue()
    second.close()


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sets(st.text("aA_.é1 ", min_size=1, max_size=5) | st.text("ab._", min_size=30, max_size=60), max_size=12))
def test_short_names_are_valid_and_distinct(names):
    short = {short_name(name) for name in names}
    assert len(short) == len(names)
    assert all(re.fullmatch("[a-z][a-z0-9_]{0,31}", name) for name in short)


def test_short_names_stay_readable():
    names = ["age", "risk_before.car_break_in", "case", "with"]
    assert [short_name(name) for name in names] == ["age", "risk_before__car_break_in", "case_", "with_"]
    assert short_name("case_") != "case_"


def test_a_score_that_is_true_or_false_never_changes_how_other_numbers_are_written(survey):
    lifecycle.publish(survey, surveys.protocol(("scores:", "scores:\n  low: {formula: mood == 1}")))
    take_part(survey, 1, mood="1", keep_data="yes")
    (row,) = surveys.read_csv(file(survey, "wide"))
    assert (row["low"], row["mood"], row["version"]) == ("1", "1", "2")


def test_spss_counts_a_blank_text_as_missing(survey, save):
    take_part(survey, 1)
    take_part(survey, 2, screens=1)
    frame, _ = pyreadstat.read_sav(save("wide", "sav"))
    assert frame["keep_data"].isna().tolist() == frame["ending"].isna().tolist() == [False, True]

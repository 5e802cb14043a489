import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.errors import CredenceError
from experiments.protocol.materials import read_materials
from experiments.spreadsheets import read_table
from experiments.spreadsheets.limits import Limits

CLEAN = "event,rate,text\ncafé,4.5,Один\nstroke,23,two\nhome,65,three\n"
CELLS = [["event", "rate", "text"], ["café", "4.5", "Один"], ["stroke", "23", "two"], ["home", "65", "three"]]


def cells(data, expected=()):
    table = read_table(data.encode() if isinstance(data, str) else data, "f.csv", expected)
    return [table.header, *(row.cells for row in table.rows)]


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Events\n\n" + CLEAN,
    "padded title": "Events,,\n,,\n" + CLEAN,
    "title with commas": "Events, rates, and texts\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("stroke", "event,rate,text\nstroke"),
    "write.table without row names": "".join('"{}" {} "{}"\n'.format(*row) for row in CELLS).replace("rate", '"rate"'),
    "xlsx": workbook(events=[["Events"], [], CELLS[0], ["café", 4.5, "Один"], ["stroke", 23.0, "two"], CELLS[3]]),
}


@pytest.mark.parametrize("expected", [(), ("Event", "RATE")])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(form, expected):
    assert cells(SAVED[form], expected) == CELLS


def test_expected_names_find_a_header_below_a_title_as_wide_as_the_table():
    assert cells("Exported,by,me\n" + CLEAN, ["event", "rate"]) == CELLS


def test_decimal_commas_are_not_taken_for_separators():
    assert cells("a;b\n1,5;2,5\n3,5;4,5\n") == [["a", "b"], ["1,5", "2,5"], ["3,5", "4,5"]]


def test_rows_are_numbered_as_in_a_spreadsheet():
    assert [row.number for row in read_table(b'Title\n\na,b\n"x\ny",1\n\nz,2\n', "f").rows] == [4, 6]


def test_short_rows_are_filled_and_listed():
    table = read_table(b"a,b,c\n1,2,3\n4,5\n", "f")
    assert (table.rows[1].cells, table.short_rows) == (["4", "5", ""], (3,))


def test_an_item_called_total_is_kept():
    assert cells(CLEAN + "Total,50,four\n")[-1] == ["Total", "50", "four"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n,,\n", "is empty"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells"),
        (b'a,b\n1,2\n"3,4\n5,6\n', "row 3: a cell opens with a quotation mark"),
        ("a,b\n1,2\ncafé,3\n".encode("cp1252"), "line 3 is not UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "null characters"),
        (b"PK\3\4 cut short", "not a readable .xlsx"),
        (workbook(one=CELLS, two=CELLS), "several sheets that could be meant: one, two"),
        (b"a," * 20_001, "over the limit"),
        (b"a\tb\n1\t5\t6\n2\t7\tNA\n", "name every column .* row.names = FALSE"),
        (b'"a" "b"\n"1" 5 "say \\"hi\\""\n', "row 2: .* backslash .* write.csv"),
        (b'"a","b"\n"1",5,\n"2",6,\n', "the first or the last"),
        ((CLEAN + "Total,92.5,\n").encode(), "row 5 holds the totals"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_for_certain_is_refused(data, message):
    with pytest.raises(CredenceError, match=message):
        read_table(data, "f")


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_the_row_names_of_write_table_are_a_column_with_no_name(separator):
    text = '"id"|"my note"\n"1"|7|"a b"\n"2"|8|NA\n'.replace("|", separator)
    assert cells(text) == [["", "id", "my note"], ["1", "7", "a b"], ["2", "8", "NA"]]


def test_spaces_separate_only_names_that_are_quoted_or_expected():
    assert cells("id age\n1 20\n", ["id", "age"]) == [["id", "age"], ["1", "20"]]
    assert cells("life event\nhaving flu\n", ["event"]) == [["life event"], ["having flu"]]


def test_totals_are_skipped_only_for_a_caller_who_reports_them():
    table = read_table((CLEAN + "Total,92.5,\n").encode(), "f", skip_totals=True)
    assert ([row.cells for row in table.rows], table.totals_row) == (CELLS[1:], 5)


def test_size_is_limited_before_and_after_unpacking():
    for name in ("sheet.xml", "table.csv"):
        with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, " " * 2000)
        with pytest.raises(CredenceError, match="unpacks to over"):
            read_table(out.getvalue(), "f", limits=Limits(size=400))
    with pytest.raises(CredenceError, match="over the limit"):
        read_table(CLEAN.encode(), "f", limits=Limits(size=10))


def test_the_sheet_with_the_expected_names_is_read():
    assert cells(workbook(notes=[["Read", "me"]], events=CELLS), ["event"]) == CELLS


def test_a_cell_formatted_as_a_percentage_reads_as_shown():
    book = openpyxl.load_workbook(io.BytesIO(workbook(s=[["a", "b"], [0.07, 7]])))
    book["s"]["A2"].number_format, book["s"]["B2"].number_format = "0%", '0"%"'
    book.save(out := io.BytesIO())
    assert cells(out.getvalue())[1] == ["7%", "7"]


def test_columns_are_found_whatever_their_case_and_spacing():
    table = read_table(b"Risk Before,1_11,11_1,x,x,y,y\n1,2,3,4,4,5,6\n", "f")
    assert [table.find(name) for name in ("risk_before", "riskBefore", "11.1", "X", "z")] == [0, 0, 2, 3, None]
    with pytest.raises(CredenceError, match="more than one column “y”, and they differ in row 2"):
        table.find("y")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text('ab,;\t|"\né', max_size=5), min_size=3, max_size=3), max_size=5), st.sampled_from(",;\t")
)
def test_any_text_survives(rows, separator):
    rows = [["one", "two", "three"], *([f"x{cell}x" for cell in row] for row in rows)]
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows)
    assert cells(out.getvalue(), rows[0]) == rows


@pytest.mark.parametrize("last", ["```", "```,,", "~~~", "---,,", "Source: ONS 2019", "Source: ONS 2019,,", "END"])
def test_a_stray_cell_is_named(last):
    with pytest.raises(CredenceError, match=f"row 6 holds only “{last.rstrip(',')}”"):
        cells(f"```csv\n{CLEAN}{last}\n")


def test_an_id_alone_can_be_a_person_but_not_an_item():
    assert cells(CLEAN + "p4,,\n")[-1] == ["p4", "", ""]
    for text in (CLEAN + "END,,\n", "event,rate\nheart attack,4\nstroke,23\nSource: ONS\n"):
        with pytest.raises(CredenceError, match="holds only"):
            read_materials(text.encode(), "f.csv")

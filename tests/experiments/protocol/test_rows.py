import pytest

from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.prelaunch import check
from tests.taking_part import number_screen, protocol

SOUND = {"reward": 1, "consent": {"text": "Write to ada@lab.test."}, "factors": {"arm": ["a", "b"]}}


def loop(name="row", when=None, **more):
    return {"loop": name, "over": "rows", "flow": [number_screen(f"rate_{name}", when=when)]} | more


def lines(*flow, kinds="abc"):
    rows = [{"row": f"r{number}", "again": number, "kind": kind} for number, kind in enumerate(kinds, 1)]
    return check(protocol(*flow, materials={"rows": rows}, **SOUND)).lines()


@pytest.mark.parametrize("node", [loop(where="row.kind == arm"), loop(when="row.kind == arm")])
def test_a_row_that_no_cell_gets_is_an_error(node):
    (line,) = lines(node)
    assert line.startswith("Error: materials.rows: Nobody meets row 3 (r3)") and "has the levels a, b" in line


def test_a_table_without_a_loop_is_an_error():
    (line,) = lines(number_screen("guess"))
    assert line.startswith("Error: materials.rows: No loop runs over this table")


def test_one_loop_is_enough_to_meet_a_row():
    assert lines(loop(where="row.kind == arm"), loop("again", where="again.kind == 'c'", sample=1)) == []


def test_a_filter_on_the_rows_alone_is_a_warning_unless_a_cell_is_misspelt():
    (line,) = lines(loop(where="row.kind == 'a'"))
    assert line.startswith("Warning") and "leaves out 2 of the 3 rows for everyone, such as row 2 (r2), 3 (r3)" in line
    (line,) = lines(loop(where="row.kind == 'a'"), kinds="aA")
    assert line.startswith("Error: materials.rows: Nobody meets row 2 (r2)")


@pytest.mark.parametrize(
    ("change", "index"),
    [(lambda cases: cases.append(cases[0] | {"case": "new"}), 6), (lambda cases: cases[2].update(case="new"), 2)],
)
def test_an_added_or_renamed_case_gives_one_error_at_its_row(change, index):
    document = as_document(built_in("mock-trial-1"))
    change(document["materials"]["cases"])
    (error,) = check(validate(document)).errors
    assert error.path == ("materials", "cases", index) and "The factor `brief`" in error.message

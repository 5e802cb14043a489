"""A value, label or time that the file leaves in doubt is named, never guessed."""

import pytest

from experiments.datasets.importing import plan_import, read_map
from experiments.errors import CredenceError
from tests.downloads import asking, download

pytestmark = pytest.mark.django_db

SHIFTED = {"1": "0", "2": "1", "3": "2", "4": "Many"}
SCALE = {"type": "scale", "max": 4, "labels": SHIFTED}
CHOICE = {"type": "choice", "options": [{"value": value, "label": label} for value, label in SHIFTED.items()]}
SEVERAL = CHOICE | {"type": "multiple_choice"}
COUNTS = {"type": "choice", "options": ["0", "1", "2", "More"]}
INCOME = {"type": "number", "max": 1_000_000}
LABELS, CODES, PLAIN = "IP Address", "0", None


def read(question, status, cells, column_map="{}"):
    study = asking({"name": "x", "label": "How many?", **question})
    plain = "\n".join(["id,x", *(f'p{number},"{cell}"' for number, cell in enumerate(cells))]).encode()
    data = download([("x", "How many?")], *([cell] for cell in cells), status=status) if status else plain
    return [person.run.values["x"] for person in plan_import(study, data, "f", read_map(column_map)).people]


@pytest.mark.parametrize(
    ("question", "status", "cells", "expected"),
    [
        (SCALE, LABELS, ["0", "1", "2", "Many"], [1, 2, 3, 4]),
        (SCALE, LABELS, ["1", "2"], [2, 3]),
        (SCALE, CODES, ["1", "2"], [1, 2]),
        (SCALE, PLAIN, ["0", "1"], [1, 2]),
        (SCALE, PLAIN, ["1", "4"], [1, 4]),
        (SCALE | {"labels": {"1": "2", "2": "1"}}, CODES, ["1", "2"], [1, 2]),
        (CHOICE, LABELS, ["1", "2"], ["2", "3"]),
        (SEVERAL, LABELS, ["1,2"], [["2", "3"]]),
        (COUNTS, LABELS, ["1", "2"], ["1", "2"]),
        (COUNTS, CODES, ["0", "2"], ["0", "2"]),
        ({"type": "scale", "min": 0, "max": 10}, LABELS, ["1", "7"], [1, 7]),
        (INCOME, PLAIN, ["12.125", "0.375", "4000"], [12.125, 0.375, 4000]),
        (INCOME, LABELS, ["35.000", "1.000.000"], [35000, 1000000]),
    ],
)
def test_the_kind_of_download_or_the_other_cells_settle_a_cell(question, status, cells, expected):
    assert read(question, status, cells) == expected


@pytest.mark.parametrize(
    ("question", "status", "cells", "message"),
    [
        (COUNTS, CODES, ["1", "2", "3"], "“1” could mean 0"),
        (COUNTS | {"type": "multiple_choice"}, CODES, ["1,2"], "“1” could mean 0"),
        (SCALE, PLAIN, ["1", "2"], "“1” is a value or label of several options"),
        (CHOICE, PLAIN, ["0", "1", "4"], "“1” is a value or label of several options"),
        (SCALE | {"labels": {"1": "Never", "4": "Never"}}, LABELS, ["Never"], "several options"),
        (INCOME, LABELS, ["35.000", "42000"], "row 4, column “x”: in “35.000” the point"),
        (INCOME, LABELS, ["35.125"], "thousands or decimals"),
        (INCOME, PLAIN, ["35.000", "42.000"], "thousands or decimals"),
        (INCOME, PLAIN, ["35.125", "42000.50"], "thousands or decimals"),
        (INCOME, PLAIN, ["35,000", "42000,50"], "thousands or decimals"),
    ],
)
def test_a_cell_that_nothing_settles_is_named(question, status, cells, message):
    with pytest.raises(CredenceError, match=message):
        read(question, status, cells)


@pytest.mark.parametrize(
    ("question", "status", "cells", "column_map", "expected"),
    [
        (COUNTS, CODES, ["1", "2"], "recode: {x: {1: 0, 2: 1}}", ["0", "1"]),
        (SCALE, PLAIN, ["1", "2"], "recode: {x: {1: 2, 2: 3}}", [2, 3]),
        (INCOME, LABELS, ["35.000", "42000"], "decimal_mark: ','", [35000, 42000]),
        (INCOME, LABELS, ["35.000", "42000"], "decimal_mark: '.'", [35, 42000]),
    ],
)
def test_the_map_settles_it(question, status, cells, column_map, expected):
    assert read(question, status, cells, column_map) == expected


def test_a_field_or_question_may_share_its_name_with_one_of_qualtrics_own():
    study = asking({"name": "work", "type": "text", "label": "Your work"})
    data = download([("Status", "Your work", "QID1_TEXT"), ("ResponseId", "ResponseId", "ResponseId")], ["test", "a"])
    (person,) = plan_import(study, data, "f", read_map("columns: {work: Status}")).people
    assert (person.record.id, person.run.values) == ("R_0", {"work": "test"})


@pytest.mark.parametrize(
    ("start", "end", "why"),
    [
        ("2024-03-01 10:00", "2024-03-01 09:00", "the end is before the start: row 2"),
        ("2024-03-01 10:00", "2224-03-01 10:05", "in the future or impossibly long ago: row 2"),
        ("0001-01-01 00:00", "2024-03-01 10:05", "in the future or impossibly long ago: row 2"),
        ("2024-10-27 01:30", "2024-10-27 03:00", "came twice or never: row 2"),
        ("2024-03-31 01:30", "2024-03-31 03:00", "came twice or never: row 2"),
        ("2024-03-01", "2024-03-01", "can't be read for certain"),
    ],
)
def test_an_impossible_or_ambiguous_time_is_left_out_and_named(start, end, why):
    study, data = asking({"name": "x", "type": "number", "label": "X"}), f"id,x,StartDate,EndDate\na,1,{start},{end}"
    plan = plan_import(study, data.encode(), "f", read_map("timezone: Europe/London"))
    assert why in plan.summary() and plan.people[0].record.started_at is plan.people[0].record.ended_at is None


def test_a_row_of_totals_is_named():
    plan = plan_import(asking({"name": "x", "type": "number", "label": "X"}), b"id,x\na,1\nb,2\nTotal,3", "f")
    assert len(plan.people) == 2 and "Row 4 is left out, since it holds the totals" in plan.summary()

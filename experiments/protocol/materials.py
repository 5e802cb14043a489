"""Tables of materials, such as events or cases, from a spreadsheet."""

import re
from collections.abc import Collection, Container
from typing import Any

from experiments.errors import CredenceError
from experiments.spreadsheets import CellErrors, Sheet, is_missing, read_table
from experiments.spreadsheets.limits import MATERIALS
from experiments.spreadsheets.reader import stray
from experiments.spreadsheets.zips import ZIP
from experiments.text.numbers import AmbiguousNumber, as_number, written

from .base import stored
from .cells import CODE

FAILED_FORMULA = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|SPILL!|ERROR!)")


def read_materials(
    data: bytes, filename: str, expected: Collection[str] = (), numeric: Container[str] = ()
) -> list[dict[str, Any]]:
    """Every cell keeps its text. A column whose every filled cell is a number holds numbers too.

    In a `numeric` column, text among numbers is a fault.
    """
    table = read_table(data, filename, expected, MATERIALS)
    # A workbook holds 1200 apart from the format that shows it as $1,200.00, and both are needed.
    shown = read_table(data, filename, expected, MATERIALS, as_shown=True) if data.startswith(ZIP) else table
    columns: dict[str, list[Any]] = {}
    for index, heading in enumerate(table.header):
        if not heading and index == 0 and all(cell.isdigit() for cell in table.cells(0)):
            continue  # The row numbers that R and pandas write.
        if not (name := "_".join(re.findall(r"[^\W_]+", heading.lower()))):
            row = next((row for row in table.rows if row.cells[index]), None)
            raise CredenceError(f"{filename}: {table.place(row, index) if row else 'a column'} needs a name above it.")
        if columns.setdefault(name, values := _typed(table, index, shown.cells(index), name in numeric)) != values:
            raise CredenceError(f"{filename} has more than one column {name}. Rename or delete all but one.")
    if not table.rows:
        raise CredenceError(f"{filename} has no rows below its header.")
    for row in table.rows:
        # The reader lets an ID stand alone, but an item that has none of its columns is a footnote.
        if row.is_lone and (row.number in table.short_rows or len(columns) > 2):
            raise CellErrors(filename, [stray(row)])
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _typed(table: Sheet, index: int, shown: list[str], is_numeric: bool) -> list[Any]:
    cells, read = table.cells(index), table.number_reader(index, unit="%")
    if row := next((row for row in table.rows if FAILED_FORMULA.fullmatch(row.cells[index])), None):
        raise CredenceError(f"{table.filename}: {table.place(row, index)} holds the formula error {row.cells[index]}.")
    texts = [cell.replace("\r\n", "\n") or None for cell in shown]
    if all(map(is_missing, cells)) or any(map(CODE.fullmatch, shown)):
        return texts
    words, doubtful = 0, []
    for cell in (filled := [cell for cell in cells if not is_missing(cell)]):
        try:
            read(cell)
        except AmbiguousNumber:
            doubtful.append(cell)
        except ValueError:
            words += 1
    if words == len(filled) or (words and not is_numeric):
        return texts
    # A cell such as 1,200 can be shown all the same, and the pre-launch check names it if a formula needs its value.
    # A cell such as 1.200 would pass there as a decimal, so `numbers` names it now.
    if doubtful and not is_numeric and all(as_number(cell) is None for cell in doubtful):
        return texts
    numbers = table.numbers(index, unit="%")
    return [
        None if number is None else stored(written(number, cell)) for number, cell in zip(numbers, shown, strict=True)
    ]

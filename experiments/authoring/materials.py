"""A study's tables of materials, to and from a spreadsheet."""

import io
import json
from hashlib import sha256
from typing import Any

from experiments.errors import CredenceError
from experiments.protocol.base import Figure
from experiments.protocol.cells import value_of
from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.materials import read_materials
from experiments.protocol.text import pipes_in

from . import renames
from .edits import Document, nodes, require_levels_unused, texts
from .names import as_level

MAX_ROWS = 1_000


def columns_of(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def categories_of(rows: list[dict[str, Any]], column: str) -> list[str]:
    """The few short words that a column repeats, which a replacement probably has to keep to."""
    words = list(dict.fromkeys(row.get(column) for row in rows))
    is_category = 1 < len(words) <= min(4, len(rows) // 2)
    return [each for each in words if isinstance(each, str) and len(each) <= 20] if is_category else []


def identifiers_of(document: Document, table: str) -> list[str]:
    """The columns by which loops tell this table's rows apart."""
    return [
        node["loop"] for node, _, _ in nodes(document) if node.get("over") == table and not node.get("same_items_as")
    ]


def _columns_shown(document: Document, loops: list[str]) -> set[str | None]:
    """Those that a text shows with no `default` to fall back on."""
    pipes = pipes_in([text for text, path in texts(document) if path[:1] == ("flow",)])
    used = (reference for pipe in pipes for reference in parse_expression(pipe).references)
    return {each.attribute for each in used if each.name in loops and not each.has_default}


def replace_table(document: Document, table: str, data: bytes, filename: str) -> None:
    tables = document.setdefault("materials", {})
    present, identifiers = tables.get(table, []), identifiers_of(document, table)
    expected = columns_of(present)
    worded = {column for row in present for column, cell in row.items() if isinstance(value_of(cell), str)}
    rows = read_materials(data, filename, expected, numeric={*expected} - worded - {*identifiers})
    if len(rows) > MAX_ROWS:
        raise CredenceError(f"{filename} has {len(rows):,} rows; the limit is {MAX_ROWS:,}.")
    shown = _columns_shown(document, identifiers)
    needed = dict.fromkeys([*identifiers, *(each for each in expected if each in shown)])
    if absent := [f"“{column}”" for column in needed if column not in rows[0]]:
        raise CredenceError(
            f"{filename} needs {'columns' if absent[1:] else 'a column'} headed {', '.join(absent)}. "
            f"Its headings were read as: {', '.join(rows[0])}. The present table has: {', '.join(expected)}."
        )
    _set_rows(document, table, rows)


def row_names(document: Document, table: str) -> list[str]:
    """What each row goes by when others are added or removed: the cell that identifies it, or else all its cells."""
    rows = document["materials"][table]
    for column in [*identifiers_of(document, table), *columns_of(rows)[:1]]:
        names = [as_text(row.get(column)) for row in rows]
        if all(names) and len(set(names)) == len(names):
            return names
    return fingerprints(rows)


def fingerprints(rows: list[dict[str, Any]]) -> list[str]:
    return [sha256(json.dumps(row, default=dict).encode()).hexdigest()[:16] for row in rows]


def put_row(document: Document, table: str, index: int, row: dict[str, Any]) -> None:
    """Replaces a row, or adds one past the last. Rules that name the row follow if it is renamed."""
    rows = document["materials"][table]
    for column, _ in _choosing_factors(document, table):
        row[column] = _as_level(row.get(column), column)
    for loop in identifiers_of(document, table) if index < len(rows) else ():
        if row.get(loop) is not None and all(each[loop] != row[loop] for each in rows):
            old, rows[index][loop] = rows[index][loop], row[loop]
            renames.revalue(document, f"{loop}.{loop}", {old: row[loop]})
    _set_rows(document, table, [*rows[:index], row, *rows[index + 1 :]])


def _set_rows(document: Document, table: str, rows: list[dict[str, Any]]) -> None:
    """A factor that chooses among the rows keeps a level for each, or nobody would get a new one."""
    before = dict(document.get("factors", {}))
    for column, factor in _choosing_factors(document, table) if rows else ():
        for row in rows:
            row[column] = _as_level(row.get(column), column)
        levels = list(dict.fromkeys(row[column] for row in rows))
        kept = [each for each in before[factor] if each in levels]
        document["factors"][factor] = list(dict.fromkeys([*kept, *levels]))
    document["materials"][table] = rows
    require_levels_unused(document, before)


def _choosing_factors(document: Document, table: str) -> list[tuple[str, str]]:
    """Each column and factor where a loop picks rows by the factor, and the levels are the column's values."""
    rows, found = document["materials"].get(table, []), []
    for node in (node for node, _, _ in nodes(document) if node.get("over") == table and node.get("where")):
        for factor, levels in document.get("factors", {}).items():
            for subject in renames.matched_with({"flow": [node | {"flow": []}]}, factor):
                column = subject.partition(".")[2]
                if {as_text(row.get(column)) for row in rows} == set(map(as_text, levels)):
                    found.append((column, factor))
    return found


def _as_level(cell: Any, column: str) -> int | str:
    if not as_text(cell).strip():
        raise CredenceError(f"Every row needs a short name in “{column}”.")
    try:
        return as_level(as_text(cell).strip())
    except ValueError as error:
        raise CredenceError(f"Each row's “{column}” also names a condition. {error}") from None


def remove_row(document: Document, table: str, fingerprint: str) -> None:
    rows = document.get("materials", {}).get(table, [])
    if fingerprint not in (present := fingerprints(rows)):
        raise CredenceError("That row was changed or removed after you opened the page. The rows are now as below.")
    index = present.index(fingerprint)
    _set_rows(document, table, rows[:index] + rows[index + 1 :])


def as_workbook(rows: list[dict[str, Any]], width: int = 30) -> bytes:
    from openpyxl import Workbook  # It brings numpy, which participants' pages do without.
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book, columns, file = Workbook(), columns_of(rows), io.BytesIO()
    sheet = book.worksheets[0]
    lines: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    for number, cells in enumerate(lines, 1):
        for index, value in enumerate(cells, 1):
            cell = sheet.cell(number, index)
            if isinstance(value, str | Figure):
                cell.value = ILLEGAL_CHARACTERS_RE.sub("", str(value))
                cell.data_type = "s"  # Otherwise text that starts with = would be a formula.
            else:
                cell.value = value
            sheet.column_dimensions[cell.column_letter].width = width
    book.save(file)
    return file.getvalue()

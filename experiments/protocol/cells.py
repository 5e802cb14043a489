"""The values of variables and of cells of materials. A number among them counts as one, and is shown as written."""

import re
from typing import Any

from experiments.text.numbers import as_number, written

from .base import Figure
from .expressions import as_text

CODE = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")
"""Digits that name something, such as the item 007, and so are exported as text."""


def cell_of(text: str) -> int | float | str:
    """What to store for a text: a bare number only if that would be shown in the same way."""
    number = as_number(text)
    return number if number is not None and as_text(number) == text and not CODE.fullmatch(text) else text


def value_of(cell: Any) -> Any:
    if isinstance(cell, Figure):
        return written(cell.number, cell.text)
    # A plain number is stored as text only where it was put in quotes, or stands among words.
    if isinstance(cell, str) and cell_of(cell) == cell and not CODE.fullmatch(cell):
        return cell if (number := as_number(cell)) is None else written(number, cell)
    return cell


def values_of(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A column that holds any text stays text throughout."""
    worded = {column for row in rows for column, cell in row.items() if isinstance(value_of(cell), str)}
    return [
        {key: cell if key in worded and isinstance(cell, str) else value_of(cell) for key, cell in row.items()}
        for row in rows
    ]

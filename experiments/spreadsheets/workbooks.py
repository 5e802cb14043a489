"""Excel workbooks, with each cell as the text that a CSV would hold."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from typing import IO, Any

from experiments.errors import CredenceError

from .cell_formats import formatted, is_percentage
from .limits import Limits
from .zips import open_zip


@contextmanager
def open_sheets(
    file: IO[bytes], filename: str, limits: Limits, as_shown: bool
) -> Iterator[dict[str, Iterator[list[str]]]]:
    """The rows of each visible sheet, read as they are asked for."""
    import openpyxl  # It brings numpy, which participants' pages do without.

    from .workbook_size import check_size

    try:
        check_size(open_zip(file, filename), filename, limits)
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions, never values.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            yield {sheet.title: _rows(sheet, as_shown) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except CredenceError:
        raise
    except Exception as error:  # A damaged archive can fail in the zip, XML or workbook layer.
        raise CredenceError(
            f"{filename} is not a readable .xlsx workbook, and holds no table. Save it again as .xlsx or CSV UTF-8."
        ) from error


def _rows(sheet: Any, as_shown: bool) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record a size that leaves out rows.
    for cells in sheet.iter_rows():
        yield [_text(cell, as_shown) for cell in cells]


def _text(cell: Any, as_shown: bool) -> str:
    value = cell.value
    if value is None:
        return ""
    if as_shown and (text := formatted(value, cell.number_format)):
        return text
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # Excel keeps a typed 45% as 0.45.
        if is_percentage(cell.number_format):
            return f"{value * 100:.15g}%"
        return str(value).removesuffix(".0")
    return value.isoformat() if isinstance(value, date | time) else str(value)

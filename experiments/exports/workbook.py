"""Excel workbooks: the table, and a sheet that says what its columns mean."""

import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from experiments.errors import CredenceError

from .tables import ExportTable
from .variables import Row

MAX_ROWS, MAX_COLUMNS, MAX_TEXT = 1_048_576, 16_384, 32_767


def write_xlsx(table: ExportTable, path: Path) -> None:
    table = table.within("Excel sheets", rows=MAX_ROWS - 1, columns=MAX_COLUMNS)
    meanings = (
        [
            column.name,
            column.label,
            json.dumps(column.value_labels, ensure_ascii=False) if column.value_labels else None,
        ]
        for column in table.columns
    )
    options = {"constant_memory": True, "tmpdir": path.parent, "remove_timezone": True, "use_zip64": True}
    with Workbook(path, options) as book:
        widths = [22 if column.kind == "time" else min(max(len(column.name) + 2, 15), 40) for column in table.columns]
        _add_sheet(book, table.name, [column.name for column in table.columns], widths, table.rows)
        _add_sheet(book, "labels", ["column", "label", "value_labels"], [40, 100, 60], meanings)


def _add_sheet(book: Workbook, name: str, header: list[str], widths: list[int], rows: Iterable[Row]) -> None:
    sheet = book.add_worksheet(name)
    bold, clock = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write_text(row: int, column: int, text: str) -> None:
        if len(text) > MAX_TEXT // 2 and len(text.encode("utf-16-le")) > 2 * MAX_TEXT:
            raise CredenceError(
                f"A text in {header[column]} is longer than the {MAX_TEXT:,} characters that an Excel cell holds. "
                "Use CSV or Parquet, which keep it whole."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass this through as markup.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)

    # Never `sheet.write`, which makes formulas and links of some texts.
    writers: dict[type, Any] = {
        str: write_text,
        int: sheet.write_number,
        float: sheet.write_number,
        bool: sheet.write_boolean,
        datetime: lambda row, column, time: sheet.write_datetime(row, column, _to_the_millisecond(time), clock),
    }
    sheet.freeze_panes(1, 1)
    for column, (title, width) in enumerate(zip(header, widths, strict=True)):
        sheet.set_column(column, column, width)
        sheet.write_string(0, column, title, bold)
    for number, cells in enumerate(rows, start=1):
        for column, cell in enumerate(cells):
            if cell is not None:
                writers[type(cell)](number, column, cell)


def _to_the_millisecond(time: datetime) -> datetime:
    """As in the other formats. Excel would round up where they round down."""
    return time.replace(microsecond=time.microsecond // 1000 * 1000)

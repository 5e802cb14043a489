"""CSV and JSON Lines, which are sent as they are made."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from .formulas import as_inert_text
from .tables import ExportTable

MAX_REMEMBERED = 50_000
NEEDS_QUOTES = re.compile(r'[,"\r\n]')


class _Memo(dict[Any, Any]):
    """Most cells repeat one nearby, and looking one up is many times quicker than formatting it."""

    def __init__(self, convert: Callable[[Any], Any]) -> None:
        self.convert = convert

    def __missing__(self, cell: Any) -> Any:
        self[cell] = converted = self.convert(cell)
        return converted


def iso_time(time: datetime) -> str:
    """Of a time in UTC."""
    return time.isoformat("T", "milliseconds")[:23] + "Z"


def records(table: ExportTable) -> Iterator[dict[str, Any]]:
    """Rows as JSON has them, in files and in the API."""
    names = [column.name for column in table.columns]
    times = [column.name for column in table.columns if column.kind == "time"]
    for rows in table.chunks():
        texts = _Memo(lambda time: time and iso_time(time))
        for row in rows:
            record = dict(zip(names, row, strict=True))
            for name in times:
                record[name] = texts[record[name]]
            yield record


def json_lines(table: ExportTable) -> Iterator[bytes]:
    encode = json.JSONEncoder(check_circular=False).encode
    lines = (encode(record) + "\n" for record in records(table))
    while chunk := "".join(islice(lines, table.rows_per_chunk)):
        yield chunk.encode()


def raw_csv(table: ExportTable) -> Iterator[bytes]:
    return _csv(table, str)


def spreadsheet_csv(table: ExportTable, *, marked: bool = True) -> Iterator[bytes]:
    """Without the byte-order mark, Excel reads UTF-8 in the computer's legacy encoding."""
    yield codecs.BOM_UTF8 if marked else b""
    yield from _csv(table, as_inert_text)


def _csv(table: ExportTable, guard: Callable[[str], str]) -> Iterator[bytes]:
    """By column, so that each distinct cell is formatted once. The csv module would go cell by cell."""

    def as_field(cell: Any) -> str:
        if type(cell) is float:
            return repr(cell).removesuffix(".0") if cell else "0"
        if type(cell) is str:
            text = guard(cell)
            return '"{}"'.format(text.replace('"', '""')) if NEEDS_QUOTES.search(text) else text
        if type(cell) is bool:
            return "TRUE" if cell else "FALSE"  # R's read.csv takes True for text, and then selects no rows.
        return "" if cell is None else iso_time(cell) if type(cell) is datetime else str(cell)

    yield (",".join(as_field(column.name) for column in table.columns) + "\r\n").encode()
    # This memo outlasts a chunk, since fractions are the slowest to format. A score's formula may give True for 1.
    numbers = _Memo(lambda cell: as_field(int(cell) if type(cell) is bool else cell))
    for rows in table.chunks():
        if len(numbers) > MAX_REMEMBERED:
            numbers.clear()
        # A memo for each kind of column, since to a dict True is 1.
        memos = {column.kind: _Memo(as_field) for column in table.columns} | {"number": numbers}
        cells = zip(table.columns, zip(*rows, strict=True), strict=True)
        fields = [map(memos[column.kind].__getitem__, values) for column, values in cells]
        yield ("\r\n".join(map(",".join, zip(*fields, strict=True))) + "\r\n").encode()

"""From a file's bytes to a table: the separator or sheet, the header, and the rows below it."""

import io
import math
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import IO

from experiments.errors import CredenceError

from .cells import NumberReader, is_missing, name_key, quoted
from .delimited import Delimited
from .limits import MAX_BYTES, MAX_COLUMNS, RESPONSES, Limits
from .table import CellErrors, Row, Sheet
from .workbooks import open_sheets
from .zips import ZIP, unzipped

HEAD = 50
"""The header must be among this many filled rows."""
HEAD_LENGTH = 1_000_000
USUAL_MARKS = {",": ".", ";": ",", "\t": "", "|": "", " ": "."}
"""Each separator, with the decimal mark of the programs that write it."""
R_ROW_NAME = re.compile(r'"[^"]*"[,;\t| ]')


def read_file(path: str | Path) -> bytes:
    """Stops just past the size limit, which `read_table` then reports."""
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CredenceError(f"Can't read {path}: {error.strerror}.") from None


def read_table(
    data: bytes,
    filename: str,
    expected: Iterable[str] = (),
    limits: Limits = RESPONSES,
    *,
    skip_totals: bool = False,
    as_shown: bool = False,
) -> Sheet:
    """Reads delimited text or .xlsx, zipped or not. `expected` names help to find the header, and may be absent.

    A last row of totals is refused, unless the caller asks to `skip_totals` and then reports `Sheet.totals_row`.
    With `as_shown`, a workbook's numbers keep the zeros, signs and units of their format.
    """
    if len(data) > limits.size:
        raise CredenceError(f"{filename} is over the limit of {limits.size // 10**6} MB.")
    keys = {name_key(name) for name in expected}
    try:
        file = unzipped(data, filename, limits.size)
        is_workbook = file.read(len(ZIP)) == ZIP
        file.seek(0)
        table = (
            _read_workbook(file, filename, keys, limits, as_shown)
            if is_workbook
            else _read_text(file, filename, keys, limits)
        )
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise CredenceError(
            f"{filename} is not a readable .xlsx workbook or ZIP archive. Download it again."
        ) from error
    if not _ends_with_totals(table.rows, table.usual_mark):
        return table
    if not skip_totals:
        raise CredenceError(
            f"{filename}: row {table.rows[-1].number} holds the totals of the rows above it. "
            "Delete it or, if it is a real row, move it up."
        )
    return replace(table, rows=table.rows[:-1], totals_row=table.rows[-1].number)


def _read_text(file: IO[bytes], filename: str, keys: set[str], limits: Limits) -> Sheet:
    text = Delimited(file, filename)
    separator = _separator(text, keys)
    text.check_size(separator, limits)
    rows = list(_filled(text.records(separator), filename, limits))
    if all(R_ROW_NAME.match(line) for line in islice(text.lines(), 2)):
        _name_row_names(rows, filename)
    return _table(rows, filename, keys, USUAL_MARKS[separator], limits)


def _separator(text: Delimited, keys: set[str]) -> str:
    fits = {separator: _fit(text, separator, keys) for separator in USUAL_MARKS}
    # R's write.table separates by spaces. Words do too, so that needs quoted or expected names, and no rival.
    names_found, _, _ = fits.pop(" ")
    best = max(fits, key=fits.__getitem__)
    is_spaced = names_found > 1 or re.match(r'"[^"]*" "', next(text.lines(), ""))
    return " " if is_spaced and fits[best][2] <= 1 else best


def _fit(text: Delimited, separator: str, keys: set[str]) -> tuple[int, int, int]:
    """How well a separator explains the first rows: names found, rows as wide as the header, and that width."""
    head: list[Row] = []
    length = 0
    with suppress(CredenceError):  # The full reading reports it, if this is the separator.
        for cells in islice(text.records(separator), 100 * HEAD):
            cells = [cell.strip() for cell in cells[: MAX_COLUMNS + 1]]
            if "".join(cells).strip(",;|"):
                head.append(Row(0, cells))
            if len(head) == HEAD or (length := length + len(cells) + sum(map(len, cells))) > HEAD_LENGTH:
                break
    if not head:
        return 0, 0, 0
    header = head[_header_position(head, keys)]
    width = len(header.cells)
    return _hits(header, keys), sum(len(row.cells) == width > 1 for row in head), width


def _name_row_names(rows: list[Row], filename: str) -> None:
    """R's write.table starts each row with a quoted name, and leaves that column out of the header."""
    if len(rows) < 2 or any(len(row.cells) != len(rows[0].cells) + 1 for row in rows[1:]):
        return
    if not any(row.cells[-1] for row in rows[1:]):
        raise CredenceError(
            f"{filename} has one more cell in each row than in its header, which could be the first or the last. "
            "Name every column. In R, save the table with write.csv."
        )
    rows[0].cells.insert(0, "")


def _read_workbook(file: IO[bytes], filename: str, keys: set[str], limits: Limits, as_shown: bool) -> Sheet:
    if not isinstance(file, io.BytesIO):  # Inside a zip, each step back would unpack it again.
        shutil.copyfileobj(file, unpacked := io.BytesIO())
        file = unpacked
    with open_sheets(file, filename, limits, as_shown) as sheets:
        rows = {name: _filled(records, filename, limits) for name, records in sheets.items()}
        heads = {name: head for name in rows if (head := list(islice(rows[name], HEAD)))}
        hits = {name: max(_hits(row, keys) for row in head) for name, head in heads.items()}
        best = [name for name in heads if hits[name] == max(hits.values())]
        if len(best) > 1:
            raise CredenceError(f"{filename} has several sheets that could be meant: {', '.join(best)}. Keep only one.")
        chosen = [*heads[best[0]], *rows[best[0]]] if best else []
        return _table(chosen, filename, keys, ".", limits, delimited=False)


def _filled(records: Iterable[list[str]], filename: str, limits: Limits) -> Iterator[Row]:
    rows = count = 0
    for number, record in enumerate(records, start=1):
        if any(cells := [cell.strip() for cell in record]):
            rows, count = rows + 1, count + len(cells)
            limits.check(filename, rows, len(cells), count)
            yield Row(number, cells)


def _hits(row: Row, keys: set[str]) -> int:
    return len(keys.intersection(map(name_key, row.cells))) if keys else 0


def _header_position(head: list[Row], keys: set[str]) -> int:
    """The first row with the most expected names, or else the first that is as full as the rows around it."""
    hits = [_hits(row, keys) for row in head]
    if max(hits) > 1:
        return hits.index(max(hits))
    counts = [sum(map(bool, row.cells)) for row in head]
    usual = max(median_high(counts), min(2, max(counts)))
    for position, (row, count) in enumerate(zip(head, counts, strict=True)):
        # A header may leave a few columns unnamed, such as R's row numbers.
        only_first_blank = len(row.cells) == usual and all(row.cells[1:])
        if count >= usual or count > max(1, usual / 2) or only_first_blank or hits[position] == len(row.cells):
            return position
    return 0


def _ends_with_totals(rows: list[Row], usual_mark: str) -> bool:
    """The label alone isn't enough: an item could be called Total."""
    if len(rows) < 3 or name_key(rows[-1].cells[0]).rstrip(":") not in ("total", "totals", "grandtotal", "sum"):
        return False
    for cells in zip(*(row.cells for row in rows), strict=True):
        with suppress(ValueError):
            *parts, total = map(NumberReader(cells, usual_mark), cells)
            if total and math.isclose(total, sum(filter(None, parts))):
                return True
    return False


def _strays(rows: list[Row], columns: int, delimited: bool) -> Iterator[str]:
    """A footnote or a closing Markdown fence would otherwise become an item or a person. An ID alone may be real."""
    for row in (row for row in rows if row.is_lone):
        is_rule = re.fullmatch(r"([`~=_*-])\1{2,}", "".join(row.cells))
        is_note = columns > 2 and ((delimited and len(row.cells) == 1) or (row is rows[-1] and _is_only_phrase(rows)))
        if is_rule or is_note:
            yield stray(row)


def stray(row: Row) -> str:
    return f"row {row.number} holds only {quoted(''.join(row.cells))}. Delete that row, or fill in its other cells"


def _is_only_phrase(rows: list[Row]) -> bool:
    """Whether the last row starts with several words, in a column that otherwise has single ones."""
    return len(rows) > 1 and " " in rows[-1].cells[0] and not any(" " in row.cells[0] for row in rows[:-1])


def _table(
    rows: list[Row], filename: str, keys: set[str], usual_mark: str, limits: Limits, delimited: bool = True
) -> Sheet:
    if not rows:
        raise CredenceError(f"{filename} is empty.")
    position = _header_position(rows[:HEAD], keys)
    header = rows[position].cells
    # Files that were pasted together repeat their header.
    rows = [row for row in rows[position + 1 :] if row.cells != header and not all(map(is_missing, row.cells))]
    named = max(index for index, name in enumerate(header) if name) + 1
    if delimited and (long := [row for row in rows if len(row.cells) > len(header) and any(row.cells[named:])]):
        remedy = "put quotation marks round any cell that holds the separator"
        if all(len(row.cells) == len(header) + 1 for row in rows):
            remedy = f"name every column (in R's write.table, say row.names = FALSE), or {remedy}"
        faults = (f"row {row.number} has {len(row.cells)} cells but the header {len(header)}; {remedy}" for row in long)
        raise CellErrors(filename, faults)
    if strays := list(_strays(rows, named, delimited)):
        raise CellErrors(filename, strays)
    short = tuple(row.number for row in rows if delimited and len(row.cells) < named)
    width = max([len(header), *(len(row.cells) for row in rows)])
    limits.check(filename, len(rows), width, len(rows) * width)
    for cells in chain([header], (row.cells for row in rows)):
        cells += [""] * (width - len(cells))
    kept = [index for index in range(width) if header[index] or any(row.cells[index] for row in rows)]
    if len(kept) < width:
        header, rows = [header[i] for i in kept], [Row(row.number, [row.cells[i] for i in kept]) for row in rows]
    return Sheet(header, rows, filename, usual_mark, short)

"""Measuring a workbook. openpyxl builds each row, and every style and merged range, before we could look at them."""

import zipfile
from contextlib import suppress
from typing import IO, Any, NoReturn
from xml.parsers import expat

from openpyxl.utils import column_index_from_string

from experiments.errors import CredenceError

from .limits import MAX_COLUMNS, MAX_ROW_LENGTH, MAX_ROWS, Limits

XML_OVERHEAD = 2.5
MAX_EXTRAS = 300_000
"""Elements that are no part of a cell, such as styles and merged ranges."""
CELL_PARTS = {"v", "f", "is", "t"}


def check_size(zipped: zipfile.ZipFile, filename: str, limits: Limits) -> None:
    if sum(part.file_size for part in zipped.infolist()) > (most := int(limits.size * XML_OVERHEAD)):
        raise CredenceError(f"{filename} unpacks to over {most // 10**6} MB. Save it as CSV UTF-8.")
    tally = _Tally(filename, limits)
    for part in zipped.infolist():
        # Pictures aren't XML, and openpyxl reports a damaged part if it needs it.
        with zipped.open(part) as file, suppress(expat.ExpatError):
            tally.add(file)


class _Tally:
    def __init__(self, filename: str, limits: Limits) -> None:
        self.filename, self.limits = filename, limits
        self.rows = self.cells = self.texts = self.extras = 0
        self._begin_row()

    def _begin_row(self) -> None:
        self.row_cells = self.row_parts = self.row_bytes = 0
        self.last_address = ""

    def add(self, file: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._count
        parser.StartDoctypeDeclHandler = self._refuse  # Its entities could expand to any size.
        while chunk := file.read(2**20):
            parser.Parse(chunk)
            self.row_bytes += len(chunk)
            if self.row_bytes > 4 * MAX_ROW_LENGTH:
                self._refuse()
        self._end_row()

    def _count(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name == "c" and "i" not in attributes:  # With `i`, it is an entry in Excel's list of formulas.
            self.row_cells += 1
            self.last_address = attributes.get("r", "")
            if self.row_cells > MAX_COLUMNS:
                raise self.limits.exceeded(self.filename)
        elif name in CELL_PARTS:
            self.row_parts += 1
            if self.row_parts > len(CELL_PARTS) * MAX_COLUMNS:
                self._refuse()
        elif name == "row":
            self.rows = max(self.rows + 1, int(float(attributes.get("r", 0))))
            self._end_row()
        elif name == "si":  # A text that cells share.
            self.texts += 1
            self._end_row()
        else:
            self.extras += 1
            if self.extras > MAX_EXTRAS:
                self._refuse()

    def _end_row(self) -> None:
        # The cells that a row leaves out before its last one are built too.
        letters = self.last_address.rstrip("0123456789")
        self.cells += max(self.row_cells, column_index_from_string(letters) if letters.isalpha() else 0)
        self._begin_row()
        if self.rows > MAX_ROWS or max(self.cells, self.texts) > self.limits.cells:
            raise self.limits.exceeded(self.filename)

    def _refuse(self, *_: Any) -> NoReturn:
        raise CredenceError(
            f"{self.filename} is over the limit for a row's length, or for formatting and other extras. "
            "Save the table as CSV UTF-8."
        )

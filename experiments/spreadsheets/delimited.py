"""Text whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
from collections.abc import Iterator
from typing import IO

import webencodings

from experiments.errors import CredenceError

from .limits import MAX_ROW_LENGTH, MAX_ROWS, Limits

SAVE_AGAIN = "Save it as CSV UTF-8 or as .xlsx."


class Delimited:
    """The text is never held whole: each use reads it again from its start."""

    def __init__(self, file: IO[bytes], filename: str) -> None:
        self.filename = filename
        # UTF-8, or what a byte order mark declares. Guessing at older encodings would garble some of them unseen.
        encoding = webencodings.decode(file.read(4), "utf-8")[1].name
        self.text = io.TextIOWrapper(file, encoding, newline="")

    def lines(self) -> Iterator[str]:
        self.text.seek(0)
        number = 1
        try:
            line = self.text.readline(MAX_ROW_LENGTH + 2).removeprefix("\ufeff")
            while line:
                if "\0" in line:
                    raise CredenceError(f"{self.filename} holds null characters, so it is not UTF-8 text. {SAVE_AGAIN}")
                yield line
                number += 1
                line = self.text.readline(MAX_ROW_LENGTH + 1)
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start)
            raise CredenceError(
                f"{self.filename} is in an encoding or format that can't be read for certain: "
                f"line {number} is not UTF-8 text. {SAVE_AGAIN}"
            ) from None

    def records(self, separator: str) -> Iterator[list[str]]:
        number, length, line = 1, 0, ""

        def bounded() -> Iterator[str]:
            """Counts by row, since quoted line breaks let one row run over any number of lines."""
            nonlocal length, line
            for line in self.lines():
                if (length := length + len(line)) > MAX_ROW_LENGTH:
                    raise CredenceError(
                        f"{self.filename}, row {number:,} is over the limit of {MAX_ROW_LENGTH:,} characters."
                    )
                yield line

        try:
            for record in csv.reader(bounded(), delimiter=separator, skipinitialspace=True, strict=True):
                yield record
                number, length = number + 1, 0
        except csv.Error:
            fault = (
                "a quotation mark inside a cell has a backslash before it, as R's write.table puts it. "
                "Save the table with write.csv"
                if '\\"' in line
                else "a cell opens with a quotation mark but doesn't end with one, "
                f"or has over {csv.field_size_limit():,} characters"
            )
            raise CredenceError(f"{self.filename}, row {number}: {fault}.") from None

    def check_size(self, separator: str, limits: Limits) -> None:
        """Reads every row and keeps none."""
        rows = cells = 0
        for number, record in enumerate(self.records(separator), start=1):
            if any(record):
                rows, cells = rows + 1, cells + len(record)
            limits.check(self.filename, rows, len(record), cells)
            if number > MAX_ROWS:
                raise limits.exceeded(self.filename)

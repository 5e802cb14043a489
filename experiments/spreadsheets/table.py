"""A table once it is read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from experiments.errors import CredenceError

from .cells import NumberReader, name_key, quoted

SHOWN = 20


class CellErrors(CredenceError):
    """Several faults at once, so that one round of corrections is enough."""

    def __init__(self, filename: str, problems: Iterable[str]) -> None:
        self.problems = list(problems)
        lines = self.problems[:SHOWN]
        if more := len(self.problems) - len(lines):
            lines.append(f"and {more:,} more")
        super().__init__("\n  ".join([f"{filename} can't be used:", *lines]))


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet program would number it."""
    cells: list[str]
    """One for each column of the header, without surrounding space."""

    @property
    def is_lone(self) -> bool:
        """Whether just one cell is filled."""
        return len(self.cells) - self.cells.count("") == 1


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Row]
    filename: str = "The file"
    usual_mark: str = ""
    """The decimal mark that the file's format suggests."""
    short_rows: tuple[int, ...] = ()
    """Rows that ended before the header did. Their last cells count as empty."""
    totals_row: int | None = None
    """A last row of totals that was left out."""

    @property
    def contents(self) -> dict[str, Any]:
        """The fields by name. Unlike `asdict`, it copies no rows."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for index, name in enumerate(self.header):
            positions.setdefault(name_key(name), []).append(index)
        return positions

    def _candidates(self, name: str) -> list[int]:
        return self._positions.get(name_key(name), [])

    def find(self, name: str) -> int | None:
        """The column's position, whatever its case and spacing. Repeats of it must agree."""
        found = self._candidates(name)
        found = [index for index in found if self.header[index] == name] or found
        for index in found[1:]:
            if row := next((row for row in self.rows if row.cells[index] != row.cells[found[0]]), None):
                raise CredenceError(
                    f"{self.filename} has more than one column {quoted(name)}, and they differ in row {row.number}. "
                    "Rename or delete all but one."
                )
        return found[0] if found else None

    def index(self, name: str) -> int:
        """As `find`, for a column that must be there."""
        if (index := self.find(name)) is None:
            raise CredenceError(f"{self.filename} has no column {quoted(name)}. Its columns: {listed(self.header)}.")
        return index

    def cells(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows]

    def place(self, row: Row, index: int) -> str:
        return f"row {row.number}, column {quoted(self.header[index]) if self.header[index] else index + 1}"

    def number_reader(self, index: int, *, below_1000: bool = False, unit: str = "") -> NumberReader:
        return NumberReader(self.cells(index), self.usual_mark, below_1000=below_1000, unit=unit)

    def parsed(self, index: int, parse: Callable[[str], Any]) -> tuple[list[Any], dict[int, str]]:
        """A column's values, and by row number a message for each cell on which `parse` raised ValueError."""
        values, faults = {}, {}
        for cell in set(cells := self.cells(index)):  # A million answers have a few hundred different texts.
            try:
                values[cell] = parse(cell)
            except ValueError as error:
                faults[cell] = str(error)
        bad = (row for row in self.rows if row.cells[index] in faults) if faults else ()
        messages = {row.number: f"{self.place(row, index)}: {faults[row.cells[index]]}" for row in bad}
        return [values.get(cell) for cell in cells], messages

    def numbers(self, index: int, *, below_1000: bool = False, unit: str = "") -> list[int | float | None]:
        """A column's numbers, with None where one is missing. Raises CellErrors."""
        numbers, faults = self.parsed(index, self.number_reader(index, below_1000=below_1000, unit=unit))
        if faults:
            raise CellErrors(self.filename, faults.values())
        return numbers


def listed(things: Iterable[object], most: int = 12, longest: int = 60) -> str:
    names = [str(thing)[:longest] for thing in things if thing != ""]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def rows_named(rows: list[Any]) -> str:
    return f"row{'s' * (len(rows) > 1)} {listed(rows, 30)}"

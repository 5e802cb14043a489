"""A family declares its trials table once; `read_trials` checks any file against the declaration."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from experiments.protocol.run import Run
from experiments.spreadsheets import CellErrors, Sheet, is_missing, listed, look_like_proportions, quoted

from .frames import PROPORTIONS

Parse = Callable[[str], Any]


@dataclass(frozen=True)
class Field:
    """A column of text."""

    name: str
    required: bool = True
    """Whether the file must have the column."""
    blank: bool = False
    """Whether a cell may be empty."""
    same_within: str = ""
    """A column, such as `participant`, within each of whose values this one can't vary."""
    alias: str = ""
    """Another heading that it may have."""

    def parser(self, table: Sheet, index: int) -> Parse:
        """A function that gives a cell's value, or None if it has none, or raises ValueError with the fault."""
        # "NA" may be someone's initials, but where a cell can be empty it is how R writes that.
        return lambda text: None if not text or (self.blank and is_missing(text)) else text

    def column(self, values: list[Any]) -> pd.Series:
        """Raises ValueError if the cells are each fine but the column as a whole is not."""
        return pd.Series(values, dtype="str")


@dataclass(frozen=True)
class Label(Field):
    """One of a few words, in any letter case."""

    labels: tuple[str, ...] = ()

    def parser(self, table: Sheet, index: int) -> Parse:
        by_key = {label.casefold(): label for label in self.labels}

        def parse(text: str) -> str | None:
            if text.casefold() not in by_key and not is_missing(text):
                raise ValueError(f"{quoted(text)} is not one of {listed(self.labels)}")
            return by_key.get(text.casefold())

        return parse


@dataclass(frozen=True)
class Category(Field):
    """Any words. Those that differ only in letter case are one level, spelt as in `levels` or else as first met."""

    levels: tuple[str, ...] = ()

    def parser(self, table: Sheet, index: int) -> Parse:
        given = [text for text in dict.fromkeys(table.cells(index)) if not is_missing(text)]
        spellings = {_level_key(text): text for text in reversed([*self.levels, *given])}
        return lambda text: spellings.get(_level_key(text))


def _level_key(text: str) -> str:
    # pandas writes the level 1 as 1.0 in a column that has a blank.
    return text.casefold().removesuffix(".0")


@dataclass(frozen=True)
class Flag(Label):
    labels: tuple[str, ...] = ("true", "false", "yes", "no", "1", "0")

    def column(self, values: list[Any]) -> pd.Series:
        return pd.Series([value and value in ("true", "yes", "1") for value in values], dtype="boolean")


@dataclass(frozen=True)
class Number(Field):
    low: float = -1e12
    high: float = 1e12
    whole: bool = False

    unit: ClassVar[str] = ""

    def parser(self, table: Sheet, index: int) -> Parse:
        read = table.number_reader(index, below_1000=max(self.high, -self.low) < 1000, unit=self.unit)

        def parse(text: str) -> float | None:
            if (number := read(text)) is None:
                return None
            if not self.low <= number <= self.high:
                raise ValueError(f"{quoted(text)} is not from {self.low:g} to {self.high:g}")
            if self.whole and number != int(number):
                raise ValueError(f"{quoted(text)} is not a whole number")
            return number

        return parse

    def column(self, values: list[Any]) -> pd.Series:
        return pd.Series(values, dtype="int64" if self.whole and None not in values else "float64")


@dataclass(frozen=True)
class Percent(Number):
    low: float = 0
    high: float = 100

    unit: ClassVar[str] = "%"

    def column(self, values: list[Any]) -> pd.Series:
        if look_like_proportions(values):
            raise ValueError(PROPORTIONS)
        return super().column(values)


@dataclass(frozen=True)
class TrialFormat:
    fields: tuple[Field, ...]
    """Those that are the same within `participant` describe the person, and go to `Dataset.people` too."""
    key: tuple[str, ...]
    """The columns that together name a row, of those that the file has."""
    runs: Callable[[pd.DataFrame], dict[str, Run]] | None = None
    """Turns the rows into each person's answers, for a family that reads them all."""


def read_trials(table: Sheet, trial_format: TrialFormat) -> pd.DataFrame:
    """The declared columns that the file has, indexed by its row numbers. Raises CellErrors."""
    found = {field: index for field in trial_format.fields if (index := _find(table, field)) is not None}
    if absent := [field.name for field in trial_format.fields if field.required and field not in found]:
        raise CellErrors(table.filename, [f"it has no column {listed(absent)}; it has {listed(table.header, 20)}"])
    if not table.rows:
        raise CellErrors(table.filename, ["it has a header but no rows"])
    columns = {}
    faults: list[tuple[int, str]] = []
    for field, index in found.items():
        parse = field.parser(table, index)
        values, bad_cells = table.parsed(index, parse if field.blank else partial(_needed, parse))
        faults += bad_cells.items()
        try:
            columns[field.name] = field.column(values)
        except ValueError as error:
            faults.append((0, f"column {quoted(table.header[index])} {error}"))
    if faults:
        raise CellErrors(table.filename, (message for _, message in sorted(faults)))
    trials = pd.DataFrame(columns).set_axis([row.number for row in table.rows])
    key = [name for name in trial_format.key if name in trials]
    if clashes := (_repeats(trials, key) if key else []) + _contradictions(trials, list(found)):
        raise CellErrors(table.filename, clashes)
    return trials


def _find(table: Sheet, field: Field) -> int | None:
    index = table.find(field.name)
    return table.find(field.alias) if index is None and field.alias else index


def _needed(parse: Parse, text: str) -> Any:
    if (value := parse(text)) is None:
        raise ValueError("a value is needed")
    return value


def _repeats(trials: pd.DataFrame, key: list[str]) -> list[str]:
    first = trials.index.to_series().groupby([trials[name] for name in key], dropna=False).transform("first")
    return [
        f"row {row} has the same {' and '.join(key)} as row {earlier}; keep one of them"
        for row, earlier in first[first != first.index].items()
    ]


def _contradictions(trials: pd.DataFrame, fields: list[Field]) -> list[str]:
    faults = []
    for field in fields:
        if field.same_within in trials:
            filled = trials[trials[field.name].notna()]
            first = filled.index.to_series().groupby(filled[field.same_within]).transform("first")
            differs = filled[field.name].to_numpy() != filled[field.name].loc[first].to_numpy()
            faults += [
                f"row {row}, column {quoted(field.name)}: differs from row {earlier}, with the same {field.same_within}"
                for row, earlier in first[differs].items()
            ]
    return faults

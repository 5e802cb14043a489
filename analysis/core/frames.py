"""Checks for a DataFrame that someone passes in a notebook, where no file reader or form has seen it."""

from collections.abc import Collection, Iterable

import pandas as pd

from experiments.errors import CredenceError
from experiments.spreadsheets import listed, look_like_proportions, quoted

PROPORTIONS = "has no value above 1, like proportions; give percentages (25, not 0.25)"


def require_columns(trials: pd.DataFrame, names: Iterable[str]) -> None:
    if absent := [name for name in names if name not in trials]:
        raise CredenceError(f"The trials table has no column {listed(absent)}.")


def require_labels(column: pd.Series, labels: Collection[str]) -> None:
    _refuse(column, ~column.isin(labels), " or ".join(labels))


def require_range(column: pd.Series, low: float, high: float) -> None:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    _refuse(column, column.notna() & ~numbers.between(low, high), f"a number from {low:g} to {high:g}")


def require_percentages(column: pd.Series) -> None:
    require_range(column, 0, 100)
    if look_like_proportions(column.astype(float)):
        raise CredenceError(f"{column.name} {PROPORTIONS}.")


def _refuse(column: pd.Series, wrong: pd.Series, wanted: str) -> None:
    if wrong.any():
        index, value = next(iter(column[wrong].items()))
        raise CredenceError(f"{column.name} must be {wanted}, but is {quoted(str(value))} at index {index}.")

"""What an analysis gives back, whatever the family."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from experiments.spreadsheets.columns import Column

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

NUMBERS = ("estimate", "se", "df", "statistic", "p", "lower", "upper")
Block = TypeVar("Block")


class NotEstimable(Exception):
    """The data can't give this estimate. It reads `name: explanation`, so that scripts can match the name."""

    def __init__(self, name: str, explanation: str) -> None:
        super().__init__(f"{name}: {explanation}")
        self.explanation = explanation


@dataclass(frozen=True)
class Estimate:
    """One row of estimates.csv. `lower` and `upper` bound a 95% interval."""

    term: str
    label: str
    estimate: float | None = None
    se: float | None = None
    df: float | None = None
    statistic: float | None = None
    p: float | None = None
    lower: float | None = None
    upper: float | None = None
    note: str = ""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further columns, such as an adjusted p."""

    @classmethod
    def of(cls, term: str, label: str, compute: Callable[[], float | dict[str, Any]]) -> "Estimate":
        """From a function that gives the estimate or a dict of fields, or raises NotEstimable."""
        try:
            found = compute()
        except NotEstimable as reason:
            return cls(term, label, note=str(reason))
        return cls(term, label, **found) if isinstance(found, dict) else cls(term, label, found)

    @property
    def explanation(self) -> str:
        """The note as prose, without the names that scripts match."""
        return re.sub(r"(^|\. )[a-z_0-9]+: ", r"\1", self.note)

    def as_row(self) -> dict[str, Any]:
        """Plain values, and never a missing estimate without a note."""
        numbers = {name: plain(getattr(self, name)) for name in NUMBERS}
        note = self.note or ("undefined: These data give no finite value." if numbers["estimate"] is None else "")
        extra = {name: plain(value) for name, value in self.extra.items()}
        return {"term": self.term, **numbers, **extra, "label": self.label, "note": note}


def plain(value: Any) -> Any:
    """As JSON can hold it."""
    value = value.item() if hasattr(value, "item") else value
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


@dataclass(frozen=True)
class Finding:
    """A result in one plain sentence."""

    text: str
    statistic: str = ""
    """The evidence, as a paper would print it."""


@dataclass(frozen=True)
class Table:
    caption: str
    rows: pd.DataFrame
    """Column names are the headings. Numbers are rounded for display, and text is shown as it is."""
    note: str = ""


@dataclass(frozen=True)
class Figure:
    name: str
    """Saved as figure-NAME.svg and figure-NAME.png."""
    caption: str
    draw: Callable[["Canvas"], None]
    """Draws on an empty matplotlib figure. It is called only if a report is made."""
    size: tuple[float, float] = (7.0, 3.4)
    """In inches."""


@dataclass(frozen=True)
class Code:
    """Lines for the reader to copy."""

    caption: str
    text: str


Shown = Finding | Table | Figure | Code | str


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Shown]
    """In the order shown. A string is a paragraph."""


@dataclass
class Results:
    estimates: list[Estimate] = field(default_factory=list)
    participants: pd.DataFrame | None = None
    """A row per person, with a `participant` column. A `note` column explains missing values."""
    participant_columns: list[Column] = field(default_factory=list)
    """Headings for the columns of `participants` that pages show. Files and the API give every column."""
    trials: pd.DataFrame | None = None
    sections: list[Section] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """Further downloads, by file name."""

    def __add__(self, later: "Results") -> "Results":
        """Per-person columns are joined. A later trials table replaces an earlier one."""
        return Results(
            self.estimates + later.estimates,
            _joined(self.participants, later.participants),
            self.participant_columns + later.participant_columns,
            self.trials if later.trials is None else later.trials,
            self.sections + later.sections,
            self.files | later.files,
        )

    def blocks(self, kind: type[Block]) -> list[Block]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, kind)]

    def estimates_table(self) -> pd.DataFrame:
        rows = [estimate.as_row() for estimate in self.estimates]
        extra = dict.fromkeys(name for estimate in self.estimates for name in estimate.extra)
        # As objects, so that counts stay whole numbers beside fractions.
        return pd.DataFrame(rows, columns=["term", *NUMBERS, *extra, "label", "note"], dtype=object)


def _joined(first: pd.DataFrame | None, second: pd.DataFrame | None) -> pd.DataFrame | None:
    if first is None or second is None:
        return second if first is None else first
    first = first.drop(columns=[name for name in second if name in first and name not in ("participant", "note")])
    table = first.merge(second, "left", "participant", suffixes=("", "_later"), validate="one_to_one")
    if "note" in table:
        later = table.pop("note_later").fillna("") if "note_later" in table else ""
        table["note"] = (table.pop("note").fillna("") + " " + later).str.strip()
    return table

"""The column map: what a researcher says about a file that its column names don't."""

from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, field_validator, model_validator

from experiments.protocol.base import Part
from experiments.protocol.documents import write_yaml

# YAML reads an unquoted TRUE as a boolean, but here it is a cell's text.
Cell = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)]


class Long(Part):
    """The columns that say what a row is about, where a person has several."""

    item: str | None = None
    position: str | None = None
    """The item's place in the order shown."""
    question: str | None = None
    value: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.question) != bool(self.value) or (self.position and not self.item):
            raise ValueError("give `question` and `value` together, and give `position` only with `item`")
        return self


class ColumnMap(Part):
    id: str | None = None
    """The column that tells people apart."""
    batch: str = ""
    """A name that says that these are other people than in earlier files, even where they have the same short IDs."""
    long: Long | None = None
    """Left out, it follows from the columns' names. Empty, the table has a row per person."""
    columns: dict[str, str | dict[Cell, str | None] | None] = {}
    """For a question, factor or loop: its column, which may hold {item} or {number}, or each item's or row's column.

    Null says that the file has none.
    """
    items: dict[str, dict[Cell, Cell | None]] = {}
    """For a loop, the file's name for each item, then the protocol's; null for an item to leave out."""
    recode: dict[str, dict[Cell, Cell | None]] = {}
    """For a question or factor, what the file says, then what that means; null for a missing answer."""
    multiply: dict[str, Annotated[float, Field(gt=0, le=1e6)]] = {}
    """For a number question, the factor from the file's unit to the protocol's."""
    missing: list[Cell] = []
    """More markers of a missing answer, such as -99."""
    decimal_mark: Literal[".", ",", ""] = ""
    """For numbers such as 35.000, which could be 35 or 35000."""
    timezone: str | None = None
    """The zone of times that name none."""

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str | None) -> str | None:
        if name and not zone_named(name):
            raise ValueError("use a name such as Europe/London or UTC")
        return name

    def aliases(self, loop: str) -> dict[str, str]:
        """By the protocol's name for an item, the file's."""
        return {item: alias for alias, item in self.items.get(loop, {}).items() if item is not None}

    def left_out(self, loop: str) -> set[str]:
        return {alias for alias, item in self.items.get(loop, {}).items() if item is None}

    def as_yaml(self) -> str:
        return write_yaml(self.model_dump(exclude_defaults=True))


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None

"""Questions that store one answer for each of their rows."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from experiments.protocol.base import Formula, Name, Part, PlainText, Text

from .base import Question


class Entry(Part):
    name: Name
    """The answer's name in piping, conditions and exports."""
    label: Text = Field(min_length=1)
    """The words of the row."""
    measure: Name | None = None
    """The measure that the answer supplies to the analysis."""
    correct: Text | None = None
    """The right answer, on a screen with a `check`."""
    qid: PlainText = ""
    """Its ID in the Qualtrics survey that it came from."""


class Row(Entry):
    when: Formula | None = None
    """Ask this row only if this holds. It can't use answers on the same screen."""


class WithRows(Question):
    if TYPE_CHECKING:  # Each type declares these itself, since a stored protocol's keys have a fixed order.
        rows: list[Any]
        shuffle: bool

    @property
    def parts_by_name(self) -> dict[str, Question]:
        return {part.name: part for part in self.parts}

    @property
    def shuffled(self) -> list[str]:
        return list(self.parts_by_name) if self.shuffle else []

    @property
    def texts(self) -> list[str]:
        return [self.label, self.hint, self.correct or "", *(text for part in self.parts for text in part.texts)]

    @property
    def inner_conditions(self) -> list[str]:
        own = [when for row in self.rows if (when := getattr(row, "when", None))]
        return [*own, *self.parts[0].inner_conditions]

    def keys_for(self, row: Entry, *shared: str) -> dict[str, Any]:
        """What a row's own question is made from."""
        keys = self.model_dump(include={"optional", "when", *shared}) | row.model_dump(exclude_none=True)
        if self.when and keys["when"] != self.when:
            keys["when"] = f"({self.when}) and ({keys['when']})"
        return keys

    def require_keys_on_rows(self) -> None:
        if self.measure or self.correct:
            raise ValueError("each row is an answer of its own, so put `measure` and `correct` on the rows")

from functools import cached_property
from random import Random
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiments.languages import _, phrase
from experiments.protocol.base import PlainText
from experiments.text.numbers import as_number

from .base import AnswerError, Description, Question, Value, is_among
from .declining import Declinable
from .rows import Row, WithRows


class Scale(Declinable):
    """Numbered points, none chosen in advance."""

    type: Literal["scale"]
    min: int = 1
    """The first point."""
    max: int = 5
    """The last point."""
    labels: dict[int, PlainText] = {}
    """Words for some or all of the points."""
    numbered: bool = True
    """Whether a point that has words shows its number too."""

    type_label: ClassVar[str] = "Rating scale"
    if_blank: ClassVar[str] = phrase("Select a point on the scale")

    @model_validator(mode="after")
    def _has_points(self) -> Self:
        if not 1 <= self.max - self.min <= 20:
            raise ValueError("a scale needs 2 to 21 points from `min` to `max`")
        if stray := [point for point in self.labels if point not in self.points]:
            raise ValueError(f"the label for {stray[0]} is outside the scale")
        return self

    @property
    def points(self) -> range:
        return range(self.min, self.max + 1)

    @property
    def listed_answers(self) -> list[Any] | None:
        return list(self.points)

    @property
    def point_labels(self) -> dict[int, str]:
        return self.labels

    @property
    def meanings(self) -> dict[str, str]:
        return {str(point): self.labels.get(point, "") for point in self.points}

    @property
    def bounds(self) -> tuple[float, float]:
        return self.min, self.max

    @property
    def longest_answer(self) -> int:
        return sum(map(len, self.labels.values()))

    def convert(self, sent: list[str]) -> Value:
        if sent[0] not in map(str, self.points):
            raise AnswerError("not_an_option", _(self.if_blank))
        return int(sent[0])

    def read(self, text: str) -> Value:
        for point in self.points:
            label = self.labels.get(point, "")
            if as_number(text) == point or is_among(text, label, f"{point} {label}"):
                return point
        known = ", ".join(self.labels.values())
        raise AnswerError("not_an_option", f"Use a number from {self.min} to {self.max}" + (known and f", or: {known}"))

    def describe(self) -> Description:
        return Description("number", f"from {self.min} to {self.max}", self.labels)

    def simulate(self, rng: Random) -> Value:
        return rng.choice(self.points)


class Matrix(WithRows, Scale):
    """Several statements rated on one scale. Each row is stored as its own answer."""

    type: Literal["matrix"]  # type: ignore[assignment]
    rows: list[Row] = Field(min_length=1, max_length=100)
    """The statements."""
    shuffle: bool = False
    """Whether each person gets the rows in a random order."""

    type_label: ClassVar[str] = "Rating grid"

    @cached_property
    def parts(self) -> list[Question]:
        shared = ("min", "max", "labels", "numbered", "prefer_not_to_say", "prefer_not_label")
        return [Scale(type="scale", **self.keys_for(row, *shared)) for row in self.rows]

import itertools
from random import Random
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiments.languages import _, current
from experiments.protocol.base import PlainText, Text
from experiments.protocol.expressions import as_shown, as_text
from experiments.text.numbers import AmbiguousNumber, as_number, read_number
from experiments.text.typography import folded

from .base import AnswerError, Description, Value
from .declining import Declinable


class Number(Declinable):
    """A typed number."""

    type: Literal["number"]
    min: float = Field(0, ge=-1e12, le=1e12)
    """The lowest answer allowed."""
    max: float = Field(100, ge=-1e12, le=1e12)
    """The highest answer allowed."""
    unit: PlainText = Field("", max_length=20)
    """Shown after the field and ignored if typed, such as `%`."""
    whole: bool = False
    """Whether decimals are refused."""

    type_label: ClassVar[str] = "Number"
    printed_as: ClassVar[str] = "A number"
    is_typed: ClassVar[bool] = True

    @model_validator(mode="after")
    def _has_range(self) -> Self:
        if self.min >= self.max:
            raise ValueError("`min` must be below `max`")
        return self

    @property
    def span(self) -> str:
        return f"from {as_text(self.min)} to {as_text(self.max)}"

    @property
    def _ends(self) -> dict[str, str]:
        return {"min": as_shown(self.min), "max": as_shown(self.max)}

    @property
    def bounds(self) -> tuple[float, float]:
        return self.min, self.max

    @property
    def typed_unit(self) -> str:
        return self.unit

    @property
    def expected(self) -> str:
        return f"a {'whole number' if self.whole else 'number'} {self.span}"

    def blank(self) -> Value:
        return None if self.optional else self.convert([""])

    def convert(self, sent: list[str]) -> Value:
        text, unit = folded(sent[0]), folded(current().text(self.unit))
        if not text:
            raise AnswerError("blank", _("Enter a number from {min} to {max}", **self._ends))
        try:
            bare = text.removesuffix(unit).strip().removeprefix(unit)
            number = read_number(bare, below_1000=max(self.max, -self.min) < 1000, decimal_mark=current().decimal_mark)
        except AmbiguousNumber:
            remedy = _(
                "Enter a number from {min} to {max} with no thousands separator and at most two decimal places",
                **self._ends,
            )
            raise AnswerError("ambiguous", remedy) from None
        except ValueError:
            raise AnswerError(
                "not_a_number", _("Enter a single number from {min} to {max}, in digits", **self._ends)
            ) from None
        return self._allowed(number)

    def read(self, text: str) -> Value:
        return self.convert([text]) if (number := as_number(text)) is None else self._allowed(number)

    def _allowed(self, number: int | float) -> Value:
        if not self.min <= number <= self.max:
            raise AnswerError("out_of_range", _("Your answer must be from {min} to {max}", **self._ends))
        if self.whole and number % 1:
            raise AnswerError("not_whole", _("Enter a whole number from {min} to {max}", **self._ends))
        return number

    def describe(self) -> Description:
        return Description("number", f"{self.span} {self.unit}".strip())

    def simulate(self, rng: Random) -> Value:
        number = rng.uniform(self.min, self.max)
        return round(number) if self.min <= round(number) <= self.max else number

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Any]:
        marks = sorted({self.min, self.max, 0, *numbers, *(-each for each in numbers)})
        near = [round(mark) + step for mark in marks for step in (-1, 0, 1)]
        between = [(low + high) / 2 for low, high in itertools.pairwise(marks)]
        grid = [round(self.min + (self.max - self.min) * n / 100) for n in range(101 if finely else 0)]
        return sorted({*marks, *near, *between, *grid})


class Slider(Number):
    """A slider beside a typed number. It has no starting position, so untouched means unanswered."""

    type: Literal["slider"]  # type: ignore[assignment]
    left: Text = ""
    """What the low end means."""
    right: Text = ""
    """What the high end means."""
    step: float = Field(1, gt=0, le=1e12)
    """The distance between the slider's stops."""

    type_label: ClassVar[str] = "Slider"
    printed_as: ClassVar[str] = "A slider"

    @property
    def assets(self) -> list[str]:
        return ["slider", *super().assets]

    @property
    def spacing(self) -> float:
        return self.step

    @property
    def texts(self) -> list[str]:
        return [*super().texts, self.left, self.right]

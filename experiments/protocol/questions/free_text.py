from random import Random
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiments.languages import _, current
from experiments.protocol.expressions import as_text
from experiments.text.typography import folded, length

from .base import AnswerError, Description, Question, Value


class FreeText(Question):
    """Typed words."""

    type: Literal["text"]
    lines: int = Field(1, ge=1, le=30)
    """The height of the box."""
    min_length: int = Field(0, ge=0, le=10_000)
    """The fewest characters accepted."""
    max_length: int = Field(5_000, ge=1, le=10_000)
    """The most characters accepted."""

    type_label: ClassVar[str] = "Written answer"
    printed_as: ClassVar[str] = "Typed words,"
    is_typed: ClassVar[bool] = True
    is_free_text: ClassVar[bool] = True

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError("`min_length` can't be above `max_length`")
        return self

    @property
    def longest_answer(self) -> int:
        return self.max_length

    def convert(self, sent: list[str]) -> Value:
        # Browsers send every line break as CR LF, whatever was typed.
        text = sent[0].replace("\r\n", "\n").strip()
        if (count := length(text)) > self.max_length:
            most, given = map(current().count, (self.max_length, count))
            raise AnswerError(
                "too_long", _("Shorten your answer to {max} characters; it has {length}", max=most, length=given)
            )
        if count < self.min_length:
            least, given = map(current().count, (self.min_length, count))
            raise AnswerError(
                "too_short", _("Write at least {min} characters; you have {length}", min=least, length=given)
            )
        return text

    def is_right(self, given: Value, correct: Value) -> bool:
        return folded(as_text(given)) == folded(as_text(correct))

    def describe(self) -> Description:
        return Description("text", f"up to {self.max_length} characters")

    def simulate(self, rng: Random) -> Value:
        return "A simulated answer.".ljust(self.min_length, ".")[: self.max_length]

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Any]:
        lengths = {self.min_length or 1, *(int(each) + step for each in numbers for step in (-1, 0, 1))}
        fitting = sorted(each for each in lengths if 0 < each <= self.max_length)
        padded = [text.ljust(self.min_length, ".") + "." for text in [*texts, " ".join(texts)]]
        return [*texts, *map(as_text, numbers), *padded, *("x" * each for each in fitting)]

from functools import cached_property
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from .base import Description, Question
from .choices import Choice, MultipleChoice, Option
from .declining import Declinable
from .rows import Row, WithRows


class ChoiceGrid(WithRows, Declinable):
    """Several statements that share their options. Each row is stored as its own choice."""

    type: Literal["choice_grid"]
    rows: list[Row] = Field(min_length=1, max_length=100)
    """The statements."""
    options: list[Option] = Field(min_length=1, max_length=30)
    """Each is a text, or a `value` and a `label`."""
    several: bool = False
    """Whether several options can be ticked in a row."""
    shuffle: bool = False
    """Whether each person gets the rows in a random order."""

    type_label: ClassVar[str] = "Choice grid"

    @model_validator(mode="after")
    def _fits_rows(self) -> Self:
        self.require_keys_on_rows()
        Choice.distinct(self.options)
        if not self.several and any(option.exclusive for option in self.options):
            raise ValueError("`exclusive` needs `several: true`")
        return self

    @cached_property
    def parts(self) -> list[Question]:
        model, kind = (MultipleChoice, "multiple_choice") if self.several else (Choice, "choice")
        shared = ("options", "prefer_not_to_say", "prefer_not_label")
        return [model.model_validate({"type": kind, **self.keys_for(row, *shared)}) for row in self.rows]

    @property
    def meanings(self) -> dict[str, str]:
        return self.parts[0].meanings

    def describe(self) -> Description:
        return self.parts[0].describe()

    @property
    def assets(self) -> list[str]:
        return [*super().assets, *self.parts[0].assets]

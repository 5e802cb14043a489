from functools import cached_property
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from .base import Description, Question
from .free_text import FreeText
from .rows import Row, WithRows


class TextGrid(WithRows):
    """Several short written answers under one question. Each row is stored as its own text."""

    type: Literal["text_grid"]
    rows: list[Row] = Field(min_length=1, max_length=100)
    """What each box is for."""
    max_length: int = Field(5_000, ge=1, le=10_000)
    """The most characters accepted in a box."""
    shuffle: bool = False
    """Whether each person gets the rows in a random order."""

    type_label: ClassVar[str] = "Grid of written answers"
    printed_as: ClassVar[str] = "Each gets typed words,"

    @model_validator(mode="after")
    def _fits_rows(self) -> Self:
        self.require_keys_on_rows()
        return self

    @cached_property
    def parts(self) -> list[Question]:
        return [FreeText(type="text", **self.keys_for(row, "max_length")) for row in self.rows]

    def describe(self) -> Description:
        return self.parts[0].describe()

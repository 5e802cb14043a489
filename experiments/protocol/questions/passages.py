from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiments.protocol.base import Text

from .base import Description, Question


class Passage(Question):
    """Words between questions, or words that only some people see. Nothing is asked or stored."""

    type: Literal["passage"]
    label: Text = Field(min_length=1)
    """The words, in Markdown."""

    type_label: ClassVar[str] = "Passage of text"
    unused_keys: ClassVar[tuple[str, ...]] = ("hint", "optional", "measure", "correct")

    @model_validator(mode="after")
    def _asks_nothing(self) -> Self:
        if used := [key for key in self.unused_keys if getattr(self, key)]:
            raise ValueError(f"a passage has no answer, so it takes no `{used[0]}`")
        return self

    @property
    def parts(self) -> list[Question]:
        return []

    def describe(self) -> Description:
        return Description("text")

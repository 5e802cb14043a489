"""Building blocks of the protocol's schema."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from experiments.text.numbers import Written, as_number

from .expressions import as_text, parse_expression
from .text import parse_text

MAX_TEXT = 20_000
NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


class Boolean(str):
    """An unquoted true or false, as it was spelt. pydantic reads it as a boolean wherever one is wanted."""


def _name(value: str) -> str:
    if not NAME.fullmatch(value):
        raise ValueError(f"`{value[:50]}` must start with a letter and have at most 40 of a-z, 0-9 and _")
    return value


def _storable(value: str) -> str:
    if re.search("[\0\ud800-\udfff]", value):
        raise ValueError("the text holds a control character that can't be stored")
    return value


def _as_written(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(value) if isinstance(value, Written) else value


def _text(value: str) -> str:
    parse_text(value)
    return value


def _expression(value: str) -> str:
    parse_expression(value)
    return value


Name = Annotated[str, AfterValidator(_name)]
PlainText = Annotated[
    str, StringConstraints(max_length=MAX_TEXT), AfterValidator(_storable), BeforeValidator(_as_written)
]
Text = Annotated[PlainText, AfterValidator(_text)]
Formula = Annotated[PlainText, AfterValidator(_expression)]
Finite = int | Annotated[float, Field(allow_inf_nan=False)]


class Part(BaseModel):
    # A misspelt key must be an error: ignoring `shufle: true` would silently change the design.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True)

    def __eq__(self, other: object) -> bool:
        """By keys alone. pydantic would also compare cached properties, some of which hold the part itself."""
        keys = type(self).model_fields
        return type(other) is type(self) and all(getattr(self, key) == getattr(other, key) for key in keys)


class Figure(Part):
    """A number whose text could be read in two ways, such as `1,200`."""

    text: PlainText = Field(min_length=1)
    """What is shown."""
    number: Finite
    """What formulas and the analysis use."""

    def __str__(self) -> str:
        return self.text


def stored(value: Any) -> Any:
    """A written number is stored as its text. Its value is stored too only where the text doesn't give it."""
    if isinstance(value, Written) and as_number(value.text) != value:
        return {"text": value.text, "number": value.real}
    if isinstance(value, Written) and as_text(value.real) == value.text:
        return value.real
    return _as_written(value)


Scalar = Annotated[Finite | PlainText | Figure, BeforeValidator(stored)]

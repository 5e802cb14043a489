from collections.abc import Container
from decimal import Decimal
from functools import cached_property
from random import Random
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiments.languages import _
from experiments.protocol.base import PlainText
from experiments.protocol.expressions import as_shown, as_text

from .base import AnswerError, Description, Question, Value, Values
from .numbers import Number
from .rows import Entry, WithRows


class Amount(Number):
    is_interdependent: ClassVar[bool] = True

    def blank(self) -> Value:
        return None  # Only the other amounts can say whether it means 0.

    def describe(self) -> Description:
        return Description("number", f"{super().describe().allowed}; the rows add up to {as_text(self.max)}")


class Amounts(WithRows):
    """Numbers that must add up to a total, such as the chances of several outcomes. Each row is stored as a number."""

    type: Literal["amounts"]
    rows: list[Entry] = Field(min_length=2, max_length=50)
    """What the total is shared among."""
    total: float = Field(100, ge=0.01, le=1e9)
    """What they must add up to."""
    unit: PlainText = Field("", max_length=20)
    """Shown after each field and ignored if typed, such as `%`."""
    whole: bool = False
    """Whether decimals are refused."""
    shuffle: bool = False
    """Whether each person gets the rows in a random order."""

    type_label: ClassVar[str] = "Amounts that add up"
    printed_as: ClassVar[str] = "Each gets a number"
    is_interdependent: ClassVar[bool] = True

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        self.require_keys_on_rows()
        if _exact(self.total) % (1 if self.whole else Decimal("0.01")):
            raise ValueError("`total` may have at most two decimal places, and none with `whole: true`")
        return self

    @cached_property
    def parts(self) -> list[Question]:
        return [Amount(type="number", max=self.total, **self.keys_for(row, "unit", "whole")) for row in self.rows]

    @property
    def assets(self) -> list[str]:
        return ["questions"]

    def describe(self) -> Description:
        return self.parts[0].describe()

    def settled(self, values: Values) -> Values:
        if self.optional and all(value is None for value in values.values()):
            return values
        if (given := sum(map(_exact, values.values()))) != _exact(self.total):
            total, yours = as_shown(self.total), as_shown(float(given))
            raise AnswerError(
                "wrong_total", _("Make the amounts add up to {total}; yours add up to {sum}", total=total, sum=yours)
            )
        return {name: value or 0 for name, value in values.items()}

    def fitted(self, values: Values, kept: Container[str], rng: Random) -> Values:
        if all(value is None for value in values.values()):
            return values
        step = Decimal(1) if self.whole or (self.total >= 10 and not self.total % 1) else Decimal("0.01")
        left, amounts = _exact(self.total), {}
        for name in (name for name in values if name in kept):
            amounts[name] = min(left, round(_exact(values[name]), 2))
            left -= amounts[name]
        # In proportion to the amounts that were simulated, so that a planted effect survives.
        weights = {name: _exact(value) + step for name, value in values.items() if name not in amounts}
        amounts |= {name: left * weight / sum(weights.values()) // step * step for name, weight in weights.items()}
        amounts[rng.choice(list(weights or amounts))] += _exact(self.total) - sum(amounts.values())
        return {name: float(amounts[name]) if amounts[name] % 1 else int(amounts[name]) for name in values}


def _exact(number: Value) -> Decimal:
    """As it was typed, so that 0.1 and 0.2 make 0.3."""
    return Decimal(as_text(number or 0))

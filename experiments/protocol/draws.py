"""Random draws. Each is made on the server when its place in the flow is reached, and stored like an answer."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from .base import Formula, Name, Part, PlainText, Scalar
from .cells import values_of
from .expressions import as_text, parse_expression
from .operators import bare, operand

# For each type, the keys that it needs and those that it may have.
KEYS = {
    "coin": (("percent",), ("outcomes",)),
    "number": (("min", "max"), ("decimals",)),
    "element": (("outcomes",), ("weights",)),
    "item": (("of",), ()),
}


class Draw(Part):
    """A random value for a person or, inside a loop, for each item. Texts and formulas use it by its name."""

    type: Literal["coin", "number", "element", "item"]
    """A coin has two outcomes. An element is one of a list. An item is one of the person's rows, such as the round
    that is paid."""
    label: PlainText = ""
    """What it is called in the codebook."""
    at: Name | None = None
    """It is drawn on reaching this screen, group or loop; in a loop, once for each item. Without `at` or `after`, it is
    drawn once, straight after consent."""
    after: Name | None = None
    """In place of `at`: it is drawn as soon as this screen is answered."""
    same_for: Name | None = None
    """A column of the loop's materials. Items that have the same value in it share one draw."""
    hidden_until: Name | None = None
    """The pre-launch check refuses any text that shows it before the person is past this screen, group or loop.
    Without it, a draw that decides a bonus must stay hidden until the answers that the bonus pays for are given."""
    percent: Formula | None = None
    """For a coin, the chance of the first outcome, from 0 to 100. It may use earlier answers and draws."""
    outcomes: list[Scalar] = Field([], max_length=200)
    """What a coin or an element can be. A coin without them is 1 or 0."""
    weights: list[Formula] = Field([], max_length=200)
    """For an element, how likely each outcome is beside the others. Without them, all are equally likely."""
    min: Formula | None = None
    """The lowest that a number can be."""
    max: Formula | None = None
    """The highest that a number can be."""
    decimals: int = Field(0, ge=0, le=6)
    """A number's decimal places. Every such number from `min` to `max` is equally likely."""
    of: Name | None = None
    """For an item, the loop. Each of the person's items is equally likely. `answer | at(NAME)` then reads it."""
    measure: Name | None = None
    """The measure that the draw supplies to the analysis."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        needed, allowed = KEYS[self.type]
        for key in dict.fromkeys(key for keys in KEYS.values() for each in keys for key in each):
            if key in needed and not getattr(self, key):
                raise ValueError(f"a draw of the type {self.type} needs `{key}`")
            if getattr(self, key) and key not in (*needed, *allowed):
                raise ValueError(f"a draw of the type {self.type} takes no `{key}`")
        if self.type == "coin" and len(self.outcomes) not in (0, 2):
            raise ValueError("a coin has two `outcomes`; for more, use the type element")
        if self.weights and len(self.weights) != len(self.outcomes):
            raise ValueError("`weights` needs one entry for each of the `outcomes`")
        if "" in self.outcomes:
            raise ValueError("an outcome can't be empty")
        if len(set(map(as_text, self._written))) > len(set(self._written)):
            raise ValueError("two outcomes are the same number, so the data couldn't say which was shown")
        if self.at and self.after:
            raise ValueError("a draw can have `at` or `after`, but not both")
        return self

    @cached_property
    def formulas(self) -> list[str]:
        return [each for each in (self.percent, self.min, self.max, *self.weights) if each]

    @property
    def sources(self) -> list[str]:
        return [each.name for formula in self.formulas for each in parse_expression(formula).references]

    @cached_property
    def listed(self) -> list[Any]:
        """The outcomes of a coin or an element, as they are stored."""
        return list(map(bare, self._written)) or ([1, 0] if self.type == "coin" else [])

    @cached_property
    def _written(self) -> list[Any]:
        return [row["outcome"] for row in values_of([{"outcome": each} for each in self.outcomes])]

    def as_written(self, stored: Any) -> Any:
        """For piping: the outcome 2.50 is stored as a plain number, and is shown with its zero."""
        return next((each for each in self._written if each == stored), stored)

    def make(self, evaluate: Callable[[str], Any], items: list[str], rng: Random) -> Any:
        """None where a value that it needs is missing or impossible, which the pre-launch check refuses."""
        numbers: list[Any] = [operand(evaluate(formula)) for formula in self.formulas]
        if self.type == "coin" and None not in numbers:
            return self.listed[0 if rng.random() * 100 < numbers[0] else 1]
        if self.fault(numbers):
            return None
        if self.type == "number":
            drawn = rng.randint(*self._steps(*numbers))
            return drawn / 10**self.decimals if self.decimals else drawn
        if self.type == "item":
            return rng.choice(items) if items else None
        return rng.choices(self.listed, numbers or None)[0]

    def fault(self, numbers: list[Any]) -> str:
        """What is wrong with these values of its formulas, if anything."""
        if None in numbers:
            return "one of its formulas doesn't give a number"
        if self.type == "coin":
            return "" if 0 <= numbers[0] <= 100 else f"a chance of {numbers[0]:g}% isn't between 0 and 100"
        if self.type == "number":
            first, last = self._steps(*numbers)
            return "" if first <= last else f"no number with its `decimals` lies from {numbers[0]:g} to {numbers[1]:g}"
        return "its weights are negative or all 0" if numbers and (min(numbers) < 0 or not sum(numbers)) else ""

    def _steps(self, low: float, high: float) -> tuple[int, int]:
        """A number's ends, in units of its last decimal place."""
        first, last = (Fraction(str(float(each))) * 10**self.decimals for each in (low, high))
        return math.ceil(first), math.floor(last)

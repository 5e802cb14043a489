"""Filters that read a value at other items of its loop: `guess | previous`, `points | total`."""

import operator
from typing import Any

from .operators import calculate, operand

POOLING = ("total", "mean", "at")
"""These give one value for the whole loop, so they can stand outside it."""
SUMMING = ("total", "mean", "running_total")
FILTERS = ("previous", "running_total", *POOLING)


def items_read(name: str, items: list[str], item: str) -> list[str]:
    """Which of a person's items the filter reads. `item` is the current one, or the one that `at` names."""
    if name in ("total", "mean"):
        return items
    if item not in items:
        return []
    place = items.index(item)
    return items[: place + 1] if name == "running_total" else [item] if name == "at" else items[:place][-1:]


def combined(name: str, values: list[Any]) -> Any:
    """Sums leave out what is missing. With nothing to add, a running total is 0 and any other result is missing."""
    if name not in SUMMING:
        return values[0] if values else None
    numbers = [number for value in values if (number := operand(value)) is not None]
    if not numbers:
        return 0 if name == "running_total" else None
    total: Any = 0
    for number in numbers:
        total = calculate(operator.add, total, number)
    return calculate(operator.truediv, total, len(numbers)) if name == "mean" else total

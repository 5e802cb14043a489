"""What the operators of an expression do with each type of value.

Text that reads as a number counts as one, so the option 3 is above 2. Where a value doesn't fit, arithmetic gives
None and a comparison is false. The pre-launch check refuses such expressions, but a stored version may hold one.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from experiments.text.numbers import Written, as_number
from experiments.text.typography import folded

MAX_NUMBER = 1e15
BOOLEANS = {"true": True, "false": False}
TRUTHS = BOOLEANS | {"yes": True, "no": False}


class Typed(str):
    """A participant's own words. They are compared without regard to case or typography."""


def bare(value: Any) -> Any:
    """As a plain str, int or float, which is what tables hold."""
    return str(value) if isinstance(value, Typed) else value.real if isinstance(value, Written) else value


def operand(value: Any) -> int | float | None:
    """The number that a value counts as, if any. True and false count as 1 and 0."""
    return BOOLEANS.get(value.lower(), as_number(value)) if isinstance(value, str) else as_number(value)


def truth(value: Any) -> bool | None:
    """Whether a number or a word says yes or no. None for any other value."""
    if isinstance(value, str) and value.lower() in TRUTHS:
        return TRUTHS[value.lower()]
    return None if (number := as_number(value)) is None else bool(number)


def holds(value: Any) -> bool:
    """A value that says neither yes nor no holds if it is there at all."""
    said = truth(value) if type(value) is str else None
    return bool(value) if said is None else said


def calculate(operation: Callable[[Any, Any], Any], left: Any, right: Any) -> float | None:
    # Numbers only: repeating a string or list would let a short formula fill the memory.
    if (a := operand(left)) is None or (b := operand(right)) is None:
        return None
    try:
        if isinstance(a, float) or isinstance(b, float):
            # From the decimal digits, so that 100.1 - 100 is 0.1.
            result = float(operation(Fraction(str(float(a))), Fraction(str(float(b)))))
        else:
            result = operation(a, b)
    except (ArithmeticError, ValueError):
        return None
    return result if abs(result) < MAX_NUMBER else None


def equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    if isinstance(left, list) and isinstance(right, list):  # Ticked options have no order.
        return all(contains(right, each) for each in left) and all(contains(left, each) for each in right)
    if isinstance(left, str) and isinstance(right, str):
        return folded(left) == folded(right) if Typed in (type(left), type(right)) else left == right
    if isinstance(left, bool) or isinstance(right, bool):
        return truth(left) == truth(right)
    if (isinstance(left, Written) and left.text == right) or (isinstance(right, Written) and right.text == left):
        return True
    return ordered(operator.eq, left, right)


def ordered(test: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    if (a := operand(left)) is not None and (b := operand(right)) is not None:
        # A third of 1, times 3, differs from 1 only in a float's last digit.
        return test(a, a) if math.isclose(a, b, rel_tol=0.9 / MAX_NUMBER) else test(a, b)
    return isinstance(left, str) and isinstance(right, str) and test(left, right)


def contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return any(equal(part, each) for each in whole)
    if isinstance(whole, Typed) or (isinstance(part, Typed) and isinstance(whole, str)):
        return part is not None and folded(str(part)) in folded(whole)
    return isinstance(whole, str) and isinstance(part, str) and part in whole

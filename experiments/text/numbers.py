"""Numbers as people type and write them."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any

from .typography import plain

NUMBER = re.compile(r"[+-]?(\d+[.,]?|\d*[.,]\d+)")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
SCIENTIFIC = re.compile(r"[+-]?(\d+\.?|\d*\.\d+)[eE][+-]?\d{1,3}")
SIGNS = "%$£€¥"
"""These may stand beside a number that a researcher wrote."""


class AmbiguousNumber(ValueError):
    """The separator could mark either thousands or decimals."""


class Written:
    """A number that is shown as it was written, such as 2.50, +5 or 45%."""

    text: str
    real: Any
    """The bare number, as every int and float gives it."""


class _WrittenInt(Written, int):
    pass


class _WrittenFloat(Written, float):
    pass


def written(number: int | float, text: str) -> int | float:
    result = _WrittenInt(number) if isinstance(number, int) else _WrittenFloat(number)
    result.text = text
    return result


def read_number(text: str, *, below_1000: bool = True, decimal_mark: str = ".") -> int | float:
    """Accepts 12, 12.5, 12,5 and .5. `1,000` is always ambiguous, and `1.000` wherever a thousand is possible.

    Where the decimal mark is a comma, it is the other way round.
    """
    text = plain(text)
    if len(text) > 40 or not NUMBER.fullmatch(text):
        raise ValueError(text)
    if (grouped := THOUSANDS.fullmatch(text)) and (grouped[1] != decimal_mark or not below_1000):
        raise AmbiguousNumber(text)
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number


def as_number(value: Any) -> int | float | None:
    """A number, or the one that a text plainly is. A point marks decimals, and `1,000` is too doubtful to count."""
    if isinstance(value, str):
        return _in_text(value) if len(value) <= 40 else None
    return value if isinstance(value, int | float) else None


@lru_cache(maxsize=4096)
def _in_text(text: str) -> int | float | None:
    bare = re.sub(rf"^([+-]?)[{SIGNS}] ?| ?[{SIGNS}]$", r"\1", plain(text), count=1)
    if SCIENTIFIC.fullmatch(bare):
        return float(bare) if math.isfinite(float(bare)) else None
    try:
        return read_number(bare)
    except ValueError:
        return None


def rounded(number: float | Decimal, digits: int) -> Decimal:
    """Halves go away from zero, as at school and in spreadsheets. Python's `round` sends 12.5 to 12."""
    result = Decimal(f"{number:.15g}").quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP, Context(prec=400))
    return result or abs(result)  # Never -0.

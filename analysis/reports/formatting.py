"""Numbers for reading. Files and the API keep every digit."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # It loads pandas, which the web servers do without.
    from analysis.core.results import Estimate

MISSING = "–"


def number(value: Any) -> str:
    """With six significant digits, enough to check against another program."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return MISSING
    if not isinstance(value, int | float):
        return str(value)
    text = f"{value:,}" if isinstance(value, int) else f"{value:z,.6g}"
    return text.replace("-", "−")


def decimal(value: float | None, places: int = 2) -> str:
    return MISSING if value is None else f"{value:z,.{places}f}".replace("-", "−")


def column(values: list[Any]) -> list[str]:
    """With the same decimals throughout, so that the digits line up."""
    fractions = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    places = 3 if all(abs(value) <= 1 for value in fractions) else 2
    places = 0 if all(value.is_integer() for value in fractions) else places
    return [
        decimal(value, places) if isinstance(value, float) and math.isfinite(value) else number(value)
        for value in values
    ]


def bounded(value: float, places: int = 2) -> str:
    """For what can't exceed 1, such as R², which APA style prints without the leading zero."""
    return decimal(value, places).replace("0.", ".", 1)


def p_value(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else bounded(p, 3)


def p_phrase(p: float) -> str:
    return f"p = {p_value(p)}" if 0.001 <= p <= 0.999 else f"p {p_value(p)}"


def in_words(names: Iterable[str], last: str = "and") -> str:
    """Such as `a, b and c`."""
    *others, final = list(names) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def with_interval(found: "Estimate", places: int = 2) -> str:
    limits = "" if found.lower is None else f" [{decimal(found.lower, places)}, {decimal(found.upper, places)}]"
    return decimal(found.estimate, places) + limits


def direction(found: "Estimate", reference: float = 0) -> int:
    """−1 or 1 if the 95% interval lies wholly below or above the reference, and otherwise 0."""
    if found.lower is None or found.upper is None:
        return 0
    return int(found.lower > reference) - int(found.upper < reference)


def with_test(found: "Estimate", places: int = 2) -> str:
    if found.p is None:
        return f"{with_interval(found, places)}. {found.explanation}"
    return f"{with_interval(found, places)}, t({found.df:,.0f}) = {decimal(found.statistic)}, {p_phrase(found.p)}."

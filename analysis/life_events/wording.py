"""Estimates as the findings print them."""

from collections.abc import Iterable

from analysis.core.results import Estimate
from analysis.reports.formatting import decimal, p_phrase


def in_words(names: Iterable[str], last: str = "and") -> str:
    """Such as `a, b and c`."""
    *others, final = list(names) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def with_interval(found: Estimate, places: int = 2) -> str:
    limits = "" if found.lower is None else f" [{decimal(found.lower, places)}, {decimal(found.upper, places)}]"
    return decimal(found.estimate, places) + limits


def with_test(found: Estimate, places: int = 2) -> str:
    if found.p is None:
        return f"{with_interval(found, places)}. {found.explanation}"
    return f"{with_interval(found, places)}, t({found.df:,.0f}) = {decimal(found.statistic)}, {p_phrase(found.p)}."


def direction(found: Estimate, reference: float = 0) -> int:
    """−1 or 1 if the 95% interval lies wholly below or above the reference, and otherwise 0."""
    if found.lower is None or found.upper is None:
        return 0
    return int(found.lower > reference) - int(found.upper < reference)

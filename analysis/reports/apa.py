"""Estimates as a paper in APA style would print them."""

import math
from collections.abc import Callable
from functools import partial

from analysis.core.results import Estimate

from .formatting import bounded, decimal, p_phrase


def places_for(se: float | None) -> int:
    """Enough decimals to give the standard error two digits, from two to four."""
    return min(max(1 - math.floor(math.log10(se)), 2), 4) if se else 2


def statistic(found: Estimate) -> str:
    """Such as `b = 0.543, SE = 0.048, t(568) = 11.40, p < .001, 95% CI [0.450, 0.637].` Any note follows."""
    places, parts = places_for(found.se), []
    if found.p is not None and found.se is None:
        parts.append(f"χ²({found.df}) = {decimal(found.statistic or 0)}")
    elif found.estimate is not None:
        parts.append(f"b = {decimal(found.estimate, places)}")
    if found.se is not None:
        parts.append(f"SE = {decimal(found.se, places)}")
        if found.statistic is not None:
            parts.append(test_statistic(found))
    if found.p is not None:
        parts.append(p_phrase(found.p))
    if found.lower is not None and found.upper is not None:
        parts.append(f"95% CI [{decimal(found.lower, places)}, {decimal(found.upper, places)}]")
    return f"{', '.join(parts)}. {found.explanation}".strip() if parts else found.explanation


def test(found: Estimate, size: Estimate, size_name: str, *, one_sided: bool = False) -> str:
    """A t, z, F or χ² test with its effect size, and with Holm's p if it has one. Any note follows."""
    if found.p is None or found.statistic is None:
        return found.explanation
    parts = []
    if found.se is not None:
        places = places_for(found.se)
        parts = [f"b = {decimal(found.estimate, places)}", _interval(found, partial(decimal, places=places))]
    parts += [test_statistic(found), p_phrase(found.p) + (" (one-sided)" if one_sided else "")]
    if (adjusted := found.extra.get("p_holm")) is not None:
        parts.append(f"Holm’s {p_phrase(adjusted)}")
    if size.estimate is not None:
        shown = bounded if size.term.startswith("eta_squared") else decimal
        parts += [f"{size_name} = {shown(size.estimate)}", _interval(size, shown)]
    return f"{', '.join(filter(None, parts))}. {found.explanation}".strip()


def test_statistic(found: Estimate) -> str:
    df = decimal(found.df).replace(",", "").removesuffix(".00")
    if found.se is not None:
        name = "z" if found.df is None else f"t({df})"
    else:
        name = f"χ²({found.extra['df_effect']})" if found.df is None else f"F({found.extra['df_effect']}, {df})"
    return f"{name} = {decimal(found.statistic)}"


def _interval(found: Estimate, shown: Callable[[float], str]) -> str:
    return "" if found.lower is None or found.upper is None else f"95% CI [{shown(found.lower)}, {shown(found.upper)}]"

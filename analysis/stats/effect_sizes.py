"""Effect sizes with 95% intervals from the noncentral F and t distributions (Steiger, 2004)."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import ncfdtr, nctdtr

# Past this F or t², the noncentral distributions can't be computed, and the interval is a sliver.
LARGEST = 1e7


def partial_eta_squared(f: float, df_effect: float, df: float) -> dict[str, float]:
    """F df₁ / (F df₁ + df₂). The bounds are λ / (λ + df₁ + df₂ + 1) at the limits of the noncentrality λ."""
    total = f * df_effect
    found = {"estimate": total / (total + df)}
    if total > LARGEST:
        return found
    limits = _limits(lambda shift: ncfdtr(df_effect, df, shift, f), total, 0, (total + 10) * (4 + 12 / df))
    return found | {name: shift / (shift + df_effect + df + 1) for name, shift in limits.items()}


def standardised(estimate: float, se: float, df: float, sd: float) -> dict[str, float]:
    """An estimate in standard deviations. For two independent groups this is Cohen's d with its exact interval."""
    t, found = estimate / se, {"estimate": estimate / sd}
    if t * t > LARGEST:
        return found
    reach = 4 + 3 * abs(t) / df**0.5
    limits = _limits(lambda shift: nctdtr(df, shift, t), t, t - reach, t + reach)
    return found | {name: shift * se / sd for name, shift in limits.items()}


def _limits(below: Callable[[float], float], observed: float, low: float, high: float) -> dict[str, float]:
    """The noncentralities at which the observed statistic is the 97.5th and the 2.5th percentile."""

    def excess(shift: float, share: float) -> float:
        chance = below(shift)
        return (float(shift < observed) if np.isnan(chance) else chance) - share  # Far tails come back as NaN.

    def limit(share: float) -> float:
        return (
            low if excess(low, share) <= 0 else high if excess(high, share) >= 0 else brentq(excess, low, high, share)
        )

    return {"lower": limit(0.975), "upper": limit(0.025)}

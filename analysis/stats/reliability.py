"""How consistently a scale's items measure one thing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtri

from analysis.core.results import NotEstimable

from .linear import TOLERANCE


def cronbach_alpha(answers: ArrayLike) -> dict[str, Any]:
    """The fields of an Estimate, from a row per person and a column per item, with reversed items already turned.

    alpha = k / (k − 1) × (1 − Σ item variances / variance of the sum), with Feldt's (1965) 95% interval. People with a
    missing answer are left out, and the extra column `n` counts the others.
    """
    table = np.asarray(answers, float)
    table = table[~np.isnan(table).any(axis=1)]
    people, items = table.shape
    if items < 2:
        raise NotEstimable("too_few_items", "Cronbach's alpha needs at least two items.")
    if people < 3:
        raise NotEstimable("too_few_people", "Cronbach's alpha needs at least three people who answered every item.")
    table = table - table[0]
    parts, whole = table.var(axis=0).sum(), table.sum(axis=1).var()
    if whole <= TOLERANCE * parts:
        raise NotEstimable("constant_column", "Everyone has the same total score.")
    alpha = float(items / (items - 1) * (1 - parts / whole))
    lower, upper = (1 - (1 - alpha) * fdtri(people - 1, (people - 1) * (items - 1), [0.975, 0.025])).tolist()
    return {"estimate": alpha, "lower": lower, "upper": upper, "extra": {"n": people}}

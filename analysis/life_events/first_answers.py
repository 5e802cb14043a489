"""What people said before they saw the base rate, as the simulations take it."""

import numpy as np
import pandas as pd

from .measures import has_estimates, in_stable_order
from .population import Population

FIRST_ANSWERS = ["participant", "event", "valence", "base_rate", "base_rate_estimate", "risk_before"]


def first_answers(trials: pd.DataFrame) -> pd.DataFrame:
    """Those that are complete, without the estimate of the base rate if nobody gave one."""
    names = [name for name in FIRST_ANSWERS if name != "base_rate_estimate" or has_estimates(trials)]
    return numbered(in_stable_order(trials[names].dropna()))


def numbered(trials: pd.DataFrame) -> pd.DataFrame:
    """With people and events counted from 0."""
    codes = {name: pd.factorize(trials[name])[0] for name in ("participant", "event")}
    return trials.assign(**codes).astype({"valence": "category"})


def with_estimates(first: pd.DataFrame, population: Population, rng: np.random.Generator) -> pd.DataFrame:
    """Simulated people have a belief about the base rate even where nobody asks for it."""
    return first if has_estimates(first) else first.assign(base_rate_estimate=population.unasked_estimates(first, rng))

"""Measures of one round. No row depends on another."""

import numpy as np
import pandas as pd
from scipy.special import logit

from experiments.spreadsheets.columns import Column

KEY = ("participant", "problem", "round")
GIVEN = {
    "belief_before": "Chance that the claim is true, before this round's signal, in percent",
    "belief_after": "Chance that the claim is true, after this round's signal, in percent",
    "chance_if_true": "Chance of this round's signal if the claim is true, in percent",
    "chance_if_false": "Chance of this round's signal if the claim is false, in percent",
}
LEFT_OUT = {
    "missing_value": "a missing belief or chance",
    "impossible_signal": "a signal that had no chance either way",
    "conclusive_signal": "a conclusive signal",
    "certain_belief": "a belief of 0 or 100",
}
"""Why a round has no finite log odds. It is counted under the first that applies."""
ROUND_MEASURES = [
    Column("log_evidence", "log(chance_if_true / chance_if_false). Empty if either is 0", "number"),
    Column("update", "belief_after − belief_before, in points", "number"),
    Column("bayesian_posterior", "What Bayes' rule makes of belief_before and this signal, in percent", "number"),
    Column("bayesian_update", "bayesian_posterior − belief_before, in points", "number"),
    Column("deviation", "belief_after − bayesian_posterior, in points", "number"),
    Column("left_out", "Why Grether's regression can't use this round, if it can't", value_labels=dict(LEFT_OUT)),
]


def round_measures(trials: pd.DataFrame) -> pd.DataFrame:
    """The table with `ROUND_MEASURES` added. Someone who was certain and is proved wrong has no Bayesian posterior."""
    before, after, if_true, if_false = (trials[name].to_numpy(float) for name in GIVEN)
    with np.errstate(invalid="ignore"):
        posterior = 100 * before * if_true / (before * if_true + (100 - before) * if_false)
    reasons = [
        np.isnan(before + after + if_true + if_false),
        if_true + if_false == 0,
        (if_true == 0) | (if_false == 0),
        np.isnan(log_odds(before) + log_odds(after)),
    ]
    return trials.assign(
        log_evidence=log_evidence(if_true, if_false),
        update=after - before,
        bayesian_posterior=posterior,
        bayesian_update=posterior - before,
        deviation=after - posterior,
        left_out=np.select(reasons, list(LEFT_OUT), ""),
    )


def log_odds(percent: np.ndarray) -> np.ndarray:
    """Missing for 0 and 100."""
    return _finite(logit(percent / 100))


def log_evidence(if_true: np.ndarray, if_false: np.ndarray) -> np.ndarray:
    """Missing for a conclusive or impossible signal."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return _finite(np.log(if_true) - np.log(if_false))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)

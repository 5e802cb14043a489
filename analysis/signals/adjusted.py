"""The estimates that a verdict needs beside Grether's. Each holds up against a habit of answering that misleads his."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from analysis.core.results import Estimate, NotEstimable
from analysis.stats.linear import Fit, solve

from .grether import WEIGHTS, Columns, clustered, through_origin
from .rounds import Rounds

# In log odds. Beyond 95%, people round to 100 or refuse to go further.
EXTREME = logit(0.95) + 1e-9
NEAREST_END = 1
STRONG_INSTRUMENT = 4
"""As a t statistic. Its square is above the usual limit for F, which is 10."""
FIRST_BELIEF_STEP = 10
NO_ORDERS = (
    "no_orders",
    "This needs people who saw the same signals in different orders, where no order could take Bayes' rule past 95%.",
)


def adjusted_tests(rounds: Rounds) -> list[Estimate]:
    y, columns = denoised(rounds)
    without_noise = _fit(rounds, y, columns)

    def prior() -> dict[str, float]:
        if "prior" not in columns:
            raise NotEstimable("no_sequences", "This needs problems with several signals in a row.")
        return without_noise.contrast(WEIGHTS["prior"][1])

    return [
        Estimate.of("adjusted.prior", "Weight on the prior, allowing for noise in it", prior),
        Estimate.of(
            "adjusted.signal",
            "Weight on signals, from changes in log odds away from the scale's ends",
            lambda: _fit(rounds, *moderate_changes(rounds)).contrast(WEIGHTS["signal"][1]),
        ),
        Estimate.of(
            "adjusted.recency",
            "Points of belief that a unit of evidence adds by coming last, among people with the same signals",
            partial(_recency, rounds),
        ),
        Estimate.of(
            "adjusted.asymmetry",
            "Asymmetry, allowing for noise in the prior",
            partial(without_noise.contrast, WEIGHTS["asymmetry"][1]),
        ),
        Estimate.of(
            "adjusted.asymmetry_mirrored",
            "Asymmetry, beyond what a rule that treats both sides alike could give",
            partial(_mirrored_asymmetry, rounds),
        ),
    ]


def _fit(rounds: Rounds, y: np.ndarray, columns: Columns) -> Fit:
    return clustered(y, columns, rounds.person)


def _signals(rounds: Rounds) -> Columns:
    return {"signal_for": rounds.evidence_for, "signal_against": rounds.evidence_against}


def denoised(rounds: Rounds) -> tuple[np.ndarray, Columns]:
    """Noise in the prior lowers its weight, and the signals' weights then make up for it.

    What a Bayesian would believe by now moves with the prior but not with its noise, so two-stage least squares on
    that has no such bias. Where the data have no such later rounds, the weight on the prior is fixed at 1.
    """
    signals, (before, after) = _signals(rounds), _moderate(rounds)
    before = np.where(rounds.place > 0, before, np.nan)
    first = _fit(rounds, before, {**signals, "instrument": rounds.bayesian_prior})
    strength = Estimate.of("", "", partial(first.contrast, {"instrument": 1}))
    if (strength.statistic or 0) < STRONG_INSTRUMENT:
        return rounds.after - rounds.before, signals
    explained = before.copy()
    explained[first.regression.rows] = first.regression.x @ first.coefficients
    columns = {"prior": explained, **signals}
    weight = solve(through_origin(after, columns)).contrast({"prior": 1})["estimate"]
    # This leaves the coefficients as they are, and makes the residuals those of the prior that people gave.
    return after - weight * (before - explained), columns


def moderate_changes(rounds: Rounds) -> tuple[np.ndarray, Columns]:
    before, after = _moderate(rounds)
    return after - before, _signals(rounds)


def _moderate(rounds: Rounds) -> tuple[np.ndarray, np.ndarray]:
    """The log odds before and after, in rounds where neither signal could take a Bayesian near an end of the scale.

    Rounds are chosen by what was shown, since choosing by the answers would drop the largest moves.
    """
    before, after = _kept_off_ends(rounds.belief_before), _kept_off_ends(rounds.belief_after)
    kept = (np.abs(rounds.bayesian_prior) + np.abs(rounds.evidence) <= EXTREME) & ~np.isnan(before + after)
    return np.where(kept, before, np.nan), np.where(kept, after, np.nan)


def mirrored(rounds: Rounds) -> tuple[np.ndarray, Columns]:
    """Every added predictor changes sign when true and false swap names, so together they absorb even-handed habits.

    Those include stopping short of the scale's ends, and favouring signals that confirm the prior.
    """
    before, signal = _kept_off_ends(rounds.belief_before), rounds.evidence
    even_handed = {
        "prior": before,
        "prior × |prior|": before * np.abs(before),
        "prior³": before**3,
        "signal × |prior|": signal * np.abs(before),
        "|signal| × side": np.abs(signal) * np.sign(before),
        "|signal| × first side": np.abs(signal) * np.sign(rounds.belief_before[rounds.start] - 50),
        "|signal| × prior": np.abs(signal) * before,
        "|signal| × prior × |prior|": np.abs(signal) * before * np.abs(before),
    }
    return _kept_off_ends(rounds.belief_after), {**_signals(rounds), **even_handed}


def _mirrored_asymmetry(rounds: Rounds) -> dict[str, float]:
    first = rounds.belief_before[rounds.start][rounds.usable]
    if len(first) and ((first > 50).all() or (first < 50).all()):
        raise NotEstimable("one_sided_priors", "Every problem starts on the same side of 50.")
    return _fit(rounds, *mirrored(rounds)).contrast(WEIGHTS["asymmetry"][1])


def _kept_off_ends(beliefs: np.ndarray) -> np.ndarray:
    return logit(beliefs.clip(NEAREST_END, 100 - NEAREST_END) / 100)


def _recency(rounds: Rounds) -> dict[str, float]:
    """Whoever gives the prior its full weight ends at the same belief in whichever order the signals come.

    That holds however they round, and however noisy their answers. Neglecting the prior favours the last signal.
    """
    first, total_for = rounds.belief_before[rounds.start], rounds.so_far(rounds.evidence_for)
    total_against, place = rounds.so_far(rounds.evidence_against), rounds.place
    reach = np.maximum(rounds.before[rounds.start] + total_for, -rounds.before[rounds.start] - total_against)
    rows = (place > 0) & (reach <= EXTREME) & ~np.isnan(rounds.belief_after + rounds.evidence)
    alike = [np.round(first / FIRST_BELIEF_STEP), place, total_for, total_against, rounds.so_far(rounds.evidence**2)]
    table = pd.DataFrame({"belief": rounds.belief_after, "last signal": rounds.evidence, "first belief": first})[rows]
    groups = table.groupby([each[rows].round(5) for each in alike])
    varied = (groups["last signal"].transform("max") - groups["last signal"].transform("min") > 1e-5).to_numpy()
    if not varied.any():
        raise NotEstimable(*NO_ORDERS)
    within = (table - groups.transform("mean"))[varied].round(9)
    columns = {name: within[name].to_numpy() for name in ("last signal", "first belief")}
    count = groups.ngroup()[varied].nunique()
    return clustered(within["belief"].to_numpy(), columns, rounds.person[rows][varied], count).contrast(
        {"last signal": 1}
    )

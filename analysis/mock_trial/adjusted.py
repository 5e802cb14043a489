"""The estimates that a verdict needs beside the paper's own. Each is signed toward the person's own side."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.optimize import brentq

from analysis.core.results import Estimate
from analysis.stats.linear import INTERCEPT
from analysis.stats.robust import robust_least_squares

from .accounts import own_beta1
from .design import ANSWERS, Design, case_of
from .hypotheses import Model, Variables
from .measures import numbers
from .model import NEUTRAL_AFFECT

Columns = dict[str, np.ndarray]
ANSWERS_PER_KNOT, MOST_KNOTS = 100, 5
MOST_CASES = 24
UNCAPPED = 0.9
# In standard deviations. Halfway to the paper's low noise keeps most of the power, whether or not noise matters.
LOWER_NOISE = 0.5
_, LOWEST, HIGHEST = ANSWERS["observed_affect"]


def adjusted_tests(trials: pd.DataFrame, design: Design) -> list[Estimate]:
    study = Variables(trials, design)
    return [_mean_error(study), *(_slopes(study) if design.belief else ())]


def _regress(study: Variables, outcome: np.ndarray, predictors: Columns) -> Model:
    return Model(study, robust_least_squares(outcome, predictors, study.person))


def _mean_error(study: Variables) -> Estimate:
    several = study.design.trials > 1
    rows = ~np.isnan(study["ape"]) & (study["first"] > 0 if several else True)
    errors = np.full(len(rows), np.nan)
    errors[rows] = trimmed_errors(study["predicted_affect"][rows], study["observed_affect"][rows])
    roles = {"side": study["side"]} if several and len(np.unique(study["side"][rows])) > 1 else {}
    label = f"Mean prediction error{', first trial' if several else ''}, allowing for the scale's ends"
    return _regress(study, errors, roles).test("adjusted.ape", label, {INTERCEPT: 1})


def trimmed_errors(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Each error, cut down to the size that it could have had in the opposite direction.

    Someone who predicts 2 can feel seven points better but only one point worse, so mere noise gives a positive mean.
    The room is measured from a person's level of affect: the blend of their two ratings that is unrelated to the
    errors, and so leans on the steadier rating. This is symmetric trimming, after Powell (1986, Econometrica).
    """
    errors = observed - predicted

    def trimmed(weight: float) -> tuple[np.ndarray, np.ndarray]:
        level = predicted + weight * errors
        room = np.minimum(level - LOWEST, HIGHEST - level) / max(weight, 1 - weight)
        return level, errors.clip(-room, room)

    def trend(weight: float) -> float:
        level, kept = trimmed(weight)
        return (level - level.mean()) @ kept

    if not len(errors):
        return errors
    return trimmed(0 if trend(0) >= 0 else 1 if trend(1) <= 0 else brentq(trend, 0, 1, xtol=1e-4))[1]


def _slopes(study: Variables) -> Iterator[Estimate]:
    """Among people with the same first belief, what do their feelings and their predictions add?"""
    belief = 2 * study["side"] * (numbers(study.trials, "belief_before") - 50) / 50
    affect = {name: _centred(study[f"{name}_affect"]) for name in ("observed", "predicted")}
    cubic = {"belief": _centred(belief), "belief²": _centred(belief**2), "belief³": _centred(belief**3)}
    # People who repeat one answer tend to repeat the next, which alone would tie errors to updates.
    repeats = 1.0 * (study["ape"] == 0)
    predictors = affect | _curve(belief) | _cells(study)
    predictors |= {"no error": repeats, "belief:no error": cubic["belief"] * repeats}
    if "side" in study.factors:
        predictors |= _products(cubic, "side", study["side"])
    if study.design.certainty:
        predictors |= {"noise": study["noise"]} | _products(affect | cubic, "noise", study["noise"])
    # So would people whose feelings and beliefs both settle toward the middle more than other people's do.
    settling = {"ape:belief:predicted": study["ape"] * belief * (study["predicted_affect"] - NEUTRAL_AFFECT)}
    model = _regress(study, _capped(study["aligned"]), predictors | settling)
    for name in affect:
        label = f"Aligned update per point of {name} affect, at equal first beliefs"
        yield model.test(f"adjusted.{name}_slope", label, {name: 1, f"{name}:noise": -LOWER_NOISE * study.noise_sd})
    if study.design.certainty:
        yield _by_noise(study, predictors, cubic)


def _by_noise(study: Variables, predictors: Columns, cubic: Columns) -> Estimate:
    """Certainty may only stand in for something else that changes the slope, so each such thing gets a slope too."""
    error = _centred(study["ape"])
    others = cubic | {"ape": error, "ape²": error**2} | {name: study[name] for name in study.factors}
    if not np.isnan(beta1 := _centred(own_beta1(study.trials))).all():
        others["beta1"] = np.nan_to_num(beta1)
        predictors = predictors | {"beta1": others["beta1"]}
    # Capping the updates here would flatten the slope most for those whose answers vary most.
    model = _regress(study, study["aligned"], predictors | _products(others, "ape", error))
    label = "Aligned update: prediction error × noise, at equal first beliefs"
    return model.test("adjusted.ape_by_noise", label, {"observed:noise": 0.5, "predicted:noise": -0.5})


def _capped(updates: np.ndarray) -> np.ndarray:
    """A few people who answer at random would otherwise drown the rest."""
    moves = np.abs(updates[np.abs(updates) > 0])
    cap = np.quantile(moves, UNCAPPED) if len(moves) else 0
    return updates.clip(-cap, cap)


def _centred(values: np.ndarray) -> np.ndarray:
    return values if np.isnan(values).all() else values - np.nanmean(values)


def _products(columns: Columns, name: str, values: np.ndarray) -> Columns:
    return {f"{each}:{name}": column * values for each, column in columns.items()}


def _curve(belief: np.ndarray) -> Columns:
    """A cubic spline in the first belief, from −1 to 1. More answers give it more knots."""
    known = belief[~np.isnan(belief)]
    count = min(len(known) // ANSWERS_PER_KNOT, MOST_KNOTS)
    inner = np.unique(np.quantile(known, np.arange(1, count + 1) / (count + 1))) if count else np.empty(0)
    knots = np.concatenate([[-1] * 4, inner[np.abs(inner) < 1], [1] * 4])
    basis = BSpline(knots, np.eye(len(knots) - 4), 3)(belief)
    return {f"belief curve {place}": basis[:, place] for place in range(1, basis.shape[1])}


def _cells(study: Variables) -> Columns:
    """Role, trial and case. A case can move both feelings and beliefs, in opposite ways for the two roles."""
    columns = {name: study[name] for name in study.factors}
    case, names = pd.factorize(case_of(study.trials).array)
    cases = {f"case {names[code]}": 1.0 * (case == code) for code in range(1, len(names)) if len(names) <= MOST_CASES}
    return columns | cases | (_products(cases, "side", study["side"]) if "side" in columns else {})

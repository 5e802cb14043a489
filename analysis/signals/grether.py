"""Grether's (1980) regression, with separate weights on signals for and against (Möbius and others, 2022).

    logit(after) = prior × logit(before) + signal_for × max(e, 0) + signal_against × min(e, 0)

e is the signal's log likelihood ratio. There is no intercept, and Bayes' rule makes every weight 1.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.core.results import Estimate
from analysis.stats.linear import Basis, Fit, Regression, solve, t_test

from .rounds import Rounds

Columns = Mapping[str, np.ndarray]
WEIGHTS: dict[str, tuple[str, dict[str, float]]] = {
    "prior": ("Weight on the prior", {"prior": 1}),
    "signal_for": ("Weight on signals for", {"signal_for": 1}),
    "signal_against": ("Weight on signals against", {"signal_against": 1}),
    "asymmetry": ("Weight for minus weight against", {"signal_for": 1, "signal_against": -1}),
    "signal": ("Mean weight on signals", {"signal_for": 0.5, "signal_against": 0.5}),
}
ONE_PERSON = "too_few_people: One person gives no standard error."


def predictors(rounds: Rounds) -> dict[str, np.ndarray]:
    return {"prior": rounds.before, "signal_for": rounds.evidence_for, "signal_against": rounds.evidence_against}


def through_origin(y: np.ndarray, columns: Columns) -> Regression:
    """Of the rows that have every value."""
    given = np.column_stack(list(columns.values()))
    rows = ~np.isnan(given.sum(axis=1) + y)
    return Regression(list(columns), rows, given[rows], Basis.of(given[rows], intercept=False), y[rows])


def clustered(y: np.ndarray, columns: Columns, person: np.ndarray, absorbed: int = 0) -> Fit:
    """With the clustered errors that this literature reports: Stata's, and those of sandwich::vcovCL with HC1.

    `absorbed` counts the group means that were already taken out of the data.
    """
    regression = through_origin(y, columns)
    plain, x, person = solve(regression), regression.x, person[regression.rows]
    people, df = int(np.count_nonzero(np.bincount(person))), len(x) - x.shape[1] - absorbed
    if plain.covariance is None or not x.size:
        return plain
    if people < 2 or df < 1:
        return replace(plain, covariance=None, note=ONE_PERSON)
    residuals = regression.y - x @ plain.coefficients
    scores = np.array([np.bincount(person, column * residuals) for column in x.T])
    covariance = scores @ scores.T * people / (people - 1) * (len(x) - 1) / df
    return replace(plain, covariance=covariance, df=lambda contrast: people - 1)


def weights(rounds: Rounds) -> list[Estimate]:
    """The overall weights. Their p is against 0, so two more terms test against Bayes' rule."""
    fit = clustered(rounds.after, predictors(rounds), rounds.person)
    found = {
        name: Estimate.of(f"grether.{name}", label, partial(fit.contrast, contrast))
        for name, (label, contrast) in WEIGHTS.items()
    }
    return [*found.values(), *(minus_one(found[name]) for name in ("prior", "signal"))]


def minus_one(weight: Estimate) -> Estimate:
    named = replace(weight, term=f"{weight.term}_minus_1", label=f"{weight.label}, minus 1")
    if weight.estimate is None:
        return named
    if weight.se is None or weight.df is None:
        return replace(named, estimate=weight.estimate - 1)
    return Estimate(named.term, named.label, **t_test(weight.estimate - 1, weight.se, weight.df), note=weight.note)


def person_weights(rounds: Rounds) -> pd.DataFrame:
    """The same regression on each person's own rounds, with ordinary standard errors."""
    columns, rows = predictors(rounds), []
    ends = np.bincount(rounds.person).cumsum()
    for name, start, end in zip(rounds.people, np.append(0, ends[:-1]), ends, strict=True):
        regression = through_origin(rounds.after[start:end], {key: each[start:end] for key, each in columns.items()})
        fit, row, notes = solve(regression), {"participant": name, "n_rounds": len(regression.y)}, []
        for term, (label, contrast) in WEIGHTS.items():
            found = Estimate.of(term, label, partial(fit.contrast, contrast))
            row |= {term: found.estimate} | {
                f"{term}_{part}": getattr(found, part) for part in ("se", "lower", "upper")
            }
            notes.append(_why_not(regression, found) if found.note else "")
        rows.append(row | {"note": next(filter(None, notes), "")})
    table = pd.DataFrame(rows)
    return table.astype({name: float for name in table if name.startswith(tuple(WEIGHTS))})


def _why_not(regression: Regression, found: Estimate) -> str:
    if not len(regression.y):
        return "no_data: None of this person's rounds has finite log odds."
    if len(regression.y) <= len(regression.names):
        return "too_few_rounds: Three weights and their intervals need four usable rounds."
    if found.estimate is None:
        return "collinear_columns: This person's priors and signals vary too little to tell the weights apart."
    return "exact_fit: The weights fit this person's answers exactly, so they have no intervals."

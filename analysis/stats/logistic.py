"""Logistic regressions of a yes-or-no outcome."""

from typing import Any

import numpy as np
from scipy.special import chdtrc, expit, xlogy

from analysis.core.results import NotEstimable

from .linear import NO_DATA, ROUNDING, Fit, Regression

MAX_STEPS = 50
SHUFFLES = 9999
SPARSE = f"sparse_cells: A cell expects under five of one outcome, so p is from {SHUFFLES:,} shuffles of the outcomes."


def solve_logistic(regression: Regression) -> Fit:
    """By Newton's method, which settles in about eight steps unless some log odds are infinite."""
    x, y = regression.x, regression.y
    _check_outcome(y)
    sign, coefficients = 2 * y - 1, np.zeros(x.shape[1])
    for _ in range(MAX_STEPS):
        missed = expit(-sign * (x @ coefficients))
        information = x.T * (missed * (1 - missed)) @ x
        if np.linalg.eigvalsh(information).min(initial=1) < ROUNDING:
            break
        step = np.linalg.solve(information, (sign * missed) @ x)
        coefficients += step
        if np.abs(x @ step).max() < 1e-7:
            return Fit(regression, coefficients, np.linalg.inv(information), lambda contrast: np.inf)
    explanation = "The predictors split the two outcomes perfectly, in some cell or range, so log odds are infinite."
    raise NotEstimable("separation", explanation)


def logistic_slope(outcome: np.ndarray, predictor: np.ndarray) -> dict[str, Any]:
    """The change in log odds per unit of the predictor, with Wald's z test. Missing predictors are left out."""
    return solve_logistic(Regression.of(outcome, {"The predictor": predictor})).contrast({"The predictor": 1})


def logistic_groups(outcome: np.ndarray, group: np.ndarray) -> dict[str, Any]:
    """The likelihood-ratio χ² of outcome ~ group against outcome ~ 1. It holds even if a group has one outcome.

    Where outcomes are rare the χ² distribution rejects about twice too often, so p is then by permutation.
    """
    _check_outcome(outcome)
    names, index = np.unique(group, return_inverse=True)
    if len(names) < 2:
        raise NotEstimable("constant_column", "Everyone is in the same cell.")
    sizes, total = np.bincount(index), int(outcome.sum())
    expected = np.outer([total, len(outcome) - total], sizes) / len(outcome)

    def deviance(yes: np.ndarray) -> np.ndarray:
        return 2 * (xlogy(yes, yes / expected[0]) + xlogy(sizes - yes, (sizes - yes) / expected[1])).sum(axis=-1)

    chi2, df = max(float(deviance(np.bincount(index, outcome))), 0), len(names) - 1
    found = {"estimate": chi2, "statistic": chi2, "df": df}
    if expected.min() >= 5:
        return found | {"p": float(chdtrc(df, chi2))}
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(sizes, total, SHUFFLES)
    return found | {"p": float((deviance(shuffled) >= chi2 - 1e-9).sum() + 1) / (SHUFFLES + 1), "note": SPARSE}


def _check_outcome(outcome: np.ndarray) -> None:
    if not len(outcome):
        raise NotEstimable(*NO_DATA)
    if outcome.all() or not outcome.any():
        raise NotEstimable("constant_column", "Everyone in this test has the same outcome.")

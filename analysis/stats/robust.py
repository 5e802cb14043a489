"""Least squares with errors that hold when variances differ and when people give several rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from .linear import Fit, Regression, solve

TOO_FEW = "too_few_people: There are no more people than coefficients, so there is no standard error."
# Keeps the solution finite for a person who is fitted exactly, whose residuals are zero.
RIDGE = 1e-7


def robust_least_squares(y: np.ndarray, predictors: Mapping[str, np.ndarray], person: np.ndarray) -> Fit:
    """The covariance sums how far the coefficients move as each person is left out. With one row each, it is HC3.

    `person` counts from 0. MacKinnon and White (1985); Bell and McCaffrey (2002).
    """
    regression = Regression.of(y, predictors)
    return solve_clustered(regression, person[regression.rows])


def solve_clustered(regression: Regression, person: np.ndarray) -> Fit:
    plain, x = solve(regression), regression.x
    if plain.covariance is None:
        return plain
    sizes = np.bincount(person)
    if (df := int(np.count_nonzero(sizes)) - x.shape[1]) < 1:
        return replace(plain, covariance=None, note=TOO_FEW)
    residuals, order = regression.y - x @ plain.coefficients, person.argsort(kind="stable")
    covariance = np.zeros_like(plain.covariance)
    for size in np.unique(sizes[sizes > 0]):
        rows = order[sizes[person[order]] == size].reshape(-1, size)
        own = x[rows].transpose(0, 2, 1)
        errors, width = residuals[rows][..., None], x.shape[1]
        # The same moves either way, from whichever system is smaller.
        if size <= width:
            moves = (own @ np.linalg.solve((1 + RIDGE) * np.eye(size) - x[rows] @ own, errors))[..., 0]
        else:
            moves = np.linalg.solve((1 + RIDGE) * np.eye(width) - own @ x[rows], own @ errors)[..., 0]
        covariance += moves.T @ moves
    return replace(plain, covariance=covariance, df=lambda contrast: df)

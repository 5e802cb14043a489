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


def solve_clustered(regression: Regression, person: np.ndarray, cell: np.ndarray | None = None) -> Fit:
    """Given each row's `cell` of people, the df are Welch's, which are few where a small cell is the noisy one."""
    plain, x = solve(regression), regression.x
    if plain.covariance is None:
        return plain
    sizes = np.bincount(person)
    if (df := int(np.count_nonzero(sizes)) - x.shape[1]) < 1:
        return replace(plain, covariance=None, note=TOO_FEW)
    residuals, order = regression.y - x @ plain.coefficients, person.argsort(kind="stable")
    cell = np.zeros(len(person), int) if cell is None else cell
    parts, people = np.zeros((cell.max() + 1, *plain.covariance.shape)), np.zeros(cell.max() + 1)
    for size in np.unique(sizes[sizes > 0]):
        rows = order[sizes[person[order]] == size].reshape(-1, size)
        own = x[rows].transpose(0, 2, 1)
        errors, width = residuals[rows][..., None], x.shape[1]
        # The same moves either way, from whichever system is smaller.
        if size <= width:
            moves = (own @ np.linalg.solve((1 + RIDGE) * np.eye(size) - x[rows] @ own, errors))[..., 0]
        else:
            moves = np.linalg.solve((1 + RIDGE) * np.eye(width) - own @ x[rows], own @ errors)[..., 0]
        for each in np.unique(cells := cell[rows[:, 0]]):
            parts[each] += moves[cells == each].T @ moves[cells == each]
            people[each] += np.count_nonzero(cells == each)

    def welch(contrast: np.ndarray) -> float:
        variances = parts @ contrast @ contrast
        doubt = (np.square(variances) / np.maximum(people - 1, 1)).sum()
        return min(df, float(variances.sum() ** 2 / doubt)) if len(parts) > 1 and doubt else df

    return replace(plain, covariance=parts.sum(axis=0), df=welch)

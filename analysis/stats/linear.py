"""Least squares, and t tests of linear contrasts. A contrast that the data can't give says why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from analysis.core.results import NotEstimable

INTERCEPT = "intercept"
# Relative to a sum of squares, and to a value itself, anything smaller is rounding error.
TOLERANCE, ROUNDING = 1e-11, 1e-13
NO_DATA = ("no_data", "Nobody has all the answers that this needs.")
NO_RESIDUAL_DF = "too_few_people: There are no more answers than coefficients, so there is no standard error."
NO_RESIDUALS = "constant_column: The outcome doesn't vary around the model, so there is no standard error."

Direction = Literal["two-sided", "greater", "less"]
Weights = Mapping[str, float] | np.ndarray
"""On the given predictors, by name or in their order."""


@dataclass(frozen=True)
class Basis:
    """Orthonormal columns that span the given ones, whatever their units and however redundant they are."""

    x: np.ndarray
    weights: np.ndarray
    """x = given @ weights"""
    scaling: np.ndarray
    """Centres the given columns, if the first is an intercept, and gives each a length of 1."""
    redundant: np.ndarray
    """The combinations of scaled columns that are zero in every row."""

    @classmethod
    def of(cls, given: np.ndarray, intercept: bool) -> "Basis":
        count, size = given.shape
        means = given.sum(axis=0) / count if intercept and count else np.zeros(size)
        means[:1] = 0
        centred = given - means
        products = centred.T @ centred
        lengths = np.sqrt(products.diagonal())
        if (constant := lengths <= np.abs(means) * (ROUNDING * count**0.5)).any():
            centred[:, constant] = products[constant] = products[:, constant] = 0
            lengths[constant] = np.maximum(np.abs(means[constant]), 1)
        scaling = np.diag(1 / lengths)
        scaling[:1] -= means / lengths
        sizes, axes = np.linalg.eigh(products / lengths / lengths[:, None])
        lost = sizes.searchsorted(TOLERANCE)
        rotation = axes[:, lost:] / np.sqrt(sizes[lost:])
        return cls(centred @ (rotation / lengths[:, None]), scaling @ rotation, scaling, axes[:, :lost])

    def determines(self, contrast: np.ndarray) -> bool:
        if not self.redundant.size:
            return True
        scaled = contrast @ self.scaling
        return bool(np.linalg.norm(scaled @ self.redundant) <= 1e-7 * np.linalg.norm(scaled))


@dataclass(frozen=True)
class Regression:
    """The complete rows of a regression. Predictors may be redundant: `x` holds them in a basis that is not."""

    names: list[str]
    rows: np.ndarray
    """Which of the given rows are complete."""
    given: np.ndarray
    basis: Basis
    y: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, predictors: Mapping[str, np.ndarray]) -> "Regression":
        table = np.array([np.ones(len(y)), *predictors.values(), y])
        rows = ~np.isnan(table).any(axis=0)
        table = table if rows.all() else table.compress(rows, axis=1)
        given = table[:-1].T
        return cls([INTERCEPT, *predictors], rows, given, Basis.of(given, intercept=True), table[-1])

    @property
    def x(self) -> np.ndarray:
        return self.basis.x

    def in_basis(self, weights: Weights) -> np.ndarray:
        """Raises NotEstimable if the contrast rests on a predictor that can't be told from the others."""
        count, size = self.given.shape
        if not count:
            raise NotEstimable(*NO_DATA)
        if isinstance(weights, np.ndarray):
            contrast = weights
        else:
            contrast = np.zeros(size)
            contrast[[self.names.index(name) for name in weights]] = list(weights.values())
        if self.basis.determines(contrast):
            return contrast @ self.basis.weights
        if count < size:
            raise NotEstimable("too_few_people", f"{size} coefficients need more complete answers than {count}.")
        involved = np.flatnonzero(np.abs(self.basis.redundant).max(axis=1) > 1e-6)
        for column in involved:
            values = self.given[:, column]
            if self.names[column] != INTERCEPT and np.ptp(values) <= TOLERANCE * abs(values[0]):
                raise NotEstimable("constant_column", f"{self.names[column]} is the same for everyone.")
        names = ", ".join(dict.fromkeys(self.names[column] for column in involved))
        raise NotEstimable("collinear_columns", f"The effects of {names} can't be told apart.")


@dataclass(frozen=True)
class Fit:
    regression: Regression
    coefficients: np.ndarray
    """Of `regression.x`."""
    covariance: np.ndarray | None
    """None if the data give no standard errors, and then `note` says why."""
    df: Callable[[np.ndarray], float]
    """Of a contrast of the coefficients. It is infinite in a logistic model."""
    note: str = ""
    residual_sd: float | None = None
    random: tuple[np.ndarray, ...] = ()
    """The covariance matrix of each random term."""
    spent_df: int = 0
    """Coefficients that the covariance doesn't allow for. A contrast's variance is raised by 1 + spent_df / df."""

    def contrast(self, weights: Weights, direction: Direction = "two-sided") -> dict[str, Any]:
        """The fields of an Estimate for the weighted sum of the coefficients."""
        contrast = self.regression.in_basis(weights)
        estimate = float(contrast @ self.coefficients)
        if self.covariance is None:
            return {"estimate": round(estimate, 12) + 0.0, "note": self.note}
        variance = contrast @ self.covariance @ contrast
        # With clustered errors, one cell's answers may all be the same.
        if variance <= ROUNDING * self.covariance.trace() * (contrast @ contrast):
            return {"estimate": round(estimate, 12) + 0.0, "note": NO_RESIDUALS}
        df = self.df(contrast)
        se = (variance * (1 + self.spent_df / df)) ** 0.5
        return t_test(estimate, se, df, direction) | {"note": self.note}

    def joint_test(self, hypothesis: np.ndarray) -> dict[str, Any]:
        """That each row's contrast is zero: F, or Wald's chi-square in a logistic model.

        The denominator's df pool those of independent contrasts, as in lmerTest (Fai and Cornelius, 1996).
        """
        contrasts = np.array([self.regression.in_basis(row) for row in hypothesis])
        if self.covariance is None:
            return {"note": self.note}
        variances, axes = np.linalg.eigh(contrasts @ self.covariance @ contrasts.T)
        if variances[0] <= ROUNDING * variances[-1]:
            raise NotEstimable("too_few_people", "Too few people vary to test all parts of this effect.")
        contrasts, count = axes.T @ contrasts, len(contrasts)
        statistic = float((np.square(contrasts @ self.coefficients) / variances).sum())
        each = np.array([self.df(contrast) for contrast in contrasts], float)
        if np.isinf(each[0]):
            df, p = None, chdtrc(count, statistic)
        else:
            df = float(each[0] if np.ptp(each) < 1e-8 else 2 if each.min() <= 2 else 2 + 1 / np.mean(1 / (each - 2)))
            statistic /= count * (1 + self.spent_df / df)
            p = fdtrc(count, df, statistic)
        return {"estimate": statistic, "statistic": statistic, "df": df, "p": float(p), "note": self.note}


def least_squares(y: np.ndarray, predictors: Mapping[str, np.ndarray]) -> Fit:
    """y on an intercept and the predictors, leaving out rows with a missing value."""
    return solve(Regression.of(y, predictors))


def solve(regression: Regression) -> Fit:
    x, y = regression.x, regression.y
    coefficients, df = y @ x, len(y) - x.shape[1]
    squares = np.square(y - x @ coefficients).sum()
    note = _why_no_error(squares, df, y)
    covariance = None if note else np.eye(x.shape[1]) * squares / df
    return Fit(
        regression, coefficients, covariance, lambda contrast: df, note, float(squares / df) ** 0.5 if df else None
    )


def cell_means(y: np.ndarray, cell: np.ndarray, cells: int) -> list[dict[str, Any] | None]:
    """Each cell's mean against zero, with the pooled variance, as in y ~ 0 + cell. An empty cell gives None.

    `cell` counts from 0. There is no design matrix, so thousands of cells cost no more than two.
    """
    y, cell = y[~np.isnan(y)], cell[~np.isnan(y)]
    sizes = np.bincount(cell, minlength=cells)
    means = np.bincount(cell, y, cells) / np.maximum(sizes, 1)
    squares, df = np.square(y - means[cell]).sum(), len(y) - int(np.count_nonzero(sizes))
    note = _why_no_error(squares, df, y)

    def test(mean: float, size: int) -> dict[str, Any]:
        return {"estimate": mean, "note": note} if note else t_test(mean, (squares / df / size) ** 0.5, df)

    return [test(mean, size) if size else None for mean, size in zip(means.tolist(), sizes.tolist(), strict=True)]


def _why_no_error(squares: float, df: int, y: np.ndarray) -> str:
    if df < 1:
        return NO_RESIDUAL_DF
    if squares > TOLERANCE * (total := y @ y):
        return ""
    # An outcome far from zero is judged by its spread.
    return NO_RESIDUALS if squares <= TOLERANCE * (len(y) * y.var() + ROUNDING * total) else ""


def t_test(estimate: float, se: float, df: float, direction: Direction = "two-sided") -> dict[str, Any]:
    """With infinite df it is a z test. The 95% interval is two-sided, whatever the direction."""
    statistic, margin = estimate / se, stdtrit(df, 0.975) * se
    tails, beyond = {"two-sided": (2, -abs(statistic)), "greater": (1, -statistic), "less": (1, statistic)}[direction]
    p, lower, upper = tails * stdtr(df, beyond), estimate - margin, estimate + margin
    found = {"estimate": estimate, "se": se, "df": df, "statistic": statistic, "p": p, "lower": lower, "upper": upper}
    return {name: float(value) for name, value in found.items() if name != "df" or df != np.inf}


def holm(p: list[float]) -> list[float]:
    """Holm's (1979) step-down adjustment, in the order given."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted.tolist()

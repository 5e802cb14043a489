"""Linear mixed models by REML, with Satterthwaite's degrees of freedom as lmerTest gives them.

The search starts from Rao's (1971) MINQUE, which is already the answer in a balanced design, and goes on by Newton's
method with exact derivatives. The last Hessian then gives the degrees of freedom.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .equations import CrossProducts, Equations
from .linear import INTERCEPT, Fit, Regression, solve
from .random_effects import BOUNDARY, NO_CONVERGENCE, RandomEffects, RandomTerm

MAX_STEPS, MAX_HALVINGS = 100, 20
# What Newton's step may still promise to take off the deviance: to stop, and to accept once rounding stops progress.
SETTLED, CLOSE = 1e-10, 1e-5
# A smaller share of the outcome's variance left in the residuals counts as none.
NO_RESIDUAL = 1e-9
NO_VARIANCE_WITHIN = "boundary_fit: Nothing varies within people beyond the model, so there is no standard error."
UNIDENTIFIED = (
    "too_few_people: A random effect can't be told apart from the residuals or from a predictor, so there is no test. "
    "A random slope needs repeated rows in each condition, and a condition needs several people or items."
)
# With only a random intercept, the notes can be plainer.
ABOUT_PEOPLE = {
    BOUNDARY: "boundary_fit: The variance between people is estimated as zero, so their trials count as independent.",
    UNIDENTIFIED: "too_few_people: The variances within and between people can't be told apart, so there is no test.",
}


@dataclass(frozen=True)
class OutcomeSums:
    """Cross-products of least squares' residuals, scaled to a sum of squares of 1."""

    first: np.ndarray
    dense: np.ndarray
    df: int


class Point:
    """The restricted deviance at one factor, with the residual variance profiled out."""

    def __init__(self, equations: Equations, outcome: OutcomeSums) -> None:
        self.equations, self.outcome, self.random = equations, outcome, equations.random
        self.solution = found = equations.solve(outcome.first, outcome.dense)
        self.squares = max(1 - found.first.ravel() @ outcome.first - found.dense @ outcome.dense, NO_RESIDUAL / 2)
        self.deviance = equations.log_determinant + outcome.df * np.log(self.squares)

    def at(self, factor: np.ndarray) -> "Point":
        return Point(Equations(self.equations.products, factor), self.outcome)

    @cached_property
    def explained(self) -> np.ndarray:
        """How fast the log of the sum of squares falls with each entry of ΛΛ'."""
        return self.random.products(self.solution.scores, self.solution.scores) / self.squares


class Curvature:
    """The deviance's first two derivatives by the factor's lower triangle.

    The triangle is taken along each term's principal axes, largest first, which keeps it well determined even as
    variances reach zero.
    """

    def __init__(self, point: Point) -> None:
        random, equations, df = point.random, point.equations, point.outcome.df
        axes, spreads = _principal_axes(random, equations.factor @ equations.factor.T)
        self.factor, (rows, columns) = axes * np.sqrt(spreads.clip(0)), random.entries
        self.moves = axes.T[rows, :, None] * np.eye(random.size)[columns, None, :]
        """The change in the factor with each parameter."""
        self.changes = changes = _symmetric(self.moves @ self.factor.T)
        """The same for ΛΛ'."""
        slope = equations.traces - df * point.explained
        second = 2 * df / point.squares * equations.double_squares(point.solution.scores) - equations.double_traces
        self.explained = changes @ point.explained.ravel()
        hessian = changes @ second.reshape(random.size**2, -1) @ changes.T
        hessian += 2 * (axes.T @ slope @ axes)[rows[:, None], rows] * (columns[:, None] == columns)
        hessian -= df * np.outer(self.explained, self.explained)
        # Parameters are scaled by their term's spread, so that a huge variance doesn't pass for a flat direction.
        scales = np.sqrt(1 + spreads.clip(0))[rows]
        self.sizes, directions = np.linalg.eigh(hessian * np.outer(scales, scales))
        self.directions = scales[:, None] * directions
        self.flat = 1e-9 * max(self.sizes[-1], 1)
        self.gradient = changes @ slope.ravel() @ self.directions

    def step(self) -> tuple[np.ndarray, float]:
        """Newton's step in the factor, turned downhill where the deviance curves down, and the gain it promises."""
        lengths = -self.gradient / np.maximum(np.abs(self.sizes), self.flat)
        saddle = self.sizes < -1e3 * self.flat
        lengths[saddle] = np.copysign(np.maximum(np.abs(lengths[saddle]), 0.02), lengths[saddle])
        lengths = lengths.clip(-1, 1)
        gain = -lengths @ self.gradient - np.square(lengths[saddle]) @ self.sizes[saddle]
        return np.einsum("j,jab->ab", self.directions @ lengths, self.moves), float(gain)

    def uncertainty(self, change: np.ndarray) -> float:
        """Half the sampling variance of a function of the parameters with this gradient."""
        curved = self.sizes > self.flat
        return float(np.square(change @ self.directions[:, curved]) @ (1 / self.sizes[curved]))


class LinearMixed:
    """All that doesn't depend on the outcome, so that new outcomes are quick to fit."""

    def __init__(self, x: np.ndarray, random: RandomEffects) -> None:
        self.random, self.df = random, len(x) - x.shape[1]
        self.start = start = Equations(CrossProducts.of(random, x, np.ones(len(x))), np.eye(random.size))
        identity, (rows, columns) = np.eye(random.size), random.entries
        self.units = units = _symmetric(identity[rows, :, None] * identity[columns, None, :])
        # The expected information about a multiple of the whole covariance, and about each entry of ΛΛ'.
        information = np.empty((len(units) + 1,) * 2)
        information[0] = information[:, 0] = [self.df, *units @ start.traces.ravel()]
        information[1:, 1:] = units @ start.double_traces.reshape(random.size**2, -1) @ units.T
        sizes, axes = np.linalg.eigh(information)
        known = sizes > 1e-10 * sizes[-1]
        self.minque = axes[:, known] / sizes[known] @ axes[:, known].T
        self.identified = not any(map(self._matters, axes.T[~known]))

    def _matters(self, unknown: np.ndarray) -> bool:
        """Whether variances that fit equally well would give other standard errors or another residual variance."""
        change = (unknown[1:] @ self.units).reshape(self.random.size, -1)
        moved = sum(
            np.einsum("iap,iaq->pq", loadings, change[grouping.effects, grouping.effects] @ loadings)
            for grouping, loadings in zip(self.random.groupings, self.start.loadings, strict=True)
        )
        return bool(abs(unknown[0]) > 1e-5 or np.abs(moved).max() > 1e-5 * self.start.fixed_covariance.max())

    def solve(self, regression: Regression) -> Fit:
        plain, random = solve(regression), self.random
        if plain.covariance is None:
            return plain
        if not self.identified:
            return replace(plain, covariance=None, note=UNIDENTIFIED, residual_sd=None)
        residuals = regression.y - regression.x @ plain.coefficients
        residuals /= (scale := float(np.linalg.norm(residuals)))
        dense = np.append(random.rest.sums(residuals), residuals @ regression.x)
        point, curvature, problem = _search(
            self._first_guess(OutcomeSums(random.first.sums(residuals), dense, self.df))
        )
        coefficients = plain.coefficients + scale * point.solution.dense[random.rest.width :]
        if problem:
            return replace(plain, coefficients=coefficients, covariance=None, note=problem, residual_sd=None)
        equations, sd = point.equations, scale * float(point.squares / self.df) ** 0.5

        def df(contrast: np.ndarray) -> float:
            """2 var² / Var(var), by the delta method."""
            loadings = [each @ contrast for each in equations.loadings]
            change = curvature.changes @ random.products(loadings, loadings).ravel()
            change = change / (contrast @ equations.fixed_covariance @ contrast) - curvature.explained
            return 1 / (1 / self.df + curvature.uncertainty(change))

        covariance, note = sd**2 * equations.fixed_covariance, random.note(equations.factor)
        return Fit(regression, coefficients, covariance, df, note, sd, random.covariances(sd * equations.factor))

    def _first_guess(self, outcome: OutcomeSums) -> Point:
        start = Point(self.start, outcome)
        multiple, *entries = self.minque @ [1, *self.units @ start.explained.ravel()]
        if multiple * self.df < 1e-6:
            return start
        variance = np.eye(self.random.size) + (entries @ self.units).reshape(self.random.size, -1) / multiple
        axes, spreads = _principal_axes(self.random, variance)
        guess = start.at(axes * np.sqrt(spreads.clip(1e-4)))  # At exactly zero, no gradient would lead away.
        return guess if guess.deviance < start.deviance else start


def _search(point: Point) -> tuple[Point, Curvature, str]:
    """The best point, and a note if it gives no standard errors."""
    for steps in range(MAX_STEPS + 1):
        curvature = Curvature(point)
        if point.squares < NO_RESIDUAL:
            return point, curvature, NO_VARIANCE_WITHIN
        step, gain = curvature.step()
        if gain < SETTLED or steps == MAX_STEPS:
            break
        better = _downhill(point, curvature.factor, step, 1 if gain < CLOSE else MAX_HALVINGS)
        if better is None:
            break
        point = better
    if gain < CLOSE:
        return point, curvature, ""
    return point, curvature, NO_VARIANCE_WITHIN if point.squares < NO_RESIDUAL**0.5 else NO_CONVERGENCE


def _downhill(point: Point, factor: np.ndarray, step: np.ndarray, tries: int) -> Point | None:
    for halvings in range(tries):
        try:
            tried = point.at(factor + step / 2**halvings)
        except np.linalg.LinAlgError:
            continue
        if tried.deviance < point.deviance:
            return tried
    return None


def _principal_axes(random: RandomEffects, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each term's eigenvectors and eigenvalues, largest first."""
    axes, spreads = np.eye(random.size), variance.diagonal().copy()
    for block in random.blocks:
        if block.stop - block.start > 1:
            sizes, vectors = np.linalg.eigh(variance[block, block])
            axes[block, block], spreads[block] = vectors[:, ::-1], sizes[::-1]
    return axes, spreads


def _symmetric(matrices: np.ndarray) -> np.ndarray:
    """Each matrix plus its transpose, as a row."""
    return (matrices + matrices.transpose(0, 2, 1)).reshape(len(matrices), -1)


def random_intercept(y: np.ndarray, predictors: Mapping[str, np.ndarray], person: np.ndarray) -> Fit:
    """y ~ predictors + (1 | person), where `person` counts from 0. With one row each, this is least squares."""
    regression = Regression.of(y, predictors)
    person = person[regression.rows]
    if (rows := np.bincount(person)).max(initial=0) <= 1:
        return solve(regression)
    if rows.max() == len(person):
        return replace(solve(regression), covariance=None, note=ABOUT_PEOPLE[UNIDENTIFIED])
    term = RandomTerm("person", (np.cumsum(rows > 0) - 1)[person], [INTERCEPT], np.ones((len(person), 1)))
    fit = LinearMixed(regression.x, RandomEffects([term])).solve(regression)
    return replace(fit, note=ABOUT_PEOPLE.get(fit.note, fit.note))

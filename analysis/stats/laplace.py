"""Logistic mixed models by Laplace's approximation, as glmer fits them."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from analysis.core.results import NotEstimable

from .equations import CrossProducts, Equations
from .linear import Fit, Regression
from .logistic import solve_logistic
from .random_effects import NO_CONVERGENCE, RandomEffects

MAX_STEPS = 100
# Log odds that vary more than this mean that nearly everyone always gives the same answer.
MAX_SPREAD = 10
DIFFERENCE = 1e-5


class Deviance:
    """Its parameters are the factor's free entries and then the fixed effects."""

    def __init__(self, x: np.ndarray, y: np.ndarray, random: RandomEffects) -> None:
        self.x, self.y, self.random = x, y, random
        self.free = random.entries.shape[1]
        self.last = np.zeros(len(y))
        """With b = ΛΛ'Z' last as the random effects. Each search for their mode starts from the one before."""

    def factor(self, parameters: np.ndarray) -> np.ndarray:
        factor = np.zeros((self.random.size,) * 2)
        factor[tuple(self.random.entries)] = parameters[: self.free]
        return factor

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The deviance and its gradient, which allows for the mode and the weights moving with the parameters."""
        random, factor = self.random, self.factor(parameters)
        penalised, chance, equations = self._mode(self.x @ parameters[self.free :], factor)
        weights, residuals = chance * (1 - chance), self.y - chance
        pull = equations.row_variances() * weights * (1 - 2 * chance)
        pull -= weights * self._smoothed(equations, pull)
        moved = random.products(self._sums(pull - residuals), self._sums(residuals))
        by_factor = (2 * equations.traces + moved + moved.T) @ factor
        gradient = np.append(by_factor[tuple(random.entries)], (pull - 2 * residuals) @ self.x)
        return penalised + equations.log_determinant, gradient

    def _sums(self, rows: np.ndarray) -> list[np.ndarray]:
        random = self.random
        return random.split(random.groupings[0].by_level(random.first.sums(rows)), random.rest.sums(rows))

    def _smoothed(self, equations: Equations, rows: np.ndarray) -> np.ndarray:
        first, rest = self.random.first, self.random.rest
        solution = equations.solve(first.sums(rows), rest.sums(rows))
        return first.times(solution.first) + rest.times(solution.dense)

    def _spread(self, rows: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """ZΛΛ'Z' rows"""
        random, variance = self.random, factor @ factor.T
        sums = zip(random.groupings, self._sums(rows), strict=True)
        first, *rest = ((own @ variance[each.effects, each.effects]).ravel() for each, own in sums)
        return random.first.times(first) + random.rest.times(np.concatenate([[], *rest]))

    def _mode(self, fixed: np.ndarray, factor: np.ndarray) -> tuple[float, np.ndarray, Equations]:
        """Newton's method for the likeliest random effects. Gives the penalised deviance there, and the chances."""

        def penalised(rows: np.ndarray, effects: np.ndarray) -> float:
            return float(2 * np.logaddexp(0, (1 - 2 * self.y) * (fixed + effects)).sum() + rows @ effects)

        rows, effects = self.last, self._spread(self.last, factor)
        if penalised(rows, effects) > penalised(0 * rows, 0 * effects):
            rows, effects = 0 * rows, 0 * effects
        for _ in range(MAX_STEPS):
            chance, value = expit(fixed + effects), penalised(rows, effects)
            weights = chance * (1 - chance)
            equations = Equations(CrossProducts.of(self.random, self.x[:, :0], weights), factor)
            gap = self.y - chance - rows
            move = self._smoothed(equations, gap)
            if np.abs(move).max() < 1e-9:
                break
            step = gap - weights * move
            while penalised(rows + step, effects + move) > value + 1e-7:
                step, move = step / 2, move / 2
            rows, effects = rows + step, effects + move
        self.last = rows
        return value, chance, equations


def solve_laplace(regression: Regression, random: RandomEffects) -> Fit:
    """Standard errors come from the Hessian of all parameters, so they allow for the variances being estimates."""
    plain, scale = solve_logistic(regression), len(regression.y) ** 0.5
    deviance, (rows, columns) = Deviance(regression.x * scale, regression.y, random), random.entries
    start = np.append(np.where(rows == columns, 0.7, 0), plain.coefficients / scale)
    first_steps = np.eye(len(start)) / (2 * random.groupings[0].levels)
    best = minimize(deviance, start, jac=True, method="BFGS", options={"gtol": 1e-5, "hess_inv0": first_steps}).x
    factor, fixed = deviance.factor(best), slice(deviance.free, None)
    if np.linalg.norm(factor, 2) > MAX_SPREAD:
        raise NotEstimable(
            "separation", "Nearly every person or item always has the same outcome, so odds are infinite."
        )
    gradient = deviance(best)[1]
    hessian = np.array([deviance(best + step)[1] - gradient for step in DIFFERENCE * np.eye(len(best))]) / DIFFERENCE
    sizes, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    curved = sizes > 1e-3  # Variances that the data can't tell apart leave flat directions.
    covariance = 2 * axes[:, curved] / sizes[curved] @ axes[:, curved].T
    fit = replace(plain, coefficients=best[fixed] * scale)
    if sizes[0] < -0.05 or gradient @ covariance @ gradient > 1e-4 or np.abs(axes[fixed, ~curved]).max(initial=0) > 0.1:
        return replace(fit, covariance=None, note=NO_CONVERGENCE)
    covariance = covariance[fixed, fixed] * scale**2
    return replace(fit, covariance=covariance, note=random.note(factor), random=random.covariances(factor))

"""Fractional logistic regression (Papke and Wooldridge, 1996), with errors for samples of both events and people.

The variance is a jackknife over events, plus clustering by person, less the part that both count (Cameron, Gelbach
and Miller, 2011).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import fdtrc

from analysis.core.results import NotEstimable
from analysis.stats.linear import t_test

from .scales import expit, log_odds

# The variance of people's weights over the dispersion of their answers, as in Powell's data. It affects power alone.
WEIGHT_VARIANCE = 1.5
MOST_STEPS, TOLERANCE = 12, 2e-3
# A term of f may rest on one event alone. This ridge lets that event be left out, and shrinks nothing else.
RIDGE = 1e-7


NO_NOISE = "constant_column: A rule that is blind to valence gives every answer, so there is nothing to test."


@dataclass(frozen=True)
class Coefficients:
    """Each table has a column for each of `values`, and is 0 for the events and people that had no part in it."""

    values: np.ndarray
    by_event: np.ndarray
    """How far the values move when each event is left out."""
    by_person: np.ndarray
    """Each person's summed influence."""
    by_trial: np.ndarray
    """The cross-products of the trials' influences."""
    kinds: np.ndarray
    """Each event's group, such as its valence. A small group leaves few degrees of freedom."""
    is_exact: bool = False

    @classmethod
    def joined(cls, fits: Sequence["Coefficients"]) -> "Coefficients":
        """Of fits to separate trials, which may share events and people."""
        by_event, by_person = (np.hstack([getattr(each, name) for each in fits]) for name in ("by_event", "by_person"))
        values, by_trial = np.concatenate([each.values for each in fits]), block_diag(*(f.by_trial for f in fits))
        return cls(values, by_event, by_person, by_trial, fits[0].kinds, all(each.is_exact for each in fits))

    def contrast(self, weights: Sequence[float] | np.ndarray) -> dict[str, Any]:
        """The fields of an Estimate, for a weighted sum of the values."""
        estimate = float(self.values @ weights)
        if self.is_exact:
            return {"estimate": round(estimate, 3) + 0.0, "note": NO_NOISE}
        return t_test(estimate, *self._error(np.asarray(weights, float)))

    def test(self, contrasts: np.ndarray) -> dict[str, Any]:
        """Whether all these rows of weights give 0. Hotelling's correction allows for a covariance from few events."""
        if self.is_exact:
            raise NotEstimable(*NO_NOISE.split(": "))
        rows = np.linalg.qr(contrasts.T)[0]
        covariance = self.by_event.T @ self.by_event + self.by_person.T @ self.by_person - self.by_trial
        axes = (rows @ np.linalg.eigh(rows.T @ covariance @ rows)[1]).T
        se, each_df = np.array([self._error(axis) for axis in axes]).T
        count, df = len(axes), each_df.mean()
        if (left := df - count + 1) < 1:
            raise NotEstimable("too_few_events", "There are too few events to compare so many levels.")
        f = float(np.square(axes @ self.values / se).mean() * left / df)
        return {"estimate": f, "statistic": f, "df": float(left), "p": float(fdtrc(count, left, f))}

    def _error(self, weights: np.ndarray) -> tuple[float, float]:
        """The standard error, and Satterthwaite's degrees of freedom from the groups of events and the people."""
        in_events, in_people = (each[:, weights != 0] != 0 for each in (self.by_event, self.by_person))
        events, people = in_events.any(axis=1), in_people.any(axis=1)
        moves, own = self.by_event[events] @ weights, self.by_person[people] @ weights
        squares = np.square(moves - moves.mean()) * (len(moves) - 1) / len(moves)
        groups = _groups(in_people[people], np.zeros(len(own), int))
        freedom = np.maximum(np.bincount(groups) - 1, 1)
        by_group = np.bincount(groups, own**2) * (freedom + 1) / freedom
        by_event, by_person = squares.sum(), by_group.sum()
        variance = max(by_event + by_person - weights @ self.by_trial @ weights, by_event, by_person)
        kinds = _groups(in_events[events], self.kinds[events])
        parts = np.concatenate([np.bincount(kinds, squares), (variance - by_event) * by_group / by_person])
        counts = np.concatenate([np.maximum(np.bincount(kinds) - 1, 1), freedom])
        return variance**0.5, min(variance**2 / (parts**2 / counts).sum(), len(moves) - 1, len(own) - 1)


def _groups(took_part: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """The kinds, split by the fit that each took part in, unless some took part in several."""
    level = took_part.argmax(axis=1) if took_part.sum(axis=1).max() == 1 else 0
    return np.unique(kinds * took_part.shape[1] + level, return_inverse=True)[1]


@dataclass(frozen=True)
class Problem:
    """The least-squares problem that a fit ends on. Its first columns are the ones that are tested."""

    x: np.ndarray
    y: np.ndarray
    tested: int

    @classmethod
    def of(
        cls,
        y: np.ndarray,
        tested: list[np.ndarray],
        others: list[np.ndarray],
        evidence: np.ndarray,
        person: np.ndarray,
        offset: Any = 0,
    ) -> "Problem":
        """logit E[y] = offset + the terms + each person's own weight on `evidence`, shrunk toward zero."""
        terms = np.column_stack([*tested, _without_repeats(others)] if others else tested)
        return cls(*_linearised(terms, y, evidence, person, offset), len(tested))

    def solve(self, person: np.ndarray, event: np.ndarray, people: int, kinds: np.ndarray) -> "Solution":
        x, count = self.x, self.tested
        information = x.T @ x + RIDGE * np.eye(x.shape[1])
        inverse = np.linalg.inv(information)
        coefficients, influence = inverse @ (self.y @ x), x @ inverse[:, :count]
        residuals, moves = self.y - x @ coefficients, np.zeros((len(kinds), count))
        for rows in np.split(np.argsort(event, kind="stable"), np.cumsum(np.bincount(event))[:-1]):
            if len(own := x[rows]):
                moves[event[rows[0]]] = np.linalg.solve(information - own.T @ own, residuals[rows] @ own)[:count]
        by_trial = influence * residuals[:, None]
        by_person = np.column_stack([np.bincount(person, each, people) for each in by_trial.T])
        is_exact = np.abs(residuals).max() < 1e-4
        found = Coefficients(coefficients[:count], moves, by_person, by_trial.T @ by_trial, kinds, is_exact)
        shares = np.bincount(event, influence[:, 0] ** 2, len(kinds)) / inverse[0, 0]
        own_values = np.bincount(event, by_trial[:, 0], len(kinds)) / np.where(shares > 0, shares, np.nan)
        is_confounded = (inverse.diagonal() * information.diagonal())[:count].max() > 1e4
        return Solution(found, is_confounded, coefficients[0] + own_values, shares)


@dataclass(frozen=True)
class Solution:
    coefficients: Coefficients
    is_confounded: bool
    """Whether the other terms all but repeat a tested one."""
    own_values: np.ndarray
    """What each event says of the first coefficient."""
    shares: np.ndarray
    """The share that each event has in it."""


def _without_repeats(terms: list[np.ndarray]) -> np.ndarray:
    """An orthogonal basis for the terms. Many repeat each other, and would leave the last digits to rounding."""
    table = np.column_stack(terms)
    sizes, axes = np.linalg.eigh(table.T @ table)
    kept = sizes > 1e-10 * sizes[-1]
    return table @ (axes[:, kept] * np.sqrt(len(table) / sizes[kept]))


def _linearised(
    terms: np.ndarray, y: np.ndarray, evidence: np.ndarray, person: np.ndarray, offset: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares problem that the fit ends on, with people's own weights taken out."""
    by_person = sparse.csr_array((np.ones(len(y)), (person, np.arange(len(y)))))
    logit, ridge, earlier = log_odds(10 + 80 * y), RIDGE * np.eye(terms.shape[1]), np.inf
    for step in range(MOST_STEPS):
        mean = expit(logit)
        root = np.sqrt(mean * (1 - mean))
        x, target, slope = terms * root[:, None], root * (logit - offset) + (y - mean) / root, root * evidence
        sizes, person_x, person_y = by_person @ slope**2, (by_person * slope) @ x, by_person @ (slope * target)
        shrunk = 1 / (sizes + 1 / WEIGHT_VARIANCE)
        information = x.T @ x - (person_x.T * shrunk) @ person_x + ridge
        coefficients = np.linalg.solve(information, target @ x - (shrunk * person_y) @ person_x)
        weights = shrunk * (person_y - person_x @ coefficients)
        logit = (offset + terms @ coefficients + weights[person] * evidence).clip(-6, 6)
        if abs(coefficients[0] - earlier) < TOLERANCE and step > 1:
            break
        earlier = coefficients[0]
    taken = slope * ((1 - (1 + WEIGHT_VARIANCE * sizes) ** -0.5) / np.maximum(sizes, 1e-12))[person]
    return x - taken[:, None] * person_x[person], target - taken * person_y[person]

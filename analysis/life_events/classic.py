"""The classic analysis of Sharot, Korn and Dolan (2011): each person's updates after good news and after bad."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.results import NotEstimable
from analysis.stats.linear import INTERCEPT, least_squares

from .scales import signs_of

FEWEST_FOR_A_SLOPE = 3
ONE_KIND = "one_kind_of_news: Nobody had enough trials with both good and bad news."


@dataclass(frozen=True)
class News:
    """Each method gives two rows, for good news and for bad, with a column per person. Ties are dropped."""

    people: pd.Index
    rows: np.ndarray
    """Which trials brought news."""
    cell: np.ndarray
    """For each of those, its place among the two rows."""
    error: np.ndarray
    """The base rate minus the answer that it is compared with, in points."""
    before: np.ndarray

    @classmethod
    def of(cls, trials: pd.DataFrame, reference: str, signs: np.ndarray | None = None) -> "News":
        """`signs` says which way is good on each trial, if not by its valence."""
        person, people = pd.factorize(trials["participant"])
        error = trials["base_rate"].to_numpy(float) - trials[reference].to_numpy(float)
        goodness = error * (signs_of(trials["valence"]) if signs is None else signs)
        rows, cell = goodness != 0, person + len(people) * (goodness < 0)
        return cls(people, rows, cell[rows], error[rows], trials["risk_before"].to_numpy(float)[rows])

    def means(self, values: np.ndarray) -> np.ndarray:
        """Of a value for every trial, which may be missing."""
        return self._means(values[self.rows])

    def updates(self, after: np.ndarray) -> np.ndarray:
        """Mean points moved in the direction of the news."""
        return self._means(self._moves(after))

    def errors(self) -> np.ndarray:
        return self._means(np.abs(self.error))

    def learning(self, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slope of the update on the size of the estimation error, and their correlation."""
        x, y = (each - self._means(each).ravel()[self.cell] for each in (np.abs(self.error), self._moves(after)))
        xx, yy, xy = self._means(x * x), self._means(y * y), self._means(x * y)
        counts = np.bincount(self.cell, minlength=xx.size).reshape(xx.shape)
        xx = np.where((counts >= FEWEST_FOR_A_SLOPE) & (xx > 1e-9), xx, np.nan)
        return xy / xx, xy / np.sqrt(xx * np.where(yy > 1e-9, yy, np.nan))

    def asymmetries(self, after: np.ndarray) -> dict[str, dict[str, Any]]:
        """The tests that papers report, by what follows `classic` in their terms."""
        updates = self.updates(after)
        return {
            "": mean_test(updates),
            ".controlled": mean_test(updates, self.errors()),
            ".learning_rate": mean_test(self.learning(after)[0]),
        }

    def _moves(self, after: np.ndarray) -> np.ndarray:
        return np.sign(self.error) * (after[self.rows] - self.before)

    def _means(self, values: np.ndarray) -> np.ndarray:
        known, size = ~np.isnan(values), 2 * len(self.people)
        sums, counts = np.bincount(self.cell[known], values[known], size), np.bincount(self.cell[known], None, size)
        return (sums / np.where(counts, counts, np.nan)).reshape(2, -1)


def mean_test(scores: np.ndarray, *controls: np.ndarray, weights: tuple[int, int] = (1, -1)) -> dict[str, Any]:
    """Of good minus bad, or other weights, in people who had both. It is taken where each control's two rows agree."""
    gaps = np.array([weights @ scores, *(good - bad for good, bad in controls)])
    outcome, *others = gaps[:, ~np.isnan(gaps).any(axis=0)]
    if not len(outcome):
        return {"note": ONE_KIND}
    predictors = {f"control {number}": each for number, each in enumerate(others) if each.any()}
    try:
        return least_squares(outcome, predictors).contrast({INTERCEPT: 1})
    except NotEstimable as reason:
        return {"note": str(reason)}

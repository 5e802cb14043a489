"""Sample sizes by formula. The power of each test is that of a noncentral t or F."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy  # It loads `stats` and `optimize` on first use, and they are slow to import.

from experiments.errors import CredenceError

MOST_PER_GROUP = 10_000_000
MOST_CELLS_FOR_HOLM = 60
ACROSS_CELLS = {
    "each": "One cell, unadjusted",
    "each_holm": "One cell, after Holm adjustment",
    "all": "Every cell at once, unadjusted",
    "all_holm": "Every cell at once, after Holm adjustment",
}


def rejection_chance(noncentrality: float, df: float, alpha: Any, df_effect: int = 1, one_sided: bool = False) -> Any:
    """Of a t test, whose squared noncentrality is given, or of an F test."""
    if one_sided:
        return scipy.stats.nct.sf(scipy.stats.t.isf(alpha, df), df, min(noncentrality, 1e4) ** 0.5)
    if df_effect > 1:
        return scipy.stats.ncf.sf(scipy.stats.f.isf(alpha, df_effect, df), df_effect, df, noncentrality)
    return scipy.stats.ncf.sf(scipy.stats.t.isf(alpha / 2, df) ** 2, 1, df, noncentrality)


@dataclass(frozen=True)
class Formula:
    """A test on `groups` groups of n people each."""

    kind: Literal["paired", "two_groups", "interaction", "crossed", "between", "within"]
    description: str
    groups: int = 1
    coefficients: int = 1

    @classmethod
    def two_groups(cls, description: str) -> "Formula":
        return cls("two_groups", description, groups=2)

    @property
    def effect(self) -> tuple[str, float]:
        """The measure of effect size, and the paper's small-to-medium value."""
        return ("f²", 0.03) if self.kind == "interaction" else ("d", 0.3)

    def power(self, n: float, effect: float, alpha: Any) -> Any:
        if self.kind == "two_groups":
            return rejection_chance(effect**2 * n / 2, 2 * n - 2, alpha)
        df = n - self.coefficients
        # Cohen (1988) has f²(u + v + 1) for a regression, with u = 1 here and v the error degrees of freedom.
        return rejection_chance(effect**2 * n if self.kind == "paired" else effect * (df + 2), df, alpha)

    def by_events(self, effect: float, alpha: float, power: float) -> list[dict[str, Any]]:
        """The people needed with other numbers of events, where the test treats those as a sample."""
        return []

    def by_items(self, effect: float, alpha: float, power: float) -> list[dict[str, Any]]:
        """The same for the items of a general design."""
        return []

    @property
    def fewest(self) -> float:
        """The smallest n that leaves the test a degree of freedom."""
        return self.coefficients + 1.0

    def solve(self, power_at: Callable[[float], float], wanted: float) -> float:
        """The n, not rounded, at which the power is reached."""
        low = high = self.fewest
        while not power_at(high) >= wanted:
            if high > MOST_PER_GROUP:
                raise CredenceError(f"That needs over {MOST_PER_GROUP:,} people. Assume a larger effect.")
            low, high = high, 2 * high
        return low if low == high else scipy.optimize.brentq(lambda n: power_at(n) - wanted, low, high, xtol=1e-6)


def sample_size(test: Formula, effect_size: float | None, alpha: float, power: float) -> dict[str, Any]:
    """`n_required` has whole, equal groups. `n_as_in_paper` is counted as Melnikoff and Strohminger count it."""
    measure, usual = test.effect
    effect = effect_size or usual
    by_events, by_items = test.by_events(effect, alpha, power), test.by_items(effect, alpha, power)
    exact = test.solve(lambda n: test.power(n, effect, alpha), power)
    each = math.ceil(exact)
    in_paper = exact - test.coefficients if test.kind == "interaction" else exact * test.groups
    in_paper = each * test.groups if test.kind in ("between", "within") or by_items else in_paper
    has_cells = test.kind == "paired" and 1 < test.groups <= MOST_CELLS_FOR_HOLM
    return {
        "test": test.kind,
        "description": test.description,
        "effect_measure": measure,
        "effect_size": effect,
        "n_required": each * test.groups,
        "n_as_in_paper": math.ceil(in_paper),
        "groups": test.groups,
        "n_per_group": each,
        "power_achieved": float(test.power(each, effect, alpha)),
        "across_cells": _across_cells(test, each, effect, alpha, power) if has_cells else [],
        "by_events": by_events,
        "by_items": by_items,
    }


def cell_powers(test: Formula, n: float, effect: float, alpha: float) -> dict[str, float]:
    """For independent cells with the same effect.

    Holm's procedure rejects j or more if, for every i up to j, at least i of the m p-values are below
    alpha / (m − i + 1). `alive` is the chance of each count below the current threshold with no step failed so far.
    """
    cells, counts = test.groups, np.arange(test.groups + 1)
    below = test.power(n, effect, alpha / counts[:0:-1])
    crossing = np.diff(below, prepend=0) / np.maximum(1 - np.append(0, below[:-1]), 1e-300)
    moves = scipy.stats.binom.pmf(counts - counts[:, None], cells - counts[:, None], crossing.clip(0, 1)[:, None, None])
    alive, at_least = (counts == 0).astype(float), []
    for step, move in enumerate(moves, 1):
        alive = alive @ move * (counts >= step)
        at_least.append(alive.sum())
    found = (below[-1], np.mean(at_least), below[-1] ** cells, at_least[-1])
    return dict(zip(ACROSS_CELLS, map(float, found), strict=True))


def _across_cells(test: Formula, n: int, effect: float, alpha: float, power: float) -> list[dict[str, Any]]:
    def needed(name: str) -> int:
        return test.groups * math.ceil(test.solve(lambda n: cell_powers(test, n, effect, alpha)[name], power))

    return [
        {"name": name, "label": ACROSS_CELLS[name], "power": chance, "n_required": needed(name)}
        for name, chance in cell_powers(test, n, effect, alpha).items()
    ]

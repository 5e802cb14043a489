"""Simulated people who have no bias: none of them knows whether news is good. Most break Powell's model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .population import Population
from .scales import expit, log_odds

# Powell's conservatism model, which has no optimism.
CONSERVATIVE = {"alpha": 0.6, "alpha_sd": 0.22, "precision": 22.0}
EVENT_SD = 0.2
"""Of the weight on evidence, for events that differ. That is about twice what Powell's events show."""


@dataclass(frozen=True)
class Unbiased:
    """Each method gives second answers in percent. People and events in `first` count from 0."""

    first: pd.DataFrame
    population: Population
    rng: np.random.Generator

    def rational(self) -> np.ndarray:
        return self._weighing(1.0)

    def conservative(self) -> np.ndarray:
        return self._weighing(self._alpha())

    def events_differ(self) -> np.ndarray:
        return self._weighing(self._alpha() + self._each("event", 0, EVENT_SD))

    def random(self) -> np.ndarray:
        return self.rng.integers(0, 101, len(self.first)).astype(float)

    def copying(self) -> np.ndarray:
        return np.where(self.rng.random(len(self.first)) < 0.5, self["base_rate"], self._typed(self["base_rate"]))

    def toward_base_rate(self) -> np.ndarray:
        share = self._each("participant", 0.4, 0.15)
        return self._typed(self["risk_before"] + share * (self["base_rate"] - self["risk_before"]))

    def adding_points(self) -> np.ndarray:
        return self._typed(self["risk_before"] + self._alpha() * (self["base_rate"] - self["base_rate_estimate"]))

    def mixture(self) -> np.ndarray:
        """They stay put and copy about as often as Powell's people did."""
        chance, stays = self.rng.random(len(self.first)), self._each("participant", 0.37, 0.25)
        choices = [self["risk_before"], self["base_rate"]]
        return np.select([chance < stays, chance < stays + 0.15], choices, self._weighing(1.5 * self._alpha()))

    def drifting_back(self) -> np.ndarray:
        """A quarter of how they differ from others was a slip, which the second answer doesn't repeat."""
        own = pd.Series(log_odds(self["risk_before"]) - log_odds(self["base_rate_estimate"]))
        slip = 0.25 * (own - own.groupby(self["event"]).transform("mean")).to_numpy()
        return self._weighing(self._alpha(), 100 * expit(log_odds(self["risk_before"]) - slip))

    def __getitem__(self, column: str) -> np.ndarray:
        return self.first[column].to_numpy()

    def _each(self, column: str, mean: float, sd: float) -> np.ndarray:
        return self.rng.normal(mean, sd, self[column].max() + 1)[self[column]]

    def _alpha(self) -> np.ndarray:
        return self._each("participant", self.population.alpha, self.population.alpha_sd)

    def _weighing(self, alpha: float | np.ndarray, before: np.ndarray | None = None) -> np.ndarray:
        before = self["risk_before"] if before is None else before
        return self.population.revise(before, self["base_rate_estimate"], self["base_rate"], 0, alpha, 0, self.rng)

    def _typed(self, meant: np.ndarray) -> np.ndarray:
        return self.population.rounded((meant + self.rng.normal(0, 4, len(meant))).clip(0, 100) / 100, self.rng)


RULES: dict[str, tuple[str, Callable[[Unbiased], np.ndarray]]] = {
    "rational": ("Rational", Unbiased.rational),
    "conservative": ("Conservative, no optimism", Unbiased.conservative),
    "random": ("Answer at random", Unbiased.random),
    "copying": ("Copy the base rate", Unbiased.copying),
    "toward_base_rate": ("Move toward the base rate", Unbiased.toward_base_rate),
    "adding_points": ("Add their error in points", Unbiased.adding_points),
    "mixture": ("Stay put, copy or update", Unbiased.mixture),
    "events_differ": ("Weigh some events more", Unbiased.events_differ),
    "drifting_back": ("Drift back from a slip", Unbiased.drifting_back),
}

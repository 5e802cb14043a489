from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.general.planted import PlantedRespondent
from experiments.protocol.questions import Question, Value
from experiments.protocol.run import Run

from .base_rates import BaseRates
from .population import ANSWERS, PER_EVENT, Population, Sample
from .scales import signs_of

RECALL_SD = 10
USUAL_RATE = 30
"""What simulated people guess around, where a score gives the rate and the table has none."""


@dataclass
class LifeEventRespondent(PlantedRespondent):
    """One member of a population, answering a protocol's questions by the measure that each supplies."""

    can_differ = ("alpha", "beta")
    population: Population = field(default_factory=Population)
    sample: Sample | None = None
    numbers: np.random.Generator = field(init=False)
    outlook: float | None = None
    """From 0 to 1: where on a trait-optimism item this person tends to answer."""

    def believe(self, question: Question, run: Run) -> Value:
        loop = run.protocol.loop_of(question.name)
        if question.measure in PER_EVENT and question.is_typed and (bounds := question.bounds) and loop:
            answer = self._percentage(question.measure, run, BaseRates(run.protocol, loop))
            return min(max(int(answer), bounds[0]), bounds[1])
        for score in run.protocol.scores.values():
            if score.measure == "trait_optimism" and question.name in score.items and not self.person:
                return self._rate(question, reverse=question.name in score.reverse)
        return super().believe(question, run)

    def _percentage(self, measure: str, run: Run, rates: BaseRates) -> float:
        events, item = run.protocol.items[rates.loop.name], run.current.item
        if self.sample is None:
            self.numbers = np.random.default_rng(self.rng.getrandbits(64))
            self.sample = self.population.draw(*rates_and_signs(events.values()), 1, self.numbers)
        if measure == "recall":
            return (rates.shown(run, item) or USUAL_RATE) + self.rng.gauss(0, RECALL_SD)
        place = list(events).index(item)
        own = {name: getattr(self.sample, name)[0, place] for name in ANSWERS}
        is_as_drawn = measure != "risk_after" or (rates.are_as_listed and not self.planted)
        if is_as_drawn or (rate := rates.shown(run, item)) is None:
            return own[measure]
        own |= {name: answer for name in ANSWERS if (answer := run.measure(name, item)) is not None}
        before, estimate, rate = np.array([own["risk_before"], own["base_rate_estimate"], rate], float)
        alpha, beta = (getattr(self.sample, name) + by for name, by in self.shifts(run, item).items())
        sign = signs_of([valence_of(events[item])])
        return self.population.revise(before, estimate, rate, sign, alpha, beta, self.numbers)[0]

    def _rate(self, item: Question, *, reverse: bool) -> int:
        if self.outlook is None:
            self.outlook = self.rng.betavariate(3, 2.2)
        low, high = item.min, item.max  # type: ignore[attr-defined]  # Only scales and numbers can be scored.
        position = min(max(self.rng.gauss(self.outlook, 0.15), 0), 1)
        return round(low + (high - low) * (1 - position if reverse else position))


def valence_of(event: dict[str, object]) -> str:
    return str(event.get("valence")).strip().lower()


def rates_and_signs(events: Collection[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Each event's listed base rate, and the sign of its valence."""
    rates = pd.to_numeric(pd.Series([event.get("base_rate") for event in events]), errors="coerce")
    return rates.fillna(USUAL_RATE).to_numpy(float), signs_of([valence_of(event) for event in events])

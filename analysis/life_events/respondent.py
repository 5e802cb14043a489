from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from experiments.protocol.questions import Question, Value
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run

from .base_rates import BaseRates
from .population import ANSWERS, Population, Sample

USUAL_RATE = 30
"""What simulated people guess around, where a score gives the rate and the table has none."""


@dataclass
class LifeEventRespondent(Respondent):
    """One member of a population, answering a protocol's questions by the measure that each supplies."""

    population: Population = field(default_factory=Population)
    sample: Sample | None = None
    numbers: np.random.Generator = field(init=False)
    outlook: float | None = None
    """From 0 to 1: where on a trait-optimism item this person tends to answer."""

    def believe(self, question: Question, run: Run) -> Value:
        loop = run.protocol.loop_of(question.name)
        if question.measure in ANSWERS and question.is_typed and (bounds := question.bounds) and loop:
            events = run.protocol.items[loop.name]
            if self.sample is None:
                self.numbers = np.random.default_rng(self.rng.getrandbits(64))
                self.sample = self.population.draw(*rates_and_valences(events.values()), 1, self.numbers)
            place, rates = list(events).index(run.current.item), BaseRates(run.protocol, loop)
            answer = getattr(self.sample, question.measure)[0, place]
            if question.measure == "risk_after" and not rates.are_as_listed:
                answer = self._revised(run, rates, self.sample, default=answer)
            return min(max(int(answer), bounds[0]), bounds[1])
        for score in run.protocol.scores.values():
            if score.measure == "trait_optimism" and question.name in score.items:
                return self._rate(question, reverse=question.name in score.reverse)
        return super().believe(question, run)

    def _revised(self, run: Run, rates: BaseRates, own: Sample, default: float) -> float:
        """After a rate that was worked out for this person."""
        item = run.current.item
        seen = [run.measure("risk_before", item), run.measure("base_rate_estimate", item), rates.shown(run, item)]
        if None in seen:
            return default
        positive = valence_of(run.protocol.items[rates.loop.name][item]) == "positive"
        before, estimate, rate = np.array(seen, float)
        return self.population.revise(before, estimate, rate, positive, own.alpha, own.beta, self.numbers)[0]

    def _rate(self, item: Question, *, reverse: bool) -> int:
        if self.outlook is None:
            self.outlook = self.rng.betavariate(3, 2.2)
        low, high = item.min, item.max  # type: ignore[attr-defined]  # Only scales and numbers can be scored.
        position = min(max(self.rng.gauss(self.outlook, 0.15), 0), 1)
        return round(low + (high - low) * (1 - position if reverse else position))


def valence_of(event: dict[str, object]) -> str:
    return str(event.get("valence")).strip().lower()


def rates_and_valences(events: Collection[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Each event's listed base rate, and whether it is positive."""
    rates = pd.to_numeric(pd.Series([event.get("base_rate") for event in events]), errors="coerce")
    return rates.fillna(USUAL_RATE).to_numpy(float), np.array([valence_of(event) == "positive" for event in events])

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.effects import Differences, Predictor, design_predictors, design_values
from experiments.protocol.moderators import moderators
from experiments.protocol.questions import Question, Value
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .base_rates import BaseRates
from .population import ANSWERS, Population, Sample
from .scales import signs_of

VARYING = ("alpha", "beta")
RECALL_SD = 10
USUAL_RATE = 30
"""What simulated people guess around, where a score gives the rate and the table has none."""


@dataclass
class LifeEventRespondent(Respondent):
    """One member of a population, answering a protocol's questions by the measure that each supplies."""

    population: Population = field(default_factory=Population)
    varying: Mapping[str, Any] = field(default_factory=dict)
    """The settings that make alpha or beta differ with the design, which are read once the protocol is known."""
    sample: Sample | None = None
    numbers: np.random.Generator = field(init=False)
    differences: Differences = field(default_factory=Differences)
    standings: dict[tuple[str, str], float] = field(default_factory=dict)
    """By covariate and item, how many SDs from the mean this person is."""

    def believe(self, question: Question, run: Run) -> Value:
        loop = run.protocol.loop_of(question.name)
        if question.measure in (*ANSWERS, "recall") and isinstance(question, Number) and loop:
            answer = self._percentage(question.measure, run, BaseRates(run.protocol, loop))
            return min(max(int(answer), question.min), question.max)
        for measure, is_reversed in _feeds(run.protocol, question):
            is_planted = any(measure in name.replace(",", ".").replace(" ", "").split(".") for name in self.varying)
            if question.bounds and (is_planted or measure == "trait_optimism"):
                position = 0.5 + (-0.18 if is_reversed else 0.18) * self._standing(run, measure)
                low, high = question.bounds
                return round(low + (high - low) * min(max(self.rng.gauss(position, 0.06), 0), 1))
        return super().believe(question, run)

    def _percentage(self, measure: str, run: Run, rates: BaseRates) -> float:
        events, item = run.protocol.items[rates.loop.name], run.current.item
        if self.sample is None:
            self.numbers = np.random.default_rng(self.rng.getrandbits(64))
            self.sample = self.population.draw(*rates_and_signs(events.values()), 1, self.numbers)
            if self.varying:
                self.differences = Differences.read(self.varying, VARYING, predictors_of(run.protocol))
        own = {name: getattr(self.sample, name)[0, list(events).index(item)] for name in ANSWERS}
        if measure == "recall":
            return (rates.shown(run, item) or USUAL_RATE) + self.rng.gauss(0, RECALL_SD)
        if measure != "risk_after" or (rates.are_as_listed and not self.varying):
            return own[measure]
        if (rate := rates.shown(run, item)) is None:
            return own[measure]
        given = {name: answer for name in ANSWERS if (answer := run.measure(name, item)) is not None}
        before, estimate = (np.float64((own | given)[name]) for name in ("risk_before", "base_rate_estimate"))
        alpha, beta = (getattr(self.sample, name) + self._shift(name, run) for name in VARYING)
        sign = signs_of([valence_of(events[item])])
        return self.population.revise(before, estimate, np.float64(rate), sign, alpha, beta, self.numbers)[0]

    def _shift(self, target: str, run: Run) -> float:
        used = {predictor for each in self.differences.sizes for predictor, _ in each.parts}
        covariates = {each for each in used if each.name in run.protocol.measures}
        values = design_values(run, used - covariates, run.current.item)
        return self.differences.shift(
            target, values | {each.name: self._standing(run, each.name) for each in covariates}
        )

    def _standing(self, run: Run, measure: str) -> float:
        item = run.current.item if run.protocol.loop_of(run.protocol.measures[measure][0]) else ""
        return self.standings.setdefault((measure, item), self.rng.gauss(0, 1))


def predictors_of(protocol: Protocol) -> dict[str, Predictor]:
    """What alpha and beta can differ by: the design, and covariates that are ratings, numbers or their totals."""
    rated = (
        each for asked in protocol.asked.values() if asked.question.bounds for each in _feeds(protocol, asked.question)
    )
    covariates = {each.key for each in moderators(protocol) if each.source == "covariate"}
    return design_predictors(protocol) | {name: Predictor(name) for name, _ in rated if name in covariates}


def _feeds(protocol: Protocol, question: Question) -> Iterator[tuple[str, bool]]:
    """Each measure that the answer counts toward, and whether it is reversed there."""
    if question.measure:
        yield question.measure, False
    for score in protocol.scores.values():
        if score.measure and question.name in score.items:
            yield score.measure, question.name in score.reverse


def valence_of(event: dict[str, object]) -> str:
    return str(event.get("valence")).strip().lower()


def rates_and_signs(events: Collection[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Each event's listed base rate, and the sign of its valence."""
    rates = pd.to_numeric(pd.Series([event.get("base_rate") for event in events]), errors="coerce")
    return rates.fillna(USUAL_RATE).to_numpy(float), signs_of([valence_of(event) for event in events])

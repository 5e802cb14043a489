"""Planning a life-event study, on its own events and scales."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import cycle, islice
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.core.effects import USUAL_LIMITS
from analysis.core.results import NotEstimable
from analysis.life_events.columns import VALENCES
from analysis.life_events.family import event_loop
from analysis.life_events.population import LIMITS, Population
from analysis.life_events.respondent import valence_of
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .analytic import Formula
from .planner import Hypothesis, Planner, on_scale
from .settings import Setting

if TYPE_CHECKING:
    from .approximate import Approximation

EVENT_LISTS = 1000
EFFECTS = {
    "beta": ("Extra weight on good news, beta", "Above 0 is optimism. Powell found −.10."),
    "alpha": ("Weight on evidence, alpha", "1 is rational."),
    "beta_sd": ("SD of beta", "Between people."),
    "alpha_sd": ("SD of alpha", "Between people."),
    "precision": ("Precision of answers, k", "Lower is noisier."),
    "rounding": ("Share of round answers", "Multiples of 5. The rest are whole numbers."),
    "comparative_optimism": ("Comparative optimism", "Own chances against the average person's, in log odds."),
}


def effect(name: str, default: float) -> Setting:
    label, help = EFFECTS[name]
    return Setting(name, label, default, *LIMITS.get(name, USUAL_LIMITS), help)


class LifeEventPlanner(Planner):
    method = "An approximate fit of the optimism model, on the same likelihood and priors as the full one."
    approximate = True
    artefacts = f"{__package__}.life_events_artefacts:LifeEventArtefacts"
    formula = Formula("paired", "A paired t test of each person's weight on good against bad news")
    effects = [effect(name, getattr(Population(), name)) for name in EFFECTS]
    hypotheses = [
        Hypothesis("optimism.alpha", "Weight on evidence differs from 1 (approximate fit)"),
        Hypothesis("optimism.beta", "Good and bad news weigh differently (approximate fit)"),
    ]

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self.loop = event_loop(protocol)
        self.events = protocol.items[self.loop.name]
        self.base_rate = np.array([event["base_rate"] for event in self.events.values()], float)
        self.positive = np.array([valence_of(event) == "positive" for event in self.events.values()])
        self.trials_per_person = min(self.loop.sample or len(self.events), len(self.events))

    @cached_property
    def event_lists(self) -> np.ndarray:
        """Rows of the events that people are given, dealt to the cells in turn and padded with −1."""
        rng, places, cells = Random(0), {name: place for place, name in enumerate(self.events)}, self.protocol.cells
        count = len(cells) * (max(1, EVENT_LISTS // len(cells)) if self.loop.sample else 1)
        runs = [Run.start(self.protocol, factors, rng) for factors in islice(cycle(cells.values()), count)]
        lists = [sorted(places[name] for name in run.items(self.loop.name)) for run in runs]
        longest = max(map(len, lists))
        return np.array([each + [-1] * (longest - len(each)) for each in lists], int)

    def priors(self, people: int, population: Population, rng: np.random.Generator) -> pd.DataFrame:
        """A trials table without `risk_after`, in order of participant, who count from 0."""
        event = self.event_lists[(np.arange(people) + rng.integers(len(self.event_lists))) % len(self.event_lists)]
        drawn = population.first_estimates(self.base_rate[event], self.positive[event], people, rng)
        person, _ = asked = np.nonzero(event >= 0)
        event, estimate, before = (each[asked] for each in (event, *drawn))
        base_rate, positive = self.base_rate[event], self.positive[event]
        return pd.DataFrame(
            {
                "participant": person,
                "event": event,
                "valence": pd.Categorical.from_codes(positive.astype(int), sorted(VALENCES)),
                "base_rate": base_rate,
                "base_rate_estimate": on_scale(estimate, self.protocol, "base_rate_estimate"),
                "risk_before": on_scale(before, self.protocol, "risk_before"),
            }
        )

    def answered(self, priors: pd.DataFrame, population: Population, rng: np.random.Generator) -> pd.DataFrame:
        """The table once new members of the population, who hold these priors, have seen the base rates."""
        person, before, estimate, base_rate = (
            priors[name].to_numpy() for name in ("participant", "risk_before", "base_rate_estimate", "base_rate")
        )
        alpha, beta = population.weights(person.max() + 1, rng)
        positive = (priors["valence"] == "positive").to_numpy()
        after = population.revise(before, estimate, base_rate, positive, alpha[person], beta[person], rng)
        return priors.assign(risk_after=on_scale(after, self.protocol, "risk_after"))

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        population = Population(**effects)
        truth = np.sign([population.alpha - 1, population.beta])
        for people in sizes:
            fit = fitted(self.answered(self.priors(people, population, rng), population, rng))
            found = fit.directions(alpha) if fit else np.zeros(2)
            # With no effect, a finding either way counts, and the "power" is the rate of false findings.
            supported = (found != 0) & (found != -truth)
            yield {each.name: float(value) for each, value in zip(self.hypotheses, supported, strict=True)}


def fitted(trials: pd.DataFrame) -> "Approximation | None":
    """None where the full analysis would give no estimate either, or where the fit doesn't settle."""
    from analysis.life_events.fitting.design import Design  # The compiler takes a second to load.

    from .approximate import approximate_fit

    try:
        fit = approximate_fit(Design.of_valid(trials))
    except NotEstimable:
        return None
    return fit if fit.converged else None

"""Planning a life-event study, on its own events and scales."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import cycle, islice
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.core.effects import USUAL_LIMITS
from analysis.core.results import NotEstimable
from analysis.power.analytic import Formula
from analysis.power.planner import Planner, PoweredHypothesis, on_scale
from analysis.power.settings import Setting
from experiments.errors import CredenceError
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .columns import VALENCES
from .crossed import Crossed
from .first_answers import first_answers, with_estimates
from .population import LIMITS, Population
from .respondent import LifeEventRespondent, rates_and_signs
from .scales import signs_of
from .trials import event_loop, trials_table
from .valence_bias import ValenceBias, apparent_bias, compared_valences, too_few_events, valence_bias

if TYPE_CHECKING:
    from .fitting.approximate import Approximation

EVENT_LISTS, WALKED = 1000, 400
EFFECTS = {
    "beta": ("Extra weight on good news, beta", "The smallest bias that you want to find. Above 0 is optimism."),
    "alpha": ("Weight on evidence, alpha", "1 is rational."),
    "beta_sd": ("SD of beta", "Between people."),
    "alpha_sd": ("SD of alpha", "Between people."),
    "precision": ("Precision of answers, k", "Lower is noisier."),
    "rounding": ("Share of round answers", "Multiples of 5. The rest are whole numbers."),
    "comparative_optimism": ("Comparative optimism", "Own chances against the average person's, in log odds."),
}
EVENTS = Setting(
    "events", "Number of events", None, 6, 100, "Half of each valence. Empty means the protocol's own.", whole=True
)
EVENT_SD = Setting("event_sd", "SD of alpha between events", 0.1, 0, 10, "Powell's events show about .1.")
BIAS = 0.2
"""With 20 events, a bias much smaller than this can't be found by any number of people."""


def effect(name: str, default: float) -> Setting:
    label, help = EFFECTS[name]
    return Setting(name, label, default, *LIMITS.get(name, USUAL_LIMITS), help)


class LifeEventPlanner(Planner):
    method = "The verdict's own test, with new people and events in each study. Powell's model is approximated."
    approximate = True
    largest_pilot = 400
    items_effect, planning_only = EVENTS.name, (EVENT_SD.name,)
    shortfall = "Try more events as well as larger sizes: past about 200 people, more events help far more."
    effects = [
        effect("beta", BIAS),
        EVENTS,
        EVENT_SD,
        *(effect(name, getattr(Population(), name)) for name in EFFECTS if name != "beta"),
    ]
    hypotheses = [
        PoweredHypothesis("valence_bias", "Good and bad news weigh differently"),
        PoweredHypothesis("optimism.alpha", "Weight on evidence differs from 1 (approximate fit)"),
        PoweredHypothesis("optimism.beta", "Beta in Powell's model differs from 0 (approximate fit)", main=False),
    ]

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self.loop = event_loop(protocol)
        self.events = protocol.items[self.loop.name]
        self.base_rate, self.sign = rates_and_signs(self.events.values())
        self.asks_estimate = "base_rate_estimate" in protocol.measures
        if not self.asks_estimate:
            self.hypotheses = [
                PoweredHypothesis("apparent_bias", "People move further after good news, for whatever reason")
            ]
        self.trials_per_person = min(self.loop.sample or len(self.events), len(self.events))

    @property
    def counts(self) -> list[int]:
        """Of the events of each valence."""
        return [int((self.sign == each).sum()) for each in signs_of(VALENCES)]

    @property
    def formula(self) -> Formula:
        if not self.asks_estimate:
            why = "Optimism can't be tested without people's estimate of the base rate."
            return Formula("paired", f"{why} This is the classic t test of updates after good and bad news")
        if obstacle := too_few_events(*self.counts):
            return Formula("paired", f"Optimism can't be tested. {obstacle.explanation} This is a t test of alpha")
        compared = compared_valences(*self.counts)
        first, second = (self.counts[VALENCES.index(each)] for each in compared)
        seen = self.trials_per_person * (first + second) / sum(self.counts)
        return Crossed.of(first, second, seen, against_neutral="neutral" in compared)

    def assuming(self, effects: Mapping[str, Any]) -> "LifeEventPlanner":
        planner = copy(self)
        if count := effects["events"]:
            if "base_rate" in self.protocol.measures:
                raise CredenceError("A score computes this study's rates, so add the events to its materials instead.")
            planner.sign = np.resize([-1, 1], count)
            kinds = [self.base_rate[self.sign == each] for each in (-1, 1)]
            rates = [np.resize(each if len(each) else self.base_rate, count) for each in kinds]
            planner.base_rate = np.column_stack(rates).ravel()[:count]
            planner.trials_per_person = min(self.loop.sample or count, count)
            lists = np.random.default_rng(0).permuted(np.tile(np.arange(count), (EVENT_LISTS, 1)), axis=1)
            planner.event_lists = np.sort(lists[:, : planner.trials_per_person])
        if obstacle := too_few_events(*planner.counts):
            if not self.asks_estimate:
                raise CredenceError(f"There is no test to simulate. {obstacle.explanation}")
            planner.hypotheses = self.hypotheses[1:]
        return planner

    @cached_property
    def walked(self) -> pd.DataFrame:
        """The trials of people who went through the screens, for rates that are worked out from their answers."""
        rng, cells, runs = Random(0), cycle(self.protocol.cells.values()), {}
        for number, factors in enumerate(islice(cells, WALKED)):
            runs[str(number)] = run = Run.start(self.protocol, factors, rng)
            list(LifeEventRespondent(rng).take(run))
        return first_answers(trials_table(self.protocol, runs))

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
        if "base_rate" in self.protocol.measures:
            rows = list(self.walked.groupby("participant").indices.values())
            drawn_rows = [rows[each] for each in rng.integers(len(rows), size=people)]
            person = np.arange(people).repeat([len(each) for each in drawn_rows])
            first = self.walked.take(np.concatenate(drawn_rows)).assign(participant=person).reset_index(drop=True)
            return with_estimates(first, population, rng)
        event = self.event_lists[(np.arange(people) + rng.integers(len(self.event_lists))) % len(self.event_lists)]
        drawn = population.first_estimates(self.base_rate[event], self.sign[event], people, rng)
        person, _ = asked = np.nonzero(event >= 0)
        event, estimate, before = (each[asked] for each in (event, *drawn))
        return pd.DataFrame(
            {
                "participant": person,
                "event": event,
                "valence": pd.Categorical.from_codes(self.sign[event] + 1, sorted(VALENCES)),
                "base_rate": self.base_rate[event],
                "base_rate_estimate": on_scale(estimate, self.protocol, "base_rate_estimate")
                if self.asks_estimate
                else estimate,
                "risk_before": on_scale(before, self.protocol, "risk_before"),
            }
        )

    def answered(
        self, priors: pd.DataFrame, population: Population, rng: np.random.Generator, event_sd: float = 0
    ) -> pd.DataFrame:
        """The table once new members of the population, who hold these priors, have seen the base rates."""
        person, before, estimate, base_rate = (
            priors[name].to_numpy() for name in ("participant", "risk_before", "base_rate_estimate", "base_rate")
        )
        alpha, beta = population.weights(person.max() + 1, rng)
        event = priors["event"].to_numpy()
        weight = alpha[person] + (rng.normal(0, event_sd, event.max() + 1)[event] if event_sd else 0)
        after = population.revise(before, estimate, base_rate, signs_of(priors["valence"]), weight, beta[person], rng)
        return priors.assign(risk_after=on_scale(after, self.protocol, "risk_after"))

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        population = Population(**{name: effects[name] for name in EFFECTS})
        bias = np.sign(population.beta)
        truth = {"valence_bias": bias, "optimism.alpha": np.sign(population.alpha - 1), "optimism.beta": bias}
        for people in sizes:
            trials = self.answered(self.priors(people, population, rng), population, rng, effects["event_sd"])
            if not self.asks_estimate:
                yield {"apparent_bias": float(verdict(trials, alpha, apparent_bias)[1] not in (0, -bias))}
                continue
            fit = fitted(trials)
            found = dict(
                zip(truth, (verdict(trials, alpha)[1], *(fit.directions(alpha) if fit else (0, 0))), strict=True)
            )
            # With no effect, a finding either way counts, and the "power" is the rate of false findings.
            yield {each.name: float(found[each.name] not in (0, -truth[each.name])) for each in self.hypotheses}


def verdict(
    trials: pd.DataFrame, alpha: float, bias: Callable[[pd.DataFrame], ValenceBias] = valence_bias
) -> tuple[float, float]:
    """The valence bias, and its sign if it is significant, or else 0."""
    try:
        test = bias(trials).test
    except NotEstimable:
        return np.nan, 0
    return test["estimate"], np.sign(test["estimate"]) if test.get("p", 1) < alpha else 0


def fitted(trials: pd.DataFrame) -> "Approximation | None":
    """None where the full analysis would give no estimate either, or where the fit doesn't settle."""
    from .fitting.approximate import approximate_fit
    from .fitting.design import Design  # The compiler takes a second to load.

    try:
        fit = approximate_fit(Design.of_valid(trials))
    except NotEstimable:
        return None
    return fit if fit.converged else None

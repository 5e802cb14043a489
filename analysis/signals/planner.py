"""Planning a signals study. Simulated people meet the priors and signals that the protocol itself deals out."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import cycle, islice
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.effects import USUAL_LIMITS
from analysis.power.analytic import Formula
from analysis.power.planner import Planner, PoweredHypothesis, on_scale
from analysis.power.settings import Setting
from experiments.errors import CredenceError
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .measures import KEY
from .population import LIMITS, Population
from .respondent import SignalsRespondent
from .rounds import Rounds
from .trials import prior_is_stated, round_loop, trials
from .verdicts import DEPARTURES, NEGLECT, Found, tests

SHOWN = [*KEY, "belief_before", "chance_if_true", "chance_if_false"]
ROUNDS_DEALT = 6000
EFFECTS = {
    "asymmetry": ("Asymmetry", "The weight on signals for, minus that on signals against."),
    "signal": ("Weight on signals", "Bayes' rule has 1."),
    "prior": ("Weight on the prior", "Bayes' rule has 1."),
    "weight_sd": ("SD of people's weights on signals", "Their asymmetries differ by half as much."),
    "noise": ("Noise in answers", "Its SD, in log odds."),
    "rounding": ("Rounding", "Answers are multiples of this many points."),
    "staying": ("Staying put", "The chance of ignoring a signal."),
    "guessing": ("Guessing", "The share of people who answer at random."),
}


class SignalsPlanner(Planner):
    method = "The analysis's own verdicts, with their checks, on simulated people."
    largest_pilot = 2400
    formula = Formula("paired", "A t test of people's asymmetries against 0 (simulate the report's own verdicts too)")
    effects = [
        Setting(name, label, getattr(Population, name), *LIMITS.get(name, USUAL_LIMITS), help)
        for name, (label, help) in EFFECTS.items()
    ]

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        loop = round_loop(protocol)
        items = protocol.items[loop.name]
        self.trials_per_person = min(loop.sample or len(items), len(items))
        self.has_sequences = len({row["problem"] for row in items.values()}) < len(items)
        self.assumed: Mapping[str, Any] = {each.name: each.default for each in self.effects}

    def assuming(self, effects: Mapping[str, Any]) -> Planner:
        planner = type(self)(self.protocol)
        planner.assumed = effects
        return planner

    @property
    def hypotheses(self) -> list[PoweredHypothesis]:
        """A departure that the simulated people lack is shown, but needs no power."""
        testable = [each for each in DEPARTURES if each is not NEGLECT or self.has_sequences]
        present = [each for each in testable if _planted(self.assumed)[each.name]]
        return [
            PoweredHypothesis(
                each.name, each.title if _planted(self.assumed)[each.name] >= 0 else each.reversed_title, main
            )
            for each in testable
            for main in [each in present or not present]
        ]

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        population, wanted = Population(**effects), _planted(effects)
        for people in sizes:
            found = self.tests(population, self.deal(people, rng), rng)
            yield {each.name: each.verdict(found, alpha) == (wanted[each.name] or 1) for each in DEPARTURES}

    def tests(self, population: Population, shown: pd.DataFrame, rng: np.random.Generator) -> Found:
        """What the verdicts rest on, once these people have answered."""
        table = population.answers(shown, rng, stated=prior_is_stated(self.protocol))
        later = (table["round"] > table.groupby(["participant", "problem"])["round"].transform("first")).to_numpy()
        before, after = table["belief_before"].to_numpy(), table["belief_after"].to_numpy()
        before = np.where(later, on_scale(before, self.protocol, "belief_after"), before)
        after = on_scale(after, self.protocol, "belief_after")
        return tests(Rounds(table.assign(belief_before=before, belief_after=after)))

    def deal(self, people: int, rng: np.random.Generator) -> pd.DataFrame:
        """The priors and signals of this many people."""
        table, sizes = self._dealt
        chosen = rng.integers(len(sizes), size=people)
        counts = sizes[chosen]
        rows = np.arange(counts.sum()) + (sizes.cumsum()[chosen] - counts.cumsum()).repeat(counts)
        return table.iloc[rows].assign(participant=np.arange(people).repeat(counts))

    @cached_property
    def _dealt(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Taking a protocol is slow, so every simulated study draws its people's rounds from this one."""
        rng, runs = Random(0), {}
        for place, factors in enumerate(islice(cycle(self.protocol.cells.values()), self._people_dealt)):
            runs[str(place)] = run = Run.start(self.protocol, factors, rng)
            list(SignalsRespondent(rng).take(run))
        if (table := shown_in(trials(self.protocol, runs))).empty:
            raise CredenceError("No simulated person got as far as a signal, so this protocol can't be planned.")
        return table, np.bincount(table["participant"])

    @property
    def _people_dealt(self) -> int:
        return max(ROUNDS_DEALT // self.trials_per_person, 50)


def shown_in(table: pd.DataFrame) -> pd.DataFrame:
    """The signals, and each problem's first prior, without any later answer. People and problems are numbered."""
    table = table[SHOWN].dropna(subset=["chance_if_true", "chance_if_false"]).sort_values(list(KEY))
    first = ~table.duplicated(["participant", "problem"])
    table = table.assign(belief_before=table["belief_before"].where(first))
    table = table[table.groupby(["participant", "problem"])["belief_before"].transform("count") > 0]
    return table.assign(**{name: pd.factorize(table[name])[0] for name in ("participant", "problem")})


def _planted(effects: Mapping[str, Any]) -> dict[str, int]:
    """1 for each departure that these people show, −1 if they show its opposite, and otherwise 0."""
    signal = effects["signal"] * (1 - effects["staying"])
    sizes = {"conservatism": 1 - signal, "base_rate_neglect": 1 - effects["prior"], "asymmetry": effects["asymmetry"]}
    return {name: int(np.sign(size)) for name, size in sizes.items()}

"""The artefact check: how often Grether's test, and the verdict, find a departure in people who lack it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.power.artefact import Artefacts, Reported

from .planner import SignalsPlanner, shown_in
from .population import Population
from .verdicts import DEPARTURES

BAYESIAN = Population(prior=1, signal=1, asymmetry=0, weight_sd=0.1)
CAUTIOUS = replace(BAYESIAN, signal=0.5, weight_sd=0.3)
ALL = tuple(each.name for each in DEPARTURES)
# Each kind's label, its people, and the departures that they lack.
PEOPLE = {
    "slight_noise": ("Bayesians whose answers vary a little", BAYESIAN, ALL),
    "noise": ("Bayesians who answer noisily", replace(BAYESIAN, noise=0.7), ALL),
    "rounding": ("Bayesians who round to tens", replace(BAYESIAN, rounding=10), ALL),
    "cap": ("Bayesians who never go beyond 95", replace(BAYESIAN, cap=95), ALL),
    "staying": ("People who often stay put", replace(BAYESIAN, staying=0.4), ALL[1:]),
    "guessing": ("Some people answer at random", replace(CAUTIOUS, guessing=0.15), ALL[1:]),
    "mixture": (
        "Cautious people who round, stay put and vary",
        replace(CAUTIOUS, rounding=5, staying=0.3, noise=0.5),
        ALL[1:],
    ),
    "neglect": ("Noisy people who neglect the prior", replace(BAYESIAN, prior=0.6, noise=0.5), (ALL[0], ALL[2])),
    "confirmation": ("People who favour confirming signals", replace(CAUTIOUS, confirmation=0.3), ALL[2:]),
}


class SignalsArtefacts(Artefacts):
    planner: SignalsPlanner
    people = {name: label for name, (label, _, _) in PEOPLE.items()}
    analyses = {each.name: f"{each.title}, or its opposite" for each in DEPARTURES}
    outcomes = {"shown": "Verdict: shown", "grether": "Grether's test alone"}
    nothing_to_test = "These priors and signals give no estimate, so there is nothing to check."

    def priors(self, data: Dataset) -> pd.DataFrame:
        return shown_in(data.trials)

    def studies(
        self, kind: str, priors: pd.DataFrame | None, arguments: Mapping[str, Any], rng: np.random.Generator
    ) -> Iterator[Reported]:
        (_, population, lacked), alpha = PEOPLE[kind], arguments["alpha"]
        while True:
            shown = self.planner.deal(arguments["people"], rng) if priors is None else priors
            found = self.planner.tests(population, shown, rng)
            yield {
                each.name: {
                    "estimate": np.nan if (estimate := found[each.term].estimate) is None else estimate,
                    "shown": each.verdict(found, alpha) != 0,
                    "grether": each.direction(found, alpha) != 0,
                }
                for each in DEPARTURES
                if each.name in lacked
            }

    def advice(self, rows: list[dict[str, Any]], alpha: float, people: int) -> str:
        worst = {name: max(row[name]["rate"] for row in rows) for name in self.outcomes}
        return (
            f"With {people:,} people who lack a departure, the report shows it or its opposite in at most "
            f"{worst['shown']:.0%} of studies. Grether's tests alone would in up to {worst['grether']:.0%}. "
            f"A sound test would give at most {100 * alpha:g}%."
        )

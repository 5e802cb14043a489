"""The artefact check for life events: people with no bias, and the analyses that might report one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.life_events.comparisons import REFERENCES, updates_by_news
from analysis.life_events.measures import in_stable_order
from analysis.life_events.population import Population
from analysis.stats.linear import INTERCEPT, least_squares

from .artefact import Artefacts, Reported
from .life_events import LifeEventPlanner, effect, fitted

KEPT = ["participant", "event", "valence", "base_rate", "base_rate_estimate", "risk_before"]
# Powell's conservatism model, which has no optimism. Rational people differ from these only in alpha.
CONSERVATIVE = {"alpha": 0.6, "alpha_sd": 0.22, "precision": 22.0}


class LifeEventArtefacts(Artefacts):
    planner: LifeEventPlanner
    people = {"rational": "Rational", "conservative": "Conservative, no optimism"}
    analyses = {
        "classic": "Classic",
        "corrected": "Classic, news corrected",
        "beta_model": "Beta model (approximate fit)",
    }
    outcomes = {"bias": "Any bias", "optimism": "Optimism", "pessimism": "Pessimism"}
    effects = tuple(
        effect(name, CONSERVATIVE.get(name, getattr(Population(), name)))
        for name in (*CONSERVATIVE, "rounding", "comparative_optimism")
    )
    nothing_to_test = "Nobody gets both good and bad news from these events, so no bias can be tested."

    def priors(self, data: Dataset) -> pd.DataFrame:
        table = in_stable_order(data.trials[KEPT].dropna())
        codes = {name: pd.factorize(table[name])[0] for name in ("participant", "event")}
        return table.assign(**codes).astype({"valence": "category"})

    def studies(
        self, kind: str, priors: pd.DataFrame | None, arguments: Mapping[str, Any], rng: np.random.Generator
    ) -> Iterator[Reported]:
        population = Population(**arguments["effects"], beta=0, beta_sd=0)
        if kind == "rational":
            population = replace(population, alpha=1, alpha_sd=0)
        while True:
            first = self.planner.priors(arguments["people"], population, rng) if priors is None else priors
            found = _verdicts(self.planner.answered(first, population, rng), arguments["alpha"])
            yield {
                name: {"estimate": estimate, "bias": sign != 0, "optimism": sign > 0, "pessimism": sign < 0}
                for name, (estimate, sign) in zip(self.analyses, found, strict=True)
            }

    def advice(self, rows: list[dict[str, Any]], alpha: float, people: int) -> str:
        share = {(row["people"], row["analysis"]): f"{row['bias']['rate']:.0%}" for row in rows}
        return (
            f"With {people:,} rational people, the classic analysis reports a bias in {share['rational', 'classic']} "
            f"of studies and the Beta model (approximate fit) in {share['rational', 'beta_model']}. With conservative "
            f"people it is {share['conservative', 'classic']} and {share['conservative', 'beta_model']}. "
            f"A sound test would give {100 * alpha:g}%."
        )


def _verdicts(trials: pd.DataFrame, alpha: float) -> list[tuple[float, float]]:
    """Each analysis's estimate of good minus bad news, and its sign if it is reported as a bias, or else 0."""
    found = []
    for reference, _ in REFERENCES.values():
        gaps = updates_by_news(trials, reference)["asymmetry"].dropna().to_numpy()
        test = least_squares(gaps, {}).contrast({INTERCEPT: 1}) if len(gaps) else {"estimate": np.nan}
        found.append((test["estimate"], np.sign(test["estimate"]) if test.get("p", 1) < alpha else 0))
    fit = fitted(trials)
    return [*found, (fit.means[1], fit.directions(alpha)[1]) if fit else (np.nan, 0)]

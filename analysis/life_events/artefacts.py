"""The artefact check for life events: people with no bias, and the analyses that might report one."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.power.artefact import Artefacts, Reported
from analysis.power.planner import on_scale
from analysis.stats.linear import INTERCEPT, least_squares

from .comparisons import REFERENCES, updates_by_news
from .measures import in_stable_order
from .planner import FIRST_ANSWERS, LifeEventPlanner, effect, fitted, numbered, verdict
from .population import Population
from .unbiased import RULES, Unbiased

# Powell's conservatism model, which has no optimism.
CONSERVATIVE = {"alpha": 0.6, "alpha_sd": 0.22, "precision": 22.0}


class LifeEventArtefacts(Artefacts):
    planner: LifeEventPlanner
    people = {name: label for name, (label, _) in RULES.items()}
    analyses = {
        "valence_bias": "Credence's verdict",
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
    method = "The verdict and the classic tests are run in full. The Beta model is fitted approximately."

    def priors(self, data: Dataset) -> pd.DataFrame:
        return numbered(in_stable_order(data.trials[FIRST_ANSWERS].dropna()))

    def studies(
        self, kind: str, priors: pd.DataFrame | None, arguments: Mapping[str, Any], rng: np.random.Generator
    ) -> Iterator[Reported]:
        population = Population(**arguments["effects"], beta=0, beta_sd=0)
        _, rule = RULES[kind]
        while True:
            first = self.planner.priors(arguments["people"], population, rng) if priors is None else priors
            after = on_scale(rule(Unbiased(first, population, rng)), self.planner.protocol, "risk_after")
            found = _verdicts(first.assign(risk_after=after), arguments["alpha"])
            yield {
                name: {"estimate": estimate, "bias": sign != 0, "optimism": sign > 0, "pessimism": sign < 0}
                for name, (estimate, sign) in zip(self.analyses, found, strict=True)
            }

    def advice(self, rows: list[dict[str, Any]], alpha: float, people: int) -> str:
        def worst(analysis: str) -> str:
            return f"{max(row['bias']['rate'] for row in rows if row['analysis'] == analysis):.0%}"

        verdict = f"Credence's verdict reports a bias in at most {worst('valence_bias')} of studies"
        if not any(row["runs_estimable"] for row in rows if row["analysis"] == "valence_bias"):
            verdict = "Credence gives no verdict, because this design has too few events or trials for one"
        return (
            f"With {people:,} people who have no bias, {verdict}. For the kind of people that misleads it most, the "
            f"Beta model (approximate fit) reports a bias in {worst('beta_model')} of studies, and the classic "
            f"analysis in {worst('classic')}. A sound test would give no more than about {100 * alpha:g}%."
        )


def _verdicts(trials: pd.DataFrame, alpha: float) -> list[tuple[float, float]]:
    """Each analysis's estimate of good minus bad news, and its sign if it is reported as a bias, or else 0."""
    found = [verdict(trials, alpha)]
    for reference, _ in REFERENCES.values():
        gaps = updates_by_news(trials, reference)["asymmetry"].dropna().to_numpy()
        test = least_squares(gaps, {}).contrast({INTERCEPT: 1}) if len(gaps) else {"estimate": np.nan}
        found.append((test["estimate"], np.sign(test["estimate"]) if test.get("p", 1) < alpha else 0))
    fit = fitted(trials)
    return [*found, (fit.means[1], fit.directions(alpha)[1]) if fit else (np.nan, 0)]

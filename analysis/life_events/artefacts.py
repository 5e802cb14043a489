"""The artefact check for life events: people with no bias, and the analyses that might report one."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.power.artefact import Artefacts, Reported
from analysis.power.planner import on_scale

from .classic import News, mean_test
from .first_answers import first_answers, with_estimates
from .measures import has_estimates
from .planner import LifeEventPlanner, effect, fitted, verdict
from .population import Population
from .unbiased import CONSERVATIVE, RULES, Unbiased
from .valence_bias import apparent_bias


class LifeEventArtefacts(Artefacts):
    planner: LifeEventPlanner
    people = {name: label for name, (label, _) in RULES.items()}
    analyses = {
        "valence_bias": "Credence's verdict",
        "apparent_bias": "Apparent bias",
        "classic": "Classic",
        "classic_controlled": "Classic, controlled for estimation error",
        "classic_learning_rate": "Classic learning rates",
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
        return first_answers(data.trials)

    def studies(
        self, kind: str, priors: pd.DataFrame | None, arguments: Mapping[str, Any], rng: np.random.Generator
    ) -> Iterator[Reported]:
        population = Population(**arguments["effects"], beta=0, beta_sd=0)
        _, rule = RULES[kind]
        is_asked = self.planner.asks_estimate if priors is None else has_estimates(priors)
        while True:
            first = self.planner.priors(arguments["people"], population, rng) if priors is None else priors
            first = with_estimates(first, population, rng)
            after = on_scale(rule(Unbiased(first, population, rng)), self.planner.protocol, "risk_after")
            found = _verdicts(first.assign(risk_after=after), arguments["alpha"], is_asked)
            yield {
                name: {"estimate": estimate, "bias": sign != 0, "optimism": sign > 0, "pessimism": sign < 0}
                for name, (estimate, sign) in found.items()
            }

    def advice(self, rows: list[dict[str, Any]], alpha: float, people: int) -> str:
        def worst(analysis: str) -> str:
            return f"{max(row['bias']['rate'] for row in rows if row['analysis'] == analysis):.0%}"

        if not any(row["analysis"] == "valence_bias" for row in rows):
            return (
                "Credence gives no verdict, because this design has no estimate of the base rate. With "
                f"{people:,} people who have no bias, the classic analysis reports one in up to {worst('classic')} of "
                f"studies. A sound test would give no more than about {100 * alpha:g}%."
            )
        verdict = f"Credence's verdict reports a bias in at most {worst('valence_bias')} of studies"
        if not any(row["runs_estimable"] for row in rows if row["analysis"] == "valence_bias"):
            verdict = "Credence gives no verdict, because this design has too few events or trials for one"
        return (
            f"With {people:,} people who have no bias, {verdict}. For the kind of people that misleads it most, the "
            f"Beta model (approximate fit) reports a bias in {worst('beta_model')} of studies, and the classic "
            f"analysis in {worst('classic')}. A sound test would give no more than about {100 * alpha:g}%."
        )


def _verdicts(trials: pd.DataFrame, alpha: float, with_estimate: bool) -> dict[str, tuple[float, float]]:
    """Each analysis's estimate of good minus bad news, and its sign if it is reported as a bias, or else 0."""
    after = trials["risk_after"].to_numpy(float)
    tests = {f"classic{name}": test for name, test in News.of(trials, "risk_before").asymmetries(after).items()}
    if with_estimate:
        tests["corrected"] = mean_test(News.of(trials, "base_rate_estimate").updates(after))
    found = {
        name.replace(".", "_"): (
            test.get("estimate", np.nan),
            np.sign(test["estimate"]) if test.get("p", 1) < alpha else 0,
        )
        for name, test in tests.items()
    }
    if not with_estimate:
        return {"apparent_bias": verdict(trials, alpha, apparent_bias)} | found
    fit = fitted(trials)
    beta = (fit.means[1], fit.directions(alpha)[1]) if fit else (np.nan, 0)
    return {"valence_bias": verdict(trials, alpha)} | found | {"beta_model": beta}

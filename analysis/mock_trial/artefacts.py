"""The artefact check for mock trials: how often the paper's test, and the verdict, support what isn't there."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.power.artefact import Artefacts, Reported

from .habits import FIRST_ANSWERS, HABITS
from .planner import MockTrialPlanner
from .roles import with_sides
from .verdicts import SUPPORTED, hypotheses_of


class MockTrialArtefacts(Artefacts):
    planner: MockTrialPlanner
    outcomes = {"supported": "Verdict: supported", "paper": "Paper's test alone"}
    nothing_to_test = "These first answers give no estimate, so there is nothing to check."

    def __init__(self, planner: MockTrialPlanner) -> None:
        super().__init__(planner)
        self.hypotheses = hypotheses_of(planner.design)
        self.analyses = {each.name: each.title for each in self.hypotheses}
        self.people = {
            name: habit.label for name, habit in HABITS.items() if planner.design.belief or habit.shows_in_affect
        }

    def priors(self, data: Dataset) -> pd.DataFrame:
        kept = [name for name in ("trial", "case", "role", *FIRST_ANSWERS) if name in data.trials]
        table = data.trials.dropna(subset=["role", "predicted_affect"]).sort_values(kept)
        first = with_sides(table[kept], self.planner.design.sides)
        return first.assign(participant=pd.factorize(table["participant"])[0]).reset_index(drop=True)

    def studies(
        self, kind: str, priors: pd.DataFrame | None, arguments: Mapping[str, Any], rng: np.random.Generator
    ) -> Iterator[Reported]:
        planner, habit, alpha = self.planner, HABITS[kind], arguments["alpha"]
        while True:
            first = priors
            if first is None:
                first = habit.first_answers(planner.design, arguments["people"], rng)
                first = planner.on_scales(first, "belief_before")
            found = planner.tests(planner.on_scales(habit.answered(first, rng), "belief_after"))
            yield {
                each.name: {
                    "estimate": np.nan if (estimate := found[each.paper.term].estimate) is None else estimate,
                    "supported": each.verdict(found, alpha) == SUPPORTED,
                    "paper": each.paper.direction(found, alpha) > 0,
                }
                for each in self.hypotheses
                if habit.lacks(each.name)
            }

    def advice(self, rows: list[dict[str, Any]], alpha: float, people: int) -> str:
        worst = {name: max(row[name]["rate"] for row in rows) for name in self.outcomes}
        return (
            f"With {people:,} people who lack the effect, a verdict says “supported” in at most "
            f"{worst['supported']:.0%} of studies. The paper's tests alone would say so in up to {worst['paper']:.0%}. "
            f"A sound test would give at most {100 * alpha:g}%."
        )

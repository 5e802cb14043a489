"""Power for a study whose outcome we don't know."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from analysis.power.analytic import Formula
from analysis.power.planner import Hypothesis, Planner
from analysis.power.settings import Setting
from analysis.stats.linear import least_squares


class TwoGroupPlanner(Planner):
    method = "A t test between two equal groups, on a normally distributed outcome."
    formula = Formula.two_groups("A t test between two equal groups")
    effects = [Setting("d", "Difference between the groups", 0.3, 0, 10, "In standard deviations.")]
    hypotheses = [Hypothesis("difference", "The groups differ")]

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        for people in sizes:
            group = np.arange(people) % 2
            found = least_squares(rng.normal(effects["d"] * group), {"group": group}).contrast({"group": 1})
            yield {"difference": found.get("p", 1) < alpha and found["estimate"] > 0}

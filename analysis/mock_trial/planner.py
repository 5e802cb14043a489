"""Planning a mock trial. Its test and hypotheses follow from the design."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.effects import USUAL_LIMITS
from analysis.core.results import Estimate
from analysis.power.analytic import ACROSS_CELLS, Formula
from analysis.power.planner import Planner, PoweredHypothesis, on_scale
from analysis.power.settings import Setting
from experiments.protocol.schema import Protocol

from .adjusted import adjusted_tests
from .hypotheses import hypothesis_tests
from .model import ACCOUNTS
from .population import LIMITS, Population, simulate_trials
from .protocols import design_of
from .verdicts import SUPPORTED, hypotheses_of

PEOPLE_PER_BATCH = 20_000
# With the default SD, and after rounding and scale limits, this is the paper's d = .3.
SMALL_ERROR = 0.41
VERDICTS = {
    "underestimation": "Affect is underestimated",
    "updating": "Errors drive updating",
    "noise": "Noise weakens updating",
}
EFFECTS = {
    "ape": ("Mean prediction error", "Observed minus predicted affect, in points."),
    "ape_sd": ("SD of prediction errors", "In points."),
    "learning": ("Learning", "The share of the mean error that is gone by the next trial."),
    "s0": ("Noise in affect, s0", "Bayesian account: lower means more updating."),
    "s1": ("Effect of uncertainty, s1", "Bayesian account: 0 means no noise effect."),
    "update_sd": ("SD of updates", "Around the account's prediction, as a proportion."),
    "shift": ("Shift toward one's side", "Whatever the error, as a proportion."),
    "slope": ("Update per point", "In the affect, dissonance and delta-rule accounts."),
}


class MockTrialPlanner(Planner):
    method = "The analysis's own verdicts, with their checks, on simulated people."

    def __init__(self, protocol: Protocol) -> None:
        super().__init__(protocol)
        self.design = design_of(protocol)
        self.trials_per_person = self.design.trials
        # Factors that only counterbalance make no cells, as in the analysis.
        self.cells = self.design.cases * len(self.design.roles) if self.design.has_cells else 1
        self.tests_cells = self.cells > 1 and not self.design.belief

    @property
    def formula(self) -> Formula:
        design = self.design
        if design.trials > 1 and design.belief and not design.repeated_belief:
            return Formula.two_groups("Learning: a t test of updating between those asked in each trial")
        if design.trials > 1:
            return Formula("paired", "Learning: a paired t test between the trials")
        if design.belief and design.certainty:
            words = "The paper's test of prediction error × noise (the verdict needs more people, so simulate it too)"
            return Formula("interaction", words, coefficients=3 + len(design.roles))
        if design.belief:
            return Formula("interaction", "The slope of updating on error", coefficients=1 + len(design.roles))
        where = f", in each of {self.cells} cells" if self.cells > 1 else ""
        return Formula("paired", f"A paired t test of observed against predicted affect{where}", self.cells)

    @property
    def effects(self) -> list[Setting]:
        design, usual = self.design, Population(ape=SMALL_ERROR) if self.tests_cells else Population()
        used = {"ape": True, "ape_sd": True, "learning": design.trials > 1}
        numbers = [
            Setting(name, label, getattr(usual, name), *LIMITS.get(name, USUAL_LIMITS), help)
            for name, (label, help) in EFFECTS.items()
            if used.get(name, design.belief)
        ]
        account = Setting("account", "How beliefs change", usual.account, choices=tuple(ACCOUNTS))
        return [*numbers, account] if design.belief else numbers

    @property
    def hypotheses(self) -> list[PoweredHypothesis]:
        """Each is named for the paper's term in estimates.csv."""
        found = [PoweredHypothesis(each.paper.term, VERDICTS[each.name]) for each in hypotheses_of(self.design)]
        found += self._drops()
        if self.tests_cells:
            found += [PoweredHypothesis(f"cells.{name}", label, name == "each") for name, label in ACROSS_CELLS.items()]
        return found

    def _drops(self) -> Iterator[PoweredHypothesis]:
        design = self.design
        if design.trials > 1:
            yield PoweredHypothesis("ape.drop", "Errors shrink in the second trial")
        if design.trials > 1 and design.belief:
            yield PoweredHypothesis("aligned.drop", "Updating shrinks in the second trial", main=False)

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        hypotheses, drops = hypotheses_of(self.design), [each.name for each in self._drops()]
        for trials in self._tables(sizes, Population(**effects), rng):
            found = self.tests(trials)
            supported: dict[str, float] = {
                each.paper.term: each.verdict(found, alpha) == SUPPORTED for each in hypotheses
            }
            supported |= {term: _supports(found[term], found[term].p, alpha) for term in drops}
            if self.tests_cells:
                cells = [each for each in found.values() if "p_holm" in each.extra]
                plain = [_supports(each, each.p, alpha) for each in cells]
                holm = [_supports(each, each.extra["p_holm"], alpha) for each in cells]
                shares = (sum(plain) / len(cells), sum(holm) / len(cells), all(plain), all(holm))
                supported |= {f"cells.{name}": share for name, share in zip(ACROSS_CELLS, shares, strict=True)}
            yield supported

    def tests(self, trials: pd.DataFrame) -> dict[str, Estimate]:
        """What the verdicts rest on, by term."""
        found = hypothesis_tests(trials, self.design) + adjusted_tests(trials, self.design)
        return {each.term: each for each in found}

    def on_scales(self, table: pd.DataFrame, *beliefs: str) -> pd.DataFrame:
        """The table with these beliefs as the protocol's questions would have recorded them."""
        asked = beliefs if self.design.belief else ()
        return table.assign(**{name: on_scale(table[name].to_numpy(), self.protocol, name) for name in asked})

    def _tables(self, sizes: np.ndarray, population: Population, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
        """Many studies are drawn as one. Cells are dealt in turn, so each stretch of it is balanced."""
        count = max(1, PEOPLE_PER_BATCH // sizes.max())
        for start in range(0, len(sizes), count):
            batch = sizes[start : start + count]
            table = simulate_trials(self.design, batch.sum(), population, rng)
            table = self.on_scales(table, "belief_before", "belief_after")
            rows = batch * self.design.trials
            yield from (table.iloc[end - length : end] for end, length in zip(rows.cumsum(), rows, strict=True))


def _supports(found: Estimate, p: float | None, alpha: float) -> bool:
    return p is not None and p < alpha and (found.estimate or 0) > 0

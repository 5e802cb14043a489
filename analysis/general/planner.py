"""Power for a study of any design: of its declared hypotheses, or else of the tests that its design calls for."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from analysis.power.analytic import Formula
from analysis.power.planner import Planner, PoweredHypothesis
from analysis.power.settings import Setting
from analysis.stats.linear import least_squares
from experiments.errors import CredenceError
from experiments.protocol.schema import Protocol

from .assumptions import Assumptions
from .hypotheses import Effect, problems
from .item_counts import with_items
from .planned_tests import PlannedTest
from .pool import Pool
from .population import Population

USUAL_D = 0.3
D = Setting(
    "d", "Size of every tested effect", None, 0, 5, "As Cohen's d. It is .3 unless you set it, or set effects below."
)
ITEMS = Setting("items", "Number of items", None, 2, 1000, "The default is the protocol's own.", whole=True)
RUNS_PER_DESIGN = 25
"""Setting up a model takes longer than fitting it, so this many studies share their cells and covariates."""


class DesignPlanner(Planner):
    def __init__(self, protocol: Protocol, given: Mapping[str, Any] | None = None) -> None:
        """`given` are the effects that a simulation assumes."""
        super().__init__(protocol)
        self.assumptions, self.given = Assumptions(protocol), given or {}
        self.named = {name: value for name, value in self.given.items() if name not in (D.name, ITEMS.name)}
        self.tests = self.assumptions.declared or self._default_tests()
        self.loop = next((test.outcome.loop for test in self.tests if test.outcome.loop), "")
        self.items_effect = ITEMS.name if self.loop else ""
        self.method = "The analysis's own models and tests, with new people and items in each study."
        if not self.assumptions.declared:
            self.method += " No hypothesis is declared, so these are the design's tests, before Holm's adjustment."
        if any(test.specification.item_coefficients for test in self.tests):
            self.largest_pilot = 800
            self.shortfall = "Try more items as well as larger sizes, or check the effects that you assume."

    @classmethod
    def of(cls, protocol: Protocol) -> Planner:
        if problem := next(problems(protocol), None):
            raise CredenceError(f"The hypothesis {problem.path[1]} can't be planned. {problem.message}")
        planner = cls(protocol)
        return planner if planner.tests else TwoGroupPlanner(protocol)

    def _default_tests(self) -> list[PlannedTest]:
        """Of the outcomes that the effects name, or else of the one that the study is most probably about."""
        named = dict.fromkeys(self.assumptions.setting_named(name).group for name in self.named)
        found = [test for outcome in named for test in self.assumptions.tests_of(outcome)]
        return found or [test for test in [next(self.assumptions.default_tests(), None)] if test]

    @cached_property
    def pools(self) -> list[Pool]:
        return [Pool(self.protocol, test, self.population.design_needed()) for test in self.tests]

    @property
    def trials_per_person(self) -> int:  # type: ignore[override]
        return math.ceil(sum(pool.rows_per_person for pool in self.pools))

    @cached_property
    def formula(self) -> Formula:
        """Of the first hypothesis's hardest effect, or of the design's first main effect."""
        test, pool = self.tests[0], self.pools[0]
        effects = test.effects if test.is_declared else test.effects[:1]
        formulas = [pool.formula(self.assumptions, effect, self._label(test, effect)) for effect in effects]
        return min(formulas, key=lambda each: each.power(200 / each.groups, USUAL_D, 0.05))

    @property
    def effects(self) -> list[Setting]:
        tests = self.assumptions.declared or list(self.assumptions.default_tests())
        return [D, *([ITEMS] if self.loop else []), *self.assumptions.settings(tests)]

    @property
    def plantable(self) -> list[Setting]:
        return self.assumptions.settings([*self.assumptions.declared, *self.assumptions.default_tests()])

    def read_effects(self, given: Mapping[str, Any]) -> dict[str, Any]:
        general = {each.name: each for each in (D, *([ITEMS] if self.loop else []))}
        values = {name: each.read(given.get(name)) for name, each in general.items()}
        named = self.assumptions.read({name: value for name, value in given.items() if name not in general})
        return {name: value for name, value in values.items() if value is not None} | named

    def assuming(self, effects: Mapping[str, Any]) -> "DesignPlanner":
        planner = DesignPlanner(self.protocol, effects)
        if (items := effects.get(ITEMS.name)) and planner.loop:
            planner = DesignPlanner(with_items(self.protocol, planner.loop, items), effects)
            if problem := next(problems(planner.protocol), None):
                raise CredenceError(f"With {items} items, {problem.path[1]} can't be planned. {problem.message}")
            if not planner.tests:
                raise CredenceError(f"With {items} items, there is nothing to test. Give a larger number.")
            planner.named = planner.assumptions.read(planner.named)
        used = {each.name for test in planner.tests for each in test.variates}
        if unused := [name for name in planner.population.planted if name not in used]:
            raise CredenceError(f"No test that is being planned uses {unused[0]}, so its effects would change nothing.")
        return planner

    def in_full(self, effects: Mapping[str, Any]) -> dict[str, Any]:
        outcomes = (each.outcome.name for each in self.tests if each.outcome.name in self.assumptions.outcomes)
        usual = {each.name: each.default for name in outcomes for each in self.assumptions.own_settings(name).values()}
        values = ({D.name: self._d} if self._d is not None else {}) | {**effects, **self.population.effects}
        return values | {name: value for name, value in usual.items() if value is not None and name not in values}

    @cached_property
    def _terms_given(self) -> set[tuple[str, frozenset[str]]]:
        """Of the tested predictors. A covariate's slope says nothing of the effects that are looked for."""
        tested = {name for test in self.tests for each in test.effects for name in self.assumptions.names_of(each.term)}
        differences = filter(None, map(self.assumptions.difference_named, self.named))
        return {(each.target, frozenset(each.predictors)) for each in differences if tested >= set(each.predictors)}

    @property
    def _d(self) -> float | None:
        return self.given.get(D.name, None if self._terms_given else USUAL_D)

    @cached_property
    def population(self) -> Population:
        """Each tested effect that wasn't given by name gets the size d, in the direction predicted."""
        sizes: dict[Any, float] = {}
        for test, pool in ((test, Pool(self.protocol, test, [])) for test in self.tests if self._d):
            own: Counter[Any] = Counter()
            for effect in test.effects:
                if (test.outcome.name, frozenset(self.assumptions.names_of(effect.term))) not in self._terms_given:
                    own.update(pool.pattern(self.assumptions, effect))
            sign = -1 if test.direction == "less" else 1
            sizes = {difference: sign * (self._d or 0) * size for difference, size in own.items()} | sizes
        return Population(self.assumptions, self.assumptions.as_effects(sizes) | dict(self.named))

    def _label(self, test: PlannedTest, effect: Effect) -> str:
        words = f"the contrast {effect.name}" if effect.is_contrast else " × ".join(effect.term)
        return f"{test.name}: {words}" if test.is_declared else f"{test.outcome.name} by {words}"

    @cached_property
    def _truths(self) -> dict[str, float]:
        pairs = ((test, effect) for test in self.tests for effect in test.effects)
        return {_name(test, effect): self.population.truth(test.outcome, effect) for test, effect in pairs}

    @property
    def hypotheses(self) -> list[PoweredHypothesis]:
        """The advice is for the effects that are there. Unless asked, it leaves out the design's interactions."""
        pairs = [(test, effect) for test in self.tests for effect in test.effects]
        present = [pair for pair in pairs if self._truths[_name(*pair)]] or pairs
        main = [(test, each) for test, each in present if test.is_declared or self._terms_given or not each.term[1:]]
        return [PoweredHypothesis(_name(*pair), self._label(*pair), pair in main) for pair in pairs]

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        for people, runs in zip(*np.unique(sizes, return_counts=True), strict=True):
            for done in range(0, runs, RUNS_PER_DESIGN):
                studies = [pool.studies(self.population, int(people), rng) for pool in self.pools]
                for _ in range(min(RUNS_PER_DESIGN, runs - done)):
                    supported = {}
                    for test, fits in zip(self.tests, studies, strict=True):
                        for effect, found in zip(test.effects, next(fits), strict=True):
                            # With no effect, a finding either way counts, and the "power" is the rate of false ones.
                            is_wrong = (found.estimate or 0) * self._truths[name := _name(test, effect)] < 0
                            supported[name] = float(found.p is not None and found.p < alpha and not is_wrong)
                    yield supported


def _name(test: PlannedTest, effect: Effect) -> str:
    return test.name if test.is_declared and not test.effects[1:] else f"{test.name}.{effect.name}"


class TwoGroupPlanner(Planner):
    """For a study in which nothing varies yet."""

    method = "This study has no conditions or hypotheses, so this is a t test between two equal groups."
    formula = Formula.two_groups("This study has no conditions or hypotheses. A t test between two equal groups")
    effects = [Setting("d", "Difference between the groups", USUAL_D, 0, 10, "In standard deviations.")]
    hypotheses = [PoweredHypothesis("difference", "The groups differ")]
    planning_only = ("d",)

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        for people in sizes:
            group = np.arange(people) % 2
            found = least_squares(rng.normal(effects["d"] * group), {"group": group}).contrast({"group": 1})
            yield {"difference": found.get("p", 1) < alpha and (found["estimate"] > 0 or not effects["d"])}

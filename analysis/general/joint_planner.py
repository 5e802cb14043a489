"""Power for a study that names a family and declares hypotheses of its own too."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.power.analytic import Formula
from analysis.power.planner import Planner, PoweredHypothesis
from analysis.power.settings import Setting

from .planner import ITEMS

DECLARED = "hypothesis."


class JointPlanner(Planner):
    """Each side simulates its own people, since a family's model says nothing of the effects that were declared."""

    def __init__(self, own: Planner, declared: Planner) -> None:
        super().__init__(own.protocol)
        self.own, self.declared = own, declared
        self.method = f"{own.method} Declared hypotheses are simulated apart, with the effects assumed for them."
        self.approximate, self.shortfall, self.items_effect = own.approximate, own.shortfall, own.items_effect
        self.largest_pilot = min(own.largest_pilot, declared.largest_pilot)
        self.trials_per_person = own.trials_per_person + declared.trials_per_person

    @property
    def formula(self) -> Formula:
        return self.own.formula

    @property
    def effects(self) -> list[Setting]:
        return [*self.own.effects, *(each for each in self.declared.effects if each != ITEMS)]

    @property
    def plantable(self) -> list[Setting]:
        return [*self.own.plantable, *self.declared.plantable]

    @property
    def hypotheses(self) -> list[PoweredHypothesis]:
        return [*self.own.hypotheses, *(replace(each, name=DECLARED + each.name) for each in self.declared.hypotheses)]

    def _split(self, effects: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        names = {each.name for each in self.own.effects}
        own = {name: value for name, value in effects.items() if name in names}
        return own, {name: value for name, value in effects.items() if name not in names}

    def read_effects(self, given: Mapping[str, Any]) -> dict[str, Any]:
        own, declared = self._split(given)
        return self.own.read_effects(own) | self.declared.read_effects(declared)

    def assuming(self, effects: Mapping[str, Any]) -> Planner:
        own, declared = self._split(effects)
        if self.declared.items_effect and (count := own.get(self.items_effect)):
            declared[self.declared.items_effect] = count
        return JointPlanner(self.own.assuming(own), self.declared.assuming(declared))

    def in_full(self, effects: Mapping[str, Any]) -> dict[str, Any]:
        own, declared = self._split(effects)
        return self.own.in_full(own) | self.declared.in_full(declared)

    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        own, declared = self._split(effects)
        both = self.own.studies(sizes, own, alpha, rng), self.declared.studies(sizes, declared, alpha, rng)
        for first, second in zip(*both, strict=True):
            yield {**first, **{DECLARED + name: supported for name, supported in second.items()}}

"""What planning needs to know of a kind of study."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.family import family_of
from experiments.errors import CredenceError
from experiments.protocol.schema import Protocol

from .analytic import Formula
from .settings import Setting, read_all


@dataclass(frozen=True)
class PoweredHypothesis:
    name: str
    label: str
    main: bool = True
    """Whether the recommended size must give it the power wanted."""


class Planner(ABC):
    method = "The analysis's own tests, on simulated people."
    approximate = False
    trials_per_person = 1
    largest_pilot = 4000
    """The most people that are tried unless the researcher gives sizes."""
    shortfall = "Try larger sizes, or check the effects that you assume."
    """What to do when no size tried has the power wanted."""
    items_effect = ""
    """The effect that sets the number of items, if there is one."""
    planning_only: tuple[str, ...] = ()
    """The effects that `simulate` doesn't take."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    @classmethod
    def of(cls, protocol: Protocol) -> "Planner":
        return cls(protocol)

    def read_effects(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return read_all(self.effects, given, "effect")

    def in_full(self, effects: Mapping[str, Any]) -> dict[str, Any]:
        """The effects with all that follows from them, for the result to show."""
        return dict(effects)

    @property
    def plantable(self) -> list[Setting]:
        """The effects that a form offers for the study's own simulated participants."""
        return [each for each in self.effects if each.name not in (*self.planning_only, self.items_effect)]

    def assuming(self, effects: Mapping[str, Any]) -> "Planner":
        """The planner for a simulation, whose settings may change the design."""
        return self

    @property
    @abstractmethod
    def formula(self) -> Formula:
        """The analytic test that the design calls for."""

    @property
    @abstractmethod
    def effects(self) -> list[Setting]:
        """What can be assumed about the simulated people, the most important first."""

    @property
    @abstractmethod
    def hypotheses(self) -> list[PoweredHypothesis]: ...

    @abstractmethod
    def studies(
        self, sizes: np.ndarray, effects: Mapping[str, Any], alpha: float, rng: np.random.Generator
    ) -> Iterator[Mapping[str, float]]:
        """For a simulated study of each size, whether each hypothesis was supported, or in what share of cells."""


def planner_of(protocol: Protocol) -> Planner:
    family = family_of(protocol)
    if problem := next(family.problems(protocol), None):
        raise CredenceError(f"This protocol can't be analysed, so it can't be planned: {problem.message}.")
    return family.planner_for(protocol)


def on_scale(answers: np.ndarray, protocol: Protocol, measure: str) -> np.ndarray:
    """The nearest answers that the measure's question allows, or that its slider stops at."""
    asked = protocol.asked.get(protocol.measures[measure][0])
    if not (asked and asked.question.is_typed and (bounds := asked.question.bounds)):
        return answers
    if spacing := asked.question.spacing:
        answers = bounds[0] + np.round((answers - bounds[0]) / spacing) * spacing
    return answers.clip(*bounds)

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from analysis.general.planted import PlantedRespondent
from experiments.protocol.expressions import parse_expression
from experiments.protocol.questions import Question, Value
from experiments.protocol.run import Run, RunNamespace

from .population import CAN_DIFFER, Population, Sample
from .roles import ROLE, both_roles


class Slot(NamedTuple):
    """Where in a `Sample` the answer to a question is."""

    measure: str
    side: int
    reverse: bool


@dataclass
class MockTrialRespondent(PlantedRespondent):
    """One member of a population, answering a protocol's questions by the measure that each supplies."""

    can_differ = tuple(CAN_DIFFER)
    population: Population = field(default_factory=Population)
    sample: Sample | None = None
    slots: dict[str, Slot] = field(default_factory=dict)

    def believe(self, question: Question, run: Run) -> Value:
        loop = run.protocol.loop_of(run.protocol.measures["observed_affect"][0])
        cases = run.items(loop.name) if loop else []
        if self.sample is None:
            shifts = [self.shifts(run, case) for case in cases or [""]]
            added = {name: np.array([[each[name]] for each in shifts]) for name in CAN_DIFFER}
            self.sample = self.population.draw(1, len(shifts), np.random.default_rng(self.rng.getrandbits(64)), added)
            self.slots = _slots(run)
        if not ((slot := self.slots.get(question.name)) and question.bounds):
            return super().believe(question, run)
        trial = cases.index(run.current.item) if run.current.item in cases else 0
        answer = int(getattr(self.sample, slot.measure)[0, trial, slot.side])
        return sum(question.bounds) - answer if slot.reverse else answer


def _slots(run: Run) -> dict[str, Slot]:
    """People answer for both sides, and scores pick by role. So a question's side is the role that picks it."""
    role, roles = run.factors[ROLE], both_roles(run.protocol)
    other = roles[role == roles[0]]
    wanted = [(each.name, each.name, assumed, assumed) for assumed in (role, other) for each in fields(Sample)]
    slots: dict[str, Slot] = {}
    for measure, drawn, assumed, side in [*wanted, ("predicted_affect_other", "predicted_affect", role, other)]:
        for supplier in run.protocol.measures.get(measure, ()):
            score = run.protocol.scores.get(supplier)
            names = score.items if score else [supplier]
            if score and score.formula:
                scope = _Listening(Run(run.protocol, run.factors | {ROLE: assumed}), "", None)
                parse_expression(score.formula).evaluate(scope)
                names = scope.heard
            for name in names:
                reverse = bool(score and name in score.reverse)
                slots.setdefault(name, Slot(drawn, roles.index(side), reverse))
    return slots


@dataclass(frozen=True)
class _Listening(RunNamespace):
    """Notes the names in the branch that a formula takes."""

    heard: list[str] = field(default_factory=list)

    def lookup(self, name: str, attribute: str | None) -> Any:
        self.heard.append(name)
        return super().lookup(name, attribute)

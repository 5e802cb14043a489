from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from analysis.general.planted import PlantedRespondent
from experiments.protocol.expressions import as_text
from experiments.protocol.questions import Question, Value
from experiments.protocol.run import Run

from .population import People, Population, felt_evidence, held_belief
from .trials import round_loop, rounds_of

OWN_PRIOR_SD = 0.8
"""In log odds."""
ONLY = np.zeros(1, int)


@dataclass
class SignalsRespondent(PlantedRespondent):
    """One member of a population, who revises a belief by each signal that the protocol shows them."""

    can_differ = ("prior", "signal", "asymmetry")
    population: Population = field(default_factory=Population)
    held: dict[str, np.ndarray] = field(default_factory=dict)
    """What they believe of each problem, in log odds."""

    @cached_property
    def updater(self) -> People:
        return self.population.draw(1, np.random.default_rng(self.rng.getrandbits(64)))

    def believe(self, question: Question, run: Run) -> Value:
        if question.measure == "belief_after":
            return self._after_signal(run, question)
        if question.measure != "belief_before":
            return super().believe(question, run)
        row = run.protocol.items[round_loop(run.protocol).name].get(run.current.item, {})
        held = self.held.setdefault(as_text(row.get("problem")), self.updater.rng.normal(0, OWN_PRIOR_SD, 1))
        return _on_scale(self.updater.report(held, ONLY), question)

    def _after_signal(self, run: Run, question: Question) -> Value:
        now = next(each for each in rounds_of(run) if each.item == run.current.item)
        given = (now.belief_before, now.chance_if_true, now.chance_if_false)
        if not all(isinstance(each, int | float) and 0 <= each <= 100 for each in given):
            return super().believe(question, run)  # The pre-launch check names what is wrong.
        before, if_true, if_false = np.array(given, float)[:, None]
        held = self.held.get(now.problem, held_belief(before))
        self.held[now.problem], answer = self._as_planted(run).revise(
            held, before, felt_evidence(if_true, if_false), ONLY
        )
        return _on_scale(answer, question)

    def _as_planted(self, run: Run) -> People:
        shifts = self.shifts(run, run.current.item)
        shifted = {name: getattr(self.updater, name) + shift for name, shift in shifts.items()}
        return replace(self.updater, **shifted)


def _on_scale(answer: np.ndarray, question: Question) -> float:
    step = question.spacing or 1
    return min(round(float(answer[0]) / step) * step, 100)

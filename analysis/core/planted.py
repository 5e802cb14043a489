"""A simulated person whose effects differ by factor, column of materials or tagged covariate."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from random import Random
from statistics import fmean, pstdev
from typing import Any

from experiments.protocol.expressions import as_text
from experiments.protocol.moderators import moderators, trial_loop
from experiments.protocol.questions import Question, Value
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .effects import Differences, Predictor, design_predictors, design_values, respondent_settings

SAMPLE = 200


@dataclass
class PlantedRespondent(Respondent):
    planted: Mapping[str, Any] = field(default_factory=dict)
    """Sizes, by the names that `effects` describes."""
    foreseen: dict[tuple[str, str], Any] = field(default_factory=dict)
    """Answers by question and item. A covariate may be asked after the answers that it changes."""

    @classmethod
    def settings_for(cls, population: Any, settings: Mapping[str, Any], studies: str) -> dict[str, Any]:
        """As `respondent_settings`, with the differences set apart."""
        own = {name: value for name, value in settings.items() if "." not in name}
        planted = {name: value for name, value in settings.items() if name not in own}
        return respondent_settings(population, own, studies) | {"planted": planted}

    def believe(self, question: Question, run: Run) -> Value:
        key = (question.name, run.current.item)
        return self.foreseen[key] if key in self.foreseen else super().believe(question, run)

    def shifts(self, targets: Collection[str], run: Run, item: str) -> dict[str, float]:
        """What to add to each target, for this person at this item."""
        if not self.planted:
            return dict.fromkeys(targets, 0.0)
        protocol, design = run.protocol, design_predictors(run.protocol)
        values = design_values(run, design.values(), item)
        predictors = dict(design)
        for name in self._named(protocol):
            if name in protocol.measures:
                predictors[name], values[name] = self._covariate(name, run, item)
            elif (loop := trial_loop(protocol)) and (full := f"{loop.name}.{name}") in design:
                predictors[name], values[name] = replace(design[full], name=name), values[full]
        differences = Differences.read(self.planted, targets, predictors)
        return {target: float(differences.shift(target, values)) for target in targets}

    def _named(self, protocol: Protocol) -> list[str]:
        """The covariates, and the columns of materials without their loop, that a planted effect may mention."""
        names = (each.key for each in moderators(protocol) if each.source != "factor")
        return [name for name in names if any(name in effect for effect in self.planted)]

    def _covariate(self, measure: str, run: Run, item: str) -> tuple[Predictor, Any]:
        """Its spread among people who answer at random, and this person's own value."""
        protocol, supplier = run.protocol, run.protocol.measures[measure][0]
        questions = _questions_behind(protocol, supplier)

        def value(answer: Any) -> Any:
            ahead = Run(protocol, run.factors, run.orders)
            for name in questions:
                ahead.set(name, item if protocol.loop_of(name) else "", answer(protocol.asked[name].question))
            return ahead.value(supplier, item)

        def own(question: Question) -> Value:
            key = (question.name, item if protocol.loop_of(question.name) else "")
            if run.was_asked(*key):
                return run.value(*key)
            return self.foreseen.setdefault(key, Respondent(self.rng).believe(question, run))

        others = Respondent(Random(0))
        sample = [each for _ in range(SAMPLE) if (each := value(lambda q: others.believe(q, run))) is not None]
        if sample and all(isinstance(each, int | float) for each in sample):
            return Predictor(measure, (), fmean(sample), pstdev(sample) or 1), value(own)
        return Predictor(measure, tuple(sorted(set(map(as_text, sample))))), as_text(value(own))


def _questions_behind(protocol: Protocol, name: str) -> list[str]:
    if name in protocol.scores:
        return [each for source in protocol.scores[name].sources for each in _questions_behind(protocol, source)]
    return [name] if name in protocol.asked else []

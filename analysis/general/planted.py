"""A family's simulated person, whose own effects can differ by factor, column of materials or tagged covariate."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from analysis.core.effects import Differences, Predictor, design_predictors, design_values, respondent_settings
from experiments.errors import CredenceError
from experiments.protocol.moderators import moderators, trial_loop
from experiments.protocol.questions import Values
from experiments.protocol.run import Form, Run
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import variates

from .respondent import DesignRespondent


@dataclass
class PlantedRespondent(DesignRespondent):
    """Covariates, and any outcome that is given an effect by name, are answered as in a study of no family."""

    can_differ: ClassVar[tuple[str, ...]]
    planted: Mapping[str, Any] = field(default_factory=dict)
    """Sizes, by the names that `core.effects` and `assumptions` describe."""

    @classmethod
    def settings_for(cls, population: Any, settings: Mapping[str, Any], studies: str) -> dict[str, Any]:
        """As `respondent_settings`, with the differences set apart."""
        planted = {name: value for name, value in settings.items() if _target(name) != name}
        own = {name: value for name, value in settings.items() if name not in planted}
        return respondent_settings(population, own, studies) | {"planted": planted}

    def fill_in(self, run: Run) -> Form:
        if self.planted and not self.person:
            outcomes = {each.base for each in variates(run.protocol).values() if each.is_answer} - {*self.can_differ}
            self.effects = {name: size for name, size in self.planted.items() if _target(name) in outcomes}
        return super().fill_in(run)

    def follows_design(self, protocol: Protocol) -> bool:
        return bool(self.effects or set(self._named(protocol)) & set(protocol.measures))

    def decided(self, run: Run) -> Values:
        """An effect on one of the family's own questions takes the place of the family's model there."""
        found = super().decided(run)
        if person := self.person:
            for name in (part.name for part in run.current.screen.parts):
                outcome = person.crowd.followed.get(name)
                if outcome and outcome.name in person.crowd.planted and person.give(name):
                    found[name] = person.run.value(name, run.current.item)
        return found

    def shifts(self, run: Run, item: str) -> dict[str, float]:
        """What to add to each of `can_differ`, for this person at this item."""
        if not self.planted:
            return dict.fromkeys(self.can_differ, 0.0)
        protocol, design = run.protocol, design_predictors(run.protocol)
        values = design_values(run, design.values(), item)
        predictors = dict(design)
        for name in self._named(protocol):
            if name in protocol.measures:
                predictors[name], values[name] = self._covariate(name, protocol, item)
            elif (loop := trial_loop(protocol)) and (full := f"{loop.name}.{name}") in design:
                predictors[name], values[name] = replace(design[full], name=name), values[full]
        own = {name: size for name, size in self.planted.items() if name not in self.effects}
        differences = Differences.read(own, self.can_differ, predictors)
        return {target: float(differences.shift(target, values)) for target in self.can_differ}

    def _named(self, protocol: Protocol) -> list[str]:
        """The covariates, and the columns of materials without their loop, that a planted effect may mention."""
        names = (each.key for each in (moderators(protocol) if self.planted else ()) if each.source != "factor")
        return [name for name in names if any(name in effect for effect in self.planted)]

    def _covariate(self, measure: str, protocol: Protocol, item: str) -> tuple[Predictor, Any]:
        """Its spread among simulated people, and this person's own value, though it may not have been asked yet."""
        assert self.person
        supplier, crowd = protocol.measures[measure][0], self.person.crowd
        if supplier not in crowd.assumptions.predictors:
            raise CredenceError(f"A simulated effect can't differ by {measure}. It needs a number or a single choice.")
        variate = variates(protocol)[supplier]
        place = self.person.items[variate.loop].index(item) if variate.loop else 0
        return replace(crowd.predictor(supplier), name=measure), self.person.values(variate, variate.loop)[place]


def _target(effect: str) -> str:
    return re.split("[.:=]", effect)[0]

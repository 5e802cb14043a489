"""One member of a population with planted effects, who answers the study's own screens."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from analysis.core.effects import Difference
from experiments.errors import CredenceError
from experiments.protocol.questions import Question, Value, Values
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Form, Run
from experiments.protocol.schema import Protocol
from experiments.protocol.timing import MS
from experiments.protocol.variates import Variate

from .assumptions import SHARES, Assumptions
from .population import Population, Rows, Sample

WEAKEST_LINK = 0.2
"""The lowest correlation between a formula and an answer through which an effect is planted."""


@dataclass
class DesignRespondent(Respondent):
    effects: Mapping[str, Any] = field(default_factory=dict)
    person: "Person | None" = None

    def fill_in(self, run: Run) -> Form:
        # A new draw may change their answers. With the same seed, they are otherwise the same person.
        if run.protocol.draws if self.person else self.follows_design(run.protocol):
            crowd = _crowd(run.protocol.frozen, tuple(self.effects.items()))
            self.person = Person(
                crowd, run, self.person.seed if self.person else self.rng.getrandbits(64), self.item_seed
            )
        return super().fill_in(run)

    def follows_design(self, protocol: Protocol) -> bool:
        """Whether they need a `person`."""
        return True

    def decided(self, run: Run) -> Values:
        """A response time isn't asked for, so it is sent along."""
        timing = run.current.screen.timing if self.person else None
        return {each.name: self.believe(each, run) for each in (timing.times if timing else ()) if each.field == MS}

    def believe(self, question: Question, run: Run) -> Value:
        if self.person and self.person.give(question.name):
            return self.person.run.value(question.name, run.current.item)
        return super().believe(question, run)


class Crowd(Population):
    """Knows which outcome each question follows. A formula isn't asked, so an answer in it carries its effects."""

    def __init__(self, assumptions: Assumptions, effects: Mapping[str, Any]) -> None:
        super().__init__(assumptions, effects)
        for outcome in (assumptions.outcomes[name] for name in list(self.planted)):
            if assumptions.is_formula(outcome):
                self._pass_on(outcome)
        self.check_order()
        causes = (name for sizes in self.sizes.values() for each in sizes for name in each.predictors)
        involved = [
            *map(assumptions.outcomes.__getitem__, self.planted),
            *map(assumptions.by_predictor.__getitem__, causes),
        ]
        for name in (each.base for each in involved):
            if (asked := self.protocol.asked.get(name)) and asked.question.is_derived and asked.question.field != MS:
                raise CredenceError(f"{name} is recorded beside an answer, and can't have or cause a simulated effect.")
        self.followed: dict[str, Variate] = {}
        for name in self.planted:
            for question in self._questions_of(outcome := assumptions.outcomes[name]):
                if (other := self.followed.setdefault(question, outcome)) != outcome:
                    raise CredenceError(
                        f"{other.name} and {name} share the answer {question}. Give effects to only one."
                    )
        numbers = [each for each in assumptions.outcomes.values() if each.kind == "number"]
        for outcome in sorted(numbers, key=lambda each: -len(self._questions_of(each))):
            self.followed = dict.fromkeys(self._questions_of(outcome), outcome) | self.followed

    def _questions_of(self, outcome: Variate) -> list[str]:
        return self.protocol.scores[outcome.base].items if outcome.source == "score" else [outcome.base]

    def _pass_on(self, formula: Variate) -> None:
        sample = dict(self.assumptions.formula_sample(formula))
        values, sizes = sample.pop(formula.name), self.sizes.pop(formula.name, {})
        known, asked = np.isfinite(values), list(self.protocol.asked)
        sources = [name for name in sample if self.assumptions.outcomes[name].loop == formula.loop]
        varies = formula.kind == "number" and known.any() and values[known].std()
        links = {name: np.corrcoef(values[known], sample[name][known])[0, 1] for name in sources if varies}
        strongest = max(map(abs, links.values()), default=0)
        if strongest < WEAKEST_LINK:
            raise CredenceError(
                f"No single number decides {formula.name}. Give the effect to an answer in its formula."
            )
        # In `after - before`, a condition changes the later answer.
        carrier = max((name for name, link in links.items() if abs(link) > 0.8 * strongest), key=asked.index)
        own: dict[Difference, float] = self.sizes.setdefault(carrier, {})
        for difference, size in sizes.items():
            moved = replace(difference, target=carrier)
            own[moved] = own.get(moved, 0) + size / links[carrier]
        shares = {key: share for key, share in self.own(formula.name).items() if key in SHARES}
        for name in sources:
            self.own(name).update({key: share for key, share in shares.items() if key in self.own(name)})
        self.planted = list(dict.fromkeys([*(each for each in self.planted if each != formula.name), carrier]))


@lru_cache(maxsize=4)
def _crowd(frozen: str, effects: tuple[tuple[str, Any], ...]) -> Crowd:
    assumptions = Assumptions(Protocol.from_frozen(frozen))
    return Crowd(assumptions, assumptions.read(dict(effects)))


class Person(Sample):
    """`run` holds every answer that they would give, so that one asked later can change one asked earlier."""

    def __init__(self, crowd: Crowd, run: Run, seed: int, item_seed: int) -> None:
        drawn = {name: values for name, values in run.values.items() if name not in run.protocol.asked}
        self.crowd, self.seed, self.run = crowd, seed, Run(run.protocol, run.factors, run.orders, drawn)
        self.items = {"": [""]} | {loop: run.items(loop) for loop in run.protocol.loops}
        rows = {}
        for loop, items in self.items.items():
            places = {item: place for place, item in enumerate(run.protocol.items.get(loop, [""]))}
            rows[loop] = Rows(np.zeros(len(items), int), np.array([places[item] for item in items], int), {})
        super().__init__(crowd, rows, np.random.default_rng(seed), item_seed)

    def values(self, variate: Variate, loop: str) -> np.ndarray:
        protocol = self.run.protocol
        for name in protocol.scores[variate.base].sources if variate.source == "score" else [variate.base]:
            if name in protocol.asked:
                self.give(name)
        values = [variate.read(self.run, item) for item in self.items[loop]]
        return np.array(values, object if variate.kind == "category" else float)

    def give(self, name: str) -> bool:
        """Settles a question's answers. False if it has none that the analysis could use."""
        asked = self.run.protocol.asked[name]
        if name in self.run.values or asked.question.is_free_text:
            return name in self.run.values
        items, outcome = self.items[asked.loop.name if asked.loop else ""], self.crowd.followed.get(name)
        answers: dict[str, list[Any]]
        # Each answer has random numbers of its own, so that it doesn't matter which is needed first.
        picks = Random(f"{self.seed} {outcome.name if outcome else name}")
        rng = np.random.default_rng(picks.getrandbits(64))
        if outcome is None:
            answers = {name: [asked.question.simulate(picks) for _ in items]}
        elif scale := self.crowd.scale(outcome.name):
            drawn = scale.answers(self.tendency(outcome, rng), rng).items()
            answers = {
                each: list(map(_plain, values)) for each, values in drawn if self.crowd.followed[each] == outcome
            }
        else:
            answers = {
                name: [_choose(asked.question, outcome.option, yes, picks) for yes in self.tendency(outcome, rng) > 0]
            }
        for each, values in answers.items():
            # A score inside a loop may have an item that is asked once, outside it.
            is_looped = self.run.protocol.asked[each].loop
            self.run.values[each] = dict(zip(items, values, strict=False)) if is_looped else next(iter(values), None)
        return True


def _choose(question: Question, option: str, is_picked: bool, picks: Random) -> Value:
    others = [each for each in question.option_labels if each != option] or [option]
    if not question.takes_several:
        return option if is_picked else picks.choice(others)
    more = [each for each in others if picks.random() < 0.5]
    return [option, *more] if is_picked else more or [picks.choice(others)]


def _plain(number: float) -> int | float:
    return int(number) if number == math.floor(number) else float(number)

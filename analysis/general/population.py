"""Simulated people for any design. `simulate` and the power calculation draw their answers from the same model.

Each outcome follows a tendency: the effects that were asked for, plus how people and items differ, plus noise. Apart
from those effects its variance is 1, so they are Cohen's d as the report gives it (Westfall, Kenny and Judd, 2014).
"""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from scipy.special import logit, ndtr, ndtri

from analysis.core.effects import Difference, Predictor
from experiments.errors import CredenceError
from experiments.protocol.variates import Variate

from .answer_scales import AnswerScale
from .assumptions import LOGISTIC_SD, SHARES, YES_NO, Assumptions
from .hypotheses import Effect

MOST_SHARED = 0.95


@dataclass(frozen=True)
class Rows:
    """Who meets which item, both counted from 0, and the design's value of each predictor there."""

    person: np.ndarray
    item: np.ndarray
    design: Mapping[str, np.ndarray]


class Population:
    def __init__(self, assumptions: Assumptions, effects: Mapping[str, Any]) -> None:
        """`effects` are as `Assumptions.read` gives them."""
        self.assumptions, self.effects, self.protocol = assumptions, effects, assumptions.protocol
        self.sizes: dict[str, dict[Difference, float]] = {}
        """By outcome, in SDs or in log odds."""
        self.scales: dict[str, AnswerScale] = {}
        self._own: dict[str, dict[str, Any]] = {}
        for name, size in effects.items():
            if difference := assumptions.difference_named(name):
                is_binary = assumptions.outcomes[difference.target].kind == "binary"
                self.sizes.setdefault(difference.target, {})[difference] = math.log(size) if is_binary else size
        self.planted = list(dict.fromkeys(assumptions.setting_named(name).group for name in effects))
        """The outcomes of which something is assumed."""
        for outcome in self.planted:
            if sum(self.own(outcome).get(key, 0) for key in SHARES) > MOST_SHARED + 1e-9:
                shares = ", ".join(f"{key} {share:g}" for key, share in self.own(outcome).items() if key in SHARES)
                raise CredenceError(f"The shares of {outcome}'s variance ({shares}) can add up to 0.95 at most.")
            self.scale(outcome)
        self.check_order()

    def check_order(self) -> None:
        causes = {
            self.assumptions.outcomes[outcome].base: {
                self.assumptions.by_predictor[name].base for each in sizes if sizes[each] for name in each.predictors
            }
            for outcome, sizes in self.sizes.items()
        }
        for name, score in self.protocol.scores.items():
            is_cause = name in self.planted and not score.formula
            for source in score.sources:
                causes.setdefault(source if is_cause else name, set()).add(name if is_cause else source)
        try:
            TopologicalSorter(causes).prepare()
        except CycleError as error:
            circle = " → ".join(error.args[1])
            raise CredenceError(f"These effects go round in a circle: {circle}. Leave one of them out.") from None

    def own(self, outcome: str) -> dict[str, Any]:
        if outcome not in self._own:
            settings = self.assumptions.own_settings(outcome).items()
            self._own[outcome] = {key: self.effects.get(each.name, each.default) for key, each in settings}
        return self._own[outcome]

    def scale(self, outcome: str) -> AnswerScale | None:
        """Yes or no has none, and nor has a formula."""
        variate = self.assumptions.outcomes[outcome]
        if outcome not in self.scales and variate.kind == "number" and not self.assumptions.is_formula(variate):
            own = self.own(outcome)
            self.scales[outcome] = AnswerScale.of(self.protocol, outcome).aiming_at(own["mean"], own["sd"], outcome)
        return self.scales.get(outcome)

    def formula_values(self, formula: Variate) -> np.ndarray:
        """In order. They stand in for the scale that a formula lacks."""
        values = self.assumptions.formula_sample(formula)[formula.name]
        return np.sort(values[np.isfinite(values)]) if np.isfinite(values).any() else np.zeros(1)

    def fidelity(self, outcome: Variate) -> float:
        if scale := self.scale(outcome.name):
            return scale.fidelity
        values = self.formula_values(outcome)
        tendency = ndtri((np.arange(len(values)) + 0.5) / len(values))
        return float(np.corrcoef(values, tendency)[0, 1]) if np.ptp(values) else 1

    def predictor(self, name: str) -> Predictor:
        scale = self.scale(name) if name in self.assumptions.outcomes else None
        return Predictor(name, (), scale.mean, scale.sd) if scale else self.assumptions.predictors[name]

    def truth(self, outcome: Variate, effect: Effect) -> float:
        """The sign of a tested effect, or NaN if it is there and has no sign."""
        sizes, names = self.sizes.get(outcome.name, {}), self.assumptions.names_of(effect.term)
        if not effect.weights:
            return math.nan if any(size and set(each.predictors) == set(names) for each, size in sizes.items()) else 0
        total = 0.0
        for weight, cell in effect.weights:
            values = {name: cell[column] for name, column in zip(names, effect.term, strict=True)}
            values |= {name: YES_NO[not values[name]] for name in names if self.assumptions.by_predictor[name].option}
            total += weight * sum(size * each.code(values) for each, size in sizes.items())
        return math.copysign(1, total) if abs(total) > 1e-13 else 0

    def design_needed(self) -> list[Variate]:
        """The parts of the design that some effect differs by."""
        names = (name for sizes in self.sizes.values() for each in sizes for name in each.predictors)
        return [each for name in dict.fromkeys(names) if not (each := self.assumptions.by_predictor[name]).is_answer]


class Sample:
    """Some people's answers, each drawn when it is first needed. `rows` are by loop, with "" for the people alone."""

    def __init__(self, population: Population, rows: Mapping[str, Rows], rng: np.random.Generator, item_seed: int):
        self.population, self.assumptions = population, population.assumptions
        self.rows, self.rng, self.item_seed = rows, rng, item_seed
        self.answers: dict[str, np.ndarray] = {}
        """By the name of a question or a score."""
        self._signals: dict[str, Any] = {}
        self._codes: dict[tuple[str, bool], list[np.ndarray]] = {}

    def values(self, variate: Variate, loop: str) -> np.ndarray:
        """In the loop's rows. A category's are text, and an option's are 1 and 0."""
        if not variate.is_answer:
            return self.rows[loop].design[variate.name]
        if variate.name not in self.answers:
            self.answers[variate.name] = self.draw(variate)
        own = self.answers[variate.name]
        return own if variate.loop == loop else own[self.rows[loop].person]

    def draw(self, variate: Variate) -> np.ndarray:
        count = len(self.rows[variate.loop].person)
        if variate.kind == "category":
            return self.rng.choice(variate.levels, count)
        if variate.name not in self.assumptions.outcomes:  # A check's answers are no part of the model.
            return self.rng.integers(2, size=count).astype(float)
        tendency = self.tendency(variate, self.rng)
        if scale := self.population.scale(variate.name):
            return scale.value(scale.answers(tendency, self.rng))
        if variate.kind == "binary":
            return (tendency > 0).astype(float)
        values = self.population.formula_values(variate)
        return values[(ndtr(tendency) * len(values)).astype(int).clip(0, len(values) - 1)]

    def redraw(self, variate: Variate) -> np.ndarray:
        """The outcome for other people and items, who have the same predictors."""
        self.item_seed += 1
        return self.draw(variate)

    def signal(self, variate: Variate) -> Any:
        """What the effects add in each row."""
        if variate.name not in self._signals:
            self._signals[variate.name] = sum(
                size * math.prod(self._code(each.name, level, variate.loop) for each, level in difference.parts)
                for difference, size in self.population.sizes.get(variate.name, {}).items()
                if size
            )
        return self._signals[variate.name]

    def _code(self, name: str, level: str | None, loop: str) -> np.ndarray:
        variate = self.assumptions.by_predictor[name]
        values = self.values(variate, loop)
        return self.population.predictor(name).code(np.where(values, *YES_NO) if variate.option else values, level)

    def tendency(self, variate: Variate, rng: np.random.Generator) -> np.ndarray:
        own, rows = self.population.own(variate.name), self.rows[variate.loop]
        shared, count = sum(own.get(key, 0) for key in SHARES), len(rows.person)
        signal, differing = self.signal(variate), self._differing(variate, own, rng) if variate.loop else 0
        if variate.kind == "binary":
            differing = differing * LOGISTIC_SD / (1 - shared) ** 0.5
            return logit(own["mean"]) + signal + differing + rng.logistic(size=count)
        # Rounding to the scale is noise too, so everything else is made that much stronger.
        fidelity = self.population.fidelity(variate)
        return (signal + differing) / fidelity + rng.normal(0, max(1 - shared / fidelity**2, 0) ** 0.5, count)

    def _differing(self, variate: Variate, shares: Mapping[str, float], of_people: np.random.Generator) -> np.ndarray:
        """What the differences between people and between items add in each row."""
        rows, items = self.rows[variate.loop], len(self.population.protocol.items[variate.loop])
        of_items = np.random.default_rng([self.item_seed, zlib.crc32(variate.name.encode())])
        total = np.zeros(len(rows.person))
        for are_people, rng, level, count, intercepts, slopes in (
            (True, of_people, rows.person, len(self.rows[""].person), "people", "people_slopes"),
            (False, of_items, rows.item, items, "items", "item_slopes"),
        ):
            total += rng.normal(0, shares[intercepts] ** 0.5, count)[level]
            terms = self._slope_codes(variate, are_people) if shares.get(slopes) else []
            for codes in terms:
                drawn = rng.normal(0, (shares[slopes] / len(terms)) ** 0.5, (count, codes.shape[1]))
                total += np.einsum("nk,nk->n", codes, drawn[level])
        return total

    def _slope_codes(self, variate: Variate, of_people: bool) -> list[np.ndarray]:
        """For each term, columns whose squares add up to 1 in an average row."""

        def columns(name: str) -> np.ndarray:
            levels = self.population.predictor(name).levels
            codes = np.column_stack([self._code(name, level, variate.loop) for level in levels or [None]])
            return codes / (1 - 1 / len(levels)) ** 0.5 if levels else codes

        def crossed(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            return (left[:, :, None] * right[:, None]).reshape(len(left), left.shape[1] * right.shape[1])

        if (key := (variate.name, of_people)) not in self._codes:
            terms = self.assumptions.slopes(variate.name, of_people)
            self._codes[key] = [reduce(crossed, map(columns, term)) for term in terms]
        return self._codes[key]

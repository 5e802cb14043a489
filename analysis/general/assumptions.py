"""What can be assumed about each outcome of a study, and what it is called in commands and forms.

rating.frame=gain    a difference, as `core.effects` names them: in SDs, or for yes and no as an odds ratio
rating:mean          one of the outcome's own settings
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from random import Random
from typing import Any

import numpy as np

from analysis.core.effects import Difference, Predictor
from analysis.power.settings import Setting
from analysis.stats.formula import Term
from experiments.errors import CredenceError
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate, answer_at_random, earlier_at_random, find_outcome, variates

from .answer_scales import AnswerScale
from .planned_tests import PlannedTest, declared_tests, default_test, likely_outcomes
from .rows import PERSON, expected_rows

SHARES = {
    "people": ("Differences between people", 0.3, "It is also the correlation between two of a person's answers."),
    "items": ("Differences between items", 0.1, "Some items get higher answers than others."),
    "people_slopes": ("Effects that differ between people", 0.05, "Some people react more than others."),
    "item_slopes": ("Effects that differ between items", 0.05, "Effects are larger for some items than for others."),
}
WITHOUT_ITEMS = {"items": 0, "people": 0.5}
"""With a correlation of .5, the d of two conditions is also the d of a paired t test."""
DRAWS = 2000
LOGISTIC_SD = math.pi / 3**0.5
YES_NO = ("yes", "no")


class Assumptions:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.variates = protocol, variates(protocol)
        self.outcomes = {
            name: each
            for name, each in self.variates.items()
            if each.is_answer and each.kind != "category" and not self._is_check(each)
        }
        self.by_predictor = {self.predictor_name(each): each for each in self.variates.values()}
        self._tests: dict[str, list[PlannedTest]] = {}
        self._formula_samples: dict[str, dict[str, np.ndarray]] = {}

    def _is_check(self, variate: Variate) -> bool:
        return variate.base in self.protocol.asked and bool(self.protocol.asked[variate.base].question.correct)

    def is_formula(self, variate: Variate) -> bool:
        return variate.source == "score" and bool(self.protocol.scores[variate.base].formula)

    @staticmethod
    def predictor_name(variate: Variate) -> str:
        return variate.column if variate.kind == "binary" else variate.name

    @cached_property
    def declared(self) -> list[PlannedTest]:
        return declared_tests(self.protocol)

    def tests_of(self, outcome: str) -> list[PlannedTest]:
        """Those declared for it, or else the design's own."""
        if outcome not in self._tests:
            own = [each for each in self.declared if each.outcome.name == outcome]
            self._tests[outcome] = own or list(filter(None, [default_test(self.protocol, self.variates[outcome])]))
        return self._tests[outcome]

    def default_tests(self) -> Iterator[PlannedTest]:
        """Of the likeliest outcomes that have no hypothesis."""
        names = (each.name for each in likely_outcomes(self.protocol) if each.name in self.outcomes)
        return (test for name in names for test in self.tests_of(name) if not test.is_declared)

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        """An answer's mean and SD are those that it has unless the researcher sets others."""
        usable = {name: each for name, each in self.by_predictor.items() if not self._is_check(each)}
        found = {name: self._predictor(name, each) for name, each in usable.items()}
        return {name: each for name, each in found.items() if len(each.levels) != 1 and each.sd}

    def _predictor(self, name: str, variate: Variate) -> Predictor:
        if variate.kind != "number":
            return Predictor(name, variate.levels or YES_NO)
        if self.is_formula(variate):
            values = self.formula_sample(variate)[variate.name]
        elif variate.is_answer:
            scale = AnswerScale.of(self.protocol, name)
            return Predictor(name, (), scale.mean, scale.sd)
        elif (draw := self.protocol.draws.get(name)) and draw.type == "number":
            rng, cells, items = Random(0), list(self.protocol.cells.values()), self._items(variate)
            scopes = (Run(self.protocol, rng.choice(cells)).scope(rng.choice(items)) for _ in range(DRAWS))
            values = np.array([draw.make(scope.evaluate, [], rng) for scope in scopes], float)
        elif draw:
            values = np.array(self.protocol.outcomes(name), float)
        elif variate.source == "material":
            values = np.array([variate.read(Run(self.protocol), item) for item in self._items(variate)], float)
        else:
            values = expected_rows(self.protocol, variate.loop, [variate])[variate.column].to_numpy(float)
        values = values[np.isfinite(values)]
        return Predictor(name, (), float(values.mean()), float(values.std())) if len(values) else Predictor(name, sd=0)

    def _items(self, variate: Variate) -> list[str]:
        return list(self.protocol.items[variate.loop]) if variate.loop else [""]

    def formula_sample(self, variate: Variate) -> dict[str, np.ndarray]:
        """A formula's values, and those of the numeric answers in it, among people who have no effects."""
        if variate.name not in self._formula_samples:
            rng, picks, protocol = np.random.default_rng(0), Random(0), self.protocol
            sources = [name for name in protocol.scores[variate.base].sources if name in protocol.asked]
            scales = {name: AnswerScale.of(protocol, name) for name in sources if name in self.outcomes}
            sample = {name: each.value(each.answers(rng.normal(size=DRAWS), rng)) for name, each in scales.items()}
            cells, items, values = list(protocol.cells.values()), self._items(variate), []
            for row in range(DRAWS):
                answers = {
                    name: float(sample[name][row]) if name in sample else protocol.asked[name].question.simulate(picks)
                    for name in sources
                }
                run, item = (
                    Run(protocol, picks.choice(cells), values=answers | earlier_at_random(protocol, picks)),
                    picks.choice(items),
                )
                answer_at_random(run, protocol.draws, [item], picks)
                values.append(variate.read(run, item))
            self._formula_samples[variate.name] = sample | {variate.name: np.array(values, float)}
        return self._formula_samples[variate.name]

    def slopes(self, outcome: str, of_people: bool) -> list[Term]:
        """The terms, as predictors' names, that the outcome's tests let vary between people or between items."""
        group = PERSON if of_people else self.outcomes[outcome].loop
        bars = (bar for test in self.tests_of(outcome) for bar in test.specification.random)
        terms = (term for grouping, slopes in bars if grouping == group for term in slopes)
        return list(dict.fromkeys(map(self.names_of, terms)))

    def names_of(self, term: Term) -> Term:
        """From a model's columns to the names of predictors."""
        return tuple(self._names_by_column[column] for column in term)

    @cached_property
    def _names_by_column(self) -> dict[str, str]:
        return {each.column: name for name, each in self.by_predictor.items()}

    def own_settings(self, outcome: str) -> dict[str, Setting]:
        """By the part of their name that follows the colon."""
        variate, found = self.outcomes[outcome], {}

        def add(key: str, label: str, default: float | None, low: float, high: float, help: str) -> None:
            found[key] = Setting(f"{outcome}:{key}", label, default, low, high, help, group=outcome, advanced=True)

        if variate.kind == "binary":
            add("mean", "Chance of this answer", 0.5, 0.01, 0.99, "For a typical person, across conditions.")
        elif not self.is_formula(variate):
            scale = AnswerScale.of(self.protocol, outcome)
            low, high = scale.bounds
            add("mean", "Mean", None, low, high, f"Across conditions. The default is about {scale.mean:.3g}.")
            help = f"Within a condition. The default is about {scale.sd:.3g}."
            add("sd", "Standard deviation", None, (high - low) / 1e6, (high - low) / 2, help)
        if variate.loop:
            tests = self.tests_of(outcome)
            # Where each condition is one item, a difference between the items is the effect itself.
            has_items = not tests or any(variate.loop in dict(each.specification.random) for each in tests)
            offered = {"people_slopes": self.slopes(outcome, True), "item_slopes": self.slopes(outcome, False)}
            for key, (label, share, help) in SHARES.items():
                if offered.get(key, True):
                    usual = share if has_items else WITHOUT_ITEMS.get(key, share)
                    add(key, label, usual, 0, 0.95, f"As a share of the variance. {help}")
        return found

    def differences_of(self, outcome: str, term: Term) -> Iterator[Difference]:
        """Enough to give a term, which is named by its columns, any pattern at all."""
        if self.predictors.keys() >= set(names := self.names_of(term)):
            choices = [
                [(each, level) for level in _free_levels(each)] for each in map(self.predictors.__getitem__, names)
            ]
            yield from (self.difference(outcome, parts) for parts in product(*choices))

    def difference(self, outcome: str, parts: Iterable[tuple[Predictor, str | None]]) -> Difference:
        order = list(self.predictors)
        return Difference(outcome, tuple(sorted(parts, key=lambda part: order.index(part[0].name))))

    def as_effects(self, sizes: Mapping[Difference, float]) -> dict[str, float]:
        """From sizes in SDs to the values of settings. Of two levels, the first one's difference stands for both."""
        merged: dict[Difference, float] = {}
        for difference, size in sizes.items():
            parts = [(each, each.levels[0] if len(each.levels) == 2 else level) for each, level in difference.parts]
            flips = sum(one != other for one, other in zip(parts, difference.parts, strict=True))
            same = Difference(difference.target, tuple(parts))
            merged[same] = merged.get(same, 0) + size * (-1) ** flips
        return {
            each.name: round(math.exp(size * LOGISTIC_SD) if self._is_binary(each) else float(size), 4)
            for each, size in merged.items()
            if abs(size) > 1e-9
        }

    def _is_binary(self, difference: Difference) -> bool:
        return self.outcomes[difference.target].kind == "binary"

    def setting_of(self, difference: Difference) -> Setting:
        is_binary, parts = self._is_binary(difference), difference.parts
        if parts[1:]:
            help = f"An interaction: how {'many times' if is_binary else 'much'} larger the effect of the first is"
            (_, level), name = parts[1], parts[1][0].name
            help += f" where {name} is {level}." if level else f" for each SD of {name}."
            help = help if len(parts) == 2 else "An interaction: the difference between interactions."
        else:
            help = "A main effect." if parts[0][1] else "A slope."
        if is_binary:
            help, limits = f"{help} As an odds ratio: 1 is none, 1.5 small and 4 large.", (0.01, 100.0)
        else:
            help, limits = f"{help} In standard deviations: 0.2 is small and 0.8 large.", (-10, 10)
        return Setting(difference.name, difference.label, None, *limits, help, group=difference.target)

    def settings(self, tests: list[PlannedTest]) -> list[Setting]:
        """For a form: every term of these tests' models, and each of their outcomes' own settings."""
        found = []
        for outcome in dict.fromkeys(each.outcome.name for each in tests if each.outcome.name in self.outcomes):
            terms = (term for each in tests if each.outcome.name == outcome for term in each.specification.terms)
            differences = dict.fromkeys(each for term in terms for each in self.differences_of(outcome, term))
            found += [*map(self.setting_of, differences), *map(_left_empty, self.own_settings(outcome).values())]
        return found

    def setting_named(self, name: str) -> Setting:
        """Any that the design allows, whether or not a test looks for it."""
        if difference := self.difference_named(name):
            return self.setting_of(difference)
        outcome, _, key = name.rpartition(":")
        if key not in (own := self.own_settings(self._spellings[outcome])):
            others = f"It has: {', '.join(own)}." if own else "Set those of the answers in its formula."
            raise CredenceError(f"{outcome} has no setting {key}. {others}")
        return own[key]

    def difference_named(self, name: str) -> Difference | None:
        """None for one of an outcome's own settings."""
        if name.rpartition(":")[0] in self._spellings:
            return None
        if not any(name.startswith(f"{each}.") for each in self._spellings):
            tests = self.declared or list(self.default_tests())
            examples = "; ".join(each.name for each in self.settings(tests)[:12])
            outcomes = f"Its outcomes are: {', '.join(self.outcomes)}." if self.outcomes else "It has no outcome."
            others = f"Some that it has are: {examples}." if examples else outcomes
            raise CredenceError(f"This study has no effect {name!r}. {others}")
        written = Difference.named(name, self._spellings, self._predictors_by_spelling)
        target = self.outcomes[self._spellings[written.target]]
        for each in map(self.by_predictor.__getitem__, written.predictors):
            if each.loop not in ("", target.loop):
                raise CredenceError(f"{target.name} is outside the {each.loop} loop, so {each.name} can't change it.")
        return self.difference(target.name, written.parts)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """A choice between two options stands for the option that the analysis counts."""
        pairs = (name for name, each in self.variates.items() if each.is_answer and len(each.levels) == 2)
        counted = {name: find_outcome(self.protocol, name).name for name in pairs}
        return {name: name for name in self.outcomes} | {k: v for k, v in counted.items() if v in self.outcomes}

    @cached_property
    def _predictors_by_spelling(self) -> dict[str, Predictor]:
        """A column of materials may go without its loop, as it may in a hypothesis."""
        columns = [name for name in self.predictors if self.by_predictor[name].source == "material"]
        short = [name.partition(".")[2] for name in columns]
        alone = {one: self.predictors[name] for one, name in zip(short, columns, strict=True) if short.count(one) == 1}
        return self.predictors | {name: each for name, each in alone.items() if name not in self.variates}

    def read(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The values that were given, under their full names."""
        values: dict[str, Any] = {}
        for name, typed in given.items():
            if (setting := self.setting_named(name)).name in values:
                raise CredenceError(f"The effect {setting.name} is given twice.")
            if typed not in (None, ""):
                values[setting.name] = setting.read(typed)
        return values


def _left_empty(setting: Setting) -> Setting:
    """A form that sent back every default would assume something of every outcome that it lists."""
    usual = "" if setting.default is None else f" The default is {setting.default:g}."
    return replace(setting, default=None, help=setting.help + usual)


def _free_levels(predictor: Predictor) -> tuple[str | None, ...]:
    """With two levels, the second's difference is only the first's reversed."""
    return predictor.levels[: 1 if len(predictor.levels) == 2 else None] or (None,)

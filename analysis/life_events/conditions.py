"""How factors, columns of materials and covariates change the valence bias and the weight on evidence.

Each level gets a whole fit of its own, and a number gets a slope on every term. So conditions that differ only in a
rule that is blind to valence don't differ in bias.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, product

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.core.results import Estimate, NotEstimable
from analysis.stats.linear import holm
from experiments.protocol.expressions import as_text
from experiments.protocol.moderators import Moderator, moderators
from experiments.spreadsheets.columns import Column

from .coefficients import Coefficients
from .columns import TARGET, TARGETS
from .measures import has_estimates, usable_trials
from .updates import Updates, weight_of
from .valence_bias import bias_of

MOST_LEVELS, MOST_TESTED, MOST_INTERACTIONS = 12, 20, 6
ALPHA = 0.05


@dataclass(frozen=True)
class Outcome:
    term: str
    label: str
    fit: Callable[[Updates, np.ndarray | None], Coefficients]


BIAS = Outcome("valence_bias", "Extra weight on good news", bias_of)
WEIGHT = Outcome("weight", "Weight on evidence", weight_of)
# Without the estimate of the base rate, the same fits mean less and so have other names.
APPARENT_BIAS = Outcome("apparent_bias", "Extra movement after good news", bias_of)
MOVEMENT = Outcome("movement", "Share of the way moved to the base rate", weight_of)


@dataclass(frozen=True)
class Moderation:
    """One outcome by one moderator, or by a pair of them."""

    outcome: Outcome
    names: tuple[str, ...]
    test: Estimate
    levels: dict[str, Estimate] = field(default_factory=dict)
    """For a number, the outcome at one SD below its mean and at one above."""
    contrast: Estimate | None = None
    """A number's slope, or the difference between two levels."""
    is_slope: bool = False

    @property
    def is_clear(self) -> bool:
        return self.test.extra.get("p_holm", 1) < ALPHA

    @property
    def estimates(self) -> list[Estimate]:
        levels = [] if self.is_slope else self.levels.values()
        return [*levels, *filter(None, [self.contrast]), self.test]


class Conditions:
    """A dataset's moderators, in the three groups that are reported and adjusted apart."""

    def __init__(self, data: Dataset) -> None:
        listed, people = moderators(data.protocol), data.included.set_index("participant")
        self.trials = trials = usable_trials(data.trials)
        if TARGET in trials and all(each.name != TARGET for each in listed):
            listed.append(Moderator(Column(TARGET, ""), "material", TARGET, False, TARGETS))
        self.values = {each.name: _values(each, trials, people) for each in listed}
        self.unrecorded = [
            each.name for each in listed if len(each.levels) > 1 and not each.counterbalances and not self._count(each)
        ]
        varying = [each for each in listed if self._count(each) > 1]
        self.counterbalancing = [each for each in varying if each.counterbalances]
        self.design = [each for each in varying if each.source != "covariate" and not each.counterbalances]
        self.covariates = [each for each in varying if each.source == "covariate"]
        self.outcomes = (BIAS, WEIGHT) if has_estimates(trials) else (APPARENT_BIAS, MOVEMENT)

    def test(self, group: list[Moderator], *, interactions: bool = False) -> list[Moderation]:
        """Each outcome by each of the group, with Holm's adjustment over the group."""
        if not group:
            return []
        updates, found = Updates.of(self.trials), list[Moderation]()
        categories = [each for each in group if not self._has_slope(each)]
        pairs = list(combinations(categories, 2))[:MOST_INTERACTIONS] if interactions else []
        for outcome in self.outcomes:
            sets = [*((each,) for each in group), *pairs]
            found += _adjusted([self._moderation(outcome, updates, each, place) for place, each in enumerate(sets)])
        return found

    def _count(self, moderator: Moderator) -> int:
        return self.values[moderator.name].nunique()

    def _has_slope(self, moderator: Moderator) -> bool:
        return moderator.is_numeric and self._count(moderator) > 2

    def _moderation(self, outcome: Outcome, updates: Updates, by: tuple[Moderator, ...], place: int) -> Moderation:
        names = tuple(each.name for each in by)
        test = Estimate(f"test.{outcome.term}.{':'.join(names)}", f"{outcome.label}, by {' × '.join(names)}: F")
        blank = Moderation(outcome, names, test)
        try:
            if place >= MOST_TESTED and len(by) == 1:
                raise NotEstimable("too_many_tests", f"Only the first {MOST_TESTED} of a kind are tested.")
            if self._has_slope(by[0]):
                return _by_number(blank, updates, self.values[names[0]], by[0].per_person)
            return _by_levels(blank, updates, [_categories(self.values[each.name], each) for each in by])
        except NotEstimable as reason:
            return replace(blank, test=replace(test, note=str(reason)))


def _values(moderator: Moderator, trials: pd.DataFrame, people: pd.DataFrame) -> pd.Series:
    name = moderator.name
    values = trials[name] if name in trials else trials["participant"].map(people.get(name, {}))
    values = values.mask(values == "")
    return pd.to_numeric(values, errors="coerce").astype(float) if moderator.is_numeric else values


def _categories(values: pd.Series, moderator: Moderator) -> pd.Categorical:
    """The levels that occur, in the protocol's order."""
    words = {value: as_text(value) for value in values.dropna().unique().tolist()}
    order = dict.fromkeys([*map(as_text, moderator.levels), *sorted(words.values())])
    return pd.Categorical(values.map(words), [level for level in order if level in words.values()])


def _by_levels(blank: Moderation, updates: Updates, columns: list[pd.Categorical]) -> Moderation:
    outcome, names = blank.outcome, blank.names
    cells = list(product(*(column.categories for column in columns)))
    if len(cells) > MOST_LEVELS:
        raise NotEstimable("too_many_levels", f"It has {len(cells):,} levels, and at most {MOST_LEVELS} are compared.")
    levels, fits = {}, {}
    for cell in cells:
        rows = np.logical_and.reduce([column == level for column, level in zip(columns, cell, strict=True)])
        where, key = ",".join(map("=".join, zip(names, cell, strict=True))), " and ".join(cell)
        level = Estimate(f"{outcome.term}.{where}", f"{outcome.label}, where {where}")
        try:
            fits[key] = outcome.fit(updates[rows], None)
            levels[key] = replace(level, **fits[key].contrast([1]))
        except NotEstimable as reason:
            levels[key] = replace(level, note=str(reason))
    lacking = [key for key in levels if key not in fits]
    if len(fits) < 2 or (lacking and len(columns) > 1):
        name, why = levels[lacking[0]].note.split(": ", 1)
        return replace(blank, levels=levels, test=replace(blank.test, note=f"{name}: For {lacking[0]}: {why}"))
    joined, sizes = Coefficients.joined(list(fits.values())), [len(column.categories) for column in columns]
    steps = [np.diff(np.eye(size), axis=0) for size in (sizes if sizes[1:] else [len(fits)])]
    contrasts = np.kron(*steps) if steps[1:] else steps[0]
    note = f"levels_left_out: There is too little data for {', '.join(lacking)}." if lacking else ""
    test = replace(blank.test, **joined.test(contrasts), note=note, extra={"df_effect": len(contrasts)})
    difference = None
    if len(fits) == 2:
        term, label = (
            f"difference.{outcome.term}.{names[0]}={','.join(fits)}",
            f"{outcome.label}, {' minus '.join(fits)}",
        )
        difference = Estimate(term, label, **joined.contrast([1, -1]))
    return replace(blank, test=test, levels=levels, contrast=difference)


def _by_number(blank: Moderation, updates: Updates, values: pd.Series, per_person: bool) -> Moderation:
    outcome, (name,), known = blank.outcome, blank.names, values.notna().to_numpy()
    numbers, updates = values.to_numpy(float)[known], updates[known]
    each_once = numbers[np.unique(updates.person, return_index=True)[1]] if per_person else numbers
    if not (sd := each_once.std()):
        raise NotEstimable("constant_column", f"{name} is the same for everyone.")
    fit = outcome.fit(updates, (numbers - each_once.mean()) / sd)
    label = f"{outcome.label}, per unit of {name}"
    slope = Estimate(f"slope.{outcome.term}.{name}", label, **fit.contrast([0, 1 / sd]))
    levels = {words: Estimate("", "", **fit.contrast([1, z])) for words, z in (("1 SD below", -1), ("1 SD above", 1))}
    test = replace(blank.test, **fit.test(np.array([[0.0, 1.0]])), extra={"df_effect": 1})
    return replace(blank, test=test, levels=levels, contrast=slope, is_slope=True)


def _adjusted(found: list[Moderation]) -> Iterator[Moderation]:
    adjusted = iter(holm([each.test.p for each in found if each.test.p is not None]))
    for each in found:
        if each.test.p is not None:
            each = replace(each, test=replace(each.test, extra=each.test.extra | {"p_holm": next(adjusted)}))
        yield each

"""How factors, columns of materials and covariates change the valence bias and the weight on evidence.

Each level gets a whole fit of its own, and a number gets a slope on every term. So conditions that differ only in a
rule that is blind to valence don't differ in bias.
"""

from collections.abc import Callable
from itertools import combinations, product
from math import prod

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.core.results import Estimate, NotEstimable, Results
from analysis.reports.conditions import CONDITIONS, COUNTERBALANCING, COVARIATES, Change, Subject, section_of, with_holm
from analysis.reports.formatting import in_words
from analysis.stats.coding import Cell
from analysis.stats.moderation import Comparison, Term
from experiments.protocol.expressions import as_text
from experiments.protocol.moderators import Moderator, moderators
from experiments.spreadsheets.columns import Column

from .coefficients import Coefficients
from .columns import TARGET, TARGETS
from .measures import has_estimates, usable_trials
from .updates import Updates, weight_of
from .valence_bias import bias_of

MOST_LEVELS, MOST_TESTED, MOST_INTERACTIONS = 12, 20, 6
METHOD = (
    "Each level has its own allowance for habits that ignore whether news is good, so conditions that differ only in "
    "such a habit don't differ in bias. Events and people are both treated as samples. Each test looks at one thing "
    "without adjusting for the others, and Holm's adjustment is over this section's tests of the same result."
)
OUTLOOKS = {1: "optimistic", -1: "pessimistic", 0: "not clearly biased"}

Fitter = Callable[[Updates, np.ndarray | None], Coefficients]
BIAS = Subject("valence_bias", "the extra weight on good news", signs=OUTLOOKS)
WEIGHT = Subject("weight", "the weight on evidence")
# Without the estimate of the base rate, the same fits mean less and so have other names.
APPARENT_BIAS = Subject("apparent_bias", "the extra movement after good news")
MOVEMENT = Subject("movement", "the share of the way moved to the base rate")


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
        self.subjects = (BIAS, WEIGHT) if has_estimates(trials) else (APPARENT_BIAS, MOVEMENT)

    def test(self, group: list[Moderator], *, interactions: bool = False) -> list[Change]:
        """Each subject by each of the group, with Holm's adjustment over the group."""
        if not group:
            return []
        updates, found = Updates.of(self.trials), list[Change]()
        categories = [each for each in group if not self._has_slope(each)]
        pairs = list(combinations(categories, 2))[:MOST_INTERACTIONS] if interactions else []
        terms = list(enumerate([*((each,) for each in group), *pairs]))
        for subject, fit in zip(self.subjects, (bias_of, weight_of), strict=True):
            found += with_holm([Change(by, subject, self._compared(fit, updates, by, place)) for place, by in terms])
        return found

    def design_results(self, found: list[Change], told: list[Change]) -> Results:
        """`told` have had their sentence already."""
        return section_of(CONDITIONS, found, METHOD, told=told, absent=self.unrecorded)

    def covariate_results(self) -> Results:
        return section_of(COVARIATES, self.test(self.covariates), f"The tests are exploratory. {METHOD}")

    def counterbalancing_results(self) -> Results:
        return section_of(COUNTERBALANCING, self.test(self.counterbalancing), "They are a check and not a finding.")

    def pooling_note(self) -> list[str]:
        """For a section whose numbers could hide opposite effects."""
        names = in_words(each.name for each in self.design)
        return [f"This section averages over {names}. For the differences, see Conditions above."] if names else []

    def _count(self, moderator: Moderator) -> int:
        return self.values[moderator.name].nunique()

    def _has_slope(self, moderator: Moderator) -> bool:
        return moderator.is_numeric and self._count(moderator) > 2

    def _compared(self, fit: Fitter, updates: Updates, by: Term, place: int) -> Comparison:
        try:
            if place >= MOST_TESTED and len(by) == 1:
                raise NotEstimable("too_many_tests", f"Only the first {MOST_TESTED} of a kind are tested.")
            if self._has_slope(by[0]):
                return _by_number(fit, updates, self.values[by[0].name], by[0])
            return _by_levels(fit, updates, {each.name: _categories(self.values[each.name], each) for each in by})
        except NotEstimable as reason:
            return Comparison(Estimate("", "", note=str(reason)))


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


def _by_levels(fit: Fitter, updates: Updates, columns: dict[str, pd.Categorical]) -> Comparison:
    sizes = [len(column.categories) for column in columns.values()]
    if (count := prod(sizes)) > MOST_LEVELS:
        raise NotEstimable("too_many_levels", f"It has {count:,} levels, and at most {MOST_LEVELS} are compared.")
    cells: list[tuple[Cell, Estimate]] = []
    fits, lacking = [], dict[str, str]()
    for levels in product(*(column.categories for column in columns.values())):
        cell = dict(zip(columns, levels, strict=True))
        rows = np.logical_and.reduce([columns[name] == level for name, level in cell.items()])
        try:
            own = fit(updates[rows], None)
            cells.append((cell, Estimate("", "", **own.contrast([1]))))
            fits.append(own)
        except NotEstimable as reason:
            cells.append((cell, Estimate("", "", note=lacking.setdefault(" and ".join(levels), str(reason)))))
    if len(fits) < 2 or (lacking and sizes[1:]):
        name, why = lacking[first := next(iter(lacking))].split(": ", 1)
        return Comparison(Estimate("", "", note=f"{name}: For {first}: {why}"), cells)
    joined = Coefficients.joined(fits)
    steps = [np.diff(np.eye(size), axis=0) for size in (sizes if sizes[1:] else [len(fits)])]
    contrasts = np.kron(*steps) if steps[1:] else steps[0]
    note = f"levels_left_out: There is too little data for {', '.join(lacking)}." if lacking else ""
    test = Estimate("", "", **joined.test(contrasts), note=note, extra={"df_effect": len(contrasts)})
    return Comparison(test, cells, difference=Estimate("", "", **joined.contrast([1, -1])) if len(fits) == 2 else None)


def _by_number(fit: Fitter, updates: Updates, values: pd.Series, by: Moderator) -> Comparison:
    known = values.notna().to_numpy()
    numbers, updates = values.to_numpy(float)[known], updates[known]
    each_once = numbers[np.unique(updates.person, return_index=True)[1]] if by.per_person else numbers
    if not (sd := each_once.std()):
        raise NotEstimable("constant_column", f"{by.name} is the same for everyone.")
    found = fit(updates, (numbers - (mean := each_once.mean())) / sd)
    cells: list[tuple[Cell, Estimate]] = [
        ({by.name: float(mean + z * sd)}, Estimate("", "", **found.contrast([1, z]))) for z in (-1, 1)
    ]
    test = Estimate("", "", **found.test(np.array([[0.0, 1.0]])), extra={"df_effect": 1})
    return Comparison(test, cells, slope=Estimate("", "", **found.contrast([0, 1 / sd])))

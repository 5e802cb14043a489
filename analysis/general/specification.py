"""The model that a design calls for: its fixed terms, and the random effects of people and items."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.stats.design import ModelFrame
from analysis.stats.formula import Term
from analysis.stats.model import FittedModel, fit_design
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate

from .rows import PERSON

MOST_EFFECTS = 12
"""Random intercepts and slopes for people, and as many for items."""
QUICK_COST, FIGURE_COST = 300, 40
"""What a stage may cost while a page waits, and what a figure costs, in fits of a model with a row for each person."""
AS_PROPORTIONS = (
    "Some log odds couldn't be estimated, as when everyone in a cell answers alike, so this compares shares."
)


@dataclass(frozen=True)
class Specification:
    outcome: Variate
    terms: tuple[Term, ...]
    random: tuple[tuple[str, tuple[Term, ...]], ...] = ()
    """Each grouping's column, and the terms that have slopes by it."""
    item_coefficients: int = 0
    """If items are random: how many coefficients are estimated from the differences between them."""
    notes: tuple[str, ...] = ()
    """What a reader must know of the model's reach."""

    @property
    def formula(self) -> str:
        return self.written(str)

    def written(self, spell: Callable[[str], str]) -> str:
        def added(terms: tuple[Term, ...]) -> list[str]:
            return [":".join(map(spell, term)) for term in terms]

        bars = [f"({' + '.join(['1', *added(slopes)])} | {spell(group)})" for group, slopes in self.random]
        return f"{spell(self.outcome.column)} ~ {' + '.join([*added(self.terms), *bars])}"

    def fit(self, rows: pd.DataFrame) -> FittedModel:
        design = ModelFrame(rows, self.formula)
        return self.fit_design(design, design.outcome())

    def fit_design(self, design: ModelFrame, outcome: ArrayLike) -> FittedModel:
        """For simulations, which make one ModelFrame from `formula` and fit many outcomes to it."""
        model = _converged(design, outcome, None)
        if not model.logistic:
            return model
        if not model.has_tests:
            return shares if (shares := _converged(design, outcome, False)).has_tests else model
        if self.item_coefficients:
            return model.with_df_of(_converged(design, outcome, False), self.item_coefficients)
        return model

    def notes_on(self, model: FittedModel) -> list[str]:
        as_shares = self.outcome.kind == "binary" and not model.logistic and model.has_tests
        return [*self.notes, *([AS_PROPORTIONS] if as_shares else [])]


def _converged(design: ModelFrame, outcome: ArrayLike, logistic: bool | None) -> FittedModel:
    """A singular fit stands, as it does in lme4. Only one that didn't converge loses its correlations."""
    model = fit_design(design, outcome, logistic=logistic)
    return model if model.has_tests else fit_design(design, outcome, simplify=True, logistic=logistic)


def cost_of(protocol: Protocol, outcome: Variate) -> int:
    """Roughly, and from the protocol alone, so that a study doesn't change between quick and slow as it fills."""
    if not outcome.loop:
        return 1
    return (10 + len(protocol.items[outcome.loop])) * (8 if outcome.kind == "binary" else 1)


def with_lower_terms(terms: Iterable[Term], order: Sequence[str]) -> tuple[Term, ...]:
    """An interaction needs the terms that it is made of. All come in R's order."""
    parts = (sorted(term, key=order.index) for term in terms)
    found = {part for term in parts for size in range(1, len(term) + 1) for part in combinations(term, size)}
    return tuple(sorted(found, key=lambda term: (len(term), [order.index(name) for name in term])))


def width(rows: pd.DataFrame, term: Term) -> int:
    """The term's number of coefficients."""
    return math.prod(rows[name].nunique() - 1 if is_category(rows[name]) else 1 for name in term)


def is_category(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column)


def varies_within(rows: pd.DataFrame, name: str, group: str) -> bool:
    return bool((rows.groupby(group, observed=True)[name].nunique() > 1).any())


def can_separate(rows: pd.DataFrame, terms: Sequence[Term]) -> bool:
    """Whether the rows tell the effects of all these terms apart."""
    distinct = rows[list(dict.fromkeys(name for term in terms for name in term))].drop_duplicates()
    if len(distinct) <= sum(width(distinct, term) for term in terms):
        return False
    design = ModelFrame(distinct, f"{PERSON} ~ {' + '.join(map(':'.join, terms))}")
    return not design.regression.basis.redundant.size


def specify(
    rows: pd.DataFrame, outcome: Variate, terms: Sequence[Term], tested: Sequence[Term], scenario: str = ""
) -> Specification:
    """The fullest random effects that complete rows like these can carry (Barr et al., 2013).

    Only the `tested` terms get slopes. `scenario` is a column that groups items that are versions of each other.
    """
    if not (item := outcome.loop) or rows.empty:
        return Specification(outcome, tuple(terms))
    names = list(dict.fromkeys(name for term in terms for name in term))
    within = {group: {name for name in names if varies_within(rows, name, group)} for group in (PERSON, item)}
    random, notes = [], []

    def add(group: str, repeats: float, has_slopes: bool) -> None:
        """With as many effects as rows, the last of them would be the residual itself."""
        wanted = [term for term in tested if has_slopes and set(term) <= within[group]]
        slopes: list[Term] = []
        for term in wanted:
            effects = 1 + sum(width(rows, each) for each in [*slopes, term])
            has_parts = all(part in slopes for part in wanted if set(part) < set(term))
            if has_parts and effects < repeats and effects <= MOST_EFFECTS:
                slopes.append(term)
            elif effects < repeats:
                notes.append(f"The model has no room for a slope of {' × '.join(term)} by {group}.")
        random.append((group, tuple(slopes)))

    if rows[PERSON].duplicated().any():
        add(PERSON, float(np.median(rows[PERSON].value_counts())), has_slopes=True)
    count = rows[item].nunique()
    of_items = [term for term in terms if not set(term) & within[item]]
    coefficients = 1 + sum(width(rows, term) for term in of_items)
    if count > coefficients and count < len(rows):
        add(item, len(rows) / count, has_slopes=count - coefficients > 1)
        random += [(scenario, ())] if scenario else []
        if count - coefficients == 1 and within[item]:
            notes.append(f"There are too few of each {item} to tell how effects vary from one to the next.")
        return Specification(outcome, tuple(terms), tuple(random), coefficients, tuple(notes))
    if of_items and of_items != [(item,)]:
        notes.append(f"Each condition has just one {item}, so the result may not hold for other materials.")
    return Specification(outcome, tuple(terms), tuple(random), notes=tuple(notes))

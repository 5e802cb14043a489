"""How a mean, or a weight in a regression, differs with factors, columns of materials and covariates.

Every predictor of the regression interacts with the moderators. Errors come from leaving out each person in turn, so
groups may differ in size and spread. For a column of materials, the items are left out in turn as well.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.results import Estimate, NotEstimable
from experiments.protocol.moderators import Moderator

from .coding import Category, Cell, Number, level_name
from .design import ModelFrame
from .linear import Basis, Fit, Regression
from .robust import RIDGE, solve_clustered

Term = tuple[Moderator, ...]
MOST_LEVELS, MOST_CROSSED = 24, 4
FEWEST_PEOPLE = {"factor": 3, "material": 3, "covariate": 10}
"""At one level. Fewer say too little about their own spread."""


@dataclass(frozen=True)
class Quantity:
    """A weighted sum of the coefficients of `y` on `predictors`. Arrays have a value for each row of the table."""

    y: np.ndarray
    predictors: Mapping[str, np.ndarray]
    weights: Mapping[str, float]
    controls: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Further predictors, which don't interact. One that a factor or the moderator already fixes is dropped."""

    @classmethod
    def mean(cls, y: np.ndarray, controls: Mapping[str, np.ndarray]) -> "Quantity":
        return cls(y, {"intercept": np.ones(len(y))}, {"intercept": 1}, controls)


@dataclass(frozen=True)
class Comparison:
    test: Estimate
    cells: list[tuple[Cell, Estimate]] = field(default_factory=list)
    """The quantity at each level, or at one standard deviation either side of a number's mean."""
    slope: Estimate | None = None
    difference: Estimate | None = None
    """Where there are two levels, the first minus the second."""


def terms_in(table: pd.DataFrame, moderators: Sequence[Moderator]) -> list[Term]:
    """Each moderator that varies in the table, and each pair of a few experimental factors."""
    varying = [each for each in moderators if each.name in table and table[each.name].nunique() > 1]
    factors = [each for each in varying if _is_experimental(each)]
    pairs = combinations(factors, 2) if len(factors) <= MOST_CROSSED else ()
    crossed = [pair for pair in pairs if prod(table[each.name].nunique() for each in pair) <= MOST_LEVELS]
    return [*((each,) for each in varying), *crossed]


def _is_experimental(moderator: Moderator) -> bool:
    return moderator.source == "factor" and not moderator.counterbalances


@dataclass(frozen=True)
class Moderation:
    """Of one trials table. `terms` are all that will be tested, and `item` is the column that names the items."""

    table: pd.DataFrame
    terms: Sequence[Term]
    item: str

    def compare(self, term: Term, quantity: Quantity) -> Comparison:
        """The experimental factors are adjusted for, and so are their interactions wherever the data allow it."""
        factors = [each for each in self.terms if all(map(_is_experimental, each)) and self._is_small(each)]
        models: list[list[Term]] = [factors, [each for each in factors if len(each) == 1]]
        for model in models[not _is_experimental(term[0]) :]:
            try:
                return self._compared(term, [*(each for each in model if each != term), term], quantity)
            except NotEstimable as reason:
                note = str(reason)
        return Comparison(Estimate("", "", note=note))

    def _is_small(self, term: Term) -> bool:
        return all(each.is_numeric or self.table[each.name].nunique() <= MOST_LEVELS for each in term)

    def _compared(self, term: Term, model: list[Term], quantity: Quantity) -> Comparison:
        if not self._is_small(term):
            raise NotEstimable("too_many_levels", f"Credence compares up to {MOST_LEVELS} levels.")
        known = ~np.isnan(sum((*quantity.predictors.values(), *quantity.controls.values()), quantity.y))
        frame = pd.DataFrame({each.name: self._values(each, known) for part in model for each in part})
        # A factor that is blank or constant in these rows would only cost rows.
        model = [part for part in model if part == term or all(frame[each.name].nunique() > 1 for each in part)]
        design = ModelFrame(
            frame, "the.outcome ~ " + " + ".join(":".join(each.name for each in part) for part in model)
        )
        names = tuple(each.name for each in term)
        if any(design.table[name].nunique() < 2 for name in names):
            fewest = FEWEST_PEOPLE[term[0].source]
            raise NotEstimable("too_few_people", f"It needs two values, and at least {fewest} people at each level.")
        fit = self._fit(term, design, quantity)
        weights = np.array([quantity.weights.get(name, 0) for name in quantity.predictors])

        def spread(rows: np.ndarray) -> np.ndarray:
            rows = np.kron(weights, np.atleast_2d(rows))
            return np.pad(rows, ((0, 0), (0, len(fit.regression.names) - rows.shape[1])))

        def contrast(row: np.ndarray) -> Estimate:
            return Estimate.of("", "", partial(fit.contrast, spread(row)[0]))

        tested = design.coding.hypothesis(next(each for each in design.formula.fixed.terms if set(each) == set(names)))
        try:
            test = Estimate("", "", **fit.joint_test(spread(tested)), extra={"df_effect": len(tested)})
        except NotEstimable as reason:
            raise design.empty_cell or reason from None
        if rare := self._rare(term, frame, known):
            test = replace(test, note=f"{test.note} rare_levels: Too few people to compare: {rare}.".strip())
        cells = [
            (cell, replace(contrast(design.coding.row(cell)), statistic=None, p=None)) for cell in _cells(design, names)
        ]
        if term[0].is_numeric:
            return Comparison(test, cells, slope=contrast(design.coding.row({}, names[0])))
        if len(cells) > 2 or any(each.estimate is None for _, each in cells):
            return Comparison(test, cells)
        first, second = (design.coding.row(cell) for cell, _ in cells)
        return Comparison(test, cells, difference=contrast(first - second))

    def _values(self, moderator: Moderator, known: np.ndarray) -> pd.Series:
        column = self.table[moderator.name].reset_index(drop=True).where(known)
        if moderator.is_numeric:
            return column.astype(float)
        column = column.astype(object).map(_level, na_action="ignore")
        people = self.table["participant"].reset_index(drop=True).groupby(column).nunique()
        common = [level for level, count in people.items() if count >= FEWEST_PEOPLE[moderator.source]]
        listed = [level for level in map(_level, moderator.levels) if level in common]
        return column.where(column.isin(common)).astype(pd.CategoricalDtype(list(dict.fromkeys([*listed, *common]))))

    def _rare(self, term: Term, frame: pd.DataFrame, known: np.ndarray) -> str:
        dropped = (self.table[each.name][known & frame[each.name].isna().to_numpy()].dropna() for each in term)
        return ", ".join(_level(level) for levels in dropped for level in levels.unique())

    def _fit(self, term: Term, design: ModelFrame, quantity: Quantity) -> Fit:
        rows, coded = design.rows, design.regression.given
        columns = [values[rows, None] * coded for values in quantity.predictors.values()]
        names = design.coding.names * len(columns)
        for name, values in quantity.controls.items():
            if _adds_to(coded, values[rows]):
                columns.append(values[rows, None])
                names.append(name)
        given = np.hstack(columns)
        regression = Regression(names, rows, given, Basis.of(given, intercept=False), quantity.y[rows])
        if not regression.x.size:
            raise NotEstimable("constant_column", "None of the predictors varies.")
        person = pd.factorize(self.table["participant"].array)[0][rows]
        levels = [each.name for each in term if not each.is_numeric]
        between = levels and all(each.per_person for each in term)
        cell = design.table.groupby(levels, observed=True).ngroup().to_numpy() if between else None
        fit = solve_clustered(regression, person, cell)
        if fit.covariance is None:
            return fit
        df = person.max() + 1 if between else fit.df(fit.coefficients)
        # A small cell's spread is known less well than the whole sample suggests.
        for cells in (each for each in design.formula.fixed.terms if levels and set(levels) <= set(each)):
            sizes = _counts(person, design.table[list(cells)])
            df = min(df, len(sizes) * max(sizes.min() - 1, 1))
        if term[0].source != "material":
            return replace(fit, df=lambda contrast: min(df, fit.df(contrast)))
        if self.item not in self.table or self.table[self.item][rows].isna().any():
            raise NotEstimable("no_items", f"It needs the column {self.item}, so as to treat the items as a sample.")
        item = pd.factorize(self.table[self.item][rows].array)[0]
        sizes = _counts(item, design.table[levels]) if levels else np.array([item.max()])
        if sizes.min() < 2:
            raise NotEstimable(
                "too_few_items",
                f"With so few values of {self.item}, this can't be told from whatever else differs between them.",
            )
        df = min(df, item.max() + 1 - max(len(sizes), 2))
        return replace(fit, covariance=_with_items(fit, item), df=lambda contrast: df)


def _level(value: Any) -> str:
    return level_name(int(value) if isinstance(value, float) and value.is_integer() else value)


def _counts(units: np.ndarray, levels: pd.DataFrame) -> np.ndarray:
    """How many people or items each cell has."""
    return pd.Series(units, levels.index).groupby([levels[name] for name in levels], observed=True).nunique().to_numpy()


def _adds_to(columns: np.ndarray, values: np.ndarray) -> bool:
    return bool(np.abs(values - columns @ np.linalg.lstsq(columns, values)[0]).max() > 1e-8)


def _with_items(fit: Fit, item: np.ndarray) -> np.ndarray:
    """The jackknife over items, plus what people add beyond single rows (Cameron, Gelbach and Miller, 2011)."""
    assert fit.covariance is not None
    x, residuals = fit.regression.x, fit.regression.y - fit.regression.x @ fit.coefficients
    moves = []
    for rows in np.split(item.argsort(kind="stable"), np.bincount(item).cumsum()[:-1]):
        moves.append(np.linalg.solve((1 + RIDGE) * np.eye(x.shape[1]) - x[rows].T @ x[rows], residuals[rows] @ x[rows]))
    by_row = x * residuals[:, None]
    sizes, axes = np.linalg.eigh(fit.covariance - by_row.T @ by_row)
    return np.transpose(moves) @ moves * (1 - 1 / len(moves)) + axes * sizes.clip(0) @ axes.T


def _cells(design: ModelFrame, names: Sequence[str]) -> Iterator[Cell]:
    def values(variable: Category | Number) -> Sequence[str | float]:
        if isinstance(variable, Category):
            return variable.levels
        return [variable.centre - variable.sd, variable.centre + variable.sd]

    return (dict(zip(names, cell, strict=True)) for cell in product(*(values(design.variables[n]) for n in names)))

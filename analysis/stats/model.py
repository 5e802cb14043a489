"""Regression from a formula, and the questions that a fitted model answers.

Every answer is an Estimate. One that the data can't give has no numbers, and its note says why. A formula, column or
level that makes no sense raises CredenceError.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from analysis.core.results import Estimate, NotEstimable, Results
from experiments.errors import CredenceError

from .coding import Category, Cell, Number, Value, Variable, level_name
from .design import ModelFrame, columns_of
from .effect_sizes import partial_eta_squared, standardised
from .formula import Term, parse_formula
from .linear import Direction, Fit
from .random_effects import BOUNDARY, NO_CONVERGENCE, RandomTerm

SIMPLIFIED = (
    "simplified_fit: With correlations between its random effects the model was singular or didn't converge, so it "
    "was fitted without them. Every random intercept and slope is kept."
)
EFFECT_SIZES = {
    "test": ("eta_squared", "partial η²"),
    "contrast": ("d", "in standard deviations"),
    "logistic": ("odds_ratio", "odds ratio"),
}


def fit_model(
    table: pd.DataFrame,
    formula: str,
    *,
    simplify: bool = False,
    clusters: str | None = None,
    logistic: bool | None = None,
) -> "FittedModel":
    """Fits an lme4 formula, such as `rating ~ frame * age + (1 | participant)`.

    Text columns are categories, coded to sum to zero, and numeric predictors are centred on the rows used. An outcome
    of only 0 and 1 gets a logistic model, with results in log odds. A singular fit is reported as it is, and one that
    doesn't converge has no tests; with `simplify`, either is fitted again without correlations between random effects.
    `clusters` names a column whose rows may be related in any way, for least squares with jackknifed errors.
    """
    columns_of(table, [parse_formula(formula).outcome])
    design = ModelFrame(table, formula, clusters)
    return fit_design(design, design.outcome(), simplify=simplify, logistic=logistic)


def fit_design(
    design: ModelFrame, outcome: ArrayLike, *, simplify: bool = False, logistic: bool | None = None
) -> "FittedModel":
    """Fits an outcome for each row that the design uses. Simulations make the design once and call this many times.

    `logistic=False` gives a linear model even of an outcome that is only 0 and 1.
    """
    y = np.asarray(outcome, float)
    if y.shape != (design.count,) or not np.isfinite(y).all():
        raise ValueError(f"The outcome must be {design.count} finite numbers.")
    logistic = logistic is not False and bool(len(y) and ((y == 0) | (y == 1)).all())
    try:
        fit = design.solve(y, logistic)
        if simplify and fit.note in (BOUNDARY, NO_CONVERGENCE) and any(term.names[1:] for term in design.random):
            fit = design.solve(y, logistic, correlated=False)
            fit = replace(fit, note=f"{SIMPLIFIED} {fit.note}".strip())
            return FittedModel(design, logistic, fit, list(design.random_effects(correlated=False).terms))
    except NotEstimable as reason:
        return FittedModel(design, logistic, reason, design.random)
    return FittedModel(design, logistic, fit, design.random)


@dataclass(frozen=True)
class FittedModel:
    """Marginal means weigh the levels of other categories equally, and hold other numbers at their typical value."""

    design: ModelFrame
    logistic: bool
    result: Fit | NotEstimable
    random: list[RandomTerm]
    """The random terms that were fitted."""

    @property
    def note(self) -> str:
        """What is wrong or special about the fit as a whole, if anything."""
        return self.result.note if isinstance(self.result, Fit) else str(self.result)

    @property
    def has_tests(self) -> bool:
        return isinstance(self.result, Fit) and self.result.covariance is not None

    def with_df_of(self, linear: "FittedModel", coefficients: int) -> "FittedModel":
        """Turns a logistic model's z and χ² tests into t and F tests, with a linear model's Satterthwaite df.

        With few items, z tests reject too often: they take the items' variance as known, and maximum likelihood
        underestimates it. So a variance is also raised by (df + coefficients) / df, as REML would raise it.
        """
        if not (isinstance(self.result, Fit) and isinstance(linear.result, Fit) and linear.has_tests):
            return self
        return replace(self, result=replace(self.result, df=linear.result.df, spent_df=coefficients))

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.design.formula.fixed.terms

    def levels(self, name: str) -> list[str]:
        """A category's levels in the rows used. A number has none."""
        variable = self._variable(name)
        return variable.levels if isinstance(variable, Category) else []

    def test(self, *names: str) -> Estimate:
        """The Type III test of a main effect or interaction. The extra column `df_effect` has the numerator's df."""
        term = next((term for term in self.terms if set(term) == set(names)), None)
        if term is None:
            raise CredenceError(f"The model has no term {':'.join(names)}.")

        def compute(fit: Fit) -> dict[str, Any]:
            for name in term:
                if len(self.levels(name)) == 1:
                    raise NotEstimable("constant_column", f"{name} is the same for everyone.")
            hypothesis = self.design.hypothesis(term)
            return fit.joint_test(hypothesis) | {"extra": {"df_effect": len(hypothesis)}}

        is_wald = self.logistic and not (isinstance(self.result, Fit) and self.result.spent_df)
        label = f"{'Interaction' if term[1:] else 'Effect'} of {' × '.join(term)}: {'χ²' if is_wald else 'F'}"
        return self._estimate(f"test.{':'.join(term)}", label, compute)

    def contrast(
        self,
        weights: Iterable[tuple[float, Cell]],
        direction: Direction = "two-sided",
        term: str = "contrast",
        label: str = "Planned contrast",
    ) -> Estimate:
        """A weighted sum of marginal means, such as [(1, {"frame": "gain"}), (-1, {"frame": "loss"})]."""
        cells = list(weights)

        def compute(fit: Fit) -> dict[str, Any]:
            return _contrast(fit, np.sum([weight * self._row(cell) for weight, cell in cells], axis=0), direction)

        return self._estimate(term, label, compute)

    def mean(self, cell: Cell) -> Estimate:
        """A marginal mean, or a prediction if the cell gives values of numbers."""
        label = ("Log odds" if self.logistic else "Mean") + _where(cell)
        found = self.contrast([(1, cell)], term=f"mean.{_named(cell)}" if cell else "mean", label=label)
        return replace(found, statistic=None, p=None)

    def means(self, *names: str) -> list[Estimate]:
        """Of every combination of the categories' levels, the first varying fastest."""
        cells = product(*(self.levels(name) for name in reversed(names)))
        return [self.mean(dict(zip(names, reversed(cell), strict=True))) for cell in cells]

    def difference(
        self, name: str, first: Value, second: Value, at: Cell | None = None, direction: Direction = "two-sided"
    ) -> Estimate:
        """The first level's mean minus the second's. With `at`, it is a simple effect."""
        cell, one, other = dict(at or {}), level_name(first), level_name(second)
        weights = [(1, cell | {name: first}), (-1, cell | {name: second})]
        label = f"Difference in {name}, {one} minus {other}{_where(cell)}"
        return self.contrast(weights, direction, f"difference.{name}={one},{other}{_suffix(cell)}", label)

    def slope(self, name: str, at: Cell | None = None, direction: Direction = "two-sided") -> Estimate:
        """The change per unit of a number, with other numbers at their mean. With `at`, it is a simple slope."""
        if self.levels(name):
            raise CredenceError(f"{name} is a category, so it has differences and no slope.")
        cell = dict(at or {})
        numbers = (self._variable(each) for each in self.design.formula.fixed.columns)
        centres = {each.name: each.centre for each in numbers if isinstance(each, Number)}

        def compute(fit: Fit) -> dict[str, Any]:
            return _contrast(fit, self._row({**centres, **cell}, slope=name), direction)

        return self._estimate(f"slope.{name}{_suffix(cell)}", f"Slope of {name}{_where(cell)}", compute)

    def predictions(self, grid: pd.DataFrame) -> pd.DataFrame:
        """The grid of cells with `estimate`, `lower` and `upper` added. A logistic model gives them as chances."""
        means = [self.mean({str(name): value for name, value in cell.items()}) for cell in grid.to_dict("records")]
        found = np.array([[mean.estimate, mean.lower, mean.upper] for mean in means], float).reshape(-1, 3)
        estimate, lower, upper = (expit(found) if self.logistic else found).T
        return grid.assign(estimate=estimate, lower=lower, upper=upper)

    def effect_size(self, of: Estimate, per: float = 1) -> Estimate:
        """Partial eta squared for a test, d for a difference, slope or contrast, and for those in log odds their ratio.

        d divides by the spread that the fixed effects leave, between and within people and items together (Westfall,
        Kenny and Judd, 2014). `per` rescales a slope, for example to a standard deviation of its predictor.
        """
        is_test = "df_effect" in of.extra

        def compute(fit: Fit) -> dict[str, Any]:
            if of.estimate is None or of.p is None:
                return {}
            if is_test and of.df and not self.logistic:
                return partial_eta_squared(of.estimate, of.extra["df_effect"], of.df)
            if of.se is None:
                raise NotEstimable(
                    "undefined", "A test of log odds has no effect size. Its differences have odds ratios."
                )
            if of.df and not self.logistic:
                return standardised(of.estimate * per, of.se * per, of.df, self._total_sd)
            with np.errstate(over="ignore"):
                return {name: float(np.exp(getattr(of, name) * per)) for name in ("estimate", "lower", "upper")}

        name, words = EFFECT_SIZES["logistic" if self.logistic else "test" if is_test else "contrast"]
        found = self._estimate(f"{name}.{of.term}", f"{of.label.removesuffix(': F')}: {words}", compute)
        return replace(found, note=found.note or of.note)

    def spreads(self) -> list[Estimate]:
        """The standard deviation of each random term's first effect, and of the residuals."""
        fit, found = self.result if isinstance(self.result, Fit) else None, []
        groups = [term.group for term in self.random]
        for index, term in enumerate(self.random):
            # lme4 numbers a grouping's later terms, and then writes every a:b as a.b.
            name = term.group.replace(":", ".") if len(set(groups)) < len(groups) else term.group
            name += f".{earlier}" if (earlier := groups[:index].count(term.group)) else ""
            label = f"SD of the {term.names[0]} effect by {term.group}"
            sd = float(fit.random[index][0, 0] ** 0.5) if fit and fit.random else None
            found.append(Estimate(f"sd.{name}", label, sd, note=self.note))
        if not self.logistic:
            found.append(Estimate("sd.residual", "Residual SD", fit.residual_sd if fit else None, note=self.note))
        return found

    def estimates(self, effect_sizes: bool = True) -> list[Estimate]:
        """The number of rows, and every test, slope, marginal mean, unadjusted difference and spread."""
        effects = list(self._effects())
        found = [Estimate("n_rows", "Rows used", self.design.count), *effects, *self.spreads()]
        return found + self.sizes(effects) if effect_sizes else found

    def sizes(self, effects: Iterable[Estimate]) -> list[Estimate]:
        """The effect size of each that has one."""
        return [self.effect_size(each) for each in effects if each.p is not None and (each.se or not self.logistic)]

    def table(self) -> pd.DataFrame:
        """The estimates, as estimates.csv has them."""
        return Results(self.estimates()).estimates_table()

    def _effects(self) -> Iterator[Estimate]:
        yield from (self.test(*term) for term in self.terms)
        yield from (self.slope(name) for name, *others in self.terms if not others and not self.levels(name))
        for term in self.terms:
            yield from self.means(*term)
            if len(term) == 1:
                yield from (self.difference(term[0], *pair) for pair in combinations(self.levels(term[0]), 2))
        if not self.terms:  # A one-sample test.
            yield self.contrast([(1, {})], term="mean", label="Log odds" if self.logistic else "Mean")

    @cached_property
    def _total_sd(self) -> float:
        assert isinstance(self.result, Fit) and self.result.residual_sd is not None
        terms = zip(self.random, self.result.random, strict=True)
        random = sum(np.vdot(term.columns @ covariance, term.columns) for term, covariance in terms)
        return float(np.sqrt(self.result.residual_sd**2 + random / self.design.count))

    def _variable(self, name: str) -> Variable:
        if name not in self.design.formula.fixed.columns:
            raise CredenceError(f"{name} isn't a predictor in the model.")
        return self.design.variables[name]

    def _row(self, cell: Cell, slope: str | None = None) -> np.ndarray:
        for name, value in cell.items():
            if (levels := self.levels(name)) and level_name(value) not in levels:
                raise NotEstimable("empty_cell", f"There are no complete answers where {name} is {value}.")
            if not levels and isinstance(value, str):
                raise CredenceError(f'{name} is a number, so it has no level "{value}".')
        return self.design.coding.row(cell, slope)

    def _estimate(self, term: str, label: str, compute: Callable[[Fit], dict[str, Any]]) -> Estimate:
        if isinstance(self.result, NotEstimable):
            return Estimate(term, label, note=self.note)
        try:
            return Estimate(term, label, **compute(self.result))
        except NotEstimable as reason:
            aliased = str(reason).startswith(("collinear_columns", "constant_column"))
            return Estimate(term, label, note=str((aliased and self.design.empty_cell) or reason))


def _contrast(fit: Fit, row: np.ndarray, direction: Direction) -> dict[str, Any]:
    if not np.any(row):
        raise NotEstimable("undefined", "The model fixes this at zero, so there is nothing to test.")
    return fit.contrast(row, direction)


def _named(cell: Cell) -> str:
    return ",".join(f"{name}={_shown(value)}" for name, value in cell.items())


def _suffix(cell: Cell) -> str:
    return f".{_named(cell)}" if cell else ""


def _where(cell: Cell) -> str:
    return " where " + " and ".join(f"{name} is {_shown(value)}" for name, value in cell.items()) if cell else ""


def _shown(value: Value) -> str:
    return f"{value:g}" if isinstance(value, float) else level_name(value)

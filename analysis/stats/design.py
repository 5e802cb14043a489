"""A formula applied to a table: the rows used, the model matrix and the random terms."""

from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from itertools import islice, pairwise, product

import numpy as np
import pandas as pd

from analysis.core.results import NotEstimable
from experiments.errors import CredenceError

from .coding import Category, Coding, is_numeric, numbers_of, variable_of
from .formula import Bar, Term, parse_formula
from .laplace import solve_laplace
from .linear import NO_DATA, Basis, Fit, Regression, solve
from .logistic import solve_logistic
from .mixed import LinearMixed
from .random_effects import RandomEffects, RandomTerm, one_thread
from .robust import solve_clustered


class ModelFrame:
    """Rows that miss any of the formula's columns are left out. The outcome's column may be absent altogether."""

    def __init__(self, table: pd.DataFrame, formula: str, clusters: str | None = None) -> None:
        self.formula = parsed = parse_formula(formula)
        names = [name for name in parsed.columns if name != parsed.outcome or name in table]
        used = columns_of(table, list(dict.fromkeys(names + ([clusters] if clusters else []))))
        self.rows = ~(used.isna() | used.isin([""])).to_numpy(bool).any(axis=1)
        """Which of the table's rows are used."""
        self.table, self.count = used[self.rows], int(self.rows.sum())
        slopes = [name for bar in parsed.random for name in bar.effects.columns]
        self.variables = {
            name: variable_of(self.table[name], centred=name in parsed.fixed.columns)
            for name in dict.fromkeys(parsed.fixed.columns + slopes)
        }
        self.coding = Coding(parsed.fixed, self.variables, self.count)
        given = self.coding.matrix()
        with one_thread():
            basis = Basis.of(given, parsed.fixed.intercept)
        self.regression = Regression(self.coding.names, self.rows, given, basis, np.zeros(self.count))
        self.random = _in_lme4_order([self._random_term(bar) for bar in parsed.random])
        if clusters and self.random:
            raise CredenceError("A model can have clustered errors or random effects, but not both.")
        self.clusters = self._levels((clusters,)) if clusters else None
        self._effects: dict[bool, RandomEffects] = {}
        self._linear: dict[bool, LinearMixed] = {}

    def _levels(self, group: Term) -> np.ndarray:
        return self.table.groupby(list(dict.fromkeys(group)), sort=False, observed=True).ngroup().to_numpy()

    def _random_term(self, bar: Bar) -> RandomTerm:
        coding = Coding(bar.effects, self.variables, self.count)
        return RandomTerm(bar.name, self._levels(bar.group), coding.names, coding.matrix())

    def outcome(self) -> np.ndarray:
        column = self.table[self.formula.outcome]
        if self.count and not is_numeric(column) and pd.api.types.infer_dtype(column) != "boolean":
            text = column[pd.to_numeric(column.astype(str), errors="coerce").isna()]
            example = str(text.iloc[0] if len(text) else column.iloc[0])[:40]
            raise CredenceError(
                f'The outcome {column.name} must be numbers, with 0 and 1 for no and yes. It has the text "{example}".'
            )
        return numbers_of(column)

    def random_effects(self, correlated: bool) -> RandomEffects:
        if correlated not in self._effects:
            terms = self.random if correlated else [part for term in self.random for part in term.uncorrelated()]
            self._effects[correlated] = RandomEffects(terms)
        return self._effects[correlated]

    def check_size(self) -> None:
        """Raises CredenceError if the random effects are over their limits."""
        with suppress(NotEstimable):
            self.random_effects(correlated=True)

    def solve(self, y: np.ndarray, logistic: bool, correlated: bool = True) -> Fit:
        """Raises NotEstimable if the data give no estimates at all."""
        if not self.count:
            raise NotEstimable(*NO_DATA)
        if not self.regression.x.size:
            raise NotEstimable("constant_column", "None of the predictors varies.")
        regression = replace(self.regression, y=y)
        if self.clusters is not None:
            if logistic:
                raise CredenceError("Clustered errors are for numeric outcomes. For yes or no, use a random effect.")
            return solve_clustered(regression, self.clusters)
        if not self.random:
            return solve_logistic(regression) if logistic else solve(regression)
        with one_thread():
            random = self.random_effects(correlated)
            if logistic:
                return solve_laplace(regression, random)
            if correlated not in self._linear:
                self._linear[correlated] = LinearMixed(regression.x, random)
            return self._linear[correlated].solve(regression)

    def hypothesis(self, term: Term) -> np.ndarray:
        """Contrasts for a term's Type III test."""
        rows = self.coding.hypothesis(term)
        if len(rows) > 1 and len(self.formula.fixed.terms) == 1 and not self.regression.basis.redundant.size:
            # lmerTest tests a lone term by sequential contrasts: the same F, with slightly different df.
            upper = np.linalg.qr(self.regression.given).R
            return (upper / upper.diagonal()[:, None])[-len(rows) :]
        return rows

    @cached_property
    def empty_cell(self) -> NotEstimable | None:
        """Names combinations of levels that an interaction needs and no row has."""
        for term in self.formula.fixed.terms if self.count else ():
            categories = [each for name in term if isinstance(each := self.variables[name], Category)]
            seen = set(zip(*(each.codes.tolist() for each in categories), strict=True))
            cells = product(*(range(len(each.levels)) for each in categories)) if categories else ()
            named = [
                " and ".join(f"{each.name} is {each.levels[code]}" for each, code in zip(categories, cell, strict=True))
                for cell in islice((cell for cell in cells if cell not in seen), 4)
            ]
            if named:
                where = ", or where ".join(named[:3]) + (", among others" if named[3:] else "")
                return NotEstimable("empty_cell", f"There are no complete answers where {where}.")
        return None


def columns_of(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    for name in names:
        if name not in table:
            close = get_close_matches(name, list(map(str, table.columns)), 1)
            raise CredenceError(f"The table has no column {name}." + (f" Did you mean {close[0]}?" if close else ""))
        if list(table.columns).count(name) > 1:
            raise CredenceError(f"The table has more than one column named {name}.")
    return table[names]


def _in_lme4_order(terms: list[RandomTerm]) -> list[RandomTerm]:
    """The order decides which of a grouping's terms is sd.GROUP, and which sd.GROUP.1."""
    terms = [term for term in terms if term.names]
    if any(one.levels < other.levels for one, other in pairwise(terms)):
        return sorted(terms, key=lambda term: term.levels)[::-1]
    return terms

"""A table's columns as predictors: categories coded to sum to zero, and numbers centred."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from experiments.errors import CredenceError

from .formula import Term, Terms
from .linear import INTERCEPT

MAX_COEFFICIENTS, MAX_VALUES = 300, 50_000_000
# Unicode's collation puts these before digits and letters, in this order.
SIGNS = "\t\n _-–—,;:!?.'’\"()[]{}@*/\\&#%`^+<=>|~$£€"

Value = str | float
Cell = Mapping[str, Value]
"""Levels of categories, and values of numbers in their own units."""


@dataclass(frozen=True)
class Category:
    name: str
    levels: list[str]
    codes: np.ndarray

    def coding(self, contrasts: bool) -> np.ndarray:
        """A row for each level."""
        identity = np.eye(len(self.levels))
        return identity[:, :-1] - identity[:, -1:] if contrasts else identity

    def width(self, contrasts: bool) -> int:
        return max(len(self.levels) - contrasts, 0)

    def columns(self, contrasts: bool) -> np.ndarray:
        return self.coding(contrasts)[self.codes]

    def at(self, level: Value | None, contrasts: bool) -> np.ndarray:
        """With no level, all weigh the same."""
        if level is None:
            return self.coding(contrasts).sum(axis=0) / max(len(self.levels), 1)
        return self.coding(contrasts)[self.levels.index(level_name(level))]


@dataclass(frozen=True)
class Number:
    name: str
    values: np.ndarray
    centre: float

    @cached_property
    def typical(self) -> float:
        """Where marginal means hold it: its mean, or midway if it has just two values, as emmeans does."""
        if len(self.values) and np.isin(self.values, ends := [self.values.min(), self.values.max()]).all():
            return float(np.mean(ends))
        return self.centre

    @property
    def sd(self) -> float:
        return float(self.values.std(ddof=1))

    def width(self, contrasts: bool) -> int:
        return 1

    def columns(self, contrasts: bool) -> np.ndarray:
        return self.values[:, None] - self.centre

    def at(self, value: Value | None, contrasts: bool) -> np.ndarray:
        return np.array([(self.typical if value is None else float(value)) - self.centre])


Variable = Category | Number


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "decimal")


def numbers_of(column: pd.Series) -> np.ndarray:
    values = column.to_numpy(float)
    if not (np.abs(values) < 1e50).all():
        raise CredenceError(f"{column.name} has a number that is infinite or too large to analyse.")
    return values


def variable_of(column: pd.Series, centred: bool) -> Variable:
    """From a column with no missing values. A pandas categorical keeps its own order of levels."""
    name = str(column.name)
    if is_numeric(column):
        values = numbers_of(column)
        # The mean of equal values can be off by rounding, which would then pass for a predictor.
        centre = 0 if not centred or not len(values) else values.mean() if np.ptp(values) else values[0]
        return Number(name, values, float(centre))
    ordered = isinstance(column.dtype, pd.CategoricalDtype)
    codes, found = pd.factorize(column, sort=ordered)
    names = [level_name(level) for level in found]
    levels = list(dict.fromkeys(names)) if ordered else sorted(set(names), key=_as_r_sorts)
    return Category(name, levels, pd.Index(levels).get_indexer(names)[codes])


def level_name(level: object) -> str:
    return str(level).upper() if isinstance(level, bool | np.bool_) else str(level)


def _as_r_sorts(text: str) -> tuple[list[tuple[int, int]], str, str]:
    """Letters decide first, then accents, and then lower case comes before upper."""
    split = unicodedata.normalize("NFD", text)
    letters = [letter for letter in split.casefold() if not unicodedata.combining(letter)]
    ranks = [(0, SIGNS.index(letter)) if letter in SIGNS else (1 + letter.isalnum(), ord(letter)) for letter in letters]
    return ranks, split.casefold(), split.swapcase()


class Coding:
    """The columns of a model matrix, as R makes them."""

    def __init__(self, terms: Terms, variables: Mapping[str, Variable], count: int) -> None:
        self.intercept, self.count = terms.intercept, count
        self.parts: dict[Term, list[tuple[Variable, bool]]] = {(): []} if terms.intercept else {}
        """Each term's variables, and whether a category has contrasts there or a column for every level."""
        has_constant = terms.intercept
        for term in terms.terms:
            parts = []
            for name in term:
                others = set(term) - {name}
                contrasts = not others or any(others <= set(earlier) for earlier in self.parts)
                if not has_constant and isinstance(variables[name], Category):
                    contrasts, has_constant = False, True
                parts.append((variables[name], contrasts))
            self.parts[term] = parts
        widths = {term: math.prod(each.width(how) for each, how in parts) for term, parts in self.parts.items()}
        self._check_size(widths)
        self.terms = [term for term, width in widths.items() for _ in range(width)]
        """Of each column."""
        self.names = [":".join(term) or INTERCEPT for term in self.terms]

    def _check_size(self, widths: dict[Term, int]) -> None:
        if (size := sum(widths.values())) > MAX_COEFFICIENTS:
            widest = max(widths, key=widths.__getitem__)
            raise CredenceError(
                f"The model has {size:,} coefficients, and the limit is {MAX_COEFFICIENTS}. {':'.join(widest)} alone "
                f"needs {widths[widest]:,}. A column with any text in it counts as categories, one for each value."
            )
        if size * self.count > MAX_VALUES:
            raise CredenceError(f"A model with {size} coefficients can have at most {MAX_VALUES // size:,} rows.")

    def matrix(self) -> np.ndarray:
        ones = np.ones((self.count, 1))
        terms = ([each.columns(how) for each, how in parts] for parts in self.parts.values())
        return np.hstack([reduce(_products, columns, ones) for columns in terms])

    def row(self, cell: Cell, slope: str | None = None) -> np.ndarray:
        """The weights that give a cell's marginal mean, or the slope of a number there."""
        found = []
        for term, parts in self.parts.items():
            columns = [each.at(cell.get(each.name), how)[None] for each, how in parts if each.name != slope]
            found.append(reduce(_products, columns, np.full((1, 1), float(slope is None or slope in term))))
        return np.hstack(found)[0]

    def hypothesis(self, term: Term) -> np.ndarray:
        """The term's Type III contrasts, as differences from first levels. Satterthwaite's df depend on that choice."""
        own = np.ones((1, 1))
        for each, contrasts in self.parts[term]:
            if isinstance(each, Category):
                coding = each.coding(contrasts)
                own = np.kron(coding[1:] - coding[:1] if contrasts else coding, own)
        found = np.zeros((len(own), len(self.terms)))
        found[:, [each == term for each in self.terms]] = own
        return found


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (right[:, :, None] * left[:, None, :]).reshape(len(left), left.shape[1] * right.shape[1])

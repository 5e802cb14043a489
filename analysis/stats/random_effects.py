"""The columns Z of a mixed model's random effects, and the covariance that they give the rows.

Relative to the residual variance, that covariance is H = I + Z (I ⊗ ΛΛ') Z'. The `factor` Λ is block diagonal, with
a block for each random term. The grouping with the most effects comes `first`, and the others are the `rest`.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise

import numpy as np
from threadpoolctl import ThreadpoolController

from analysis.core.results import NotEstimable
from experiments.errors import CredenceError

from .linear import Basis

MAX_EFFECTS = 24
MAX_REST, MAX_PRODUCTS = 3000, 40_000_000
# A spread below this, in residual standard deviations or log odds, counts as none.
SINGULAR = 1e-3
BOUNDARY = (
    "boundary_fit: The fit is singular: a random effect's variance is estimated as zero, or a correlation as 1 or −1. "
    "The model is reported as it was fitted."
)
NO_CONVERGENCE = "no_convergence: The model didn't settle on its variances, so there is no standard error."


@dataclass(frozen=True)
class RandomTerm:
    """Effects that vary, and may correlate, over the levels of a grouping."""

    group: str
    level: np.ndarray
    """Of each row, from 0 and without gaps."""
    names: list[str]
    columns: np.ndarray

    @cached_property
    def levels(self) -> int:
        return int(self.level.max(initial=-1)) + 1

    def basis(self) -> Basis:
        if self.levels < 2:
            raise NotEstimable("too_few_people", f"Every row has the same {self.group}, so it has no random effect.")
        if self.levels == len(self.level):
            raise NotEstimable("too_few_people", f"Each {self.group} has only one row, so it has no random effect.")
        if not self.columns.any():
            raise NotEstimable("constant_column", f"{self.names[0]} never varies, so it has no slope by {self.group}.")
        return Basis.of(self.columns, intercept=False)

    def uncorrelated(self) -> list["RandomTerm"]:
        return [RandomTerm(self.group, self.level, [name], self.columns[:, [i]]) for i, name in enumerate(self.names)]


@dataclass(frozen=True)
class Columns:
    """A sparse matrix with the same number of values in every row."""

    places: np.ndarray
    values: np.ndarray
    width: int

    def times(self, effects: np.ndarray) -> np.ndarray:
        return np.einsum("nk,nk->n", self.values, effects.ravel()[self.places])

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """Z' rows"""
        return np.bincount(self.places.ravel(), (self.values * rows[:, None]).ravel(), self.width).astype(float)

    def crossed(self, other: "Columns", weights: np.ndarray) -> np.ndarray:
        """Z' diag(weights) other"""
        found = np.zeros(self.width * other.width)
        for places, values in zip(self.places.T, self.values.T, strict=True) if other.width else ():
            cells, products = places[:, None] * other.width + other.places, (values * weights)[:, None] * other.values
            found += np.bincount(cells.ravel(), products.ravel(), len(found))
        return found.reshape(self.width, other.width)


@dataclass(frozen=True)
class Grouping:
    levels: int
    size: int
    """Effects for each level."""
    effects: slice
    """Its rows of the factor."""
    span: slice
    """Its columns of `first` or `rest`."""

    def by_level(self, values: np.ndarray) -> np.ndarray:
        return values[self.span].reshape(self.levels, self.size, *values.shape[1:])


class RandomEffects:
    """Each term's columns are made orthogonal and of unit variance, so that their units don't affect the search."""

    def __init__(self, terms: Sequence[RandomTerm]) -> None:
        self.terms, self.count = terms, len(terms[0].level)
        if (total := sum(len(term.names) for term in terms)) > MAX_EFFECTS:
            raise CredenceError(f"The model has {total} random intercepts and slopes. The limit is {MAX_EFFECTS}.")
        self.bases = [term.basis() for term in terms]
        members: dict[str, list[int]] = {}
        for index, term in enumerate(terms):
            members.setdefault(term.group, []).append(index)
        widths = [basis.x.shape[1] for basis in self.bases]
        groups = sorted(members.values(), key=lambda own: -sum(terms[i].levels * widths[i] for i in own))
        order = [index for own in groups for index in own]
        edges = pairwise(accumulate((widths[index] for index in order), initial=0))
        self.blocks = [slice(*edge) for _, edge in sorted(zip(order, edges, strict=True))]
        """Each term's rows of the factor."""
        self.size = sum(widths)
        self.groupings: list[Grouping] = []
        places, column = [], 0
        for own in groups:
            term, effects = terms[own[0]], slice(self.blocks[own[0]].start, self.blocks[own[-1]].stop)
            size = effects.stop - effects.start
            span = slice(column, column + term.levels * size)
            places.append(column + term.level[:, None] * size + np.arange(size))
            column = span.stop if self.groupings else 0
            self.groupings.append(Grouping(term.levels, size, effects, span))
        first = self.groupings[0]
        _check_size(first, column)
        place, values = np.hstack(places), np.hstack([self.bases[index].x for index in order]) * self.count**0.5
        self.first = Columns(place[:, : first.size].copy(), values[:, : first.size].copy(), first.span.stop)
        self.rest = Columns(place[:, first.size :].copy(), values[:, first.size :].copy(), column)
        self.level = terms[order[0]].level
        self.entries = np.array(
            [(a, b) for block in self.blocks for a in range(block.start, block.stop) for b in range(block.start, a + 1)]
        ).T.reshape(2, -1)
        """The rows and columns of the factor's free entries."""

    def split(self, first: np.ndarray, rest: np.ndarray) -> list[np.ndarray]:
        """Values for each column of Z, as an array of levels by effects for each grouping."""
        return [first, *(grouping.by_level(rest) for grouping in self.groupings[1:])]

    def products(self, left: list[np.ndarray], right: list[np.ndarray]) -> np.ndarray:
        """Summed over each grouping's levels, in the shape of the factor."""
        found = np.zeros((self.size, self.size))
        for grouping, one, other in zip(self.groupings, left, right, strict=True):
            found[grouping.effects, grouping.effects] = one.T @ other
        return found

    def covariances(self, factor: np.ndarray) -> tuple[np.ndarray, ...]:
        """Of each term, in the units of its own columns."""
        roots = (basis.weights @ factor[block, block] for basis, block in zip(self.bases, self.blocks, strict=True))
        return tuple(self.count * root @ root.T for root in roots)

    def note(self, factor: np.ndarray) -> str:
        return BOUNDARY if np.linalg.svd(factor, compute_uv=False)[-1] < SINGULAR else ""


def _check_size(first: Grouping, rest: int) -> None:
    room = min(MAX_REST, MAX_PRODUCTS // max(first.span.stop, 1), int(MAX_PRODUCTS**0.5) // max(first.size, 1))
    if rest > room:
        raise CredenceError(
            f"The model is too large. Beside the {first.span.stop:,} random effects of its largest grouping it can "
            f"have {room:,} others, and it has {rest:,}. Leave out some random slopes."
        )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager:
    """On matrices this small, threads spend longer waiting for each other than they save."""
    return _thread_pools().limit(limits=1, user_api="blas")

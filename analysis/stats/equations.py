"""Henderson's mixed-model equations, solved without ever forming a matrix of the first grouping's size.

The first grouping's levels share no rows, so each is eliminated by itself. That leaves a dense system in the other
random effects and any fixed ones, R = [rest X]. Below, H₁ is the rows' covariance from the first grouping alone, and P
is the inverse of the whole covariance with X projected out.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from .random_effects import RandomEffects


@dataclass(frozen=True)
class CrossProducts:
    """All that the equations need of the rows."""

    random: RandomEffects
    own: np.ndarray
    """Z₁'Z₁, by level."""
    between: np.ndarray
    """Z₁'R, by level."""
    dense: np.ndarray
    """R'R"""

    @classmethod
    def of(cls, random: RandomEffects, x: np.ndarray, weights: np.ndarray) -> "CrossProducts":
        first, rest, grouping, weighted = random.first, random.rest, random.groupings[0], x.T * weights
        own = np.column_stack([first.sums(values * weights) for values in first.values.T])
        between = np.column_stack([first.crossed(rest, weights), *map(first.sums, weighted)])
        dense = np.empty((between.shape[1],) * 2)
        dense[: rest.width] = np.column_stack([rest.crossed(rest, weights), *map(rest.sums, weighted)])
        dense[rest.width :] = np.hstack([dense[: rest.width, rest.width :].T, weighted @ x])
        return cls(random, grouping.by_level(own), grouping.by_level(between), dense)


@dataclass(frozen=True)
class Solution:
    first: np.ndarray
    """The first grouping's effects, by level."""
    dense: np.ndarray
    """The other random effects, and then the fixed ones."""
    scores: list[np.ndarray]
    """Z'Py, by grouping."""


class Equations:
    """At one value of the factor. Nothing here depends on the outcome until `solve`."""

    def __init__(self, products: CrossProducts, factor: np.ndarray) -> None:
        self.products, self.factor, self.random = products, factor, products.random
        first, width = self.random.groupings[0], self.random.rest.width
        root = factor[first.effects, first.effects]
        self.variance = root @ root.T
        inflation = np.eye(first.size) + products.own @ self.variance
        single = first.size == 1  # Dividing is ten times faster than inverting many 1 × 1 matrices.
        self.shrinkage = 1 / inflation if single else np.linalg.inv(inflation)
        self.own = self.shrinkage @ products.own
        """Z₁'H₁⁻¹Z₁, by level."""
        self.between = self.shrinkage @ products.between
        """Z₁'H₁⁻¹R, by level."""
        self.dense = products.dense - flat(products.between).T @ flat(self.variance @ self.between)
        """R'H₁⁻¹R"""
        system = self._scaled(self._scaled(self.dense, factor.T).T, factor.T)
        system[range(width), range(width)] += 1
        lower = np.linalg.cholesky(system)
        self.root = self._scaled(lapack.dtrtri(lower, lower=1)[0].T, factor) if lower.size else lower
        """Times its transpose, the covariance of the errors in `Solution.dense`."""
        determinants = inflation if single else np.linalg.det(inflation)
        self.log_determinant = float(np.log(determinants).sum() + 2 * np.log(lower.diagonal()).sum())

    def _scaled(self, matrix: np.ndarray, factor: np.ndarray) -> np.ndarray:
        found = matrix.copy()
        for grouping in self.random.groupings[1:]:
            found[grouping.span] = flat(factor[grouping.effects, grouping.effects] @ grouping.by_level(matrix))
        return found

    def solve(self, first: np.ndarray, dense: np.ndarray) -> Solution:
        """From Z₁'y and R'y."""
        shrunk = np.einsum("iab,ib->ia", self.shrinkage, self.random.groupings[0].by_level(first))
        left = dense - (shrunk @ self.variance).ravel() @ flat(self.products.between)
        effects = self.root @ (left @ self.root)
        scores = shrunk - (flat(self.between) @ effects).reshape(shrunk.shape)
        return Solution(scores @ self.variance, effects, self.random.split(scores, left - self.dense @ effects))

    @cached_property
    def _first_root(self) -> np.ndarray:
        """U, by level, where Z₁'PZ₁ = own − UU'."""
        return (flat(self.between) @ self.root).reshape(self.between.shape)

    @cached_property
    def _rest_root(self) -> np.ndarray:
        return self.dense[: self.random.rest.width] @ self.root

    @cached_property
    def _first_diagonal(self) -> np.ndarray:
        return np.einsum("iar,ibr->iab", self._first_root, self._first_root)

    @cached_property
    def _rest_block(self) -> np.ndarray:
        width = self.random.rest.width
        return self.dense[:width, :width] - self._rest_root @ self._rest_root.T

    @cached_property
    def traces(self) -> np.ndarray:
        """tr(P Zₐ Z_b') for effects a and b: the derivative of the log determinant by ΛΛ'."""
        first, *others = self.random.groupings
        found = np.zeros_like(self.factor)
        found[first.effects, first.effects] = (self.own - self._first_diagonal).sum(axis=0)
        for each in others:
            block = self._rest_block[each.span, each.span].reshape((each.levels, each.size) * 2)
            found[each.effects, each.effects] = np.einsum("iaib->ab", block)
        return found

    @cached_property
    def double_traces(self) -> np.ndarray:
        """tr(P Z_b Zₐ' P Z_c Z_d') at [a, b, c, d], which is Σᵢⱼ W[ia, jc] W[ib, jd] for W = Z'PZ."""
        first, *others = self.random.groupings
        found, root, size = np.zeros(self.factor.shape * 2), self._first_root, first.size
        # Pairs of different levels enter only through U, so the sum over them needs no matrix of levels by levels.
        wide = root.reshape(first.levels, -1)
        pairs = (wide.T @ wide).reshape((size, root.shape[2]) * 2).transpose(0, 2, 1, 3).reshape(size * size, -1)
        diagonal = _paired(self.own - self._first_diagonal) - _paired(self._first_diagonal)
        found[(first.effects,) * 4] = (pairs @ pairs.T).reshape((size,) * 4) + diagonal
        across = flat(self.between)[:, : self.random.rest.width] - flat(root) @ self._rest_root.T
        for index, right in enumerate(others):
            for left in [first, *others[: index + 1]]:
                block = (across if left is first else self._rest_block[left.span])[:, right.span]
                cells = block.reshape(left.levels, left.size, right.levels, right.size).transpose(1, 3, 0, 2)
                sums = _paired(cells.reshape(left.size, right.size, -1).transpose(2, 0, 1))
                found[left.effects, left.effects, right.effects, right.effects] = sums
                found[right.effects, right.effects, left.effects, left.effects] = sums.transpose(2, 3, 0, 1)
        return found

    def double_squares(self, scores: list[np.ndarray]) -> np.ndarray:
        """y'P Z_b Zₐ' P Z_c Z_d' Py at [a, b, c, d]."""
        (first, *others), size, width = self.random.groupings, self.random.size, len(self.dense)
        # For the vector v = Zₐ Z_b' Py: R'H₁⁻¹v, and its weights on R if the rest holds a and b.
        carried, weights = np.zeros((2, size, size, width))
        totals = scores[0].T @ self.between.reshape(first.levels, -1)
        carried[first.effects, first.effects] = totals.reshape(first.size, first.size, width).transpose(1, 0, 2)
        for each, own in zip(others, scores[1:], strict=True):
            placed = np.einsum("ac,ib->abic", np.eye(each.size), own)
            weights[each.effects, each.effects, each.span] = placed.reshape(each.size, each.size, -1)
        carried, weights = flat(carried), flat(weights)
        through, across = weights @ self.dense, carried @ weights.T
        fitted = (carried + through) @ self.root
        found = (across + across.T + through @ weights.T - fitted @ fitted.T).reshape((size,) * 4)
        squares = (scores[0][:, :, None] * scores[0][:, None, :]).reshape(first.levels, -1)
        within = (self.own.reshape(first.levels, -1).T @ squares).reshape((first.size,) * 4)
        found[(first.effects,) * 4] += within.transpose(0, 2, 1, 3)
        return found

    @cached_property
    def fixed_covariance(self) -> np.ndarray:
        """(X'H⁻¹X)⁻¹"""
        root = self.root[self.random.rest.width :]
        return root @ root.T

    @cached_property
    def loadings(self) -> list[np.ndarray]:
        """How far each random effect moves each fixed estimate, by grouping."""
        root = self.root[self.random.rest.width :].T
        return self.random.split(self._first_root @ root, self._rest_root @ root)

    def row_variances(self) -> np.ndarray:
        """Of each row's sum of random effects, given the data. Only for equations without fixed effects."""
        first, rest, level = self.random.first, self.random.rest, self.random.level
        own = self.variance @ (self.shrinkage + self._first_diagonal @ self.variance)
        across = flat(self.variance @ self._first_root) @ self.root.T
        parts = (
            (first, own[level], first),
            (first, -2 * across[first.places[:, :, None], rest.places[:, None, :]], rest),
            (rest, (self.root @ self.root.T)[rest.places[:, :, None], rest.places[:, None, :]], rest),
        )
        return np.sum([np.einsum("na,nab,nb->n", a.values, cells, b.values) for a, cells, b in parts], axis=0)


def flat(blocks: np.ndarray) -> np.ndarray:
    """Stacks matrices."""
    return blocks.reshape(blocks.shape[0] * blocks.shape[1], blocks.shape[2])


def _paired(blocks: np.ndarray) -> np.ndarray:
    """Σᵢ blocks[i, a, c] blocks[i, b, d] at [a, b, c, d]."""
    rows = blocks.reshape(len(blocks), -1)
    return (rows.T @ rows).reshape(blocks.shape[1:] * 2).transpose(0, 2, 1, 3)

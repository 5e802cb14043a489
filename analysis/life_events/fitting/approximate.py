"""The optimism model in milliseconds: the full fit's likelihood and priors, with a normal posterior in place of MCMC.

Each person's alpha and beta get a bivariate normal posterior (a variational approximation). A trial's expected score
and curvature under it come from the likelihood one SD either side of the mean. Those make each person's likelihood
normal, so the population means have a closed form, and the SDs and k move toward their modes on the log scale.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from . import density
from .design import Design

MOST_STEPS, MOST_MOVE = 60, 0.5
TOLERANCE = 0.02
"""It stops once the means move by less than this share of their standard errors, and the rest has settled too."""
CENTRES, PRIOR_PRECISION = np.array(density.MEAN_PRIOR_CENTRES), density.MEAN_PRIOR_SD**-2


@dataclass(frozen=True)
class Approximation:
    """Each pair is for alpha and then beta."""

    means: np.ndarray
    errors: np.ndarray
    sds: np.ndarray
    precision: float
    df: int
    converged: bool

    def intervals(self) -> np.ndarray:
        """Rows of 95% limits. They use t, since the SDs are uncertain too."""
        return self.means[:, None] + stdtrit(self.df, 0.975) * self.errors[:, None] * [-1, 1]

    def directions(self, alpha: float = 0.05) -> np.ndarray:
        """1 or −1 where the central 1 − alpha interval is wholly above or below the rational value, and otherwise 0."""
        distance = (self.means - CENTRES) / self.errors
        return np.sign(distance) * (2 * stdtr(self.df, -np.abs(distance)) < alpha)


def approximate_fit(design: Design) -> Approximation:
    if obstacle := design.obstacle("optimism"):
        raise obstacle
    people, trials = len(design.people), len(design.person)
    starts, counts = np.searchsorted(design.person, np.arange(people)), np.bincount(design.person)
    slopes = np.array([design.evidence, design.good_evidence])
    products = slopes[[0, 0, 1]] * slopes[[0, 1, 1]]
    means, variances, k = np.array([0.7, 0.0]), np.array([0.05, 0.03]), 20.0
    # A symmetric 2 × 2 matrix per person is three rows: aa, ab and bb.
    own, spread = np.tile(means[:, None], people), np.tile([[0.01], [-0.005], [0.02]], people)
    moved, reach = np.zeros_like(own), np.full_like(own, MOST_MOVE)
    for _ in range(MOST_STEPS):
        eta = design.prior + (own.repeat(counts, axis=1) * slopes).sum(axis=0)
        sd = np.sqrt(((spread * [[1], [2], [1]]).repeat(counts, axis=1) * products).sum(axis=0) + 1e-8)
        (_, below, k_below), (_, above, k_above) = (
            density.likelihood(each, k, design.log_y, design.log_not_y) for each in (eta - sd, eta + sd)
        )
        # The likelihood is not concave for a wild answer, and a step must still go uphill.
        curvature = np.maximum((below - above) / (2 * sd), 0.1)
        information = np.add.reduceat(products * curvature, starts, axis=1)
        linear = np.add.reduceat(slopes * (below + above), starts, axis=1) / 2 + _times(information, own)

        inverse = 1 / variances
        shrinkage = np.array([[inverse[0]], [0], [inverse[1]]])
        aa, ab, bb = information + shrinkage
        spread = np.array([bb, -ab, aa]) / (aa * bb - ab * ab)
        # The precision of each person's own estimate around the population means.
        weight = shrinkage - spread * np.outer(inverse, inverse)[[0, 0, 1], [0, 1, 1], None]
        total = _matrix(weight.sum(axis=1))
        covariance = np.linalg.inv(total + PRIOR_PRECISION * np.eye(2))
        earlier = means
        means = covariance @ (inverse * _times(spread, linear).sum(axis=1) + PRIOR_PRECISION * CENTRES)
        target = _times(spread, linear + (inverse * means)[:, None])
        # Someone with a wild answer would otherwise overshoot back and forth for ever.
        reach = np.where((target - own) * moved < 0, reach / 2, np.minimum(1.2 * reach, MOST_MOVE))
        moved = (target - own).clip(-reach, reach)
        own = own + moved

        # Fisher scoring for the variances, with their priors on the log scale, which keeps them off zero.
        squares = np.square(target - means[:, None]).sum(axis=1)
        prior = inverse - (density.SD_PRIOR_DF + 1) / (density.SD_PRIOR_DF * density.SD_PRIOR_SCALE**2 + variances)
        score = squares * inverse**2 - total.diagonal() * (1 - 1 / people) + prior
        step = np.linalg.solve(_matrix(np.square(weight).sum(axis=1)) + np.diag(inverse**2), score)
        change = (step * inverse).clip(-0.7, 2)
        variances = variances * (1 + change)
        by_log_k = k * ((k_below + k_above) / 2 - density.PRECISION_RATE) + density.PRECISION_SHAPE
        k *= np.exp(k_change := np.clip(1.6 * by_log_k / trials, -1, 1))

        errors = np.sqrt(covariance.diagonal())
        unsettled = max(*np.abs(means - earlier) / errors, *np.abs(change) / 2, 4 * abs(k_change), np.abs(moved).mean())
        if unsettled < TOLERANCE:
            break
    return Approximation(means, errors, np.sqrt(variances), float(k), max(people - 1, 1), bool(unsettled < TOLERANCE))


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return matrices[:2] * vectors[0] + matrices[1:] * vectors[1]


def _matrix(rows: np.ndarray) -> np.ndarray:
    return rows[[0, 1, 1, 2]].reshape(2, 2)

"""The models, and a trials table as the arrays that they are fitted to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.core.frames import require_columns, require_labels, require_percentages, require_range
from analysis.core.results import NotEstimable

from ..columns import VALENCES
from ..measures import PERCENTAGES, complete_trials, in_stable_order
from ..scales import FLOOR, is_good_news, log_odds, proportion, signs_of
from .density import MEAN_PRIOR_CENTRES, PRECISION_RATE, likelihood

# Each model's effects per person.
MODELS = {"rational": (), "conservatism": ("alpha",), "optimism": ("alpha", "beta")}


@dataclass(frozen=True)
class Design:
    """logit mu = prior + alpha × evidence + beta × good_evidence. Trials are in order of person."""

    trials: pd.DataFrame
    people: pd.Index
    person: np.ndarray
    prior: np.ndarray
    evidence: np.ndarray
    good_evidence: np.ndarray
    log_y: np.ndarray
    log_not_y: np.ndarray

    @classmethod
    def of(cls, trials: pd.DataFrame, floor: float = FLOOR) -> "Design":
        """From the complete trials of a table in percent."""
        require_columns(trials, ("participant", "event", "valence", *PERCENTAGES))
        require_labels(trials["valence"], VALENCES)
        for name in PERCENTAGES:
            require_range(trials[name], 0, 100)
        # Together, since one column of a study of rare events may well stay under 1.
        require_percentages(trials[list(PERCENTAGES)].astype(float).max(axis=1).rename("The trials table"))
        return cls.of_valid(complete_trials(trials), floor)

    @classmethod
    def of_valid(cls, trials: pd.DataFrame, floor: float = FLOOR) -> "Design":
        """From complete trials that need no checking, such as the thousands of tables that a simulation makes."""
        # The optimism model would take news of a neutral event for bad news, and the models must share their trials.
        neutral = trials["valence"] == "neutral"
        trials = in_stable_order(trials[~neutral] if neutral.any() and not neutral.all() else trials)
        person, people = pd.factorize(trials["participant"])
        rate, estimate, before, after = (
            trials[name].to_numpy(float) for name in ("base_rate", "base_rate_estimate", "risk_before", "risk_after")
        )
        evidence, y = log_odds(rate, floor) - log_odds(estimate, floor), proportion(after, floor)
        good = is_good_news(signs_of(trials["valence"]), rate, estimate)
        return cls(trials, people, person, log_odds(before, floor), evidence, evidence * good, np.log(y), np.log1p(-y))

    @property
    def bad_evidence(self) -> np.ndarray:
        return self.evidence - self.good_evidence

    def obstacle(self, model: str) -> NotEstimable | None:
        """Why a fit would only repeat the prior, if it would."""
        if self.trials.empty:
            return NotEstimable("no_complete_trials", "No trial has all three answers.")
        if "alpha" in MODELS[model] and not self.evidence.any():
            return NotEstimable("no_evidence", "Every base rate was estimated exactly, so there was nothing to weigh.")
        if "beta" in MODELS[model] and not (self.good_evidence.any() and self.bad_evidence.any()):
            return NotEstimable("one_kind_of_news", "The news was all good or all bad, so the two can't be compared.")
        return None

    def same_as(self, other: "Design") -> bool:
        return all(np.array_equal(vars(self)[name], vars(other)[name]) for name in vars(self) if name != "trials")

    def by_person(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.person, values, len(self.people))


def packed(design: Design, model: str) -> tuple[np.ndarray, np.ndarray]:
    """The data as `density` reads it, and a position near the posterior."""
    effects, people = len(MODELS[model]), len(design.people)
    slopes = np.array([design.evidence * (effects > 0), design.good_evidence * (effects > 1)])
    approximation, means, k = _approximate(design, slopes)
    starts = np.searchsorted(design.person, np.arange(people + 1))
    columns = [design.prior, design.evidence, slopes[1], design.log_y, design.log_not_y]
    noise = 1 / (k * approximation[:, [0, 2]].mean(axis=0) + 1e-6)
    header = [effects, people, len(design.person), 0, means[0], noise[0], means[1], noise[1]]
    start = np.concatenate([[np.log(k)], [0, np.log(0.25)] * effects, np.zeros(effects * people)])
    return np.concatenate([header, starts, approximation.ravel(), *columns]), start


def _approximate(design: Design, slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Each person's log likelihood as k (h·θ − θ'Jθ / 2), in rows of J_aa, J_ab, J_bb, h_a, h_b; mean θ; and k.

    By damped Fisher scoring, with mild shrinkage. It sets the sampler's coordinates, so it affects speed alone.
    """
    rational, shrinkage, k = np.array(MEAN_PRIOR_CENTRES), 1 / 0.3**2, 10.0
    theta = np.tile(rational, (len(design.people), 1))
    for _ in range(25):
        eta = design.prior + design.evidence + ((theta - rational)[design.person].T * slopes).sum(axis=0)
        _, by_eta, by_k = likelihood(eta, k, design.log_y, design.log_not_y)
        weight = k * expit(eta) * expit(-eta) + 1
        information = np.array([[design.by_person(weight * a * b) for a in slopes] for b in slopes]).T
        score = np.array([design.by_person(by_eta * slope) for slope in slopes]).T
        linear = score + np.einsum("pij,pj->pi", information, theta)
        approximation = np.column_stack([information[:, 0, 0], information[:, 0, 1], information[:, 1, 1], linear]) / k
        pull = linear + shrinkage * theta.mean(axis=0)
        target = np.linalg.solve(information + shrinkage * np.eye(2), pull[..., None])[..., 0]
        theta += 0.7 * (target - theta).clip(-0.5, 0.5)
        k *= np.exp(np.clip((by_k - PRECISION_RATE) * k / len(eta), -1, 1))
    return approximation, theta.mean(axis=0), k

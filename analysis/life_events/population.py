"""Simulated people who follow the optimism model. Whole arrays at a time, so thousands take milliseconds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.effects import check_limits

from .scales import expit, is_good_news, log_odds, signs_of

ANSWERS = ("base_rate_estimate", "risk_before", "risk_after")
OWN_CHANCES = ANSWERS[1:]
PER_EVENT = (*ANSWERS, "recall")
LIMITS = {"alpha_sd": (0, 10), "beta_sd": (0, 10), "precision": (0.1, 1e6), "rounding": (0, 1)}


@dataclass(frozen=True)
class Population:
    """The defaults are close to the estimates for Powell's participants."""

    alpha: float = 0.64
    """The mean weight on evidence: 1 is rational and 0 ignores it."""
    alpha_sd: float = 0.24
    beta: float = -0.10
    """The mean extra weight on good news."""
    beta_sd: float = 0.21
    precision: float = 24.0
    """k of the Beta distribution that the second estimate is drawn from."""
    rounding: float = 0.7
    """The share of answers from 5 to 95 that are rounded to a multiple of 5. The rest are whole numbers."""
    comparative_optimism: float = 0.4
    """How much better people think their own chances are than the average person's, in log odds."""

    def __post_init__(self) -> None:
        check_limits(vars(self), LIMITS)

    def draw(self, base_rate: np.ndarray, sign: np.ndarray, people: int, rng: np.random.Generator) -> "Sample":
        """Each person's answers to each event. `sign` is as `signs_of` gives it."""
        alpha, beta = self.weights(people, rng)
        estimate, before = self.first_estimates(base_rate, sign, people, rng)
        after = self.revise(before, estimate, base_rate, sign, alpha[:, None], beta[:, None], rng)
        return Sample(alpha, beta, estimate, before, after)

    def weights(self, people: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each person's alpha and beta."""
        return rng.normal(self.alpha, self.alpha_sd, people), rng.normal(self.beta, self.beta_sd, people)

    def first_estimates(
        self, base_rate: np.ndarray, sign: np.ndarray, people: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the base rate and of one's own chance. The events are one row for everyone, or a row per person."""
        shape = (people, base_rate.shape[-1])
        # Guesses at a base rate are noisy and pulled toward the middle; one's own chance follows the guess.
        guess = _usual_guess(base_rate) + rng.normal(0, 0.4, (people, 1)) + rng.normal(0, 0.9, shape)
        own = guess + sign * self.comparative_optimism + rng.normal(0, 1.0, shape)
        return self.rounded(expit(guess), rng), self.rounded(expit(own), rng)

    def unasked_estimates(self, first: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        """What people with these own chances might have said of the base rate, as `first_estimates` relates the two."""
        own = log_odds(first["risk_before"].to_numpy(float)) - signs_of(first["valence"]) * self.comparative_optimism
        guess = (own + _usual_guess(first["base_rate"].to_numpy(float))) / 2 + rng.normal(0, 0.7, len(first))
        return self.rounded(expit(guess), rng)

    def revise(
        self, before: Any, estimate: Any, base_rate: Any, sign: Any, alpha: Any, beta: Any, rng: np.random.Generator
    ) -> np.ndarray:
        """Second estimates, in percent, of people with these first ones: y ~ Beta(mu k, (1 − mu) k)."""
        weight = alpha + beta * is_good_news(sign, base_rate, estimate)
        mu = expit(log_odds(before) + weight * (log_odds(base_rate) - log_odds(estimate))).clip(1e-9, 1 - 1e-9)
        return self.rounded(rng.beta(mu * self.precision, (1 - mu) * self.precision), rng)

    def rounded(self, chance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        percent = 100 * chance
        step = np.where((rng.random(percent.shape) < self.rounding) & (np.abs(percent - 50) <= 45), 5, 1)
        return np.round(percent / step) * step


def _usual_guess(base_rate: np.ndarray) -> np.ndarray:
    return 0.6 * log_odds(base_rate) - 0.3


@dataclass(frozen=True)
class Sample:
    """True parameters by person, and answers in percent by person and event."""

    alpha: np.ndarray
    beta: np.ndarray
    base_rate_estimate: np.ndarray
    risk_before: np.ndarray
    risk_after: np.ndarray


def simulate_trials(
    events: pd.DataFrame, people: int, population: Population | None = None, seed: int | None = None
) -> pd.DataFrame:
    """A trials table for `events` (event, valence, base_rate), with each person's `true_alpha` and `true_beta`."""
    base_rate, sign = events["base_rate"].to_numpy(float), signs_of(events["valence"])
    sample = (population or Population()).draw(base_rate, sign, people, np.random.default_rng(seed))
    names = np.array([f"s{number:0{len(str(people))}}" for number in range(1, people + 1)], dtype=object)
    return pd.DataFrame(
        {"participant": names.repeat(len(events))}
        | {name: np.tile(events[name].to_numpy(), people) for name in ("event", "valence", "base_rate")}
        | {name: getattr(sample, name).ravel() for name in ANSWERS}
        | {"true_alpha": sample.alpha.repeat(len(events)), "true_beta": sample.beta.repeat(len(events))}
    )

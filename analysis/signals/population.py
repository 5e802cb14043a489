"""Simulated people who follow Grether's rule, and their habits of answering. Whole arrays at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from analysis.core.effects import check_limits

from .measures import log_evidence

LIMITS = {
    "prior": (0, 2),
    "signal": (0, 10),
    "weight_sd": (0, 2),
    "noise": (0, 3),
    "rounding": (1, 50),
    "staying": (0, 1),
    "guessing": (0, 1),
    "cap": (51, 100),
}
CONCLUSIVE = 10
"""The log odds that stand in for certainty."""


@dataclass(frozen=True)
class Population:
    """`Population(prior=1, signal=1, asymmetry=0)` are Bayesian on average, apart from their habits."""

    prior: float = 0.85
    """The weight on what they believed before."""
    signal: float = 0.6
    """The mean of the weights on signals for and against."""
    asymmetry: float = 0.1
    """The weight on signals for, minus that on signals against."""
    confirmation: float = 0
    """The weight on signals that agree with their belief, minus that on signals that don't."""
    weight_sd: float = 0.25
    """How much the weight on signals differs between people. Asymmetry differs by half as much."""
    noise: float = 0.25
    """The SD of an answer around the belief behind it, in log odds."""
    rounding: float = 1
    """Answers are multiples of this many points."""
    staying: float = 0
    """The chance of ignoring a signal and repeating the last answer."""
    guessing: float = 0
    """The share of people who answer at random."""
    cap: float = 100
    """Nobody gives a chance above this, or below 100 minus this."""

    def __post_init__(self) -> None:
        check_limits(vars(self), LIMITS)

    def draw(self, count: int, rng: np.random.Generator) -> "People":
        signal = rng.normal(self.signal, self.weight_sd, count)
        asymmetry = rng.normal(self.asymmetry, self.weight_sd / 2, count)
        return People(
            self, np.full(count, float(self.prior)), signal, asymmetry, rng.random(count) < self.guessing, rng
        )

    def answers(self, shown: pd.DataFrame, rng: np.random.Generator, *, stated: bool) -> pd.DataFrame:
        """The trials table of people who were shown these signals, sorted by person, problem and round.

        `belief_before` is read in each problem's first round: a prior that was `stated`, or else their own belief,
        which they report as roughly as any other.
        """
        person, problem = (pd.factorize(shown[name].array)[0] for name in ("participant", "problem"))
        people, rows = self.draw(person.max() + 1, rng), np.arange(len(shown))
        first = np.append(True, (np.diff(person) != 0) | (np.diff(problem) != 0))
        place = rows - np.maximum.accumulate(np.where(first, rows, 0))
        evidence = felt_evidence(shown["chance_if_true"].to_numpy(float), shown["chance_if_false"].to_numpy(float))
        before = shown["belief_before"].to_numpy(float, copy=True)
        held, after = held_belief(before), np.empty(len(shown))
        if not stated:
            before[first] = people.report(held[first], person[first])
        for number in range(place.max() + 1):
            now = rows[place == number]
            if number:
                held[now], before[now] = held[now - 1], after[now - 1]
            held[now], after[now] = people.revise(held[now], before[now], evidence[now], person[now])
        return shown.assign(belief_before=before, belief_after=after)


@dataclass(frozen=True)
class People:
    """Beliefs are held in log odds and answers given in percent. `who` says whose each one is."""

    population: Population
    prior: np.ndarray
    signal: np.ndarray
    asymmetry: np.ndarray
    guesses: np.ndarray
    rng: np.random.Generator

    def report(self, held: np.ndarray, who: np.ndarray) -> np.ndarray:
        usual = self.population
        meant = 100 * expit(held + self.rng.normal(0, usual.noise, len(who)))
        meant = np.where(self.guesses[who], self.rng.uniform(0, 100, len(who)), meant)
        return (np.round(meant / usual.rounding) * usual.rounding).clip(100 - usual.cap, usual.cap)

    def revise(
        self, held: np.ndarray, said: np.ndarray, evidence: np.ndarray, who: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The belief and the answer after a signal."""
        usual = self.population
        leaning = self.asymmetry[who] * np.sign(evidence) + usual.confirmation * np.sign(evidence * held)
        moved = self.prior[who] * held + (self.signal[who] + leaning / 2) * evidence
        stays = self.rng.random(len(who)) < usual.staying
        return np.where(stays, held, moved), np.where(stays, said, self.report(moved, who))


def held_belief(percent: np.ndarray) -> np.ndarray:
    return logit(percent / 100).clip(-CONCLUSIVE, CONCLUSIVE)


def felt_evidence(if_true: np.ndarray, if_false: np.ndarray) -> np.ndarray:
    evidence = log_evidence(if_true, if_false)
    return np.nan_to_num(np.where(np.isnan(evidence), CONCLUSIVE * np.sign(if_true - if_false), evidence))

"""Trials as the arrays that the weight on evidence and the valence bias are fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.results import NotEstimable

from .coefficients import Coefficients, Problem, Solution
from .columns import VALENCES
from .measures import has_estimates
from .scales import log_odds, proportion, signs_of

FEWEST_EVENTS, FEWEST_PEOPLE = 3, 5


@dataclass(frozen=True)
class Updates:
    """Complete trials as arrays. People and events count from 0, and keep their numbers in any selection of rows."""

    person: np.ndarray
    event: np.ndarray
    rate: np.ndarray
    estimate: np.ndarray | None
    before: np.ndarray
    after: np.ndarray
    people: int
    events: pd.Index
    kinds: np.ndarray
    """Each event's place in VALENCES."""

    @classmethod
    def of(cls, trials: pd.DataFrame) -> "Updates":
        (person, people), (event, events) = (
            pd.factorize(trials["participant"]),
            pd.factorize(trials["event"], sort=True),
        )
        kinds = np.zeros(len(events), int)
        kinds[event] = pd.Index(VALENCES).get_indexer(trials["valence"])
        rate, before, after = (trials[name].to_numpy(float) for name in ("base_rate", "risk_before", "risk_after"))
        estimate = trials["base_rate_estimate"].to_numpy(float) if has_estimates(trials) else None
        return cls(person, event, rate, estimate, before, after, len(people), events, kinds)

    def __getitem__(self, rows: np.ndarray) -> "Updates":
        estimate = None if self.estimate is None else self.estimate[rows]
        arrays = (self.person[rows], self.event[rows], self.rate[rows], estimate, self.before[rows], self.after[rows])
        return Updates(*arrays, self.people, self.events, self.kinds)

    @property
    def evidence(self) -> np.ndarray:
        """Without an estimate of the base rate, the gap from the person's own chance stands in."""
        return log_odds(self.rate) - log_odds(self.before if self.estimate is None else self.estimate)

    @property
    def signs(self) -> np.ndarray:
        return signs_of(VALENCES)[self.kinds[self.event]]

    @property
    def counts(self) -> list[int]:
        """The events that brought news, for each of VALENCES."""
        return np.bincount(self.kinds[np.unique(self.event[self.evidence != 0])], minlength=len(VALENCES)).tolist()

    def solve(
        self, tested: np.ndarray, others: list[np.ndarray], covariate: np.ndarray | None, own: Any, offset: Any = 0
    ) -> Solution:
        """With a covariate, every term also gets a slope on it. Each person has their own weight on `own`."""
        multipliers = [1] if covariate is None else [1, covariate]
        terms = [tested * each for each in multipliers], [term * each for each in multipliers for term in others]
        problem = Problem.of(proportion(self.after), *terms, own, self.person, offset)
        return problem.solve(self.person, self.event, self.people, self.kinds)

    def require_news(self) -> None:
        if not len(self.person):
            raise NotEstimable("no_complete_trials", "No trial has all three answers.")
        if not self.evidence.any():
            raise NotEstimable("no_evidence", "Every base rate was estimated exactly, so there was no news.")

    def require_people(self, fewest_trials: int) -> None:
        people, trials = len(np.unique(self.person[self.evidence != 0])), len(self.person)
        if people < FEWEST_PEOPLE or trials < fewest_trials:
            raise NotEstimable(
                "too_few_people",
                f"The test needs {FEWEST_PEOPLE} people and {fewest_trials} complete trials, "
                f"and there are {people:,} and {trials:,}.",
            )


def weight_of(updates: Updates, covariate: np.ndarray | None = None) -> Coefficients:
    """w in logit E[y] = logit x + w e and, with a covariate, its slope."""
    updates.require_news()
    if (events := sum(updates.counts)) < FEWEST_EVENTS:
        raise NotEstimable("too_few_events", f"The test needs {FEWEST_EVENTS} events, and there are {events}.")
    updates.require_people(FEWEST_PEOPLE * FEWEST_EVENTS)
    # People's own weights are left to the clustering. Taking them out would make the error for events too large.
    found = updates.solve(updates.evidence, [], covariate, 0, log_odds(updates.before))
    if found.is_confounded:
        raise NotEstimable("constant_column", "It doesn't vary among the trials that brought news.")
    return found.coefficients

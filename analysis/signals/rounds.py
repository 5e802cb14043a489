"""A trials table as the arrays that the regressions use."""

from functools import cached_property

import numpy as np
import pandas as pd

from .measures import GIVEN, log_evidence, log_odds


class Rounds:
    """Sorted by person, problem and round. `before`, `after` and `evidence` are log odds, and NaN where not finite."""

    def __init__(self, trials: pd.DataFrame) -> None:
        (person, self.people), (problem, _) = (pd.factorize(trials[name].array) for name in ("participant", "problem"))
        self.order = np.lexsort((trials["round"].to_numpy(float), problem, person))
        """Where each of these rounds is in the table."""
        self.person, self.problem = person[self.order], problem[self.order]
        self.number = trials["round"].to_numpy(float)[self.order]
        self.belief_before, self.belief_after, if_true, if_false = (
            trials[name].to_numpy(float)[self.order] for name in GIVEN
        )
        self.before, self.after = log_odds(self.belief_before), log_odds(self.belief_after)
        self.evidence = log_evidence(if_true, if_false)
        self.usable = ~np.isnan(self.before + self.after + self.evidence)

    @cached_property
    def start(self) -> np.ndarray:
        """The first round of each round's sequence, where every round begins at the belief that the last one left."""
        follows = np.zeros(len(self.person), bool)
        follows[1:] = (
            (np.diff(self.person) == 0)
            & (np.diff(self.problem) == 0)
            & (np.diff(self.number) == 1)
            & (self.belief_before[1:] == self.belief_after[:-1])
            & ~np.isnan(self.evidence[:-1])
        )
        return np.maximum.accumulate(np.where(follows, 0, np.arange(len(follows))))

    def so_far(self, values: np.ndarray) -> np.ndarray:
        """The total over each round's sequence, up to and including that round."""
        totals = np.append(0, np.nan_to_num(values).cumsum())
        return totals[1:] - totals[self.start]

    @property
    def place(self) -> np.ndarray:
        """In the sequence, from 0."""
        return np.arange(len(self.start)) - self.start

    @property
    def bayesian_prior(self) -> np.ndarray:
        """The log odds that Bayes' rule gives before this round, from the sequence's first belief."""
        return self.before[self.start] + self.so_far(self.evidence) - self.evidence

    @property
    def evidence_for(self) -> np.ndarray:
        return np.maximum(self.evidence, 0)

    @property
    def evidence_against(self) -> np.ndarray:
        return np.minimum(self.evidence, 0)

"""Simulated people who follow the model or one of its rivals. Whole arrays at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.effects import check_limits
from experiments.errors import CredenceError

from .design import Design
from .measures import prior
from .model import ACCOUNTS, NEUTRAL_AFFECT, cue, predicted_update
from .roles import SIDE, SIDE_NAMES, USUAL_SIDES

MEAN_CERTAINTY = 6
SIDES = np.array([1, -1])
CAN_DIFFER = ("ape", "shift")
NOTHING_ADDED = dict.fromkeys(CAN_DIFFER, 0)
LIMITS = {
    "ape_sd": (0, 10),
    "learning": (0, 1),
    "shift": (-1, 1),
    "slope": (0, 1),
    "update_sd": (0, 1),
    "free_choice": (0, 6),
}


@dataclass(frozen=True)
class Population:
    """Effects are stated before rounding and scale limits, which shrink them a little.

    `Population(account="constant", ape=0, shift=0)` has no effect of any kind.
    """

    account: str = "bayesian"
    """How beliefs change: one of `ACCOUNTS`."""
    ape: float = 0.7
    """The mean affective prediction error in a first trial, in scale points."""
    ape_sd: float = 1.3
    learning: float = 0.5
    """The share of the mean error that each further trial removes."""
    shift: float = 0.015
    """c: how far everyone moves toward their side, as a proportion."""
    slope: float = 0.03
    """k: the update per point of affect or of error, in the three rivals that have one."""
    s0: float = 3.2
    """In the Bayesian account, sigma² = exp(s0 + s1 × noise)."""
    s1: float = 0.3
    update_sd: float = 0.1
    """The spread of updates around the account's prediction."""
    free_choice: float = 1.5
    """The typical rating of freedom to decline, from 0 to 6. It affects nothing else."""

    def __post_init__(self) -> None:
        if self.account not in ACCOUNTS:
            raise CredenceError(f"account must be one of {', '.join(ACCOUNTS)}.")
        check_limits({name: value for name, value in vars(self).items() if name != "account"}, LIMITS)

    def draw(
        self, people: int, trials: int, rng: np.random.Generator, added: Mapping[str, Any] = NOTHING_ADDED
    ) -> "Sample":
        """What each person would answer in each trial, for either side. `added` holds what conditions add, by trial."""
        shape, personal = (people, trials, 2), (people, 1, 1)
        before = np.round(100 / (1 + np.exp(-rng.normal(0, 0.8, (people, trials, 1)))))
        p = prior(before, SIDES)
        centre, reach = rng.normal(NEUTRAL_AFFECT, 0.9, (people, 1, 2)), rng.normal(2, 0.9, (people, 1, 2))
        valid, invalid = rating(centre + reach), rating(centre - reach)
        # Prediction and feeling stray alike from what the person's model implies, so that ape = 0 is a true null.
        strays = 0.3**0.5 * rng.normal(size=(2, *personal)) + 0.7**0.5 * rng.normal(size=(2, *shape))
        foreseen, felt = invalid + (valid - invalid) * p + self.ape_sd * 0.5**0.5 * strays
        surprise = self.ape * (1 - self.learning) ** np.arange(trials)[:, None] + added["ape"]
        predicted, observed = rating(foreseen), rating(felt + surprise)
        certainty = rating(rng.normal(MEAN_CERTAINTY, 1.6, personal) + rng.normal(0, 0.7, shape))
        moved = self._update(observed, observed - predicted, p, np.maximum(valid - invalid, 0), certainty)
        after = rating(
            before + 100 * SIDES * (self.shift + added["shift"] + moved + rng.normal(0, self.update_sd, shape)), 0, 100
        )
        free_choice = rating(rng.normal(self.free_choice, 2, personal), 0, 6)
        answers = (predicted, observed, before.astype(int), after, certainty, valid, invalid, free_choice)
        return Sample(*np.broadcast_arrays(*answers))

    def _update(
        self, observed: np.ndarray, ape: np.ndarray, p: np.ndarray, beta1: np.ndarray, certainty: np.ndarray
    ) -> np.ndarray:
        if self.account == "bayesian":
            return predicted_update(ape, p, beta1, np.exp(self.s0 + self.s1 * (MEAN_CERTAINTY - certainty)))
        return self.slope * cue(self.account, observed, ape)


@dataclass(frozen=True)
class Sample:
    """Whole-number answers, indexed [person, trial, side]. Side 0 accuses and side 1 defends.

    `belief_before` and `free_choice` are the same for both sides. One `certainty` serves all of a side's predictions.
    """

    predicted_affect: np.ndarray
    observed_affect: np.ndarray
    belief_before: np.ndarray
    belief_after: np.ndarray
    certainty: np.ndarray
    affect_if_valid: np.ndarray
    affect_if_invalid: np.ndarray
    free_choice: np.ndarray


def rating(values: np.ndarray, low: int = 1, high: int = 9) -> np.ndarray:
    return np.clip(np.round(values), low, high).astype(int)


def simulate_trials(
    design: Design, people: int, population: Population | None = None, seed: int | np.random.Generator | None = None
) -> pd.DataFrame:
    """A trials table with balanced cells. Unless beliefs are repeated, each person gives them in one trial."""
    sample = (population or Population()).draw(people, design.trials, np.random.default_rng(seed))
    person, trial = np.divmod(np.arange(people * design.trials), design.trials)
    rest, role = np.divmod(person, len(design.roles))
    rest, believed_in = np.divmod(rest, design.trials)
    side = np.array([design.sides[each] < 0 for each in design.roles], int)[role]
    measured = {
        "predicted_affect": True,
        "observed_affect": True,
        "belief_before": design.belief,
        "belief_after": design.belief,
        "certainty": design.certainty,
        "affect_if_valid": design.conditional,
        "affect_if_invalid": design.conditional,
        "free_choice": design.free_choice,
    }
    answers = {name: getattr(sample, name)[person, trial, side].astype(float) for name in measured if measured[name]}
    for name in ("belief_before", "belief_after") if design.belief and not design.repeated_belief else ():
        answers[name][trial != believed_in] = np.nan
    cases = [f"case_{ascii_lowercase[index] if index < 26 else index}" for index in range(design.cases)]
    labels = {
        "participant": person + 1,
        "trial": trial + 1,
        "case": pd.Categorical.from_codes((rest + trial) % design.cases, cases),
        "role": pd.Categorical.from_codes(role, design.roles),
    }
    if any(design.sides[each] != USUAL_SIDES.get(each) for each in design.roles):
        labels[SIDE] = pd.Categorical.from_codes(side, list(SIDE_NAMES))
    return pd.DataFrame(labels | answers)

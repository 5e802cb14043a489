"""Measures of one trial. Each function takes a table with a row per person and trial."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.ordering import number_people
from experiments.spreadsheets.columns import Column

from .roles import SIDE, SIDE_NAMES, USUAL_SIDES, sides_in

TRIAL_MEASURES = [
    Column("ape", "Affective prediction error: observed_affect − predicted_affect", "number"),
    Column("update", "Change in the chance of guilt: (belief_after − belief_before) / 100", "number"),
    Column("aligned_update", "The update, signed so that positive is toward the person's own side", "number"),
]


def trial_measures(trials: pd.DataFrame) -> pd.DataFrame:
    """The table with `ape` added and, if it has beliefs, `update` and `aligned_update`.

    A measure is missing where an input is. No row depends on another.
    """
    measures = {"ape": numbers(trials, "observed_affect") - numbers(trials, "predicted_affect")}
    if "belief_before" in trials and "belief_after" in trials:
        measures["update"] = (numbers(trials, "belief_after") - numbers(trials, "belief_before")) / 100
        measures["aligned_update"] = direction(trials) * measures["update"] + 0.0  # Adding 0 turns −0 into 0.
    return trials.assign(**measures)


def numbers(trials: pd.DataFrame, name: str) -> np.ndarray:
    """A column as floats. One that the table lacks is all missing."""
    return trials[name].to_numpy(float) if name in trials else np.full(len(trials), np.nan)


def direction(trials: pd.DataFrame) -> np.ndarray:
    """1 for those who argue that the accused is guilty, and −1 for those who defend."""
    column, signs = (SIDE, SIDE_NAMES) if SIDE in trials else ("role", USUAL_SIDES)
    codes, names = pd.factorize(trials[column].array)  # A missing one's code is −1, which picks the last value.
    if not set(names) <= signs.keys():
        sides_in(trials)  # It says what is wrong.
    return np.array([*(signs[name] for name in names), np.nan])[codes]


def person_numbers(trials: pd.DataFrame) -> np.ndarray:
    """Each row's person, from 0, in an order that fixes seeded folds and resamples."""
    names = ("trial", "predicted_affect", "observed_affect", "belief_before", "belief_after", "certainty")
    answers = [numbers(trials, name) for name in (*names, "affect_if_valid", "affect_if_invalid")]
    return number_people(trials["participant"], np.column_stack([direction(trials), *answers]))


def prior(belief: Any, toward_guilt: Any) -> Any:
    """The chance that one's own side is right, from a belief in guilt in percent and a `direction`."""
    return 0.5 + toward_guilt * (belief / 100 - 0.5)


def noise(trials: pd.DataFrame) -> np.ndarray:
    """Mean certainty − own certainty, so it depends on who else is in the table."""
    certainty = numbers(trials, "certainty")
    return certainty if np.isnan(certainty).all() else np.nanmean(certainty) - certainty

"""How the weights differ with factors, columns of materials and covariates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.core.results import Results
from analysis.reports.conditions import Subject
from analysis.reports.moderation import Measure, moderation_results
from analysis.stats.moderation import Quantity
from experiments.protocol.moderators import Moderator

from .adjusted import denoised, mirrored, moderate_changes
from .grether import WEIGHTS, Columns, predictors
from .rounds import Rounds

DOUBT = "Answers that are noisier, or nearer an end of the scale, in one group than in another can give such a result."


def condition_results(trials: pd.DataFrame, rounds: Rounds, moderators: Sequence[Moderator]) -> Results:
    def measure(name: str, words: str, *checks: tuple[np.ndarray, Columns], is_reported: bool = True) -> Measure:
        weights = WEIGHTS[name][1]
        others = [Quantity(y, columns, weights) for y, columns in checks if weights.keys() <= columns.keys()]
        own = Quantity(rounds.after, predictors(rounds), weights)
        return Measure(Subject(f"grether.{name}", words, DOUBT, is_reported), own, others)

    without_noise = denoised(rounds)
    measures = [
        measure("signal", "the weight on signals", moderate_changes(rounds)),
        measure("prior", "the weight on the prior", without_noise),
        measure("asymmetry", "the asymmetry", without_noise, mirrored(rounds)),
        measure("signal_for", "the weight on signals for", is_reported=False),
        measure("signal_against", "the weight on signals against", is_reported=False),
    ]
    return moderation_results(trials.iloc[rounds.order], moderators, measures, "problem")

"""How the prediction error and the update differ with the role, other factors, columns of cases and covariates."""

from collections.abc import Sequence

import pandas as pd

from analysis.core.results import Results
from analysis.reports.conditions import Subject
from analysis.reports.moderation import Measure, moderation_results
from analysis.stats.moderation import Quantity
from experiments.protocol.moderators import Moderator
from experiments.spreadsheets.columns import Column

from .design import Design
from .hypotheses import Variables
from .roles import ROLE


def condition_results(trials: pd.DataFrame, design: Design, moderators: Sequence[Moderator]) -> Results:
    study = Variables(trials, design)
    controls = {"first": study["first"]} if design.trials > 1 else {}
    measures = [Measure(Subject("ape", "the prediction error"), Quantity.mean(study["ape"], controls))]
    if design.belief:
        update = Quantity.mean(study["aligned"], controls)
        measures.append(Measure(Subject("aligned_update", "the update toward one's side"), update))
    role = Moderator(Column(ROLE, "Role"), "factor", ROLE, True, design.roles)
    return moderation_results(trials, [role, *moderators], measures, "case")

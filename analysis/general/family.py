from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

import pandas as pd

from analysis.core.effects import CONDUCT
from analysis.core.family import Family, Outline, Stage
from analysis.core.sample import describe_sample
from analysis.core.trial_format import TrialFormat
from analysis.power.planner import Planner
from experiments.protocol.columns import loop_columns, loop_rows
from experiments.protocol.errors import Problem
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets.columns import Column

from . import confirmatory, exploratory, hypotheses, trial_files
from .descriptives import describe
from .joint_planner import JointPlanner
from .planner import DesignPlanner
from .reliability import reliabilities
from .respondent import DesignRespondent

TESTS = (
    Stage("hypotheses", confirmatory.confirm, slow_if=confirmatory.is_slow),
    Stage("exploratory", exploratory.explore, slow_if=exploratory.is_slow),
    Stage("reliability", reliabilities),
)
EXPLORATORY = (
    "Any other outcome is tested against the factors and the columns of materials. Those tests are exploratory, and "
    "are adjusted together by Holm's method."
)


class General(Family):
    own_stages: tuple[Stage, ...] = (*TESTS, Stage("descriptives", describe))
    shared_stages = (*TESTS, Stage("sample", describe_sample))
    planner: type[Planner] = DesignPlanner

    def trial_columns(self, protocol: Protocol) -> list[Column]:
        return loop_columns(protocol)

    def trials(self, protocol: Protocol, runs: Mapping[str, Run]) -> pd.DataFrame:
        names = [column.name for column in loop_columns(protocol)]
        return pd.DataFrame(loop_rows(protocol, runs), columns=names, dtype=object)

    def trial_format(self, protocol: Protocol) -> TrialFormat:
        return trial_files.trial_format(protocol)

    def answers_format(self, protocol: Protocol) -> TrialFormat:
        return trial_files.trial_format(protocol)

    def untestable(self, protocol: Protocol) -> Iterator[Problem]:
        return hypotheses.problems(protocol)

    def planner_for(self, protocol: Protocol) -> Planner:
        own = self.planner.of(protocol)
        adds = protocol.analyses and not isinstance(own, DesignPlanner)
        return JointPlanner(own, DesignPlanner.of(protocol)) if adds else own

    def respondent(self, rng: Random, **settings: Any) -> Respondent:
        """With no effects, they answer at random, and so try every branch."""
        conduct = {name: settings.pop(name) for name in CONDUCT if name in settings}
        return DesignRespondent(rng, **conduct, effects=settings) if settings else Respondent(rng, **conduct)

    def outline(self, protocol: Protocol) -> Outline:
        return Outline([], [], ["Credence describes each answer and score by cell."])

    def full_outline(self, protocol: Protocol) -> Outline:
        own, declared = self.outline(protocol), confirmatory.outline(protocol)
        analyses = [*own.analyses, *declared.analyses, EXPLORATORY]
        return Outline([*own.hypotheses, *declared.hypotheses], own.measures, analyses)

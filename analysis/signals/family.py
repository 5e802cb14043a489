from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from analysis.core.family import Prediction, Stage
from analysis.general.family import General
from experiments.protocol.errors import Path, Problem
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import look_like_proportions
from experiments.spreadsheets.columns import Column

from .artefacts import SignalsArtefacts
from .measures import GIVEN
from .outline import outline
from .planner import SignalsPlanner
from .population import Population
from .respondent import SignalsRespondent
from .summary import summarise
from .trials import COLUMNS, round_loop, trial_format, trials


class Signals(General):
    essential_measures = ("belief_after", "chance_if_true", "chance_if_false", "belief_before")
    measures = tuple(GIVEN)
    item_column = "item"
    own_stages = (Stage("weights", summarise),)
    planner, artefacts = SignalsPlanner, SignalsArtefacts
    trials, trial_format, outline = staticmethod(trials), staticmethod(trial_format), staticmethod(outline)
    predictions = (Prediction("bayesian_posterior", "belief_after", "belief after each signal"),)

    def problems(self, protocol: Protocol) -> Iterator[Problem]:
        if missing := [measure for measure in GIVEN if measure not in protocol.measures]:
            for measure in missing:
                yield Problem(
                    ("family",), f"the signals analysis needs a question, draw or score with `measure: {measure}`"
                )
            return
        if not all(map(protocol.loop_of, protocol.measures["belief_after"])):
            yield Problem(("flow",), "belief_after must be asked inside a loop, with a row for each signal")
            return
        loop = round_loop(protocol)
        if lacking := [item for item, row in protocol.items[loop.name].items() if row.get("problem") in (None, "")]:
            fault = f"the row {lacking[0]} needs a `problem`, to say which rounds are about the same claim"
            yield Problem(("materials", loop.over), fault)
        for name, measure in {name: each for each in GIVEN for name in protocol.measures[each]}.items():
            asked, within = protocol.asked.get(name), protocol.loop_of(name)
            path = _place(protocol, name)
            if within and within.over != loop.over:
                yield Problem(path, f"`{name}` supplies {measure}, so it can't belong to another loop than {loop.name}")
            if asked and asked.question.bounds != (0, 100):
                yield Problem(path, f"`{name}` supplies {measure}, so it must be a number or slider from 0 to 100")

    def faults(self, protocol: Protocol, runs: Mapping[str, Run]) -> Iterator[Problem]:
        table = trials(protocol, runs).dropna(subset="belief_after")
        for measure in GIVEN:
            if not (derived := [name for name in protocol.measures[measure] if name not in protocol.asked]):
                continue
            path = _place(protocol, derived[0])
            values, needs = table[measure], f"The analysis needs {measure} as a percentage, from 0 to 100"
            stated = values[table["round"] == 1] if measure == "belief_before" else values
            if len(wrong := values[(values < 0) | (values > 100)]):
                yield Problem(path, f"{needs}, but it can be {wrong.iloc[0]:g}. Correct it.")
            elif look_like_proportions(stated):
                yield Problem(path, f"{needs}, but it is never above 1. Multiply it by 100.")
            elif stated.isna().any():
                yield Problem(path, f"{needs}, but it is empty in some rounds. Correct it.")
        if table["log_evidence"].count() and not table["log_evidence"].abs().max():
            fault = "chance_if_true always equals chance_if_false, so no signal says anything. Correct their formulas."
            yield Problem(("scores",), fault)

    def needed_measures(self, protocol: Protocol) -> list[str]:
        return list(GIVEN)

    def trial_columns(self, protocol: Protocol) -> list[Column]:
        return COLUMNS

    def respondent(self, rng: Random, **settings: Any) -> Respondent:
        return SignalsRespondent(rng, **SignalsRespondent.settings_for(Population, settings, "Signals studies"))


def _place(protocol: Protocol, supplier: str) -> Path:
    if supplier in protocol.asked:
        return protocol.placed[protocol.asked[supplier].screen.name].path
    return ("scores" if supplier in protocol.scores else "draws", supplier)

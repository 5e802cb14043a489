from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

import pandas as pd

from analysis.core.family import Prediction, Stage
from analysis.general.family import General
from experiments.protocol.errors import Problem
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets.columns import Column

from .artefacts import MockTrialArtefacts
from .consent import doubtful, untrue
from .design import ANSWERS
from .measures import TRIAL_MEASURES, trial_measures
from .outline import outline
from .planner import MockTrialPlanner
from .population import Population
from .protocols import case_loop, trial_format
from .respondent import MockTrialRespondent
from .roles import ROLE, SIDE, assigned_sides, role_problems, with_sides
from .summary import summarise

LABELS = [
    Column("participant", "The participant's pseudonym"),
    Column("trial", "The trial's place in the order shown, from 1", "integer"),
    Column("case", "The case"),
    Column("role", "The side that was assigned, whether or not it was revealed"),
    Column("role_revealed", "Whether the person reached the screen that reveals their side", "boolean"),
]
REQUIRED = ("predicted_affect", "observed_affect")
AFTER_REVEAL = ("observed_affect", "belief_after", "free_choice")
PAIRS = (("belief_before", "belief_after"), ("affect_if_valid", "affect_if_invalid"))


class MockTrial(General):
    essential_measures = REQUIRED
    measures = tuple(ANSWERS)
    item_column = "case"
    own_stages = (Stage("statistics", summarise),)
    planner, artefacts = MockTrialPlanner, MockTrialArtefacts
    trial_format, outline = staticmethod(trial_format), staticmethod(outline)
    predictions = (
        Prediction("predicted_update", "aligned_update", "change in belief toward their own side"),
        Prediction("predicted_affect", "observed_affect", "feeling about their role"),
    )

    def problems(self, protocol: Protocol) -> Iterator[Problem]:
        yield from role_problems(protocol)
        measured = _measured(protocol)
        needed = [*REQUIRED, *(each for pair in PAIRS if set(pair) & set(measured) for each in pair)]
        if missing := [measure for measure in needed if measure not in measured]:
            for measure in missing:
                yield Problem(
                    ("family",), f"the mock-trial analysis needs a question or score with `measure: {measure}`"
                )
            return
        # Free choice may be asked once, after all the trials.
        per_trial = [name for measure in measured if measure != "free_choice" for name in protocol.measures[measure]]
        loops = {loop.name if (loop := protocol.loop_of(name)) else None for name in per_trial}
        if len(loops) > 1 or None in loops:
            yield Problem(("flow",), "affect, belief and certainty must all be asked inside one loop over the cases")
        for measure in measured:
            yield from _scale_problems(protocol, measure)

    def warnings(self, protocol: Protocol) -> Iterator[Problem]:
        return doubtful(protocol, case_loop(protocol))

    def faults(self, protocol: Protocol, runs: Mapping[str, Run]) -> Iterator[Problem]:
        yield from untrue(protocol, case_loop(protocol))
        trials = self.trials(protocol, runs)
        for measure in _measured(protocol):
            _, low, high = ANSWERS[measure]
            scores = [name for name in protocol.measures[measure] if name in protocol.scores]
            if scores and len(outside := trials[measure][(trials[measure] < low) | (trials[measure] > high)]):
                fault = f"The analysis needs {measure} from {low} to {high}, but this score can be {outside.iloc[0]:g}."
                yield Problem(("scores", scores[0]), f"{fault} Correct its formula.")
        for pair in (REQUIRED, *PAIRS):
            given = trials.reindex(columns=pair).notna()
            if given.any().all() and not given.all(axis=1).any():
                fault = f"Nobody is asked for both {' and '.join(pair)} in one trial, so neither could be used."
                yield Problem(("flow",), f"{fault} Ask for them under the same condition.")

    def needed_measures(self, protocol: Protocol) -> list[str]:
        return _measured(protocol)

    def priors(self, protocol: Protocol) -> dict[str, str]:
        return {measure: ROLE for measure in _measured(protocol) if measure not in AFTER_REVEAL}

    def trial_columns(self, protocol: Protocol) -> list[Column]:
        measured = _measured(protocol)
        answers = [Column(name, "{}, {} to {}".format(*ANSWERS[name]), "number") for name in measured]
        derived = [column for column in TRIAL_MEASURES if column.name == "ape" or "belief_before" in measured]
        side = Column(SIDE, "Whether the role is the accusing or the defending one")
        return [*LABELS, *answers, *derived, side]

    def trials(self, protocol: Protocol, runs: Mapping[str, Run]) -> pd.DataFrame:
        loop, measured = case_loop(protocol), _measured(protocol)
        asked = [name for name, each in protocol.asked.items() if each.loop is loop]
        rows = []
        for pseudonym, run in runs.items():
            cases, role = run.items(loop.name), run.factors.get(ROLE)
            begun = [case for case in cases if any(case in run.values.get(name, ()) for name in asked)]
            if loop.name not in run.orders and (loop.where or loop.sample):
                cases = begun  # Imported: only their answers say which cases they were given.
            for case in begun:
                answers = {measure: run.measure(measure, case) for measure in measured}
                revealed = answers["observed_affect"] is not None or _reached_reveal(run, case)
                labels = (pseudonym, cases.index(case) + 1, case, None if role is None else str(role), revealed)
                rows.append((*labels, *answers.values()))
        table = pd.DataFrame(rows, columns=[*(column.name for column in LABELS), *measured])
        table = table.astype({"trial": int, "role_revealed": bool} | dict.fromkeys(measured, float))
        table = trial_measures(with_sides(table, assigned_sides(protocol)))
        return table[[column.name for column in self.trial_columns(protocol)]]

    def respondent(self, rng: Random, **settings: Any) -> Respondent:
        return MockTrialRespondent(rng, **MockTrialRespondent.settings_for(Population, settings, "Mock trials"))


def _measured(protocol: Protocol) -> list[str]:
    return [measure for measure in ANSWERS if measure in protocol.measures]


def _reached_reveal(run: Run, case: str) -> bool:
    """Where no screen `reveals` an incentive, the question on observed affect must name the side."""
    return any(
        run.has_reached(index)
        for index, (screen, item) in enumerate(run.route)
        if item == case and (screen.reveals or any(part.measure == "observed_affect" for part in screen.parts))
    )


def _scale_problems(protocol: Protocol, measure: str) -> Iterator[Problem]:
    _, low, high = ANSWERS[measure]
    for supplier in protocol.measures[measure]:
        score = protocol.scores.get(supplier)
        if score and len(score.items) > 1 and score.method == "sum":
            yield Problem(("scores", supplier), f"{measure} runs from {low} to {high}, so use `method: mean`")
        for asked in filter(None, map(protocol.asked.get, score.sources if score else [supplier])):
            question = asked.question
            if question.bounds != (low, high):
                yield Problem(
                    protocol.placed[asked.screen.name].path,
                    f"`{question.name}` supplies {measure}, so it must be a scale or number from {low} to {high}",
                )

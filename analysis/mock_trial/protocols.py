"""What the analysis reads from a protocol: its design, and the format of its trials files."""

from dataclasses import dataclass
from random import Random
from typing import Any

import pandas as pd

from analysis.core.trial_format import Field, Label, Number, Percent, TrialFormat
from experiments.protocol.flow import Loop
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import quoted

from .design import ANSWERS, Design
from .roles import SIDE, SIDE_NAMES, assigned_sides

OPTIONAL = ("predicted_affect_other", "affect_if_valid", "affect_if_invalid", "free_choice")


def design_of(protocol: Protocol) -> Design:
    """Found by starting one person in each cell, so that it holds however the protocol is written."""
    loop, measures = case_loop(protocol), protocol.measures
    runs = [Run.start(protocol, factors, Random(0)) for factors in protocol.cells.values()]
    cases = [case for case in protocol.items[loop.name] if any(run.holds(loop.where, case) for run in runs)]
    return Design(
        tuple(sides := assigned_sides(protocol)),
        cases=len(cases),
        trials=max(len(run.items(loop.name)) for run in runs),
        belief="belief_before" in measures,
        certainty="certainty" in measures,
        conditional="affect_if_valid" in measures,
        free_choice="free_choice" in measures,
        repeated_belief=any(len(_cases_with_belief(run)) > 1 for run in runs),
        case_names=tuple(cases),
        sides=sides,
    )


def _cases_with_belief(run: Run) -> set[str]:
    asking = (step for step in run.route if any(part.measure == "belief_after" for part in step.screen.parts))
    return {step.item for step in asking if run.shows(step)}


def case_loop(protocol: Protocol) -> Loop:
    loop = protocol.loop_of(protocol.measures["observed_affect"][0])
    assert loop, "`problems` keeps such a protocol from being published"
    return loop


@dataclass(frozen=True)
class Case(Field):
    """Any name. Two that differ only in letter case would silently split a cell."""

    def column(self, values: list[Any]) -> pd.Series:
        spellings: dict[str, str] = {}
        for name in filter(None, dict.fromkeys(values)):
            if (first := spellings.setdefault(name.casefold(), name)) != name:
                raise ValueError(f"has both {quoted(first)} and {quoted(name)}; spell each case one way")
        return super().column(values)


def trial_format(protocol: Protocol) -> TrialFormat:
    """Measures that the file already holds are ignored and computed afresh."""
    design = design_of(protocol)
    by_case = design.has_cells and design.cases > 1
    fields = [
        Field("participant"),
        Number("trial", low=1, high=design.trials, whole=True),
        Case("case", required=by_case, blank=not design.has_cells),
        Label("role", labels=design.roles, same_within="participant"),
        Label(SIDE, required=False, blank=True, labels=tuple(SIDE_NAMES), same_within="role"),
        *(
            (Percent if high == 100 else Number)(name, required=name not in OPTIONAL, blank=True, low=low, high=high)
            for name, (_, low, high) in ANSWERS.items()
            if name in protocol.measures
        ),
    ]
    return TrialFormat(tuple(fields), key=("participant", "trial"))

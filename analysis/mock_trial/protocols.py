"""What the analysis reads from a protocol."""

from random import Random

from experiments.protocol.flow import Loop
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .design import ROLES, Design
from .respondent import ROLE


def design_of(protocol: Protocol) -> Design:
    """Found by starting one person in each cell, so that it holds however the protocol is written."""
    loop, measures = case_loop(protocol), protocol.measures
    runs = [Run.start(protocol, factors, Random(0)) for factors in protocol.cells.values()]
    cases = [case for case in protocol.items[loop.name] if any(run.holds(loop.where, case) for run in runs)]
    return Design(
        tuple(role for role in ROLES if role in protocol.factors[ROLE]),
        cases=len(cases),
        trials=max(len(run.items(loop.name)) for run in runs),
        belief="belief_before" in measures,
        certainty="certainty" in measures,
        conditional="affect_if_valid" in measures,
        free_choice="free_choice" in measures,
        repeated_belief=any(len(_cases_with_belief(run)) > 1 for run in runs),
        case_names=tuple(cases),
    )


def _cases_with_belief(run: Run) -> set[str]:
    asking = (step for step in run.route if any(part.measure == "belief_after" for part in step.screen.parts))
    return {step.item for step in asking if run.shows(step)}


def case_loop(protocol: Protocol) -> Loop:
    loop = protocol.loop_of(protocol.measures["observed_affect"][0])
    assert loop, "`problems` keeps such a protocol from being published"
    return loop

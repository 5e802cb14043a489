"""A block that a Qualtrics survey uses twice becomes two sets of questions, while a download has one set of columns."""

from collections import defaultdict
from typing import Any

from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .column_matches import Target
from .records import Record


def copies_in(protocol: Protocol) -> list[list[list[str]]]:
    """For each question or timer that stands more than once, the names that each appearance stores."""
    copies = defaultdict(list)
    for screen in protocol.screens.values() if protocol.qualtrics else ():
        for part in (part for question in screen.questions for part in question.parts if part.qid):
            copies[part.qid].append([each.name for each in part.all_parts])
        if screen.qid and screen.timing:
            copies[screen.qid].append([each.name for each in screen.timing.times])
    return [each for each in copies.values() if len(each) > 1]


def answered_once(protocol: Protocol, copies: list[list[list[str]]], record: Record) -> dict[Target, tuple[Any, str]]:
    """The record's answers, each only at the first appearance on the person's route."""
    run = Run(protocol, record.factors, record.orders)
    for target, value in (record.scores | {target: value for target, (value, _) in record.answers.items()}).items():
        run.set(*target, value)
    unmet: set[str] = set()
    for appearances in copies:
        given = [names for names in appearances if names[0] in run.values]
        met = next((names for names in given if _is_met(run, names[0])), given and given[0])
        unmet.update(name for names in given if names is not met for name in names)
    return {target: answer for target, answer in record.answers.items() if target.name not in unmet}


def _is_met(run: Run, name: str) -> bool:
    screen = run.protocol.asked[name].screen
    return any(step.screen is screen and run.shows(step) for step in run.route)

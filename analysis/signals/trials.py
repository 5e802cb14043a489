"""The trials table: a row for each person and round, from a study or from a file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from analysis.core.trial_format import Category, Field, Number, Percent, TrialFormat
from experiments.protocol.expressions import as_text
from experiments.protocol.flow import Loop
from experiments.protocol.moderators import trial_loop
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets.columns import Column

from .measures import GIVEN, KEY, ROUND_MEASURES, round_measures

MOST_ROUNDS = 100_000
LABELS = [
    Column("participant", "The participant's pseudonym"),
    Column("problem", "The claim that a series of signals is about"),
    Column("round", "The signal's place in its problem, in the order shown, from 1", "integer"),
    Column("item", "The row of the materials"),
]
COLUMNS = [*LABELS, *(Column(name, label, "number") for name, label in GIVEN.items()), *ROUND_MEASURES]


class Round(NamedTuple):
    problem: str
    number: int
    item: str
    belief_before: Any
    belief_after: Any
    chance_if_true: Any
    chance_if_false: Any


def round_loop(protocol: Protocol) -> Loop:
    loop = trial_loop(protocol)
    assert loop, "`problems` keeps such a protocol from being published"
    return loop


def prior_is_stated(protocol: Protocol) -> bool:
    """As opposed to being a belief that people give."""
    return not protocol.asked.keys() & protocol.measures["belief_before"]


def rounds_of(run: Run) -> Iterator[Round]:
    """Every round, answered or not. After a problem's first, the prior is the last answer unless it is asked afresh."""
    protocol, loop = run.protocol, round_loop(run.protocol)
    afresh = [name for name in protocol.measures["belief_before"] if name in protocol.asked and protocol.loop_of(name)]
    counts, latest = Counter[str](), dict[str, Any]()
    for item in run.items(loop.name):
        problem = as_text(protocol.items[loop.name][item]["problem"])
        counts[problem] += 1
        before, after, *chances = (run.measure(name, item) for name in GIVEN)
        if counts[problem] > 1 and not any(run.value(name, item) is not None for name in afresh):
            before = latest[problem]
        latest[problem] = after
        yield Round(problem, counts[problem], item, before, after, *chances)


def trials(protocol: Protocol, runs: Mapping[str, Run]) -> pd.DataFrame:
    loop = round_loop(protocol)
    asked = [name for name, each in protocol.asked.items() if each.loop and each.loop.over == loop.over]
    rows = [
        (pseudonym, *each)
        for pseudonym, run in runs.items()
        for each in rounds_of(run)
        if any(each.item in run.values.get(name, ()) for name in asked)
    ]
    table = pd.DataFrame(rows, columns=[*(column.name for column in LABELS), *GIVEN])
    return round_measures(table.astype({"round": int} | dict.fromkeys(GIVEN, float)))


def trial_format(protocol: Protocol) -> TrialFormat:
    """A file may have problems of its own. Measures that it already holds are ignored and computed afresh."""
    fields = (
        Field("participant"),
        Category("problem"),
        Number("round", low=0, high=MOST_ROUNDS, whole=True),
        Field("item", required=False, blank=True),
        *(Percent(name, blank=True) for name in GIVEN),
    )
    return TrialFormat(fields, KEY)

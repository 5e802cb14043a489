"""The table that a model is fitted to: a row for each person, or for each person and item if the outcome is in a loop.

Its columns are `participant`, the loop's name for the item, and each variate's `column`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any

import pandas as pd

from analysis.core.dataset import Dataset
from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate, answer_at_random, earlier_at_random

PERSON = "participant"
FEWEST_PEOPLE = 120


def rows_of(runs: Mapping[str, Run], loop: str, variates: Sequence[Variate]) -> pd.DataFrame:
    """With no `loop`, a row for each person. Missing answers are left blank."""
    keys = [
        (person, run, item)
        for person, run in runs.items()
        for item in ((run.items(loop) if loop in run.protocol.loops else []) if loop else [""])
    ]
    table: dict[str, Any] = {PERSON: [person for person, _, _ in keys]}
    table |= {loop: [item for _, _, item in keys]} if loop else {}
    table |= {each.column: _column(each, [each.read(run, item) for _, run, item in keys]) for each in variates}
    return pd.DataFrame(table)


def included_rows(data: Dataset, loop: str, variates: Sequence[Variate]) -> pd.DataFrame:
    """A family's trials file has no runs, so its own columns stand in, under a variate's name or its measure."""
    if data.runs:
        return rows_of({person: data.runs[person] for person in data.included[PERSON]}, loop, variates)
    given = data.trials if loop else data.trials.drop_duplicates(PERSON)
    table: dict[str, Any] = {PERSON: given[PERSON].tolist()}
    for each in [Variate(loop, "item", "category", column=loop), *variates] if loop else variates:
        measures = [measure for measure, names in data.protocol.measures.items() if each.name in names]
        name = next((name for name in (each.name, *measures, each.name.partition(".")[2]) if name in given), None)
        values = [None if pd.isna(value) else value for value in given[name]] if name else [None] * len(given)
        table[each.column] = _column(each, [as_text(v) or None for v in values] if each.kind == "category" else values)
    return pd.DataFrame(table)


def _column(variate: Variate, values: list[Any]) -> Any:
    if variate.kind != "category":
        return pd.Series(values, dtype=float)
    # Pooled versions may have levels that the newest lacks.
    return pd.Categorical(values, [*variate.levels, *sorted(set(values) - {None, *variate.levels})])


def expected_rows(protocol: Protocol, loop: str, variates: Sequence[Variate], complete: bool = True) -> pd.DataFrame:
    """The rows that a sample would give, with random answers. They show what the design can test."""
    rng, cells, runs = Random(0), list(protocol.cells.values()), {}
    sources = (protocol.scores[each.base].sources if each.base in protocol.scores else [each.base] for each in variates)
    names = dict.fromkeys(name for some in sources for name in some)
    questions = [name for name in names if name in protocol.asked]

    @cache
    def shown(name: str, cell: int, item: str) -> bool:
        placed = protocol.placed[protocol.asked[name].screen.name]
        fixed = _without_answers(protocol, protocol.conditions_of(name))
        return all(Run(protocol, cells[cell]).holds(condition, item, placed.loop) for condition in fixed)

    for person in range(len(cells) * max(2, -(-FEWEST_PEOPLE // len(cells)))):
        cell = person % len(cells)
        runs[str(person)] = run = Run.start(protocol, cells[cell], rng, earlier_at_random(protocol, rng))
        for name in (name for name in names if name in protocol.draws):
            answer_at_random(run, [name], run.items(home.name) if (home := protocol.loop_of(name)) else [""], rng)
        for name in questions:
            home = protocol.asked[name].loop
            if items := [item for item in (run.items(home.name) if home else [""]) if shown(name, cell, item)]:
                answer_at_random(run, [name], items, rng)
    rows = rows_of(runs, loop, variates)
    return rows.dropna().reset_index(drop=True) if complete else rows


def _without_answers(protocol: Protocol, conditions: Iterable[str]) -> list[str]:
    """Any other condition is taken to hold for some people."""
    known = {*protocol.factors, *protocol.variables, *protocol.loops}
    return [each for each in conditions if {name.name for name in parse_expression(each).references} <= known]

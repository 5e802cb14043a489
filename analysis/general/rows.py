"""The table that a model is fitted to: a row for each person, or for each person and item if the outcome is in a loop.

Its columns are `participant`, the loop's name for the item, and each variate's `column`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any

import pandas as pd

from analysis.core.dataset import Dataset
from experiments.families import family_of
from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.moderators import trial_loop
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate, answer_at_random, earlier_at_random, variates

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
    given = data.trials if loop else data.trials.groupby(PERSON, sort=False).first().reset_index()
    table: dict[str, Any] = {PERSON: given[PERSON].tolist()}
    for each in [Variate(loop, "item", "category", column=loop), *variates] if loop else variates:
        table[each.column] = _column(each, _from_file(data.protocol, given, data.trials, each))
    return pd.DataFrame(table)


def _from_file(protocol: Protocol, rows: pd.DataFrame, trials: pd.DataFrame, variate: Variate) -> list[Any]:
    """For each of the rows. What has no column is worked out from the others, if the items are the protocol's."""
    home, item = trial_loop(protocol), family_of(protocol).item_column
    if variate.loop not in ("", home and home.name):
        return [None] * len(rows)
    if heading := _heading(protocol, rows, variate):
        return [variate.coded(value) for value in _values(rows[heading])]
    items = _values(trials[item]) if item in trials else [""] * len(trials)
    is_listed = home and set(items) <= set(protocol.items[home.name]) and not trials.duplicated([PERSON, item]).any()
    if variate.loop and not is_listed:
        return [None] * len(rows)
    runs = {person: Run(protocol, orders={loop: [] for loop in protocol.loops}) for person in trials[PERSON].unique()}
    for person, each in zip(trials[PERSON], items, strict=True):
        if home and is_listed:
            runs[person].orders[home.name].append(each)
    for source in variates(protocol).values():
        is_usable = not source.loop or (home and is_listed and source.loop == home.name)
        if is_usable and source.source not in ("item", "material") and (heading := _heading(protocol, trials, source)):
            for person, each, value in zip(trials[PERSON], items, _values(trials[heading]), strict=True):
                _store(runs[person], source, each if source.loop else "", value)
    keys = zip(rows[PERSON], rows[item] if variate.loop else [""] * len(rows), strict=True)
    return [variate.read(runs[person], each) for person, each in keys]


def _heading(protocol: Protocol, table: pd.DataFrame, variate: Variate) -> str | None:
    measures = [measure for measure, names in protocol.measures.items() if variate.base in names]
    others = {"item": [family_of(protocol).item_column], "material": [variate.name.partition(".")[2]]}
    # A family's own column may share a name with a score that means something else.
    shadowed = variate.is_answer and any(
        each.name == variate.base for each in family_of(protocol).trial_columns(protocol)
    )
    names = (*measures, *others.get(variate.source, ()), *([] if shadowed else [variate.base]))
    return next((name for name in names if name in table), None)


def _values(column: pd.Series) -> list[Any]:
    values = column.astype(object).where(column.notna(), None).tolist()
    return [list(each) if isinstance(each, tuple) else each for each in values]


def _store(run: Run, source: Variate, item: str, value: Any) -> None:
    if source.source == "factor":
        levels = {as_text(each): each for each in run.protocol.factors[source.name]}
        run.factors[source.name] = levels.get(value, value)
    elif value is not None:
        run.set(source.base, item, value)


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

"""The trials table of any protocol: a row for each person and each item of each loop."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from experiments.protocol.columns import (
    SKIPPED,
    STANDING,
    as_cell,
    distinct,
    material_column,
    materials,
    positions,
    value_column,
)
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol, cell_name
from experiments.spreadsheets.columns import Column

PARTICIPANT = Column("participant", "The participant's pseudonym")


def loop_columns(protocol: Protocol) -> list[Column]:
    columns = [
        Column("cell", "The combination of factor levels that was assigned"),
        Column("loop", "The loop's name"),
        Column("item", "The row of materials"),
        Column("position", "The item's place in the order shown, from 1", "integer"),
        *(material_column(*key, by_item) for key, by_item in materials(protocol).items()),
        SKIPPED,
        *(value_column(protocol, name) for name in _loops_by_answer(protocol)),
    ]
    return [PARTICIPANT, *distinct(columns, STANDING)] if protocol.loops else [PARTICIPANT]


def loop_trials(protocol: Protocol, runs: Mapping[str, Run]) -> pd.DataFrame:
    shown, loop_of = materials(protocol), _loops_by_answer(protocol)
    asked_in = {loop: [name for name in protocol.asked if loop_of.get(name) == loop] for loop in protocol.loops}
    rows: list[list[Any]] = []
    for pseudonym, run in runs.items():
        # An import may give only some of a person's factors, and then their cell is unknown.
        cell = cell_name(run.factors) if len(run.factors) == len(protocol.factors) else ""
        for loop, questions in asked_in.items():
            places = positions(run, loop)
            rows += (
                [
                    *(pseudonym, cell or None, loop, item, places.get(item)),
                    *(by_item.get(item) if owner == loop else None for (owner, _), by_item in shown.items()),
                    LIST_SEPARATOR.join(name for name in asked if run.value(name, item) is None) or None,
                    *(as_cell(run.value(name, item)) if owner == loop else None for name, owner in loop_of.items()),
                ]
                for item in run.items(loop)
                if (asked := [name for name in questions if run.was_asked(name, item)])
            )
    return pd.DataFrame(rows, columns=[column.name for column in loop_columns(protocol)], dtype=object)


def _loops_by_answer(protocol: Protocol) -> dict[str, str]:
    return {name: loop.name for name in [*protocol.asked, *protocol.scores] if (loop := protocol.loop_of(name))}

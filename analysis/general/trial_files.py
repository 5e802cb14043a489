"""A trials file for a study of no family: a row for each person, or for each person and item."""

import dataclasses
from functools import partial
from typing import Any

import pandas as pd

from analysis.core.trial_format import Category, Field, Label, Number, Parse, TrialFormat
from experiments.errors import CredenceError
from experiments.protocol.columns import STANDING, with_items
from experiments.protocol.questions import AnswerError, Question
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import variates
from experiments.spreadsheets import Sheet, is_missing, listed, quoted

from .rows import PERSON

OURS = (*STANDING, "cell", "loop", "item", "position")
"""A question with one of these names has a trailing underscore in a file."""


@dataclasses.dataclass(frozen=True)
class Answer(Field):
    """Read as its question would read it, so that labels count as well as values."""

    question: Question = dataclasses.field(kw_only=True, compare=False)

    def parser(self, table: Sheet, index: int) -> Parse:
        question, bounds = self.question, self.question.bounds
        number = table.number_reader(index, below_1000=bool(bounds and bounds[1] < 1000), unit=question.typed_unit)

        def parse(text: str) -> Any:
            if is_missing(text) and text not in question.option_labels:
                return None
            try:
                # Exports put an apostrophe before text that a spreadsheet would change.
                return question.read(f"{number(text):f}" if question.is_typed_number else text.removeprefix("'"))
            except AnswerError as error:
                raise ValueError(f"{quoted(text)} can't be an answer. {error}") from None

        return parse

    def column(self, values: list[Any]) -> pd.Series:
        # Lists can't be compared or hashed as cells.
        return pd.Series([tuple(each) if isinstance(each, list) else each for each in values], dtype=object)


def trial_format(protocol: Protocol) -> TrialFormat:
    optional: dict[str, Any] = {"required": False, "blank": True}
    fields: list[Field] = [
        Field(PERSON, alias="" if "id" in protocol.asked else "id"),
        Label("loop", labels=tuple(protocol.loops), **optional),
        Field("item", **optional),
    ]
    fields += [Label(name, labels=tuple(items), **optional) for name, items in protocol.items.items() if name != "item"]
    for name, levels in protocol.factors.items():
        fields.append(Label(_column(name), labels=tuple(map(str, levels)), same_within=PERSON, **optional))
    for name, item in _cells(protocol):
        once = PERSON if item or not protocol.loop_of(name) else ""
        if name in protocol.derived and (outcomes := variates(protocol)[name].levels):
            fields.append(Category(_column(name, item), same_within=once, levels=outcomes, **optional))
        elif name in protocol.derived:
            fields.append(Number(_column(name, item), same_within=once, **optional))
        else:
            fields.append(
                Answer(_column(name, item), same_within=once, question=protocol.asked[name].question, **optional)
            )
    key = tuple(dict.fromkeys([PERSON, "loop", "item", *protocol.loops]))
    return TrialFormat(tuple(fields), key, runs=partial(_runs, protocol))


def _column(name: str, item: str = "") -> str:
    return f"{name}.{item}" if item else f"{name}_" if name in OURS else name


def _cells(protocol: Protocol) -> list[tuple[str, str]]:
    """Each answer and score that can be analysed, alone and, as the wide table has it, for each item."""
    usable = {
        each.base
        for each in variates(protocol).values()
        if each.source == "question" or each.name in protocol.draws or each.kind == "number"
    }
    names = [name for name in (*protocol.asked, *protocol.derived) if name in usable]
    return list(dict.fromkeys([*((name, "") for name in names), *with_items(protocol, names)]))


def _runs(protocol: Protocol, rows: pd.DataFrame) -> dict[str, Run]:
    if not (cells := [(name, item) for name, item in _cells(protocol) if _column(name, item) in rows]):
        wanted = listed(dict.fromkeys(name for name, _ in _cells(protocol)))
        raise CredenceError(f"The file has no column of answers. Name them as the protocol does: {wanted}.")
    loops = {name: home.name for name, _ in cells if (home := protocol.loop_of(name))}
    runs: dict[str, Run] = {}
    for number, row in zip(rows.index, rows.astype(object).where(rows.notna(), None).to_dict("records"), strict=True):
        run = runs.setdefault(row[PERSON], Run(protocol, orders={loop: [] for loop in protocol.loops}))
        run.factors |= _factors(protocol, row)
        for name, item in cells:
            if (value := row[_column(name, item)]) is None:
                continue
            value = list(value) if isinstance(value, tuple) else value
            if not (loop := loops.get(name)):
                run.values[name] = value
                continue
            item = item or row.get(loop) or (row.get("item") or "").removeprefix("'")
            if item not in protocol.items[loop]:
                raise CredenceError(
                    f"Row {number} has an answer to {name}, so it must name its {loop} in a column {loop} or item. "
                    f"Use one of: {listed(protocol.items[loop])}."
                )
            run.values.setdefault(name, {})[item] = value
            run.orders[loop] += [] if item in run.orders[loop] else [item]
    if absent := [
        name
        for name, levels in protocol.factors.items()
        if levels[1:] and not any(name in run.factors for run in runs.values())
    ]:
        raise CredenceError(f"The file doesn't give anyone's {listed(absent)}. Add a column for each factor.")
    return runs


def _factors(protocol: Protocol, row: dict[Any, Any]) -> dict[str, Any]:
    """From their own columns, or from `cell`."""
    given = {name: row.get(_column(name)) for name in protocol.factors}
    own = {name: level for name, text in given.items() for level in protocol.factors[name] if str(level) == text}
    return protocol.cells.get(row.get("cell") or "", {}) | own

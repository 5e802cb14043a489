"""The columns that a protocol's answers and materials become, in exports and in analyses."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from experiments.spreadsheets.columns import Column, Kind

from .questions import LIST_SEPARATOR
from .run import Run
from .schema import Protocol, cell_name
from .wave_names import earlier_columns
from .wording import draw_in_words

STANDING = ("participant", "kind", "version", "status", "included", "excluded", "exclusion_reason")
"""The columns that open every exported table."""
SKIPPED = Column("skipped", f"Questions shown and left blank, joined by {LIST_SEPARATOR}; other blanks weren't shown")


@dataclass(frozen=True)
class Variable(Column):
    """A column with what more the codebook says of it."""

    allowed: str = ""
    measure: str = ""
    qid: str = ""


def as_cell(value: Any) -> Any:
    return LIST_SEPARATOR.join(value) if type(value) is list else value


def kind_of(values: Iterable[Any]) -> Kind:
    return "text" if any(isinstance(value, str) for value in values) else "number"


def value_column(protocol: Protocol, name: str, item: str = "") -> Variable:
    """The column of a question, a draw or a score, for one item if it is in a loop."""
    title, suffix = (f"{name}.{item}", f" [{item}]") if item else (name, "")
    if score := protocol.scores.get(name):
        rule = score.formula or f"{score.method} of " + ", ".join(
            f"{each} (reversed)" if each in score.reverse else each for each in score.items
        )
        column = Variable(title, (score.label or name) + suffix, "number", allowed=rule, measure=score.measure or "")
        return replace(column, kind="text", free_text=True) if _may_quote(protocol, name) else column
    if draw := protocol.draws.get(name):
        label, kind = (draw.label or f"The random draw {name}") + suffix, "text" if draw.of else kind_of(draw.listed)
        return Variable(title, label, kind, allowed=draw_in_words(name, protocol), measure=draw.measure or "")
    question = protocol.asked[name].question
    described = question.describe()
    return Variable(
        title,
        question.label + suffix,
        "number" if described.kind == "number" else "text",
        described.value_labels,
        free_text=described.kind == "text",
        allowed=described.allowed,
        measure=question.measure or "",
        qid=question.qid,
    )


def _may_quote(protocol: Protocol, score: str) -> bool:
    """Whether the score can repeat what someone typed."""
    typed = [name for name in protocol.scores[score].sources if name in protocol.asked]
    typed = [name for name in typed if protocol.asked[name].question.is_free_text]
    return bool(typed) and isinstance(Run(protocol, values=dict.fromkeys(typed, "words")).value(score), str)


def positions(run: Run, loop: str) -> dict[str, int]:
    """Each item's place in the order shown, from 1. Empty where that is unknown, as for imported people."""
    return {item: number for number, item in enumerate(run.orders.get(loop, ()), start=1)}


def later_passes(protocol: Protocol) -> dict[str, str]:
    """Each with the loop whose items it repeats."""
    return {name: loop.same_items_as for name, loop in protocol.passes.items() if loop.same_items_as}


def position_column(later_pass: str) -> Column:
    return Column(f"position.{later_pass}", f"The item's place in the pass {later_pass}, from 1", "integer")


def materials(protocol: Protocol) -> dict[tuple[str, str], dict[str, Any]]:
    """For each loop and column of its materials, the value by item."""
    values: dict[tuple[str, str], dict[str, Any]] = {}
    for loop, items in protocol.items.items():
        for item, row in items.items():
            for name in (name for name in row if name != loop):
                values.setdefault((loop, name), {})[item] = row[name]
    return values


def material_column(loop: str, name: str, by_item: dict[str, Any]) -> Column:
    return Column(f"{loop}.{name}", f"The {name} of each {loop}, from the materials", kind_of(by_item.values()))


def with_items(protocol: Protocol, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each question or score with each item of its loop, or with "" if it is in none."""
    for name in names:
        loop = protocol.loop_of(name)
        yield from ((name, item) for item in (protocol.items[loop.name] if loop else [""]))


def answers_by_column(run: Run) -> dict[str, Any]:
    """One person's answers and scores, under their names in the wide table."""
    cells = with_items(run.protocol, [*run.protocol.asked, *run.protocol.derived])
    own = {f"{name}.{item}" if item else name: run.value(name, item) for name, item in cells}
    return {name: as_cell(value) for name, value in (own | earlier_columns(run.values)).items()}


def distinct(columns: list[Column], taken: Iterable[str] = ()) -> list[Column]:
    """A question may be named like one of our own columns, such as `position`. It then gets an underscore."""
    named: dict[str, Column] = {}
    for column in columns:
        while column.name in named or column.name in taken:
            column = replace(column, name=f"{column.name}_")
        named[column.name] = column
    return list(named.values())


def loop_columns(protocol: Protocol) -> list[Column]:
    """Of a table with a row for each person and each item of each loop."""
    columns = [
        Column("cell", "The combination of factor levels that was assigned"),
        Column("loop", "The loop's name"),
        Column("item", "The row of materials"),
        Column("position", "The item's place in the order shown, from 1", "integer"),
        *(position_column(name) for name in later_passes(protocol)),
        *(material_column(*key, by_item) for key, by_item in materials(protocol).items()),
        SKIPPED,
        *(value_column(protocol, name) for name in _loops_by_answer(protocol)),
    ]
    return [
        Column("participant", "The participant's pseudonym"),
        *distinct(columns if protocol.loops else [], STANDING),
    ]


def loop_rows(protocol: Protocol, runs: Mapping[str, Run]) -> Iterator[list[Any]]:
    shown, loop_of, passes = materials(protocol), _loops_by_answer(protocol), later_passes(protocol)
    asked_in = {loop: [name for name in protocol.asked if loop_of.get(name) == loop] for loop in protocol.loops}
    for pseudonym, run in runs.items():
        # An import may give only some of a person's factors, and then their cell is unknown.
        cell = cell_name(run.factors) if len(run.factors) == len(protocol.factors) else ""
        for loop, questions in asked_in.items():
            places = positions(run, loop)
            later = [positions(run, name) if first == loop else {} for name, first in passes.items()]
            yield from (
                [
                    *(pseudonym, cell or None, loop, item, places.get(item)),
                    *(each.get(item) for each in later),
                    *(by_item.get(item) if owner == loop else None for (owner, _), by_item in shown.items()),
                    LIST_SEPARATOR.join(name for name in asked if run.has_skipped(name, item)) or None,
                    *(as_cell(run.value(name, item)) if owner == loop else None for name, owner in loop_of.items()),
                ]
                for item in run.items(loop)
                if (asked := [name for name in questions if run.was_asked(name, item)])
            )


def _loops_by_answer(protocol: Protocol) -> dict[str, str]:
    return {name: loop.name for name in [*protocol.asked, *protocol.derived] if (loop := protocol.loop_of(name))}

"""The trials table: the family's own, or else a row per item of each loop."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from experiments.families import Family, family_of
from experiments.models import Version
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.schema import Protocol
from experiments.spreadsheets.columns import Column

from .people import SKIPPED
from .variables import Layout, Person, Row, as_cell, kind_of, positions, value_column

if TYPE_CHECKING:
    from pandas import Series


def trials(version: Version) -> Layout:
    """Without columns if the protocol has neither a family nor a loop."""
    protocol = version.protocol
    if family := family_of(protocol):
        return _of_family(protocol, family)
    return _of_loops(protocol) if protocol.loops else Layout([], lambda people: ())


def _of_family(protocol: Protocol, family: Family) -> Layout:
    _, *columns = family.trial_columns(protocol)

    def rows(people: list[Person]) -> Iterator[tuple[Person, Row]]:
        by_name = {person.participant.pseudonym: person for person in people}
        frame = family.trials(protocol, {name: person.run for name, person in by_name.items()})
        if frame.empty:
            return
        owners = map(by_name.__getitem__, frame["participant"].tolist())
        cells = zip(*(_cells(frame[column.name]) for column in columns), strict=True)
        yield from zip(owners, map(list, cells), strict=True)

    return Layout(columns, rows)


def _cells(values: "Series") -> list[Any]:
    """As plain values. pandas makes 12 into 12.0 when someone else in the batch typed a decimal."""
    cells = values.to_numpy(object, copy=True)
    if values.dtype == float:
        numbers = values.to_numpy()
        whole = (numbers == numbers.round()) & (abs(numbers) < 2**53)
        cells[whole] = numbers[whole].astype(int)
    cells[values.isna().to_numpy()] = None
    return cells.tolist()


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


def _of_loops(protocol: Protocol) -> Layout:
    shown = materials(protocol)
    loop_of = {name: loop.name for name in [*protocol.asked, *protocol.scores] if (loop := protocol.loop_of(name))}
    asked_in = {loop: [name for name in protocol.asked if loop_of.get(name) == loop] for loop in protocol.loops}
    columns = [
        Column("cell", "The combination of factor levels that was assigned"),
        Column("loop", "The loop's name"),
        Column("item", "The row of materials"),
        Column("position", "The item's place in the order shown, from 1", "integer"),
        *(material_column(*key, by_item) for key, by_item in shown.items()),
        SKIPPED,
        *(value_column(protocol, name) for name in loop_of),
    ]

    def rows_of(person: Person, loop: str) -> Iterator[Row]:
        run, places = person.run, positions(person.run, loop)
        for item in run.items(loop):
            if asked := [name for name in asked_in[loop] if run.was_asked(name, item)]:
                yield [
                    *(person.participant.cell or None, loop, item, places.get(item)),
                    *(by_item.get(item) if owner == loop else None for (owner, _), by_item in shown.items()),
                    LIST_SEPARATOR.join(name for name in asked if run.value(name, item) is None) or None,
                    *(as_cell(run.value(name, item)) if owner == loop else None for name, owner in loop_of.items()),
                ]

    return Layout(
        columns,
        lambda people: ((each, row) for each in people for loop in protocol.loops for row in rows_of(each, loop)),
    )

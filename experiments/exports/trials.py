"""The trials table, which the study's family defines."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from experiments.models import Version
from experiments.protocol.moderators import trial_columns, trials_table

from .variables import Layout, Person, Row

if TYPE_CHECKING:
    from pandas import Series


def trials(version: Version) -> Layout:
    """Without columns if the study has no trials."""
    protocol = version.protocol
    _, *columns = trial_columns(protocol)

    def rows(people: list[Person]) -> Iterator[tuple[Person, Row]]:
        by_name = {person.participant.pseudonym: person for person in people}
        frame = trials_table(protocol, {name: person.run for name, person in by_name.items()})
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

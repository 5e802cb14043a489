"""One table from the layouts of several versions of a protocol."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import TypeVar

from experiments.models import Participant, Version
from experiments.privacy.blinding import is_blind
from experiments.protocol.columns import distinct
from experiments.spreadsheets.columns import Column

from . import answers, people, trials
from .selection import Selection
from .value_labels import shared_labels, with_own_labels
from .variables import Layout, Person, Row, standing

T = TypeVar("T")
LAYOUTS: dict[str, Callable[[Version], Layout]] = {
    "participants": people.participants,
    "answers": answers.answers,
    "trials": trials.trials,
    "wide": people.wide,
}


def layout_of(table: str, version: Version, with_ids: bool) -> Layout:
    """The table's own columns, after those that say who the person is and where they stand."""
    own, fields = LAYOUTS[table](version), list(standing(version, with_ids))
    if not own.columns:
        return own

    def rows(batch: list[Person]) -> Iterator[tuple[Person, Row]]:
        opening = {person.participant.id: [field.read(person) for field in fields] for person in batch}
        return ((person, opening[person.participant.id] + row) for person, row in own.rows(batch))

    return Layout(distinct([*(field.column for field in fields), *own.columns]), rows)


def layouts_of(table: str, versions: list[Version], with_ids: bool) -> dict[Version, Layout]:
    layouts = {version: layout_of(table, version, with_ids) for version in versions}
    return layouts | with_own_labels(_taken(layouts))


def _taken(by_version: dict[Version, T]) -> dict[Version, T]:
    """A version that nobody has taken yet has no say in how answers are labelled, unless it is alone."""
    return {version: each for version, each in by_version.items() if vars(version).get("is_taken")} or by_version


@dataclass(frozen=True)
class Assembly:
    """Columns of the same name are one column, which is blank for people whose version lacks it."""

    columns: list[Column]
    layouts: dict[int, Layout]

    @classmethod
    def of(cls, table: str, selection: Selection) -> "Assembly":
        versions = selection.versions()
        layouts = layouts_of(table, versions, selection.with_ids)
        forms: dict[str, dict[Version, Column]] = {}
        for version, layout in layouts.items():
            for column in layout.columns:
                forms.setdefault(column.name, {})[version] = column
        columns = {name: _merged(by_version) for name, by_version in forms.items()}
        # A blind study shows each person's status, but hides their scores.
        if table == "participants" and not selection.early_look and is_blind(selection.study, selection.data):
            scores = {name.rstrip("_") for version in versions for name in version.protocol.derived}
            scores |= {f"{name}.earned" for version in versions for name in version.protocol.incentives}
            hidden = {name for name, each in columns.items() if each.kind == "number" and name.rstrip("_") in scores}
            columns = {name: each for name, each in columns.items() if name not in hidden}
        return cls(list(columns.values()), {version.pk: layout for version, layout in layouts.items()})

    def rows(self, participants: Iterable[Participant]) -> Iterator[Row]:
        """In order of arrival, with a number of queries that doesn't depend on how many people there are."""
        by_version: dict[int, list[Person]] = {}
        for participant in sorted(participants, key=attrgetter("pk")):
            by_version.setdefault(participant.version_id, []).append(Person(participant, participant.run))
        made = [self._aligned(self.layouts[version], batch) for version, batch in by_version.items()]
        return map(itemgetter(1), heapq.merge(*made, key=lambda pair: pair[0].participant.pk))

    def _aligned(self, layout: Layout, batch: list[Person]) -> Iterable[tuple[Person, Row]]:
        own = {column.name: index for index, column in enumerate(layout.columns)}
        places = [own.get(column.name) for column in self.columns]
        if places == list(own.values()):
            return layout.rows(batch)
        return ((who, [None if place is None else row[place] for place in places]) for who, row in layout.rows(batch))


def _merged(by_version: dict[Version, Column]) -> Column:
    """From its forms, newest first."""
    forms, answered = list(by_version.values()), _taken(by_version)
    if len(forms) == 1:
        return forms[0]
    kinds, newest = {each.kind for each in forms}, next(iter(answered.values()))
    others = [str(version.number) for version, each in reversed(answered.items()) if each.label != newest.label]
    return replace(
        newest,
        label=f"{newest.label} [worded differently in version {', '.join(others)}]" if others else newest.label,
        kind=newest.kind if len(kinds) == 1 else "number" if kinds == {"integer", "number"} else "text",
        value_labels=shared_labels(list(answered.values())),
        free_text=any(each.free_text for each in forms),
    )

"""The two tables with a row per person. Both read `Participant.values`, never the log of responses."""

from collections.abc import Callable, Iterator
from typing import Any

from experiments.models import Flag, Incident, Version
from experiments.protocol.columns import SKIPPED, Variable, as_cell, kind_of, value_column, with_items
from experiments.protocol.flow import Loop, Screen
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.schema import Protocol
from experiments.spreadsheets.columns import Column

from . import bonuses, demographics, earlier_waves
from .variables import Field, Layout, Person, Row, options_key, shuffled_questions, stored

FLAGS = Column("flags", f"Signs of careless answering, joined by {LIST_SEPARATOR}. A flag excludes nobody")
EVIDENCE = Column("flag_evidence", "Each flag's name, followed by the reason that it was raised")
# With `status` and `excluded`, these give every count on the Overview and Monitor tabs.
OUTCOMES = (
    stored("erased", "Whether their answers were deleted, by the team or at their own wish", "boolean"),
    stored("last_screen", "The screen that they are on, or left the study on", at="screen"),
)
ERRORS = Column("input_errors", f"Each question that was sent back and why, as age:blank, joined by {LIST_SEPARATOR}")


def participants(version: Version) -> Layout:
    return _layout(version, list(_summary(version)))


def wide(version: Version) -> Layout:
    protocol = version.protocol
    fields = [*_summary(version), Field(SKIPPED, _skipped)]
    for name, item in with_items(protocol, [*protocol.asked, *filter(protocol.loop_of, protocol.derived)]):
        fields.append(Field(value_column(protocol, name, item), _reader(protocol, name, item)))
    return _with_earlier_waves(version, _layout(version, fields))


def _with_earlier_waves(version: Version, own: Layout) -> Layout:
    if not (columns := earlier_waves.columns(version.study)):
        return own

    def rows(people: list[Person]) -> Iterator[tuple[Person, Row]]:
        earlier = earlier_waves.cells(version.study, people, columns)
        return ((person, row + earlier[person.participant.pk]) for person, row in own.rows(people))

    return Layout([*own.columns, *columns], rows)


def _layout(version: Version, fields: list[Field]) -> Layout:
    """The fields, among the flags, bonuses, demographics and input errors, which each take a query per batch."""
    protocol, names = version.protocol, demographics.names_of(version.study_id)
    readers = [field.read for field in fields]

    def rows(people: list[Person]) -> Iterator[tuple[Person, Row]]:
        flags: dict[int, dict[str, str]] = {}
        raised = Flag.objects.filter(participant__in=[person.participant.pk for person in people])
        for key, name, evidence in raised.order_by("name").values_list("participant", "name", "evidence"):
            flags.setdefault(key, {})[name] = f"{name}: {evidence}"
        money = bonuses.cells(people) if protocol.incentives else {}
        traits = demographics.cells(people, names) if names else {}
        errors = _input_errors(people)
        for person in people:
            key = person.participant.pk
            flagged = [LIST_SEPARATOR.join(flags[key]), " ".join(flags[key].values())] if key in flags else [None, None]
            row = [*flagged, *[read(person) for read in readers], *money.get(key, ()), *traits.get(key, ())]
            yield person, [*row, *[field.read(person) for field in OUTCOMES], errors.get(key)]

    columns = [FLAGS, EVIDENCE, *(field.column for field in fields), *(bonuses.COLUMNS if protocol.incentives else ())]
    return Layout([*columns, *demographics.columns(names), *(field.column for field in OUTCOMES), ERRORS], rows)


def _input_errors(people: list[Person]) -> dict[int, str]:
    found: dict[int, list[str]] = {}
    incidents = Incident.objects.filter(participant__in=[person.participant.pk for person in people])
    for key, *error in incidents.values_list("participant", "question", "code").distinct().order_by("question", "code"):
        found.setdefault(key, []).append(":".join(error))
    return {key: LIST_SEPARATOR.join(errors) for key, errors in found.items()}


def _summary(version: Version) -> Iterator[Field]:
    protocol = version.protocol
    yield Field(Column("protocol_hash", "The fingerprint (SHA-256) of that protocol version"), lambda _: version.hash)
    yield stored("ending", "The ending that was reached", allowed=protocol.endings)
    yield stored("started_at", "When the person consented", "time")
    yield stored("ended_at", "When they reached an ending", "time")
    yield stored("updated_at", "When their record last changed", "time")
    yield Field(Column("duration_s", "Seconds from consent to the end. Blank if imported", "number"), _duration)
    yield stored("cell", "The combination of factor levels that was assigned")
    if protocol.translations or not protocol.spoken().is_english:
        label = "The language that the study was shown in. Blank if imported"
        yield Field(Variable("shown_language", label, allowed=", ".join(protocol.languages)), _language)
    for name, levels in protocol.factors.items():
        yield _factor(name, levels)
    yield from _orders(protocol)
    for name in protocol.derived:
        if not protocol.loop_of(name):
            yield Field(value_column(protocol, name), _reader(protocol, name, ""))
    yield from (bonuses.computed(name, each) for name, each in protocol.incentives.items() if each.formulas)


def _duration(person: Person) -> float | None:
    row = person.participant
    if row.ended_at is None or row.kind == row.Kind.IMPORTED:
        return None
    return round((row.ended_at - row.started_at).total_seconds(), 3)


def _language(person: Person) -> str | None:
    return None if person.participant.kind == person.participant.Kind.IMPORTED else person.run.spoken.code


def _factor(name: str, levels: list[Any]) -> Field:
    column = Variable(name, "The level assigned", kind_of(levels), allowed=", ".join(map(str, levels)))
    return Field(column, lambda person: person.run.factors.get(name))


def _orders(protocol: Protocol) -> Iterator[Field]:
    for placed in protocol.placements:
        if isinstance(node := placed.node, Screen):
            yield from (_order(each.name, options_key(each), "Options") for each in shuffled_questions([node]))
        elif isinstance(node, Loop):
            yield _order(node.name, node.name, "Items")
        elif node.is_reordered:
            yield _order(node.name, node.name, "Screens")


def _order(name: str, key: str, what: str) -> Field:
    title = f"order.{key}"
    label = f"{what} of {name} in the order drawn for the person, joined by {LIST_SEPARATOR}"
    return Field(Column(title, label), lambda person: as_cell(person.run.orders.get(key)) or None)


def _reader(protocol: Protocol, name: str, item: str) -> Callable[[Person], Any]:
    if name in protocol.scores:
        # A formula may have a value without any answer, which would be made up for someone who was erased.
        return lambda person: None if person.participant.erased else as_cell(person.run.value(name, item))
    if item:
        return lambda person: as_cell(person.run.values.get(name, {}).get(item))
    return lambda person: as_cell(person.run.values.get(name))


def _skipped(person: Person) -> str | None:
    names: list[str] = []
    for name in person.run.protocol.asked:
        if (value := person.run.values.get(name, "")) is None:
            names += [name] if person.run.has_skipped(name) else []
        elif type(value) is dict and None in value.values():
            names += sorted(f"{name}.{item}" for item in value if person.run.has_skipped(name, item))
    return LIST_SEPARATOR.join(names) or None

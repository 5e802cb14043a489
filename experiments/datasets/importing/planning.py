"""From a file to a Plan: who is in it, and who of them is new. Nothing here writes."""

import hmac
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from experiments.errors import CredenceError
from experiments.models import Participant, Study
from experiments.protocol.schema import CONSENT, KEEP_DATA, Protocol
from experiments.spreadsheets import CellErrors, Table, listed, name_key, read_table

from .codings import codings_of
from .joining import Widened
from .long import layout_of, widen
from .mapping import ColumnMap
from .matching import Matches, check_map, expected_names, match_columns
from .plan import Person, Plan
from .qualtrics import as_survey
from .records import Reason, Record, Skipped, WideReader
from .rows import plain_id, rows_named
from .runs import replay
from .survey import Survey

MAX_PEOPLE = 25_000
NO_ID = "answers-"
"""Starts the key of someone who is known only by what they answered."""


def read_survey(protocol: Protocol, data: bytes, filename: str, column_map: ColumnMap | None = None) -> Survey:
    check_map(protocol, column_map := column_map or ColumnMap())
    table = as_survey(read_table(data, filename, expected_names(protocol, column_map), skip_totals=True))
    if not table.rows:
        raise CredenceError(f"{filename} has no rows below its header.")
    return table.with_factors(protocol.cells)


def plan_import(study: Study, data: bytes, filename: str, column_map: ColumnMap | None = None) -> Plan:
    """Raises CredenceError if anything in the file or the map is wrong."""
    return plan_table(study, read_survey(study.protocol, data, filename, column_map), column_map or ColumnMap())


def plan_table(study: Study, table: Survey, column_map: ColumnMap) -> Plan:
    assert study.version
    protocol, filename = study.protocol, table.filename
    check_map(protocol, column_map)
    layout = layout_of(table, protocol, column_map)
    table, column_map = widen(table, protocol, column_map, layout)
    column_map = column_map.model_copy(update={"timezone": column_map.timezone or table.zone})
    matches = match_columns(table, protocol, column_map)
    arranged_by = {name_key(name) for name in (layout.item, layout.position) if name}
    matches.ignored = [name for name in matches.ignored if name_key(name) not in arranged_by]
    if len(table.rows) > MAX_PEOPLE:
        raise CredenceError(f"{filename} has {len(table.rows):,} people. Import at most {MAX_PEOPLE:,} at a time.")
    notes = []
    if isinstance(table, Widened):
        table.require_agreement([*matches.columns.values(), *matches.facts.values()])
        notes = table.notes
    reading = WideReader(table, matches, protocol, column_map).read()
    people, copies = _people(study, reading.records, column_map.batch, filename)
    notes = notes + reading.notes + _notes(table, matches, protocol, people)
    codings, skipped = codings_of(protocol, matches, reading.records), reading.skipped + copies
    plan = Plan(study, study.version, filename, matches, people, skipped, notes, codings, column_map.batch)
    return without_known(plan)


def _people(study: Study, records: list[Record], batch: str, filename: str) -> tuple[list[Person], list[Skipped]]:
    people: list[Person] = []
    copies, problems = [], []
    first: dict[str | tuple[str, ...], Person] = {}
    alike: Counter[str] = Counter()
    for record in records:
        run, submissions = replay(study.protocol, record)
        answers = _fingerprint(run.values)
        # Two people can give the same answers, so each counts those before them.
        answers_key = _answers_key(study, batch, answers, alike[answers])
        key = _digest(study, batch, record.id) if record.id else answers_key
        person = Person(record, run, submissions, key, answers_key)
        earlier = first.setdefault(record.id or tuple(record.row.cells), person)
        if earlier is person or not (record.id or run.values):
            people.append(person)
            alike[answers] += 1
        elif not record.id:
            problems.append(
                f"rows {earlier.row} and {person.row} are the same in every cell and have no ID. "
                "Delete one, or add a column `id` if they are two people"
            )
        elif _fingerprint(earlier.run.values) == answers and earlier.run.factors == run.factors:
            copies.append(Skipped(person.row, Reason.DUPLICATE, f"of row {earlier.row}"))
        else:
            problems.append(
                f"rows {earlier.row} and {person.row} have the same ID but different answers. "
                "Delete one, name a column that tells them apart as the map's `id`, or describe the rows under `long`"
            )
    if problems:
        raise CellErrors(filename, problems)
    return people, copies


def without_known(plan: Plan) -> Plan:
    """Skips whoever the study holds by now."""
    study = plan.study
    stored = study.participants.filter(kind=Participant.Kind.IMPORTED)
    known = {
        row.import_key: row
        for row in stored.only("import_key", "pseudonym", "values", "factors", "ending", "erased", "study")
    }
    # The study's own export names people by pseudonym.
    pseudonyms = set(study.participants.values_list("pseudonym", flat=True))
    unnamed = any(not person.record.id for person in plan.people)
    named = Counter(_fingerprint(row.values) for key, row in known.items() if unnamed and not key.startswith(NO_ID))
    # An archive holds no IDs, so people restored from one are known only by their answers.
    restored = Counter(map(_fingerprint, stored.filter(import_key="").values_list("values", flat=True)))
    new, skipped = [], list(plan.skipped)
    for person in plan.people:
        earlier = known.get(person.key) or known.get(person.answers_key)
        if earlier and not earlier.erased and (change := _difference(earlier, person)):
            skipped.append(Skipped(person.row, Reason.CHANGED, f"{earlier.pseudonym}: {change}"))
        elif earlier or person.record.id in pseudonyms:
            skipped.append(Skipped(person.row, Reason.KNOWN))
        elif restored and restored[answers := _fingerprint(person.run.values)]:
            restored[answers] -= 1
            skipped.append(Skipped(person.row, Reason.KNOWN))
        elif not person.record.id and named[answers := _fingerprint(person.run.values)]:
            named[answers] -= 1
            skipped.append(Skipped(person.row, Reason.KNOWN))
        else:
            new.append(person)
    _check_not_edited(plan, new, {key for key in known if key.startswith(NO_ID)})
    return replace(plan, people=new, skipped=sorted(skipped, key=lambda each: each.row))


def _check_not_edited(plan: Plan, new: list[Person], unnamed: set[str]) -> None:
    """With no ID, a corrected row looks like a new person, while the person that it was goes missing."""
    here = {person.answers_key for person in plan.people}
    if new and unnamed & here and unnamed - here:
        raise CredenceError(
            f"{plan.filename} holds some but not all of the people who were imported without an ID, so these could "
            f"be new people or corrections: {rows_named([person.row for person in new])}. If they are new, import "
            "them from a file of their own."
        )


def _answers(values: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, stored in values.items():
        for item, value in stored.items() if isinstance(stored, dict) else [("", stored)]:
            if value is not None and name not in (CONSENT, KEEP_DATA):
                flat[f"{name}_{item}" if item else name] = value
    return flat


def _fingerprint(values: dict[str, Any]) -> str:
    """Of values, not text, so that saving the file another way changes nothing."""
    return json.dumps(_answers(values), sort_keys=True)


def _difference(earlier: Participant, person: Person) -> str:
    if person.record.withdrew:
        return "has withdrawn since; erase them"
    old, new = _answers(earlier.values) | earlier.factors, _answers(person.run.values) | person.run.factors
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    if not changed and person.run.ending and not earlier.ending:
        return "has finished since"
    return listed(changed, 1)


def keys_of(study: Study, ids: Iterable[str]) -> list[str]:
    """The keys that people imported under these IDs have, in whichever batch."""
    imports = study.audit_log.filter(action="responses.imported").values_list("details", flat=True)
    batches = {details.get("batch", "") for details in imports}
    return [_digest(study, batch, plain_id(each)) for each in ids for batch in batches]


def _digest(study: Study, *parts: Any) -> str:
    return hmac.new(study.salt.encode(), json.dumps(parts).encode(), "sha256").hexdigest()


def _answers_key(study: Study, batch: str, answers: str, repeat: int) -> str:
    return (NO_ID + _digest(study, batch, answers, repeat))[:64]


def _notes(table: Table, matches: Matches, protocol: Protocol, people: list[Person]) -> list[str]:
    notes, matched = [], {target.name for target in matches.columns}
    if blanks := sum(value is None for each in people for one in each.submissions for value, _ in one.answers.values()):
        notes.append(f"Missing answers in the file: {blanks:,}.")
    absent = [target for target in matches.absent if target.name not in (CONSENT, KEEP_DATA)]
    if names := dict.fromkeys(f"{name}_{item}" if name in matched else name for name, item in absent):
        notes.append(f"No column for: {listed(names)}.")
    checks = [screen for screen in protocol.screens.values() if screen.check]
    if unchecked := [screen.name for screen in checks if not any(part.name in matched for part in screen.parts)]:
        notes.append(f"Nobody is excluded by a check that the file lacks: {listed(unchecked)}.")
    if CONSENT not in matched:
        notes.append("There is no consent column, so everyone is taken to have consented.")
    if unknown := [name for name, levels in protocol.factors.items() if name not in matched and len(levels) > 1]:
        notes.append(f"Cells are unknown, with no column for: {listed(unknown)}.")
    for name, loop in protocol.loops.items():
        if loop.reverse_if and unknown and name not in matched:
            notes.append(f"Unless a factor gives it, the order of each person's {name} is taken to be as listed.")
    if unnamed := [person.row for person in people if not person.record.id]:
        who = rows_named(unnamed) if "id" in matches.facts else "any row"
        notes.append(f"There is no ID for {who}, so a later import will know these people only by their answers.")
    if table.short_rows:
        notes.append(f"Shorter than the header, so the last cells count as blank: {rows_named([*table.short_rows])}.")
    if table.totals_row:
        notes.append(f"Row {table.totals_row} is left out, since it holds the totals of the rows above it.")
    if matches.ignored:
        notes.append(f"Columns not stored: {listed(matches.ignored, 20) or 'one with no name'}.")
    return notes

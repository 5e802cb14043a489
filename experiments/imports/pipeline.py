"""From a file to a preview: who is in it, and who of them is new. Nothing here writes."""

from collections import Counter
from functools import partial

from experiments.errors import CredenceError
from experiments.jobs import Progress
from experiments.models import Study
from experiments.privacy.import_keys import key_of
from experiments.protocol.schema import CONSENT, KEEP_DATA, Protocol
from experiments.spreadsheets import CellErrors, Sheet, listed, name_key, read_table, rows_named

from .codings import codings_of
from .column_map import ColumnMap
from .column_matches import Matches, check_map, expected_names, match_columns
from .copied_questions import answered_once, copies_in
from .downloads import in_protocol_terms
from .joined_rows import Widened
from .known_people import answers_key, fingerprint, previewed
from .long_format import layout_of, widen
from .pairings import check_wording, pairings_of
from .preview import ImportedPerson, ImportPreview
from .qualtrics import as_survey
from .records import Reason, Record, Skipped, WideReader
from .requirements import check_columns, check_values
from .returners import joined
from .runs import replay
from .survey import Survey

MAX_PEOPLE = 25_000
RESPONSE_IDS = {name_key("ResponseId"), name_key("participant.code")}


def quietly(share: float, doing: str) -> None:
    """For callers who show no progress."""


def read_survey(
    protocol: Protocol, data: bytes, filename: str, column_map: ColumnMap | None = None, for_map: bool = False
) -> Survey:
    """`for_map` says that a map is about to be written for the file."""
    check_map(protocol, column_map := column_map or ColumnMap())
    # A map that names columns speaks of the file as it is.
    is_mapped = for_map or column_map.columns
    translate = partial(in_protocol_terms, protocol) if protocol.qualtrics and not is_mapped else None
    table = as_survey(read_table(data, filename, expected_names(protocol, column_map), skip_totals=True), translate)
    if not table.rows:
        raise CredenceError(f"{filename} has no rows below its header.")
    return table.with_factors(protocol.cells)


def preview_table(study: Study, table: Survey, column_map: ColumnMap, progress: Progress = quietly) -> ImportPreview:
    assert study.version
    progress(0.1, "matching the columns")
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
    check_columns(table, protocol, column_map, matches)
    notes = table.remarks + check_wording(table, protocol, matches, column_map)
    if isinstance(table, Widened):
        table.require_agreement([*matches.columns.values(), *matches.facts.values()])
        notes += table.notes
    progress(0.2, "checking the answers")
    reading = WideReader(table, matches, protocol, column_map).read()
    if table.exact_names and (copies_of_questions := copies_in(protocol)):
        for record in reading.records:
            record.answers = answered_once(protocol, copies_of_questions, record)
    records, strangers = joined(study, reading.records, column_map.batch, filename)
    if any(record.withdrew for record in records) and study.other_waves():
        notes.append("Whoever withdrew is erased from every wave. Undoing the import doesn't bring their answers back.")
    people, copies = _people(study, records, column_map.batch, filename, progress)
    check_values(filename, matches, [person.run for person in people])
    notes = notes + reading.notes + _notes(table, matches, protocol, people)
    codings, skipped = codings_of(protocol, matches, reading.records), reading.skipped + strangers + copies
    pairings = pairings_of(table, protocol, matches)
    batch, by_response = column_map.batch, any(name_key(name) in RESPONSE_IDS for name in table.header)
    return previewed(
        ImportPreview(
            study, study.version, filename, matches, people, skipped, notes, codings, pairings, batch, by_response
        )
    )


def _people(
    study: Study, records: list[Record], batch: str, filename: str, progress: Progress
) -> tuple[list[ImportedPerson], list[Skipped]]:
    people: list[ImportedPerson] = []
    copies, problems = [], []
    first: dict[str | tuple[str, ...], ImportedPerson] = {}
    alike: Counter[str] = Counter()
    for number, record in enumerate(records):
        progress(0.3 + 0.3 * number / len(records), "applying the protocol's rules")
        run, submissions = replay(study.protocol, record)
        answers = fingerprint(run.values)
        # Two people can give the same answers, so each counts those before them.
        unnamed = answers_key(study, batch, answers, alike[answers])
        key = key_of(study, batch, record.id) if record.id else unnamed
        person = ImportedPerson(record, run, submissions, key, unnamed)
        earlier = first.setdefault(record.id or tuple(record.row.cells), person)
        if earlier is person or not (record.id or run.values):
            people.append(person)
            alike[answers] += 1
        elif not record.id:
            problems.append(
                f"rows {earlier.row} and {person.row} are the same in every cell and have no ID. "
                "Delete one, or add a column `id` if they are two people"
            )
        elif fingerprint(earlier.run.values) == answers and earlier.run.factors == run.factors:
            copies.append(Skipped(person.row, Reason.DUPLICATE, f"of row {earlier.row}"))
        else:
            problems.append(
                f"rows {earlier.row} and {person.row} have the same ID but different answers. "
                "Delete one, name a column that tells them apart as the map's `id`, or describe the rows under `long`"
            )
    if problems:
        raise CellErrors(filename, problems)
    return people, copies


def _notes(table: Sheet, matches: Matches, protocol: Protocol, people: list[ImportedPerson]) -> list[str]:
    notes, matched = [], matches.names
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
            notes.append(f"Credence assumes the listed order of {name}, unless a factor gives the order.")
    if unnamed := [person.row for person in people if not person.record.id]:
        who = rows_named(unnamed) if "id" in matches.facts else "any row"
        notes.append(f"There is no ID for {who}, so a later import will know these people only by their answers.")
    if table.short_rows:
        notes.append(f"Shorter than the header, so the last cells count as blank: {rows_named([*table.short_rows])}.")
    if len(table.header) > 2 and (lone := [row.number for row in table.rows if row.is_lone]):
        notes.append(f"Only one cell is filled in {rows_named(lone)}. Check that each such row is a person.")
    if table.totals_row:
        notes.append(f"Row {table.totals_row} is left out, since it holds the totals of the rows above it.")
    if matches.ignored:
        notes.append(f"Columns not stored: {listed(matches.ignored, 20) or 'one with no name'}.")
    return notes

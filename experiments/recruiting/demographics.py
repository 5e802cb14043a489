"""Prolific's demographic export: statuses for the review queue, and demographics for the tables."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Demographics, Listing, Participant, Study
from experiments.spreadsheets import CellErrors, Sheet, is_missing, name_key, quoted, read_table
from experiments.spreadsheets.limits import RECRUITER_EXPORT

from . import listings, submissions
from .client import status_name
from .prolific import REAL_ID
from .submissions import ABANDONED, AWAITING, STATUSES, UNDER_WAY, Reported

MAX_BYTES = RECRUITER_EXPORT.size
MAX_COLUMNS = 100
SUBMISSION, PERSON, STATUS, CODE = "Submission id", "Participant id", "Status", "Completion code"
# These describe the submission, and could tie the answers to a person again once IDs are removed.
TIMES = ("Custom study tncs accepted at", "Started at", "Completed at", "Reviewed at", "Archived at", "Time taken")
BOOKKEEPING = {name_key(name) for name in (SUBMISSION, PERSON, STATUS, CODE, *TIMES)}
ADDRESS_NAME = re.compile(r"(?i)(?<![a-z])ip(?:v\d|addr\w*)?(?![a-z])")
IDENTIFYING = re.compile(r"(?i)[0-9a-f]{24}|\b(?:\d{1,3}\.){3}\d{1,3}\b|(?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}")
REVOKED, EXPIRED = "CONSENT_REVOKED", "DATA_EXPIRED"
REVOKED_FLAG = "consent_revoked"
# The usual order of a submission's statuses. A rejection can be turned into a return, and either into an approval.
COURSE = ("unknown", *UNDER_WAY, "timed_out", AWAITING, "rejected", "returned", "screened_out", "partially_approved")


@dataclass(frozen=True)
class Entry:
    reported: Reported
    values: dict[str, str]
    is_revoked: bool
    times: list[datetime] = field(default_factory=list, compare=False)


class Stored(NamedTuple):
    matched: int
    """Rows that found their participant."""
    overruled: int
    """Rows whose status or value was ignored in favour of the stored one."""


def read_export(data: bytes, filename: str) -> list[Entry]:
    table = read_table(data, filename, [SUBMISSION, PERSON, STATUS], RECRUITER_EXPORT)
    if len(table.header) > MAX_COLUMNS:
        raise CredenceError(f"{filename} has over {MAX_COLUMNS} columns. Is it Prolific's demographic export?")
    ids, status_at, code_at = [table.index(SUBMISSION), table.index(PERSON)], table.index(STATUS), table.find(CODE)
    entries: dict[str, Entry] = {}
    columns, faults = _demographic_columns(table), []
    times_at = [index for name in TIMES[:-1] if (index := table.find(name)) is not None]
    for row in table.rows:
        submission_id, person_id = (row.cells[index].lower() for index in ids)
        faults += [
            f"{table.place(row, index)}: not an ID of 24 letters and digits. Use the file as Prolific made it"
            for index in ids
            if not REAL_ID.fullmatch(row.cells[index].lower())
        ]
        if (status := status_name(row.cells[status_at] or "?")) not in STATUSES:
            faults.append(f"{table.place(row, status_at)}: {quoted(row.cells[status_at])} is no status of Prolific's")
        cells = {name: row.cells[index].replace("\0", "") for name, index in columns.items()}
        markers = {name: cell.upper() for name, cell in cells.items() if cell.upper() in (REVOKED, EXPIRED)}
        values = {name: cell for name, cell in cells.items() if name not in markers and not is_missing(cell)}
        code = "" if code_at is None or is_missing(row.cells[code_at]) else row.cells[code_at]
        is_revoked = REVOKED in markers.values()
        reported, times = Reported(submission_id, person_id, status, code), _times(row.cells[at] for at in times_at)
        entry = Entry(reported, {} if is_revoked else values, is_revoked, times)
        if entries.setdefault(submission_id, entry) != entry:
            faults.append(f"row {row.number}: its submission is in an earlier row too, with other values")
    if faults:
        raise CellErrors(filename, faults)
    return list(entries.values())


def _demographic_columns(table: Sheet) -> dict[str, int]:
    """A column of IDs or IP addresses is left out under any name."""
    return {
        re.sub(r"\W+", "_", name.casefold()).strip("_")[:60]: table.index(name)
        for index, name in enumerate(table.header)
        if name and name_key(name) not in BOOKKEEPING and not ADDRESS_NAME.search(name)
        if not any(map(IDENTIFYING.search, set(table.cells(index))))
    }


def _times(cells: Iterable[str]) -> list[datetime]:
    """Only those still in Prolific's own form. A file without any never counts as the newer one."""
    found = []
    for cell in cells:
        with suppress(ValueError):
            time = datetime.fromisoformat(cell)
            found.append(time if time.tzinfo else time.replace(tzinfo=UTC))
    return found


@transaction.atomic
def store_export(study: Study, entries: list[Entry], *, by: Any = None) -> Stored:
    """Adds to what is known. A file overwrites stored values only if it holds a later time than any before."""
    study.lock()  # Otherwise two uploads could each miss the other's news.
    known = dict(study.submissions.values_list("remote_id", "status"))
    if not _is_ours(study, [entry.reported for entry in entries], known):
        raise CredenceError(
            "Neither the submission IDs nor the completion codes in that file show that it belongs to this study. "
            "Is it another study's export?"
        )
    listing = Listing.objects.get_or_create(study=study)[0]
    latest = max((time for entry in entries for time in entry.times), default=None)
    is_newer = bool(latest and listing.known_until and latest > listing.known_until)
    rows = [_updated(entry.reported, known.get(entry.reported.submission_id), is_newer) for entry in entries]
    matches = submissions.reconcile(study, rows)
    overruled = {row.submission_id for row, entry in zip(rows, entries, strict=True) if row != entry.reported}
    overruled |= _store_values(study, listing, entries, matches, is_newer)
    listing.known_until = max(filter(None, [latest, listing.known_until]), default=None)
    listing.save(update_fields=["demographic_names", "known_until"])
    study.audit("prolific.export_uploaded", by, rows=len(entries), matched=len(matches))
    listings.sync_soon(study)
    return Stored(len(matches), len(overruled))


def _is_ours(study: Study, rows: list[Reported], known: dict[str, str]) -> bool:
    """People take several of a lab's studies, so a person's ID alone proves little."""
    brought = set(study.identities.values_list("person_id", "submission_id"))
    if any((row.person_id, row.submission_id) in brought or row.submission_id in known for row in rows):
        return True
    without = {person_id for person_id, submission_id in brought if not REAL_ID.fullmatch(submission_id)}
    submitted = [row for row in rows if row.status not in (*UNDER_WAY, *ABANDONED)] or rows
    if 2 * sum(row.person_id in without for row in submitted) <= len(submitted):
        return False
    if codes := {row.code.upper() for row in submitted} - {"", "NOCODE"}:
        return any(code.upper() in codes for code in study.codes.values_list("code", flat=True))
    return len(without) == len(brought)


def _updated(row: Reported, before: str | None, is_newer: bool) -> Reported:
    """An approval is final. Any other status goes backwards only by a newer file."""
    if before is None or before == row.status:
        return row
    is_onward = row.status == "approved" or before not in COURSE or COURSE.index(row.status) > COURSE.index(before)
    if before != "approved" and (is_onward or (is_newer and row.status != "unknown")):
        return row
    return row._replace(status=before, code="")


def _store_values(
    study: Study, listing: Listing, entries: list[Entry], matches: dict[str, int], is_newer: bool
) -> set[str]:
    """Returns the submissions whose stored values were kept over the file's. A revoked consent is permanent."""
    # Locked, since a withdrawal at this moment would otherwise leave its demographics behind.
    people = study.participants.filter(kind=Participant.Kind.LIVE, erased=False).select_for_update(no_key=True)
    kept = set(people.values_list("pk", flat=True))
    found = {key: entry for entry in entries if (key := matches.get(entry.reported.submission_id, 0)) in kept}
    evidence = "Prolific withholds their demographics. Decide whether their answers may still be used."
    submissions.flag([key for key, entry in found.items() if entry.is_revoked], REVOKED_FLAG, evidence)
    revoked = set(study.participants.filter(flags__name=REVOKED_FLAG).values_list("pk", flat=True))
    stored = dict(Demographics.objects.filter(participant__study=study).values_list("participant", "values"))
    records, overruled = [], set()
    for key, entry in found.items():
        before = stored.get(key, {})
        values = {} if key in revoked else before | entry.values if is_newer else entry.values | before
        if not entry.values.items() <= values.items():
            overruled.add(entry.reported.submission_id)
        if values != before:
            records.append(Demographics(participant_id=key, values=values))
    Demographics.objects.bulk_create(
        records, 500, update_conflicts=True, unique_fields=["participant"], update_fields=["values"]
    )
    Participant.objects.filter(pk__in=[each.pk for each in records]).update(updated_at=timezone.now())
    names = [*listing.demographic_names, *(name for each in records for name in each.values)]
    listing.demographic_names = list(dict.fromkeys(names))
    return overruled

"""Prolific's demographic export: statuses for the review queue, and demographics for the tables."""

import re
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Demographics, Listing, Participant, Study
from experiments.spreadsheets import CellErrors, Table, is_missing, name_key, quoted, read_table
from experiments.spreadsheets.limits import RECRUITER_EXPORT

from . import submissions
from .client import status_name
from .prolific import REAL_ID
from .submissions import ABANDONED, AWAITING, REVIEWED, STATUSES, Reported

MAX_BYTES = RECRUITER_EXPORT.size
MAX_COLUMNS = 100
SUBMISSION, PERSON, STATUS, CODE = "Submission id", "Participant id", "Status", "Completion code"
# These describe the submission, and could tie the answers to a person again once IDs are removed.
TIMES = ("Custom study tncs accepted at", "Started at", "Completed at", "Reviewed at", "Archived at", "Time taken")
BOOKKEEPING = {name_key(name) for name in (SUBMISSION, PERSON, STATUS, CODE, *TIMES)}
ADDRESS_NAME = re.compile(r"(?i)(?<![a-z])ip(?:v\d|addr\w*)?(?![a-z])")
IDENTIFYING = re.compile(r"(?i)[0-9a-f]{24}|\b(?:\d{1,3}\.){3}\d{1,3}\b|(?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}")
REVOKED, EXPIRED = "CONSENT_REVOKED", "DATA_EXPIRED"


@dataclass(frozen=True)
class Entry:
    reported: Reported
    values: dict[str, str]
    is_revoked: bool


def read_export(data: bytes, filename: str) -> list[Entry]:
    table = read_table(data, filename, [SUBMISSION, PERSON, STATUS], RECRUITER_EXPORT)
    if len(table.header) > MAX_COLUMNS:
        raise CredenceError(f"{filename} has over {MAX_COLUMNS} columns. Is it Prolific's demographic export?")
    ids, status_at, code_at = [table.index(SUBMISSION), table.index(PERSON)], table.index(STATUS), table.find(CODE)
    entries: dict[str, Entry] = {}
    columns, faults = _demographic_columns(table), []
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
        entry = Entry(Reported(submission_id, person_id, status, code), {} if is_revoked else values, is_revoked)
        if entries.setdefault(submission_id, entry) != entry:
            faults.append(f"row {row.number}: its submission is in an earlier row too, with other values")
    if faults:
        raise CellErrors(filename, faults)
    return list(entries.values())


def _demographic_columns(table: Table) -> dict[str, int]:
    """A column of IDs or IP addresses is left out under any name."""
    return {
        re.sub(r"\W+", "_", name.casefold()).strip("_")[:60]: table.index(name)
        for index, name in enumerate(table.header)
        if name and name_key(name) not in BOOKKEEPING and not ADDRESS_NAME.search(name)
        if not any(map(IDENTIFYING.search, set(table.cells(index))))
    }


def _maturity(status: str) -> int:
    return 3 if status in REVIEWED or status == "returned" else int(status in (AWAITING, *ABANDONED))


@transaction.atomic
def store_export(study: Study, entries: list[Entry], *, by: Any = None) -> int:
    """Returns how many rows found their participant."""
    known, rows = dict(study.submissions.values_list("remote_id", "status")), []
    for row in (entry.reported for entry in entries):
        before = known.get(row.submission_id, "")
        # An old download must not undo what has happened since.
        rows.append(row._replace(status=before) if _maturity(before) > _maturity(row.status) else row)
    matches = submissions.reconcile(study, rows)
    # People take several of a lab's studies, so a person's ID proves nothing if they came with another submission's.
    brought = study.identities.filter(pk__in=matches.values()).values_list("submission_id", flat=True)
    if not any(each in matches or not REAL_ID.fullmatch(each) for each in brought):
        raise CredenceError("No submission in that file is known to this study. Is it another study's export?")
    # Locked, since a withdrawal at this moment would otherwise leave its demographics behind.
    people = study.participants.filter(kind=Participant.Kind.LIVE, erased=False).select_for_update(no_key=True)
    kept = set(people.values_list("pk", flat=True))
    found = {key: entry for entry in entries if (key := matches.get(entry.reported.submission_id, 0)) in kept}
    records = [Demographics(participant_id=key, values=entry.values) for key, entry in found.items()]
    Demographics.objects.bulk_create(
        records, 500, update_conflicts=True, unique_fields=["participant"], update_fields=["values"]
    )
    Participant.objects.filter(pk__in=found).update(updated_at=timezone.now())
    revoked = [key for key, entry in found.items() if entry.is_revoked]
    evidence = "Prolific withholds their demographics. Decide whether their answers may still be used."
    submissions.flag(revoked, "consent_revoked", evidence)
    listing = Listing.objects.get(study=study)
    names = [*listing.demographic_names, *(name for entry in found.values() for name in entry.values)]
    listing.demographic_names = list(dict.fromkeys(names))
    listing.save(update_fields=["demographic_names"])
    study.audit("prolific.export_uploaded", by, rows=len(entries), matched=len(matches))
    return len(matches)

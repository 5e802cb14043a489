"""The archive's part for a locked preregistration: the file as it was hashed, and the deviations until now."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from analysis.core.family import family_of
from analysis.core.pipeline import Outcome
from analysis.models import Result
from analysis.preregistration import documents
from analysis.preregistration.deviations import INHERITED, deviations
from analysis.preregistration.questions import Answer
from analysis.preregistration.report_section import current_file
from experiments.errors import CredenceError
from experiments.models import AuditEntry, Preregistration, Study

from .contents import Contents
from .reader import Opened, check_json_size
from .records import Count, Record, Text, Time

DOCUMENT, DEVIATIONS = "preregistration/preregistration.html", "preregistration/deviations.json"


class DeviationRecord(Record):
    kind: Text
    what: Text
    at: Time | None
    by: Text
    from_log: bool


class Locked(BaseModel):
    """What pages read from the record inside the document."""

    locked_at: Time
    had_real_data: bool
    plan: dict[str, Text | int | bool]
    answers: list[Answer]
    version: Count = Field(ge=1)
    protocol_hash: Text


Deviations = TypeAdapter(list[DeviationRecord])


def files(contents: Contents) -> Iterator[tuple[str, list[bytes]]]:
    if contents.scope.simulated or not (prereg := Preregistration.locked_for(contents.study)):
        return
    listed = deviations(prereg, free_text=contents.free_text, names=False)
    found = Deviations.validate_python([asdict(each) for each in listed])
    yield DOCUMENT, [prereg.document.encode()]
    yield DEVIATIONS, [Deviations.dump_json(found, indent=2)]


def in_results(contents: Contents, outcome: Outcome, name: str, content: bytes) -> bytes:
    fitted = family_of(outcome.data.protocol).has_fit(outcome.data.declared)
    unsaved = Result(study=contents.study, **asdict(contents.scope), provenance=outcome.provenance, fitted=fitted)
    return current_file(unsaved, name, content, free_text=contents.free_text, names=False)


def restore(study: Study, archive: Opened) -> None:
    """Versions and rulings are restored themselves. The audit log isn't, so what it showed is carried over."""
    if not (archive.root / DOCUMENT).is_file():
        return
    try:
        document = (content := archive.read(DOCUMENT)).decode()
        found = documents.RECORD.search(document)
        record = Locked.model_validate_json(found[1] if found and "\0" not in document else "")
        listed = Deviations.validate_json(check_json_size(archive.read(DEVIATIONS), DEVIATIONS))
    except (ValidationError, UnicodeDecodeError):
        raise CredenceError("The archive's preregistration isn't as Credence writes it.") from None
    form = documents.PreregistrationForm(record.plan, instance=(prereg := Preregistration(study=study)))
    if not (form.is_valid() and study.versions.filter(number=record.version, hash=record.protocol_hash).exists()):
        raise CredenceError("The archive's preregistration doesn't fit its study.")
    prereg.locked_at, prereg.version_number = record.locked_at, record.version
    prereg.document, prereg.hash = document, hashlib.sha256(content).hexdigest()
    prereg.save()
    study.places = prereg.target
    study.save(update_fields=["places"])
    AuditEntry.objects.bulk_create(
        AuditEntry(study=study, action=INHERITED, at=each.at, details=each.model_dump(include={"kind", "what", "by"}))
        for each in listed
        if each.from_log and each.at
    )

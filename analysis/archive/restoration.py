"""Restoring an archive as a new, closed study."""

import hashlib
from pathlib import Path
from typing import IO, Any

from django.db import IntegrityError, transaction

from experiments.errors import CredenceError
from experiments.models import Bonus, ChecklistItem, Participant, Response, Study
from experiments.protocol.media import MAX_TOTAL_BYTES
from experiments.protocol.schema import Protocol
from experiments.studies import lifecycle

from . import preregistration
from .contents import RELATED
from .reader import Opened, open_archive
from .records import PersonRecord, StudyRecord

LONGEST_NAME = 200


def restore(source: Path | IO[bytes], *, slug: str = "", by: Any = None, most_people: int | None = None) -> Study:
    """Whole or not at all. Results are computed afresh, so no page ever shows an upload's HTML."""
    with open_archive(source) as archive:
        record = archive.study
        if most_people and record.people > most_people:
            raise CredenceError(
                f"The archive holds {record.people:,} people, and this page restores up to {most_people:,}. "
                "Ask whoever runs the server to use `credence restore`."
            )
        try:
            with transaction.atomic():
                study = _create(archive, slug or record.slug, by)
                for batch in archive.batches():
                    _store(study, batch)
                preregistration.restore(study, archive)
                held: dict[str, Any] = {"people": record.people, "data": record.data, "free_text": record.free_text}
                held |= {"waves": [dict(each) for each in record.waves]} if record.waves else {}
                study.audit("study.restored", by, **held, scope=record.scope.parameters)
        except IntegrityError:
            raise CredenceError("The archive lists a person, or something of theirs, twice.") from None
    return study


def _with_media(archive: Opened, protocol: Protocol) -> Protocol:
    """The files must stay as they are, to keep the version's hash. They are only ever sent as media."""
    copy = Protocol.from_frozen(protocol.frozen) if protocol.media else protocol
    if sum(each.bytes for each in protocol.media.values()) > MAX_TOTAL_BYTES:
        raise CredenceError(f"A version in the archive has over {MAX_TOTAL_BYTES // 10**6} MB of media.")
    for name, each in protocol.media.items():
        content = copy.contents[each.sha256] = archive.read(path := f"materials/{each.archived_as(name)}")
        if (hashlib.sha256(content).hexdigest(), len(content)) != (each.sha256, each.bytes):
            raise CredenceError(f"{path} isn't the file that the protocol lists. Use an unchanged copy.")
    return copy


def _create(archive: Opened, slug: str, by: Any) -> Study:
    record = archive.study
    study = lifecycle.create_study(_with_media(archive, record.protocol(1)), slug, name=_name(record, slug), by=by)
    for number, archived in enumerate(record.versions, start=1):
        version = lifecycle.publish(study, _with_media(archive, archived.protocol), by=by)
        if not version.number == archived.number == number:
            raise CredenceError("The archive's versions of the protocol repeat, or are out of order.")
        study.versions.filter(pk=version.pk).update(published_at=archived.published_at)
    ChecklistItem.objects.bulk_create((ChecklistItem(study=study, **dict(each)) for each in record.checklist), 500)
    study.state = Study.State.CLOSED
    study.save(update_fields=["state"])
    return study


def _name(record: StudyRecord, slug: str) -> str:
    """So that it can't be taken for the original in the list of studies."""
    mark = " (restored)" if slug == record.slug else f" (restored as {slug})"
    return record.name[: LONGEST_NAME - len(mark)] + mark


def _store(study: Study, people: list[PersonRecord]) -> None:
    """People get new tokens, which nobody knows, and no recruiter IDs."""
    versions = dict(study.versions.values_list("number", "pk"))
    rows = Participant.objects.bulk_create(
        Participant(study=study, version_id=versions[person.version], **dict(person.participant)) for person in people
    )
    pairs = [(row.pk, person) for row, person in zip(rows, people, strict=True)]
    for bonus in (bonus for person in people for bonus in person.bonuses):
        # Whatever was still owed is the original study's debt.
        bonus.state = bonus.state if bonus.state in Bonus.SETTLED else Bonus.State.WRITTEN_OFF
    Response.objects.bulk_create(
        (Response(participant_id=key, **each._asdict()) for key, person in pairs for each in person.responses), 2000
    )
    for name, (model, _) in RELATED.items():
        model._default_manager.bulk_create(
            model(participant_id=key, **dict(each)) for key, person in pairs for each in getattr(person, name)
        )

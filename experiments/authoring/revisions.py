"""Changing a draft. Each change names the revision that its author saw, so that nobody overwrites unseen work."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.media.files import with_known
from experiments.models import Draft, Study, Version
from experiments.models.media import drop_unlisted_media, store_media
from experiments.protocol.schema import Protocol
from experiments.studies import lifecycle

from .drafts import draft_of, working_protocol


class Conflict(CredenceError):
    def __init__(self, draft: Draft) -> None:
        who = draft.changed_by.get_username() if draft.changed_by else "someone"
        super().__init__(f"Nothing was saved, because {who} changed the design after you opened this page.")


class DraftInTheWay(CredenceError):
    def __init__(self, draft: Draft) -> None:
        who = draft.changed_by.get_username() if draft.changed_by else "someone"
        super().__init__(f"Nothing was published, because {who} has made unpublished changes in the Design tab.")


@transaction.atomic
def save(study: Study, protocol: Protocol, revision: int, *, by: Any = None) -> None:
    """Refuses a draft that its analysis could not use, so the researcher sees which edit caused the fault."""
    lifecycle.require_analysable(protocol)
    store_media(study, protocol)
    study, draft = _hold(study, revision)
    store_media(study, protocol)  # A colleague's change may have dropped a file that was there just now.
    if protocol.frozen != (before := draft.content or study.protocol.frozen):
        _store(study, draft, protocol.frozen, before, by)


@transaction.atomic
def undo(study: Study, revision: int, *, by: Any = None) -> None:
    study, draft = _hold(study, revision)
    if not draft.previous:
        raise CredenceError("There is no change to undo.")
    _store(study, draft, draft.previous, "", by)


@transaction.atomic
def discard(study: Study, revision: int, *, by: Any = None) -> None:
    study, draft = _hold(study, revision)
    _store(study, draft, "", draft.content, by)
    study.audit("draft.discarded", by)


@transaction.atomic
def publish(study: Study, revision: int, *, by: Any = None) -> Version:
    study, draft = _hold(study, revision)
    version = lifecycle.publish(study, working_protocol(study, draft), by=by)
    # The design itself is unchanged, so forms that colleagues have open stay good.
    Draft.objects.filter(study=study).update(content="", previous="")
    return version


def publish_from_outside(study: Study, protocol: Protocol, *, by: Any = None, discard_draft: bool = False) -> Version:
    """From a file or the API. A draft left in place would undo this version when it was published in turn."""
    protocol = with_known(protocol, working_protocol(study))
    lifecycle.check(protocol, study)  # Fills the cache first, since arrivals wait for the lock.
    with transaction.atomic():
        store_media(study, protocol)
        draft = draft_of(study := study.lock())
        before = working_protocol(study, draft)
        if before.hash not in (study.protocol.hash, protocol.hash):
            if not discard_draft:
                raise DraftInTheWay(draft)
            study.audit("draft.discarded", by)
        version = lifecycle.publish(study, protocol, by=by)
        if before.hash != protocol.hash:  # Open forms then merge with it, and Undo brings back a discarded draft.
            _store(study, draft, "", draft.content, by)
        else:
            Draft.objects.filter(study=study).update(content="")
        return version


@transaction.atomic
def publish_beneath_draft(study: Study, published: Protocol, working: Protocol, *, by: Any = None) -> None:
    """For a change that has been made to both the published version and the draft. Undo can't take it back."""
    draft = draft_of(study := study.lock())
    lifecycle.publish(study, published, by=by)
    _store(study, draft, working.frozen, "", by)


def _hold(study: Study, revision: int) -> tuple[Study, Draft]:
    study = study.lock()  # Otherwise two editors could both pass the comparison.
    draft = draft_of(study)
    if draft.revision != revision:
        raise Conflict(draft)
    return study, draft


def _store(study: Study, draft: Draft, content: str, previous: str, by: Any) -> None:
    draft.content = "" if content == study.protocol.frozen else content
    draft.previous, draft.revision = previous, draft.revision + 1
    draft.changed_by, draft.changed_at = by, timezone.now()
    draft.save()
    drop_unlisted_media(study, draft)

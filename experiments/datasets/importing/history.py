"""A study's imports, and undoing one."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Import, Participant, Study
from experiments.participation.erasure import answers_erased
from experiments.protocol.schema import WITHDRAWN

BATCH = 500


def take_turn(study: Study) -> None:
    """Until the transaction ends, no other import or undoing runs. Locking the study itself would hold up arrivals."""
    study.versions.select_for_update(no_key=True).values("pk").order_by("number").first()


def find_import(study: Study, number: int) -> Import:
    if 0 < number < 2**31 and (found := study.imports.filter(number=number).first()):
        return found
    raise CredenceError(f"The study has no import {number}. Imports so far: {study.imports.count():,}.")


@transaction.atomic
def undo(study: Study, number: int, *, by: Any = None) -> Import:
    """Deletes the import's people, and the results and archives that rest on them. A second call changes nothing."""
    take_turn(study)
    if (entry := find_import(study, number)).undone_at:
        return entry
    keys = (entry.first_participant, entry.last_participant)
    people = study.participants.filter(kind=Participant.Kind.IMPORTED, pk__range=keys)
    answers_erased.send(Participant, participant=people.first())
    # Someone who was erased keeps their empty row, or importing the file again would bring their answers back.
    removed = list(people.filter(Q(erased=False) | Q(ending=WITHDRAWN)).values_list("pk", flat=True))
    for first in range(0, len(removed), BATCH):
        people.filter(pk__in=removed[first : first + BATCH]).only("study").delete()
    entry.undone_at = timezone.now()
    entry.save(update_fields=["undone_at"])
    study.audit("responses.import_undone", by, number=number, people=len(removed))
    return entry

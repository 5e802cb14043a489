"""Withdrawal and erasure: the only deletions. Cell, status and money owed remain."""

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from experiments.models import Demographics, Job, Participant
from experiments.quality import flags

# In place of free text, which may quote an answer or name the person.
ERASED = "Details were erased."

# Sent with `participant`, inside the transaction, so that whatever was derived from the answers goes with them.
answers_erased = Signal()


@transaction.atomic
def erase(participant: Participant) -> None:
    """In every wave, since a later one holds copies of earlier answers."""
    _erase_run(participant)
    waves = participant.study.other_waves()
    # One at a time, to find a run that began in a further wave while this waited for a lock.
    while waves and (other := participant.runs_in(waves).filter(erased=False).first()):
        _erase_run(other)


def _erase_run(participant: Participant) -> None:
    participant.values, participant.rejected_form, participant.clock = {}, None, None
    participant.erased, participant.updated_at = True, timezone.now()
    # Saving first takes the participant's lock, so no answer can slip in behind the deletion.
    participant.save(update_fields=["values", "rejected_form", "clock", "erased", "updated_at"])
    participant.responses.all().delete()
    participant.incidents.all().delete()
    Demographics.objects.filter(participant=participant).delete()
    participant.flags.filter(name__in=flags.NAMES).delete()  # Even their names say something of the answers.
    participant.flags.update(evidence=ERASED)
    participant.rulings.update(reason=ERASED)
    name = participant.pseudonym
    reports = Q(result__icontains=name) | Q(message__contains=name) | Q(error__contains=name)
    Job.objects.filter(reports, study=participant.study_id).update(result=None, message=ERASED, error="")
    answers_erased.send(Participant, participant=participant)


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """At their own wish, once they have an ending. That ending stays, since its code may have been handed in."""
    erase(participant)
    runs = participant.runs_in([participant.study, *participant.study.other_waves()])
    runs.filter(progress=Participant.Progress.FINISHED).update(progress=Participant.Progress.WITHDRAWN)

"""Storing answers."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from django.db import connection, transaction
from django.utils import timezone

from experiments.models import Flag, Identity, Incident, Participant, Response, Ruling
from experiments.protocol.questions import AnswerError
from experiments.protocol.run import Form, Rejected, Run
from experiments.protocol.schema import KEEP_DATA, WITHDRAWN
from experiments.protocol.screen_forms import UNSEEN, changed_answers
from experiments.quality.activity import Activity
from experiments.quality.flags import flags_for

from . import bonuses, clocks, endings, enrolment_queries, queries
from .erasure import withdraw
from .pages import SCRIPT_FIELDS


class Outcome(Enum):
    STORED = auto()
    REPEATED = auto()
    """A double click or a retry: the screen was stored before."""
    TOO_LATE = auto()
    """Different answers for a screen that was stored before. The first ones stand."""


def submit(token: str, step: int, attempt: int, form: Form, rt_ms: int | None = None) -> Outcome:
    """One page turn. Raises Participant.DoesNotExist, or Rejected for invalid answers."""
    try:
        # Most turns meet nobody, and spare two trips to Postgres by taking the lock only as they write.
        if connection.vendor == "postgresql" and is_at(participant := queries.fetch(token), step, attempt):
            with suppress(queries.Overtaken):
                record(participant, form, rt_ms)
                return Outcome.STORED
        with transaction.atomic():
            # Otherwise a double click could store one screen twice, or answer the next with the same form.
            participant = queries.fetch(token, lock=True)
            if not is_at(participant, step, attempt):
                return _stale(participant, step, attempt, form)
            record(participant, form, rt_ms)
    except Rejected as rejection:
        _note(participant, step, {name: error.code for name, error in rejection.errors.items() if error.code != UNSEEN})
        _keep_rejected(participant, form, rejection.errors)
        raise
    return Outcome.STORED


def is_at(participant: Participant, step: int, attempt: int) -> bool:
    return not (participant.ending or participant.erased) and (step, attempt) == (participant.step, participant.attempt)


def _keep_rejected(participant: Participant, form: Form, errors: dict[str, AnswerError]) -> None:
    """For the page that the browser is sent on to. An address can't carry a long text, and would keep it in history."""
    names = [*(part.field for part in participant.run.current.screen.parts), *SCRIPT_FIELDS]
    kept = {
        "position": [participant.step, participant.attempt],
        "typed": {name: form.get(name, []) for name in names},
        "errors": {name: [error.code, str(error)] for name, error in errors.items()},
    }
    # Another tab may have moved on, or had the answers deleted, since the lock was let go.
    Participant.objects.filter(pk=participant.pk, step=participant.step, erased=False).update(rejected_form=kept)


def rejected_form(participant: Participant) -> tuple[Form, dict[str, AnswerError]]:
    """What was typed on the current screen and what is wrong with it. Both are empty once the person has moved on."""
    kept = participant.rejected_form
    if not kept or kept["position"] != [participant.step, participant.attempt]:
        return {}, {}
    return kept["typed"], {name: AnswerError(*error) for name, error in kept["errors"].items()}


def record(participant: Participant, form: Form, rt_ms: int | None) -> None:
    """Stores the participant's current screen. The caller holds their lock, or else is ready for Overtaken."""
    run, now = participant.run, timezone.now()
    # On the consent page nobody has yet agreed to be observed.
    activity = Activity.of(form) if run.step else Activity()
    submission = run.submit(clocks.judged(participant, form, now) if run.current.screen.timing else form)
    # `store_turn` takes the lock and is whole by itself. Any write beside it needs a transaction around both.
    writes_more = run.ending or bonuses.is_due(participant, run, participant.step)
    with transaction.atomic(savepoint=False) if writes_more else nullcontext():
        queries.store_turn(participant, run, submission, now, rt_ms, activity)
        bonuses.record(participant, run, participant.step, now)
        _advance(participant, run, now)
        if run.ending:
            endings.conclude(participant, run)


def record_consent(participant: Participant, form: Form, rt_ms: int | None, *identity: Identity) -> None:
    """Saves a newcomer together with their consent, and with their IDs if they have any. It needs a transaction."""
    run, now = participant.run, timezone.now()
    times = {"reached_at": participant.reached_at, "submitted_at": now, "rt_ms": rt_ms}
    consent = Response(participant=participant, **vars(run.submit(form)), **times)
    _advance(participant, run, now)
    enrolment_queries.add_participant(participant, consent, *identity)
    bonuses.record(participant, run, consent.step, now)
    if run.ending:
        endings.conclude(participant, run)


def _advance(participant: Participant, run: Run, at: datetime) -> None:
    participant.values, participant.step, participant.attempt = run.values, run.step, run.attempt
    participant.screen, participant.reached_at, participant.updated_at = run.last_shown, at, timezone.now()
    if run.ending:
        endings.reach(participant, run, at)


def _stale(participant: Participant, step: int, attempt: int, form: Form) -> Outcome:
    stored = participant.responses.filter(step=step, attempt=attempt).first()
    answers = stored.answers if stored else {}
    protocol = participant.run.protocol
    # The one answer that isn't final: a debrief that is still open elsewhere can have the answers deleted.
    if protocol.debrief and KEEP_DATA in answers and form.get(KEEP_DATA) == ["no"]:
        withdraw(participant)
        return Outcome.STORED
    questions = protocol.screens[stored.screen].questions if stored else []
    changed = changed_answers(questions, {name: value for name, (value, _) in answers.items()}, form)
    _note(participant, step, dict.fromkeys(changed, Incident.CHANGED_ANSWER))
    return Outcome.TOO_LATE if changed else Outcome.REPEATED


def _note(participant: Participant, step: int, codes: dict[str, str]) -> None:
    incidents = [Incident(participant=participant, step=step, question=name, code=code) for name, code in codes.items()]
    Incident.objects.bulk_create(incidents, ignore_conflicts=True)


@dataclass(frozen=True)
class WholeRun:
    """Someone who arrives with all their answers, as simulated and imported people do. Nothing is saved yet."""

    participant: Participant
    run: Run
    screens: list[queries.Answered]
    last_seen_at: datetime


@transaction.atomic
def store_runs(people: Iterable[WholeRun]) -> None:
    """What `record` does screen by screen, for many people at once."""
    participants, screens, excluded, flags = [], [], [], []
    for person in people:
        participant, run = person.participant, person.run
        _advance(participant, run, person.last_seen_at)
        participants.append(participant)
        if run.ending == WITHDRAWN:
            participant.values, participant.erased = {}, True
            continue
        screens += [(participant, screen) for screen in person.screens]
        flags += flags_for(participant, run, [])
        excluded += endings.exclude(participant, run)
    Participant.objects.bulk_create(participants, batch_size=500)
    queries.add_responses(screens)
    Ruling.objects.bulk_create(excluded, batch_size=2000)
    Flag.objects.bulk_create(flags, batch_size=2000)

"""People who were misled and left before the debrief."""

import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db.models import DateTimeField, ExpressionWrapper, F, Q, QuerySet, Value
from django.utils import timezone
from markupsafe import Markup

from experiments import jobs
from experiments.errors import CredenceError
from experiments.languages import _, speaking
from experiments.models import Debriefing, Job, Participant, Study
from experiments.models.participants import DROPPED, ParticipantQuerySet
from experiments.models.studies import protocol_of
from experiments.protocol.run import Run
from experiments.protocol.text import translated

from . import MALFORMED_SUBMISSION, listings, repeats, tokens
from .client import UNCLEAR, Client, ProlificError
from .submissions import UNDER_WAY

SEND = jobs.Kind("Sending debriefs", "send_debriefs", role="owner")
AT_ONCE = 500
# A message that Prolific doesn't show by then was not sent.
PATIENCE = timedelta(minutes=5)


def left_early(study: Study) -> ParticipantQuerySet:
    """A cover story starts on the consent page, so everyone who consented has met it."""
    misled = Q(pk=None)
    for version in study.versions.values_list("pk", flat=True):
        protocol = protocol_of(version)
        if protocol.deception and protocol.debrief:
            told = [name for name, ending in protocol.endings.items() if ending.debrief]
            misled |= Q(version=version) & ~Q(ending__in=told)
    early = Q(progress=Participant.Progress.SCREENED_OUT) | (Q(progress=Participant.Progress.ACTIVE) & _has_gone())
    people = study.participants.filter(misled, early, kind=Participant.Kind.LIVE).exclude(screen="debrief")
    people = people.exclude(exclusion_reason__contains=MALFORMED_SUBMISSION)
    return people.exclude(pk__in=repeats.spare_runs(study)).order_by("pk")


def _has_gone() -> Q:
    """Someone slow must not be debriefed mid-study, so a time-out counts only once they stop turning pages."""
    now = timezone.now()
    a_timeout_ago = ExpressionWrapper(Value(now) - (F("expires_at") - F("started_at")), DateTimeField())
    has_stopped = Q(expires_at__lte=now, reached_at__lte=a_timeout_ago) & ~Q(recruiter_status__in=UNDER_WAY)
    return has_stopped | Q(recruiter_status__in=(*DROPPED, "timed_out")) | Q(erased=True)


def reachable(study: Study) -> ParticipantQuerySet:
    """Those who haven't been sent it, and whose ID is known."""
    people = left_early(study).filter(debriefing=None, identity__isnull=False)
    return people.filter(identity__submission__isnull=False) if listings.listing_of(study).is_connected else people


def uncertain(study: Study) -> QuerySet[Debriefing]:
    """Messages that may or may not have been sent."""
    return Debriefing.objects.filter(participant__study=study, participant__identity__isnull=False, is_certain=False)


def text_for(participant: Participant) -> str:
    """The debrief that they would have read, as plain paragraphs."""
    run = participant.run
    with speaking(run.spoken):
        page = str(translated(run.protocol.debrief.text).block(run.scope())) if run.protocol.debrief else ""
    page = re.sub(r'<a href="([^"]+)"[^>]*>(.*?)</a>', r"\2 (\1)", page)
    paragraphs = (Markup(part).striptags() for part in re.split(r"</(?:p|li|tr|h\d)>", page))
    return "\n\n".join([opening_for(run), *filter(None, paragraphs)])


def opening_for(run: Run) -> str:
    with speaking(run.spoken):
        title = run.spoken.text(run.protocol.title)
        return _("You began our study “{title}” but left before its last page, which explains it:", title=title)


def mark_sent(study: Study, keys: Iterable[int], *, by: Any = None) -> int:
    """Also for those who have come back since the list was shown, since they now know the purpose."""
    found = study.participants.filter(pk__in=keys, kind=Participant.Kind.LIVE, debriefing=None)
    records = [Debriefing(key) for key in found.exclude(identity=None).values_list("pk", flat=True)]
    if not records:
        raise CredenceError("Nothing was marked. Those people are marked as debriefed already.")
    Debriefing.objects.bulk_create(records, ignore_conflicts=True)
    study.audit("debrief.marked_sent", by, people=len(records))
    return len(records)


def declare(study: Study, keys: Iterable[int], *, sent: bool, by: Any = None) -> int:
    """Records whether, according to an owner, these uncertain messages were sent."""
    if jobs.jobs_of(study, SEND).filter(state=Job.State.RUNNING).exists():
        raise CredenceError("Debriefs are being sent at this moment. Wait until that is done.")
    records = uncertain(study).filter(pk__in=keys)
    if not (count := records.update(is_certain=True) if sent else records.delete()[0]):
        raise CredenceError("Nothing was marked. Those messages have been settled since you opened the page.")
    study.audit("debrief.marked_sent" if sent else "debrief.marked_unsent", by, people=count)
    return count


def confirm(study: Study, keys: Iterable[int], *, by: Any = None) -> Job:
    tokens.unseal(listings.connected(study))
    if not (people := list(reachable(study).filter(pk__in=keys).values_list("pk", flat=True)[:AT_ONCE])):
        raise CredenceError("Nothing was sent. None of those people is waiting for the debrief any more.")
    study.audit("debrief.sent", by, people=len(people))
    return jobs.enqueue(SEND, study, by=by, people=people)


def send(study: Study, progress: jobs.Progress, people: list[int]) -> None:
    """Each is recorded as uncertain before it is sent, so that neither a second worker nor a crash repeats it."""
    listing, refusals = listings.listing_of(study), []
    listings.sync_soon(study)  # If this job dies, the sync finds out which messages were sent.
    with tokens.client_for(listing) as client:
        for number, key in enumerate(people):
            progress(number / len(people), "writing to participants")
            if (person := reachable(study).filter(pk=key).first()) is None:
                continue
            body = {"recipient_id": person.identity.person_id, "body": text_for(person), "study_id": listing.remote_id}
            record, is_new = Debriefing.objects.get_or_create(participant=person, defaults={"is_certain": False})
            try:
                if is_new:
                    client.send("POST", "messages/", json=body)
                    Debriefing.objects.filter(pk=key).update(is_certain=True)
            except ProlificError as error:
                if not error.is_refusal:
                    listings.sync_soon(study)
                    raise CredenceError(f"{UNCLEAR} That debrief isn't sent again while this is unknown.") from None
                record.delete()
                if error.status != 400:
                    raise
                refusals.append(str(error))
    if refusals:
        raise CredenceError(f"{len(refusals):,} of {len(people):,} were not accepted. {refusals[0]}")


def still_matters(failed: Job) -> bool:
    """Whether the problem that a failed job reported still exists."""
    people = uncertain(failed.study) if UNCLEAR in failed.error else reachable(failed.study)
    return people.filter(pk__in=failed.arguments["people"]).exists()


def settle(study: Study, client: Client) -> None:
    """Looks for each uncertain message on Prolific. If it isn't there, its person goes back on the list."""
    for key, sent_at, person_id in uncertain(study).values_list("pk", "sent_at", "participant__identity__person_id"):
        read_at, record = timezone.now(), uncertain(study).filter(pk=key, sent_at=sent_at)
        try:
            reply = client.get("messages/", user_id=person_id, created_after=(sent_at - PATIENCE).isoformat())
        except ProlificError as error:
            if error.status in (400, 403, 404):  # As after 30 days. An owner then settles it.
                continue
            raise
        opening = opening_for(study.participants.get(pk=key).run)
        if any(opening in (each.get("body") or "") for each in reply["results"]):
            record.update(is_certain=True)
        elif read_at > sent_at + PATIENCE:
            record.delete()

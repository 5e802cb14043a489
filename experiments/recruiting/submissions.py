"""Matching Prolific's submissions to our people, whether they came by API or in a file."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import DateTimeField, F, QuerySet, Value
from django.db.models.functions import Greatest, Least
from django.dispatch import Signal
from django.utils import timezone

from experiments.models import Flag, FormerId, Identity, Listing, Participant, Study, Submission
from experiments.models.participants import DROPPED

from . import MALFORMED_SUBMISSION

UNVERIFIED = "unverified_arrival"
UNDER_WAY = ("reserved", "active")
AWAITING = "awaiting_review"
ABANDONED = ("returned", "timed_out")
REVIEWED = ("approved", "partially_approved", "rejected", "screened_out")
UNREVIEWED = (*UNDER_WAY, AWAITING)
STATUSES = (*UNDER_WAY, AWAITING, *ABANDONED, *REVIEWED, "unknown")
# Longer than the wait between two readings.
EXTENSION = timedelta(minutes=10)

# Sent with `participant`, inside the transaction, when someone who may be in a later wave is dropped or taken back.
standing_changed = Signal()


class Reported(NamedTuple):
    submission_id: str
    person_id: str
    status: str
    code: str = ""
    return_requested: bool = False


@transaction.atomic
def reconcile(study: Study, reported: Iterable[Reported]) -> dict[str, int]:
    """Stores the submissions and gives people their statuses. Returns each matched submission's participant."""
    study.lock()  # Otherwise IDs that are being removed could be stored again.
    rows = {row.submission_id: row for row in reported}
    if former := set(study.former_ids.values_list("digest", flat=True)):
        removed = {key for key, row in rows.items() if FormerId.digest_of(study, row.person_id) in former}
        study.submissions.filter(identity=None, remote_id__in=removed).delete()
        rows = {key: row for key, row in rows.items() if key not in removed}
    # A report that lacks someone's submission must not hand them an earlier one that they returned.
    held = study.submissions.exclude(identity=None).values_list("remote_id", "identity__person_id", "status")
    unreported = [Reported(*each) for each in held if each[0] not in rows]
    matches = {key: person for key, person in _match(study, [*unreported, *rows.values()]).items() if key in rows}
    fields = ["identity", "status", "code", "return_requested"]
    stored = {key: rest for key, *rest in study.submissions.values_list("remote_id", *fields)}
    changed = []
    for key, row in rows.items():
        *_, code, was_asked = stored.get(key, ["", False])
        now = [matches.get(key), row.status, row.code[:64] or code, row.return_requested or was_asked]
        if stored.get(key) != now:
            values = dict(zip(["identity_id", *fields[1:]], now, strict=True))
            changed.append(Submission(study=study, remote_id=key, **values))
    # Someone matched by person ID may now have a better submission.
    study.submissions.filter(identity__in=[each.identity_id for each in changed]).update(identity=None)
    Submission.objects.bulk_create(
        changed, 500, update_conflicts=True, unique_fields=["study", "remote_id"], update_fields=fields
    )
    _tell_participants(study)
    lower(Flag.objects.filter(name=UNVERIFIED, participant__in=_confirmed(study).values("pk")))
    Listing.objects.update_or_create(study=study, defaults={"reconciled_at": timezone.now()})
    return matches


def _match(study: Study, rows: Iterable[Reported]) -> dict[str, int]:
    """By both IDs, and failing that by person ID. A submission ID alone proves nothing, as anyone could bring it."""
    theirs = defaultdict(list)
    for row in rows:
        theirs[row.person_id].append(row)
    matches, others = {}, []
    # Newest first, since only a run that looks like a preview can be followed by another.
    for key, person_id, submission_id in study.identities.order_by("-pk").values_list(
        "pk", "person_id", "submission_id"
    ):
        if any(row.submission_id == submission_id for row in theirs[person_id]):
            matches[submission_id] = key
        else:
            others.append((key, person_id))
    for key, person_id in others:
        if free := [row for row in theirs[person_id] if row.submission_id not in matches]:
            matches[min(free, key=lambda row: row.status in ABANDONED).submission_id] = key
    return matches


def _tell_participants(study: Study) -> None:
    behind = defaultdict(list)
    differing = study.submissions.exclude(identity=None).exclude(status=F("identity__participant__recruiter_status"))
    crossing = []
    for key, status, old in differing.values_list("identity", "status", "identity__participant__recruiter_status"):
        behind[status].append(key)
        crossing += [key] if (status in DROPPED) != (old in DROPPED) else []
    now = timezone.now()
    for status, keys in behind.items():
        # A time-out only ends the hold on a place, so whoever finishes late is still kept.
        expiry = {"expires_at": Least("expires_at", Value(now))} if status == "timed_out" else {}
        Participant.objects.filter(pk__in=keys).update(recruiter_status=status, updated_at=now, **expiry)
    for participant in study.participants.filter(pk__in=crossing) if study.followers.exists() else ():
        standing_changed.send(Participant, participant=participant)


def extend_timeouts(study: Study, listing: Listing) -> None:
    """Prolific usually allows longer than our default, which is its least. A time-out that was set here stands."""
    if study.timeout_minutes:
        return
    now = timezone.now()
    allowed = F("started_at") + timedelta(minutes=listing.allowed_minutes or 0)
    until = Greatest(allowed, Value(now + EXTENSION), output_field=DateTimeField())
    working = study.participants.filter(progress=Participant.Progress.ACTIVE, recruiter_status__in=UNDER_WAY)
    working.filter(expires_at__lt=until).update(expires_at=until, updated_at=now)


def _confirmed(study: Study) -> QuerySet[Identity]:
    return study.identities.filter(submission_id=F("submission__remote_id"))


def flag_unverified(study: Study, arrived_before: datetime) -> None:
    doubtful = study.identities.filter(is_signed=False, participant__started_at__lt=arrived_before)
    doubtful = doubtful.exclude(participant__exclusion_reason__contains=MALFORMED_SUBMISSION)
    doubtful = doubtful.exclude(pk__in=_confirmed(study)).exclude(submission_id="", submission__isnull=False)
    evidence = "Prolific has no submission to this study with the IDs that were in this person's link."
    flag(list(doubtful.values_list("pk", flat=True)), UNVERIFIED, evidence)


def lower(flags: QuerySet[Flag]) -> None:
    Participant.objects.filter(pk__in=flags.values("participant")).update(updated_at=timezone.now())
    flags.delete()


def flag(keys: list[int], name: str, evidence: str) -> None:
    new = Participant.objects.filter(pk__in=keys).exclude(flags__name=name)
    flags = [Flag(participant_id=key, name=name, evidence=evidence) for key in new.values_list("pk", flat=True)]
    new.update(updated_at=timezone.now())
    Flag.objects.bulk_create(flags, 500, ignore_conflicts=True)

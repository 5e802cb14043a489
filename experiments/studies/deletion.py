"""Erasing one person, removing recruiter IDs, and deleting test data or a whole study."""

import logging
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Bonus, Flag, Identity, Participant, Ruling, Study
from experiments.models.participants import DROPPED, ParticipantQuerySet
from experiments.participation import groups
from experiments.participation.erasure import answers_erased, erase
from experiments.privacy.import_keys import keys_of
from experiments.privacy.masking import without_ids
from experiments.privacy.wave_ids import pseudonyms_in
from experiments.recruiting import MALFORMED_SUBMISSION, RECRUITERS, debriefs, listings, submissions, sync_job
from experiments.recruiting.review import ERASED_UNREVIEWED
from experiments.recruiting.submissions import REVIEWED, UNREVIEWED
from experiments.whose_data import REAL

logger = logging.getLogger(__name__)

# Someone who timed out can still finish, and so earn what they were promised.
LATE_FINISH = timedelta(days=7)


def unsettled_bonuses(study: Study) -> QuerySet[Bonus]:
    may_earn = _may_finish(study).filter(expires_at__gt=timezone.now() - LATE_FINISH)
    lapsed = Q(state=Bonus.State.PROMISED) & ~Q(participant__in=may_earn)
    return Bonus.objects.filter(participant__study=study).exclude(state__in=Bonus.SETTLED).exclude(lapsed)


def _unfinished(study: Study) -> ParticipantQuerySet:
    return study.participants.filter(kind=Participant.Kind.LIVE, progress=Participant.Progress.ACTIVE, erased=False)


def _may_finish(study: Study) -> ParticipantQuerySet:
    return _unfinished(study).exclude(recruiter_status__in=DROPPED)


def awaiting_review(study: Study) -> QuerySet[Identity]:
    """Those whose submission Prolific still holds open, or who came after it was last read with a token."""
    waiting, listing = Q(submission__status__in=UNREVIEWED), listings.listing_of(study)
    if listing.is_connected:
        waiting |= Q(submission=None, participant__started_at__gte=listing.known_until or study.created_at)
    return study.identities.filter(waiting)


def perhaps_unreviewed(runs: QuerySet[Participant]) -> QuerySet[Participant]:
    """Those with an ID of whom the recruiter hasn't said that they were reviewed, or left with nothing to pay for."""
    settled = Q(recruiter_status__in=(*REVIEWED, "returned")) | Q(recruiter_status="timed_out", ending="")
    return runs.exclude(identity=None).exclude(settled).exclude(exclusion_reason__contains=MALFORMED_SUBMISSION)


def _live_on_prolific(study: Study) -> list[str]:
    listing = listings.listing_of(study)
    is_live = listing.is_connected and listing.status in listings.LIVE
    return ["The study is live on Prolific. Stop it under Recruit, Set-up."] if is_live else []


def unfinished_business(study: Study) -> list[str]:
    """Why the study still needs its recruiter IDs, each with its remedy."""
    reasons = []
    if study.state == Study.State.OPEN:
        reasons.append("The study is open. Close it first.")
    reasons += _live_on_prolific(study)
    if any(each.state != Study.State.CLOSED for each in study.later_waves()):
        reasons.append("A later wave knows people again by these IDs. Wait until it has closed.")
    if unreviewed := study.submissions.filter(status__in=UNREVIEWED).count():
        remedy = "" if listings.listing_of(study).is_connected else ", then upload a newer export there"
        reasons.append(f"Submissions not yet reviewed: {unreviewed:,}. Review them under Recruit, Review{remedy}.")
    if active := _may_finish(study).filter(expires_at__gt=timezone.now()).count():
        reasons.append(f"People still taking part: {active:,}. Wait until they finish or time out.")
    bonuses = unsettled_bonuses(study)
    if owed := bonuses.exclude(state=Bonus.State.PROMISED).count():
        reasons.append(f"Bonuses owed and not yet settled: {owed:,}. Pay them first.")
    if promised := bonuses.filter(state=Bonus.State.PROMISED).count():
        reasons.append(
            f"Bonuses promised to people who may yet finish: {promised:,}. "
            f"A promise lapses {LATE_FINISH.days} days after the person's time-out."
        )
    if misled := debriefs.reachable(study).count() + debriefs.uncertain(study).count():
        reasons.append(f"People who left before the debrief: {misled:,}. Send it to them under Recruit, Debriefs.")
    return reasons


def find_person(study: Study, text: str) -> ParticipantQuerySet:
    """Every run of the person with this recruiter ID, imported ID or pseudonym. Errors never repeat the ID."""
    spellings = {text.strip(), text.strip().lower()}
    with suppress(ValueError):
        spellings.add(RECRUITERS[study.recruiter].typed_id(text))
    named = study.participants.filter(pseudonym__in=spellings)
    ids = {*spellings, *study.identities.filter(participant__in=named).values_list("person_id", flat=True)}
    live = study.identities.filter(person_id__in=ids).values("participant")
    found = Q(pk__in=live) | Q(import_key__in=keys_of(study, ids)) | Q(pseudonym__in=spellings)
    waves = [study, *study.other_waves()]
    elsewhere = {name for wave in waves for names in pseudonyms_in(wave, ids).values() for name in names}
    found |= Q(pseudonym__in=elsewhere)
    people = study.participants.real().filter(found).order_by("pk")
    if people:
        return people
    if elsewhere:
        raise CredenceError("That person took only another wave of this study. Look them up there.")
    if any(groups.had_id(study, each) for each in spellings):
        raise CredenceError(
            "That person took part, but their ID has been removed, by an erasure or along with everyone's. "
            "Nothing here links it to any answers. If you know their pseudonym, enter that."
        )
    raise CredenceError("Nobody in this study has that ID or pseudonym. Check it, and that this is the right study.")


@transaction.atomic
def erase_person(study: Study, runs: QuerySet[Participant], *, keep_id: bool = False, by: Any = None) -> str:
    """Returns what to tell the researcher. An ID that is needed to pay them stays, as it does with `keep_id`."""
    others = study.other_waves()
    for wave in sorted([study, *others], key=lambda each: each.pk):
        wave.lock()
    people = list(runs)
    names = [person.pseudonym for person in people]
    elsewhere = {wave: list(wave.participants.filter(pseudonym__in=names)) for wave in others}
    said = [_erase_in(study, people, keep_id, by)]
    for wave, same in elsewhere.items():
        said += [f"In wave {len(wave.earlier_waves()) + 1}: {_erase_in(wave, same, keep_id, by)}"] if same else []
    return " ".join(said)


def _erase_in(study: Study, people: list[Participant], keep_id: bool, by: Any) -> str:
    for person in people:
        study.audit("participant.erased", by, participant=person.pseudonym, again=person.erased)
        erase(person)
    _mask_typed_ids(study)
    if any(person.kind == Participant.Kind.IMPORTED for person in people):
        study.uploads.only("study").delete()  # A file that is on its way in may hold their row.
    _lapse(Bonus.objects.filter(participant__in=people))
    done = f"Erased {', '.join(person.pseudonym for person in people)}."
    if not (identities := study.identities.filter(participant__in=people)).exists():
        return f"{done} Their answers are gone."
    if unsettled_bonuses(study).filter(participant__in=people).exists():
        return f"{done} Their recruiter ID is kept, as a bonus is owed. Once it is paid, erase them again."
    if keep_id or awaiting_review(study).filter(participant__in=people).exists():
        return f"{done} Their recruiter ID is kept, so that you can review and pay them. After that, erase them again."
    unreviewed = perhaps_unreviewed(study.participants.filter(identity__in=identities))
    keys = list(unreviewed.values_list("pk", flat=True))
    submissions.flag(keys, ERASED_UNREVIEWED, "Their recruiter ID was erased before a review was known here.")
    groups.remove_ids(study, identities)
    reminder = " If you haven't reviewed and paid them, do so on the recruiter's site." if keys else ""
    return f"{done} Their answers and recruiter ID are gone.{reminder}"


def _mask_typed_ids(study: Study) -> None:
    """Reasons are masked as they are saved, but may be from an earlier release, or older than the ID in them."""
    for ruling in Ruling.objects.filter(participant__study=study, by__isnull=False):
        if (masked := without_ids(study, ruling.reason)) != ruling.reason:
            Ruling.objects.filter(pk=ruling.pk).update(reason=masked)
            answers_erased.send(Participant, participant=ruling.participant)  # A stored archive may repeat the reason.
    for entry in study.audit_log.filter(details__has_key="reason"):
        entry.details["reason"] = without_ids(study, entry.details["reason"])
        entry.save(update_fields=["details"])
    for each in study.imports.all():
        study.imports.filter(pk=each.pk).update(filename=without_ids(study, each.filename))


def _lapse(bonuses: QuerySet[Bonus]) -> None:
    bonuses.filter(state=Bonus.State.PROMISED).update(state=Bonus.State.LAPSED)


def _read_prolific(study: Study) -> None:
    """Before any lock is taken, since arrivals wait for that."""
    try:
        sync_job.read_now(study)
    except CredenceError as error:
        raise CredenceError(
            f"Nothing was removed, because Prolific couldn't confirm that the study is over. {error} "
            "To go on without asking Prolific, delete the token under Recruit, Set-up."
        ) from None


def remove_recruiter_ids(study: Study, *, by: Any = None) -> int:
    _read_prolific(study)
    with transaction.atomic():
        study = study.lock()  # Otherwise it could reopen between the check and the removal.
        # Nobody may go on to earn a bonus that can't be paid. The check comes after, so it sees any just earned.
        with_bonuses = [version for version in study.versions.defer("content") if version.protocol.incentives]
        _unfinished(study).filter(version__in=with_bonuses, identity__isnull=False).revoke_tokens()
        if reasons := unfinished_business(study):
            raise CredenceError(" ".join(["The recruiter IDs are still needed.", *reasons]))
        _lapse(Bonus.objects.filter(participant__identity__study=study))
        submissions.lower(Flag.objects.filter(participant__study=study, name=ERASED_UNREVIEWED))
        _mask_typed_ids(study)
        study.uploads.only("study").delete()
        count = groups.remove_ids(study, study.identities.all())
        study.submissions.all().delete()
        listings.disconnect(study, by=by)  # Otherwise the next sync would fetch them again.
        study.audit("study.ids_removed", by, people=count)
    return count


@transaction.atomic
def clear_test_data(study: Study, kind: str, *, by: Any = None) -> int:
    if kind not in set(Participant.Kind.values) - set(REAL):
        raise CredenceError("Only previews and simulated people can be cleared.")
    people = study.participants.filter(kind=kind)
    if count := people.count():
        # Stored results rest on everyone of a kind, so losing one person is enough to drop them.
        answers_erased.send(Participant, participant=people.first())
        people.only("study").delete()
        study.audit("study.test_data_cleared", by, kind=kind, people=count)
    for follower in study.followers.all() if count and kind == Participant.Kind.SIMULATED else ():
        clear_test_data(follower, kind, by=by)  # Its simulated people are these, come back.
    return count


def obstacles_to_deleting(study: Study) -> list[str]:
    if study.followers.exists():
        return ["A later wave follows this study and uses its answers. Delete that first, or make it follow none."]
    return unfinished_business(study) if study.participants.real().exists() else _live_on_prolific(study)


def delete_study(study: Study, typed_slug: str = "", *, by: Any = None) -> None:
    _read_prolific(study)
    with transaction.atomic():
        study = study.lock()  # Otherwise a first real person could arrive between the check and the deletion.
        if reasons := obstacles_to_deleting(study):
            raise CredenceError(" ".join(["The study can't be deleted yet.", *reasons]))
        if study.participants.real().exists() and typed_slug.strip() != study.slug:
            raise CredenceError(f"The study holds real people's data. To delete it, type its link name: {study.slug}")
        study.participants.only("study").delete()
        study.delete()
    logger.info("%s deleted the study %s.", by, study.slug)  # Its audit log has gone with it.

"""The recurring job that keeps submissions in step, verifies arrivals and settles payments."""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.utils import timezone

from experiments.jobs import Progress
from experiments.models import Listing, Study, Transfer

from . import debriefs, listings, payment_job, submissions, tokens, transitions
from .client import Client, ProlificError, status_name
from .prolific import REAL_ID
from .submissions import REVIEWED, UNREVIEWED, UNVERIFIED, Reported

TRIES = 3  # The next run is soon, and other jobs wait behind this one.
KEYS = "/.well-known/study/jwks.json"


def sync(study: Study, progress: Progress) -> dict[str, int]:
    listing = listings.listing_of(study)
    with tokens.client_for(listing, TRIES) as client:
        listings.refresh(listing, client)
        try:
            transitions.halt(study, listing, client)
        finally:  # A failure to pause is reported, but must not stop the rest of the sync.
            count = _keep_up(study, listing, client, progress)
    if listing.status == "completed" and not _expects_news(study):
        listings.stop_syncing(study)  # Anything done on the Recruit tab starts it again.
    return {"submissions": count}


def _keep_up(study: Study, listing: Listing, client: Client, progress: Progress) -> int:
    if listing.workspace_id:
        with suppress(ProlificError):  # Arrivals are looked up instead.
            Listing.objects.filter(study=study).update(signing_keys=client.get(KEYS))
    progress(0.1, "reading submissions")
    count = _read_submissions(study, listing, client)
    progress(0.7, "checking payments")
    payment_job.settle(study, client)
    debriefs.settle(study, client)
    return count


def read_now(study: Study) -> None:
    """For a step that can't be undone, and so can't go by the last reading. Without a token it does nothing."""
    if (listing := listings.listing_of(study)).is_connected:
        with tokens.client_for(listing, listings.TRIES) as client:
            listings.refresh(listing, client)
            _read_submissions(study, listing, client)


def _read_submissions(study: Study, listing: Listing, client: Client) -> int:
    began = timezone.now()
    rows = [_row(each, "participant_id", "study_code") for each in client.submissions(listing.remote_id)]
    rows += _look_up_unlisted(study, listing, client, {row.submission_id for row in rows})
    with transaction.atomic():
        study.lock()
        # The IDs may have been removed meanwhile, or another study linked.
        if not (current := listings.listing_of(study)).is_connected or current.remote_id != listing.remote_id:
            return 0
        submissions.reconcile(study, rows)
        submissions.extend_timeouts(study, listing)
        submissions.flag_unverified(study, arrived_before=began)
        listings.note(listing, known_until=began)
    return len(rows)


def _expects_news(study: Study) -> bool:
    """Prolific calls a study completed as soon as it is stopped, even while people are at work."""
    return (
        study.submissions.filter(status__in=UNREVIEWED).exists()
        or Transfer.objects.filter(payout__study=study, state__in=Transfer.OPEN).exists()
        or debriefs.uncertain(study).exists()
    )


def _row(remote: dict[str, Any], person: str, code: str) -> Reported:
    status, was_asked = status_name(remote.get("status")), bool(remote.get("return_requested"))
    return Reported(remote["id"], remote.get(person) or "", status, remote.get(code) or "", was_asked)


def _look_up_unlisted(study: Study, listing: Listing, client: Client, listed: set[str]) -> list[Reported]:
    """A quota study's submissions belong to child studies, and may be missing from its own list."""
    people = study.identities.exclude(participant__flags__name=UNVERIFIED).exclude(submission__status__in=REVIEWED)
    found = []
    for submission_id in filter(REAL_ID.fullmatch, set(people.values_list("submission_id", flat=True)) - listed):
        try:
            remote = client.get(f"submissions/{submission_id}/")
        except ProlificError as error:
            if error.status in (400, 403, 404):
                continue
            raise
        if listing.remote_id in (remote.get("study_id"), remote.get("parent_study_id")):
            found.append(_row(remote, "participant", "entered_code"))
    return found

"""The link to the study on Prolific: its token, and our copy of what Prolific says of it."""

import math
import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from experiments import jobs
from experiments.errors import CredenceError
from experiments.models import Job, Listing, Study

from . import projects, tokens
from .client import Client, ProlificError, major_units, status_name

SYNC = jobs.Kind(
    "Reading submissions from Prolific",
    "read_submissions",
    every=timedelta(minutes=2),
    role=jobs.NOBODY,
)
TRIES = 2  # Someone is waiting for the page.
# Prolific is sending people, or will without being told again.
LIVE = ("active", "publishing", "scheduled")


def listing_of(study: Study) -> Listing:
    """Fresh from the database, and unsaved where the study has none."""
    return Listing.objects.filter(study=study).first() or Listing(study_id=study.pk)


@sensitive_variables()
def connect(study: Study, typed_token: str, currency: str, workspace_id: str = "", *, by: Any = None) -> None:
    """Saves the token only if Prolific accepts it."""
    if study.recruiter != "prolific":
        raise CredenceError("This study doesn't recruit on Prolific. Choose its recruiter under Settings.")
    token, listing = tokens.tidy(typed_token), listing_of(study)
    with Client(token, TRIES) as client:
        reply = client.get(f"studies/{listing.remote_id}/" if listing.remote_id else "users/me/")
        fields = {"sealed_token": tokens.seal(token), "currency": currency, "workspace_id": workspace_id}
        listing, _ = Listing.objects.update_or_create(study=study, defaults=fields | {"projects": []})
        with suppress(ProlificError):  # The token is good, and Set-up offers to read them again.
            projects.read(listing, client)
    if listing.remote_id:
        store(listing, reply)
    study.audit("prolific.connected", by, currency=listing.currency)
    sync_soon(study)


def disconnect(study: Study, *, by: Any = None) -> None:
    stop_syncing(study)
    if Listing.objects.filter(study=study).exclude(sealed_token="").update(sealed_token=""):
        study.audit("prolific.disconnected", by)


def sync_soon(study: Study) -> None:
    if listing_of(study).is_connected:
        job = jobs.enqueue(SYNC, study)
        Job.objects.filter(pk=job.pk, state=Job.State.WAITING).update(due_at=timezone.now())


def connected(study: Study) -> Listing:
    if not (listing := listing_of(study)).is_connected:
        raise CredenceError("Enter a token, and create or link the study on Prolific, under Recruit, Set-up first.")
    return listing


def ask_for_reading(study: Study) -> None:
    """`sync_soon` for an owner who asked, and who must be told if nothing can be read."""
    tokens.unseal(connected(study))
    sync_soon(study)


def stop_syncing(study: Study) -> None:
    for job in jobs.jobs_of(study, SYNC).filter(state__in=Job.UNFINISHED):
        jobs.cancel(job)


def require_currency(listing: Listing, currency: str) -> None:
    if listing.currency != currency:
        raise CredenceError(
            f"The amounts are in {currency}, but the Prolific workspace pays in {listing.currency} and would not "
            f"convert them. Before launch, change the protocol's currency or use a workspace in {currency}. "
            "For bonuses already owed, take the payment list and convert it yourself."
        )


def codes_of(study: Study) -> dict[str, str]:
    return dict(study.codes.filter(ending__in=study.protocol.endings).order_by("pk").values_list("ending", "code"))


def link(study: Study, typed: str, *, by: Any = None) -> None:
    """Adopts a study that was made on Prolific, from its ID or its page's address."""
    listing = listing_of(study)
    if study.submissions.exists() and listing.remote_id:
        raise CredenceError("This study has submissions from the Prolific study that it is linked to already.")
    if not (ids := re.findall(r"\b[0-9a-f]{24}\b", typed.lower())):
        raise CredenceError("Enter the study's ID, which has 24 letters and digits, or its address on Prolific.")
    with tokens.client_for(listing, TRIES) as client:
        remote = client.get(f"studies/{ids[-1]}/")
    if not re.search(rf"/s/{study.slug}/?(\?|$)", remote.get("external_study_url") or ""):
        raise CredenceError("That Prolific study sends people somewhere else. Give it this study's link first.")
    store(listing, remote)
    study.audit("prolific.linked", by)
    sync_soon(study)


def refresh(listing: Listing, client: Client) -> None:
    store(listing, client.get(f"studies/{listing.remote_id}/"))


def store(listing: Listing, remote: Any) -> None:
    """A draft that was made on Prolific may lack any of its numbers."""
    if not isinstance(remote, dict) or not remote.get("id"):
        raise ProlificError("Prolific's answer couldn't be read. Try again in a few minutes.")
    reward = remote.get("reward")
    fields = {
        "remote_id": remote["id"],
        "status": status_name(remote.get("status")),
        "places": _whole(remote.get("total_available_places")),
        "minutes": _whole(remote.get("estimated_completion_time")),
        "allowed_minutes": _whole(remote.get("maximum_allowed_time")),
        "reward": None if reward is None else major_units(reward),
        "codes": [each.get("code") for each in remote.get("completion_codes") or []],
    }
    of_workspace = next((each["currency"] for each in listing.projects if each["id"] == remote.get("project")), "")
    # Prolific isn't known always to name it, so the owner is asked too.
    if currency := remote.get("presentment_currency_code") or remote.get("currency_code") or of_workspace:
        fields["currency"] = currency.upper()
    note(listing, **fields)


def note(listing: Listing, **fields: Any) -> None:
    # Otherwise a reading that is under way would undo an owner's linking of another study.
    Listing.objects.filter(pk=listing.pk, remote_id=listing.remote_id).update(**fields)
    vars(listing).update(fields)


def _whole(number: float | None) -> int | None:
    return None if number is None else math.ceil(number)

"""Creating the study's draft on Prolific, once."""

import math
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Listing, Study

from . import RECRUITERS, allowlists, listings, projects, tokens
from .client import UNCLEAR, Client, ProlificError, minor_units, status_name

DRAFTING = timedelta(minutes=2)
CODE_TYPES = {"completed": "COMPLETED", "no_consent": "NO_CONSENT"}

ScreenOut = tuple[Decimal, int]
"""The pay for an ending that screens people out, and how many may get it."""


def create(
    study: Study, description: str, places: int, screen_out: ScreenOut | None = None, project: str = "", by: Any = None
) -> None:
    listing, now = listings.listing_of(study), timezone.now()
    draft = _draft(study, listing, screen_out) | {"description": description, "total_available_places": places}
    undrafted = Listing.objects.filter(study=study, remote_id="")
    with tokens.client_for(listing, listings.TRIES) as client:
        projects.read(listing, client)
        chosen = projects.choose(listing, project)
        listing.currency = chosen["currency"] or listing.currency
        listings.require_currency(listing, study.protocol.currency)
        # Otherwise a double click would make two drafts.
        if not undrafted.filter(Q(drafting_at=None) | Q(drafting_at__lt=now - DRAFTING)).update(drafting_at=now):
            raise CredenceError("The draft has been created, or may be on its way. Reload this page in two minutes.")
        # An earlier request that had no clear answer may have made it after all.
        if not (listing.drafting_at and _adopt(study, listing, client, chosen["id"])):
            _send(study, listing, client, draft | {"project": chosen["id"]}, by)
    listings.note(listing, drafting_at=None, currency=listing.currency)
    study.audit("prolific.drafted", by, places=listing.places)
    listings.sync_soon(study)


def _send(study: Study, listing: Listing, client: Client, draft: dict[str, Any], by: Any) -> None:
    try:
        listings.store(listing, client.send("POST", "studies/", json=draft))
    except ProlificError as error:
        if error.is_refusal:
            listings.note(listing, drafting_at=None)
            raise
        with suppress(ProlificError):
            if _adopt(study, listing, client, draft["project"]):
                return
        study.audit("prolific.unanswered", by, request="create the draft")
        raise CredenceError(
            f"{UNCLEAR} If the draft is on Prolific, link it by its ID. Otherwise try again in two minutes."
        ) from None


def _adopt(study: Study, listing: Listing, client: Client, project: str) -> bool:
    """Whether the project holds a draft of ours, which is then stored."""
    query = {"page": 1, "page_size": 20, "ordering": "-date_created"}
    for row in client.get(f"projects/{project}/studies/", **query)["results"]:
        if row.get("internal_name") == study.slug and status_name(row.get("status")) == "unpublished":
            remote = client.get(f"studies/{row['id']}/")
            if remote.get("external_study_url") == RECRUITERS["prolific"].entry_link(study):
                listings.store(listing, remote)
                return True
    return False


def _draft(study: Study, listing: Listing, screen_out: ScreenOut | None) -> dict[str, Any]:
    protocol = study.protocol
    if not protocol.reward:
        raise CredenceError("The protocol has no reward. Set one in the editor, and publish that version.")
    if not settings.PUBLIC_URL:
        raise CredenceError("Participants couldn't reach this server. Set CREDENCE_PUBLIC_URL to its public address.")
    draft = {
        "name": protocol.title,
        "internal_name": study.slug,
        "external_study_url": RECRUITERS["prolific"].entry_link(study),
        "prolific_id_option": "url_parameters",
        "completion_codes": [_code(study, name, code, screen_out) for name, code in listings.codes_of(study).items()],
        "estimated_completion_time": protocol.minutes,
        "reward": minor_units(protocol.reward),
        "device_compatibility": ["desktop", "tablet", "mobile"],
        "peripheral_requirements": [],
        "filters": allowlists.filters(study),
        "submissions_config": {"max_submissions_per_participant": 1},
    }
    if study.timeout_minutes:  # Otherwise Prolific allows as long as it can.
        draft["maximum_allowed_time"] = max(study.timeout_minutes, math.ceil(protocol.timeout_minutes))
    return draft | ({"is_external_study_url_secure": True} if listing.workspace_id else {})


def _code(study: Study, ending: str, code: str, screen_out: ScreenOut | None) -> dict[str, Any]:
    action: dict[str, Any] = {"action": "MANUALLY_REVIEW"}
    kind, details = CODE_TYPES.get(ending, "OTHER"), study.protocol.endings[ending]
    if details.action == "request_return":
        action = {"action": "REQUEST_RETURN", "return_reason": "The study ended before its main part."}
    elif details.action == "screen_out":
        if screen_out is None or screen_out[0] >= (study.protocol.reward or 0):
            raise CredenceError("Give the pay for people who are screened out. It must be less than the reward.")
        pay = {"fixed_screen_out_reward": minor_units(screen_out[0]), "slots": screen_out[1]}
        kind, action = "FIXED_SCREENOUT", {"action": "FIXED_SCREEN_OUT_PAYMENT", **pay}
    return {"code": code, "code_type": kind, "actions": [action], "actor": "participant"}

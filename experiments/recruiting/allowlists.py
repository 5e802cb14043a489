"""Whom to invite to a later wave, for Prolific's allowlist or for the researcher to paste."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Identity, Listing, Study

from . import RECRUITERS
from .client import Client

FILTER = "custom_allowlist"


@dataclass(frozen=True)
class Allowlist:
    """Of those who may take the wave and haven't begun it."""

    due: list[str]
    """Their recruiter IDs or, for an open link, their pseudonyms. Sorted, so that the order tells nothing."""
    waiting: list[str]
    """The same, of those whose delay hasn't passed."""
    last_due_at: datetime | None
    unlisted: int
    """People whose ID isn't stored, because they were imported or it was removed."""


def allowlist(study: Study) -> Allowlist:
    people = study.invited().exclude(pseudonym__in=study.participants.values("pseudonym"))
    due_at = {each.pseudonym: study.due_at(each) for each in people.only("pseudonym", "ended_at", "started_at")}
    ids = {name: name for name in due_at}
    if RECRUITERS[study.recruiter].has_ids:
        known = Identity.objects.filter(study__in=study.earlier_waves()).values_list(
            "participant__pseudonym", "person_id"
        )
        ids = {name: person_id for name, person_id in known if name in due_at}
    now = timezone.now()
    due = {each for name, each in ids.items() if due_at[name] <= now}
    last = max((due_at[name] for name in ids), default=None)
    return Allowlist(sorted(due), sorted(set(ids.values()) - due), last, len(due_at) - len(ids))


def to_paste(study: Study, origin: str = "http://127.0.0.1:8000", *, by: Any = None) -> list[str]:
    """The IDs of those who can start now or, for an open link, a link for each. Showing IDs goes on the record."""
    if not study.follows:
        raise CredenceError("This study follows no other, so anyone may take it.")
    recruiter, due = RECRUITERS[study.recruiter], allowlist(study).due
    if not recruiter.has_ids:
        return [f"{recruiter.entry_link(study, origin)}?reference={each}" for each in due]
    for wave in (study, study.follows) if due else ():
        wave.audit("recruiter.ids_shown", by, people=len(due), purpose="a later wave")
    return due


def filters(study: Study) -> list[dict[str, Any]]:
    """For a draft. Prolific takes no filter to mean everyone, so a later wave never goes without one."""
    if not study.follows_id:
        return []
    invited = allowlist(study)
    if not (ids := sorted([*invited.due, *invited.waiting])):
        raise CredenceError(
            "The earlier wave's Prolific IDs aren't stored here. Make the study on Prolific with your own allowlist, "
            "and link it here."
            if invited.unlisted
            else "Nobody can be invited yet. Wait until people have finished the earlier wave."
        )
    return [{"filter_id": FILTER, "selected_values": ids}]


def update(study: Study, listing: Listing, client: Client) -> None:
    """Just before publishing, since Prolific then invites everyone on the list at once."""
    if not study.follows_id:
        return
    invited, path = allowlist(study), f"studies/{listing.remote_id}/"
    if invited.waiting:
        raise CredenceError(
            f"Nothing was published, because Prolific would invite people too early: {len(invited.waiting):,} in all. "
            f"Publish after {invited.last_due_at:%d %B %Y, %H:%M} UTC, or shorten the delay under Settings, Waves."
        )
    before = client.get(path).get("filters") or []
    others = [each for each in before if each.get("filter_id") != FILTER]
    if invited.unlisted and others != before:
        return  # The researcher's own list holds people whose IDs we lack.
    client.send("PATCH", path, json={"filters": [*others, *filters(study)]}, repeatable=True)

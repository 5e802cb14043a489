"""Starting and stopping the flow of people from Prolific: publishing, pausing, stopping and adding places."""

from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction

from experiments.errors import CredenceError
from experiments.models import Listing, Participant, Study

from . import allowlists, listings, tokens
from .client import UNCLEAR, Client, ProlificError


class Transition(NamedTuple):
    action: str
    sources: tuple[str, ...]
    target: str


TRANSITIONS = {
    "publish": Transition("PUBLISH", ("unpublished",), "active"),
    "unschedule": Transition("CANCEL_PUBLISH", ("scheduled",), "unpublished"),
    "pause": Transition("PAUSE", ("active",), "paused"),
    "resume": Transition("START", ("paused",), "active"),
    "stop": Transition("STOP", ("active", "paused"), "completed"),
}
HALTS = {"active": "pause", "scheduled": "unschedule"}
HALTED_HERE = (Study.State.PAUSED, Study.State.CLOSED)
NOT_OPEN = "The study isn't open here, so newcomers would be turned away. Open it first."
STILL_SENDING = "Prolific is still sending people, but the study isn't open here. Pause or stop it on Prolific too."


def possible(listing: Listing) -> list[str]:
    return [name for name, each in TRANSITIONS.items() if listing.status in each.sources]


def rewards(listing: Listing) -> Decimal:
    return (listing.reward or Decimal(0)) * (listing.places or 0)


def disagreements(study: Study, listing: Listing) -> list[str]:
    """Whatever would turn away or short-change someone whom Prolific sent now."""
    found, protocol = [], study.protocol
    if study.state != Study.State.OPEN:
        found.append(STILL_SENDING if listing.status == "active" else NOT_OPEN)
    if study.places and study.participants.included().filter(kind=Participant.Kind.LIVE).count() >= study.places:
        found.append("Every place here is taken, so whoever Prolific sends is turned away. Add some in Settings.")
    if missing := [name for name, code in listings.codes_of(study).items() if code not in listing.codes]:
        found.append(f"Prolific lacks the completion code for {', '.join(missing)}. Add it there.")
    numbers = {"reward": listing.reward, "number of places": listing.places, "length": listing.minutes}
    found += [f"The study on Prolific has no {name} yet. Set it there." for name, each in numbers.items() if not each]
    if listing.reward and listing.reward < (protocol.reward or 0):
        found.append(f"Prolific pays {listing.reward}, but the protocol says {protocol.reward}. Make them agree.")
    return found


def _require_ready(study: Study, listing: Listing) -> None:
    study.refresh_from_db()  # A colleague may have closed it while Prolific was being read.
    listings.require_currency(listing, study.protocol.currency)
    if problems := disagreements(study, listing):
        raise CredenceError(" ".join(["Nothing was changed on Prolific.", *problems]))


def transition(study: Study, name: str, confirmed: str = "", *, by: Any = None) -> bool:
    """Returns whether Prolific answered clearly. Publishing commits money, so it needs the total that was shown."""
    listing = listings.connected(study)
    with tokens.client_for(listing, listings.TRIES) as client:
        listings.refresh(listing, client)
        if name not in possible(listing):
            status = listing.status.replace("_", " ")
            raise CredenceError(f"The study's status on Prolific is {status}, so you can't {name} it.")
        if TRANSITIONS[name].target == "active":
            _require_ready(study, listing)
        if name == "publish" and confirmed != str(rewards(listing)):
            raise CredenceError("The places or the reward have changed on Prolific. Check the new total, and publish.")
        if name == "publish":
            allowlists.update(study, listing, client)
        return _move(study, listing, client, name, by)


def raise_places(study: Study, total: int, *, by: Any = None) -> bool:
    """Returns whether Prolific answered clearly. To a total, not by a number, so that a repeat adds nothing."""
    listing = listings.connected(study)
    with tokens.client_for(listing, listings.TRIES) as client:
        listings.refresh(listing, client)
        if total <= (before := listing.places or 0):
            raise CredenceError(f"Prolific has {before} places already. Enter a larger total to add some.")
        if listing.status not in ("unpublished", "paused"):  # More places make a completed study recruit again.
            _require_ready(study, listing)
        change = Change(f"raise the places to {total}", "PATCH", "", {"total_available_places": total}, "places", total)
        is_clear = _send(study, listing, client, change, by)
    study.audit("prolific.places_added", by, before=before, after=total)
    return is_clear


def follow(study: Study, *, by: Any = None) -> None:
    """Pauses on Prolific a study that this transaction pauses or closes here. If that fails, each reading tries."""
    if study.state in HALTED_HERE and listings.listing_of(study).is_connected:
        listings.sync_soon(study)
        # After the commit, since arrivals wait for the study's lock.
        transaction.on_commit(partial(_halt_now, study, by))


def _halt_now(study: Study, by: Any) -> None:
    listing = listings.listing_of(study)
    with suppress(CredenceError), tokens.client_for(listing, tries=1) as client:
        listings.refresh(listing, client)
        halt(study, listing, client, by)


def halt(study: Study, listing: Listing, client: Client, by: Any = None) -> None:
    """Keeps Prolific from sending people whom a paused or closed study would turn away."""
    if listing.status in HALTS and Study.objects.filter(pk=study.pk, state__in=HALTED_HERE).exists():
        _move(study, listing, client, HALTS[listing.status], by)


class Change(NamedTuple):
    words: str
    method: str
    path: str
    body: dict[str, Any]
    field: str
    """The field of the listing that shows whether it happened."""
    value: str | int


def _move(study: Study, listing: Listing, client: Client, name: str, by: Any) -> bool:
    action, _, target = TRANSITIONS[name]
    change = Change(f"{name} the study", "POST", "transition/", {"action": action}, "status", target)
    is_clear = _send(study, listing, client, change, by)
    study.audit("prolific.state_changed", by, change=name)
    return is_clear


def _send(study: Study, listing: Listing, client: Client, change: Change, by: Any) -> bool:
    """True if Prolific said yes, and False if only a fresh reading shows the change. Otherwise it raises."""
    before, is_clear = getattr(listing, change.field), True
    try:
        client.send(change.method, f"studies/{listing.remote_id}/{change.path}", json=change.body)
        listings.note(listing, **{change.field: change.value})
    except ProlificError as error:
        if error.is_refusal:
            raise
        is_clear = False
    listings.sync_soon(study)
    try:
        listings.refresh(listing, client)
        if is_clear or getattr(listing, change.field) != before:
            return is_clear
        outcome = "Credence checked again, and Prolific doesn't show the change yet."
    except ProlificError:
        if is_clear:
            return True
        listings.note(listing, status="unknown")
        outcome = "Prolific can't be read at the moment either."
    study.audit("prolific.unanswered", by, request=change.words)
    raise CredenceError(f"{UNCLEAR} {outcome} Look at the study on Prolific before you try again.")

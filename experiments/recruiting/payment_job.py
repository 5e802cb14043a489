"""Paying through Prolific's API, within the rules of ledger.py."""

from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from experiments import jobs
from experiments.errors import CredenceError
from experiments.models import Bonus, Job, Listing, Payout, Study, Transfer

from . import RECRUITERS, ledger, listings, tokens
from .client import Client, ProlificError, major_units, minor_units

PAY = jobs.Kind("The payment job", "pay_bonuses", time_limit=timedelta(hours=2), role="owner")
HELD = "Don't pay it by hand: it is held as unknown, and settled from Prolific's payment records."
SUBMISSION_ID = F("participant__identity__submission__remote_id")


@transaction.atomic
def confirm(study: Study, digest: str, up_to: datetime | None = None, *, by: Any = None) -> Job:
    listing = listings.listing_of(study)
    tokens.unseal(listing)
    if not listing.remote_id:
        raise CredenceError("Link the study on Prolific first, under Recruit, Set-up.")
    payouts = ledger.reserve(study, digest, up_to, Payout.Stage.READY, by=by)
    listings.require_currency(listing, payouts[0].currency)
    listings.sync_soon(study)  # If the payment job dies, the sync finds out what was paid.
    return jobs.enqueue(PAY, study, by=by, payouts=[payout.pk for payout in payouts])


def pay(study: Study, progress: jobs.Progress, payouts: list[int]) -> None:
    """Safe to run twice, or twice at once. It stops at the first trouble, and what wasn't sent is owed again."""
    listing = listings.listing_of(study)
    try:
        with tokens.client_for(listing) as client:
            listings.refresh(listing, client)
            ready = study.payouts.filter(pk__in=payouts, stage=Payout.Stage.READY).order_by("pk")
            for number, payout in enumerate(ready):
                progress(number / len(payouts), f"batch {number + 1} of {len(payouts)}")
                _send(payout, listing, client)
    except CredenceError as error:
        # After an unclear answer about the only batch, this remark would invite the owner to pay again.
        unsent = study.payouts.filter(pk__in=payouts).exclude(transfers__state=Transfer.State.UNKNOWN).exists()
        raise CredenceError(f"{error}{' Bonuses that were not sent are owed again.' if unsent else ''}") from None
    finally:
        ledger.cancel(study, payouts)
        listings.sync_soon(study)


def still_matters(failed: Job) -> bool:
    """Whether the problem that a failed payment job reported still exists."""
    transfers = Transfer.objects.filter(payout__in=failed.arguments["payouts"])
    if transfers.filter(state=Transfer.State.UNKNOWN).exists():
        return True
    unsent = Q(state=Transfer.State.RELEASED, participant__bonuses__state=Bonus.State.OWED)
    return HELD not in failed.error and transfers.filter(unsent | Q(payout__stage=Payout.Stage.READY)).exists()


def _send(payout: Payout, listing: Listing, client: Client) -> None:
    listings.require_currency(listing, payout.currency)
    lines = {each: each.submission_id for each in payout.transfers.annotate(submission_id=SUBMISSION_ID).order_by("pk")}
    if not all(lines.values()):
        raise CredenceError("Someone in the batch no longer has a submission. Check the list, and confirm it again.")
    accounted = _accounted_for(payout)
    for transfer, submission_id in lines.items():
        transfer.earlier = _records(client, submission_id)
        # As after paying by hand without saying so, or restoring a backup.
        strange = Counter(transfer.earlier) - accounted.get(transfer.participant_id, Counter())
        transfer.withheld = minor_units(transfer.amount) in strange
    due = [(submission_id, each.amount) for each, submission_id in lines.items() if not each.withheld]
    remote_id, charged = _quote(client, listing, due) if due else ("", None)
    if not ledger.begin_call(payout, list(lines), remote_id, charged) or not due:
        return
    try:
        client.once("POST", f"bulk-bonus-payments/{remote_id}/pay/")  # Prolific pays again for each repeat.
    except ProlificError as error:
        if error.is_refusal:
            ledger.end_call(payout, accepted=False)
            raise
        raise CredenceError(
            f"Prolific gave no clear answer about batch {payout.pk}, so it may or may not be paid. {HELD}"
        ) from None
    ledger.end_call(payout, accepted=True)


def _quote(client: Client, listing: Listing, lines: list[tuple[str, Decimal]]) -> tuple[str, Decimal]:
    """Sets a batch up, which pays nothing. Returns its ID and what it will cost with fees."""
    batch = {"study_id": listing.remote_id, "csv_bonuses": RECRUITERS["prolific"].payment_list(lines)}
    reply = client.send("POST", "submissions/bonus-payments/", json=batch, repeatable=True)
    if (theirs := major_units(reply["amount"])) != (ours := sum(amount for _, amount in lines)):
        raise CredenceError(
            f"Prolific totals the batch as {theirs}, but you confirmed {ours}, so it was not paid. "
            "Check the workspace's currency, or pay by hand from the payment list."
        )
    return reply["id"], major_units(reply["total_amount"])


def _records(client: Client, submission_id: str) -> list[int]:
    return [round(float(each)) for each in client.get(f"submissions/{submission_id}/").get("bonus_payments") or []]


def _accounted_for(payout: Payout) -> dict[int, Counter[int]]:
    """For each person, the payments that we made or that an owner has been shown."""
    known: dict[int, Counter[int]] = {}
    past = Transfer.objects.filter(participant__in=payout.transfers.values("participant")).exclude(payout=payout)
    for transfer in past.order_by("pk"):
        seen = known.setdefault(transfer.participant_id, Counter())
        seen |= Counter(transfer.earlier)
        if transfer.state == Transfer.State.PAID and not transfer.withheld:
            seen[minor_units(transfer.amount)] += 1
    return known


def settle(study: Study, client: Client) -> None:
    """A transfer is paid once its submission shows a payment of that amount which it didn't show before the call."""
    called = study.payouts.filter(stage=Payout.Stage.CALLED, transfers__state__in=Transfer.OPEN)
    for payout in called.distinct().order_by("pk"):
        read_at, shown = timezone.now(), []
        waiting = payout.transfers.filter(state__in=Transfer.OPEN, withheld=False)
        for transfer in waiting.annotate(submission_id=SUBMISSION_ID).exclude(submission_id=None):
            new = Counter(_records(client, transfer.submission_id)) - Counter(transfer.earlier)
            if minor_units(transfer.amount) in new:
                shown.append(transfer.pk)
        ledger.record_check(payout, shown, read_at)

"""Every change to a bonus once it is owed. Money moves at most once because of three rules.

1. Only `reserve` takes a bonus out of `owed`, into one payout: by API or by hand, never both.
2. Only the caller whose `begin_call` returns True may send a payout's pay call, and it sends one. That step commits
   the outcome as unknown first, so the record is still right after a crash.
3. A bonus is owed again only if no call was made, Prolific refused the call, or an owner says that it wasn't paid.
   After a call, the owner can say so only once Prolific's records have had time to show the payment, and don't.

Each function is one transaction under the study's lock, and makes no request to Prolific.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Bonus, Participant, Payout, Study, Transfer

from . import RECRUITERS, bills

Stage, State = Payout.Stage, Transfer.State
BATCH = 200  # The most lines that Prolific advises.
# Prolific moves the money some minutes after it accepts a call.
PATIENCE = timedelta(hours=1)


@transaction.atomic
def reserve(study: Study, digest: str, up_to: datetime | None, stage: str, *, by: Any = None) -> list[Payout]:
    """Sets aside exactly the bonuses that the owner was shown."""
    study.lock()
    bill = bills.bill(study, up_to)
    if not bill.debts or bill.digest != digest:
        raise CredenceError("What is owed has changed, or was confirmed already. This request paid nothing.")
    payouts = []
    for start in range(0, len(bill.debts), BATCH):
        debts = bill.debts[start : start + BATCH]
        total = sum(debt.amount for debt in debts)
        payout = study.payouts.create(stage=stage, total=total, currency=bill.currency, confirmed_by=by)
        Transfer.objects.bulk_create(
            Transfer(payout=payout, participant_id=debt.participant, amount=debt.amount) for debt in debts
        )
        line = Subquery(payout.transfers.filter(participant=OuterRef("participant")).values("pk"))
        bonuses = Bonus.objects.filter(pk__in=[key for debt in debts for key in debt.bonuses])
        bonuses.update(state=Bonus.State.SENDING, transfer=line)
        payouts.append(payout)
    how = "by hand" if stage == Stage.BY_HAND else "through Prolific"
    study.audit("payment.confirmed", by, total=f"{bill.total} {bill.currency}", people=len(bill.debts), how=how)
    return payouts


@transaction.atomic
def begin_call(payout: Payout, transfers: list[Transfer], remote_id: str, charged: Decimal | None) -> bool:
    """True once in a payout's life at most. `transfers` bring what was found out about them."""
    payout.study.lock()
    ready = Payout.objects.filter(pk=payout.pk, stage=Stage.READY)
    if not ready.update(stage=Stage.CALLED, called_at=timezone.now(), remote_id=remote_id, charged=charged):
        return False
    Transfer.objects.bulk_update([each for each in transfers if each.earlier], ["earlier", "withheld"])
    _move(payout.transfers.all(), State.UNKNOWN)
    return True


@transaction.atomic
def end_call(payout: Payout, *, accepted: bool) -> None:
    """Only for a clear yes or no. Accepted money counts as paid once Prolific's records show it."""
    payout.study.lock()
    _move(payout.transfers.filter(withheld=False), State.SENDING if accepted else State.RELEASED)
    if not accepted:
        Payout.objects.filter(pk=payout.pk).update(charged=None)


@transaction.atomic
def cancel(study: Study, keys: Iterable[int], *, by: Any = None) -> int:
    """Cancels the payouts that have not been sent to Prolific yet, so that they never will be."""
    study.lock()
    ready = list(study.payouts.filter(pk__in=keys, stage=Stage.READY).values_list("pk", flat=True))
    Payout.objects.filter(pk__in=ready).update(stage=Stage.CANCELLED)
    if count := _move(Transfer.objects.filter(payout__in=ready), State.RELEASED):
        study.audit("payment.cancelled", by, people=count)
    return count


@transaction.atomic
def record_check(payout: Payout, shown: list[int], read_at: datetime) -> None:
    """`shown` are the transfers that Prolific's records showed at `read_at`."""
    payout.study.lock()
    _move(payout.transfers.filter(pk__in=shown), State.PAID)
    if payout.called_at and read_at > payout.called_at + PATIENCE:
        _move(payout.transfers.all(), State.UNKNOWN)
    Payout.objects.filter(pk=payout.pk).update(checked_at=read_at)


@transaction.atomic
def declare(study: Study, keys: Iterable[int], *, paid: bool, by: Any = None) -> int:
    """Records whether an owner says that these were paid. They must be paid by hand, or of unknown outcome."""
    study.lock()
    undecided = Q(payout__stage=Stage.BY_HAND) | Q(state=State.UNKNOWN)
    transfers = Transfer.objects.filter(undecided, payout__study=study, pk__in=keys, state__in=Transfer.OPEN)
    called = transfers.filter(payout__stage=Stage.CALLED, withheld=False)
    too_soon = Q(payout__checked_at=None) | Q(payout__checked_at__lte=F("payout__called_at") + PATIENCE)
    if not paid and called.filter(too_soon).exists():
        raise CredenceError(
            "Prolific may still pay these. They can be owed again once its records, read an hour or more after the "
            "payment was sent, don't show them."
        )
    if count := _move(transfers, State.PAID if paid else State.RELEASED):
        study.audit("payment.marked_paid" if paid else "payment.marked_unpaid", by, people=count)
    return count


@transaction.atomic
def write_off(study: Study, participant: int, *, by: Any = None) -> None:
    """Gives up a held-back bonus, which would otherwise stop the study's IDs from ever being removed."""
    study.lock()
    if not (debts := [debt for debt in bills.bill(study).held if debt.participant == participant]):
        raise CredenceError("Nothing was written off, because that bonus is no longer held back.")
    for debt in debts:
        Bonus.objects.filter(pk__in=debt.bonuses).update(state=Bonus.State.WRITTEN_OFF)
        study.audit("payment.written_off", by, participant=debt.pseudonym, total=f"{debt.amount} {debt.currency}")


def _move(transfers: QuerySet[Transfer], state: str) -> int:
    """Paid and released are final, so a late or repeated step changes nothing."""
    keys = list(transfers.filter(state__in=Transfer.OPEN).exclude(state=state).values_list("pk", flat=True))
    changes = {"state": Bonus.State.OWED, "transfer": None} if state == State.RELEASED else {"state": state}
    if state == State.PAID:  # Exports say what was paid. People are locked before their bonuses, as in a page turn.
        Participant.objects.filter(transfers__in=keys).update(updated_at=timezone.now())
    Bonus.objects.filter(transfer__in=keys).update(**changes)
    return Transfer.objects.filter(pk__in=keys).update(state=state)


def payment_list(payout: Payout, *, by: Any = None) -> str:
    """The lines still to be paid by hand. A payout that goes by API has none."""
    study = payout.study
    recruiter = RECRUITERS[study.recruiter]
    payee = "participant__identity__person_id" if recruiter.has_ids else "participant__pseudonym"
    transfers = payout.transfers.filter(payout__stage=Stage.BY_HAND, state=State.SENDING).order_by("pk")
    if not (lines := list(transfers.values_list(payee, "amount"))):
        raise CredenceError(f"{payout} has nothing left to pay by hand.")
    study.audit("recruiter.ids_shown", by, people=len(lines), purpose="payment", batch=payout.pk)
    return recruiter.payment_list(lines)


def balances(study: Study) -> list[tuple[str, str, Decimal, int]]:
    """The state, currency, sum and number of the study's bonuses."""
    groups = Bonus.objects.filter(participant__study=study).order_by().values_list("state", "currency")
    return list(groups.annotate(Sum("amount"), Count("pk")))

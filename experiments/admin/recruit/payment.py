"""The ledger, and the confirmations that move it."""

from datetime import datetime

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from experiments.admin.frame import paged
from experiments.errors import CredenceError
from experiments.models import Bonus, Payout, Study, Transfer
from experiments.recruiting import bills, ledger, listings, payment_job

from .common import NO_ACTION, job_to_show, numbers, owners_page, show

MOST_SHOWN = 200
UNKNOWN_COLUMNS = ("pk", "amount", "withheld", "payout", "payout__currency", "participant__pseudonym")


@owners_page
def payment(request: HttpRequest, study: Study) -> HttpResponse:
    action = request.POST.get("action", "")
    if action == "list":
        if (payout := study.payouts.filter(pk__in=numbers(request, "payout")).first()) is None:
            raise CredenceError(NO_ACTION)
        lines = ledger.payment_list(payout, by=request.user)
        shown = study.audit_log.filter(action="recruiter.ids_shown", details__batch=payout.pk).count()
        again = bills.listed_before(study, payout.transfers.values_list("participant", flat=True))
        return show(request, study, "list", str(payout), payout=payout, lines=lines, times_shown=shown, again=again)
    if request.method == "POST":
        messages.success(request, _act(request, study, action))
        return redirect(request.path)
    now = timezone.now()
    bill = bills.bill(study, now)
    counts = {state: Count("transfers", filter=Q(transfers__state=state)) for state in Transfer.State.values}
    unknown = Transfer.objects.filter(payout__study=study, state=Transfer.State.UNKNOWN).order_by("pk")
    sums = ledger.balances(study)
    return show(
        request,
        study,
        "payment",
        "Payment",
        balances=[(state, [row[1:] for row in sums if row[0] == state]) for state in Bonus.State.values],
        has_bonuses=bool(sums or study.protocol.incentives),
        bill=bill,
        up_to=now.isoformat(timespec="microseconds"),
        held=sorted(bill.held, key=lambda debt: debt.held_because)[:MOST_SHOWN],
        unknown=unknown.values(*UNKNOWN_COLUMNS)[:MOST_SHOWN],
        page=paged(request, study.payouts.annotate(**counts).select_related("confirmed_by").order_by("-pk")),
        again=bills.listed_before(study, (debt.participant for debt in bill.debts)),
        job=job_to_show(study, payment_job.PAY, payment_job.still_matters),
        sync=job_to_show(study, listings.SYNC),
    )


def _act(request: HttpRequest, study: Study, action: str) -> str:
    by, digest = request.user, request.POST.get("digest", "")
    match action:
        case "pay":
            payment_job.confirm(study, digest, _up_to(request), by=by)
            return "Confirmed. Each bonus counts as paid once Prolific's records show it, which takes some minutes."
        case "by_hand":
            ledger.reserve(study, digest, _up_to(request), Payout.Stage.BY_HAND, by=by)
            return "These bonuses are set aside for you to pay. Show each batch's list below, pay it, and mark it paid."
        case "paid" | "unpaid":
            count = _declare(request, study, paid=action == "paid")
            return f"People marked as {'paid' if action == 'paid' else 'owed again'}: {count:,}."
        case "cancel":
            if not ledger.cancel(study, numbers(request, "payout"), by=by):
                raise CredenceError("That batch has been sent or cancelled already.")
            return "The batch was not sent, and its bonuses are owed again."
        case "write_off":
            ledger.write_off(study, numbers(request, "participant")[0], by=by)
            return "The bonus is written off, and will not be paid."
        case "sync":
            listings.ask_for_reading(study)
            return "Prolific's records are being read again. Reload this page in a moment."
    raise CredenceError(NO_ACTION)


@transaction.atomic
def _declare(request: HttpRequest, study: Study, *, paid: bool) -> int:
    """All of those ticked, or whatever is open in a batch. If a colleague has settled them meanwhile, none."""
    is_batch = "payout" in request.POST
    chosen = Q(payout__in=numbers(request, "payout")) if is_batch else Q(pk__in=numbers(request, "transfers"))
    transfers = Transfer.objects.filter(chosen, payout__study=study)
    keys = list(transfers.values_list("pk", flat=True))
    count = ledger.declare(study, keys, paid=paid, by=request.user)
    if count and (is_batch or count == len(keys)):
        return count
    if paid and transfers.filter(state=Transfer.State.RELEASED).exists():
        raise CredenceError(
            "Nothing was marked as paid. Since you opened the page, those payments were discarded as unpaid, so the "
            "same people are offered again. If you did pay them, don't pay again: make a new list and mark it as paid."
        )
    raise CredenceError("Nothing was changed. Those payments have been settled since you opened the page.")


def _up_to(request: HttpRequest) -> datetime:
    try:
        return datetime.strptime(request.POST.get("up_to", ""), "%Y-%m-%dT%H:%M:%S.%f%z")
    except ValueError:
        raise CredenceError(NO_ACTION) from None

"""Who can be paid now, and who is held back and why."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from experiments.models import Bonus, Participant, Payout, Study, Transfer

from . import MALFORMED_SUBMISSION, RECRUITERS, repeats
from .listings import listing_of

MOST_PEOPLE = 1000  # In one confirmation.
PREVIEW = (
    "The submission ID is malformed, so this is probably the recruiter's own preview. For a real person, reverse the "
    f"exclusion {MALFORMED_SUBMISSION} on their page."
)
NO_ID = "No recruiter ID is stored for this person."
REPEAT = "The same person took part twice, and their other run's bonus is the one that is paid."
UNLISTED = "Prolific has not listed a submission by this person. Under Review, read statuses or upload a newer export."


@dataclass(slots=True)
class Debt:
    participant: int
    pseudonym: str
    currency: str
    held_because: str
    amount: Decimal = Decimal(0)
    bonuses: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Bill:
    """What one confirmation would pay. It is all in one currency, and `later` people wait for the next."""

    debts: list[Debt]
    currency: str
    later: int
    held: list[Debt]

    @property
    def total(self) -> Decimal:
        return sum((debt.amount for debt in self.debts), Decimal("0.00"))

    @property
    def digest(self) -> str:
        """Names exactly these bonuses, so that a confirmation can't be spent on any others."""
        return hashlib.sha256(repr([(debt.bonuses, debt.amount) for debt in self.debts]).encode()).hexdigest()


def bill(study: Study, up_to: datetime | None = None) -> Bill:
    """`up_to` leaves out what became owed while the owner was reading."""
    owed = Bonus.objects.filter(
        participant__study=study, participant__kind=Participant.Kind.LIVE, state=Bonus.State.OWED
    )
    if up_to:
        owed = owed.exclude(owed_at__gt=up_to)
    # Two open payments to one person couldn't be told apart in Prolific's records.
    busy = Transfer.objects.filter(payout__study=study, state__in=Transfer.OPEN).values("participant")
    owed = owed.exclude(participant__in=busy)
    has_ids, listing = RECRUITERS[study.recruiter].has_ids, listing_of(study)
    needs_submission = bool(listing.reconciled_at or listing.is_connected)
    person = ("pseudonym", "exclusion_reason", "identity__person_id", "identity__submission")
    rows = owed.values_list("pk", "amount", "currency", "participant", *(f"participant__{name}" for name in person))
    debts: dict[tuple[int, str], Debt] = {}
    for key, amount, currency, participant, pseudonym, rules, person_id, submission in rows:
        if (debt := debts.get((participant, currency))) is None:
            why = ""
            if MALFORMED_SUBMISSION in rules:
                why = PREVIEW
            elif has_ids and not person_id:
                why = NO_ID
            elif needs_submission and not submission:
                why = UNLISTED
            debt = debts[participant, currency] = Debt(participant, pseudonym, currency, why)
        debt.amount += amount
        debt.bonuses.append(key)
    _hold_repeats(study, list(debts.values()))
    payable = [debt for debt in debts.values() if not debt.held_because]
    currencies, usual = {debt.currency for debt in payable}, study.protocol.currency
    currency = usual if usual in currencies else min(currencies, default=usual)
    now = [debt for debt in payable if debt.currency == currency][:MOST_PEOPLE]
    return Bill(now, currency, len(payable) - len(now), [debt for debt in debts.values() if debt.held_because])


def _hold_repeats(study: Study, debts: list[Debt]) -> None:
    if not (people := repeats.runs_by_person(study)):
        return
    payable = {debt.participant for debt in debts if not debt.held_because}
    transfers = Transfer.objects.filter(participant__in=[key for runs in people for key in runs])
    in_a_batch = set(transfers.exclude(state=Transfer.State.RELEASED).values_list("participant", flat=True))
    spare: set[int] = set()
    for runs in people:
        if paid := [key for key in runs if key in in_a_batch] or [key for key in runs if key in payable]:
            spare |= set(runs) - {paid[0]}
    for debt in debts:
        if debt.participant in spare and debt.held_because != PREVIEW:
            debt.held_because = REPEAT


def listed_before(study: Study, people: Iterable[int]) -> int:
    """How many of these people were in a list that was discarded, and that someone may have paid all the same."""
    discarded = Transfer.objects.filter(
        payout__study=study, payout__stage=Payout.Stage.BY_HAND, state=Transfer.State.RELEASED
    )
    return len(set(discarded.values_list("participant", flat=True)) & set(people))

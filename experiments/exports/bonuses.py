"""What the tables with a row per person say of bonuses."""

from collections.abc import Iterable
from datetime import datetime

from experiments.models import Bonus
from experiments.protocol.columns import Variable
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.schema import Incentive, Protocol
from experiments.spreadsheets.columns import Column

from .variables import Field, Person, Row

EACH = f"one for each bonus, joined by {LIST_SEPARATOR}"
COLUMNS = [
    Column(
        "bonus_promised", "The most that the promised bonuses could pay. Imported and test people have none", "number"
    ),
    Column("bonus_earned", "The sum of the bonuses that the person earned", "number"),
    Column("bonus_paid", "The sum of the bonuses that have been paid", "number"),
    Column("bonus_currency", "Their currency"),
    Column("bonus_promise", f"The words of the promise, {EACH}"),
    Column("bonus_promised_at", f"When it was shown, {EACH}"),
    Column("role_revealed_at", f"When the role was revealed, {EACH}"),
]


def cells(people: list[Person]) -> dict[int, Row]:
    """Each person's cells under COLUMNS, by primary key, from one query."""
    held: dict[int, list[Bonus]] = {person.participant.pk: [] for person in people}
    for bonus in Bonus.objects.filter(participant__in=list(held)):
        held[bonus.participant_id].append(bonus)
    return {person.participant.pk: _row(person.run.protocol, held[person.participant.pk]) for person in people}


def computed(name: str, incentive: Incentive) -> Field:
    """Worked out from the exported answers and draws, so test people have it too."""
    rule = f"{incentive.formula or incentive.amount}" + (f" if {incentive.won_if}, else 0" if incentive.won_if else "")
    label = f"What the answers and draws earn of the bonus {name}, summed over its promises. Blank until it is settled"

    def read(person: Person) -> float | None:
        # An imported file may lack some of what the formula reads, and nobody was promised anything here.
        if person.participant.erased or person.participant.kind == person.participant.Kind.IMPORTED:
            return None
        return None if (earned := person.run.bonus(name)) is None else float(earned)

    return Field(Variable(f"{name}.earned", label, "number", allowed=rule), read)


def _row(protocol: Protocol, bonuses: list[Bonus]) -> Row:
    if not bonuses:
        return [None] * len(COLUMNS)
    return [
        float(sum(protocol.incentives.get(bonus.incentive, bonus).amount for bonus in bonuses)),
        float(sum(bonus.amount for bonus in bonuses if bonus.owed_at)),
        float(sum(bonus.amount for bonus in bonuses if bonus.state == Bonus.State.PAID)),
        bonuses[0].currency,
        LIST_SEPARATOR.join(bonus.promise for bonus in bonuses),
        _times(bonus.promised_at for bonus in bonuses),
        _times(bonus.revealed_at for bonus in bonuses),
    ]


def _times(times: Iterable[datetime | None]) -> str | None:
    texts = [time.isoformat(timespec="milliseconds") if time else "" for time in times]
    return LIST_SEPARATOR.join(texts) if any(texts) else None

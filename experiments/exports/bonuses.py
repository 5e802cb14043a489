"""What the tables with a row per person say of bonuses."""

from collections.abc import Iterable
from datetime import datetime

from experiments.models import Bonus
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.spreadsheets.columns import Column

from .variables import Person, Row

EACH = f"one for each bonus, joined by {LIST_SEPARATOR}"
COLUMNS = [
    Column("bonus_promised", "The sum of the bonuses that were promised. Imported and test people have none", "number"),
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
    return {key: _row(bonuses) if bonuses else [None] * len(COLUMNS) for key, bonuses in held.items()}


def _row(bonuses: list[Bonus]) -> Row:
    return [
        float(sum(bonus.amount for bonus in bonuses)),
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

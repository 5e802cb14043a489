"""From promise to debt. Only a turn that promises, reveals or earns a bonus, or ends the run, makes a query."""

from datetime import datetime

from experiments.models import Bonus, Participant
from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.run import Run
from experiments.protocol.text import parse_text


def record(participant: Participant, run: Run, answered: int, now: datetime) -> None:
    """Records what the move from step `answered` to the run's current one means, in that turn's transaction."""
    incentives = run.protocol.incentives
    if not incentives or participant.kind != Participant.Kind.LIVE or run.step == answered:
        return
    if not run.ending:
        _arrive(participant, run, now)
    # A shuffle can put a promise after the last measure. It is then owed at once.
    just_promised = None if run.ending else run.current.screen.promises
    ends = {name: run.last_step(each.owed_after) for name, each in incentives.items()}
    if earned := [name for name, end in ends.items() if end < run.step and (answered <= end or name == just_promised)]:
        promised = participant.bonuses.filter(incentive__in=earned, state=Bonus.State.PROMISED)
        promised.update(state=Bonus.State.OWED, owed_at=now)
    if run.ending:
        participant.bonuses.filter(state=Bonus.State.PROMISED).update(state=Bonus.State.LAPSED)


def _arrive(participant: Participant, run: Run, now: datetime) -> None:
    (screen, item), scope, protocol = run.current, run.scope_of(run.current), run.protocol
    if screen.promises:
        incentive = protocol.incentives[screen.promises]
        bonus = Bonus(
            participant=participant,
            incentive=screen.promises,
            item=item,
            promise=parse_text(incentive.promise).block(scope).striptags(),
            amount=incentive.amount,
            currency=protocol.currency,
            promised_at=now,
        )
        # A later screen may repeat the promise. The first one stands.
        Bonus.objects.bulk_create([bonus], ignore_conflicts=True)
    if screen.reveals:
        role = protocol.incentives[screen.reveals].role
        hidden = participant.bonuses.filter(incentive=screen.reveals, item=item, revealed_at=None)
        hidden.update(revealed_at=now, role=as_text(parse_expression(role).evaluate(scope)) if role else "")

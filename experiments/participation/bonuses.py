"""From promise to debt. Only a turn that promises, reveals or earns a bonus, or ends the run, makes a query."""

from datetime import datetime

from django.db.models import Case, F, Q, Value, When

from experiments.languages import speaking
from experiments.models import Bonus, Participant
from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.run import Run
from experiments.protocol.text import translated


def is_due(participant: Participant, run: Run, answered: int) -> bool:
    """Whether `record` may write anything."""
    if not run.protocol.incentives or participant.kind != Participant.Kind.LIVE or run.step == answered:
        return False
    return bool(run.ending or run.current.screen.promises or run.current.screen.reveals or _earned(run, answered))


def record(participant: Participant, run: Run, answered: int, now: datetime) -> None:
    """Records what the move from step `answered` to the run's current one means, in that turn's transaction."""
    if not is_due(participant, run, answered):
        return
    if not run.ending:
        _arrive(participant, run, now)
    if earned := _earned(run, answered):
        promised = participant.bonuses.filter(incentive__in=earned, state=Bonus.State.PROMISED)
        promised.update(owed_at=now, **_settlement(run, earned))
    if run.ending:
        participant.bonuses.filter(state=Bonus.State.PROMISED).update(state=Bonus.State.LAPSED)


def _earned(run: Run, answered: int) -> list[str]:
    # A shuffle can put a promise after the last measure. It is then owed at once.
    just_promised = None if run.ending else run.current.screen.promises
    passed = {step.screen.name for step in run.route[answered : run.step]}
    ahead = {step.screen.name for step in run.route[run.step :]}
    lasts = {name: run.protocol.within[each.owed_after] for name, each in run.protocol.incentives.items()}
    return [name for name, last in lasts.items() if (name == just_promised or passed & last) and not ahead & last]


def _settlement(run: Run, names: list[str]) -> dict[str, Case]:
    """The amount and state of each of these bonuses, for one statement. No payment of nothing is ever offered."""
    amounts, states = [], []
    for name in (name for name in names if run.protocol.incentives[name].formulas):
        loop = run.protocol.promised_in(name)
        for item in run.items(loop.name) if loop else [""]:
            amount = run.protocol.incentives[name].earned(run.scope(item, loop).evaluate)
            amounts.append(When(which := Q(incentive=name, item=item), then=Value(amount)))
            states += [] if amount else [When(which, then=Value(Bonus.State.NOTHING_DUE))]
    return {"amount": Case(*amounts, default=F("amount")), "state": Case(*states, default=Value(Bonus.State.OWED))}


def _arrive(participant: Participant, run: Run, now: datetime) -> None:
    (screen, item), scope, protocol = run.current, run.scope_of(run.current), run.protocol
    if screen.promises:
        incentive = protocol.incentives[screen.promises]
        with speaking(run.spoken):
            promise = translated(incentive.promise).block(scope).striptags()
        bonus = Bonus(
            participant=participant,
            incentive=screen.promises,
            item=item,
            promise=promise,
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

"""The one step of an import that writes."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from experiments.jobs import Progress
from experiments.models import Participant
from experiments.participation import rulings
from experiments.participation.queries import Answered
from experiments.participation.recording import WholeRun, store_runs
from experiments.protocol.schema import cell_name

from .history import take_turn
from .known import without_known
from .plan import EXCLUDED_IN_FILE, Person, Plan
from .planning import quietly

BATCH = 200


@transaction.atomic
def store(plan: Plan, *, by: Any = None, progress: Progress = quietly) -> Plan:
    """Stores everyone or nobody. Returns the plan as it was carried out: another import may have come first."""
    take_turn(plan.study)  # Otherwise two imports could both find someone new.
    plan, now = without_known(plan), timezone.now()
    keys = []
    for first in range(0, len(plan.people), BATCH):
        progress(0.6 + 0.4 * first / len(plan.people), "storing the people")
        people = plan.people[first : first + BATCH]
        store_runs(runs := [_whole_run(plan, person, now) for person in people])
        keys += [run.participant.pk for run in runs]
        untimed = [run.participant.pk for person, run in zip(people, runs, strict=True) if not person.record.ended_at]
        Participant.objects.filter(pk__in=untimed).update(ended_at=None)
        for person, run in zip(people, runs, strict=True):
            if person.record.excluded and person.rules == [EXCLUDED_IN_FILE]:
                rulings.rule(run.participant, EXCLUDED_IN_FILE, excluded=True, reason="Marked so in the imported file")
    if not plan.people:
        return plan
    study, skipped = plan.study, Counter(each.reason.name.lower() for each in plan.skipped)
    entry = study.imports.create(
        number=study.imports.count() + 1,
        filename=plan.filename[-255:],
        people=len(keys),
        first_participant=min(keys),
        last_participant=max(keys),
        by=by,
    )
    study.audit("responses.imported", by, people=len(keys), skipped=skipped, batch=plan.batch, number=entry.number)
    return replace(plan, number=entry.number)


def _whole_run(plan: Plan, person: Person, now: datetime) -> WholeRun:
    record, run = person.record, person.run
    last_seen_at = record.ended_at or record.started_at or now
    participant = Participant(
        study=plan.study,
        version=plan.version,
        kind=Participant.Kind.IMPORTED,
        import_key=person.key,
        cell=cell_name(run.factors) if len(run.factors) == len(run.protocol.factors) else "",
        factors=run.factors,
        orders=run.orders,
        recruiter_status=record.recruiter_status,
        started_at=record.started_at or last_seen_at,
        expires_at=min(last_seen_at, now),
    )
    return WholeRun(participant, run, [Answered(each) for each in person.submissions], last_seen_at)

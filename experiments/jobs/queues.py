"""Asking for a job, finding it again, and cancelling it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Job, Membership, Study

from .runner import recover_abandoned

# Each queue has a worker of its own, so that a long fit never holds up a quick job.
QUEUES = DEFAULT, LOW_PRIORITY, IMPORTS = "default", "fits", "imports"
NOBODY = ""
MOST_UNFINISHED = 20  # Of one kind, in one study.

Progress = Callable[[float, str], None]
"""Takes the share done, from 0 to 1, and what is being done."""


@dataclass(frozen=True)
class Kind:
    label: str
    name: str
    """What its jobs are stored under, so it must never change. `function_of` finds the code from it."""
    queue: str = DEFAULT
    attempts: int = 1
    """With one, the job never runs again by itself. A CredenceError is final however many are left."""
    every: timedelta | None = None
    """A recurring job runs this often, whether or not the last run failed, until it is cancelled."""
    time_limit: timedelta = timedelta(hours=1)
    role: str = Membership.Role.EDITOR
    """The role that may start it, and so cancel it. NOBODY for work that Credence starts by itself."""


def enqueue(kind: Kind, study: Study, /, *, by: Any = None, **arguments: Any) -> Job:
    """The new job or, as after a double click, the unfinished one that has the same arguments."""
    digest = hashlib.sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()
    unfinished = jobs_of(study, kind).filter(state__in=Job.UNFINISHED)
    if unfinished.exclude(arguments_hash=digest).count() >= MOST_UNFINISHED:
        raise CredenceError(f"{MOST_UNFINISHED} such jobs are unfinished already. Wait for one, or cancel one.")
    details = {
        "started_by": by,
        "arguments": arguments,
        "label": kind.label,
        "queue": kind.queue,
        "max_attempts": kind.attempts,
        "every": kind.every,
        "role": kind.role,
        "time_limit": kind.time_limit,
    }
    # The table's constraint settles a race between two requests.
    return unfinished.get_or_create(study=study, kind=kind.name, arguments_hash=digest, defaults=details)[0]


def jobs_of(study: Study, *kinds: Kind) -> QuerySet[Job]:
    """Newest first. None is shown as running if its worker is dead, even when no worker is left to notice."""
    recover_abandoned()
    jobs = study.jobs.order_by("-pk")
    return jobs.filter(kind__in=[kind.name for kind in kinds]) if kinds else jobs


def cancel(job: Job) -> None:
    """A running job is stopped at its worker's next heartbeat. A finished one is left as it is."""
    while not job.is_finished:
        if not job.can_cancel:
            raise CredenceError("This job has begun and can't be stopped part-way.")
        unchanged = Job.objects.filter(pk=job.pk, state=job.state)
        unchanged.update(state=Job.State.CANCELLED, finished_at=timezone.now())
        job.refresh_from_db()

"""A worker's side of a job. Each change is one conditional update, so that of two workers only one makes it."""

import logging
from collections.abc import Callable
from datetime import timedelta
from pkgutil import resolve_name
from typing import Any

from django.apps import apps
from django.db.models import F, QuerySet
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models.jobs import SILENCE, Job, WorkerPulse

logger = logging.getLogger(__name__)

State = Job.State
RETRY_AFTER = timedelta(seconds=5)  # Multiplied by the number of attempts so far.
WORKER_LOST = "The worker stopped, or lost the database, before the job was finished."


def function_of(name: str) -> Callable[..., Any]:
    """The function `(study, progress, **arguments)` that does a kind of job, and returns what JSON can hold.

    Each app lists its own in `job_functions`. A job from outside any app is named by its function's path.
    """
    listed = (getattr(app, "job_functions", {}) for app in apps.get_app_configs())
    return resolve_name(next((paths[name] for paths in listed if name in paths), name))


def pulse(queue: str) -> None:
    seen = WorkerPulse(queue, timezone.now())
    WorkerPulse.objects.bulk_create([seen], update_conflicts=True, update_fields=["seen_at"], unique_fields=["queue"])


def claim(queue: str) -> Job | None:
    """The job that has been due longest, now running and this caller's alone."""
    now = timezone.now()
    due = Job.objects.filter(queue=queue, state=State.WAITING, due_at__lte=now)
    start = {"state": State.RUNNING, "started_at": now, "heartbeat_at": now, "progress": 0, "message": ""}
    for pk in list(due.order_by("due_at").values_list("pk", flat=True)[:10]):
        if due.filter(pk=pk).update(attempts=F("attempts") + 1, **start):
            return Job.objects.filter(pk=pk, started_at=now).first()
    return None


def heartbeat(job: Job) -> bool:
    """Saves the job's progress. False once the attempt is over: finished, cancelled or given up for dead."""
    return bool(_attempt(job).update(heartbeat_at=timezone.now(), progress=job.progress, message=job.message))


def perform(job: Job, progress: Callable[[float, str], None]) -> None:
    """Runs a claimed job and records how it ended."""
    try:
        result = function_of(job.kind)(job.study, progress, **job.arguments)
        _end(job, _attempt(job), State.DONE, result=result, error="", progress=1, message="")
    except CredenceError as error:
        _end(job, _attempt(job), State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("%s failed", job)
        # The exception's own text could hold anything, and everyone on the team reads this.
        interrupt(job, f"An unexpected {type(error).__name__} stopped the job. The worker's log has the details.")


def interrupt(job: Job, why: str, **only_if: Any) -> None:
    """Ends an attempt that gave no answer. The job runs again if it has attempts left."""
    attempt = _attempt(job).filter(**only_if)
    if job.attempts < job.max_attempts:
        due_at = timezone.now() + RETRY_AFTER * job.attempts
        ended = attempt.update(state=State.WAITING, error=why, progress=0, due_at=due_at)
    else:
        ended = _end(job, attempt, State.FAILED, error=why)
    if ended:
        logger.warning("%s, attempt %s of %s: %s", job, job.attempts, job.max_attempts, why)


def recover_abandoned() -> None:
    silent = {"heartbeat_at__lt": timezone.now() - SILENCE}
    for job in Job.objects.filter(state=State.RUNNING, **silent):
        interrupt(job, WORKER_LOST, **silent)


def _attempt(job: Job) -> QuerySet[Job]:
    """Empty once this attempt is over, so that a worker taken for dead can't overwrite its successor."""
    return Job.objects.filter(pk=job.pk, state=State.RUNNING, started_at=job.started_at)


def _end(job: Job, attempt: QuerySet[Job], state: str, **outcome: Any) -> bool:
    now = timezone.now()
    if job.every is None:
        ended = attempt.update(state=state, finished_at=now, **outcome)
    else:
        ended = attempt.update(state=State.WAITING, finished_at=now, due_at=now + job.every, attempts=0, **outcome)
    if ended and (job.every is None or state == State.FAILED):  # Logging every success would flood the log.
        logger.info("%s: %s after %.1f s.", job, state, (now - (job.started_at or now)).total_seconds())
    return bool(ended)

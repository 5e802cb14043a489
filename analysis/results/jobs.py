"""Analyses that run in the background."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from analysis.census import Census
from analysis.core.pooling import Scope
from analysis.preregistration.settings import settings_of
from experiments import jobs
from experiments.models import Job, Study

ANALYSIS = jobs.Kind("Full analysis", "analysis", jobs.LOW_PRIORITY, attempts=3, time_limit=timedelta(hours=3))
REFRESH = jobs.Kind("Updating the results", "refresh_results", jobs.LOW_PRIORITY, attempts=2, role=jobs.NOBODY)
PAUSE_AFTER_FAILURE = timedelta(minutes=1)


def start_analysis(
    study: Study, scope: Scope, *, by: Any, sensitivity: bool | None = None, seed: int | None = None
) -> Job:
    """Raises now what would stop the job from starting, such as NobodyIncluded or PoolingUndecided."""
    newest, _ = Census.take(study, scope).check()
    settings = settings_of(study).arguments(newest.protocol, seed, sensitivity)
    return jobs.enqueue(ANALYSIS, study, by=by, scope=scope.parameters, **settings)


def start_refresh(study: Study, scope: Scope) -> Job:
    """Pages ask for this by themselves, so a failure is shown for a while and not repeated on every visit."""
    earlier = jobs.jobs_of(study, REFRESH)
    earlier.filter(finished_at__lt=timezone.now() - PAUSE_AFTER_FAILURE).delete()
    last = next((job for job in earlier if job.arguments["scope"] == scope.parameters), None)
    if last and last.state != Job.State.DONE:
        return last
    return jobs.enqueue(REFRESH, study, scope=scope.parameters)

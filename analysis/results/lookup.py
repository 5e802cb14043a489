"""Finding a study's results. While they are current this never loads the numeric libraries."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from analysis.census import Census
from analysis.core.family import METHOD
from analysis.core.pooling import Scope
from analysis.models import Result
from experiments.errors import CredenceError
from experiments.exports.downloads import Busy
from experiments.models import Job, Study

from .jobs import start_refresh
from .store import code_key, preferred

# Up to this many people, a request computes the quick results itself. With more, a job does.
MOST_IN_A_REQUEST, MOST_WHILE_COLLECTING = 1200, 250
# Each question gets a table, so a long survey counts as several times its people.
USUAL_QUESTIONS, MOST_QUESTIONS_IN_A_REQUEST = 100, 1000
REFRESH_WHILE_COLLECTING = timedelta(seconds=30)


class Pending(Busy):
    """There are no results to show until some that are being computed are ready."""

    def __init__(self, job: Job | None) -> None:
        why = "The results are being computed. Ask again in a few seconds."
        if job and job.has_no_worker:
            why = "The results are waiting for a job worker, and none is running. Start `credence worker`."
        elif job and job.is_finished:
            why = f"Computing the results did not finish ({job.state}). {job.error}".strip()
        super().__init__(why)
        self.job = job


@dataclass(frozen=True)
class Found:
    result: Result
    census: Census
    refresh: Job | None = None
    """The job that is computing newer results."""

    @property
    def stale(self) -> bool:
        return self.outdated or self.result.included_key != self.census.included_key

    @property
    def outdated(self) -> bool:
        """Whether an earlier release computed it, by methods that have since been corrected."""
        return self.result.provenance.get("method") != METHOD

    @property
    def note(self) -> str:
        """A warning for when the included people are the same as in the fit, but those left out have changed."""
        if self.stale or not self.result.fitted or self.result.sample_key == self.census.sample_key():
            return ""
        return (
            "The same people are included, but the numbers left out have changed since this analysis ran. "
            "Run the full analysis again before you report those numbers."
        )


def current(study: Study, scope: Scope) -> Found:
    """The fullest results for the data as it is now or, if computing those would hold up participants, the latest.

    Raises Blinded, NobodyIncluded, PoolingUndecided or Pending.
    """
    census, candidates = Census.take(study, scope), preferred(study, scope)
    # Keep showing a fit when someone starts or times out, since that changes no estimate.
    result = candidates.filter(fitted=True, included_key=census.included_key).first()
    result = result or candidates.filter(sample_key=census.sample_key(code_key())).first()
    if result:
        return Found(result, census)
    census.check()
    latest, job = candidates.first(), None
    if latest and census.is_collecting and timezone.now() - latest.computed_at < REFRESH_WHILE_COLLECTING:
        return Found(latest, census)
    if _needs_a_job(census):
        job = start_refresh(study, scope)
    elif found := _compute_unless_busy(study, scope):
        return found
    if latest:
        return Found(latest, census, job)
    raise Pending(job)


def _needs_a_job(census: Census) -> bool:
    questions = len(census.study.protocol.asked)
    most = MOST_WHILE_COLLECTING if census.is_collecting else MOST_IN_A_REQUEST
    return questions > MOST_QUESTIONS_IN_A_REQUEST or census.size * max(1, questions / USUAL_QUESTIONS) > most


def _compute_unless_busy(study: Study, scope: Scope) -> Found | None:
    """One request at a time on a server. Others don't wait for it, since they would hold participants' threads."""
    try:
        with FileLock(settings.DATA_DIR / "results.lock", blocking=False):
            from .computation import compute  # It loads pandas.

            computed = compute(study, scope, quick=True)
    except Timeout:
        return None
    return Found(computed.result, computed.census)


def earlier(study: Study, key: int) -> Found:
    """One stored result, however stale."""
    if result := study.results.filter(pk=key).first():
        return Found(result, Census.take(study, result.scope))
    raise CredenceError(
        "Those results are no longer stored: newer ones replaced them, or someone's answers were erased."
    )

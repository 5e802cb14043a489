import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.core.management.base import OutputWrapper
from django.db import connection
from django.db.models import F

from experiments.errors import CredenceError
from experiments.jobs import Kind, cancel, enqueue, jobs_of, runner
from experiments.jobs.terminal import terminal_progress
from experiments.models import Job, WorkerPulse
from experiments.studies import lifecycle


def kind(name, **settings):
    return Kind(name.capitalize(), f"tests.credence.jobs:{name}", **settings)


def work():
    if job := runner.claim("default"):
        runner.perform(job, lambda share, doing: None)
        job.refresh_from_db()
    return job


def let_pass(seconds):
    time = timedelta(seconds=seconds)
    Job.objects.update(due_at=F("due_at") - time, heartbeat_at=F("heartbeat_at") - time)
    WorkerPulse.objects.update(seen_at=F("seen_at") - time)


def together(function):
    ready = Barrier(4)

    def call(_):
        ready.wait()
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(call, range(4)))


def test_simultaneous_clicks_make_one_job_and_one_worker_gets_it(transactional_db, study):
    assert len({job.pk for job in together(lambda: enqueue(kind("double"), study, number=1))}) == 1
    assert sum(job is not None for job in together(lambda: runner.claim("default"))) == 1


def test_a_finished_job_keeps_its_result_and_can_be_asked_for_again(study):
    first = enqueue(kind("double"), study, number=21)
    assert (work().result, work()) == (42, None)
    assert enqueue(kind("double"), study, number=21) != first


def test_a_crash_is_retried_a_bounded_number_of_times_and_a_refusal_never(study):
    enqueue(kind("refuse", attempts=3), study)
    assert ((job := work()).state, job.error) == ("failed", "The token is wrong.")
    enqueue(kind("crash", attempts=2), study)
    assert (work().state, work()) == ("waiting", None)
    let_pass(10)
    assert ((job := work()).state, job.attempts) == ("failed", 2)
    assert "KeyError" in job.error
    assert "secret" not in job.error


@pytest.mark.parametrize(("attempts", "state"), [(1, "failed"), (2, "waiting")])
def test_a_silent_workers_job_ends_and_its_late_answer_is_ignored(study, attempts, state):
    enqueue(kind("double", attempts=attempts), study, number=1)
    lost = runner.claim("default")
    let_pass(20)
    assert jobs_of(study).get().state == "running"
    let_pass(20)
    assert jobs_of(study).get().state == state
    let_pass(10)
    assert bool(runner.claim("default")) == (attempts == 2)
    assert not runner.heartbeat(lost)
    runner.perform(lost, print)
    assert Job.objects.get().result is None


@pytest.mark.parametrize(("name", "arguments"), [("double", {"number": 1}), ("crash", {})])
def test_a_recurring_job_runs_once_an_interval_until_cancelled(study, name, arguments):
    recurring = kind(name, every=timedelta(minutes=1))
    for _ in range(3):
        job = enqueue(recurring, study, **arguments)
        assert (work(), work()) == (job, None)
        let_pass(600)
    cancel(job)
    assert (Job.objects.get().state, work()) == ("cancelled", None)


def test_an_at_most_once_job_cannot_be_cancelled_once_begun(study):
    job = enqueue(kind("dawdle"), study)
    runner.claim("default")
    with pytest.raises(CredenceError, match="has begun"):
        cancel(job)


def test_a_study_cannot_flood_the_queue(study):
    for number in range(20):
        enqueue(kind("double"), study, number=number)
    with pytest.raises(CredenceError, match="unfinished already"):
        enqueue(kind("double"), study, number=20)


def test_the_team_follows_a_job_and_only_editors_cancel_it(study, owner, viewer, outsider, client):
    def sign_in(user):
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")

    job = enqueue(kind("dawdle"), study)
    url = f"/admin/studies/risks/jobs/{job.pk}/"
    sign_in(outsider)
    lifecycle.create_study(study.protocol, "theirs", by=outsider)
    assert client.get(url).status_code == client.get(url.replace("risks", "theirs")).status_code == 404
    sign_in(viewer)
    runner.pulse("default")
    assert "No job worker" not in client.get(url).json()["html"]
    let_pass(31)
    assert "No job worker" in client.get(url).json()["html"]
    assert client.post(f"{url}cancel/").status_code == 403
    sign_in(owner)
    client.post(f"{url}cancel/")
    assert client.get(url).json()["finished"]


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, " 50% |"), (False, " 50% fitting\n")])
def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_log(is_terminal, shown):
    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

    with terminal_progress(OutputWrapper(stream := Stream())) as progress:
        progress(0.5, "fitting")
        progress(0.5, "fitting")
    assert shown in stream.getvalue()
    assert is_terminal or stream.getvalue() == shown

"""Real servers fail while people take part. Afterwards the database must hold just what they were told it does."""

import os
import signal
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from tempfile import TemporaryDirectory

import psycopg
import pytest
from django.db import connection
from django.utils import timezone

from credence.web.front import THREADS_PER_STUDY
from experiments.jobs import LOW_PRIORITY, Kind, enqueue
from experiments.models import Job, Participant, Response
from experiments.models.jobs import SILENCE
from tests.cluster import Cluster, programs
from tests.commands import children, family, finish, living, reaches, serving, shared_database_url, start, wait_until
from tests.faults.crowd import PROTOCOL, QUESTIONS, Crowd
from tests.taking_part import open_study


@pytest.fixture
def env(transactional_db):
    return {"DATABASE_URL": shared_database_url()}


@pytest.fixture
def serve(tmp_path, env):
    return partial(serving, tmp_path, "--no-jobs", "--workers", 1, env=env)


@contextmanager
def half_stored(url, people=1, first=lambda: None):
    """Holds that many page turns inside their transactions, so that a fault can't fall between two requests."""
    held_up = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    with closing(psycopg.connect(url)) as holder, closing(psycopg.connect(url, autocommit=True)) as watcher:
        # A turn has added its response by the time that it waits here to move the person on.
        holder.execute("LOCK TABLE experiments_participant IN SHARE MODE")
        first()
        wait_until(lambda: watcher.execute(held_up).rowcount >= people)
        yield


def kill(processes):
    for pid in processes:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not processes & living().keys())


@pytest.mark.postgres
def test_a_web_worker_is_killed(study, serve):
    with serve() as server, Crowd(study, server.port) as crowd:
        crowd.carries_on()
        with half_stored(shared_database_url()):
            kill(children(*children(server.process.pid)))
        crowd.carries_on()
    assert "no reply" in crowd.setbacks
    crowd.check_against(connection)

    # The comparison that all of these tests rest on can fail.
    Participant.objects.filter(pk=Participant.objects.latest("pk").pk).update(values={})
    with pytest.raises(AssertionError, match="values differ"):
        crowd.check_against(connection)
    Response.objects.latest("pk").delete()
    with pytest.raises(AssertionError, match="responses differ"):
        crowd.check_against(connection)


@pytest.mark.postgres
def test_the_whole_server_is_killed(study, serve):
    with serve() as server, Crowd(study, server.port) as crowd:
        crowd.carries_on()
        with half_stored(shared_database_url()):
            kill({server.process.pid} | family(server))
        with serve(port=server.port):
            crowd.carries_on()
            crowd.leave()
    assert "no reply" in crowd.setbacks
    crowd.check_against(connection)


@pytest.mark.postgres
def test_a_restart_finishes_the_answers_in_hand(study, serve):
    with serve() as server, Crowd(study, server.port, size=THREADS_PER_STUDY) as crowd:
        crowd.carries_on()
        with half_stored(shared_database_url(), crowd.size):
            waiting = {person: len(person.acknowledged) for person in crowd.people if "<form" in person.html}
            server.process.terminate()
            time.sleep(0.5)
        assert server.process.wait(30) == 0
        assert len(waiting) == crowd.size
        wait_until(lambda: all(len(person.acknowledged) > before for person, before in waiting.items()), 10)
        with serve(port=server.port):
            crowd.carries_on()
            crowd.leave()
    crowd.check_against(connection)


@pytest.mark.postgres
@pytest.mark.skipif(not programs(), reason="needs Postgres's initdb")
def test_postgres_crashes_and_comes_back(study, serve, env):
    with TemporaryDirectory() as folder, Cluster(folder) as cluster:
        cluster.copy(env["DATABASE_URL"])
        with serve(env={"DATABASE_URL": cluster.url()}) as server, Crowd(study, server.port) as crowd:
            crowd.carries_on()
            with half_stored(cluster.url()):
                cluster.stop("immediate")
            try:
                wait_until(lambda: "answer kept" in crowd.setbacks)
                assert server.get("/healthz")[0] == 503
            finally:
                cluster.start()
            crowd.carries_on()
            assert server.healthy()
        with psycopg.connect(cluster.url()) as database:
            crowd.check_against(database)
        assert "automatic recovery in progress" in (cluster.folder / "log").read_text()
    assert "no reply" not in crowd.setbacks
    log = server.log.read_text()
    assert "The database is unavailable" in log
    assert "Someone started small" in log
    assert not any(person.url.split("/")[2] in log or person.link[-24:] in log for person in crowd.people)


@pytest.mark.postgres
def test_the_job_workers_are_killed(study, serve, env):
    again = enqueue(Kind("Repeatable", "tests.credence.jobs:dawdle_once", attempts=2), study)
    once = enqueue(Kind("Not repeatable", "tests.credence.jobs:dawdle", LOW_PRIORITY), study)
    with ExitStack() as running:
        worker = running.enter_context(start("worker", env=env))
        running.callback(worker.terminate)
        crowd = running.enter_context(Crowd(study, running.enter_context(serve()).port, size=4, pause=0.1))
        orphan = int(reaches(again, lambda job: job.progress).message.split()[0])
        reaches(once, lambda job: job.state == "running")
        crowd.carries_on(1)
        kill(children(worker.pid))
        Job.objects.update(heartbeat_at=timezone.now() - SILENCE)  # In place of waiting that long.
        wait_until(lambda: orphan not in living())
        assert "The worker stopped" in reaches(once, lambda job: job.state == "failed").error
        reaches(again, lambda job: job.state == "waiting" or job.attempts == 2)
        Job.objects.update(due_at=timezone.now())
        assert reaches(again, lambda job: job.is_finished).result == "second time"
        worker.terminate()
        log = finish(worker)[1]
    assert not crowd.setbacks
    crowd.check_against(connection)
    assert f"{again}, attempt 1 of 2: The worker stopped" in log
    assert f"{once}: failed after" in log


@pytest.mark.postgres
def test_two_servers_share_the_places_and_the_balance(transactional_db, serve):
    study = open_study(PROTOCOL, places=21)
    with serve() as one, serve() as two, ExitStack() as running:
        crowd = Crowd(study, one.port, two.port, size=16, pause=0)
        # A server lets in one newcomer at a time, so two that wait show both competing for the first place.
        with half_stored(shared_database_url(), 2, partial(running.enter_context, crowd)):
            assert not study.participants.exists()
        wait_until(crowd.has_left)
    assert not crowd.setbacks
    assert list(crowd.check_against(connection).values()) == [7, 7, 7]
    assert sum("is full" in person.html for person in crowd.people) == 16
    assert all("Someone started" in server.log.read_text() for server in (one, two))


@pytest.mark.sqlite
def test_sqlite_holds_fifty_people_beside_an_export_an_import_and_an_analysis(study, tmp_path, env):
    other, file = open_study(PROTOCOL, "other"), tmp_path / "earlier.csv"
    file.write_text("\n".join([f"id,{','.join(QUESTIONS)}", *(f"x{number},1,2,3,4,5" for number in range(2000))]))
    commands = [
        ("export", study.slug, "--table", "answers", "--out", tmp_path / "answers.csv"),
        ("import_responses", other.slug, file),
        ("analyze", study.slug, "--out", tmp_path / "results"),
    ]
    with serving(tmp_path, "--workers", 2, env=env) as server, Crowd(study, server.port, size=50, pause=0.4) as crowd:
        wait_until(study.participants.included().exists)
        for status, output in map(finish, [start(*command, env=env) for command in commands]):
            assert status == 0, output
        crowd.carries_on(1)
    assert not crowd.setbacks
    assert "locked" not in server.log.read_text()
    assert crowd.check_against(connection).total() >= 50
    assert other.participants.count() == 2000

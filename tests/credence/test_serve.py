import asyncio
import os
import resource
import signal
import socket
from contextlib import suppress

import aiohttp
import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from experiments.jobs import QUEUES, Kind, cancel, enqueue
from tests.commands import (
    children,
    family,
    finish,
    free_port,
    living,
    reaches,
    serving,
    shared_database_url,
    start,
    wait_until,
)

DOUBLE, DAWDLE = "tests.credence.jobs:double", "tests.credence.jobs:dawdle"


def runs_jobs(study):
    jobs = [enqueue(Kind("Doubling", DOUBLE, queue), study, number=n) for n, queue in enumerate(QUEUES, 1)]
    return [reaches(job, lambda job: job.is_finished).result for job in jobs] == [2, 4, 6]


@pytest.fixture
def server(tmp_path, transactional_db):
    with serving(tmp_path, "--workers", 1, env={"DATABASE_URL": shared_database_url()}) as server:
        yield server


def test_a_first_start_serves_and_ctrl_c_stops_everything_quietly(tmp_path):
    with serving(tmp_path, "--workers", 1) as server:
        assert server.get("/admin/login/")[0] == 200
        assert server.get("/static/admin/js/core.js")[0] == 200
        assert server.get("/p/secret/nowhere/?PROLIFIC_PID=secret")[0] == 404
        everyone = family(server)
        os.killpg(server.process.pid, signal.SIGINT)
        assert server.process.wait(30) == 0
        assert not everyone & living().keys()
    log = server.log.read_text()
    assert f"{server.url}/admin/first-account/" in log
    assert "/p/[token]/" in log
    assert "secret" not in log
    assert "Traceback" not in log


def test_killed_children_come_back_and_a_killed_parent_leaves_no_orphans(server, study):
    supervised = children(server.process.pid)
    web_workers = children(*supervised)
    assert len(web_workers) == 2
    for pid in web_workers:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not web_workers & living().keys() and server.healthy())
    wait_until(lambda: server.get("/admin/login/")[0] == 200)

    before = family(server)
    for pid in supervised:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not before & living().keys() and server.healthy())
    assert runs_jobs(study)

    wait_until(lambda: len(family(server)) == 4 + len(QUEUES))
    everyone = family(server)
    server.process.kill()
    wait_until(lambda: not everyone & living().keys())


@pytest.mark.postgres
def test_a_thousand_open_connections_are_served_by_a_few_database_connections_that_recover(server, study):
    async def crowd(size):
        everyone_is_connected = asyncio.Barrier(size)

        async def visit():
            async with aiohttp.ClientSession(server.url, raise_for_status=True) as browser:
                first = await (await browser.get("/healthz")).text()
                await everyone_is_connected.wait()
                return first + await (await browser.get("/healthz")).text()

        return await asyncio.gather(*(visit() for _ in range(size)))

    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    assert asyncio.run(crowd(1000)) == ["ok\nok\n"] * 1000
    assert runs_jobs(study)

    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database()"
            " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        assert 3 <= cursor.rowcount <= 5  # One thread, two job workers and their last jobs.
    assert server.healthy()
    assert runs_jobs(study)


@pytest.mark.sqlite
def test_a_long_fit_holds_up_no_quick_job_and_ends_however_it_is_stopped(transactional_db, study):
    def begin(attempts=1):
        job = reaches(enqueue(Kind("Fit", DAWDLE, "fits", attempts), study), lambda job: job.progress == 0.5)
        return job, *map(int, job.message.split())

    worker = start("worker", env={"DATABASE_URL": shared_database_url()})
    try:
        killed, pid, niceness = begin()
        assert niceness == 19
        assert reaches(enqueue(Kind("Doubling", DOUBLE), study, number=1), lambda job: job.is_finished).result == 2
        os.kill(pid, signal.SIGKILL)
        assert "ended early" in reaches(killed, lambda job: job.state == "failed").error
        cancelled, pid, _ = begin(attempts=2)
        cancel(cancelled)
        wait_until(lambda: pid not in living())
        stopped, *_ = begin()
    finally:
        worker.terminate()
        status, output = finish(worker)
    assert status == 0, output
    assert list(study.jobs.filter(pk__in=[cancelled.pk, stopped.pk]).order_by("pk").values_list("state")) == [
        ("cancelled",),
        ("failed",),
    ]


def test_a_port_that_another_server_would_share_is_refused():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other, pytest.raises(CommandError, match="in use"):
        call_command("serve", port=other.getsockname()[1])


@pytest.mark.sqlite
@pytest.mark.parametrize(("host", "public_url"), [("0.0.0.0", ""), ("127.0.0.1", "https://lab.example.org")])
def test_sqlite_is_refused_where_others_could_reach_it(settings, host, public_url):
    settings.PUBLIC_URL = public_url
    with pytest.raises(CommandError, match="--sqlite"):
        call_command("serve", host=host, port=free_port())


def test_sqlite_behind_an_https_proxy_can_be_chosen(tmp_path):
    env = {"CREDENCE_PUBLIC_URL": "https://lab.example.org"}
    with serving(tmp_path, "--sqlite", "--no-jobs", "--workers", 1, env=env) as server:
        assert len(children(server.process.pid)) == 2
        assert server.get("/admin/login/", Host="lab.example.org")[0] == 301
        assert server.get("/admin/login/", Host="lab.example.org", **{"X-Forwarded-Proto": "https"})[0] == 200


@pytest.mark.parametrize("option", [{"port": 0}, {"port": 70000}, {"workers": 0}])
def test_an_impossible_option_is_named(option):
    with pytest.raises(CommandError, match=f"--{next(iter(option))} must"):
        call_command("serve", **option)

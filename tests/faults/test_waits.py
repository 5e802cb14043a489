"""Somebody or something keeps a real server waiting. Others get their pages, and no answer is lost."""

import csv
import io
import json
import os
import resource
import signal
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import psycopg
import pytest
from django.db import connection
from django.utils import timezone

from credence.web import back, front
from experiments.api.watermark import MARGIN
from experiments.models import Participant
from tests.cluster import Cluster, programs
from tests.commands import children, family, serving, shared_database_url, wait_until
from tests.faults.clients import Stalled, ask, half_sent, token
from tests.faults.crowd import Crowd, Visitor
from tests.taking_part import HIDDEN, Person, consenting, link, open_study, protocol

PROMISED_SECONDS = 10
MORE_THAN_THE_THREADS = 2 * front.THREADS


def carries_on(study, server):
    """People enrol, answer and finish with no setback at all."""
    with Crowd(study, server.port, size=2, pause=0) as crowd:
        crowd.carries_on(6)
    assert not crowd.setbacks
    assert study.participants.included().count() >= 2


def kept(page):
    """The form that the page holds, to be sent again."""
    assert (page.status, "Your answer is still here" in page.text) == (503, True)
    assert page.seconds < PROMISED_SECONDS
    return dict(HIDDEN.findall(page.text))


def sessions(condition):
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() "
            f"AND backend_type = 'client backend' AND {condition}"
        )
        return cursor.rowcount


@contextmanager
def frozen(processes):
    for pid in processes:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in processes:
            os.kill(pid, signal.SIGCONT)


def test_forms_that_go_quiet_hold_nothing_and_count_once_they_arrive(server, study, other, owner):
    person, headers = consenting(study), token(owner, study)
    body = urlencode(person.form(first="45")).encode()
    with ExitStack() as stalled:
        for path in (person.url, link(other), "/admin/login/", "/api/v1/studies/", "/healthz", "/static/x.css", "/x"):
            for _ in range(MORE_THAN_THE_THREADS):
                stalled.callback(half_sent(server.port, path, body, **headers)[0].close)
        late, rest = half_sent(server.port, person.url, body)
        carries_on(other, server)
        assert server.healthy()
        assert ask(server.port, "/admin/login/").status == ask(server.port, "/api/v1/studies/", **headers).status == 200
        assert "first" not in person.row.values
        assert late.finish(rest)[0] == 303
    assert person.row.values["first"] == 45


@pytest.mark.parametrize(("hosts", "status"), [(b"", b"200"), (b"Host: localhost\r\nHost: other\r\n", b"400")])
def test_an_odd_host_is_for_django_to_judge(server, transactional_db, hosts, status):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client:
        client.sendall(b"GET /admin/login/ HTTP/1.0\r\n" + hosts + b"\r\n")
        assert client.recv(12, socket.MSG_WAITALL)[9:] == status


def test_a_file_is_taken_only_from_a_researcher_and_refused_before_it_is_sent(server, study, owner, client):
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    cookie, headers = {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}, token(owner, study)

    def send(path, megabytes, body=b"", kind="multipart/form-data; boundary=b", **more):
        more |= {"Content-Type": kind, "Content-Length": megabytes * 10**6}
        return Stalled(server.port, "POST", path, **more).finish(body)[0]

    assert send("/admin/new/", 6) == send("/admin/new/", 6, Cookie="sessionid=madeupbysomeone") == 413
    assert send("/api/v1/studies/", 6) == send("/api/v1/studies/", 6, Authorization="Token wrong") == 401
    assert send("/admin/new/", 206, **cookie) == send("/api/v1/studies/", 6, kind="application/json", **headers) == 413
    assert send(consenting(study).url, 2) == 413
    file = b"--b--".ljust(6 * 10**6)
    assert send("/admin/new/", 6, file, **cookie) == 403  # From Django, which misses the CSRF token.
    assert send("/api/v1/schema/", 6, file, **headers) == 405


@pytest.mark.postgres
def test_a_locked_study_holds_up_only_its_own_people(server, study, other):
    newcomers = [Person(link(study)) for _ in range(MORE_THAN_THE_THREADS)]
    begun = [consenting(study) for _ in range(MORE_THAN_THE_THREADS)]  # This server has met none of them.
    forms = [person.form() for person in newcomers] + [person.form(first="45") for person in begun]
    urls = [person.url for person in newcomers + begun]
    with closing(psycopg.connect(shared_database_url())) as holder, ThreadPoolExecutor(len(urls)) as pool:
        holder.execute("SELECT FROM experiments_study WHERE id = %s FOR UPDATE", [study.pk])
        holder.execute("SELECT FROM experiments_participant WHERE study_id = %s FOR UPDATE", [study.pk])
        pages = [pool.submit(ask, server.port, url, form) for url, form in zip(urls, forms, strict=True)]
        wait_until(lambda: sessions("wait_event_type = 'Lock'") >= front.THREADS_PER_STUDY)
        carries_on(other, server)
        assert server.healthy()
        assert not all(page.done() for page in pages)
        assert [kept(page.result()) for page in pages] == forms
        assert sessions("wait_event_type = 'Lock'") <= front.THREADS  # Those given up on were cancelled.
    assert {ask(server.port, url, form).status for url, form in zip(urls, forms, strict=True)} == {303}
    assert study.participants.count() == len(urls)
    assert all(person.row.responses.count() == 2 and person.row.values["first"] == 45 for person in begun)


@pytest.mark.postgres
@pytest.mark.skipif(not programs(), reason="needs Postgres's initdb")
def test_a_frozen_postgres_ends_in_pages_that_keep_the_answers(study, tmp_path):
    with TemporaryDirectory() as folder, Cluster(folder) as cluster:
        cluster.copy(shared_database_url())
        with serving(tmp_path, "--no-jobs", "--workers", 1, env={"DATABASE_URL": cluster.url()}) as server:
            people = [Visitor(link(study), [server.port], []).answer() for _ in range(MORE_THAN_THE_THREADS)]
            people.append(Visitor(link(study), [server.port], []))
            with frozen({cluster.pid} | children(cluster.pid)), ThreadPoolExecutor(len(people) + 2) as pool:
                pages = [pool.submit(ask, server.port, person.url, person.form()) for person in people]
                reads = [pool.submit(ask, server.port, path) for path in ("/healthz", people[0].url)]
                assert ask(server.port, "/static/participant/study.css").status == 200
                forms = [kept(page.result()) for page in pages]
                assert all(read.result().status == 503 and read.result().seconds < PROMISED_SECONDS for read in reads)
            assert forms == [person.form() for person in people]
            for person, form in zip(people, forms, strict=True):
                person.send(form)
            assert server.healthy()
        with psycopg.connect(cluster.url()) as database:
            assert database.execute("SELECT FROM experiments_response").rowcount == 2 * len(people) - 1


@pytest.mark.sqlite
def test_a_held_sqlite_ends_in_pages_that_keep_the_answers(server, study, other):
    people = [consenting(study) for _ in range(MORE_THAN_THE_THREADS)]
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as holder, ThreadPoolExecutor(len(people)) as pool:
        holder.execute("BEGIN IMMEDIATE")
        pages = [pool.submit(ask, server.port, person.url, person.form(first="45")) for person in people]
        assert ask(server.port, link(other)).status == 200
        forms = [kept(page.result()) for page in pages]
    for person, form in zip(people, forms, strict=True):
        assert ask(server.port, person.url, form).status == 303
        assert (person.row.responses.count(), person.row.values["first"]) == (2, 45)


def test_downloads_that_nobody_reads_hold_nothing(server, other, owner, outsider):
    question = {"name": "story", "type": "text", "label": "What happened?"}
    study, story = open_study(protocol({"screen": "story", "questions": [question]})), "Once more. " * 10_000
    for _ in range(people := 200):  # 22 MB, which is more than the sockets on the way can hold.
        row = consenting(study).row
        Participant.objects.filter(pk=row.pk).update(values=row.values | {"story": story})
    ours, theirs = token(owner, study), token(outsider, other)
    downloads = [Stalled(server.port, "GET", "/api/v1/studies/small/export/wide.csv", **ours) for _ in range(8)]
    assert [download.status() for download in downloads] == [200] * 8
    carries_on(other, server)
    if connection.vendor == "postgresql":
        wait_until(lambda: not sessions("state <> 'idle'"))
    assert ask(server.port, "/api/v1/studies/other/export/wide.csv", **theirs).status == 200
    asked_at = timezone.now()
    page = json.loads(ask(server.port, "/api/v1/studies/other/participants/", **theirs).text)
    assert datetime.fromisoformat(page["watermark"]) >= asked_at - 2 * MARGIN

    rows = list(csv.DictReader(io.StringIO(downloads.pop().finish()[1].decode("utf-8-sig"))))
    assert [row["story"] for row in rows] == [story] * people
    for download in downloads:
        download.close()
    assert ask(server.port, "/api/v1/studies/small/export/participants.csv", **ours).status == 200
    assert "Traceback" not in server.log.read_text()


def test_researchers_work_in_a_process_that_gives_way_and_that_participants_never_need(server, study, other, owner):
    headers, usual = token(owner, study), os.getpriority(os.PRIO_PROCESS, 0)
    assert ask(server.port, "/admin/login/").status == 200
    (theirs,) = (pid for pid in family(server) if os.getpriority(os.PRIO_PROCESS, pid) > usual)
    paths = ["/api/v1/studies/small/answers/", "/api/v1/studies/small/export/wide.xlsx", "/api/v1/schema/"] * 3
    with frozen({theirs}):  # As it is, for its other threads, while one of them has the interpreter.
        requests = [Stalled(server.port, "GET", path, **headers) for path in paths]
        carries_on(other, server)
        assert server.healthy()
    assert [request.finish()[0] for request in requests] == [200] * len(paths)


@pytest.mark.postgres
def test_one_researcher_cannot_take_every_thread_from_another(server, study, other, owner, outsider):
    ours, theirs = token(owner, study), token(outsider, other)
    assert ask(server.port, "/api/v1/studies/", **ours).status == 200
    with closing(psycopg.connect(shared_database_url())) as holder:
        holder.execute("SELECT FROM experiments_apiusage FOR UPDATE")  # Each of our calls ends by counting itself.
        requests = [Stalled(server.port, "GET", "/api/v1/studies/", **ours) for _ in range(2 * back.THREADS)]
        wait_until(lambda: sessions("wait_event_type = 'Lock'") == back.THREADS_PER_RESEARCHER)
        assert ask(server.port, "/api/v1/studies/other/export/wide.csv", **theirs).status == 200
        assert sessions("wait_event_type = 'Lock'") == back.THREADS_PER_RESEARCHER
    assert {request.finish()[0] for request in requests} == {200}


@pytest.mark.sqlite
def test_health_fails_on_a_full_disk_and_recovers_with_it(server, study):
    def limit_files(size):
        for pid in family(server):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    person = consenting(study)
    assert server.healthy()
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # Now any write needs more of the disk.
    limit_files(0)
    try:
        form = kept(ask(server.port, person.url, person.form(first="45")))
        wait_until(lambda: server.get("/healthz")[0] == 503, PROMISED_SECONDS)
        assert ask(server.port, person.url).status == 200  # Reading still works, so it proves nothing.
    finally:
        limit_files(resource.RLIM_INFINITY)
    assert server.healthy()
    assert ask(server.port, person.url, form).status == 303
    assert "credence_probe" not in connection.introspection.table_names()

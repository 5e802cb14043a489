"""What the benchmarks share: a database with a study in it, a signed-in client, a clock and the table of figures."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import psycopg
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from experiments.models import ApiToken, Flag, Identity, Incident, Participant, Response, Ruling, Study
from experiments.models.studies import protocol_of
from experiments.participation.simulation import simulate
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle

ROOT, FOLDER = Path(__file__).parents[1], settings.DATA_DIR
DISTINCT = 250  # More than an export reads at a time, so that copies of a person never share a batch.
USUAL, CROWD = 1_000, 100_000

logging.disable(logging.WARNING)


def report(measure: str, figure: str) -> None:
    print(f"{measure}: {figure}", flush=True)
    with (FOLDER / "figures.jsonl").open("a") as file:
        print(json.dumps([measure, figure]), file=file)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


@contextmanager
def timed(measure: str) -> Iterator[None]:
    """Reports the wall time, and this process's peak memory meanwhile."""
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    started = time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    report(measure, f"{duration(seconds)}, {peak / 1024:,.0f} MB")


def seconds_for(task: Callable[[], Any], times: int = 5) -> float:
    """The median."""
    runs = []
    for _ in range(times):
        started = time.perf_counter()
        task()
        runs.append(time.perf_counter() - started)
    return median(runs)


def researcher() -> User:
    return User.objects.get(username="benchmark")


def signed_in(**options: Any) -> Client:
    """For both the admin and the API."""
    client = Client(headers={"Host": "localhost", "Authorization": f"Token {ApiToken.issue(researcher())}"}, **options)
    client.force_login(researcher(), "django.contrib.auth.backends.ModelBackend")
    return client


def open_study(protocol: str, slug: str) -> Study:
    study = lifecycle.create_study(built_in(protocol), slug, by=researcher())
    lifecycle.move(study, "open")
    return study


def empty_database() -> None:
    """It has the tables and the researcher."""
    _restore("empty", _migrate)


def large_study(people: float, protocol: str = "life-events") -> Study:
    """A fresh database with one open study, `large`, of that many live people, in whole multiples of DISTINCT."""
    copies = max(1, round(people / DISTINCT))

    def build() -> None:
        if copies > 1:
            large_study(DISTINCT, protocol)
            multiply(copies)
        else:
            empty_database()
            _populate(open_study(protocol, "large"))

    _restore(f"{protocol}-{copies}", build)
    return Study.objects.get(slug="large")


def measure(scale: float) -> None:
    """What `--prepare` runs."""
    for people in (USUAL, 10 * USUAL, CROWD):
        with timed(f"A study of {people * scale:,.0f}"):
            large_study(people * scale)


def administer(*statements: str) -> list[Any]:
    """Runs them outside the benchmark's database, and gives the last one's rows."""
    with psycopg.connect(os.environ["DATABASE_URL"], dbname="postgres", autocommit=True) as server:
        for statement in statements:
            cursor = server.execute(statement)
        return cursor.fetchall() if cursor.description else []


def _restore(name: str, build: Callable[[], None]) -> None:
    """Each database is built once, and copied from then on until the tables, protocols or this file change."""
    sources = [Path(__file__), *ROOT.glob("[a-z]*/migrations/*.py"), *ROOT.glob("experiments/library/**/*.yaml")]
    edition = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:8]
    kept = f"kept-{edition}-{name}"
    known = [name for (name,) in administer("SELECT datname FROM pg_database WHERE datname LIKE 'kept-%'")]
    for outdated in (name for name in known if edition not in name):
        administer(f'DROP DATABASE "{outdated}"')
    if kept in known:
        _replace(kept)
    else:
        build()
        connection.cursor().execute("VACUUM ANALYZE")  # As autovacuum would have by now.
        connection.close()
        administer(f'CREATE DATABASE "{kept}" TEMPLATE benchmark STRATEGY file_copy')


def _replace(template: str) -> None:
    connection.close()
    protocol_of.cache_clear()  # The new database has other versions under the same keys.
    create = f'CREATE DATABASE benchmark TEMPLATE "{template}" STRATEGY file_copy'
    administer("DROP DATABASE IF EXISTS benchmark WITH (FORCE)", create)


def _migrate() -> None:
    _replace("template1")
    call_command("migrate", verbosity=0)
    User.objects.create_superuser("benchmark")


def _populate(study: Study) -> None:
    """Simulated answers, relabelled as live so that every default view has them, with IDs, errors and flags."""
    simulate(study, DISTINCT, seed=1, drop_out=0.05, failed_checks=0.05)
    study.participants.update(kind="live")
    people, questions = list(study.participants.all()), list(study.protocol.asked)[:5]
    flags = (Flag(participant=each, name="speeding", evidence="Quick.") for each in people[::10])
    Flag.objects.bulk_create(flags, ignore_conflicts=True)
    Incident.objects.bulk_create(
        Incident(participant=each, step=2, question=name, code="blank") for each in people[::5] for name in questions
    )
    Identity.objects.bulk_create(
        Identity(participant=each, study=study, person_id=f"a{each.pk:023x}", submission_id=f"b{each.pk:023x}")
        for each in people
    )


@transaction.atomic
def multiply(times: int, own_rows: tuple[Any, ...] = (Identity, Response, Incident, Flag, Ruling)) -> None:
    """Copies the first people, numbered 1 to DISTINCT, with their own rows. Simulating more is far slower."""
    key = f"participant_id + copy * {DISTINCT}"
    own = {"id": f"id + copy * {DISTINCT}", "participant_id": key, "pseudonym": "'p' || left(md5(token || copy), 12)"}
    own |= {"token": "left(token, 8) || md5(token || copy)"}
    own |= {name: f"left(md5({name} || copy), 24)" for name in ("person_id", "submission_id")}
    with connection.cursor() as cursor:
        for model in (Participant, *own_rows):
            table = model._meta.db_table
            columns = [each.column for each in model._meta.fields if each.column != "id" or model is Participant]
            names = [f'"{name}"' for name in columns]
            cursor.execute(
                f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(map(own.get, columns, names))} "
                f"FROM generate_series(1, {times - 1}) AS copy, {table} ORDER BY copy, {model._meta.pk.column}"
            )
            # Skips checking millions of foreign keys. Participants need their trigger, which counts places.
            cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute("SELECT setval(pg_get_serial_sequence('experiments_participant', 'id'), %s)", [times * DISTINCT])
        cursor.execute("ANALYZE")

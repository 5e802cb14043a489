"""Behind PgBouncer in transaction mode, where each transaction may get another of Postgres's sessions."""

import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg
import pytest
from django.db import connection

from tests.cluster import OWNER
from tests.commands import free_port, run, serving, shared_database_url, wait_until
from tests.faults.clients import ask, token
from tests.faults.crowd import Crowd

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
LOCKS = "SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE datname = current_database()"

pytestmark = [pytest.mark.postgres, pytest.mark.skipif(not PGBOUNCER, reason="needs PgBouncer")]


@contextmanager
def pooled(url):
    """The address of the same database through a small pool, whose sessions take turns."""
    direct, port = urlsplit(url), free_port()
    password = f"password={direct.password}" if direct.password else ""
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host={direct.hostname} port={direct.port or 5432} user={direct.username} {password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([PGBOUNCER, "--quiet", settings], user=OWNER) as pooler:
            try:
                wait_until(lambda: is_listening(port))
                yield f"postgres://{direct.username}@127.0.0.1:{port}{direct.path}"
            finally:
                pooler.kill()


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def test_simultaneous_starts_migrate_once_and_leave_no_lock(empty_postgres, tmp_path):
    with pooled(empty_postgres) as url, ThreadPoolExecutor() as pool:
        env = {"DATABASE_URL": url, "CREDENCE_DATA_DIR": tmp_path}
        results = list(pool.map(lambda _: run("migrate", env=env), range(3)))
        assert [status for status, _ in results] == [0] * 3, results
        assert sum("Applying experiments.0001" in output for _, output in results) == 1
        with psycopg.connect(empty_postgres) as database:
            assert not database.execute(f"{LOCKS} AND locktype = 'advisory'").rowcount


def test_people_take_part_and_researchers_export(study, owner, tmp_path):
    with (
        pooled(shared_database_url()) as url,
        serving(tmp_path, "--no-jobs", "--workers", 1, env={"DATABASE_URL": url}) as server,
    ):
        with Crowd(study, server.port, pause=0) as crowd:
            crowd.carries_on(8)
        export = ask(server.port, "/api/v1/studies/small/export/wide.csv", **token(owner, study))
        assert len(export.text.splitlines()) == 1 + len(crowd.people)
        assert server.healthy()
    assert not crowd.setbacks
    crowd.check_against(connection)
    assert "unavailable" not in server.log.read_text()  # A page that works at its second try would log this.

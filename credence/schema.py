"""Keeps the database's tables up to date, one process at a time."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import CommandError, call_command
from django.core.management.commands import migrate
from django.db import OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

ADVISORY_LOCK = int.from_bytes(b"credence")
LOCK_SECONDS = 600
ANSWER_SECONDS = 20
STILL_MIGRATING = (
    f"Another process has been migrating the database for {LOCK_SECONDS // 60} minutes. "
    "Let it finish, or stop it, and start again."
)


@contextmanager
def migration_lock() -> Iterator[None]:
    """Otherwise two processes that start together would both create the same tables."""
    connection.ensure_connection()  # Before the lock, since a command's first connection takes it too.
    if connection.vendor == "sqlite":
        try:
            lock = FileLock(f"{connection.settings_dict['NAME']}.lock").acquire(LOCK_SECONDS)
        except Timeout:
            raise CommandError(STILL_MIGRATING) from None
        with lock:
            # Two connections that switch to WAL at once fail instead of waiting, so the switch is made here.
            _execute("PRAGMA journal_mode=WAL")
            yield
    else:
        with _postgres_lock():
            yield


@contextmanager
def _postgres_lock() -> Iterator[None]:
    """Held by a transaction on a second connection. Behind a pooler, a session's lock would outlive its holder."""
    holder: Any = connections.create_connection("default")
    with holder.wrap_database_errors, holder.get_new_connection(holder.get_connection_params()) as session:
        session.patience, began, has_said = ANSWER_SECONDS, time.monotonic(), False
        while True:
            with session.transaction():
                # Only trying, since those who wait must leave the pooler's connections to the one who migrates.
                if session.execute(f"SELECT pg_try_advisory_xact_lock({ADVISORY_LOCK})").fetchone()[0]:
                    session.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                    _require_second_connection()
                    yield
                    return
            if time.monotonic() - began > LOCK_SECONDS:
                raise CommandError(STILL_MIGRATING)
            if not has_said:
                print("Waiting for another process to finish migrating the database.", file=sys.stderr)
                has_said = True
            time.sleep(0.2)


def _require_second_connection() -> None:
    session = connection.connection
    usual, session.patience = session.patience, ANSWER_SECONDS
    try:
        _execute("SELECT 1")
    except OperationalError as error:
        raise CommandError(
            "Migrating needs two connections to Postgres at once, and the second got no answer. "
            "If DATABASE_URL names a pooler, give it a pool of at least 2."
        ) from error
    session.patience = usual


def bring_up_to_date() -> None:
    if connection.vendor == "postgresql" and not _is_behind():
        return
    with migration_lock():
        if _is_behind():
            print("Bringing the database up to date.", file=sys.stderr)
            call_command(migrate.Command(), interactive=False, verbosity=0)


def prepare() -> None:
    """Migrates SQLite. Postgres may be shared with running servers, so it changes only when asked to."""
    if connection.vendor == "sqlite":
        bring_up_to_date()
    elif _is_behind():
        raise CommandError(
            "The database's tables are missing or out of date. Run `credence migrate` or `./dev migrate`."
        )


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)

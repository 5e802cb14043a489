"""Django's Postgres backend, with a deadline on every wait, and fit for a pooler in transaction mode."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from psycopg.errors import _WaitTimeout

CANCEL_SECONDS = 0.5


class Connection(psycopg.Connection[Any]):
    """Keeps the deadline on our side. Postgres's own timeouts don't fire when it is frozen or out of reach, and a
    pooler would pass them on to other clients. psycopg is pinned because it doesn't document `wait`."""

    patience: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, self.patience if timeout is None else timeout)
        except _WaitTimeout:
            if timeout is not None:
                raise
        with suppress(psycopg.Error):  # Otherwise Postgres would go on waiting for a lock that nobody wants.
            self.cancel_safe(timeout=CANCEL_SECONDS)
        self.close()
        raise psycopg.OperationalError(f"Postgres gave no answer in {self.patience} s.")


class DatabaseWrapper(base.DatabaseWrapper):
    keeps_session = False
    """False behind a pooler, where each transaction may get another of Postgres's sessions."""

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        session = Connection.connect(**conn_params, autocommit=True)
        session.patience = self.settings_dict.get("PATIENCE")
        # A pooler makes up the process ID that it greets a client with.
        self.keeps_session = session.execute("SELECT pg_backend_pid()").fetchone() == (session.info.backend_pid,)
        if self.keeps_session and (seconds := self.settings_dict.get("IDLE_IN_TRANSACTION")):
            session.execute(f"SET idle_in_transaction_session_timeout = '{seconds}s'")
        self.kept_cursors: dict[str, psycopg.Cursor[Any]] = {}
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        return session

    def execute_often(self, statement: str, parameters: Sequence[Any] | Mapping[str, Any]) -> psycopg.Cursor[Any]:
        """Postgres keeps the statement's plan, and psycopg its cursor. Read the rows before it runs again."""
        self.close_if_health_check_failed()
        if (session := self.connection) is None:
            self.ensure_connection()
            session = self.connection
        if not (cursor := self.kept_cursors.get(statement)):
            cursor = self.kept_cursors[statement] = psycopg.Cursor(session)
        # For this statement only, or psycopg would hold on to the text of every other query, bulk inserts too.
        session.prepare_threshold = 0 if self.keeps_session else None
        try:
            wrapper = base.CursorDebugWrapper if self.queries_logged else CursorWrapper
            wrapper(cursor, self).execute(statement, parameters)
        finally:
            session.prepare_threshold = None
        return cursor

    def chunked_cursor(self) -> Any:
        """Outside a transaction, a named cursor would stay behind in a session that the pooler has taken back."""
        self.ensure_connection()
        return super().chunked_cursor() if self.keeps_session or self.in_atomic_block else self.cursor()

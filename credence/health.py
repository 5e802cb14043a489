"""/healthz, which says whether an answer could be stored now."""

import logging
import time
from collections.abc import Callable

from django.db import Error, ProgrammingError, connection, transaction
from django.http import HttpRequest, HttpResponse

from credence import errors

logger = logging.getLogger(__name__)

WRITE_SECONDS = 1  # Anyone may ask, and must not be able to keep the database writing.

_wrote_at = -float("inf")

Handler = Callable[[HttpRequest], HttpResponse]


def health_check(get_response: Handler) -> Handler:
    """Answers ahead of the host and HTTPS checks, since probes call a machine directly."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info not in errors.HEALTH_PATHS:
            return get_response(request)
        try:
            _probe()
        except Error as error:
            logger.error("The health check failed: %s", str(error).partition("\n")[0])
            return errors.answer(request, 503)
        return errors.plain("ok", 200)

    return middleware


def _probe() -> None:
    global _wrote_at
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    if time.monotonic() - _wrote_at >= WRITE_SECONDS:
        _write_to_sqlite() if connection.vendor == "sqlite" else _write_to_postgres()
        _wrote_at = time.monotonic()


def _write_to_sqlite() -> None:
    """More than an answer needs. With next to no cache it reaches the disk, although it is never committed."""
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA cache_size").fetchone()
        cursor.execute("PRAGMA cache_size = 1")
        try:
            _make_and_undo("CREATE TABLE credence_probe AS SELECT zeroblob(256 * 1024)")
        finally:
            cursor.execute(f"PRAGMA cache_size = {usual}")


def _write_to_postgres() -> None:
    """A new table needs a new block of the disk, where a row might fit into an old one."""
    try:
        _make_and_undo("CREATE TEMPORARY TABLE credence_probe AS SELECT 1")
    except ProgrammingError:  # This account may not make temporary tables, which doesn't stop it storing answers.
        logger.debug("The health check may read, but not write.")


def _make_and_undo(statement: str) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)
        transaction.set_rollback(True)

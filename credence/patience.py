"""How long each kind of process waits for the database: for a lock, a statement or a commit."""

from django.conf import settings

# A page is tried twice, which must fit into the ten seconds that a participant may be kept waiting.
FRONT_SECONDS = 4
BACK_SECONDS = 30
JOB_WORKER_SECONDS = 5


def limit(seconds: float, *, idle_in_transaction: int | None = None) -> None:
    """For this process, before it connects. Postgres frees the locks of a transaction that idles for that long."""
    database = settings.DATABASES["default"]
    database.update(PATIENCE=seconds, IDLE_IN_TRANSACTION=idle_in_transaction)
    if "timeout" in database["OPTIONS"]:  # SQLite's wait for its write lock.
        database["OPTIONS"]["timeout"] = seconds

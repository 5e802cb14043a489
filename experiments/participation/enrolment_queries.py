"""A newcomer's statements, written out because everyone behind them waits while the ORM composes its own."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Any

from django.db import connections
from django.db.models import Model

from experiments.models import FormerId, Identity, Participant, Response, Study
from experiments.recruiting import Arrival

# In the model's order, as `from_db` expects. Any other field is fetched if and when it is used.
FIELDS = "id slug state version_id recruiter places timeout_minutes follows_id salt".split()  # noqa: SIM905
STUDY = f"SELECT {', '.join(FIELDS)} FROM experiments_study"
ANY_TRACE = """
    SELECT EXISTS (SELECT 1 FROM experiments_participant WHERE token = %(token)s)
        OR EXISTS (SELECT 1 FROM experiments_identity WHERE study_id = %(study)s AND person_id = %(person)s)
        OR EXISTS (SELECT 1 FROM experiments_identity WHERE study_id = %(study)s AND submission_id = %(submission)s)
        OR EXISTS (SELECT 1 FROM experiments_formerid WHERE digest = %(digest)s)
        OR EXISTS (SELECT 1 FROM experiments_pairing WHERE %(study)s IN (first_id, second_id))
"""
KEYS = ("id", "participant_id")


def _rows(statement: str, parameters: list[Any] | Mapping[str, Any]) -> list[Any]:
    database: Any = connections["default"]
    if database.vendor == "postgresql":
        return database.execute_often(statement, parameters).fetchall()
    with database.cursor() as cursor:
        return cursor.execute(statement, parameters).fetchall()


def find_study(slug: str) -> Study | None:
    rows = _rows(f"{STUDY} WHERE slug = %s", [slug])
    return Study.from_db("default", FIELDS, rows[0]) if rows else None


def lock_study(study: Study) -> Study | None:
    """Takes the same lock as `Study.lock`. On SQLite the transaction itself is the lock."""
    lock = "FOR NO KEY UPDATE" if connections["default"].vendor == "postgresql" else ""
    rows = _rows(f"{STUDY} WHERE id = %s {lock}", [study.pk])
    return Study.from_db("default", FIELDS, rows[0]) if rows else None


def is_stranger(study: Study, arrival: Arrival, token: str = "") -> bool:
    """True if nothing stored bears on this arrival, which spares most newcomers a dozen closer looks."""
    ids = {"person": arrival.person_id, "submission": arrival.submission_id or None}
    digest = FormerId.digest_of(study, arrival.person_id)
    return not _rows(ANY_TRACE, {"study": study.pk, "token": token, "digest": digest, **ids})[0][0]


def running_count(study: Study, now: datetime) -> dict[str, int]:
    """Of places held, by cell, on Postgres. The migration `place_changes` says how it is kept."""
    return dict(_rows("SELECT * FROM credence_places_held(%s, %s) WHERE held <> 0", [study.pk, now]))


def add_participant(participant: Participant, *own_rows: Response | Identity) -> None:
    """Saves a new participant and rows that belong to them, on Postgres in one statement."""
    database: Any = connections["default"]
    if database.vendor != "postgresql":
        for row in (participant, *own_rows):
            row.save(force_insert=True)
        return
    values = [
        field.get_db_prep_save(getattr(row, field.attname), database)
        for row in (participant, *own_rows)
        for field in _fields(type(row))
    ]
    [(participant.pk,)] = _rows(_insert(*map(type, own_rows)), values)
    participant._state.adding, participant._state.db = False, "default"


@cache
def _fields(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.fields if field.attname not in KEYS]


@cache
def _insert(*own_models: type[Model]) -> str:
    def insert(model: type[Model], **more: str) -> str:
        values = {f'"{field.column}"': "%s" for field in _fields(model)} | more
        return f"INSERT INTO {model._meta.db_table} ({', '.join(values)}) VALUES ({', '.join(values.values())})"

    own = (f"{each.__name__} AS ({insert(each, participant_id='(SELECT id FROM person)')})" for each in own_models)
    return f"WITH person AS ({insert(Participant)} RETURNING id), {', '.join(own)} SELECT id FROM person"

"""The statements that run most often, written out because the ORM takes longer to compose them than they take."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, connections

from experiments.models import Participant
from experiments.protocol.run import Run, ScreenAnswers
from experiments.quality.activity import Activity

# In the model's order, as `from_db` expects. Any other field is fetched if and when it is used.
FIELDS = "id study_id version_id kind token factors orders values step attempt ending language erased".split()  # noqa: SIM905
COLUMNS = ", ".join(f'"{name}"' for name in FIELDS)

FETCH = f"SELECT {COLUMNS} FROM experiments_participant WHERE token = %s"
# Postgres gives a row a new xmin whenever it changes.
FETCH_WITH_VERSION = f"SELECT {COLUMNS}, xmin::text FROM experiments_participant WHERE token = %s"
SLUG = "SELECT slug FROM experiments_study s JOIN experiments_participant p ON s.id = p.study_id WHERE p.token = %s"
RESPONSE = "participant_id, step, attempt, screen, item, answers, passed, reached_at, submitted_at, rt_ms"
RESPONSES = f"experiments_response ({RESPONSE})"
ADD_RESPONSE = f"""
    INSERT INTO experiments_response ({RESPONSE}, pastes, tab_leaves, away_ms)
    SELECT id, step, attempt, %s, %s, %s, %s, reached_at, %s, %s, %s, %s, %s FROM experiments_participant
"""
MOVE_ON = """
    UPDATE experiments_participant
    SET "values" = %s, step = %s, attempt = %s, screen = %s, reached_at = %s, updated_at = %s
    WHERE id = %s
"""
# The insert still reads the row as it was before the update.
TURN = f"""WITH moved AS ({MOVE_ON} AND xmin::text = coalesce(%s, xmin::text) RETURNING id)
    {ADD_RESPONSE} WHERE id = (SELECT id FROM moved)
"""


class Overtaken(Exception):
    """The participant's row has changed since it was fetched, so nothing was stored."""


def slug_of(token: str) -> str:
    """Of their study. Empty for a token that nobody has."""
    with connection.cursor() as cursor:
        cursor.execute(SLUG, [token])
        return row[0] if (row := cursor.fetchone()) else ""


def fetch(token: str, lock: bool = False) -> Participant:
    """Raises Participant.DoesNotExist. On SQLite the transaction itself is the lock."""
    database: Any = connections["default"]
    if database.vendor == "postgresql":
        statement = f"{FETCH_WITH_VERSION} FOR UPDATE" if lock else FETCH_WITH_VERSION
        row = database.execute_often(statement, [token]).fetchone()
    else:
        with database.cursor() as cursor:
            row = cursor.execute(FETCH, [token]).fetchone()
    if row is None:
        raise Participant.DoesNotExist
    values = [
        json.loads(each) if name in ("factors", "orders", "values") else each
        for name, each in zip(FIELDS, row, strict=False)
    ]
    participant = Participant.from_db("default", FIELDS, values)
    if database.vendor == "postgresql":
        vars(participant)["row_version"] = row[-1]
    return participant


def store_turn(
    participant: Participant, run: Run, submission: ScreenAnswers, now: datetime, rt_ms: int | None, activity: Activity
) -> None:
    """Raises Overtaken if the participant came from `fetch` without the lock, and has changed since."""
    database: Any = connections["default"]
    at = database.ops.adapt_datetimefield_value(now)
    answered = (submission.screen, submission.item, json.dumps(submission.answers), submission.passed, at, rt_ms)
    response = (*answered, *activity)
    position = (json.dumps(run.values), run.step, run.attempt, run.last_shown, at, at, participant.pk)
    if database.vendor != "postgresql":
        with database.cursor() as cursor:
            cursor.execute(f"{ADD_RESPONSE} WHERE id = %s", (*response, participant.pk))
            cursor.execute(MOVE_ON, position)
    elif not database.execute_often(TURN, (*position, vars(participant).pop("row_version", None), *response)).rowcount:
        raise Overtaken


class Answered(NamedTuple):
    submission: ScreenAnswers
    reached_at: datetime | None = None
    submitted_at: datetime | None = None
    rt_ms: int | None = None


def add_responses(screens: Iterable[tuple[Participant, Answered]]) -> None:
    """Many people's screens at once."""
    time = connection.ops.adapt_datetimefield_value
    rows = (
        (who.pk, s.step, s.attempt, s.screen, s.item, json.dumps(s.answers), s.passed, time(start), time(end), rt_ms)
        for who, (s, start, end, rt_ms) in screens
    )
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with (
                connection.wrap_database_errors,
                cursor.copy(f"COPY {RESPONSES} FROM STDIN") as copy,
            ):
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {RESPONSES} VALUES ({', '.join(['%s'] * 10)})", list(rows))

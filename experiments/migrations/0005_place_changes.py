"""On Postgres, keeps a running count of the places that are held, so that enrolment need not count people.

The places held in a cell are the sum of its rows in `experiments_placechange` that have come due. Someone who starts
adds +1, due at once, and -1, due at their time-out, which therefore needs no job. Triggers write the rows, so no way
of changing a participant can miss them. They only ever add rows, so they wait for no lock.

The table has no model: `dumpdata` would copy its rows, and `loaddata` would then count everyone twice.
"""

from typing import Any

from django.db import migrations

CREATE = """
CREATE TABLE experiments_placechange (
    study_id bigint NOT NULL, cell text NOT NULL, due_at timestamptz NOT NULL, places integer NOT NULL
);
CREATE INDEX place_changes_by_time ON experiments_placechange (study_id, due_at);
-- It has no key, without which a database that is being replicated would refuse to delete from it.
ALTER TABLE experiments_placechange REPLICA IDENTITY FULL;

-- The same rule as ParticipantQuerySet.holding_places.
CREATE FUNCTION credence_place_changes(person experiments_participant)
RETURNS TABLE (study_id bigint, cell text, due_at timestamptz, places integer) LANGUAGE sql STABLE AS $$
    SELECT person.study_id, person.cell, change.due_at, change.places
    FROM (VALUES ('-infinity'::timestamptz, 1), (person.expires_at, -1)) AS change (due_at, places)
    WHERE person.kind = 'live' AND NOT person.excluded AND NOT person.erased
        AND person.recruiter_status NOT IN ('returned', 'rejected')
        AND (person.progress = 'active' OR person.progress = 'finished' AND change.places = 1)
$$;

CREATE FUNCTION credence_note_place_changes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO experiments_placechange SELECT * FROM credence_place_changes(NEW);
    ELSE
        INSERT INTO experiments_placechange
        SELECT study_id, cell, due_at, sum(places) FROM (
            SELECT * FROM credence_place_changes(NEW)
            UNION ALL SELECT study_id, cell, due_at, -places FROM credence_place_changes(OLD)
        ) AS changes
        -- A study may be deleted ahead of its people.
        WHERE TG_OP = 'UPDATE' OR EXISTS (SELECT FROM experiments_study WHERE id = OLD.study_id)
        GROUP BY study_id, cell, due_at HAVING sum(places) <> 0;
    END IF;
    RETURN NULL;
END $$;

-- An ordinary page turn sets none of these columns.
CREATE TRIGGER note_place_changes
AFTER INSERT OR DELETE OR UPDATE OF study_id, kind, cell, progress, recruiter_status, excluded, erased, expires_at
ON experiments_participant FOR EACH ROW EXECUTE FUNCTION credence_note_place_changes();

CREATE FUNCTION credence_forget_place_changes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM experiments_placechange WHERE TG_OP = 'TRUNCATE' OR study_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER forget_place_changes AFTER DELETE ON experiments_study
FOR EACH ROW EXECUTE FUNCTION credence_forget_place_changes();
CREATE TRIGGER forget_place_changes AFTER TRUNCATE ON experiments_participant
EXECUTE FUNCTION credence_forget_place_changes();

-- Adds up the rows that are due, and replaces them by their sums once they are many. That changes no total, so it is
-- safe without the study's lock. The table grows faster than its statistics, so the planner is held to the index.
CREATE FUNCTION credence_places_held(study bigint, moment timestamptz) RETURNS TABLE (of_cell text, held bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    rows_read bigint;
    spare_rows bigint := 0;
BEGIN
    FOR of_cell, held, rows_read IN
        SELECT cell, sum(places), count(*) FROM experiments_placechange
        WHERE study_id = study AND due_at <= moment GROUP BY cell
    LOOP
        spare_rows := spare_rows + rows_read - 1;
        RETURN NEXT;
    END LOOP;
    IF spare_rows >= 32 AND NOT current_setting('transaction_read_only')::boolean THEN
        moment := least(moment, clock_timestamp());
        WITH folded AS (
            DELETE FROM experiments_placechange WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM experiments_placechange
                WHERE study_id = study AND due_at <= moment FOR UPDATE SKIP LOCKED
            )) RETURNING cell, places
        )
        INSERT INTO experiments_placechange SELECT study, cell, '-infinity', sum(places) FROM folded GROUP BY cell;
    END IF;
END $$;

INSERT INTO experiments_placechange
SELECT change.study_id, change.cell, change.due_at, sum(change.places)
FROM experiments_participant AS person, credence_place_changes(person) AS change GROUP BY 1, 2, 3;
"""

DROP = """
DROP FUNCTION credence_places_held, credence_forget_place_changes, credence_note_place_changes,
    credence_place_changes CASCADE;
DROP TABLE experiments_placechange;
"""


def on_postgres(statements: str) -> Any:
    def run(apps: Any, editor: Any) -> None:
        if editor.connection.vendor == "postgresql":
            editor.execute(statements, params=None)

    return run


class Migration(migrations.Migration):
    dependencies = [("experiments", "0004_imports")]

    operations = [migrations.RunPython(on_postgres(CREATE), on_postgres(DROP))]

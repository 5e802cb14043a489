"""Postgres's running count of places agrees with a count of the people, whatever happens to them."""

from datetime import timedelta
from functools import partial
from random import Random

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from experiments.models import Participant, Study
from experiments.participation.assignment import count_holders, places_held
from tests.experiments.participation.test_balance import together
from tests.taking_part import Person, consenting, link, open_study, protocol

pytestmark = pytest.mark.postgres


def changes():
    return {
        "kind": ["live"] * 5 + ["imported", "preview", "simulated"],
        "cell": ["a=x", "a=y", ""],
        "progress": ["active", "finished", *Participant.Progress.values],
        "recruiter_status": ["", "", "approved", "timed_out", "returned", "rejected"],
        "excluded": [False, False, True],
        "erased": [False, False, False, True],
        "expires_at": [timezone.now() + timedelta(minutes=minutes) for minutes in (-5, 0, 5, 50)],
    }


def add(study, count, **fields):
    people = (Participant(study=study, version=study.version, **{"kind": "live"} | fields) for _ in range(count))
    return Participant.objects.bulk_create(people)


def one_value(statement):
    with connection.cursor() as cursor:
        return cursor.execute(statement).fetchone()[0]


@pytest.mark.django_db
def test_it_follows_any_change_and_the_clock(study):
    rng, other, seen = Random(1), open_study(protocol(), slug="other"), set()
    for _ in range(200):
        fields = {name: rng.choice(values) for name, values in changes().items()}
        keys = list(Participant.objects.order_by("pk").values_list("pk", flat=True))
        some = Participant.objects.filter(pk__in=rng.sample(keys, min(3, len(keys))))
        if (draw := rng.random()) < 0.25:
            add(rng.choice([study, study, other]), 3, **fields)
        elif draw < 0.28:
            some.delete()
        else:
            some.update(**dict(rng.sample(sorted(fields.items()), 2)))
        for minutes in (0, 10, 60):
            moment = timezone.now() + timedelta(minutes=minutes)
            held = places_held(study, moment)
            assert held == count_holders(study, moment)
            seen.add(held.total())
    assert len(seen) > 10


@pytest.mark.django_db(transaction=True)
def test_it_stays_exact_while_many_count_and_change_at_once(study):
    def work(row):
        rng = Random(row.pk)
        for _ in range(40):
            with transaction.atomic():
                fields = {name: rng.choice(changes()[name]) for name in ("cell", "progress", "expires_at")}
                Participant.objects.filter(pk=row.pk).update(**fields)
                assert 20 <= places_held(study, timezone.now() + timedelta(seconds=30)).total() <= 26
                transaction.set_rollback(rng.random() < 0.2)

    add(study, 20, progress="finished")
    together([partial(work, row) for row in add(study, 6)])
    now = timezone.now()
    assert places_held(study, now) == count_holders(study, now)


@pytest.mark.django_db
def test_a_newcomer_reads_few_rows_in_few_statements_however_many_are_in():
    study, hour = open_study(protocol(factors={"a": ["x", "y"]}), places=10_000), timedelta(hours=1)
    add(study, 500, cell="a=x", progress="finished")
    add(study, 500, cell="a=y", expires_at=timezone.now() + hour)
    add(study, 500, cell="a=y", expires_at=timezone.now() - hour)
    consenting(study)
    read = """
        SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables
        WHERE relname IN ('experiments_participant', 'experiments_placechange')
    """
    before = one_value(read)
    with CaptureQueriesContext(connection) as queries:
        Person(link(study)).answer()
    assert len([each for each in queries if "SAVEPOINT" not in str(each["sql"])]) == 9
    assert one_value(read) - before < 30
    assert places_held(study, timezone.now()) == {"a=x": 501, "a=y": 501}


@pytest.mark.django_db
def test_a_deleted_study_leaves_no_count(study):
    consenting(study)
    left = f"SELECT count(*) FROM experiments_placechange WHERE study_id = {study.pk}"
    assert one_value(left) == 2
    Study.objects.all().delete()
    assert one_value(left) == 0

"""A page turn reads its participant without the lock. Whatever happens before it writes must not be undone."""

import pytest

from experiments.models import Participant
from experiments.participation import queries, turns
from experiments.participation.erasure import erase
from experiments.participation.turns import Outcome
from tests.taking_part import consenting

pytestmark = pytest.mark.postgres


@pytest.fixture
def row(study):
    return consenting(study).row


@pytest.fixture
def submit_around(row, monkeypatch):
    """Sends an answer of 45, with something else happening between its read and its write."""

    def submit(meanwhile):
        store_turn = queries.store_turn

        def late(*arguments):
            monkeypatch.setattr(queries, "store_turn", store_turn)
            meanwhile()
            store_turn(*arguments)

        monkeypatch.setattr(queries, "store_turn", late)
        outcome = turns.submit(row.token, 1, 1, {"first": ["45"]})
        row.refresh_from_db()
        return outcome

    return submit


@pytest.mark.parametrize(("first", "outcome"), [("45", Outcome.REPEATED), ("7", Outcome.TOO_LATE)])
def test_the_answer_that_is_written_first_stands(row, submit_around, first, outcome):
    assert submit_around(lambda: turns.submit(row.token, 1, 1, {"first": [first]})) is outcome
    assert (row.values["first"], row.step, row.responses.count()) == (int(first), 2, 2)


def test_an_erasure_is_not_undone(row, submit_around):
    assert submit_around(lambda: erase(row)) is not Outcome.STORED
    assert (row.values, row.responses.count()) == ({}, 0)


def test_another_change_is_kept_beside_the_answer(row, submit_around):
    change = Participant.objects.filter(pk=row.pk).update
    assert submit_around(lambda: change(values=row.values | {"second": 2})) is Outcome.STORED
    assert (row.values["first"], row.values["second"], row.responses.count()) == (45, 2, 2)

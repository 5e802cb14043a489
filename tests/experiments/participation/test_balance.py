import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from experiments.models import Participant, Study
from experiments.participation import assignment, enrolment_queries
from experiments.participation.simulation import simulate
from experiments.studies import lifecycle
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol, start_preview

FOUR_CELLS = {"a": ["x", "y"], "b": [1, 2]}


def together(actions, threads=None):
    barrier = Barrier(threads or len(actions))

    def act(action):
        barrier.wait(30)
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(barrier.parties) as pool:
        return list(pool.map(act, actions))


def cells(participants):
    return Counter(participants.values_list("cell", flat=True))


@pytest.mark.django_db
def test_unusable_runs_are_refilled_until_every_cell_has_its_share():
    exclusions = [{"rule": "failed_check", "when": "guess != 40"}]
    study, rng = open_study(protocol(factors=FOUR_CELLS, exclusions=exclusions), places=100), Random(1)
    left = 0
    while "is full" not in (person := Person(link(study))).html:
        if person.answer().row.cell == "a=x, b=1" and rng.random() < 0.4:
            left += Participant.objects.filter(pk=person.row.pk).update(expires_at=timezone.now())
        else:
            person.answer(guess="1" if rng.random() < 0.1 else "40")
    assert list(cells(Participant.objects.included()).values()) == [25] * 4
    assert left > 5 and cells(Participant.objects.with_status().filter(status="timed_out")) == {"a=x, b=1": left}
    assert Participant.objects.filter(excluded=True).count() == Participant.objects.count() - 100 - left > 5


@pytest.mark.django_db
def test_a_returned_place_is_refilled():
    study = open_study(protocol(factors={"a": ["x", "y"]}), places=2)
    first, _ = consenting(study).go_on(), consenting(study)
    Participant.objects.filter(pk=first.row.pk).update(recruiter_status="returned")
    assert consenting(study).row.cell == first.row.cell


@pytest.mark.django_db
def test_balance_spans_versions_with_the_same_factors():
    study = open_study(protocol(factors=FOUR_CELLS))
    for _ in range(3):
        consenting(study)
    lifecycle.publish(study, protocol(number_screen("other"), factors=dict(reversed(FOUR_CELLS.items()))))
    consenting(study)
    assert list(cells(Participant.objects).values()) == [1] * 4


def test_ties_are_broken_at_random():
    rng = Random(1)
    chosen = Counter(assignment.least_filled("abc", Counter(c=1), rng) for _ in range(400))
    assert chosen.keys() == {"a", "b"} and 160 < chosen["a"] < 240


@pytest.mark.django_db
def test_previews_and_bots_take_no_place():
    study = open_study(protocol(factors={"a": ["x", "y"]}), places=2)
    for _ in range(25):
        Person(start_preview(study, "a=x").get_absolute_url()).go_on()
    simulate(study, 25, seed=1)
    assert not assignment.places_held(study, timezone.now()) and not Participant.objects.real().exists()
    assert {consenting(study).row.cell for _ in range(2)} == {"a=x", "a=y"}


@pytest.mark.django_db(transaction=True)
def test_a_hundred_arriving_together_get_one_cell_each_in_balance():
    study = open_study(protocol(factors={"a": ["x", "y", "z"]}))
    people = together([Person(link(study)).answer for _ in range(100)], threads=20)
    assert len({person.url for person in people}) == Participant.objects.count() == 100
    assert sorted(cells(Participant.objects).values()) == [33, 33, 34]


@pytest.mark.django_db(transaction=True)
def test_ten_starts_at_once_by_one_person_make_one_participant():
    study = open_study(protocol(), places=2)
    url = link(study)
    assert len({person.url for person in together([Person(url).answer for _ in range(10)])}) == 1
    assert Participant.objects.count() == 1
    assert consenting(study).row.status == "active"


@pytest.mark.django_db(transaction=True)
def test_one_form_sent_twice_at_once_is_one_answer_and_one_step():
    first = consenting(open_study(protocol(*(number_screen(f"q{index}") for index in range(11)))))
    for step in range(1, 11):
        tabs = together([Person(first.url).answer for _ in range(2)])
        assert [(tab.response.status_code, f'name="q{step}"' in tab.html) for tab in tabs] == [(200, True)] * 2
        assert (first.row.step, first.row.responses.count()) == (step + 1, step + 1)


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("locked", "admitted"), [(True, 1), (False, 2)])
def test_only_the_lock_keeps_two_arrivals_from_sharing_the_last_place(monkeypatch, locked, admitted):
    study = open_study(protocol(), places=1)
    people = [Person(link(study)) for _ in range(2)]
    choose = assignment.least_filled
    monkeypatch.setattr(assignment, "least_filled", lambda *args: time.sleep(0.5) or choose(*args))
    if not locked:
        monkeypatch.setattr(enrolment_queries, "lock_study", lambda study: Study.objects.get(pk=study.pk))
    together([person.answer for person in people])
    assert Participant.objects.count() == admitted

from collections import Counter

import pytest

from experiments.models import Participant
from experiments.participation.simulation import simulate
from experiments.protocol.loader import built_in
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Rejected
from tests.taking_part import open_study, protocol

pytestmark = pytest.mark.django_db


def answers(study):
    return list(study.participants.order_by("pk").values_list("cell", "orders", "values"))


def test_the_same_seed_gives_the_same_people():
    first, second, third = (open_study(built_in("life-events"), slug) for slug in "abc")
    for study, seed in ((first, 1), (second, 1), (third, 2)):
        simulate(study, 4, seed)
    assert answers(first) == answers(second) != answers(third)


def test_bots_leave_fail_checks_and_are_replaced_like_people(study):
    simulate(study, 60, seed=1, drop_out=0.2, failed_checks=0.2)
    people = Participant.objects.with_status()
    assert set(people.values_list("status", "exclusion_reason")) == {
        ("finished", ""),
        ("finished", "failed_attention_check"),
        ("timed_out", ""),
    }
    low, high = sorted(Counter(people.usable().values_list("cell", flat=True)).values())
    assert high - low <= 1
    assert all(person.responses.count() == person.step for person in people)


def test_an_invalid_simulated_answer_is_refused_and_nothing_is_stored(monkeypatch):
    study = open_study(protocol())
    monkeypatch.setattr(Respondent, "believe", lambda *args: 140)
    with pytest.raises(Rejected, match="from 0 to 100"):
        simulate(study, 3)
    assert not Participant.objects.exists()

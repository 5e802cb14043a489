"""Who has left, and sending them the debrief once."""

from datetime import timedelta

import pytest
from django.db.models import F

from experiments.models import Debriefing
from experiments.recruiting import debriefs
from tests.experiments.recruiting.lab import Lab, small_protocol, take


def status(lab):
    return lab.study.participants.with_status().get().status


@pytest.fixture
def keys(lab):
    """Of one person who left early."""
    lab.person("RETURNED", until="first")
    lab.sync()
    return lab.get("debriefs").context["keys"]


def test_a_slow_person_takes_part_for_as_long_as_prolific_says(lab):
    slow = lab.person("ACTIVE", until="first")
    lab.sync()
    lab.let_pass(200)
    assert status(lab) == "active" and not debriefs.left_early(lab.study)
    lab.let_pass(100)
    assert not debriefs.left_early(lab.study)
    assert lab.sync() == "" and status(lab) == "active"
    slow.status = "TIMED-OUT"
    assert lab.sync() == "" and status(lab) == "timed_out" and debriefs.reachable(lab.study)


@pytest.mark.parametrize(("minutes", "sent"), [(45, 45), (5, 29)])
def test_a_time_out_that_was_set_here_goes_to_prolific_and_stands(owner, prolific, minutes, sent):
    lab = Lab(owner, small_protocol(minutes=10), prolific, timeout_minutes=minutes).launch()
    lab.person("ACTIVE", until="first")
    lab.let_pass(minutes)
    lab.sync()
    assert prolific.remote["maximum_allowed_time"] == sent
    assert status(lab) == "timed_out" and not debriefs.left_early(lab.study)


def test_without_a_token_nobody_is_debriefed_while_they_turn_pages(owner):
    lab = Lab(owner, small_protocol(minutes=10)).open()
    slow = lab.enrol("a" * 24, "1" * 24)
    lab.let_pass(25)
    take(slow, until="first")
    lab.let_pass(25)
    assert not debriefs.left_early(lab.study)
    lab.let_pass(4)
    assert debriefs.left_early(lab.study)


@pytest.mark.parametrize("how", [500, lambda: None])
def test_a_debrief_with_an_unclear_answer_is_not_sent_again(lab, prolific, keys, how):
    prolific.fail("POST .*messages", how, after_acting=True)
    prolific.fail("GET .*messages", 404, times=2)
    lab.post("debriefs", "send", people=keys)
    assert "may have happened" in lab.work() and "May have been sent: 1" in lab.get("debriefs").text
    assert "Nothing was sent" in lab.post("debriefs", "send", people=keys).text
    prolific.faults.clear()
    lab.sync()
    assert len(prolific.messages) == 1 and "ay have" not in lab.get("debriefs").text
    assert Debriefing.objects.get().is_certain


@pytest.mark.parametrize("by_owner", [False, True])
def test_a_debrief_that_never_arrived_is_offered_again(lab, prolific, keys, by_owner):
    prolific.fail("POST .*messages", 502)
    lab.post("debriefs", "send", people=keys)
    lab.work()
    assert lab.get("debriefs").context["count"] == 0
    if by_owner:
        lab.post("debriefs", "lost", people=keys)
        assert "Nothing was marked" in lab.post("debriefs", "arrived", people=keys).text
    else:
        Debriefing.objects.update(sent_at=F("sent_at") - timedelta(minutes=6))
        lab.sync()
    lab.post("debriefs", "send", people=keys)
    assert lab.work() == "" and len(prolific.messages) == 1


def test_someone_who_came_back_after_the_list_was_shown_is_still_marked(lab, keys):
    lab.study.participants.update(recruiter_status="active")
    lab.post("debriefs", "sent", people=keys)
    assert take(lab.study.participants.get()).exclusion_reason == "debriefed_early"
    assert "Nothing was marked" in lab.post("debriefs", "sent", people=keys).text

"""The queue, decisions and debriefs."""

import pytest
from django.db.models import F

from experiments import jobs
from experiments.models import Job
from experiments.recruiting import review
from tests.experiments.recruiting.lab import Lab, small_protocol, take

pytestmark = pytest.mark.sqlite  # Slow, and test_paying.py runs the locks on both databases.


def test_each_submission_gets_the_recommendation_of_prolifics_rules(lab, prolific):
    expected = [
        (lab.person(), "approve", "Finished"),
        (lab.person(link_id=""), "approve", "Finished"),
        (lab.person(link_id="0x1y2z3a4b5c"), "approve", "malformed_submission_id"),
        (lab.person(wrong=["first"]), "approve", "only after 2"),
        (lab.person(wrong=["first", "second"]), "reject", "Failed 2 attention checks"),
        (lab.person(wrong=["first", "second", "debrief"]), "approve", "Withdrew"),
        (lab.person(until="first"), "look", "but unfinished"),
        (lab.person("ACTIVE"), "look", "Finished here, but not yet submitted on Prolific"),
        (lab.person("RETURNED"), "look", "Finished here, but returned it on Prolific"),
        (lab.person("ACTIVE", until="first"), "wait", "Not submitted"),
        (lab.person("SCREENED OUT"), "done", "Reviewed"),
    ]
    prolific.start(status="AWAITING REVIEW", code="NOCODE")
    prolific.start(status="AWAITING REVIEW", code=lab.study.codes.get(ending="no_consent").code)
    lab.sync()
    for submission, action, words in expected:
        assert lab.advice(submission).action == action and words in lab.advice(submission).reason
    assert "nobody consented here" in lab.get("review", show="look").text
    assert "They declined" in lab.get("review", show="request_return").text


def test_one_failure_allows_rejection_only_in_a_short_study(owner, prolific, settings):
    lab = Lab(owner, small_protocol(minutes=4), prolific).launch()
    careless = lab.person(wrong=["first"])
    assert lab.advice(careless).action == "reject"
    settings.RECRUITER_RULES = '{"short_study_minutes": 3}'
    assert lab.advice(careless).action == "approve"


def test_nothing_is_sent_without_confirmation_a_ground_and_a_long_enough_message(lab, prolific):
    good, careless = lab.person(wrong=["first"]), lab.person(wrong=["first", "second"])
    lab.sync()
    lab.post("review", "", all="reject")
    assert "no ground" in lab.decide("reject", rows=f"p{good.participant.pk}").text
    assert "100 to 2,000 characters" in lab.decide("reject", message="No.").text
    lab.work()
    assert not prolific.calls("POST .*submissions")
    lab.decide("reject")
    assert "already on its way" in lab.post("review", "approve", rows=f"p{careless.participant.pk}", confirmed=1).text
    assert lab.work() == "" and (good.status, careless.status) == ("AWAITING REVIEW", "REJECTED")
    assert lab.study.participants.with_status().get(pk=careless.participant.pk).status == "rejected"


def test_a_refusal_stops_nobody_else_and_an_outage_puts_people_back_in_the_queue(lab, prolific):
    gone, careless, good = *(lab.person(wrong=["first", "second"]) for _ in range(2)), lab.person()
    lab.sync()
    gone.status = "RETURNED"
    lab.decide("reject")
    assert "1 of 2 were not accepted" in lab.work() and careless.status == "REJECTED"
    assert gone.id not in repr(list(Job.objects.values()))
    prolific.fail("bulk-approve", 502, times=6)
    lab.decide("approve")
    assert "may have happened" in lab.work() and lab.advice(good).action == "wait"
    lab.study.submissions.update(decided_at=F("decided_at") - review.IN_TRANSIT)
    assert lab.advice(good).action == "approve"
    prolific.fail("bulk-approve", 400)
    lab.decide("approve")
    assert "Insufficient funds" in lab.work() and lab.advice(good).action == "approve"


def test_a_cancelled_decision_can_be_made_again_and_a_sent_one_is_acknowledged(lab):
    person = lab.person()
    lab.sync()
    assert ">Speeding<" in lab.get("review").text
    assert "Tick at least one submission first" in lab.post("review", "approve").text
    jobs.cancel(lab.decide("approve").context["job"])
    assert "reached Prolific" not in lab.get("review").text and lab.advice(person).action == "approve"
    lab.decide("approve")
    assert lab.work() == "" and person.status == "APPROVED"
    assert "decision on 1 submission reached Prolific" in lab.get("review").text


@pytest.mark.parametrize("page", ["", "review", "payment", "debriefs"])
def test_the_pages_need_an_owner_and_show_no_ids_unasked(lab, outsider, page):
    people = [lab.person(), lab.person("RETURNED", until="first")]
    lab.sync()
    text = lab.get(page).text
    assert not any(each.person in text or each.id in text for each in people)
    assert lab.post(page, "nonsense").status_code == 200
    lab.study.memberships.create(user=outsider, role="editor")
    lab.client.force_login(outsider, "django.contrib.auth.backends.ModelBackend")
    assert lab.get(page).status_code == lab.post(page, "ids").status_code == 403


def test_a_debrief_is_sent_once_and_whoever_then_finishes_is_excluded(lab, prolific):
    leaver = lab.person("TIMED-OUT", until="first")
    lab.person(), lab.person("ACTIVE", until="first"), lab.person("RETURNED", until="debrief")
    lab.sync()
    keys = lab.get("debriefs").context["keys"]
    prolific.fail("POST .*messages", 400)
    for _ in range(3):
        lab.post("debriefs", "send", people=keys)
        lab.work()
    (message,) = prolific.messages
    assert message["recipient_id"] == leaver.person
    assert message["body"].endswith("\n\nThere was no contest.\n\nSorry & thanks.")
    assert take(leaver.participant).exclusion_reason == "debriefed_early"


def test_a_return_is_asked_for_with_a_short_reason_and_once(lab, prolific):
    person = lab.person(until="first")
    lab.sync()
    ask = {"rows": f"p{person.participant.pk}", "confirmed": "yes"}
    assert "5 to 100 characters" in lab.post("review", "request_return", message="Dear you. " * 11, **ask).text
    ask["message"] = lab.post("review", "request_return", rows=ask["rows"]).context["message"]
    prolific.fail("request-return", 502, after_acting=True)
    prolific.fail("GET .*submissions", 502, times=3)
    lab.post("review", "request_return", **ask)
    assert "may have happened" in lab.work()
    assert "already on its way" in lab.post("review", "request_return", **ask).text
    assert lab.sync() == "" and "may have happened" not in lab.get("review").text
    lab.study.submissions.update(decided_at=None)
    assert "asked already" in lab.post("review", "request_return", **ask).text
    assert (person.return_requests, person.return_reasons) == (1, ["Did not finish the study"])


def test_the_refusal_of_a_repeat_does_not_hide_that_the_first_try_may_have_worked(lab, prolific):
    careless = lab.person(wrong=["first", "second"])
    lab.sync()
    prolific.fail("transition", 502, after_acting=True)
    prolific.fail("transition", 400)
    lab.decide("reject")
    assert "may have happened" in lab.work() and careless.status == "REJECTED"

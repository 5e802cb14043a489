from collections import Counter
from decimal import Decimal

import pytest
from django.db.models import Sum

from experiments.models import Participant
from experiments.participation.simulation import simulate
from experiments.protocol.loader import as_document, built_in, validate
from tests.experiments.recruiting.lab import Lab, attention, take
from tests.experiments.recruiting.stand_in import TOKEN
from tests.taking_part import start_preview

pytestmark = pytest.mark.sqlite  # Slow, and test_paying.py runs the locks on both databases.


def test_250_people_go_from_draft_to_approved_and_paid_to_the_cent(owner, prolific):
    document = as_document(built_in("mock-trial-1"))
    document["flow"].insert(1, attention("attentive"))
    document["incentives"]["prize"]["amount"] = "1.15"  # As a float, times 100, this rounds down.
    lab = Lab(owner, validate(document), prolific, places=250)
    study, prolific.busy_every = lab.study, 7

    lab.post("", "token", token=TOKEN, currency="USD")
    lab.post("", "draft", description="Read about a court case.", places=200)
    (remote,) = prolific.studies.values()
    assert (remote["reward"], remote["estimated_completion_time"]) == (140, 7)
    assert remote["external_study_url"].startswith("http://localhost/s/trial/?PROLIFIC_PID={{%PROLIFIC_PID%}}&")
    actions = {code["code"]: code["actions"][0]["action"] for code in remote["completion_codes"]}
    assert [actions[study.codes.get(ending=name).code] for name in ("withdrawn", "failed_comprehension")] == [
        "MANUALLY_REVIEW",
        "REQUEST_RETURN",
    ]
    assert "Open it first" in lab.post("", "publish", rewards="280.00").text and remote["status"] == "UNPUBLISHED"
    lab.open().post("", "publish", rewards="280.00")
    lab.post("", "places", total=250)
    assert (remote["status"], remote["total_available_places"]) == ("ACTIVE", 250)

    earners = [lab.person() for _ in range(205)]
    earners += [lab.person(wrong=["attentive"]) for _ in range(6)] + [
        lab.person(wrong=["role_check"]) for _ in range(6)
    ]
    earners += [lab.person(wrong=["debrief"]) for _ in range(4)]
    earners += [late := lab.person("TIMED-OUT", until="feeling"), lab.person("RETURNED", until="no_trial")]
    leavers = [lab.person(status, until="feeling") for status in ["RETURNED"] * 12 + ["TIMED-OUT"] * 8]
    confused = [lab.person(wrong=["case_check"]) for _ in range(7)]
    assert len(prolific.submissions) == 250
    own_preview = take(lab.enrol("e" * 24, "0x1y2z3a4b5c"))
    take(start_preview(study, next(iter(study.protocol.cells))))
    simulate(study, 4, seed=1)
    Participant.objects.filter(pk=study.participants.filter(kind="simulated")[0].pk).update(kind="imported")

    assert lab.sync() == ""
    statuses = Counter(study.participants.filter(kind="live").with_status().values_list("status", flat=True))
    assert statuses == {"finished": 218, "withdrawn": 4, "screened_out": 7, "returned": 13, "timed_out": 9}
    take(late.participant)
    assert study.participants.included().filter(pk=late.participant.pk).exists()
    assert "timed out on Prolific" in lab.advice(late).reason

    lab.decide("approve")
    lab.decide("request_return")
    assert lab.work() == "" and [each.return_requests for each in confused] == [1] * 7
    for each in confused:
        each.status = "RETURNED"
    late.status = "APPROVED"
    assert lab.pay() == ""
    assert Counter(each.status for each in prolific.submissions.values()) == {
        "APPROVED": 222,
        "RETURNED": 20,
        "TIMED-OUT": 8,
    }
    assert {name for name, _, count in lab.get("review").context["groups"] if count} == {"done"}

    assert lab.paid() == prolific.paid() == {each.person: 115 for each in earners}
    assert study.payouts.aggregate(total=Sum("total"))["total"] == Decimal("256.45") and prolific.calls("/pay/") == 2
    bill = lab.get("payment").context["bill"]
    assert not bill.debts and [debt.participant for debt in bill.held] == [own_preview.pk]

    lab.post("debriefs", "send", people=lab.get("debriefs").context["keys"])
    assert lab.work() == ""
    assert sorted(each["recipient_id"] for each in prolific.messages) == sorted(
        s.person for s in [*leavers, earners[-1]]
    )
    assert "No trial takes place for anyone." in prolific.messages[0]["body"]

"""Copy and paste on Prolific, CloudResearch Connect, and open links."""

import pytest
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.exports.selection import Selection
from experiments.exports.tables import build_table
from experiments.models import Demographics, Identity, Participant, Payout
from experiments.studies import deletion, lifecycle
from tests.experiments.recruiting.lab import Lab, database, small_protocol, take
from tests.taking_part import Person

ADA, BEN, CY = ("a" * 24, "1" * 24), ("b" * 24, "2" * 24), ("c" * 24, "3" * 24)
EXPORT = f"""Submission id,Participant id,Status,Started at,Completion code,IP address,Origin,Age,Student status
{ADA[1]},{ADA[0]},AWAITING REVIEW,2027-01-01T10:00:00.000000Z,NOCODE,unknown,203.0.113.9,34,DATA_EXPIRED
{BEN[1]},{BEN[0]},RETURNED,2027-01-01T10:01:00.000000Z,,unknown,203.0.113.8,CONSENT_REVOKED,CONSENT_REVOKED
{CY[1]},{CY[0]},TIMED-OUT,2027-01-01T10:02:00.000000Z,,unknown,203.0.113.7,51,Telltale
"""
RIGHT = {"first": "77", "second": "77"}


@pytest.fixture
def lab(owner):
    lab = Lab(owner, small_protocol()).open()
    take(lab.enrol(ADA[0], ""))
    lab.enrol(*BEN)
    return lab


def upload(lab, text=EXPORT):
    return lab.upload(text)


def shown(lab):
    return lab.study.audit_log.filter(action="recruiter.ids_shown").count()


def pay_by_hand(lab):
    lab.post("payment", "by_hand", **lab.bill())
    lines = lab.post("payment", "list", payout=Payout.objects.get().pk).context["lines"]
    lab.post("payment", "paid", payout=Payout.objects.get().pk)
    return lines


def test_without_a_token_everything_can_be_copied_and_each_look_is_audited(lab):
    text = lab.get().text
    assert "SESSION_ID={{%SESSION_ID%}}" in text and "Request a return" in text
    assert all(code.code in text for code in lab.study.codes.all())
    assert lab.post("review", "", all="approve").context["ids"] == ADA[0]
    assert ADA[0] in lab.post("review", "ids").text
    assert pay_by_hand(lab) == f"{ADA[0]},1.15" and lab.states() == {"paid": 1, "promised": 1}
    assert "nothing left to pay" in lab.post("payment", "list", payout=Payout.objects.get().pk).text
    lab.post("payment", "unpaid", payout=Payout.objects.get().pk)
    assert lab.states()["paid"] == 1
    lab.let_pass(60)
    keys = lab.get("debriefs").context["keys"]
    assert BEN[0] in lab.post("debriefs", "ids", people=keys).text and shown(lab) == 4
    assert lab.post("debriefs", "sent", people=keys).context["count"] == 0


@pytest.mark.parametrize("text", [EXPORT, "My export\n\n" + EXPORT.replace(",", ";").replace("TIMED-OUT", "Timed out")])
def test_the_export_sets_statuses_and_joins_demographics_without_addresses(lab, text):
    assert "Submissions read: 3. Matched to participants: 2." in upload(lab, text)
    table = build_table("participants", Selection(lab.study))
    ada, ben = (dict(zip([each.name for each in table.columns], row, strict=True)) for row in table.rows)
    assert {name: cell for name, cell in ada.items() if name.startswith("prolific")} == {"prolific.age": "34"}
    assert (ben["status"], ben["prolific.age"], ben["flags"]) == ("returned", None, "consent_revoked")
    assert not any(each in database() for each in ("203.0.113", "Telltale", CY[0]))


def test_an_older_export_undoes_no_approval(lab):
    upload(lab, EXPORT.replace("AWAITING REVIEW", "APPROVED"))
    upload(lab)
    assert lab.study.submissions.get(remote_id=ADA[1]).status == "approved"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (EXPORT.replace(ADA[1], "1.11111E+23"), "row 2, column “Submission id”: not an ID"),
        (EXPORT.replace("RETURNED", "GONE"), "“GONE” is no status"),
        (EXPORT.replace("Status,", "State,"), "no column “Status”"),
        (EXPORT.replace(ADA[0], "d" * 24).replace(BEN[0], "e" * 24), "Is it another study"),
        # Ben took the other study too, and returned it.
        (EXPORT.replace(ADA[0], "d" * 24).replace(BEN[1], "4" * 24), "Is it another study"),
    ],
)
def test_a_faulty_export_is_named_and_changes_nothing(lab, text, words):
    before = database()
    assert words in upload(lab, text) and database() == before


def test_erasure_and_id_removal_leave_nothing_and_a_new_upload_brings_nothing_back(lab):
    take(lab.enrol(*CY), wrong=["debrief"])
    upload(lab, EXPORT.replace("AWAITING REVIEW", "APPROVED"))
    assert "Telltale" not in database()
    pay_by_hand(lab)
    deletion.erase_person(lab.study, deletion.find_person(lab.study, ADA[0]))
    upload(lab)
    assert not any(each in database() for each in ADA) and not Demographics.objects.exclude(values={}).exists()
    Participant.objects.update(expires_at=timezone.now() - deletion.LATE_FINISH)
    lifecycle.move(lab.study, "close")
    with pytest.raises(CredenceError, match="left before the debrief: 1"):
        deletion.remove_recruiter_ids(lab.study)
    lab.post("debriefs", "sent", people=lab.get("debriefs").context["keys"])
    assert deletion.remove_recruiter_ids(lab.study) == 2
    upload(lab)
    assert not any(each in database() for each in (*ADA, *BEN, *CY))


def choose(owner, recruiter):
    lab = Lab(owner, small_protocol()).open()
    lab.client.post("/admin/studies/trial/settings/", {"form": "settings", "name": "Trial", "recruiter": recruiter})
    lab.study.refresh_from_db()
    for page in ("", "settings/", "recruit/"):
        assert " on Prolific" not in lab.client.get(f"/admin/studies/trial/{page}").text
    return lab


def test_connect_has_its_own_parameters_addresses_and_list(owner):
    lab, address, person_id = choose(owner, "connect"), "http://127.0.0.1:9/project/A1B2C3D4E5/complete", "AB12" * 8
    assert (
        "count them as complete" in lab.post("", "returns", **{"to-completed": address, "to-no_consent": address}).text
    )
    assert "valid URL" in lab.post("", "returns", **{"to-completed": "javascript:alert(1)"}).text
    lab.post("", "returns", **{"to-completed": address})
    link = f"/s/trial/?participantId={person_id.lower()}&assignmentId=X9&projectId=P1"
    assert "href" not in Person(link).answer(consent="no").html.partition("way-back")[2]
    person = Person(link).go_on(**RIGHT)
    assert f'href="{address}"' in person.html and Person(link).url == person.url and not person.row.excluded
    assert "What is your CloudResearch Connect ID?" in Person("/s/trial/").html
    assert lab.post("review", "", all="approve").context["ids"] == person_id
    assert pay_by_hand(lab).startswith(f"{person_id},1.15,")
    lab.client.post("/admin/studies/trial/settings/", {"form": "settings", "name": "Trial", "recruiter": "link"})
    lab.study.refresh_from_db()
    assert lab.study.recruiter == "connect"


def test_a_closed_study_stops_asking_for_review_once_its_ids_are_gone(owner):
    lab = choose(owner, "connect")
    Person("/s/trial/?participantId=ABCD1234&assignmentId=1").go_on(**RIGHT)
    pay_by_hand(lab)
    lifecycle.move(lab.study, "close")
    steps = ("Review the submissions", "Remove the recruiter IDs")
    assert all(step in lab.client.get("/admin/studies/trial/").text for step in steps)
    deletion.remove_recruiter_ids(lab.study)
    assert not any(step in lab.client.get("/admin/studies/trial/").text for step in steps)


def test_an_open_link_stores_no_id_survives_a_double_click_and_resumes(owner):
    lab = choose(owner, "link")
    first, twin = Person(f"/s/trial/?PROLIFIC_PID={ADA[0]}"), Person("/s/trial/")
    form = first.form()
    assert first.send(form).url == twin.send(form).url and Participant.objects.count() == 1
    assert 'name="first"' in Person(first.answer().url).html
    assert Person("/s/trial/").answer().url != first.url and not Identity.objects.exists()
    assert first.go_on(**RIGHT).row.pseudonym in first.html and "go back to" not in first.html
    assert pay_by_hand(lab) == f"{first.row.pseudonym},1.15"
    lifecycle.move(lab.study, "close")
    assert "submission" not in Person("/s/trial/").html


def test_an_open_link_says_who_pays_the_reward_and_erasure_mentions_no_id(owner):
    lab = choose(owner, "link")
    lab.study.codes.update(return_url="https://lab.example.org/next")
    person = Person("/s/trial/").go_on(**RIGHT)
    pseudonym = person.row.pseudonym
    assert person.html.index(pseudonym) < person.html.index("https://lab.example.org/next")
    assert "Pay the reward of" in lab.get("payment").text
    question = lab.client.post("/admin/studies/trial/settings/privacy/", {"person": pseudonym}).text
    assert "Erase this person?" in question and "recruiter ID" not in question and "submission" not in question
    assert deletion.erase_person(lab.study, Participant.objects.all()).endswith("Their answers are gone.")


def test_a_list_that_a_colleague_discarded_cannot_be_marked_paid_and_its_people_come_with_a_warning(lab):
    lab.post("payment", "by_hand", **lab.bill())
    first = Payout.objects.get().pk
    lab.post("payment", "unpaid", payout=first)
    page = lab.post("payment", "paid", payout=first).text
    assert "Nothing was marked as paid" in page and "was in a list that was discarded" in page
    lab.post("payment", "by_hand", **lab.bill())
    second = Payout.objects.latest("pk").pk
    assert "was in a list that was discarded" in lab.post("payment", "list", payout=second).text
    lab.post("payment", "paid", payout=second)
    assert "Nothing was changed" in lab.post("payment", "unpaid", payout=second).text and lab.states()["paid"] == 1
    assert "Nothing was written off" in lab.post("payment", "write_off", participant=1).text


def test_a_request_to_return_can_be_noted_by_hand_and_outlasts_an_upload(lab):
    ada = f"p{Identity.objects.get(person_id=ADA[0]).pk}"
    assert "I have asked them" in lab.post("review", "request_return", rows=ada).text
    assert "Marked as asked to return: 1" in lab.post("review", "asked", rows=ada).text
    upload(lab)
    assert "Asked to return. Give" in lab.get("review", show="wait").text
    assert "already" in lab.post("review", "asked", rows=ada).text

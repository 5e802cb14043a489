from datetime import timedelta

import pytest
from django.utils import timezone

from experiments.models import Identity, Participant, Response
from experiments.participation import enrolment, rulings
from experiments.recruiting import Arrival
from experiments.studies import lifecycle
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol

pytestmark = pytest.mark.django_db

PERSON, SUBMISSION = "a1" * 12, "b2" * 12


@pytest.fixture
def small():
    return open_study(protocol())


def test_opening_the_link_creates_nobody(client, study):
    url = link(study)
    statuses = {method(url).status_code for method in (client.get, client.head) for _ in range(25)}
    assert statuses == {200}
    assert not Participant.objects.exists() and not Identity.objects.exists()


def test_consent_enrols_and_keeps_the_three_link_parameters(small):
    person = consenting(small, person=PERSON, submission=SUBMISSION)
    identity = person.row.identity
    assert (identity.person_id, identity.submission_id, identity.recruiter_study_id) == (PERSON, SUBMISSION, "5" * 24)
    assert person.row.responses.get().answers == {"consent": ["yes", "yes"]}
    assert not person.row.flags.exists() and not person.row.excluded


def test_declining_stores_nothing_and_gives_its_own_code(small):
    person = Person(link(small)).answer(consent="no")
    assert small.codes.get(ending="no_consent").code in person.html
    assert small.codes.get(ending="completed").code not in person.html
    assert "return your submission" in person.html
    assert not Participant.objects.exists() and not Response.objects.exists()


def test_consent_must_be_answered(small):
    person = Person(link(small)).answer(consent="")
    assert "Select one of the options" in person.html
    assert not Participant.objects.exists()


def test_consent_to_an_outdated_text_is_asked_again(small):
    person = Person(link(small))
    lifecycle.publish(small, protocol(consent={"text": "New risks."}))
    assert "New risks." in person.answer().html
    assert not Participant.objects.exists()
    assert person.answer().row.version.number == 2


@pytest.mark.parametrize("given", ["", "{{%PROLIFIC_PID%}}", "%7B%7B%25PROLIFIC_PID%25%7D%7D", "%00", "x" * 300])
def test_a_missing_or_unsubstituted_id_is_asked_for(small, given):
    person = Person(link(small, person=given, submission=SUBMISSION))
    assert "What is your Prolific ID?" in person.html
    assert person.answer(consent="yes") and not Participant.objects.exists()

    person.open(f"/s/small/?SESSION_ID={SUBMISSION}&typed_id=me")
    assert "24 letters and digits" in person.html and 'value="me"' in person.html
    person.open(f"/s/small/?SESSION_ID={SUBMISSION}&typed_id=+{PERSON.upper()}@email.prolific.com").answer()
    assert (person.row.identity.person_id, person.row.identity.submission_id) == (PERSON, SUBMISSION)


def test_reopening_the_link_elsewhere_resumes_the_same_page(study):
    first = consenting(study).go_on(1 + 10 * 3)
    assert "Event 11 of 20" in first.html
    second = Person(first.link)
    assert second.html == first.html
    assert len(second.row.values["risk_after"]) == 10
    assert Participant.objects.count() == 1


def test_coming_back_after_the_end_shows_the_same_code(small):
    first = consenting(small).go_on()
    assert small.codes.get(ending="completed").code in first.html
    assert Person(first.link).html == first.html


@pytest.mark.parametrize("submission", ["", "c3" * 12, "preview12345", "{{%SESSION_ID%}}"])
@pytest.mark.parametrize("original", [SUBMISSION, ""])
def test_a_known_person_id_alone_opens_nobodys_run(small, original, submission):
    token = consenting(small, person=PERSON, submission=original).row.token
    other = Person(link(small, person=PERSON, submission=submission))
    assert "already taken part" in other.html
    other.send({"consent": "yes"})
    assert "already taken part" in other.html
    assert token not in other.url + "".join(other.pages)
    assert Participant.objects.count() == 1


def test_a_missing_submission_id_is_flagged_and_survives_a_double_click(small):
    person = Person(link(small, submission=""))
    url, form = person.url, person.form()
    first = person.send(form).url
    person.url = url
    assert person.send(form).url == first
    assert [flag.name for flag in person.row.flags.all()] == ["missing_submission_id"]
    assert Participant.objects.included().count() == 0
    person.go_on()
    assert Participant.objects.included().count() == 1


def test_a_malformed_submission_gets_the_real_ending_but_a_reversible_exclusion(small, owner):
    person = consenting(small, person=PERSON, submission="0k3xq7w1m9zt").go_on()
    assert small.codes.get(ending="completed").code in person.html
    assert person.row.exclusion_reason == "malformed_submission_id"
    assert not Participant.objects.included().exists()
    rulings.rule(person.row, enrolment.MALFORMED_SUBMISSION, excluded=False, reason="A real person", by=owner)
    assert Participant.objects.included().get() == person.row
    assert person.row.rulings.count() == 2


def test_the_recruiters_preview_can_be_repeated(small):
    runs = [consenting(small, person=PERSON, submission=each) for each in ("preview1", "preview2", SUBMISSION)]
    assert len({each.url for each in runs}) == 3
    assert [flag.name for flag in runs[2].row.flags.all()] == ["seen_before"]


@pytest.mark.parametrize(("action", "words"), [("pause", "is paused"), ("close", "has closed")])
def test_pausing_and_closing_stop_only_newcomers(small, action, words):
    inside, reading = consenting(small), Person(link(small))
    lifecycle.move(small, action)
    assert words in Person(link(small)).html
    assert words in reading.answer().html
    assert Person(inside.link).go_on().row.status == "finished"


def test_a_draft_shows_nothing_of_itself():
    draft = lifecycle.create_study(protocol(), "draft")
    person = Person(link(draft))
    assert "open yet" in person.html and "A study" not in person.html
    assert "open yet" in person.send({"consent": "no"}).html


def test_a_timed_out_place_is_refilled_and_the_late_finisher_is_kept():
    study = open_study(protocol(), places=1)
    slow = consenting(study)
    assert slow.row.expires_at - slow.row.started_at == timedelta(minutes=2 + 2 * 5 + 2 * 5**0.5)
    assert "is full" in Person(link(study)).html
    Participant.objects.update(expires_at=timezone.now())
    assert slow.row.status == "timed_out"
    consenting(study).go_on()
    slow.go_on()
    assert Participant.objects.included().count() == 2


def test_a_participant_finishes_the_version_that_they_began(small):
    person = consenting(small)
    lifecycle.publish(small, protocol(number_screen("other")))
    assert person.open(person.url).go_on().row.values == {"consent": "yes", "guess": 40}
    assert consenting(small).go_on().row.values == {"consent": "yes", "other": 40}


@pytest.mark.parametrize("url", ["/s/nothing/", f"/p/{'0' * 40}/", "/p/cut-short"])
def test_a_wrong_address_says_what_to_do(url):
    person = Person(url)
    assert person.response.status_code == 404 and "open the study again" in person.html


def test_a_newcomer_holds_the_studys_lock_for_few_queries(small, django_assert_max_num_queries):
    consenting(small)
    with django_assert_max_num_queries(9):  # Seven, inside a savepoint.
        enrolment.enrol(small, Arrival(PERSON, SUBMISSION), "visit", {"consent": ["yes"]})

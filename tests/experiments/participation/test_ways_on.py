"""No page is a dead end: Back, errors, refusals, endings and deletion."""

import re

import pytest
from django.conf import settings
from django.test import Client

from experiments.models import Participant
from experiments.participation.erasure import erase
from experiments.protocol.loader import parse_protocol
from experiments.studies import lifecycle
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol

pytestmark = pytest.mark.django_db
ADA = "ada0" * 6
QUIZ = {"name": "sum", "type": "number", "label": "2 + 2?", "correct": 4}


@pytest.fixture
def small():
    flow = number_screen("a"), number_screen("b")
    return open_study(protocol(*flow, debrief={"text": "The truth."}, contact="Dr Ruiz, ruiz@uni.test"))


def test_every_post_ends_in_a_redirect(small):
    newcomer, inside = Person(link(small)), consenting(small)
    consent, own = newcomer.form(), inside.form()
    posts = [(newcomer.url, consent | each) for each in ({"consent": ""}, {"consent": "no"}, {"_version": "999"})]
    posts += [(inside.url, own | {"a": typed}) for typed in ("150", "", "15", "16")] + [(f"/p/{'0' * 40}/", own)]
    assert {Client().post(*each).status_code for each in posts} == {303}
    lifecycle.move(small, "pause")
    assert Client().post(newcomer.url, consent).status_code == 303


def test_an_error_page_survives_a_reload_until_the_screen_is_answered(small):
    person = consenting(small).answer(a="150\0", _rt="900")
    error_page = person.url
    assert 'value="150"' in person.open(error_page).html and person.form()["_rt"] == "900"
    assert "150" not in error_page and "Error:" in person.html
    person.answer(a="15").open(error_page)
    assert 'name="b"' in person.html and "Error:" not in person.html
    assert person.go_on().row.rejected_form is None


def test_erasure_takes_a_rejected_answer_too(small):
    person = consenting(small).answer(a="my secret")
    erase(person.row)
    assert person.row.rejected_form is None and "secret" not in person.open(person.url).html


@pytest.mark.parametrize(("again", "is_change"), [("150", False), ("", False), ("15.0", False), ("16", True)])
def test_only_another_valid_answer_counts_as_an_attempt_to_change_one(small, again, is_change):
    person = consenting(small)
    form = person.form(a="15")
    assert person.send(form).send(form | {"a": again}).row.incidents.exists() == is_change


@pytest.mark.parametrize("query", [f"typed_id={ADA}", f"PROLIFIC_PID={ADA}"])
def test_without_a_submission_id_the_consent_pages_address_resumes_the_run(small, query):
    person = Person(f"/s/small/?{query}")
    consent_page = person.answer(consent="").url
    assert person.answer().url == Person(consent_page).url
    assert "already taken part" in Person(f"/s/small/?{query}").html
    assert "Do you agree" in Person(consent_page.replace(ADA, "b" * 24)).html


def test_people_who_share_an_open_links_address_get_runs_of_their_own():
    open_study(protocol(), recruiter="link")
    assert len({Person(f"/s/small/?_visit={'a' * 32}").answer().url for _ in range(2)}) == 2


def test_declining_in_a_second_tab_says_that_the_first_consent_stands(small):
    second = Person(consent_page := link(small))
    Person(consent_page).answer()
    assert "already agreed" in second.answer(consent="no").html and "ask Dr Ruiz" in second.html


def test_a_second_open_debrief_can_still_delete(small):
    person = consenting(small).go_on(until="keep_data")
    form = person.form()
    assert "have been saved" in person.send(form).html
    for choice in ("no", "yes"):
        person.send(form | {"keep_data": choice})
        assert "have been deleted" in person.html and "saved" not in person.html
        assert (person.row.status, person.row.values, person.row.responses.count()) == ("withdrawn", {}, 0)
    assert small.codes.get(ending="completed").code in person.html


@pytest.mark.parametrize(("guess", "status"), [("40", "withdrawn"), ("1", "screened_out")])
def test_every_ending_names_the_contact_and_offers_deletion(guess, status):
    screen = number_screen("guess", end_if=[{"when": "guess < 5", "ending": "low"}])
    endings = {"low": {"title": "Sorry", "action": "request_return"}}
    person = consenting(open_study(protocol(screen, endings=endings, contact="Dr Ruiz"))).answer(guess=guess)
    assert "contact Dr Ruiz." in person.html and 'href="?delete"' in person.html
    person.open(person.url + "?delete").send({})
    assert "have been deleted" in person.html and "?delete" not in person.html
    assert ("be paid" in person.html) == (status == "withdrawn")
    assert (person.row.status, person.row.responses.count()) == (status, 0)


@pytest.mark.parametrize(("why", "words"), [("fill", "is full"), ("pause", "is paused"), ("close", "has closed")])
def test_someone_turned_away_is_led_back_and_not_asked_for_an_id(small, why, words):
    inside = consenting(small, person=ADA, submission="b2" * 12)
    type(small).objects.update(places=1) if why == "fill" else lifecycle.move(small, why)
    for url in (link(small), link(small, person=""), "/s/small/"):
        page = Person(url).html
        assert words in page and f'href="{settings.PROLIFIC_APP_URL}"' in page and "Dr Ruiz" in page
    url = link(small, person="", submission="b2" * 12)
    assert "What is your Prolific ID?" in Person(url).html
    assert Person(f"{url}&typed_id={ADA}").url == inside.url


@pytest.mark.parametrize(
    ("check", "end_if", "warning"),
    [
        ({"tries": 3, "ending": "out"}, [], "the study will end"),
        ({"tries": 1, "ending": "out"}, [], "the study will end"),
        ({"tries": 2}, [{"when": "failed.quiz > 0", "ending": "out"}], "the study may end"),
        ({"tries": 2}, [], None),
        ({"kind": "attention", "ending": "out"}, [], None),
    ],
)
def test_only_the_last_try_says_that_a_miss_ends_the_study_and_a_blank_answer_keeps_that(check, end_if, warning):
    screen = {"screen": "quiz", "questions": [QUIZ], "check": {"kind": "comprehension"} | check, "end_if": end_if}
    person = consenting(open_study(protocol(screen, endings={"out": {"title": "Sorry"}})))
    for _ in range(check.get("tries", 1) - 1):
        assert not re.search(r"study \w+ end", person.html)
        person.answer(sum="5")
    for page in (person.html, person.answer(sum="").html):
        assert re.findall(r"the study \w+ end", page) == ([warning] if warning else [])


def test_the_way_back_comes_before_the_debrief_on_an_early_ending():
    screen = number_screen("guess", end_if=[{"when": "guess > 5", "ending": "out"}])
    endings = {"out": {"title": "Sorry", "action": "request_return", "debrief": True}}
    page = consenting(open_study(protocol(screen, endings=endings, debrief={"text": "The truth."}))).answer().html
    assert page.index("#debrief") < page.index("return your submission") < page.index("The truth.")


@pytest.mark.parametrize(("age", "status"), [("17", "screened_out"), ("18", "finished"), ("", "finished")])
def test_the_shared_age_question_screens_out_a_minor_in_any_protocol(age, status):
    source = "{format: 1, title: T, minutes: 2, consent: {text: Hello.}, flow: [{use: common.demographics}]}"
    person = consenting(open_study(parse_protocol(source))).go_on(age=age)
    assert person.row.status == status and Participant.objects.included().exists() == (status == "finished")


def test_browsers_are_asked_not_to_translate_any_page(small):
    for page in consenting(small).go_on().pages:
        assert '<html lang="en" translate="no">' in page and '<meta name="google" content="notranslate">' in page


def test_what_is_recorded_never_falls_under_another_heading(study):
    assert (
        "how long each page takes" in Person(link(study)).html.partition("<h2>What we record</h2>")[2].split("<h2")[0]
    )
    own = open_study(protocol(consent={"text": "## Your rights\n\nYou may stop."}))
    assert re.search(r"You may stop.</p>\s*<hr />\s*<p>To check", Person(link(own)).html)

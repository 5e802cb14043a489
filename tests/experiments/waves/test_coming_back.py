from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from experiments.accounts import teams
from experiments.errors import CredenceError
from experiments.models import Identity, Participant, Response
from experiments.participation import rulings
from experiments.studies import deletion, lifecycle, waves
from tests.browsing import PHONE, lift_cover
from tests.taking_part import Person, consenting, link, number_screen, protocol
from tests.waves import FACTORS, finish, first_wave, later_protocol, next_wave, wide

REFUSED = "You can’t take this study"


def test_a_finisher_keeps_pseudonym_and_condition_and_is_shown_their_answers(first, owner):
    second = next_wave(first, owner, later_protocol(factors=FACTORS | {"cue": ["on", "off"]}))
    people = [finish(first, guess=str(10 + n), pet="b", why="<b>*so*</b>") for n in range(4)]
    for n, (person, before) in enumerate(people):
        back = consenting(second, person=person)
        assert f"You said {10 + n} and chose A dog: &lt;b&gt;*so*&lt;/b&gt;." in back.html
        assert (back.row.pseudonym, back.row.factors["frame"]) == (before.pseudonym, before.factors["frame"])
    assert len(set(second.participants.values_list("cell", flat=True))) == 4


def test_strangers_leavers_and_the_excluded_are_turned_away_even_if_they_post(first, second):
    consenting(first, person="a" * 24)
    excluded, row = finish(first)
    rulings.rule(row, "manual", excluded=True, reason="Careless")
    for person in ("a" * 24, "b" * 24, excluded):
        visitor = Person(link(second, person))
        assert REFUSED in visitor.html and REFUSED in visitor.send({"consent": "yes"}).html
    assert not second.participants.exists()


def test_the_early_are_told_when_to_come_back(first, owner):
    second = next_wave(first, owner, delay=timedelta(days=7))
    person, _ = finish(first)
    visitor = Person(link(second, person))
    assert "Please come back in 7 days" in visitor.send({"consent": "yes"}).html
    first.participants.update(ended_at=timezone.now() - timedelta(days=7))
    assert "You said 40" in visitor.open(visitor.link).answer().html


def test_a_second_press_or_submission_makes_no_second_run(first, second):
    person, _ = finish(first)
    visitor = Person(link(second, person))
    form, url = visitor.form(), visitor.url
    own = visitor.send(form).url
    visitor.url = url
    assert visitor.send(form).url == own and visitor.open(visitor.link).url == own
    assert "already" in Person(link(second, person)).html and second.participants.count() == 1


def test_a_page_turn_takes_no_more_queries_than_in_the_first_wave(first, second):
    def queries(visitor):
        with CaptureQueriesContext(connection) as captured:
            visitor.answer()
        return len(captured)

    earlier = consenting(first, person="a" * 24)
    usual = queries(earlier)
    earlier.go_on()
    assert queries(consenting(second, person="a" * 24)) == usual


def test_a_loop_meets_the_items_and_answers_of_the_earlier_wave(owner):
    materials = {"events": [{"event": name} for name in ("flood", "fire", "theft", "storm")]}
    loop = {"loop": "event", "over": "events"}
    first = lifecycle.create_study(
        protocol(loop | {"sample": 2, "flow": [number_screen("risk")]}, materials=materials), "first", by=owner
    )
    lifecycle.move(first, "open")
    screen = number_screen("risk", title="{{ event.event }} was {{ wave1.risk }}")
    second = next_wave(
        first, owner, protocol(loop | {"where": "wave1.risk != none", "flow": [screen]}, materials=materials)
    )
    drawn = consenting(first, person="a" * 24).answer(risk="11").answer(risk="22").row.orders["event"]
    back = consenting(second, person="a" * 24).go_on()
    assert f"{drawn[0]} was 11" in back.pages[1] and f"{drawn[1]} was 22" in back.pages[2]
    assert back.row.orders["event"] == drawn and wide(second)[0][f"wave1.risk.{drawn[1]}"] == 22


def test_waves_may_share_a_group(first, second, owner):
    teams.group(first, second, by=owner)
    assert finish(second, finish(first)[0])[1].status == "finished"


def test_an_open_link_knows_people_by_their_reference(owner):
    first = first_wave(owner, recruiter="link")
    next_wave(first, owner)
    reference = Person("/s/first/").answer().go_on(guess="17").row.pseudonym
    assert "What is your reference?" in Person("/s/second/").html
    assert "Error:" in Person("/s/second/?reference=%00").html and REFUSED in Person("/s/second/?reference=p1").html
    visitor = Person(f"/s/second/?reference=+{reference.upper()}.")
    consent_page = visitor.url
    assert "You said 17" in visitor.answer().html and "You said 17" in Person(consent_page).html
    assert "already started" in Person(f"/s/second/?reference={reference}").html


@pytest.fixture
def third(second, owner):
    return next_wave(second, owner, later_protocol("{{ wave1.why | default('') }}, then {{ wave2.again }}"), "third")


@pytest.fixture
def thrice(first, second, third):
    """Someone who finished two waves, and is on the third's first screen."""
    person, _ = finish(first, why="a secret")
    finish(second, person, again="61")
    return person, consenting(third, person=person)


def test_a_third_wave_has_both_earlier_ones(third, thrice):
    assert "a secret, then 61" in thrice[1].html
    (row,) = wide(third)
    assert (row["wave1.guess"], row["wave1.pet"], row["wave2.again"]) == (40, "a", 61)


@pytest.mark.parametrize("wave", ["first", "second", "third"])
def test_erasure_from_any_wave_reaches_every_copy(thrice, wave):
    study = lifecycle.find_study(wave)
    deletion.erase_person(study, deletion.find_person(study, thrice[0]))
    assert list(Participant.objects.values_list("erased", "values")) == [(True, {})] * 3
    assert not Response.objects.exists() and not Identity.objects.exists()
    assert "a secret" not in thrice[1].open(thrice[1].url).html + repr(wide(study))
    assert all(each.audit_log.filter(action="participant.erased", details__again=False) for each in study.other_waves())


def test_withdrawal_at_a_later_debrief_reaches_every_wave(thrice):
    thrice[1].go_on(keep_data="no")
    assert list(Participant.objects.values_list("progress", "values")) == [("withdrawn", {})] * 3


def test_withdrawal_from_the_first_waves_last_page_reaches_later_ones(first, thrice):
    page = Person(first.participants.get().get_absolute_url() + "?delete")
    assert "every part" in page.html
    page.send({})
    assert list(Participant.objects.values_list("values", flat=True)) == [{}] * 3


def test_an_exclusion_and_its_reversal_carry_forward(first, third, thrice, owner):
    rulings.rule(first.participants.get(), "manual", excluded=True, reason="A bot", by=owner)
    assert third.participants.get().exclusion_reason == "excluded_in_earlier_wave"
    rulings.rule(first.participants.get(), "manual", excluded=False, reason="Not a bot", by=owner)
    assert not Participant.objects.filter(excluded=True).exists()


def test_the_earlier_study_and_its_ids_stay_while_they_are_needed(first, second, owner):
    finish(second, finish(first)[0])
    lifecycle.move(first, "close")
    with pytest.raises(CredenceError, match="A later wave knows people again"):
        deletion.remove_recruiter_ids(first)
    with pytest.raises(CredenceError, match="A later wave follows"):
        deletion.delete_study(first, "first")
    with pytest.raises(CredenceError, match="Real people have taken"):
        waves.follow(second, None)
    lifecycle.move(second, "close")
    deletion.remove_recruiter_ids(first)
    assert wide(second)[0]["wave1.guess"] == 40
    with pytest.raises(CredenceError, match="IDs have been removed"):
        next_wave(first, owner, slug="late")
    for study in (lifecycle.find_study("late"), second, first):
        deletion.delete_study(study, study.slug)
    assert not Participant.objects.exists()


def test_chromium_completes_two_waves(browser, live_server, owner):
    first = first_wave(owner)
    second = next_wave(first, owner, delay=timedelta(hours=3))
    page = browser.new_page(**PHONE)

    def go_on(*choices, **typed):
        lift_cover(page)
        for label in choices:
            page.get_by_label(label).check()
        for name, text in typed.items():
            page.fill(f"[name={name}]", text)
        with page.expect_navigation():
            page.get_by_role("button").click()

    page.goto(live_server.url + link(first, "a" * 24))
    go_on("I consent to take part")
    go_on(guess="35")
    go_on("A dog", why="Walks")
    page.goto(live_server.url + link(second, "a" * 24))
    expect(page.get_by_role("heading")).to_have_text("Please come back in 3 hours")
    first.participants.update(ended_at=timezone.now() - timedelta(hours=3))
    page.reload()
    go_on("I consent to take part")
    expect(page.get_by_text("You said 35 and chose A dog: Walks.")).to_be_visible()
    go_on(again="50")
    go_on("Yes, keep my data")
    expect(page.get_by_text(second.codes.get(ending="completed").code)).to_be_visible()
    assert [(row["wave1.guess"], row["again"], row["included"]) for row in wide(second)] == [(35, 50, True)]

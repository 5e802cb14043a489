"""Timed screens: what the server enforces, and what Chromium shows."""

import csv
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from django.utils import timezone

from experiments.models import Participant
from experiments.participation.simulation import simulate
from experiments.protocol.errors import ProtocolError
from experiments.protocol.prelaunch import check
from tests.browsing import PHONE, lift_cover
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol

LIKED = {"name": "liked", "type": "choice", "label": "Did you like it?", "options": ["Yes", "No"]}
GUESS = {"name": "guess", "type": "number", "label": "How many?"}


def timed(*more, **timing):
    screen = {"screen": "trial", "title": "Your view", "questions": [LIKED, GUESS], **timing}
    return protocol(screen, number_screen("after"), *more)


@pytest.fixture
def wait(monkeypatch):
    """Moves the server's clock on."""
    now = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: now[0])
    return lambda seconds: now.append(now.pop() + timedelta(seconds=seconds))


def test_a_form_before_the_least_time_stores_nothing_and_keeps_what_was_typed(db, wait):
    person = consenting(open_study(timed(min_seconds=10)))
    wait(6)
    person.answer(guess="12")
    assert person.row.values == {"consent": "yes"} and 'value="12"' in person.html
    assert "<span>4</span>" in person.html and "Error" not in person.html
    wait(4)
    assert person.answer(guess="12").row.values["guess"] == 12


def test_a_reload_buys_neither_the_stimulus_nor_more_time(db, wait):
    person = consenting(open_study(timed(stimulus="Seven swans", stimulus_seconds=0.5, deadline_seconds=5)))
    assert "Seven swans" in person.html
    wait(3.5)
    person.open(person.url)
    assert "Seven swans" not in person.html and 'data-spent="3.0"' in person.html
    wait(4)
    values = person.answer(guess="12").row.values
    assert (values["liked"], values["guess"], values["trial_timed_out"], values["trial_reloads"]) == (
        None,
        None,
        "yes",
        1,
    )
    assert person.row.responses.get(screen="trial").answers["guess"] == [None, "12"]


@pytest.mark.parametrize(
    ("seconds", "sent", "stored"),
    [
        (4, {}, ("Yes", 40, "no")),
        (20, {"_ms": "4000"}, ("Yes", 40, "no")),  # Answered in time, on a slow connection.
        (60, {"_ms": "4000"}, (None, None, "yes")),
        (20, {"_ms": "20000"}, (None, None, "yes")),
        (5, {"_ms": "5002", "_timed_out": "yes"}, ("Yes", None, "yes")),  # The typing may have been cut short.
        (5, {"_ms": "x", "_timed_out": "yes", "liked": "", "guess": "many"}, (None, None, "yes")),
    ],
)
def test_what_counts_at_a_deadline(db, wait, seconds, sent, stored):
    person = consenting(open_study(timed(deadline_seconds=5)))
    wait(seconds)
    values = person.answer(**sent).row.values
    assert (values["liked"], values["guess"], values["trial_timed_out"]) == stored


def test_running_out_of_time_is_not_declining(db):
    screen = {"screen": "trial", "questions": [LIKED | {"prefer_not_to_say": True}], "deadline_seconds": 5}
    values = consenting(open_study(protocol(screen))).answer(liked="", _timed_out="yes").row.values
    assert (values["liked"], values["liked_declined"]) == (None, "no")


def test_only_a_study_that_needs_scripts_says_so_before_consent(db):
    assert "needs JavaScript" in Person(link(open_study(timed(deadline_seconds=5)))).html
    assert "needs JavaScript" not in Person(link(open_study(timed(min_seconds=5), "other"))).html


def test_the_check_knows_that_a_deadline_can_leave_no_answer():
    echo, slow = {"screen": "echo", "title": "You said {{ guess }}"}, {"screen": "slow", "title": "Be quicker"}
    assert "may be left blank" in check(timed(echo, deadline_seconds=5)).errors[0].message
    assert not check(timed(slow | {"when": "trial_timed_out == 'yes' or trial_ms > 4000"}, deadline_seconds=5)).errors


@pytest.mark.parametrize(
    "timing", [{"stimulus": "A"}, {"stimulus_seconds": 1}, {"min_seconds": 3, "deadline_seconds": 2}]
)
def test_timing_that_cannot_work_is_refused(timing):
    with pytest.raises(ProtocolError, match=r"need each other|can't be longer"):
        timed(**timing)


def test_the_times_are_simulated_and_exported(db, tmp_path):
    study = open_study(timed(stimulus="A", stimulus_seconds=0.5, min_seconds=1, deadline_seconds=3))
    simulate(study, 5, 1)
    call_command("export", "small", "--table=wide", "--data=simulated", "--out", str(path := tmp_path / "wide.csv"))
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert {(row["trial_stimulus_ms"], row["trial_timed_out"]) for row in rows} == {("500", "no")}
    assert all(1000 <= int(row["trial_ms"]) <= 3000 for row in rows)


def test_chromium_shows_the_stimulus_alone_and_moves_on_at_the_deadline(browser, live_server):
    study = open_study(timed(stimulus="Seven swans", stimulus_seconds=0.5, min_seconds=1, deadline_seconds=4))
    page = browser.new_context(**PHONE).new_page()
    page.add_init_script("""new MutationObserver(() => {
        const seen = (id) => document.getElementById(id)?.checkVisibility();
        if (seen("stimulus")) sessionStorage.alone = !seen("context");
    }).observe(document, {subtree: true, attributes: true})""")
    page.goto(live_server.url + link(study))
    lift_cover(page)
    page.check("[value=yes]")
    page.click("button")
    page.check("[value=No]")
    page.wait_for_selector("[name=after]")
    assert page.evaluate("sessionStorage.alone") == "true"
    values = Participant.objects.get().values
    assert (values["liked"], values["guess"], values["trial_timed_out"]) == ("No", None, "yes")
    assert values["trial_stimulus_ms"] >= 490 and values["trial_ms"] >= 4000

    page.goto(live_server.url + consenting(open_study(timed(min_seconds=60, deadline_seconds=90), "slow")).url)
    page.wait_for_selector("button[aria-disabled=true]")
    assert not Axe().run(page).response["violations"]

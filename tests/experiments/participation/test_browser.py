"""Participants' pages in Chromium."""

import csv
import re
from random import Random

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from django.db import OperationalError

from experiments.models import Participant
from experiments.participation import turns
from experiments.studies import lifecycle
from tests.browsing import PHONE, await_focus, lift_cover
from tests.taking_part import link, open_study, protocol, start_preview

NINE_POINTS = {"name": "mood", "type": "scale", "label": "Mood?", "max": 9, "labels": {1: "Bad", 9: "Good"}}
SLIDER = {"name": "guilt", "type": "slider", "label": "Guilt?", "unit": "%", "left": "Innocent", "right": "Guilty"}
OTHER_TYPES = [
    {"name": "pets", "type": "multiple_choice", "label": "Pets?", "options": ["Cat", "Dog"]},
    {"name": "why", "type": "text", "label": "Why?", "lines": 4},
    {"name": "town", "type": "text", "label": "Town?", "optional": True},
    {"name": "rate", "type": "matrix", "label": "Rate these", "rows": [{"name": "tea", "label": "Tea"}]},
]


def one_screen_each(*questions):
    return protocol(*({"screen": each["name"], "questions": [each]} for each in questions))


def press_enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")
    await_focus(page)


def tap_continue(page):
    with page.expect_navigation():
        page.tap("button")
    lift_cover(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def focused(page):
    return page.locator("input:focus").get_attribute("name")


def test_the_keyboard_alone_completes_the_study_and_the_export_holds_what_was_typed(
    browser, live_server, study, tmp_path
):
    page, rng, typed = browser.new_page(), Random(1), {}
    events = {row["text"]: event for event, row in study.protocol.items["event"].items()}
    page.goto(live_server.url + link(study))
    await_focus(page)
    press(page, "Tab", "Space")
    press_enter(page)
    press(page, "Tab")
    press_enter(page)
    for _ in range(60):
        value = rng.choice([str(rng.randint(0, 100)), f"{rng.randint(0, 99)}.5"])
        typed[focused(page), events[page.inner_text("h1")]] = value
        page.keyboard.type(value)
        press_enter(page)
    typed[focused(page), ""] = "77"
    page.keyboard.type("77")
    press_enter(page)
    for row in range(10):
        press(page, "Tab", "Space", *["ArrowDown"] * (row % 5))
        typed[focused(page), ""] = str(row % 5)
    press_enter(page)
    press(page, "Tab")
    typed[focused(page), ""] = "41"
    page.keyboard.type("41")
    press_enter(page)
    press(page, "Tab", "ArrowDown")
    typed[focused(page), ""] = "man"
    press_enter(page)
    press(page, "Tab", "Space")
    press_enter(page)
    assert page.inner_text(".code") == study.codes.get(ending="completed").code

    call_command("export", study.slug, table="answers", format="csv", out=str(tmp_path / "answers.csv"))
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["question"]]
    typed |= {("consent", ""): "yes", ("keep_data", ""): "yes"}
    assert len(rows) == len(typed) == 75
    assert {(row["question"], row["item"]): row["value"] for row in rows} == typed
    assert all(int(row["rt_ms"]) > 0 for row in rows)


def test_touch_completes_the_study_on_a_phone_without_scripts_or_cookies(browser, live_server, study):
    context = browser.new_context(java_script_enabled=False, **PHONE)
    page, requested = context.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"data:text/html,<a href='{live_server.url + link(study)}'>Start</a>")
    with page.expect_navigation():
        page.tap("a")
    while page.locator("form").count():
        for option in page.locator(".options label:first-child").all():
            option.tap()
        for field in page.locator("input[type=text]").all():
            field.fill("77")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        tap_continue(page)
    assert page.inner_text(".code") == study.codes.get(ending="completed").code
    assert Participant.objects.included().get().responses.filter(rt_ms=None).count() == 67
    assert not context.cookies() and all(url.startswith(live_server.url) for url in requested)


def test_the_first_page_is_light(browser, live_server, study):
    page, responses = browser.new_page(), []
    page.on("response", responses.append)
    page.goto(live_server.url + link(study))
    assert [each.status for each in responses] == [200] * 3
    assert sum(len(each.body()) for each in responses) < 15_000


def test_a_slider_is_unanswered_until_touched_and_a_tap_on_its_midpoint_counts(browser, live_server):
    study = open_study(one_screen_each(SLIDER, SLIDER | {"name": "again"}))
    page = browser.new_context(**PHONE).new_page()
    page.goto(live_server.url + link(study))
    page.tap("text=I consent")
    tap_continue(page)
    tap_continue(page)
    assert page.title().startswith("Error:")
    page.tap("[type=range]")
    tap_continue(page)
    press(page, "Tab", "Home", "ArrowRight", "Tab")
    press_enter(page)
    assert Participant.objects.get().values == {"consent": "yes", "guilt": 50, "again": 1}


def test_every_point_of_nine_is_reachable_by_touch_and_by_keyboard(browser, live_server):
    preview = start_preview(open_study(one_screen_each(NINE_POINTS)), "")
    turns.submit(preview.token, 0, 1, {"consent": ["yes"]})
    page = browser.new_context(**PHONE).new_page()
    page.goto(live_server.url + preview.get_absolute_url())
    await_focus(page)
    press(page, "Tab", "Tab")  # Past the preview's link.
    assert page.locator(":checked").count() == 0
    for point, key in enumerate(["Space", *["ArrowDown"] * 8], 1):
        page.keyboard.press(key)
        assert page.input_value(":checked") == str(point)
    for point, option in enumerate(page.locator(".options label").all(), 1):
        option.tap()
        assert page.input_value(":checked") == str(point) and option.bounding_box()["height"] >= 44


@pytest.mark.parametrize("device", [PHONE, {}], ids=["phone", "desktop"])
def test_axe_finds_no_violation_on_any_kind_of_page(browser, live_server, study, device, monkeypatch):
    # The page's own policy would refuse axe's script.
    page, seen = browser.new_context(bypass_csp=True, **device).new_page(), []

    def check(expected):
        assert re.search(expected, page.title())
        lift_cover(page)
        seen.extend((page.title(), each["id"]) for each in Axe().run(page).response["violations"])
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def visit(url, expected):
        page.goto(live_server.url + url)
        check(expected)

    def send(expected, *options):
        for option in options:
            page.click(f"text={option}")
        with page.expect_navigation():
            page.click("button")
        check(expected)

    visit("/s/risks/", "Prolific ID")
    send("Error: .*Prolific ID")
    visit("/p/wrong/", "find this page")
    visit(link(study), "Estimating")
    send("Error: Estimating")
    send("chosen not to", "I do not consent")
    visit(link(study, person="known"), "Estimating")
    send("How it works", "I consent")
    own_page = page.url.removeprefix(live_server.url)
    for step, expected in ((4, ""), (62, "77"), (63, "agree"), (65, "gender"), (66, "About this study")):
        Participant.objects.update(step=step)
        visit(own_page + "?final", expected)
    with monkeypatch.context() as patch:
        patch.setattr(turns, "submit", lambda *args: (_ for _ in ()).throw(OperationalError()))
        send("try again", "keep my data")
    page.click("button")
    page.wait_for_selector(".code")
    check("Thank you")
    visit(link(study, person="known"), "already taken part")
    type(study).objects.update(places=1)
    visit(link(study), "is full")
    for action, expected in (("pause", "is paused"), ("close", "has closed")):
        lifecycle.move(study, action)
        visit(link(study), expected)

    every_type = open_study(
        protocol({"screen": "all", "title": "All", "questions": [NINE_POINTS, SLIDER, *OTHER_TYPES]})
    )
    visit(start_preview(every_type, "").get_absolute_url(), "Before you start")
    send("All", "I consent")
    send("Error: All")
    assert seen == []

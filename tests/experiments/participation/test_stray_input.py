"""In a browser: taps, keys, swipes and Back that aren't meant as an answer give none."""

import pytest
from playwright.sync_api import expect

from experiments.models import Incident, Participant
from experiments.protocol.loader import library_parts
from tests.browsing import PHONE, await_focus, lift_cover
from tests.taking_part import consenting, link, number_screen, open_study, protocol

AFFECT = library_parts()["mock-trial.affect"] | {"name": "mood", "label": "How do you feel?"}
SLIDER = {"name": "guilt", "type": "slider", "label": "Guilt?"}
NEWS = {"screen": "news", "title": "You defend"}
LAST = {"screen": "last", "title": "Nearly done"}
TALL = {"name": "why", "type": "text", "label": "Why?", "lines": 20, "optional": True}


def asking(*questions, **more):
    return {"screen": "asking", "title": "Questions", "questions": list(questions)} | more


@pytest.fixture
def begin(browser, live_server):
    """The page of someone who has consented to these screens."""

    def begin(*screens, **device):
        page = browser.new_context(**device).new_page()
        page.goto(live_server.url + consenting(open_study(protocol(*screens))).url)
        await_focus(page)
        return page

    return begin


def rewind_cover(page, ms):
    """Holds a new page at that moment of its life, however slow the machine is."""
    page.evaluate(
        """(ms) => {
            document.body.replaceWith(document.body);  // Starts the cover again if it has already ended.
            const [cover] = document.getAnimations();
            cover.pause();
            cover.currentTime = ms;
            document.querySelector("[autofocus]")?.focus();
        }""",
        ms,
    )


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def go(page, press):
    with page.expect_navigation():
        press()


def screens_stored(page):
    page.wait_for_timeout(200)  # For a form that was wrongly sent to arrive.
    return list(Participant.objects.get().responses.order_by("step").values_list("screen", flat=True))[1:]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_second_tap_that_lands_on_the_next_page_does_nothing(begin, scripts):
    first = {"screen": "first", "title": "Ready?"}
    page = begin(first, NEWS, {"screen": "mood", "questions": [AFFECT]}, java_script_enabled=scripts, **PHONE)
    spot = middle(page.locator("button"))
    for title, stored in (("You defend", ["first"]), ("How do you feel?", ["first", "news"])):
        go(page, lambda: page.touchscreen.tap(*spot))
        rewind_cover(page, 400)
        page.touchscreen.tap(*spot)
        assert (screens_stored(page), page.title(), page.locator(":checked").count()) == (stored, title, 0)
        lift_cover(page)
    page.touchscreen.tap(*spot)  # Only the cover kept that spot from answering.
    expect(page.locator(":checked")).to_have_count(1)


def test_the_cover_lifts_by_itself(begin):
    page = begin(NEWS, LAST)
    page.reload()
    go(page, lambda: page.click("button"))
    assert screens_stored(page) == ["news"]


@pytest.mark.parametrize("scripts", [True, False])
def test_enter_and_space_skip_neither_a_text_nor_an_optional_question(begin, scripts):
    optional = {"name": "age", "type": "number", "label": "Age?", "optional": True}
    page = begin(number_screen("guess"), NEWS, asking(optional), LAST, java_script_enabled=scripts)
    page.keyboard.type("5")
    go(page, lambda: page.keyboard.press("Enter"))
    for stored in (["guess"], ["guess", "news"]):
        await_focus(page)
        for key in ("Enter", "Space"):
            page.keyboard.press(key)
        assert screens_stored(page) == stored
        go(page, lambda: page.click("button"))


def test_a_second_enter_brings_no_error_on_the_next_question(begin):
    page = begin(number_screen("a"), number_screen("b"))
    page.keyboard.type("5")
    go(page, lambda: page.keyboard.press("Enter"))
    rewind_cover(page, 400)
    page.keyboard.press("Enter")
    assert screens_stored(page) == ["a"] and not Incident.objects.exists()
    page.keyboard.type("6")  # A fast typist loses nothing.
    go(page, lambda: page.keyboard.press("Enter"))
    assert Participant.objects.get().values["b"] == 6


def test_keys_for_scrolling_scroll_both_before_and_after_a_click(begin):
    pets = {"name": "pets", "type": "multiple_choice", "label": "Pets?", "options": ["Cat", "Dog"]}
    page = begin(asking(AFFECT, pets, SLIDER, TALL))
    answers = "[...new FormData(document.forms[0])].filter(([name, value]) => value && name[0] != '_').join(' ')"
    for clicked in ("", "text=Neutral", "text=Cat", "[type=range]"):
        if clicked:
            page.click(clicked)
        before = page.evaluate(answers)
        for key in ("ArrowDown", "Space", "PageDown"):
            page.evaluate("scrollTo(0, 0)")
            page.keyboard.press(key)
            expect(page.locator("header")).not_to_be_in_viewport(ratio=1)
        assert page.evaluate(answers) == before
    assert before == "mood,5 pets,Cat guilt,50"


def test_a_swipe_down_a_slider_scrolls_and_one_along_it_answers(begin):
    page = begin(asking(SLIDER, TALL), **PHONE)
    device = page.context.new_cdp_session(page)

    def swipe(across, down):
        page.evaluate("scrollTo(0, 0)")
        x, y = middle(page.locator("[type=range]"))
        for part, kind in enumerate(["touchStart", *["touchMove"] * 10]):
            finger = {"x": x + 60 + across * part / 10, "y": y + down * part / 10}
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
        page.wait_for_timeout(150)  # A finger that rests first starts no fling.
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_timeout(100)
        return page.input_value("[name=guilt]")

    assert swipe(5, -100) == "" and page.evaluate("scrollY") > 0 and page.locator(".untouched").count() == 1
    assert swipe(-60, 3) == "50"
    assert swipe(5, -100) == "50" == page.input_value("[type=range]")


def test_every_point_of_a_scale_is_in_view_together(browser, live_server):
    scales = {
        "worded": AFFECT,
        "ends": {"type": "scale", "min": 0, "max": 20, "labels": {0: "Not at all", 20: "Completely"}},
        "eleven": {"type": "scale", "min": 0, "max": 10, "labels": {each: f"Level {each}" for each in range(11)}},
    }
    label = "Right now, how do you feel about the prospect of representing the plaintiff, the National Vigil League?"
    screens = [{"screen": name, "questions": [each | {"name": name, "label": label}]} for name, each in scales.items()]
    person, page = consenting(open_study(protocol(*screens, progress=False))), browser.new_page()
    for name in scales:
        page.goto(live_server.url + person.url)
        for width, height in ((1366, 650), (1024, 500), (740, 360), (360, 740), (360, 560)):
            page.set_viewport_size({"width": width, "height": height})
            box = page.locator(".scale").bounding_box()
            assert box["y"] + box["height"] <= height and box["x"] + box["width"] <= width, (name, width, height)
        person.answer()


@pytest.mark.parametrize("scripts", [True, False])
def test_back_and_reload_after_a_corrected_answer_show_the_current_screen(begin, scripts):
    page = begin(number_screen("a"), number_screen("b"), java_script_enabled=scripts)
    for typed in ("150", "15"):
        page.fill("[name=a]", typed)
        go(page, lambda: page.click("button"))
        lift_cover(page)
    for move in (page.go_back, page.reload):
        move()
        expect(page).to_have_title("Your b?")
    assert list(Incident.objects.values_list("code", flat=True)) == ["out_of_range"]


def consent(page):
    lift_cover(page)
    page.click("text=I consent")
    go(page, lambda: page.click("button"))
    expect(page).to_have_title("Your guess?")


def test_back_to_a_typed_id_leads_on_to_the_same_run(browser, live_server):
    page = browser.new_page()
    page.goto(live_server.url + link(open_study(protocol(), places=1), person="", submission=""))

    def type_id():
        page.fill("#typed_id", "a1" * 12)
        go(page, lambda: page.keyboard.press("Enter"))

    type_id()
    consent(page)
    page.go_back()
    expect(page).to_have_title("Your guess?")
    page.evaluate("setTimeout(() => history.back())")
    page.wait_for_url(lambda url: "/s/" in url and "_visit" in url)
    type_id()
    expect(page).to_have_title("Your guess?")
    assert Participant.objects.count() == 1


def test_back_on_an_open_link_starts_no_second_run(browser, live_server):
    page = browser.new_page()
    page.goto(f"{live_server.url}/s/{open_study(protocol(), recruiter='link').slug}/")
    consent(page)
    with page.expect_response(lambda response: "/p/" in response.url):
        page.evaluate("setTimeout(() => history.back())")
    expect(page).to_have_title("Your guess?")
    assert Participant.objects.count() == 1


def test_a_question_named_like_a_property_of_the_form_is_timed_and_counted(begin):
    names = ("elements", "action", "submit", "method", "length")
    page = begin(asking(*({"name": name, "type": "text", "label": name} for name in names)))
    for name in names:
        page.fill(f"[name={name}]", "Intent")
    go(page, lambda: page.click("button"))
    stored = Participant.objects.get().responses.get(screen="asking")
    assert stored.rt_ms > 0 and None not in (stored.pastes, stored.tab_leaves, stored.away_ms)

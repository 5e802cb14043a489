"""Studies in other languages, on a phone."""

from axe_playwright_python.sync_playwright import Axe

from experiments.models import Participant
from tests.browsing import PHONE, lift_cover
from tests.media import illustrated
from tests.taking_part import link, open_study, protocol

SCALE = {"name": "chance", "type": "scale", "label": "ما الاحتمال؟", "min": -3, "max": 3}
SCALE["labels"] = {-3: "منخفض", 3: "مرتفع"}
SLIDER = {"name": "guilt", "type": "slider", "label": "ما تقديرك؟", "unit": "%", "left": "بريء", "right": "مذنب"}
GRID = {"name": "rate", "type": "matrix", "label": "قيّم ما يلي", "rows": [{"name": "tea", "label": "الشاي"}], "max": 7}
SHARES = {"name": "shares", "type": "amounts", "label": "الأسعار"}
SHARES["rows"] = [{"name": "rise", "label": "سترتفع"}, {"name": "fall", "label": "ستنخفض"}]


def check(page):
    lift_cover(page)
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def go_on(page):
    with page.expect_navigation():
        page.tap("button[type=submit]")
    check(page)


def start(browser, live_server, design):
    # The page's own policy would refuse axe's script.
    page = browser.new_context(bypass_csp=True, **PHONE).new_page()
    page.goto(live_server.url + link(open_study(design)))
    check(page)
    page.tap("[value=yes]")
    go_on(page)
    return page


def test_an_arabic_study_runs_from_right_to_left(browser, live_server):
    screen = {"screen": "ask", "title": "أسئلة", "questions": [SCALE, SLIDER, GRID, SHARES]}
    words = {"title": "دراسة", "consent": {"text": "الأجر {{ study.reward }}."}, "contact": "+44 20 7946 0000"}
    page = start(browser, live_server, protocol(screen, language="ar", reward="2.40", **words))
    go_on(page)
    assert page.title() == "خطأ: أسئلة"

    def x(selector):
        return page.locator(selector).first.bounding_box()["x"]

    assert x("[name=chance][value='-3']") > x("[name=chance][value='3']")
    assert x("[name=tea][value='1']") > x("[name=tea][value='7']")
    assert x(".ends >> text=منخفض") > x(".ends >> text=مرتفع") and x("text=بريء") > x("text=مذنب")
    page.tap("[type=range]", position={"x": 5, "y": 20})
    assert page.input_value("[name=guilt]") == "100"
    page.fill("[name=guilt]", "٢٥")
    assert page.input_value("[type=range]") == "25"
    page.fill("[name=rise]", "٦٠٫٥")
    page.fill("[name=fall]", "39.5")
    assert page.inner_text(".total b") == "100"
    page.tap("[name=chance][value='-3']")
    page.tap("[name=tea][value='7']")
    go_on(page)
    assert page.title() == "شكرًا على مشاركتك"
    expected = {"consent": "yes", "chance": -3, "guilt": 25, "tea": 7, "rise": 60.5, "fall": 39.5}
    assert Participant.objects.get().values == expected


def test_a_german_study_with_a_picture(browser, live_server):
    slider = {"name": "age", "type": "slider", "label": "Wie alt wirkt die Person?", "step": 0.5, "max": 99.5}
    screen = {"screen": "look", "title": "Ein Bild", "text": "![Ein Gesicht](face.png)", "questions": [slider]}
    words = {"title": "Eine Studie", "consent": {"text": "Sie erhalten {{ study.reward }}."}}
    page = start(browser, live_server, illustrated(screen, language="de", reward="2.40", currency="EUR", **words))
    assert page.get_by_alt_text("Ein Gesicht").evaluate("async (image) => (await image.decode(), image.naturalWidth)")
    go_on(page)
    assert page.inner_text(".summary a") == "Geben Sie eine Zahl von 0 bis 99,5 ein"
    page.locator("[type=range]").press("End")
    assert page.input_value("[name=age]") == "99,5"
    go_on(page)
    assert page.title() == "Vielen Dank für Ihre Teilnahme" and Participant.objects.get().values["age"] == 99.5

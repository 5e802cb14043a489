import csv
import io
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from openpyxl import Workbook
from playwright.sync_api import expect

from experiments.models import Study
from experiments.participation.simulation import simulate


@pytest.fixture
def page(browser, live_server, panel):
    context = browser.new_context(base_url=live_server.url, viewport={"width": 1440, "height": 900})
    context.add_cookies(
        [{"name": name, "value": each.value, "url": live_server.url} for name, each in panel.cookies.items()]
    )
    return context.new_page()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fill(page, fields):
    for label, text in fields.items():
        page.get_by_role("textbox", name=label, exact=True).first.fill(text)


def create(page, start):
    page.goto("/admin/new/")
    fill(page, {"Name": "Thesis study", "Link name (optional)": "thesis"})
    page.get_by_role("radio", name=start).check()
    press(page, "Create study")


def launch(page):
    press(page, "Open study")
    page.get_by_label("I have read the warnings").check()
    press(page, "Publish changes and open")
    expect(page.get_by_role("button", name="Pause study")).to_be_visible()
    return Study.objects.get()


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def test_a_student_adapts_previews_and_launches_the_life_event_study(page, tmp_path):
    book = Workbook()
    book.active.append(["Event", "Valence", "Base rate"])
    for number in range(1, 13):
        book.active.append([f"My event {number}", "Positive" if number % 2 else "Negative", 7 * number])
    book.save(tmp_path / "events.xlsx")
    create(page, "life-events ·")

    follow(page, "Change the events")
    page.get_by_label("Spreadsheet").set_input_files(tmp_path / "events.xlsx")
    press(page, "Replace the rows")
    expect(page.get_by_role("heading", name="12 rows")).to_be_visible()

    follow(page, "Design")
    follow(page, "Consent")
    fill(
        page, {"Text": "Welcome to **my thesis study**. Write to {{ study.contact }}.", "Contact details": "a@uni.edu"}
    )
    expect(page.frame_locator("iframe").get_by_text("Welcome to my thesis study. Write to a@uni.edu.")).to_be_visible()
    press(page, "Save")

    follow(page, "Rating scale")
    fill(page, {"Question": "How is your health?", "Labels of the points": "1 = Poor\n5 = Excellent"})
    expect(page.frame_locator("iframe").get_by_text("Excellent")).to_be_visible()
    press(page, "Save")

    follow(page, "Preview")
    for order, first in [("own_first", "happen to you"), ("average_first", "happen to the average person")]:
        page.get_by_label("Cell").select_option(f"question_order={order}")
        page.get_by_label("Start at").select_option("instructions")
        press(page, "Start preview")
        press(page, "Start")
        expect(page.get_by_role("main")).to_contain_text(re.compile(f"1 of 12.*My event.*{first}", re.DOTALL))
        page.get_by_role("link", name="Back to the admin").click()

    study = launch(page)
    assert "my thesis study" in study.protocol.consent.text
    assert "health" in study.protocol.asked
    simulate(study, 12, seed=1)
    call_command("analyze", "thesis", "--data=simulated", "--quick", f"--out={tmp_path}/out")
    assert {row["event"] for row in rows_of(tmp_path / "out/trials.csv")} == {f"My event {n}" for n in range(1, 13)}
    assert rows_of(tmp_path / "out/estimates.csv")


def test_a_two_condition_vignette_study_is_built_through_forms_alone(page, tmp_path):
    create(page, "A blank study")
    follow(page, "Conditions")
    press(page, "Add a factor")
    fill(page, {"Name": "Framing", "Levels": "Gain\nLoss"})
    press(page, "Save")
    for level, words in [("gain", "200 of 600 people will be saved."), ("loss", "400 of 600 people will die.")]:
        follow(page, "screen of text")
        fill(page, {"Heading": "The programme", "Text": words})
        page.get_by_role("combobox", name="Show only if").select_option(label=f"framing is {level}")
        press(page, "Save")
    follow(page, "Single choice")
    fill(page, {"Question": "Your support for it?"})
    page.get_by_role("combobox", name="Type").select_option(label="Rating scale")
    fill(page, {"Labels of the points": "1 = None\n7 = Full", "Highest": "7"})
    press(page, "Save")

    study = launch(page)
    simulate(study, 20, seed=1, drop_out=0)
    for person in study.participants.all():
        seen = set(person.responses.values_list("screen", flat=True))
        assert seen & {"programme", "programme_2"} == {"programme" if "gain" in person.cell else "programme_2"}
    page.goto("/admin/studies/thesis/?data=simulated")
    follow(page, "Results")
    expect(page.get_by_role("main")).to_contain_text(re.compile("support.*gain.*loss", re.DOTALL | re.IGNORECASE))
    for table, wanted in [
        ("wide", "support"),
        ("participants", "framing"),
        ("answers", "value"),
        ("codebook", "table"),
    ]:
        call_command(
            "export", "thesis", f"--table={table}", "--format=csv", "--data=simulated", f"--out={tmp_path}/t.csv"
        )
        assert wanted in rows_of(tmp_path / "t.csv")[0]


def test_a_two_by_two_with_a_covariate_is_built_simulated_and_read_in_the_report(page):
    create(page, "A blank study")
    follow(page, "Conditions")
    for name, levels in [("frame", "gain\nloss"), ("source", "expert\nfriend")]:
        press(page, "Add a factor")
        page.get_by_role("textbox", name="Name", exact=True).last.fill(name)
        page.get_by_role("textbox", name="Levels", exact=True).last.fill(levels)
    press(page, "Save")
    follow(page, "Rating scale")
    fill(page, {"Question": "Your support?", "Highest": "7"})
    press(page, "Save")
    follow(page, "Number")
    fill(page, {"Question": "Your age?", "Lowest": "18"})
    press(page, "Save")

    follow(page, "Hypotheses")
    press(page, "Add a hypothesis")
    press(page, "Add an interaction")
    fill(page, {"What you expect": "Framing matters more from an expert"})
    page.get_by_label("Outcome").select_option("support")
    for group in ("Predictors", "What interacts"):
        for factor in ("frame", "source"):
            page.get_by_role("group", name=group).get_by_label(factor).check()
    page.get_by_role("group", name="Covariates").get_by_label("Your age?").check()
    press(page, "Save")
    follow(page, "Review and publish")
    expect(page.get_by_role("main")).to_contain_text(re.compile("Hypothesis “support”.*frame × source", re.DOTALL))
    page.get_by_role("button", name="Publish").click()

    follow(page, "Preview")
    follow(page, "Choose their effects")
    fill(page, {"frame (gain minus loss) × source (expert minus friend)": "1.2", "age (per SD)": "0.3"})
    page.get_by_text("More settings").click()
    fill(page, {"Seed": "1"})
    press(page, "Simulate and show the results")
    expect(page.get_by_role("main")).to_contain_text(
        re.compile(r"from an expert.*Supported\..*frame.*source.*t\(\d+\) = \d", re.DOTALL)
    )


def test_a_double_click_saves_once(page, study):
    page.goto("/admin/studies/risks/design/screen/?type=number")
    fill(page, {"Question": "How many?"})
    # Holding the page in place stands in for a slow server.
    page.evaluate("""() => {
        window.sent = 0;
        addEventListener("submit", (event) => { sent += !event.defaultPrevented; event.preventDefault(); });
    }""")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    assert page.evaluate("sent") == 1


def test_the_editor_is_accessible_and_fits_a_phone(page, study):
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ["", "screen/outlook/", "materials/events/"]:
        page.goto(f"/admin/studies/risks/design/{path}")
        results = Axe().run(page, options={"iframes": False})
        assert not results.violations_count, f"{path}: {results.generate_report()}"
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path

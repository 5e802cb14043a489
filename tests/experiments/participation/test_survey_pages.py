"""Survey questions from the page to the export, and back in through an import."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from experiments.authoring.drafts import working_protocol
from experiments.datasets.importing import plan_import, store
from experiments.exports.formats import FORMATS
from experiments.imports.column_map import ColumnMap
from experiments.models import Incident, Participant
from experiments.participation.simulation import simulate
from experiments.protocol.questions import DECLINED
from tests.browsing import PHONE, lift_cover
from tests.experiments.survey_questions import ALL, CHANCES, DAILY, INCOME, JOB, SMOKES, WORRIES, asking
from tests.forms import Forms
from tests.surveys import file, rows
from tests.taking_part import consenting, open_study

pytestmark = pytest.mark.django_db


def test_without_scripts_a_follow_up_comes_with_the_next_press():
    person = consenting(open_study(asking(SMOKES, DAILY)))
    assert "How many" not in person.html
    person.answer(smokes="yes")
    assert "How many" in person.html and "Error" not in person.html and not Incident.objects.exists()
    person.answer(smokes="no", daily="12")
    assert person.row.values == {"consent": "yes", "smokes": "no"}


def test_a_second_press_repeats_nothing_and_a_wrong_total_is_explained():
    person = consenting(open_study(asking(CHANCES, INCOME)))
    form = person.form(fall="", stay="60", rise="40", income=["", DECLINED])
    assert "yours add up to 105" in person.send(form | {"fall": "5"}).html
    assert "final" not in person.send(form).send(form).url
    assert person.row.responses.count() == 2


def test_exports_tell_declining_from_a_blank():
    study = open_study(asking(INCOME | {"optional": True}))
    for sent in (["", DECLINED], "", "7"):
        consenting(study).answer(income=sent).go_on()
    assert [(row["income"], row["income_declined"], row["skipped"]) for row in rows(study, "wide")] == [
        (None, "yes", None),
        (None, "no", "income"),
        (7, "no", None),
    ]
    assert [row["skipped"] for row in rows(study, "answers") if row["question"] == "income"] == [False, True, False]


def test_an_export_can_be_written_in_every_format_and_imported_again():
    study, second = open_study(asking(*ALL)), open_study(asking(*ALL), "second")
    simulate(study, 40, 1)
    assert all(file(study, "wide", format, data="simulated") for format in FORMATS)
    store(plan_import(second, file(study, "wide", data="simulated").replace(b"simulated,", b"live,"), "wide.csv"))
    before, after = ([person.values for person in each.participants.order_by("pk")] for each in (study, second))
    assert after == before and any(values["income_declined"] == "yes" for values in before)
    assert [row["column"] for row in rows(study, "codebook") if row["table"] == "wide" and row["free_text"]][-3:] == [
        "job_other",
        "news_other",
        "country_other",
    ]


def test_qualtrics_columns_are_imported():
    study = open_study(asking(JOB, INCOME, WORRIES, CHANCES, SMOKES, DAILY))
    download = b"""ResponseId,Q1,Q1_3_TEXT,income,Q2_1,Q2_2,Q2_3,Q3_1,Q3_2,Q3_3,smokes,daily
R_1,Something else,Pilot,99,3,1,2,20,,80,no,
R_2,Prefer not to say,,12,1,1,2,0,0,100,yes,4
"""
    columns = {"job": "Q1", "worries": "Q2_{number}", "chances": "Q3_{number}"}
    column_map = ColumnMap(columns=columns, recode={"income": {"99": "Prefer not to say"}})
    plan = plan_import(
        study,
        download,
        "survey.csv",
        column_map,
    )
    store(plan)
    first, second = (person.values for person in study.participants.order_by("pk"))
    assert first == {
        **{"job": "other", "job_other": "Pilot", "job_declined": "no", "income": None, "income_declined": "yes"},
        **{"fire": 3, "flood": 1, "theft": 2, "fall": 20, "stay": 0, "rise": 80, "smokes": "no"},
    }
    assert (second["job"], second["job_declined"], second["daily"]) == (None, "yes", 4)
    assert any("worries don't fit together" in note for note in plan.notes)


def test_the_design_form_keeps_every_key_and_a_rename_reaches_what_is_stored_beside(client, owner):
    rule = {"rule": "shy", "when": 'job_declined == "yes" or job_other == "spy"'}
    study = open_study(asking(*ALL, exclusions=[rule]), by=owner)
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    url = "/admin/studies/small/design/screen/survey/"
    assert client.post(url, Forms(client.get(url).text).last | {"questions.0.name": "work"}).status_code == 302
    edited = working_protocol(study)
    assert edited.frozen == study.protocol.frozen.replace('"job"', '"work"').replace("job_", "work_")
    printed = client.get("/admin/studies/small/preview/print/").text
    assert all(words in printed for words in ("Asked only if", "Prefer not to say", "add up to 100", "news_other"))


def test_on_a_phone(browser, live_server):
    page = browser.new_context(**PHONE).new_page()
    page.goto(live_server.url + consenting(open_study(asking(*ALL))).url)
    lift_cover(page)
    assert not page.locator("input:checked, option:checked:not([value=''])").count()
    expect(page.locator("[name=job_other]")).to_be_hidden()
    page.check("[name=job][value=other]")
    page.fill("[name=job_other]", "Pilot")
    page.check("[name=news][value=TV]")
    page.check("[name=news][value=none]")
    page.select_option("[name=country]", "other")
    page.fill("[name=country_other]", "Fiji")
    page.fill("[name=income][type=text]", "5")
    for name in ("income", "calm", "glad"):
        page.check(f"[name={name}][data-alone]")
    for name in ("car", "bike"):
        page.check(f"[name={name}][value=Fun]")
    for rank, name in zip("112", ("fire", "flood", "theft"), strict=True):
        page.select_option(f"[name={name}]", rank)
    page.fill("[name=fall]", "30")
    page.fill("[name=rise]", "70")
    expect(page.locator(".total")).to_have_text("Your total is 100 of 100.")
    page.check("[name=smokes][value=yes]")
    expect(page.locator(".slider")).to_be_visible()
    page.check("[name=smokes][value=no]")
    expect(page.locator(".slider")).to_be_hidden()
    page.check("[name=smokes][value=yes]")
    page.fill("[name=daily][type=text]", "8")
    page.click("button")
    expect(page.locator(".summary")).to_contain_text("more than one item has rank 1")
    lift_cover(page)
    assert not (results := Axe().run(page)).violations_count, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.select_option("[name=fire]", "3")
    page.click("button")
    expect(page.locator("h1")).to_have_text("Nearly done")
    stored = Participant.objects.get().values
    names = ("job_other", "news", "country_other", "income", "income_declined", "fire", "stay", "daily")
    assert [stored[name] for name in names] == ["Pilot", ["none"], "Fiji", None, "yes", 3, 0, 8]

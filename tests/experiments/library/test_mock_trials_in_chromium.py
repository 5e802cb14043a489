import csv
from random import Random

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command

from experiments.models import Participant
from experiments.protocol.loader import built_in
from tests.browsing import PHONE, await_focus
from tests.mock_trials import RIGHT
from tests.taking_part import link, open_study

FIELDS = """() => {
    const fields = {};
    for (const each of document.querySelectorAll("form [name]:not([type=hidden])"))
        (fields[each.name] ??= []).push(...(each.type == "radio" ? [each.value] : []));
    return Object.entries(fields);
}"""
# A kind of page that no other study has is checked with axe, known here by its first field.
NEW_KINDS = {"case_summary", "fact_1", "belief_before", "predicted_defense", "certainty_defense", "could_decline"}


def tab_to(page, selector):
    for _ in range(10):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab doesn't reach {selector}")


def by_keyboard(page, name, options, value):
    tab_to(page, f"[name={name}]")
    if options:
        for key in ["Space", *["ArrowDown"] * options.index(value)]:
            page.keyboard.press(key)
    else:
        page.keyboard.type(value)


def by_touch(page, name, options, value):
    if options:
        page.tap(f"label:has([name={name}][value='{value}'])")
    else:
        page.fill(f"[name={name}]", value)


def by_mouse(page, name, options, value):
    if options:
        page.check(f"[name={name}][value='{value}']")
    else:
        page.fill(f"[name={name}]", value)


def send(page, enter):
    with page.expect_navigation():
        if enter is by_keyboard:
            tab_to(page, "button")
            page.keyboard.press("Enter")
        else:
            (page.tap if enter is by_touch else page.click)("button")


def expected_row(typed, role):
    """The trial's measures, worked out from what was entered in it."""
    other = next(side for side in typed if side.startswith("predicted_") and side != f"predicted_{role}")
    row = {"predicted_affect": typed[f"predicted_{role}"], "predicted_affect_other": typed[other]}
    row |= {name: typed.get(name) for name in ("observed_affect", "belief_before", "belief_after")}
    if "prosecuting_guilty" in typed:
        row["certainty"] = (typed["certainty_prosecuting_guilty"] + typed["certainty_prosecuting_innocent"]) / 2
        row |= {"affect_if_valid": typed["prosecuting_guilty"], "affect_if_invalid": typed["prosecuting_innocent"]}
    if "could_decline" in typed:
        row["certainty"] = typed["certainty_defense"]
        row["free_choice"] = (typed["could_decline"] + 6 - typed["could_not_decline"]) / 2
    return row | {"ape": row["observed_affect"] - row["predicted_affect"]}


@pytest.mark.parametrize(("number", "enter"), [(1, by_mouse), (2, by_keyboard), (3, by_touch), (4, by_mouse)])
def test_chromium_completes_the_study_and_the_trials_table_holds_what_was_entered(
    browser, live_server, tmp_path, number, enter
):
    study, rng, trials, violations = open_study(built_in(f"mock-trial-{number}")), Random(number), [], []
    # The page's own policy would refuse axe's script.
    page = browser.new_context(**(PHONE | {"bypass_csp": True} if enter is by_touch else {})).new_page()
    page.goto(live_server.url + link(study))
    closing = {"suspicion": "Memory", "trial_expected": "doubted", "age": "41", "gender": "man", "keep_data": "yes"}
    fixed, role = RIGHT | closing | {"consent": "yes"}, None
    while page.locator("form").count():
        await_focus(page)
        fields = page.evaluate(FIELDS)
        if page.title().startswith(("You are the", "You represent the")):
            role = fixed["role_check"] = page.title().split()[3].replace("prosecuting", "prosecution")
        if enter is by_touch:
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            if fields and fields[0][0] in NEW_KINDS:
                violations += [(page.title(), each["id"]) for each in Axe().run(page).response["violations"]]
        for name, options in fields:
            value = fixed.get(name) or (rng.choice(options) if options else f"{rng.randint(0, 99)}.5")
            enter(page, name, options, value)
            if name == "case_summary":
                trials.append({})
            elif name not in fixed:
                trials[-1][name] = float(value)
        send(page, enter)
        assert not page.title().startswith("Error:")
    assert page.inner_text(".code") == study.codes.get(ending="completed").code and violations == []
    assert Participant.objects.included().get().bonuses.filter(state="owed", role=role).count() == len(trials)

    call_command("export", study.slug, table="trials", format="csv", out=str(tmp_path / "trials.csv"))
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["trial"], row["role"]) for row in rows] == [("1", role), ("2", role)][: 2 if number == 4 else 1]
    for row, typed in zip(rows, trials, strict=True):
        expected = expected_row(typed, role)
        assert {name: float(row[name]) if row.get(name) else None for name in expected} == expected

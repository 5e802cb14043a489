import csv

from django.core.management import call_command

from experiments.protocol.loader import as_document, built_in, validate
from tests.browsing import await_focus
from tests.taking_part import link, open_study

CHOSEN = {"consent": "yes", "gender": "woman", "keep_data": "yes"}


def test_chromium_completes_all_three_passes_and_each_event_makes_one_row(browser, live_server, tmp_path):
    document = as_document(built_in("life-events-two-pass"))
    document["flow"][1]["sample"] = 4
    study, page, typed = open_study(validate(document)), browser.new_page(), {}
    events = {row["text"]: name for name, row in study.protocol.items["event"].items()}
    page.goto(live_server.url + link(study))
    while page.locator("form").count():
        await_focus(page)
        heading = page.inner_text("h1")
        for name in set(page.eval_on_selector_all("form input:not([type=hidden])", "all => all.map(x => x.name)")):
            if name in CHOSEN:
                page.check(f"[name={name}][value={CHOSEN[name]}]")
                continue
            event = next((events[text] for text in events if text in heading), None)
            typed[event, name] = "77" if name == "attention" else str(20 + len(typed))
            page.fill(f"[name={name}]", typed[event, name])
        with page.expect_navigation():
            page.click("button")
        assert not page.title().startswith("Error:")
    assert page.inner_text(".code") == study.codes.get(ending="completed").code

    call_command("export", study.slug, table="trials", format="csv", out=str(tmp_path / "trials.csv"))
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text("utf-8-sig").splitlines()))
    measures = ("risk_before", "base_rate_estimate", "risk_after", "recall")
    exported = {(row["event"], name): row[name] for row in rows for name in measures}
    assert len(rows) == 4 and exported == {key: value for key, value in typed.items() if key[0]}

"""The family with its built-in study, from a participant's pages to the report."""

import re

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe

from analysis.power.artefact import ArtefactCheck
from analysis.power.sizes import Simulation
from analysis.preregistration import documents
from experiments.models import Participant
from experiments.participation.simulation import simulate
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.prelaunch import check
from experiments.studies import lifecycle
from tests.browsing import PHONE, await_focus
from tests.taking_part import link, open_study

RIGHT = {"urn_same": "b", "urn_replaced": "a", "urn_scale": "a", "urn_bonus": "c"}
CHOICES = RIGHT | {"consent": "yes", "used_help": "none", "keep_data": "yes"}


def edited(change):
    change(document := as_document(built_in("urn-draws")))
    return validate(document)


def test_the_command_gives_the_published_weights(shared, command, tmp_path):
    command("analyze", "--protocol", "urn-draws", "--trials", shared / "reference/signals.csv", "--out", tmp_path)
    expected = pd.read_csv(shared / "reference/signals.expected.csv", index_col="term")
    found = pd.read_csv(tmp_path / "estimates.csv", index_col="term").loc[expected.index]
    pd.testing.assert_frame_equal(found[["estimate", "se"]], expected, rtol=1e-6)
    assert (tmp_path / "figure-weights.png").exists()


def test_chromium_completes_it_and_the_trials_table_holds_what_was_shown(browser, live_server, command, tmp_path):
    study, seen, violations = open_study(built_in("urn-draws")), [], []
    page = browser.new_context(**PHONE, bypass_csp=True).new_page()
    page.goto(live_server.url + link(study))
    while page.locator("form").count():
        await_focus(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        if page.title().startswith("The ball is"):
            text = page.inner_text("main")
            violations += [] if seen else Axe().run(page).response["violations"]
            red, blue = map(int, re.search(r"Red urn\s+(\d)\s+(\d)", text).groups())
            chance = 10 * (red if "ball is red" in text else blue)
            seen.append((float(re.search(r"was ([\d.]+)%", text)[1]), 5 * len(seen), chance, 100 - chance))
            page.fill("[name=belief]", str(seen[-1][1]))
        for name in CHOICES.keys() & page.eval_on_selector_all("input", "inputs => inputs.map(each => each.name)"):
            page.check(f"[name={name}][value={CHOICES[name]}]")
        with page.expect_navigation():
            page.click("button")
        assert not page.title().startswith("Error:")
    assert page.inner_text(".code") == study.codes.get(ending="completed").code and violations == []

    for table in ("trials", "wide"):
        command("export", study.slug, "--table", table, "--format", "csv", "--out", tmp_path / f"{table}.csv")
    trials, person = pd.read_csv(tmp_path / "trials.csv"), pd.read_csv(tmp_path / "wide.csv").iloc[0]
    shown = trials[["belief_before", "belief_after", "chance_if_true", "chance_if_false"]]
    assert list(shown.itertuples(index=False, name=None)) == seen
    assert trials["round"].tolist() == [1, 2, 3, 4] * 5
    error = person[f"belief.{person['paid_round']}"] - 100 * (person[f"urn.{person['paid_round']}"] == "red_urn")
    assert Participant.objects.get().bonuses.get().amount == (2 if person["lottery"] >= error**2 / 100 else 0)


def test_a_planted_condition_reaches_the_pages_and_an_export_gives_the_same(
    owner, admin, command, tmp_path, no_figures
):
    protocol = edited(lambda document: document.update(factors={"frame": ["gain", "loss"]}))
    study = lifecycle.create_study(protocol, "urns", by=owner)
    simulate(study, 40, 1, weight_sd=0.1, **{"signal.frame=gain": 0.4})
    assert "The weight on signals was higher where frame is gain" in admin("urns/results/?data=simulated").text
    person = admin(f"urns/participants/{study.participants.first().pseudonym}/").text
    assert "Weight on signals against" in person and "belief after each signal" in person
    assert "Grether" in documents.document_of(documents.preregistration_of(study))

    (path := tmp_path / "urns.json").write_text(protocol.frozen)
    command("export", "urns", "--table", "trials", "--data", "simulated", "--out", tmp_path / "trials.csv")
    command("analyze", "urns", "--data", "simulated", "--out", tmp_path / "stored")
    command("analyze", "--protocol", path, "--trials", tmp_path / "trials.csv", "--out", tmp_path / "file")
    stored, read = (pd.read_csv(tmp_path / each / "estimates.csv", index_col="term") for each in ("stored", "file"))
    pd.testing.assert_series_equal(read["estimate"], stored["estimate"][read.index])
    gap = read["estimate"]["grether.signal.frame=gain"] - read["estimate"]["grether.signal.frame=loss"]
    assert gap == pytest.approx(0.4, abs=0.12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document["scores"].pop("chance_if_false"), "measure: chance_if_false"),
        (lambda document: document["scores"]["chance_if_true"].update(formula="majority / 10"), "never above 1"),
        (lambda document: document["scores"]["chance_if_true"].update(formula="majority * 20"), "but it can be 1"),
    ],
)
def test_what_the_analysis_could_not_use_stops_a_launch(change, message):
    try:
        said = " ".join(each.message for each in check(edited(change)).errors)
    except ProtocolError as error:
        said = str(error)
    assert message in said


def test_power_follows_the_planted_sign_and_the_artefact_check_sets_verdicts_beside_grether(monkeypatch):
    monkeypatch.setattr("analysis.signals.planner.ROUNDS_DEALT", 1000)
    protocol = built_in("urn-draws")
    plan = Simulation.of(protocol, [150], {"asymmetry": -0.2, "prior": 1}, runs=20).run()
    power = {each["name"]: (each["main"], each["curve"][0]["rate"] > 0.8) for each in plan["hypotheses"]}
    assert power == {"conservatism": (True, True), "base_rate_neglect": (False, False), "asymmetry": (True, True)}
    rates = ArtefactCheck.of(protocol, people=40, runs=20).run()["rates"]
    noisy = next(row for row in rates if (row["people"], row["analysis"]) == ("noise", "base_rate_neglect"))
    assert noisy["grether"]["rate"] == 1 and noisy["shown"]["rate"] <= 0.1

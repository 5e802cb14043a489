"""Designs other than Powell's: no estimate of the base rate, neutral events, targets, recall and later passes."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.core.dataset import Context
from analysis.core.pipeline import analyze
from analysis.core.results import Finding
from analysis.core.trial_files import dataset_from_file
from analysis.life_events.family import LifeEvents
from analysis.life_events.first_answers import first_answers
from analysis.life_events.population import Population, simulate_trials
from analysis.life_events.unbiased import RULES, Unbiased
from analysis.life_events.valence_bias import valence_bias
from analysis.power.artefact import ArtefactCheck
from analysis.power.sizes import Simulation
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.moderators import trials_table
from experiments.protocol.prelaunch import check
from experiments.protocol.run import Run

PROTOCOL = built_in("life-events-two-pass")
EVENTS = pd.DataFrame(PROTOCOL.materials["events"])


def analysed(trials, folder, quick=True):
    trials.to_csv(folder / "trials.csv", index=False)
    results = analyze(dataset_from_file(PROTOCOL, folder / "trials.csv"), Context(), quick=quick).results
    return {each.term: each for each in results.estimates}, " ".join(each.text for each in results.blocks(Finding))


def without_estimate():
    document = as_document(PROTOCOL)
    first_pass = document["flow"][1]["flow"]
    first_pass[0] = first_pass[0]["flow"][0]
    first_pass[1]["text"] = "The chance is {{ told | round }}%."
    told = {"formula": "risk_before * 0.6 + (30 if event.base_rate > 25 else 1)", "measure": "base_rate"}
    return validate(document | {"factors": {}, "scores": {"told": told}})


def test_a_file_with_neutral_events_and_no_estimate_gets_what_it_can_support(tmp_path):
    trials = simulate_trials(EVENTS, 60, Population(alpha=1, beta=0), seed=1).drop(columns="base_rate_estimate")
    found, text = analysed(trials, tmp_path, quick=False)
    for term in ("valence_bias", "rational.r2", "optimism.beta", "corrected.asymmetry"):
        assert found[term].estimate is None and found[term].note.startswith("no_base_rate_estimate")
    assert text.startswith("This study can't show whether people were optimistic")
    assert found["n_trials"].estimate == 60 * 26 and found["classic.neutral.asymmetry"].p and found["apparent_bias"].p
    # These people are rational, and the report says how often the classic analysis is misled by them.
    assert found["classic.asymmetry"].p < 0.05 and found["classic.false_findings"].estimate > 0.5


def test_learning_rates_and_controls_are_those_of_scipy(tmp_path):
    trials = simulate_trials(EVENTS.head(20), 25, seed=2)
    trials["recall"] = np.random.default_rng(1).integers(0, 100, len(trials))
    found, _ = analysed(trials, tmp_path)
    news = trials.assign(error=trials["base_rate"] - trials["risk_before"]).query("error != 0")
    news = news.assign(
        good=(news["error"] > 0) == (news["valence"] == "positive"),
        move=np.sign(news["error"]) * (news["risk_after"] - news["risk_before"]),
        error=news["error"].abs(),
        slip=(news["recall"] - news["base_rate"]).abs(),
    )
    cells = news.groupby(["good", "participant"])
    slopes = cells.apply(lambda each: stats.linregress(each["error"], each["move"]).slope if len(each) > 2 else np.nan)
    expected = stats.ttest_rel(slopes[True], slopes[False], nan_policy="omit")
    assert found["classic.learning_rate.asymmetry"].p == pytest.approx(expected.pvalue)
    means = cells[["move", "error", "slip"]].mean()
    gaps = means.loc[True] - means.loc[False]
    line, ours = stats.linregress(gaps["error"], gaps["move"]), found["classic.controlled.asymmetry"]
    assert (ours.estimate, ours.se) == pytest.approx((line.intercept, line.intercept_stderr))
    assert found["classic.recall_error.asymmetry"].p == pytest.approx(stats.ttest_1samp(gaps["slip"], 0).pvalue)


def test_neutral_events_stand_in_for_positive_ones():
    events = EVENTS.head(20).replace({"valence": {"positive": "neutral"}})
    found = valence_bias(simulate_trials(events, 300, Population(beta=0.4), seed=1)).test
    assert found["lower"] > 0 and found["estimate"] == pytest.approx(0.4, abs=0.15)
    first = first_answers(simulate_trials(events, 100, seed=1))
    people = Unbiased(first, Population(beta=0), np.random.default_rng(1))
    ps = [valence_bias(first.assign(risk_after=rule(people))).test["p"] for _, rule in [*RULES.values()] * 5]
    assert sum(p < 0.05 for p in ps) <= 4


def test_each_event_can_be_judged_for_oneself_and_for_another(tmp_path):
    own, other = (simulate_trials(EVENTS, 80, Population(beta=beta), seed) for seed, beta in enumerate((0.5, 0)))
    found, text = analysed(pd.concat([own.assign(target="Self"), other.assign(target="other")]), tmp_path)
    assert found["test.valence_bias.target"].p < 0.01 and "optimistic for self" in text


def test_a_protocol_without_the_estimate_can_compute_its_rates_and_be_checked_and_planned():
    protocol, rng = without_estimate(), Random(1)
    report = check(protocol)
    assert not report.errors and any("can't tell optimism" in each.message for each in report.warnings)
    list(LifeEvents().respondent(rng).take(run := Run.start(protocol, {}, rng)))
    table = trials_table(protocol, {"p": run})
    assert len(table) == 26 and "base_rate_estimate" not in table and table["recall_error"].notna().all()
    assert (table["base_rate"] - 0.6 * table["risk_before"]).round(-1).isin([0, 30]).all()
    assert "Optimism is not tested" in LifeEvents().outline(protocol).hypotheses[0]
    listed = as_document(protocol) | {"scores": {}}
    listed["flow"][1]["flow"][1]["text"] = "The chance is {{ event.base_rate }}%."
    assert "gives no verdict" in ArtefactCheck.of(validate(listed), people=20, runs=20).run()["advice"]
    assert Simulation.of(validate(listed), [30], {}, runs=20).run()["hypotheses"][0]["name"] == "apparent_bias"

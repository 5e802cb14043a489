import json

import numpy as np
import pandas as pd
import pytest

from analysis.core.results import Finding
from analysis.mock_trial.adjusted import trimmed_errors
from analysis.mock_trial.design import PAPER
from analysis.mock_trial.outline import outline
from analysis.mock_trial.population import Population, simulate_trials
from analysis.mock_trial.summary import analyse_trials
from analysis.power.artefact import ArtefactCheck
from analysis.power.sizes import Simulation
from experiments.jobs import runner
from experiments.models import ApiToken
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def verdicts(trials, design=None):
    results = analyse_trials(trials, design)
    found = {each.term: each for each in results.estimates}
    return found, [each.text for each in results.sections[0].blocks if isinstance(each, Finding)]


def test_beliefs_that_drift_to_50_pass_the_papers_test_and_not_the_verdict(shared):
    found, sentences = verdicts(pd.read_csv(shared / "faults/analysis/beliefs-drift-to-50.csv"))
    assert found["ape_slope.low_noise"].lower > 0
    assert sentences[1].startswith("Error-based updating: no clear evidence. The paper's test passes, but")
    assert found["verdict.updating"].estimate == 0 and found["verdict.updating"].note.startswith("paper_test_only")


def test_findings_that_read_as_error_based_updating_are_qualified_only_without_the_verdict(shared):
    def qualified(name):
        sections = analyse_trials(pd.read_csv(shared / name)).sections
        found = [each.text for section in sections for each in section.blocks if isinstance(each, Finding)]
        return " ".join(text for text in found if "may be an artefact" in text)

    assert "At high noise" in (text := qualified("faults/analysis/beliefs-drift-to-50.csv")) and "delta rule" in text
    assert not qualified("reference/mock-trial-2.csv")


@pytest.mark.parametrize("number", [2, 3, 4])
def test_the_reference_people_who_learn_from_errors_are_still_found(shared, number):
    found, _ = verdicts(pd.read_csv(shared / f"reference/mock-trial-{number}.csv"))
    assert found["verdict.underestimation"].estimate == found["verdict.updating"].estimate == 1


@pytest.mark.parametrize("number", PAPER)
def test_people_who_lack_an_effect_seldom_get_its_verdict(number):
    rates = pd.json_normalize(ArtefactCheck.of(built_in(f"mock-trial-{number}"), people=400, runs=20).run()["rates"])
    by_hypothesis = rates.groupby("analysis")
    assert len(by_hypothesis) == {1: 1, 4: 2}.get(number, 3)
    assert (by_hypothesis["paper.rate"].max() >= 0.5).all()
    assert (by_hypothesis["supported.rate"].mean() <= 0.04).all()
    assert rates["supported.rate"].max() <= 0.2  # Four of twenty studies, which a true 5% seldom exceeds.


def test_people_whose_feelings_and_beliefs_settle_together_are_not_taken_to_learn_from_errors():
    rng, trials = np.random.default_rng(1), simulate_trials(PAPER[2], 3000, seed=1)
    stance, settling = rng.normal(size=3000), rng.random(3000)
    predicted = 5 + 1.2 * stance + rng.normal(size=3000)
    trials["predicted_affect"] = predicted.round().clip(1, 9)
    trials["observed_affect"] = (predicted - settling * (predicted - 5) + rng.normal(0, 0.8, 3000)).round().clip(1, 9)
    trials["belief_before"] = (50 + 15 * stance).clip(0, 100)
    trials["belief_after"] = (50 + 15 * stance * (1 - settling / 2) + rng.normal(0, 9, 3000)).clip(0, 100)
    found, _ = verdicts(trials)
    assert found["ape_slope.low_noise"].statistic > 5 and found["verdict.updating"].estimate == 0


@pytest.mark.parametrize("account", ["affect", "dissonance"])
def test_planning_gives_no_power_to_feelings_that_work_without_surprise(account):
    plan = Simulation.of(built_in("mock-trial-4"), [400], {"account": account}, runs=20).run()
    assert next(each for each in plan["hypotheses"] if each["name"] == "aligned.ape_slope")["curve"][0]["rate"] <= 0.15


def test_an_error_is_trimmed_to_the_room_on_its_other_side():
    # Errors of −3 to 3 around predictions of 1, 2, 5 and 8, of which the scale cuts some short.
    predicted = np.repeat([1.0, 2, 5, 8], 7)
    observed = (predicted + np.tile(np.arange(-3, 4), 4)).clip(1, 9)
    trimmed = trimmed_errors(predicted, observed).reshape(4, 7)
    assert trimmed == pytest.approx(np.array([np.arange(-3, 4).clip(-room, room) for room in (0, 1, 4, 1)]), abs=1e-3)
    assert trimmed_errors(observed, predicted) == pytest.approx(-trimmed.ravel(), abs=1e-3)


def test_a_check_that_cannot_be_made_withholds_the_verdict_and_says_why():
    trials = simulate_trials(PAPER[2], 400, Population("delta_rule", slope=0.1), seed=1).assign(predicted_affect=5)
    _, sentences = verdicts(trials)
    assert "The paper's test passes" in sentences[1] and "predicted is the same for everyone" in sentences[1]


def test_the_preregistration_names_every_check():
    plan = " ".join(outline(built_in("mock-trial-3")).analyses)
    assert "ape_slope.low_noise is below 0, and adjusted.observed_slope is above 0, and adjusted.predicted" in plan
    assert "adjusted.ape_by_noise is below 0" in plan and "adjusted.ape is above 0" in plan


def test_the_check_uses_real_first_answers_and_no_later_ones(command, tmp_path):
    trials = simulate_trials(PAPER[1], 24, seed=1)

    def check(table):
        table.to_csv(path := tmp_path / "trials.csv", index=False)
        return command("artefact_check", "mock-trial-1", "--trials", path, "--runs=20")

    assert "With 24 people who lack the effect" in (found := check(trials))
    assert check(trials.assign(observed_affect=9)[::-1]) == found != check(trials.assign(predicted_affect=1))


def test_the_check_is_the_same_in_the_api_the_admin_and_the_command(owner, admin, api, client, command):
    lifecycle.create_study(built_in("mock-trial-1"), "trial", by=owner)
    headers, body = {"Authorization": f"Token {ApiToken.issue(owner)}"}, {"runs": 20, "people": 24}
    client.post("/api/v1/studies/trial/artefact-checks/", body, "application/json", headers=headers)
    runner.perform(runner.claim("fits"), lambda share, doing: None)
    result = api("trial/artefact-checks/").json()["results"][0]["result"]
    assert result == json.loads(command("artefact_check", "mock-trial-1", "--runs=20", "--people=24", "--json"))
    assert "Affect is near the bottom of the scale" in admin("trial/plan/artefact-check/").text

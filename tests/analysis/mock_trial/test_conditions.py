"""How errors and updates differ by factor, column of cases and covariate."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from analysis.core.results import Figure, Finding
from analysis.mock_trial.conditions import condition_results
from analysis.mock_trial.design import CRIMINAL, PAPER, Design
from analysis.mock_trial.population import simulate_trials
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.moderators import Moderator
from experiments.spreadsheets.columns import Column

FRAME = Moderator(Column("frame", ""), "factor", "frame", True, ("gain", "loss"))
HARM = Moderator(Column("harm", ""), "material", "harm", False, ("low", "high"))


def by_term(results):
    return {each.term: each for each in results.estimates}


def test_opposite_errors_in_two_conditions_are_not_averaged_away():
    trials = simulate_trials(PAPER[2], 200, seed=1).assign(frame=["gain", "loss"] * 100)
    trials["observed_affect"] = (trials["observed_affect"] + [1, -1] * 100).clip(1, 9)
    results = condition_results(trials, PAPER[2], [FRAME])
    found, errors = by_term(results), trials["observed_affect"] - trials["predicted_affect"]
    assert found["ape.frame=loss"].estimate == pytest.approx(errors[1::2].mean())
    # With equal groups, HC3's variance is Welch's times n / (n − 1).
    assert found["test.ape.frame"].statistic == pytest.approx(ttest_ind(errors[::2], errors[1::2])[0] ** 2 * 0.99)
    assert results.blocks(Finding)[0].text.startswith("The prediction error was higher where frame is gain (")
    assert [each.name for each in results.blocks(Figure)] == ["by-frame"]


def test_cases_that_merely_differ_show_no_effect_of_a_column():
    design, rng, ps = Design(CRIMINAL[:1], cases=8), np.random.default_rng(1), []
    for _ in range(60):
        trials = simulate_trials(design, 240, seed=rng)
        case = trials["case"].cat.codes
        trials["observed_affect"] += rng.normal(0, 0.7, 8)[case]
        results = condition_results(trials.assign(harm=np.where(case % 2, "low", "high")), design, [HARM])
        ps.append(by_term(results)["test.ape.harm"].p)
    assert np.mean(np.array(ps) < 0.05) <= 0.1


def test_a_column_with_one_case_at_each_level_is_not_tested():
    trials = simulate_trials(PAPER[4], 80, seed=1)
    trials["harm"] = np.where(trials["case"] == "case_a", "low", "high")
    assert by_term(condition_results(trials, PAPER[4], [HARM]))["test.ape.harm"].note.startswith("too_few_items")


def test_planted_effects_reach_the_report(db, command, tmp_path, no_figures):
    document = as_document(built_in("mock-trial-3"))
    document["factors"]["frame"] = ["gain", "loss"]
    (path := tmp_path / "framed.json").write_text(validate(document).frozen)
    command("create_study", path, "--slug", "framed")
    planted = ("ape_sd=0.5", "ape.frame=gain=1.5", "shift.age=0.08")
    command("simulate", "framed", "-n", 80, "--seed", 1, *(f"--effect={each}" for each in planted))
    command("analyze", "framed", "--data", "simulated", "--out", tmp_path)
    found = pd.read_csv(tmp_path / "estimates.csv", index_col="term")
    assert found["estimate"]["ape.frame=gain"] - found["estimate"]["ape.frame=loss"] == pytest.approx(1.5, abs=0.45)
    assert found["p_holm"][["test.ape.frame", "test.aligned_update.age"]].max() < 0.05
    report = (tmp_path / "report.html").read_text()
    assert report.index("differed by prediction_order") > report.index("These factors only set an order")
    assert "The update toward one&#39;s side rose by" in report

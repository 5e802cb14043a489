import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

from analysis.core.dataset import Context, Dataset
from analysis.life_events.measures import estimates, person_measures, trial_measures
from analysis.life_events.summary import summarise
from experiments.errors import CredenceError
from experiments.protocol.loader import built_in

COLUMNS = ["participant", "valence", "base_rate", "base_rate_estimate", "risk_before", "risk_after"]


def trials(*rows):
    return pd.DataFrame(rows, columns=COLUMNS)


def test_a_trial_worked_by_hand():
    # Odds of 1:4, times 1:1 over 1:3, are 3:4.
    row = trial_measures(trials(("a", "negative", 50, 25, 20, 30))).iloc[0]
    assert (row["estimation_error"], row["update"], row["good_news"]) == (25, 10, 0)
    assert row["log_evidence"] == pytest.approx(np.log(3))
    assert row["rational_prediction"] == pytest.approx(300 / 7)
    assert row["rational_update"] == pytest.approx(300 / 7 - 20)
    assert row["deviation"] == pytest.approx(30 - 300 / 7)


@pytest.mark.parametrize(
    ("valence", "estimate", "good"),
    [("negative", 60, 1), ("negative", 40, 0), ("negative", 50, 0), ("positive", 40, 1), ("positive", 50, 0)],
)
def test_good_news_depends_on_valence_and_a_tie_is_not_good(valence, estimate, good):
    assert trial_measures(trials(("a", valence, 50, estimate, 20, 30)))["good_news"][0] == good


def test_certainty_is_clamped_for_log_odds_only():
    row = trial_measures(trials(("a", "negative", 50, 100, 0, 100))).iloc[0]
    assert row["log_evidence"] == pytest.approx(-np.log(199))
    assert row["update"] == 100


def test_an_unfinished_trial_has_only_the_measures_that_it_can():
    row = trial_measures(trials(("a", "negative", 50, None, 20, 30))).iloc[0]
    assert row["update"] == 10
    assert row[["good_news", "rational_prediction"]].isna().all()


def test_own_r2_is_the_squared_correlation_of_changes():
    table = trials(
        *(("a", "negative", 50, guess, 50, after) for guess, after in [(20, 60), (40, 65), (75, 30), (9, 0)])
    )
    # From a prior of a half, the prediction is 100 minus the guess.
    expected = pearsonr([30, 10, -25, 41], [10, 15, -20, -49.5]).statistic ** 2
    person = person_measures(table).iloc[0]
    assert person["rational_r2"] == pytest.approx(expected)
    assert (person["mean_update"], person["mean_abs_update"], person["n_good_news"]) == (-11.25, 23.75, 1)


@pytest.mark.parametrize(
    ("answers", "name"),
    [
        ([(20, 10, 10), (70, 30, 30), (5, 0, 0.5)], "never_updates"),
        ([(20, 10, 15), (70, 30, 35), (5, 62, 67)], "constant_update"),
        ([(50, 10, 15), (50, 33, 45), (50, 62, 7)], "constant_prediction"),
        ([(20, 10, 15)], "too_few_trials"),
        ([(20, 10, None)], "no_complete_trials"),
    ],
)
def test_an_r2_that_cannot_be_computed_says_why(answers, name):
    table = trials(*(("a", "negative", 50, *each) for each in answers))
    person = person_measures(table).iloc[0]
    assert np.isnan(person["rational_r2"])
    assert person["note"].startswith(name)
    rows = {each.term: each.as_row() for each in estimates(table)}
    assert (rows["rational.r2"]["estimate"], rows["rational.r2"]["note"]) == (None, person["note"])
    assert rows["rational.n_r2_above_90"]["note"].startswith("no_own_r2")


def test_incomplete_trials_are_dropped_and_counted():
    table = trials(("a", "negative", 50, 20, 10, 15), ("a", "negative", 50, 20, None, 15))
    count = next(each for each in estimates(table) if each.term == "n_trials")
    assert (count.estimate, count.note) == (1, "incomplete_trials: Left out 1 with an answer missing.")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            ("a", "Positive", 50, 25, 20, 30),
            "positive or neutral, but is “Positive” at index 0",
        ),
        (("a", "positive", 50, 25, 20, -99), "risk_after must be a number from 0 to 100, but is “-99”"),
        (("a", "positive", 0.5, 25, 20, 30), "base_rate has no value above 1"),
    ],
)
def test_a_notebooks_table_is_not_misread(row, message):
    with pytest.raises(CredenceError, match=message):
        estimates(trials(row, row, row))


def test_the_report_says_when_a_perfect_fit_rests_on_two_trials():
    table = trials(("a", "negative", 50, 25, 20, 30), ("a", "negative", 10, 30, 20, 18)).assign(event=["x", "y"])
    people = pd.DataFrame({"participant": ["a"], "included": True})
    own = summarise(Dataset(built_in("life-events"), people, table), Context()).sections[0].blocks[1]
    assert "1 of 1" in own.text and "two trials, which always give 1: 1." in own.statistic

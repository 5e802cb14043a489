import pandas as pd
import pytest
from scipy import stats

from analysis.core.dataset import Context, Dataset
from analysis.life_events.comparisons import compare
from experiments.protocol.loader import built_in

COLUMNS = ["participant", "valence", "base_rate", "base_rate_estimate", "risk_before", "risk_after"]
# Beside each trial: its classic and its corrected news and score.
TRIALS = [
    ("a", "negative", 30, 40, 50, 40),  # good 10, good 10
    ("a", "negative", 30, 40, 10, 14),  # bad 4, good −4
    ("a", "positive", 30, 50, 30, 25),  # tie, bad 5
    ("b", "positive", 60, 50, 40, 47),  # good 7, good 7
    ("b", "positive", 20, 50, 40, 38),  # bad 2, bad 2
    ("c", "negative", 10, 20, 20, 19),  # good 1, good 1
    ("c", "negative", 70, 60, 20, 29),  # bad 9, bad 9
    ("d", "negative", 10, 20, 30, 22),  # good 8, good 8, and no bad news to pair it with
]


def estimates(**people):
    people = pd.DataFrame({"participant": list("abcd"), "included": True, **people})
    trials = pd.DataFrame(TRIALS, columns=COLUMNS).assign(event=range(len(TRIALS)))
    results = compare(Dataset(built_in("life-events"), people, trials), Context())
    return {each.term: each for each in results.estimates}


@pytest.mark.parametrize(
    ("name", "good", "bad"), [("classic", [10, 7, 1], [4, 2, 9]), ("corrected", [3, 7, 1], [5, 2, 9])]
)
def test_good_and_bad_news_are_compared_by_a_paired_t_test(name, good, bad):
    ours, expected = estimates()[f"{name}.asymmetry"], stats.ttest_rel(good, bad)
    assert (ours.statistic, ours.p, ours.df) == pytest.approx((expected.statistic, expected.pvalue, 2))
    assert (ours.lower, ours.upper) == pytest.approx(expected.confidence_interval())


def test_the_share_labelled_differently_leaves_out_ties():
    assert estimates()["classic.share_relabelled"].estimate == pytest.approx(1 / 7)


def test_question_orders_are_compared_between_people():
    found = estimates(question_order=["own_first", "average_first"] * 2)["question_order.abs_estimation_error"]
    expected = stats.ttest_ind([20, 10], [40 / 3, 10])
    assert (found.statistic, found.p) == pytest.approx((expected.statistic, expected.pvalue))


def test_an_order_that_was_not_recorded_is_not_tested():
    assert not [term for term in estimates() if term.startswith("question_order")]

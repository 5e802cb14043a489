"""The tests that need no MCMC: the classic analysis of good and bad news, and the effect of question order."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, Finding, NotEstimable, Results, Section, Table
from analysis.stats.linear import INTERCEPT, least_squares

from .measures import complete_trials, trial_measures
from .scales import is_good_news, log_odds
from .wording import direction, with_interval, with_test

# What each analysis compares the base rate with, and its name for readers.
REFERENCES = {
    "classic": ("risk_before", "Classic: against own first estimate"),
    "corrected": ("base_rate_estimate", "Corrected: against the estimated base rate"),
}
NEWS = {"good_news": "Good news", "bad_news": "Bad news", "asymmetry": "Good − bad"}
CLASSIC_METHOD = (
    "The classic analysis calls news good when the base rate is better than the person's own first estimate. That "
    "mislabels news for people who know that they differ from the average, and percentage points make even rational "
    "updating look lopsided (Powell, 2022). Use it only to compare with earlier studies. The verdict at the top of "
    "this report is the test of optimism."
)
ORDER = "question_order"
ORDER_MEASURES = {
    "weight": "Weight on evidence",
    "asymmetry": "Update after good minus bad news (points)",
    "comparative_optimism": "Own chance better than the average person's (points)",
    "abs_estimation_error": "Size of estimation error (points)",
}


def compare(data: Dataset, context: Context) -> Results:
    done = complete_trials(trial_measures(data.trials))
    return _classic(done) + _question_order(done, data.included) if len(done) else Results()


def updates_by_news(trials: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each person's mean update in the direction of the news, in points, by kind of news. Ties are dropped."""
    toward, good = _news(trials, reference)
    score = (toward * (trials["risk_after"] - trials["risk_before"])).where(toward != 0)
    scores = pd.DataFrame({"good_news": score.where(good), "bad_news": score.where(~good)})
    means = scores.groupby(trials["participant"]).mean()
    return means.assign(asymmetry=means["good_news"] - means["bad_news"])


def _news(trials: pd.DataFrame, reference: str) -> tuple[pd.Series, np.ndarray]:
    rate, expected = trials["base_rate"], trials[reference]
    return np.sign(rate - expected), is_good_news(trials["valence"] == "positive", rate, expected)


def _mean(values: pd.Series) -> dict[str, Any]:
    if values.empty:
        raise NotEstimable("one_kind_of_news", "Nobody had both good and bad news.")
    return least_squares(values.to_numpy(float), {}).contrast({INTERCEPT: 1})


def _relabelled(done: pd.DataFrame) -> float:
    (toward, good), (truly_toward, truly_good) = (_news(done, column) for column, _ in REFERENCES.values())
    if not (labelled := (toward * truly_toward != 0).to_numpy()).any():
        raise NotEstimable("no_evidence", "Every trial is a tie in one of the two analyses.")
    return float((good != truly_good)[labelled].mean())


def _classic(done: pd.DataFrame) -> Results:
    estimates, rows, findings = [], [], []
    for name, (column, title) in REFERENCES.items():
        paired = updates_by_news(done, column).dropna()
        good, bad, gap = found = [
            Estimate.of(f"{name}.{kind}", f"{label}: mean update, {name} analysis", partial(_mean, paired[kind]))
            for kind, label in NEWS.items()
        ]
        estimates += found
        rows.append((title, len(paired), with_interval(good, 1), with_interval(bad, 1), with_interval(gap, 1)))
        verdict = {
            1: "people moved further after good news than after bad",
            -1: "people moved further after bad news than after good",
            0: "updates after good and bad news " + ("can't be compared" if gap.p is None else "don't clearly differ"),
        }[direction(gap)]
        findings.append(Finding(f"By the {name} analysis, {verdict}.", f"Good − bad, in points: {with_test(gap, 1)}"))
    share = Estimate.of("classic.share_relabelled", "Share of trials labelled differently", partial(_relabelled, done))
    if share.estimate is not None:
        findings.append(Finding(f"The two label {share.estimate:.0%} of trials differently, leaving out ties."))
    note = "Mean points moved in the direction of the news, with 95% intervals, for people who had both kinds."
    table = Table("Updates by kind of news", pd.DataFrame(rows, columns=["Analysis", "People", *NEWS.values()]), note)
    return Results([*estimates, share], sections=[Section("The classic analysis", [CLASSIC_METHOD, *findings, table])])


def order_measures(trials: pd.DataFrame) -> pd.DataFrame:
    """By person. `weight` is the least-squares slope, through zero, of the change in log odds on the evidence."""
    evidence, change = trials["log_evidence"], log_odds(trials["risk_after"]) - log_odds(trials["risk_before"])
    above_average = trials["risk_before"] - trials["base_rate_estimate"]
    parts = {
        "product": evidence * change,
        "square": evidence**2,
        "comparative_optimism": above_average.where(trials["valence"] == "positive", -above_average),
        "abs_estimation_error": trials["estimation_error"].abs(),
    }
    means = pd.DataFrame(parts).groupby(trials["participant"]).mean()
    asymmetry = updates_by_news(trials, "base_rate_estimate")["asymmetry"]
    return means.assign(weight=means["product"] / means["square"], asymmetry=asymmetry)[list(ORDER_MEASURES)]


def _question_order(done: pd.DataFrame, people: pd.DataFrame) -> Results:
    order = people.set_index("participant").reindex(index=done["participant"].unique(), columns=[ORDER])[ORDER]
    levels = sorted(set(order.dropna()) - {""})
    if len(levels) != 2:
        why = f"Its effect needs two orders, and these people have {len(levels)}." if levels else "It wasn't recorded."
        return Results(sections=[Section("Question order", [f"Question order is not analysed. {why}"])])
    measures, (first, second) = order_measures(done).reindex(order.index), levels
    predictor = {ORDER: order.map({first: 1, second: 0}).to_numpy(float)}
    estimates, rows = [], []
    for name, label in ORDER_MEASURES.items():
        test = partial(least_squares(measures[name].to_numpy(float), predictor).contrast, {ORDER: 1})
        estimates.append(found := Estimate.of(f"{ORDER}.{name}", f"{label}: {first} − {second}", test))
        rows.append((label, *(measures[name][order == level].mean() for level in levels), with_test(found)))
    weight = estimates[0]
    text = {
        1: f"People weighed the evidence more under {first} than under {second}.",
        -1: f"People weighed the evidence less under {first} than under {second}.",
        0: "Question order made no clear difference to how people weighed the evidence.",
    }[direction(weight)]
    text = "The effect of question order can't be tested." if weight.p is None else text
    note = (
        "Means over people, and unadjusted t tests. Weight on evidence is a quick stand-in for alpha: each person's "
        "least-squares slope of their change in log odds on the evidence."
    )
    table = Table("By question order", pd.DataFrame(rows, columns=["Measure", *levels, "Difference"]), note)
    finding = Finding(text, f"{first} − {second}: {with_test(weight)}")
    return Results(estimates, sections=[Section("Question order", [finding, table])])

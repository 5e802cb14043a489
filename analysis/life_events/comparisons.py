"""The tests that need no MCMC: the classic analysis of good and bad news, and the effect of question order."""

from functools import partial

import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, Finding, Results, Section, Table
from analysis.reports.formatting import direction, with_test
from analysis.stats.linear import least_squares

from .classic import News
from .classic_report import classic_results
from .conditions import Conditions
from .measures import has_estimates, trial_measures, usable_trials
from .scales import log_odds, signs_of

ORDER = "question_order"
ORDER_MEASURES = {
    "weight": "Weight on evidence",
    "asymmetry": "Update after good minus bad news (points)",
    "comparative_optimism": "Own chance better than the average person's (points)",
    "abs_estimation_error": "Size of estimation error (points)",
}


def compare(data: Dataset, context: Context) -> Results:
    done = usable_trials(trial_measures(data.trials))
    if done.empty:
        return Results()
    conditions, classic = Conditions(data), classic_results(done, context.seed)
    classic.sections[0].blocks[:0] = conditions.pooling_note()
    return classic + _question_order(done, data.included) + conditions.counterbalancing_results()


def order_measures(trials: pd.DataFrame) -> pd.DataFrame:
    """By person. `weight` is the least-squares slope, through zero, of the change in log odds on the evidence."""
    evidence, change = trials["log_evidence"], log_odds(trials["risk_after"]) - log_odds(trials["risk_before"])
    above_average = trials["risk_before"] - trials["base_rate_estimate"]
    parts = {
        "product": evidence * change,
        "square": evidence**2,
        "comparative_optimism": (above_average * signs_of(trials["valence"])).where(trials["valence"] != "neutral"),
        "abs_estimation_error": trials["estimation_error"].abs(),
    }
    means = pd.DataFrame(parts).groupby(trials["participant"]).mean()
    news = News.of(trials, "base_rate_estimate")
    good, bad = news.updates(trials["risk_after"].to_numpy(float))
    asymmetry = pd.Series(good - bad, news.people)
    return means.assign(weight=means["product"] / means["square"], asymmetry=asymmetry)[list(ORDER_MEASURES)]


def _question_order(done: pd.DataFrame, people: pd.DataFrame) -> Results:
    order = people.set_index("participant").reindex(index=done["participant"].unique(), columns=[ORDER])[ORDER]
    levels = sorted(set(order.dropna()) - {""})
    if not has_estimates(done):
        return Results()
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

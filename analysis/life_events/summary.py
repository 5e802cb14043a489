"""The stage that needs no fitting: measures, and their part of the report."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, Figure, Finding, Results, Section, Table
from analysis.reports.formatting import bounded

from .columns import PERSON_MEASURES
from .measures import estimates, has_estimates, person_measures, trial_measures, usable_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MAX_POINTS = 10_000
METHOD = (
    "The rational prediction applies Bayes' rule to each person's own first estimate: its log odds move by the gap "
    "between the true base rate and the one that they estimated (Powell, 2022). R² is the squared correlation of "
    "predicted with observed change. It shows whether people move in step with the model, not whether they move as "
    "far. Answers below 0.5% or above 99.5% count as those limits."
)
RULES = (
    "This describes people, and is not a test. Someone is called an optimist or a pessimist only if weighing good and "
    "bad news differently fits their answers much better than every rule that ignores whether news is good."
)


def summarise(data: Dataset, context: Context) -> Results:
    trials = trial_measures(data.trials)
    persons, done = person_measures(trials, data.included), usable_trials(trials)
    found = estimates(trials, persons)
    section = Section("Updating against the rational model", [*_findings(found, persons, done)])
    sections = [section]
    if has_estimates(done):
        caption = "Left: each trial's update against the rational one. Right: how well the model fits each person."
        caption += f" A random {MAX_POINTS:,} trials are drawn." if len(done) > MAX_POINTS else ""
        section.blocks.extend([METHOD, Figure("rational", caption, partial(_draw, done, persons, context.seed))])
    if len(done):
        tables = [_by_news(done), _by_event(done)] if has_estimates(done) else [_by_event(done)]
        sections += [_habits(done, persons), Section("Errors and updates", [*tables])]
    return Results(found, _with_other_measures(persons, data), PERSON_MEASURES, trials, sections)


def _with_other_measures(persons: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Whatever else the researcher tagged as a measure, so that it is at hand for their own tests."""
    others = [name for name in data.protocol.measures if name in data.included and name not in persons]
    return persons.merge(data.included[["participant", *others]], on="participant")


def _habits(done: pd.DataFrame, persons: pd.DataFrame) -> Section:
    unchanged, copied = (done["update"] == 0).mean(), (done["risk_after"] == done["base_rate"]).mean()
    text = f"Of second answers, {unchanged:.0%} were the same as the first, and {copied:.0%} equalled the base rate."
    section = Section("How people answered", [Finding(text)])
    if len(counts := persons["best_rule"].value_counts()):
        table = pd.DataFrame(
            {"Rule": [f"{rule[0].upper()}{rule[1:]}" for rule in counts.index], "People": counts.values}
        )
        section.blocks.append(Table("The rule that fits each person best", table, RULES))
    return section


def _findings(found: list[Estimate], persons: pd.DataFrame, done: pd.DataFrame) -> list[Finding]:
    people, trials, r2, close = found
    if r2.estimate is None:
        return [Finding("The rational model's fit can't be computed.", r2.explanation)]
    # Squaring hides the sign, and moving against the evidence is not being explained by it.
    against = done["update"].cov(done["rational_update"]) < 0
    findings = [
        Finding(
            f"People changed their estimates against the direction of the rational model (R² of {r2.estimate:.0%})."
            if against
            else f"The rational model accounts for {r2.estimate:.0%} of the variation in how estimates changed.",
            f"R² = {bounded(r2.estimate)}; trials: {trials.estimate:,}; people: {people.estimate:,}. "
            + trials.explanation,
        )
    ]
    if close.estimate is not None:
        own = persons["rational_r2"].dropna()
        lacking = f" Without an R² of their own: {len(persons) - len(own):,}." if len(own) < len(persons) else ""
        if short := (persons.loc[own.index, "n_trials"] == 2).sum():
            lacking += f" With only two trials, which always give 1: {short:,}."
        text = f"Person by person, R² is above .90 for {close.estimate:,} of {len(own):,} people."
        findings.append(Finding(text, f"Median own R² = {bounded(own.median())}.{lacking}"))
    moved, predicted = done["update"].abs().mean(), done["rational_update"].abs().mean()
    text = f"Estimates moved by {moved:.1f} points on average, where the model predicts {predicted:.1f}."
    return [*findings, Finding(text)]


def _by_news(done: pd.DataFrame) -> Table:
    news = done["good_news"].map({1: "good", 0: "bad"}).fillna("neither").mask(done["estimation_error"] == 0, "none")
    means = {"estimation_error": "Estimation error", "update": "Update", "rational_update": "Rational update"}
    note = "Means over trials, in percentage points. News is good when the base rate is better than the person thought."
    return Table("By valence and news", _means(done.assign(news=news), ["valence", "news"], means), note)


def _by_event(done: pd.DataFrame) -> Table:
    means = {
        "base_rate": "Base rate",
        "base_rate_estimate": "Estimated rate",
        "risk_before": "Own, before",
        "risk_after": "Own, after",
        "rational_prediction": "Rational",
        "recall": "Recalled rate",
    }
    return Table("By event", _means(done, ["valence", "event"], means), "Means over people, in percent.")


def _means(trials: pd.DataFrame, by: list[str], headings: dict[str, str]) -> pd.DataFrame:
    groups = trials.groupby(by)
    headings = {name: heading for name, heading in headings.items() if name in trials and trials[name].count()}
    table = groups[list(headings)].mean().rename(columns=headings)
    table.insert(0, "Trials", groups.size())
    return table.rename_axis([name.capitalize() for name in by]).reset_index()


def _draw(done: pd.DataFrame, persons: pd.DataFrame, seed: int, canvas: "Canvas") -> None:
    scatter, histogram = canvas.subplots(1, 2)
    shown = done.sample(min(len(done), MAX_POINTS), random_state=np.random.default_rng(seed))
    opacity = min(0.8, 12 / len(shown) ** 0.5)
    scatter.scatter(shown["rational_update"], shown["update"], s=8, alpha=opacity, linewidths=0, rasterized=True)
    scatter.axline((0, 0), slope=1, color="0.25", linewidth=0.9, linestyle="--", label="Rational")
    scatter.set(xlim=(-102, 102), ylim=(-102, 102), xlabel="Rational update (points)", ylabel="Update (points)")
    scatter.legend(loc="upper left")
    histogram.hist(persons["rational_r2"].dropna(), bins=20, range=(0, 1), edgecolor="white")
    histogram.axvline(0.9, color="0.25", linewidth=0.9, linestyle=":")
    histogram.set(xlim=(0, 1), xlabel="Own rational R²", ylabel="People")
    histogram.locator_params("y", integer=True)

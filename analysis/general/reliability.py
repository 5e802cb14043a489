"""Cronbach's alpha of each score that combines several items."""

from functools import partial

import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, Results, Section, Table
from analysis.stats.reliability import cronbach_alpha
from experiments.protocol.variates import variates

from .rows import PERSON, included_rows


def reliabilities(data: Dataset, context: Context) -> Results:
    scores = {name: score for name, score in data.protocol.scores.items() if len(set(score.items)) > 1}
    known, estimates, rows = variates(data.protocol), [], []
    for name, score in scores.items():
        items = list(dict.fromkeys(score.items))
        table = included_rows(data, known[name].loop, [known[item] for item in items]).dropna()
        if table.empty and not data.runs:  # A trials file may have the score without its items.
            continue
        # Rows from one person aren't independent, so a score in a loop is judged on each person's means.
        answers = table.groupby(PERSON)[items].mean() * [-1 if item in score.reverse else 1 for item in items]
        found = Estimate.of(f"alpha.{name}", f"Cronbach’s alpha of {name}", partial(cronbach_alpha, answers))
        estimates.append(found)
        rows.append((name, len(items), len(answers), found.estimate, found.lower, found.upper, found.explanation))
    summary = pd.DataFrame(rows, columns=["Score", "Items", "People", "Cronbach’s α", "95% from", "95% to", "Note"])
    summary = summary if summary["Note"].any() else summary.drop(columns="Note")
    note = "Reversed items are turned first. A score in a loop is judged on each person’s mean of each item."
    return Results(estimates, sections=[Section("Reliability", [Table("Scores", summary, note)])] if rows else [])

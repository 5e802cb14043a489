"""Every answer and score, summarised by cell."""

from collections import Counter
from dataclasses import replace
from functools import partial
from statistics import fmean
from textwrap import shorten
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, NotEstimable, Results, Section, Table
from experiments.protocol.questions import Description
from experiments.protocol.run import Run
from experiments.protocol.schema import CONSENT, KEEP_DATA
from experiments.protocol.text import PIPE
from experiments.protocol.variates import variates
from experiments.spreadsheets.columns import Column

from .default_models import MOST_LEVELS, MOST_OPTIONS, design_variates
from .rows import PERSON, included_rows

EVERYONE = "Everyone"
LONGEST_WORDING = 90
# A question with one of these names gets a trailing underscore, as in exports.
OUR_COLUMNS = ("participant", "kind", "version", "cell", "note")


def describe(data: Dataset, context: Context) -> Results:
    """Numbers asked in a loop are averaged per person first, so that each person counts once."""
    runs = [data.runs[person] for person in data.included["participant"]]
    cells = data.included["cell"]
    groups = {EVERYONE: cells.index} | ({cell: cells.index[cells == cell] for cell in sorted(set(cells)) if cell})
    results = Results([Estimate("n_participants", "People analysed", len(runs))])
    people, blocks = {"participant": data.included["participant"]}, []
    for name, description in _variables(data).items():
        answers = pd.Series([_answers(run, name) for run in runs], dtype=object)
        if description.kind == "number" and all(isinstance(each, int | float) for some in answers for each in some):
            column = f"{name}_" if name in OUR_COLUMNS else name
            people[column] = pd.Series([fmean(each) if each else None for each in answers], dtype=float)
            results.participant_columns.append(Column(column, name, "number"))
            blocks.append(_worded(_numbers(name, people[column], groups, results), data))
            blocks += _numbers_by_item(data, name, results)
        elif description.kind != "text":
            blocks.append(_worded(_categories(name, answers, description, groups, results), data))
            blocks += _categories_by_item(data, name)
    results.participants = pd.DataFrame(people)
    about = "These tables describe the answers and test nothing. Typed text is left out."
    about += (
        " An answer in a loop is given by cell, over all items, and then for each item." if data.protocol.loops else ""
    )
    results.sections = [Section("Descriptives by cell", [about, *blocks])]
    return results


def _worded(table: Table, data: Dataset) -> Table:
    """A name such as `q37_2` doesn't say what was asked."""
    if not (asked := data.protocol.asked.get(table.caption)):
        return table
    words = PIPE.sub("…", asked.question.label).replace("*", "").replace("\\", "")
    return replace(table, caption=f"{table.caption} ({shorten(words, LONGEST_WORDING, placeholder='…')})")


def _variables(data: Dataset) -> dict[str, Description]:
    protocols = {id(run.protocol): run.protocol for run in data.runs.values()}.values()
    variables: dict[str, Description] = {}
    for protocol in protocols:
        variables |= {name: asked.question.describe() for name, asked in protocol.asked.items()}
        variables |= dict.fromkeys(protocol.scores, Description("number"))
    return {name: each for name, each in variables.items() if name not in (CONSENT, KEEP_DATA)}


def _answers(run: Run, name: str) -> list[Any]:
    loop = run.protocol.loop_of(name)
    values = (run.value(name, item) for item in (run.items(loop.name) if loop else [""]))
    return [each for value in values if value is not None for each in (value if isinstance(value, list) else [value])]


def _term(name: str, statistic: str, cell: str) -> str:
    return ".".join([name, statistic, *([] if cell == EVERYONE else cell.split(", "))])


def mean_with_interval(values: pd.Series) -> dict[str, Any]:
    """mean ± t(0.975, n − 1) × sd / √n, over the values that are present."""
    count = int(values.count())
    if not count:
        raise NotEstimable("no_answers", "Nobody here answered.")
    if count == 1:
        return {"estimate": values.mean(), "note": "one_answer: One answer has no standard error."}
    mean, se = values.mean(), values.sem()
    margin = stdtrit(count - 1, 0.975) * se
    return {"estimate": mean, "se": se, "df": count - 1, "lower": mean - margin, "upper": mean + margin}


def _numbers(name: str, values: pd.Series, groups: dict[str, pd.Index], results: Results) -> Table:
    rows = []
    for cell, members in groups.items():
        some = values[members]
        mean = Estimate.of(_term(name, "mean", cell), f"Mean {name}: {cell}", partial(mean_with_interval, some))
        results.estimates.append(mean)
        median = some.median() if some.count() else None
        rows.append((cell, some.count(), mean.estimate, some.std(), median, some.min(), some.max()))
    return Table(name, pd.DataFrame(rows, columns=["Cell", "People", "Mean", "SD", "Median", "Lowest", "Highest"]))


def _numbers_by_item(data: Dataset, name: str, results: Results) -> list[Table]:
    """For each level of what varies within a loop, and for each item, since one mean over them all could mislead."""
    if not (answer := variates(data.protocol).get(name)) or not answer.loop or not answer.is_answer:
        return []
    within = [each for each in design_variates(data.protocol, answer.loop) if each.loop and each.levels]
    within = [each for each in within if each.source == "item" or len(each.levels) <= MOST_LEVELS]
    table, rows = included_rows(data, answer.loop, [answer, *within]), []
    for each in within:
        for level, answers in table.groupby(each.column, observed=True):
            some, where = answers.groupby(PERSON)[name].mean(), f"{each.name}={level}"
            mean = Estimate.of(f"{name}.mean.{where}", f"Mean {name}: {where}", partial(mean_with_interval, some))
            results.estimates.append(mean)
            rows.append((each.name, level, some.count(), mean.estimate, some.std()))
    summary = pd.DataFrame(rows, columns=["By", "Level", "People", "Mean", "SD"])
    return [Table(f"{name} for each {answer.loop}", summary)] if rows else []


def _categories_by_item(data: Dataset, name: str) -> list[Table]:
    if not data.protocol.loop_of(name):
        return []
    options = [each for each in variates(data.protocol).values() if each.base == name and each.option and each.loop]
    if not 0 < len(options) <= MOST_OPTIONS:
        return []
    loop = options[0].loop
    counts = included_rows(data, loop, options).drop(columns=PERSON).groupby(loop, sort=False).sum().astype(int)
    counts.columns = [f"“{each.option}”" for each in options]
    return [Table(f"{name} for each {loop}", counts.reset_index())]


def _categories(
    name: str, answers: pd.Series, description: Description, groups: dict[str, pd.Index], results: Results
) -> Table:
    counts = {cell: Counter(each for some in answers[members] for each in some) for cell, members in groups.items()}
    options = list(dict.fromkeys([*description.value_labels, *counts[EVERYONE]]))
    results.estimates += [
        Estimate(_term(name, f"n_{option}", cell), f"Times {name} was {option}: {cell}", count[option])
        for cell, count in counts.items()
        for option in options
    ]
    table = {cell: [count[option] for option in options] for cell, count in counts.items()}
    return Table(name, pd.DataFrame({"Answer": list(map(str, options)), **table}))

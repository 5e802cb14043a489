"""Alpha and beta again, under other defensible choices of data."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from analysis.core.dataset import Dataset, Progress, part_of
from analysis.core.results import Estimate, Finding, Results, Section, Table
from analysis.reports.formatting import decimal, direction, with_interval

from ..population import ANSWERS
from .design import Design
from .estimates import EFFECTS, Fits
from .sampling import fit_each

NOTE = (
    "Posterior means with 95% intervals: alpha from the conservatism model and beta from the optimism model. A choice "
    "that changes no trial repeats the first row. People who withdrew or didn't finish are never put back."
)


def sensitivity(data: Dataset, main: Fits, seed: int, progress: Progress) -> Results:
    choices, rows, estimates = list(_choices(data, main.design)), [], []
    by_effect: dict[str, list[Estimate]] = {name: [] for name in EFFECTS}
    for index, (term, words, design) in enumerate(choices):
        fits = main if design.same_as(main.design) else Fits(design)
        models = [model for model in fits.possible if model != "rational" and model not in fits.posteriors]
        part = part_of(progress, index / len(choices), (index + 1) / len(choices), "sensitivity: ")
        fits.posteriors |= {posterior.model: posterior for posterior in fit_each(design, models, seed, part)}
        for name, effect in EFFECTS.items():
            compute = partial(fits.parameter, effect.model, name)
            estimates.append(fits.estimate(effect.model, f"sensitivity.{term}.{name}", f"{words}: {name}", compute))
            by_effect[name].append(estimates[-1])
        cells = (f"{with_interval(each)} {each.note.partition(':')[0]}".strip() for each in estimates[-2:])
        rows.append((words, len(design.people), len(design.trials), *cells))
    table = Table(
        "Under other choices", pd.DataFrame(rows, columns=["Choice", "People", "Trials", "Alpha", "Beta"]), NOTE
    )
    extreme = main.design.trials[list(ANSWERS)].isin([0, 100]).to_numpy()
    about = f"Answers of 0 or 100 have no log odds. They are {extreme.sum() / max(extreme.size, 1):.1%} of all answers."
    findings = [_finding(name, found) for name, found in by_effect.items() if found[0].estimate is not None]
    return Results(estimates, sections=[Section("Sensitivity", [*findings, about, table])])


def _choices(data: Dataset, main: Design) -> Iterator[tuple[str, str, Design]]:
    trials, answers = main.trials, list(ANSWERS)
    yield "main", "As reported: 0 and 100 count as 0.5 and 99.5", main
    yield "nearer", "0 and 100 count as 0.1 and 99.9", Design.of(trials, floor=0.001)
    moved = trials.assign(**{name: trials[name].replace({0: 1, 100: 99}) for name in answers})
    yield "further", "0 and 100 count as 1 and 99", Design.of(moved)
    inside = ~trials[answers].isin([0, 100]).any(axis="columns")
    yield "dropped", "Trials with a 0 or 100 left out", Design.of(trials[inside])
    finished = data.people.loc[data.people["included"] | (data.people["status"] == "finished"), "participant"]
    everyone = data.all_trials[data.all_trials["participant"].isin(finished)]
    yield "with_excluded", "Excluded people put back", Design.of(everyone)


def _finding(name: str, found: list[Estimate]) -> Finding:
    means = [each.estimate for each in found if each.estimate is not None]
    rational = EFFECTS[name].rational
    sides = {direction(each, rational) for each in found if each.estimate is not None}
    verdict = "holds under each choice that could be fitted" if len(sides) == 1 else "depends on these choices"
    return Finding(
        f"Where the models put {name}, against its rational value of {rational}, {verdict}.",
        f"{name.capitalize()} runs from {decimal(min(means))} to {decimal(max(means))}.",
    )

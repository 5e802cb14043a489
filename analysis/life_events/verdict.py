"""The stage that leads the report: whether people weighed good news differently from bad."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, Figure, Finding, NotEstimable, Results, Section
from analysis.reports.conditions import Change, findings
from analysis.reports.formatting import decimal, direction, in_words, with_interval, with_test

from .columns import TARGET
from .conditions import APPARENT_BIAS, BIAS, Conditions
from .measures import has_estimates
from .valence_bias import NO_ESTIMATE, apparent_bias, valence_bias

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

TERM, LABEL, TITLE = BIAS.name, BIAS.label, "Optimism: the verdict"
MOST_EVENTS_DRAWN = 60
NO_VERDICT = "This study can't show whether people were optimistic or pessimistic."
BOTH = (
    "Learning that an event is commoner than you thought is good news if the event is positive and bad news if it is "
    "negative. The test compares those two cases among answers with the same first estimates and base rate."
)
AGAINST_NEUTRAL = (
    "The test compares {} with neutral events, among answers with the same first estimates and base rate. It assumes "
    "that any habit of moving down more readily than up is the same for both kinds."
)
METHOD = (
    "{} Habits that ignore whether news is good, such as moving toward the base rate or copying it, then cancel out. "
    "It treats the events as a sample, as it does the people. A weight of 1 is what Bayes' rule gives any news. If "
    "another analysis in this report disagrees, rely on this one."
)
REMEDY = "To get a verdict in your next study, ask for the average person's chance before you show the base rate."


def judge(data: Dataset, context: Context) -> Results:
    conditions = Conditions(data)
    by_design = conditions.test(conditions.design, interactions=True)
    # Where the bias depends on the design, its average can mislead, so the conditions come first.
    leading = [each for each in by_design if each.is_clear and each.subject is conditions.subjects[0]]
    averaged = in_words(each.name for each in conditions.design)
    if has_estimates(data.trials) or conditions.trials.empty:
        verdict = _verdict(data.trials, averaged, leading)
    else:
        verdict = _without_verdict(data.trials, averaged, leading)
    return verdict + conditions.design_results(by_design, leading) + conditions.covariate_results()


def _verdict(trials: pd.DataFrame, averaged: str, leading: list[Change]) -> Results:
    try:
        found = valence_bias(trials)
    except NotEstimable as reason:
        missing = Estimate(TERM, LABEL, note=str(reason))
        return Results([missing], sections=[Section(TITLE, [Finding(NO_VERDICT, missing.explanation)])])
    bias, events = Estimate(TERM, LABEL, **found.test), found.by_event.dropna()
    sentence = _sentence(bias)
    if leading:
        sentence = (
            f"Averaged over {averaged}, the extra weight on good news was {decimal(bias.estimate)}. That average hides "
            "the difference above, so report the levels."
        )
    elif averaged:
        sentence = f"Averaged over {averaged}, {sentence[0].lower()}{sentence[1:]}"
    overall = Finding(sentence, f"{LABEL} = {with_test(bias)} Events: {len(events):,}.")
    section = Section(TITLE, [*findings(leading), overall])
    if TARGET in trials and set(trials[TARGET].dropna()) == {"other"}:
        section.blocks.append(
            "Every estimate was about another person, so this is optimism or pessimism on their behalf."
        )
    if bias.p is not None and not leading:
        drawn = events.nlargest(MOST_EVENTS_DRAWN, "share").sort_values(["valence", "estimate"])
        caption = (
            "What each event says about the extra weight on good news. Larger marks count for more. The solid line is "
            "the overall estimate, and the band is its 95% interval."
        )
        caption += f" The {len(drawn)} events that count most are drawn." if len(drawn) < len(events) else ""
        section.blocks.append(Figure("verdict", caption, partial(_draw, bias, drawn), (7.0, 1.2 + len(drawn) / 7.5)))
    section.blocks.append(
        METHOD.format(AGAINST_NEUTRAL.format(found.compared[0]) if "neutral" in found.compared else BOTH)
    )
    if left_out := sorted(set(trials["valence"]) - set(found.compared)):
        section.blocks.append(f"The {left_out[0]} events are left out of this test.")
    return Results([bias], sections=[section])


def _without_verdict(trials: pd.DataFrame, averaged: str, leading: list[Change]) -> Results:
    missing = Estimate(TERM, LABEL, note=str(NotEstimable(*NO_ESTIMATE)))
    apparent = Estimate.of(APPARENT_BIAS.name, APPARENT_BIAS.label, lambda: apparent_bias(trials).test)
    beyond = "than any habit that ignores valence would explain. That could be {}, or sound use of what they know."
    text = {
        1: f"people moved further toward good news {beyond.format('optimism')}",
        -1: f"people moved further toward bad news {beyond.format('pessimism')}",
        0: "there is no clear evidence that people moved further toward good news than toward bad, or less far.",
    }[direction(apparent)]
    if leading:
        text = (
            f"the {apparent.label.lower()} was {decimal(apparent.estimate)}. That average hides the difference above."
        )
    text = f"Averaged over {averaged}, {text}" if averaged else text[0].upper() + text[1:]
    section = Section(TITLE, [Finding(NO_VERDICT, missing.explanation), *findings(leading)])
    if apparent.p is not None:
        section.blocks.append(Finding(text, f"{apparent.label} = {with_test(apparent)}"))
    section.blocks.append(REMEDY)
    return Results([missing, apparent], sections=[section])


def _sentence(bias: Estimate) -> str:
    if bias.lower is None or bias.upper is None:
        return "There is no sign that people were optimistic or pessimistic."
    return {
        1: "People were optimistic: they gave good news more weight than bad news.",
        -1: "People were pessimistic: they gave good news less weight than bad news.",
        0: "There is no clear evidence that people weighed good news differently from bad news. The data fit any "
        f"extra weight on good news from {decimal(bias.lower)} to {decimal(bias.upper)}.",
    }[direction(bias)]


def beside_verdict(beta: Estimate, trials: pd.DataFrame) -> str:
    """How the optimism model's beta stands to the verdict."""
    bias = Estimate.of(TERM, LABEL, lambda: valence_bias(trials).test)
    why = (
        "The model assumes that everyone starts from their first answer and weighs every event alike. People who move "
        "toward the base rate, copy it or answer at random give it a beta although they have no bias, and so do "
        "events that differ in weight."
    )
    if bias.estimate is None:
        return f"This study gives no verdict on optimism, so don't report this beta as a bias. {why}"
    verdict = f"the verdict at the top of this report, {with_interval(bias)}"
    if direction(beta) == direction(bias):
        return f"This agrees with {verdict}."
    return f"This differs from {verdict}. {why} The verdict allows for all of these, so it is the finding to report."


def _draw(bias: Estimate, events: pd.DataFrame, canvas: "Canvas") -> None:
    axes, rows = canvas.subplots(), events.assign(row=np.arange(len(events)))
    axes.axvspan(bias.lower or 0, bias.upper or 0, color="0.9", linewidth=0)
    axes.axvline(bias.estimate or 0, color="0.25", linewidth=1.2)
    axes.axvline(0, color="0.25", linewidth=0.8, linestyle="--")
    for valence, colour, shape in (("negative", "C0", "v"), ("positive", "C1", "^"), ("neutral", "C2", "o")):
        if (some := rows[rows["valence"] == valence]).empty:
            continue
        sizes = 12 + 60 * some["share"] / rows["share"].max()
        style = {"s": sizes, "c": colour, "marker": shape, "label": f"{valence.title()} events", "zorder": 3}
        axes.scatter(some["estimate"], some["row"], **style)
    names = [name if len(name) <= 24 else f"{name[:23]}…" for name in map(str, rows.index)]
    axes.set_yticks(rows["row"], names, size=7, parse_math=False)
    axes.set(xlabel=f"{LABEL} (0 is no bias)", ylim=(-0.8, len(rows) - 0.2))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0, fontsize=8)

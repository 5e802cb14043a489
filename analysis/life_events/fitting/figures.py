"""The four figures of Powell (2022)."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Canvas

from analysis.core.results import Estimate, Figure
from analysis.reports.figures import BLUE, GREY, ORANGE
from analysis.reports.formatting import decimal

from ..measures import trial_measures
from ..scales import proportion
from ..summary import MAX_POINTS
from .estimates import EFFECTS, TRAITS

GUIDE: dict[str, Any] = {"color": "0.25", "linewidth": 0.8, "linestyle": "--"}
# For intervals below, around and above the rational value. Shapes say the same as colours, for print.
MARKS = ((BLUE, "<"), ("#8A8F98", "o"), (ORANGE, ">"))
SIDES = ("Interval below", "Interval includes", "Interval above")
AXES = {"alpha": "α, weight on evidence", "beta": "β, extra weight on good news"}
BANDS = ((0.85, 1.0), (0.4, 0.6), (-0.1, 0.3))
# Up to this many people are named. Beyond the second number, marks are pixels even in the SVG, which stays small.
NAMED, AS_SHAPES = 25, 500


def predictions(trials: pd.DataFrame, prediction: pd.Series, seed: int) -> Figure:
    before = 100 * proportion(trials["risk_before"])
    changes = pd.DataFrame({"x": prediction - before, "y": 100 * proportion(trials["risk_after"]) - before})
    caption = "Each trial's change against the conservatism model's prediction. On the dashed line they are equal."
    caption += f" A random {MAX_POINTS:,} trials are drawn." if len(changes) > MAX_POINTS else ""
    shown = changes.sample(min(len(changes), MAX_POINTS), random_state=np.random.default_rng(seed))
    return Figure("predictions", caption, partial(_draw_predictions, shown), (7.0, 4.2))


def _draw_predictions(changes: pd.DataFrame, canvas: Canvas) -> None:
    axes, opacity = canvas.subplots(), min(0.8, 16 / len(changes) ** 0.5)
    axes.plot(changes["x"], changes["y"], "o", markersize=3.5, markeredgewidth=0, alpha=opacity, rasterized=True)
    axes.plot([-100, 100], [-100, 100], **GUIDE)
    ticks, labels = range(-100, 101, 50), {"xlabel": "Predicted change (points)", "ylabel": "Observed change (points)"}
    axes.set(xlim=(-102, 102), ylim=(-102, 102), xticks=ticks, yticks=ticks, aspect="equal", **labels)


def forest(people: pd.DataFrame) -> Figure:
    caption = "Each person's estimate with its 95% credible interval, in order. The dashed line is the rational value."
    return Figure("people", caption, partial(_draw_forest, people), (7.0, float(np.clip(2 + len(people) / 7, 2.6, 6))))


def _draw_forest(people: pd.DataFrame, canvas: Canvas) -> None:
    names, count = [name for name in EFFECTS if name in people], len(people)
    width, size = np.clip(150 / count, 0.3, 1.3), np.clip(40 / count**0.5, 1.5, 5)
    fade = 0.6 if count <= AS_SHAPES else 0.25  # Bars merge, and would hide the estimates.
    for axes, name in zip(canvas.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        ranked = people.sort_values(name).assign(rank=range(count))
        for label, side, (colour, shape) in zip(EFFECTS[name].labels, SIDES, MARKS, strict=True):
            some = ranked[ranked[f"{name}_label"] == label]
            style = {"color": colour, "rasterized": count > AS_SHAPES}
            axes.hlines(
                some["rank"], some[f"{name}_lower"], some[f"{name}_upper"], linewidth=width, alpha=fade, **style
            )
            key = f"{side} {EFFECTS[name].rational:g} ({len(some):,})"
            axes.plot(some[name], some["rank"], shape, markersize=size, markeredgewidth=0, label=key, **style)
        axes.axvline(EFFECTS[name].rational, **GUIDE)
        axes.set(xlabel=AXES[name], ylim=(-0.7 - count / 100, count * 1.01 - 0.3), yticks=[])
        if count <= NAMED:
            short = [each if len(each) <= 18 else f"{each[:8]}…{each[-8:]}" for each in map(str, ranked.index)]
            axes.set_yticks(ranked["rank"], short, size=7)
        else:
            axes.set_ylabel(f"{count:,} people")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), markerscale=6 / size, borderaxespad=0, fontsize=8)


def examples(trials: pd.DataFrame, people: pd.DataFrame, seed: int) -> Iterator[Figure | str]:
    rng, chosen = np.random.default_rng(seed), {}
    for low, high in BANDS:
        if len(alphas := people["alpha"][people["alpha"].between(low, high)]):
            title = f"α from {decimal(low)} to {decimal(high)}: {min(len(alphas), 9)} of {len(alphas):,}"
            chosen[title] = alphas.sample(min(len(alphas), 9), random_state=rng).sort_values(ascending=False)
    if not chosen:
        yield "No example people are drawn, because nobody's alpha is from 0.85 to 1, 0.4 to 0.6 or −0.1 to 0.3."
        return
    caption = (
        "Observed change against the rational prediction, for up to nine random people in each range of alpha. "
        "A panel is one person, with their alpha, and spans −100 to 100 points. On the dashed line they are rational."
    )
    columns = max(4, *map(len, chosen.values()))
    size = (7.0, 0.5 + len(chosen) * (6.3 / columns + 0.45))
    yield Figure("examples", caption, partial(_draw_examples, trial_measures(trials), chosen, columns), size)


def _draw_examples(trials: pd.DataFrame, chosen: Mapping[str, pd.Series], columns: int, canvas: Canvas) -> None:
    """A row of people shares one Axes, each shifted along it: 27 Axes would take longer to draw than a fit."""
    pitch, square = 226, np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * 104
    for axes, (title, alphas) in zip(canvas.subplots(len(chosen), squeeze=False)[:, 0], chosen.items(), strict=True):
        centres = pd.Series(np.arange(len(alphas)) * pitch, alphas.index)
        frames = [square + np.array([centre, 0]) for centre in centres]
        axes.add_collection(LineCollection(frames, color="0.7", linewidth=0.6))
        axes.add_collection(LineCollection([frame[[0, 2]] for frame in frames], **GUIDE | {"linewidth": 0.5}))
        own = trials[trials["participant"].isin(alphas.index)]
        x = own["rational_update"] + own["participant"].map(centres)
        axes.plot(x, own["update"], "o", markersize=1.8 + 9 / columns, markeredgewidth=0, alpha=0.8)
        for centre, alpha in zip(centres, alphas, strict=True):
            axes.text(centre - 96, 94, decimal(alpha), size=7, va="top")
        axes.set(xlim=(-106, (columns - 1) * pitch + 106), ylim=(-106, 106), aspect="equal", yticks=[-100, 0, 100])
        axes.set_xticks([-100, 0, 100], ["−100", "0", "100"])
        axes.set_title(title, loc="left", size=9)
        axes.tick_params(labelsize=7, length=2, color=GREY)
        axes.spines[:].set_visible(False)
    axes.set_xlabel("Rational change (points)", loc="left")
    canvas.supylabel("Observed change (points)", size=9)


def traits(people: pd.DataFrame, slopes: Mapping[str, Estimate]) -> Iterator[Figure]:
    if names := " and ".join(TRAITS[trait] for trait in slopes):
        caption = (
            f"Each person's beta, with its 95% credible interval, against {names}. "
            "The solid line is least squares. People with the same value are spread slightly sideways."
        )
        yield Figure("traits", caption, partial(_draw_traits, people, slopes))


def _draw_traits(people: pd.DataFrame, slopes: Mapping[str, Estimate], canvas: Canvas) -> None:
    panels = canvas.subplots(1, len(slopes), sharey=True, squeeze=False)[0]
    for axes, (trait, slope) in zip(panels, slopes.items(), strict=True):
        known = people.dropna(subset=trait)
        values, count, tied = known[trait], len(known), known.groupby(trait)[trait]
        x = values + 0.7 * np.diff(np.unique(values)).min() * ((tied.cumcount() + 0.5) / tied.transform("size") - 0.5)
        style, opacity = {"color": BLUE, "rasterized": count > AS_SHAPES}, min(0.7, 3.5 / count**0.5)
        axes.vlines(x, known["beta_lower"], known["beta_upper"], linewidth=0.7, alpha=opacity, **style)
        axes.plot(x, known["beta"], "o", markersize=np.clip(40 / count**0.5, 1.5, 5), markeredgewidth=0, **style)
        axes.axhline(0, **GUIDE)
        ends = np.array([values.min(), values.max()])
        axes.plot(ends, known["beta"].mean() + slope.estimate * (ends - values.mean()), color=ORANGE, linewidth=1.8)
        axes.set_xlabel(TRAITS[trait].capitalize())
    panels[0].set_ylabel(AXES["beta"])

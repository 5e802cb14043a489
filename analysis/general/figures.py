"""A model's means or lines for one term, drawn over the answers that they come from."""

from dataclasses import dataclass
from functools import partial
from textwrap import fill, shorten
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.core.results import Figure
from analysis.stats.formula import Term
from analysis.stats.model import FittedModel

from .rows import PERSON

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MOST_COLOURS, MOST_PANELS, MOST_LEVELS = 8, 4, 30
MARKERS = "osD^vP<>"


@dataclass(frozen=True)
class Slice:
    """A level of a category, or the lower or upper half of a number."""

    label: str
    cell: dict[str, Any]
    rows: np.ndarray


def term_figure(name: str, model: FittedModel, term: Term, outcome: str) -> list[Figure]:
    """One figure, or none if there is nothing to draw. A number goes along the bottom, if the term has one."""
    if not model.has_tests:
        return []
    along, *rest = sorted(term, key=lambda each: (bool(model.levels(each)), -len(model.levels(each))))
    if len(model.levels(along)) > MOST_LEVELS:
        return []
    rest = [each for each in rest if len(model.levels(each)) <= MOST_COLOURS]
    shown = [along, *rest[:1], *[each for each in rest[1:] if len(model.levels(each)) <= MOST_PANELS][:1]]
    table = model.design.table
    dots = "each person’s mean" if PERSON in table and table[PERSON].duplicated().any() else "the answers"
    marks = "Large marks are the model’s means" if model.levels(along) else "Lines are the model’s predictions"
    caption = f"How {outcome} varies with {' and '.join(shown)}. {marks}, with 95% intervals. Small dots are {dots}."
    return [Figure(name, caption, partial(_draw, model, shown, outcome))]


def _slices(model: FittedModel, names: list[str]) -> list[Slice]:
    table = model.design.table
    if not names:
        return [Slice("", {}, np.ones(len(table), bool))]
    name, column = names[0], table[names[0]]
    if levels := model.levels(name):
        return [Slice(f"{name}: {level}", {name: level}, (column.astype(str) == level).to_numpy()) for level in levels]
    mean, sd = column.mean(), column.std()
    ends = sorted(column.unique()) if column.nunique() == 2 else [mean - sd, mean + sd]
    halves = (column < mean).to_numpy(), (column >= mean).to_numpy()
    return [Slice(f"{name}: {end:.3g}", {name: end}, half) for end, half in zip(ends, halves, strict=True)]


def _draw(model: FittedModel, shown: list[str], outcome: str, canvas: "Canvas") -> None:
    along, colours, panels = shown[0], _slices(model, shown[1:2]), _slices(model, shown[2:])
    grid = canvas.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, panel in zip(grid, panels, strict=True):
        for index, colour in enumerate(colours):
            part = Slice(_short(colour.label), panel.cell | colour.cell, panel.rows & colour.rows)
            _series(axes, model, along, part, index, len(colours))
        axes.set(title=_short(panel.label), xlabel=along)
        if levels := model.levels(along):
            upright = len(levels) * len(panels) > 10
            axes.set_xticks(range(len(levels)), [fill(_short(level), 16) for level in levels], rotation=90 * upright)
            axes.set_xlim(-0.6, len(levels) - 0.4)
    grid[0].set_ylabel(fill(_short(outcome, 80), 40))
    if shown[1:]:
        canvas.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=min(len(colours), 4))


def _series(axes: "Axes", model: FittedModel, along: str, part: Slice, index: int, count: int) -> None:
    table, y, rng = model.design.table[part.rows], model.design.formula.outcome, np.random.default_rng(index)
    if PERSON in table and PERSON not in (along, y):
        table = table.groupby([PERSON, along], observed=True)[y].mean().reset_index()
    levels, whole, colour = model.levels(along), model.design.table[along], f"C{index}"
    points = levels or np.linspace(whole.min(), whole.max(), 25)
    found = model.predictions(pd.DataFrame({along: points}).assign(**part.cell))
    if levels:
        room = 0.7 / count
        places = np.arange(len(levels)) + (index - (count - 1) / 2) * room
        x = places[pd.Index(levels).get_indexer(table[along].astype(str))] + rng.uniform(-0.3, 0.3, len(table)) * room
        errors = [found["estimate"] - found["lower"], found["upper"] - found["estimate"]]
        style: dict[str, Any] = {"marker": MARKERS[index], "ms": 7, "mec": "black", "ecolor": "black", "capsize": 4}
        axes.errorbar(places, found["estimate"], errors, ls="", color=colour, label=part.label, zorder=3, **style)
    else:
        x = table[along].to_numpy(float)
        axes.plot(points, found["estimate"], color=colour, ls=["-", "--"][index // 4], label=part.label, zorder=3)
        axes.fill_between(points, found["lower"], found["upper"], color=colour, alpha=0.18, lw=0)
    # Answers on a short scale would hide each other, so they are spread a little.
    values = table[y].to_numpy(float)
    steps = np.unique(values)
    spread = min(np.diff(steps).min(), np.ptp(steps) / 5) * 0.15 if 1 < len(steps) < 12 else 0
    heights = values + rng.uniform(-spread, spread, len(values))
    opacity = float(np.clip(12 / max(len(values), 1) ** 0.6, 0.08, 0.45))
    axes.scatter(x, heights, s=9, color=colour, alpha=opacity, lw=0, rasterized=len(values) > 300)


def _short(text: str, length: int = 40) -> str:
    return text if len(text) <= length else shorten(text, length, placeholder="…").removeprefix("…") or text[:length]

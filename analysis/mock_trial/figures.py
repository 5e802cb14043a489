"""The paper's figures, redrawn on a study's own data. Each function draws on the empty canvas that it is given last."""

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.core.results import Estimate
from analysis.reports.formatting import p_phrase
from analysis.stats.linear import INTERCEPT

from .accounts import Comparison, Evidence
from .design import Design, case_of
from .hypotheses import Model, Variables, noise_models
from .model import ACCOUNTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

# Places in the house style's colour cycle. Predicted affect is pink and observed affect green, as in the paper.
BLUE, ORANGE, OBSERVED, PREDICTED = "C0", "C1", "C2", "C3"
AFFECTS = (("predicted_affect", "Predicted", PREDICTED), ("observed_affect", "Observed", OBSERVED))
GUIDE: dict[str, Any] = {"color": "0.6", "linewidth": 0.7, "zorder": 0}
ERROR = "Affective prediction error (observed − predicted)"
UPDATES = {"update": "Change in the probability of guilt", "aligned": "Update toward own side"}
MAX_POINTS = 3000


@dataclass(frozen=True)
class Cell:
    title: str
    term: str
    trials: pd.DataFrame


def cells_of(trials: pd.DataFrame, design: Design) -> list[Cell]:
    if design.trials > 1:
        return [
            Cell(f"{role.capitalize()}, trial {number}", "", trials[(trials["role"] == role) & rows])
            for role in design.roles
            for number, rows in ((1, trials["trial"] == 1), (2, trials["trial"] > 1))
        ]
    if not design.has_cells:
        return [Cell(design.roles[0].capitalize(), "ape", trials)]
    groups, nobody = dict(iter(trials.groupby([case_of(trials), "role"], observed=True))), trials.iloc[:0]
    return [
        Cell(f"{str(case).replace('_', ' ')}, {role}", f"ape.{case}.{role}", groups.get((case, role), nobody))
        for case in design.cases_in(trials)
        for role in design.roles
    ]


def affect_size(cells: int) -> tuple[float, float]:
    return 7.0, 3.0 if cells <= 2 else 0.9 + 1.65 * -(-cells // 4)


def affect(cells: list[Cell], found: Mapping[str, Estimate], canvas: "Canvas") -> None:
    edges, centres, width = np.arange(0.5, 10), np.arange(1, 10), 0.42
    columns = min(len(cells), 4)
    panels = canvas.subplots(-(-len(cells) // columns), columns, sharey=True, squeeze=False).ravel()
    for axes, cell in zip(panels, cells, strict=False):
        done = cell.trials.dropna(subset="ape")
        for offset, (name, _, colour) in zip((-0.5, 0.5), AFFECTS if len(done) else (), strict=False):
            shares = 100 * np.histogram(done[name], edges)[0] / len(done)
            axes.bar(centres + offset * width, shares, width, color=colour, alpha=0.5, linewidth=0)
            axes.axvline(done[name].mean(), color=colour, linestyle="--", linewidth=1.5)
        test = found.get(cell.term)
        p = test.extra.get("p_holm", test.p) if test else None
        title = textwrap.shorten(cell.title[:1].upper() + cell.title[1:], 60, placeholder="…")
        detail = f"n = {len(done):,}" + ("" if p is None else f", {p_phrase(p)}")
        axes.set_title(f"{textwrap.fill(title, 104 // columns)}\n{detail}", size=8 if columns > 2 else 9)
        axes.set(xlim=edges[[0, -1]], xticks=centres[::2] if columns > 2 else centres)
    for axes in panels[len(cells) :]:
        axes.remove()
    canvas.supxlabel("Affect, from 1 (extremely negative) to 9 (extremely positive)", size=9)
    canvas.supylabel("People (%)", size=9)
    bars = next(axes.containers for axes in panels if axes.containers)
    canvas.legend(bars, [label for _, label, _ in AFFECTS], loc="outside upper center", ncols=2)


def _line(
    axes: "Axes", model: Model, x: np.ndarray, weights: Callable[[float], dict[str, float]], colour: str, label: str
) -> None:
    """The fitted line over the range of x, with its 95% band."""
    grid = np.linspace(x[model.fit.regression.rows].min(), x[model.fit.regression.rows].max(), 25)
    names, given = model.fit.regression.names, model.fit.regression.given
    # Factors are held at the sample's own mix, which can be estimated even if a cell is empty.
    held = {name: given[:, names.index(name)].mean() for name in model.study.factors}
    fitted = pd.DataFrame([model.fit.contrast({INTERCEPT: 1, **held, **weights(each)}) for each in grid])
    axes.fill_between(grid, fitted["lower"], fitted["upper"], color=colour, alpha=0.2, linewidth=0)
    axes.plot(grid, fitted["estimate"], color=colour, linewidth=1.8, label=label)
    axes.axhline(0, **GUIDE)
    axes.locator_params("x", integer=True)


def _points(axes: "Axes", model: Model, colours: np.ndarray) -> None:
    rng, regression = np.random.default_rng(0), model.fit.regression
    shown = rng.permutation(len(regression.y))[:MAX_POINTS]
    x = model.study["ape"][regression.rows][shown] + rng.uniform(-0.2, 0.2, len(shown))
    style = {"s": 9, "alpha": min(0.7, 6 / len(shown) ** 0.5), "linewidths": 0, "rasterized": True}
    axes.scatter(x, regression.y[shown], c=colours[regression.rows][shown].tolist(), **style)


def update_by_error(study: Variables, canvas: "Canvas") -> None:
    axes, model = canvas.subplots(), study.regress("aligned", "ape", *study.factors)
    _points(axes, model, np.full(len(study["ape"]), BLUE))
    _line(axes, model, study["ape"], lambda x: {"ape": x}, BLUE, "")
    axes.set(xlabel=ERROR, ylabel=UPDATES["aligned"])


def update_by_noise(study: Variables, canvas: "Canvas") -> None:
    axes, (model, _, sd) = canvas.subplots(), noise_models(study)
    _points(axes, model, np.where(study["noise"] < 0, BLUE, ORANGE))
    for noise, colour, label in ((-sd, BLUE, "Low noise (−1 SD)"), (sd, ORANGE, "High noise (+1 SD)")):
        _line(axes, model, study["ape"], lambda x, n=noise: {"ape": x, "noise": n, "ape:noise": x * n}, colour, label)  # type: ignore[misc]
    axes.set(xlabel=ERROR, ylabel=UPDATES[study.outcome])
    canvas.legend(loc="outside upper center", ncols=2)


def separate_effects(study: Variables, canvas: "Canvas") -> None:
    _, model, sd = noise_models(study)
    means = {name: study[name][model.fit.regression.rows].mean() for name, _, _ in AFFECTS}
    panels = canvas.subplots(1, 2, sharex=True, sharey=True)
    for axes, (name, label, colour) in zip(panels, AFFECTS, strict=True):

        def weights(x: float, name: str = name) -> dict[str, float]:
            at = means | {name: x}
            return {"noise": -sd, **at, **{f"{each}:noise": -sd * value for each, value in at.items()}}

        _line(axes, model, study[name], weights, colour, label)
        axes.set_xlabel(f"{label} affect")
    panels[0].set_ylabel(UPDATES[study.outcome])


def by_trial(found: Mapping[str, Estimate], design: Design, canvas: "Canvas") -> None:
    panels = canvas.subplots(1, 1 + design.belief, squeeze=False)[0]
    series = [(panels[0], "ape", 0.0, "0.25", "")]
    for role in design.roles if design.belief else ():
        shift, colour = (-0.06, ORANGE) if design.sides[role] > 0 else (0.06, BLUE)
        series.append((panels[1], f"update.{role}", shift, colour, role.capitalize()))
    for axes, term, shift, colour, label in series:
        estimates = [found[f"{term}.trial{number}"] for number in (1, 2)]
        y, upper = np.array([(each.estimate, each.upper) for each in estimates], float).T
        axes.errorbar(np.array([1, 2]) + shift, y, upper - y, fmt="o-", color=colour, capsize=3, label=label)
    for axes, label in zip(panels, ("Affective prediction error", UPDATES["update"]), strict=False):
        axes.axhline(0, **GUIDE)
        axes.set(xlim=(0.6, 2.4), xticks=[1, 2], xticklabels=["First trial", "Second trial"], ylabel=label)
    if design.belief:
        canvas.legend(loc="outside upper right", ncols=2)


def accounts(comparison: Comparison, evidence: Evidence, canvas: "Canvas") -> None:
    scores, fit = canvas.subplots(1, 2)
    for row, name in enumerate(ACCOUNTS):
        gap, se = (1e4 * value for value in comparison.behind(name))
        scores.errorbar(gap, row, xerr=se, fmt="o", capsize=3, color=BLUE if name == comparison.winner else "0.45")
    scores.axvline(0, **GUIDE)
    scores.set(yticks=range(len(ACCOUNTS)), yticklabels=[name.capitalize() for name in ACCOUNTS.values()])
    scores.set(xlabel="Error above the best (points²)", ylim=(len(ACCOUNTS) - 0.5, -0.5))
    people = pd.DataFrame(
        {"y": evidence.update, "x": evidence.update - comparison.accounts["bayesian"].errors(evidence)}
    )
    ranks = people["x"].rank(method="first", pct=True)
    groups = people.groupby(np.ceil(ranks * min(10, max(len(people) // 10, 1))))
    fit.errorbar(groups["x"].mean(), groups["y"].mean(), 1.96 * groups["y"].sem(), fmt="o", markersize=4, capsize=2)
    fit.axline((people["x"].mean(),) * 2, slope=1, linestyle="--", **GUIDE)
    fit.set(xlabel="Bayesian account's prediction", ylabel=UPDATES["aligned"])
    fit.locator_params(nbins=5)

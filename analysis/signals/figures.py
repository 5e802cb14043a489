"""The figures. Each function draws on an empty canvas."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .verdicts import Found

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

WEIGHTS = {"prior": "Prior", "signal_for": "Signals for", "signal_against": "Signals against"}
MOST_POINTS, GROUPS = 3000, 10
BAYES: dict[str, Any] = {"color": "0.45", "linestyle": "--", "linewidth": 0.8}
DOTS: dict[str, Any] = {"s": 8, "linewidths": 0, "rasterized": True}


def weights(people: pd.DataFrame, found: Found, canvas: "Canvas") -> None:
    axes, rng = canvas.subplots(), np.random.default_rng(0)
    own = people[list(WEIGHTS)].stack().dropna()
    low, high = np.quantile([*own, 0, 1], [0.02, 0.98])
    for row, name in enumerate(WEIGHTS):
        values = people[name].dropna().clip(min(low, 0), max(high, 1.2))[:MOST_POINTS]
        axes.scatter(values, row + rng.uniform(-0.25, 0.25, len(values)), alpha=_opacity(len(values)), **DOTS)
        if (overall := found[f"grether.{name}"]).estimate is not None:
            margin = None if overall.upper is None else overall.upper - overall.estimate
            axes.errorbar(overall.estimate, row, xerr=margin, fmt="D", color="black", markersize=4, capsize=5)
    axes.axvline(1, **BAYES)
    axes.set(xlabel="Weight", yticks=range(3), yticklabels=list(WEIGHTS.values()), ylim=(2.5, -0.5))


def beliefs(trials: pd.DataFrame, canvas: "Canvas") -> None:
    done = trials.dropna(subset="deviation")
    shown = done.sample(min(len(done), MOST_POINTS), random_state=0)
    panels = (
        ("bayesian_posterior", "belief_after", "Bayesian posterior (%)", "Belief after the signal (%)"),
        ("bayesian_update", "update", "Bayesian change (points)", "Change in belief (points)"),
    )
    for axes, (x, y, across, up) in zip(canvas.subplots(1, 2), panels, strict=True):
        axes.scatter(shown[x], shown[y], alpha=_opacity(len(shown)), **DOTS)
        means = done[[x, y]].groupby(np.ceil(done[x].rank(pct=True) * GROUPS)).mean()
        axes.plot(means[x], means[y], "o-", color="C1", markersize=4)
        axes.axline((0, 0), slope=1, **BAYES)
        axes.set(xlabel=across, ylabel=up)


def _opacity(count: int) -> float:
    return min(0.7, 6 / max(count, 1) ** 0.5)

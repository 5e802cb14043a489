"""How many people to recruit, by formula and by simulation, and what they cost."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from analysis.core.dataset import Progress, no_progress
from experiments.errors import CredenceError
from experiments.protocol.schema import Protocol

from .analytic import sample_size
from .cost import Budget
from .monte_carlo import provenance, rate
from .planner import Planner, planner_of
from .settings import (
    ANALYTIC,
    FEWEST_PEOPLE,
    MOST_TRIALS,
    SIMULATION,
    check_work,
    read_all,
    read_item_counts,
    read_sizes,
)

POINTS, PILOT_RUNS, PILOT_SHARE, ADDED_SHARE = 8, 40, 0.05, 0.2
PILOT_STEPS = (10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300, 400, 500)
"""Distances between the sizes of a curve, tried in turn."""
MOST_ADDED = 16

Points = dict[int, dict[str, dict[str, float]]]
"""By size and hypothesis, the power and its interval."""


def analytic_power(protocol: Protocol, **given: Any) -> dict[str, Any]:
    """Takes the settings in `ANALYTIC`."""
    settings = read_all(ANALYTIC, given)
    found = sample_size(planner_of(protocol).formula, settings["effect_size"], settings["alpha"], settings["power"])
    budget, needed = Budget.of(protocol, settings), found["n_required"]
    about = {"settings": settings, "provenance": provenance(protocol)}
    return {"advice": budget.advice(needed), **found, "cost": budget.cost(needed), **about}


@dataclass(frozen=True)
class Simulation:
    planner: Planner
    budget: Budget
    settings: dict[str, Any]
    effects: dict[str, Any]
    sizes: list[int]
    by_items: dict[int, Planner]
    """The planner for each other number of items that is to be tried."""

    @classmethod
    def of(
        cls,
        protocol: Protocol,
        sizes: Any = None,
        effects: Mapping[str, Any] | None = None,
        items: Any = None,
        **given: Any,
    ) -> "Simulation":
        """Takes the settings in `SIMULATION`, and refuses at once what couldn't be run."""
        planner, settings, sizes = planner_of(protocol), read_all(SIMULATION, given), read_sizes(sizes)
        effects, counts = planner.read_effects(effects or {}), read_item_counts(items)
        chosen = planner.assuming(effects)
        if counts and not (name := chosen.items_effect):
            raise CredenceError("These tests don't repeat over items, so there is no number of items to vary.")
        by_items = {count: planner.assuming(planner.read_effects(effects | {name: count})) for count in counts}
        trials = sum(each.trials_per_person for each in (chosen, *by_items.values()))
        fewest = PILOT_STEPS[0] * sum(range(POINTS + 1))
        check_work((sum(sizes) or fewest) * trials * settings["runs"])
        return cls(chosen, Budget.of(protocol, settings), settings, effects, sizes, by_items)

    @property
    def arguments(self) -> dict[str, Any]:
        return self.settings | {"sizes": self.sizes, "effects": self.effects, "items": list(self.by_items)}

    def run(self, progress: Progress = no_progress) -> dict[str, Any]:
        def part(number: int, note: str = "") -> Progress:
            return lambda share, doing: progress((number + share) / (1 + len(self.by_items)), doing + note)

        plan, by_items = self._plan(part(0)), []
        for number, (count, planner) in enumerate(self.by_items.items(), 1):
            other = replace(self, planner=planner)._plan(part(number, f", with {count} items"))
            by_items.append({"n_items": count} | {key: other[key] for key in ("n_required", "hypotheses")})
        return plan | {"by_items": by_items}

    def _plan(self, progress: Progress) -> dict[str, Any]:
        points = self._points(progress)
        sizes, wanted = sorted(points), self.settings["power"]
        curves: list[dict[str, Any]] = []
        for hypothesis in self.planner.hypotheses:
            curve = _curve(points, hypothesis.name)
            needed, fewest, most = (self._crossing(curve, key) for key in ("rate", "upper", "lower"))
            sizing = {"n_required": needed, "n_lower": fewest, "n_upper": most}
            curves.append(asdict(hypothesis) | sizing | {"cost": needed and self.budget.cost(needed), "curve": curve})
        main = [each for each in curves if each["main"]]
        if short := [each for each in main if each["n_required"] is None]:
            needed, reached = None, short[0]["curve"][-1]["rate"]
            advice = (
                f"{sizes[-1]:,} included people are too few: “{short[0]['label']}” has {reached:.0%} power, "
                f"not {100 * wanted:g}%. {self.planner.shortfall}"
            )
        else:
            needed = max(each["n_required"] for each in main)
            advice = self.budget.advice(needed)
            if needed <= sizes[0]:
                advice += " Fewer may do: no smaller size was tried."
            elif gaps := [gap for each in main if (gap := self._gap(each["curve"], "rate"))]:
                advice += " This is rough: try sizes between {:,} and {:,}.".format(*max(gaps))
            if left := [f"“{each['label']}”" for each in curves if (each["n_required"] or math.inf) > needed]:
                advice += f" That is too few for {left[0] if len(left) == 1 else f'{len(left)} of the other tests'}."
        return {
            "advice": advice,
            "n_required": needed,
            "cost": needed and self.budget.cost(needed),
            "method": self.planner.method,
            "approximate": self.planner.approximate,
            "hypotheses": curves,
            "sizes": [self.budget.cost(size) for size in sizes],
            "settings": self.arguments | {"effects": self.planner.in_full(self.effects)},
            "provenance": provenance(self.budget.protocol),
        }

    def _points(self, progress: Progress) -> Points:
        """The sizes asked for, and more wherever a size needed would be read off a line between far-apart ones."""
        sizes = self.sizes or self._pilot(progress)
        each = (1 - PILOT_SHARE - ADDED_SHARE) / len(sizes)
        points = {size: self._point(size, progress, PILOT_SHARE + n * each, each) for n, size in enumerate(sizes)}
        names = [test.name for test in sorted(self.planner.hypotheses, key=lambda test: not test.main)]
        groups, each = self.planner.formula.groups, ADDED_SHARE / MOST_ADDED
        for added in range(MOST_ADDED):
            gaps = (self._gap(_curve(points, name), key) for key in ("rate", "lower", "upper") for name in names)
            if not (gap := next(filter(None, gaps), None)):
                break
            size = max(gap[0] // groups + 1, round(math.sqrt(gap[0] * gap[1]) / groups)) * groups
            if (sum(points) + size) * self.planner.trials_per_person * self.settings["runs"] > 2 * MOST_TRIALS:
                break
            points[size] = self._point(size, progress, 1 - ADDED_SHARE + added * each, each)
        return points

    def _point(self, size: int, progress: Progress, start: float, share: float) -> dict[str, dict[str, float]]:
        outcomes, runs = [], self.settings["runs"]
        for done, outcome in enumerate(self._studies(size, runs)):
            outcomes.append(outcome)
            if done % 20 == 0:
                progress(start + share * done / runs, f"simulating studies of {size:,} people")
        return {name: rate([each[name] for each in outcomes]) for name in outcomes[0]}

    def _around(self, curve: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
        """The last point that is short of the power wanted, and the next, as far as they exist."""
        short = [place for place, point in enumerate(curve) if point[key] < self.settings["power"]]
        return curve[short[-1] : short[-1] + 2] if short else []

    def _gap(self, curve: list[dict[str, Any]], key: str) -> tuple[int, int] | None:
        """The sizes around the power wanted, if they are too far apart to draw a line between."""
        if len(pair := self._around(curve, key)) < 2:
            return None
        (few, low), (many, high) = ((point["n"], point["rate"]) for point in pair)
        # A power of nearly 0 or 1 doesn't say how long ago the curve got there.
        widest = 2 if low > 0.02 and high < 0.98 and high - low < 0.4 else 1.15
        return (few, many) if many > max(widest * few, few + 2 * self.planner.formula.groups) else None

    def _studies(self, size: int, runs: int, pilot: bool = False) -> Any:
        """The places for this size are bought, and chance decides how many of their people are excluded."""
        rng = np.random.default_rng([self.settings["seed"], size, pilot])
        included = rng.binomial(self.budget.places(size), 1 - self.settings["exclusion_rate"], runs)
        return self.planner.studies(included.clip(2), self.effects, self.settings["alpha"], rng)

    def _pilot(self, progress: Progress) -> list[int]:
        """Even steps, up to a size at which a few runs find every main hypothesis comfortably powered."""
        main, groups = [each.name for each in self.planner.hypotheses if each.main], self.planner.formula.groups
        affordable = MOST_TRIALS / (self.settings["runs"] * self.planner.trials_per_person * sum(range(POINTS + 1)))
        widest = min(affordable, self.planner.largest_pilot / POINTS)
        steps = sorted({groups * math.ceil(step / groups) for step in PILOT_STEPS if step <= widest})
        for place, step in enumerate(steps):
            progress(PILOT_SHARE * place / len(steps), "finding the sizes to try")
            outcomes = list(self._studies(POINTS * step, PILOT_RUNS, pilot=True))
            if min(np.mean([each[name] for each in outcomes]) for name in main) >= (2 + self.settings["power"]) / 3:
                break
        return [max(FEWEST_PEOPLE, step * point) for point in range(1, POINTS + 1)]

    def _crossing(self, curve: list[dict[str, Any]], key: str) -> int | None:
        """Where the curve last rises through the power wanted, in whole groups. Its probit is nearly linear in √n."""
        wanted, groups = self.settings["power"], self.planner.formula.groups
        if not (pair := self._around(curve, key)):
            return curve[0]["n"]
        if len(pair) < 2:
            return None
        if key == "upper" and pair[1][key] == 1:  # Full power may have been reached anywhere between the two.
            return pair[0]["n"]
        edge = min(0.5 / self.settings["runs"], (1 - wanted) / 2)
        heights = ndtri(np.clip([point[key] for point in pair], edge, 1 - edge))
        exact = np.interp(ndtri(wanted), heights, np.sqrt([point["n"] for point in pair])) ** 2
        return groups * math.ceil(round(exact, 6) / groups)


def _curve(points: Points, hypothesis: str) -> list[dict[str, Any]]:
    return [{"n": size, **points[size][hypothesis]} for size in sorted(points)]

"""An effect in a plain sentence, with its statistic and effect size as a paper would print them."""

import math
from dataclasses import replace

from scipy.special import expit

from analysis.core.results import Estimate
from analysis.reports import apa
from analysis.reports.formatting import decimal
from analysis.stats.coding import Cell, Number
from analysis.stats.model import FittedModel
from analysis.stats.random_effects import BOUNDARY
from experiments.protocol.hypotheses import Direction
from experiments.protocol.variates import Variate

from .hypotheses import Effect

ALPHA = 0.05
MOST_NAMED = 4


def outcome_words(outcome: Variate) -> str:
    return f"the chance of “{outcome.option}” on {outcome.base}" if outcome.option else outcome.name


def effect_size(model: FittedModel, effect: Effect, found: Estimate) -> Estimate:
    """Slopes are per standard deviation of the predictor, and a contrast's weights are scaled to compare two means.

    A test of several log odds has no size of its own, so it gets the odds ratio between its extremes.
    """
    if model.logistic and not effect.weights and len(effect.term) == 1 and found.p is not None:
        (name,), means = effect.term, _means(model, effect.term[0])
        if means:
            return model.effect_size(model.difference(name, max(means, key=means.__getitem__), _lowest(means)))
    numbers = [each for name in effect.term if isinstance(each := model.design.variables[name], Number)]
    per = math.prod(each.sd for each in numbers if not _is_flag(each)) if found.p is not None else 1
    per = 2 / sum(abs(weight) for weight, _ in effect.weights) if effect.is_contrast else per
    return model.effect_size(found, per)


def statistic(
    model: FittedModel, effect: Effect, found: Estimate, size: Estimate, direction: Direction = "two-sided"
) -> str:
    numbers = [each for name in effect.term if isinstance(each := model.design.variables[name], Number)]
    per_sd = " per SD" if not all(map(_is_flag, numbers)) else ""
    if model.logistic:
        name = f"OR{per_sd}" if effect.weights else "OR of highest to lowest"
    else:
        name = f"d{per_sd}" if effect.weights else "partial η²"
    # The model's description has the whole note, which would otherwise follow every statistic.
    found = replace(found, note=found.note.replace(BOUNDARY, "The fit is singular."))
    return apa.test(found, size, name, one_sided=direction != "two-sided")


def sentence(model: FittedModel, effect: Effect, found: Estimate, outcome: str, is_clear: bool) -> str:
    """`is_clear` says whether the test passed its threshold."""
    first, *others = effect.term
    if found.p is None or found.estimate is None:
        what = f"contrast {effect.name}" if effect.is_contrast else f"effect of {' × '.join(effect.term)}"
        return f"The {what} on {outcome} couldn't be tested."
    if effect.is_contrast:
        high, low = ([cell for weight, cell in effect.weights if weight * sign > 0] for sign in (1, -1))
        return _comparison(outcome, _cells(model, high), _cells(model, low), found.estimate, is_clear)
    if others:
        verb = "depended" if is_clear else "didn't clearly depend"
        whole = (
            f"The effect of {first} on {outcome} {verb} on {' and '.join(others)}{' together' if others[1:] else ''}"
        )
        return whole + (_simple_effects(model, first, others[0]) if len(others) == 1 else ".")
    if not (levels := model.levels(first)):
        if not is_clear:
            return f"There was no clear relation between {first} and {outcome}."
        unit = " in log odds" if model.logistic else ""
        step = f"by {_amount(abs(found.estimate), found)}{unit} for each unit"
        return f"As {first} rose, {outcome} {'rose' if found.estimate > 0 else 'fell'}, {step}."
    if len(levels) == 2:
        one, other = (_cells(model, [{first: level}]) for level in levels)
        return _comparison(outcome, one, other, found.estimate, is_clear)
    if not is_clear or not (means := _means(model, first)):
        return f"{first} made {'a' if is_clear else 'no clear'} difference to {outcome}."
    top, bottom = (_cells(model, [{first: level}]) for level in (max(means, key=means.__getitem__), _lowest(means)))
    return f"On average, {outcome} differed by {first}. It was highest where {top} and lowest where {bottom}."


def prediction(effect: Effect, outcome: str, direction: Direction) -> str:
    """What a preregistration commits to."""
    if not effect.weights:
        first, *others = effect.term
        if others:
            return f"The effect of {first} on {outcome} depends on {' and '.join(others)}."
        return f"On average, {outcome} differs by {first}."
    sign = {"two-sided": "differs from zero", "greater": "is above zero", "less": "is below zero"}[direction]
    if effect.is_contrast:
        weights = "; ".join(f"{weight:+.3g} where {_where(cell)}" for weight, cell in effect.weights)
        return f"The contrast {effect.name} of {outcome} ({weights}) {sign}."
    high, low = effect.weights[0][1], effect.weights[-1][1]
    first, *others = effect.term
    is_slope = not isinstance(high[first], str)
    if not others and is_slope:
        verb = {"two-sided": "changes", "greater": "rises", "less": "falls"}[direction]
        return f"As {first} rises, {outcome} {verb}."
    word = {"two-sided": "different", "greater": "higher", "less": "lower"}[direction]
    if not others:
        return f"On average, {outcome} is {word} where {first} is {high[first]} than where it is {low[first]}."
    what = (
        f"slope of {outcome} on {first}" if is_slope else f"difference in {outcome}, {high[first]} minus {low[first]},"
    )
    steps = [
        f"where {name} is {high[name]} than where it is {low[name]}"
        if isinstance(high[name], str)
        else f"as {name} rises"
        for name in others
    ]
    if len(steps) == 1:
        return f"The {what} is {word} {steps[0]}."
    return f"The {what} changes {steps[0].replace(' than ', ' compared with ')}, and that change is {word} " + (
        ", and likewise ".join(steps[1:]) + "."
    )


def _comparison(outcome: str, one: str, other: str, difference: float, is_clear: bool) -> str:
    if not is_clear:
        return f"On average, {outcome} was not clearly different where {one} than where {other}."
    return f"On average, {outcome} was {'higher' if difference > 0 else 'lower'} where {one} than where {other}."


def _simple_effects(model: FittedModel, name: str, other: str) -> str:
    """The end of a sentence. It is bare unless there is one difference or slope at each of a few levels."""
    own, levels = model.levels(name), model.levels(other)
    if own and not levels:
        return _simple_effects(model, other, name)
    if len(own) > 2 or not 0 < len(levels) <= MOST_NAMED:
        return "."
    parts = []
    for level in levels:
        found = model.difference(name, own[0], own[1], {other: level}) if own else model.slope(name, {other: level})
        parts.append(f"{_amount(found.estimate, found)} where {other} is {level}")
    what = f"{own[0]} minus {own[1]}" if own else f"the slope of {name}"
    return f": {'in log odds, ' if model.logistic else ''}{what} was {', '.join(parts[:-1])} and {parts[-1]}."


def _amount(value: float | None, found: Estimate) -> str:
    return decimal(value, apa.places_for(found.se))


def _cells(model: FittedModel, cells: list[Cell]) -> str:
    named = [f"{_where(cell)} ({_mean(model, cell)})" for cell in cells[:MOST_NAMED]]
    return " or ".join(named) + (f", or in {len(cells) - MOST_NAMED} more cells" if cells[MOST_NAMED:] else "")


def _where(cell: Cell) -> str:
    return " and ".join(f"{name} is {level}" for name, level in cell.items())


def _mean(model: FittedModel, cell: Cell) -> str:
    found = model.mean(cell)
    if model.logistic and found.estimate is not None:
        return f"{expit(found.estimate):.0%}"
    return f"M = {decimal(found.estimate, 2 if (found.se or 1) > 0.01 else apa.places_for(found.se))}"


def _means(model: FittedModel, name: str) -> dict[str, float]:
    found = zip(model.levels(name), model.means(name), strict=True)
    return {level: mean.estimate for level, mean in found if mean.estimate is not None}


def _lowest(means: dict[str, float]) -> str:
    return min(means, key=means.__getitem__)


def _is_flag(number: Number) -> bool:
    return bool(((number.values == 0) | (number.values == 1)).all())


def renamed(found: Estimate, prefix: str, label: str) -> Estimate:
    return replace(found, term=f"{prefix}.{found.term}", label=f"{label}: {found.label}")

"""A declared hypothesis as a model, and the tests of that model on which it rests."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import pandas as pd

from analysis.core.results import Estimate
from analysis.stats.coding import Cell, Value
from analysis.stats.design import ModelFrame
from analysis.stats.formula import Term
from analysis.stats.model import FittedModel
from experiments.errors import CredenceError
from experiments.protocol.errors import CodedError, Problem
from experiments.protocol.hypotheses import Direction, Hypothesis
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate, find, find_outcome

from .rows import expected_rows
from .specification import Specification, can_separate, specify, with_lower_terms


@dataclass(frozen=True)
class Effect:
    """A main effect, an interaction or a planned contrast."""

    name: str
    """`frame`, `frame:source`, or the contrast's own name."""
    term: Term
    """The columns that it is about."""
    weights: tuple[tuple[float, Cell], ...] = ()
    """Of marginal means, if the effect is one signed number. A slope is the step from 0 to 1."""
    is_contrast: bool = False

    def estimate(self, model: FittedModel, direction: Direction = "two-sided") -> Estimate:
        """A t or z test if it has weights, and otherwise the Type III test."""
        if not self.weights:
            return model.test(*self.term)
        kind, label = ("contrast", "Contrast") if self.is_contrast else ("effect", "Effect of")
        return model.contrast(
            self.weights, direction, f"{kind}.{self.name}", f"{label} {self.name.replace(':', ' × ')}"
        )


@dataclass(frozen=True)
class Plan:
    """All that the protocol fixes about a hypothesis's test, before there is any data."""

    name: str
    hypothesis: Hypothesis
    variates: tuple[Variate, ...]
    """The outcome, then the predictors, then the covariates."""
    specification: Specification
    effects: tuple[Effect, ...]

    @property
    def loop(self) -> str:
        return self.variates[0].loop

    def estimates(self, model: FittedModel) -> list[Estimate]:
        """One for each of `effects`, with a one-sided p if the hypothesis has a direction."""
        return [effect.estimate(model, self.hypothesis.direction) for effect in self.effects]


def effect_of(term: Term, levels: Mapping[str, list[str]]) -> Effect:
    """The first level minus the second, or a slope, or for an interaction the difference between those."""
    if any(len(levels[name]) not in (0, 2) for name in term):
        return Effect(":".join(term), term)
    values: list[Sequence[Value]] = [levels[name] if levels[name] else [1.0, 0.0] for name in term]
    ends = [list(zip((1, -1), each, strict=True)) for each in values]
    weights = tuple(
        (math.prod(sign for sign, _ in corner), dict(zip(term, (value for _, value in corner), strict=True)))
        for corner in product(*ends)
    )
    return Effect(":".join(term), term, weights)


def levels_in(rows: pd.DataFrame, variates: tuple[Variate, ...]) -> dict[str, list[str]]:
    present = {each.column: set(rows[each.column]) if each.levels else () for each in variates}
    return {each.column: [level for level in each.levels if level in present[each.column]] for each in variates}


def plan_of(protocol: Protocol, name: str) -> Plan:
    """Raises CodedError if the design can't test the hypothesis."""
    return _plan(protocol.frozen, name)


def testable_plans(protocol: Protocol) -> list[Plan]:
    """Of the others, the pre-launch check and the report both say why they can't be tested."""
    untestable = {problem.path[-1] for problem in problems(protocol)}
    return [plan_of(protocol, name) for name in protocol.analyses if name not in untestable]


def problems(protocol: Protocol) -> Iterator[Problem]:
    for name in protocol.analyses:
        try:
            plan_of(protocol, name)
        except CodedError as error:
            yield Problem(("analyses", name), f"This hypothesis can't be tested: {error}.", code=error.code)


@lru_cache(maxsize=64)
def _plan(frozen: str, name: str) -> Plan:
    protocol = Protocol.from_frozen(frozen)
    hypothesis = protocol.analyses[name]
    outcome = find_outcome(protocol, hypothesis.outcome)
    named = {each: find(protocol, each) for each in (*hypothesis.predictors, *hypothesis.covariates)}
    variates = (outcome, *named.values())
    _check_roles(variates)
    rows = expected_rows(protocol, outcome.loop, variates)
    order = [each.column for each in named.values()]
    main: list[Term] = [(named[each].column,) for each in hypothesis.predictors]
    crossed = [
        tuple(sorted((named[each].column for each in term), key=order.index)) for term in hypothesis.interactions
    ]
    levels = levels_in(rows, variates)
    _check_rows(rows, variates)
    contrasts = [_contrast(title, weights, named, levels) for title, weights in hypothesis.contrasts.items()]
    tested = with_lower_terms([*main, *crossed, *(each.term for each in contrasts)], order)
    terms = with_lower_terms([*tested, *((column,) for column in order)], order)
    effects = contrasts or [effect_of(term, levels) for term in dict.fromkeys(crossed or main)]
    if hypothesis.direction != "two-sided" and (unsigned := [each.name for each in effects if not each.weights]):
        fault = f"`{unsigned[0]}` has more than two levels, so its effect has no direction"
        raise CodedError("direction_unclear", f"{fault}. Add a planned contrast, or make the test two-sided")
    try:
        if stuck := next((term for end, term in enumerate(terms, 1) if not can_separate(rows, terms[:end])), None):
            fault = f"the design can't tell the effect of `{':'.join(stuck)}` from those of the other terms"
            raise CodedError("confounded", f"{fault}. Leave one out, or add the combinations that nobody is shown")
        specification = specify(rows, outcome, terms, tested)
        if specification.random:
            ModelFrame(rows, specification.formula).check_size()
    except CredenceError as error:
        raise CodedError("model_too_large", str(error).removesuffix(".")) from None
    return Plan(name, hypothesis, variates, specification, tuple(effects))


def _check_roles(variates: tuple[Variate, ...]) -> None:
    outcome, *others = variates
    for index, each in enumerate(others):
        if each.base == outcome.base or each in others[:index]:
            raise CodedError("variable_repeated", f"`{each.base}` can have only one role in a hypothesis")
        if each.loop not in ("", outcome.loop):
            fault = f"`{each.name}` has a value for each {each.loop}, but `{outcome.name}` is asked outside that loop"
            raise CodedError("other_loop", fault)


def _check_rows(rows: pd.DataFrame, variates: tuple[Variate, ...]) -> None:
    if rows.empty:
        names = ", ".join(f"`{each.name}`" for each in variates)
        raise CodedError("never_together", f"nobody has a value for all of {names}")
    for each in variates[1:]:
        # Random answers may never reach a score's rare values, though real ones could.
        if each.source != "score" and rows[each.column].nunique() < 2:
            fault = f"`{each.name}` is the same for everyone who is asked `{variates[0].base}`"
            raise CodedError("constant_predictor", fault)


def _contrast(
    name: str, weights: Mapping[str, float], named: Mapping[str, Variate], levels: Mapping[str, list[str]]
) -> Effect:
    cells = [_cell(key, named, levels) for key in weights]
    if any(cell.keys() != cells[0].keys() for cell in cells):
        raise CodedError("contrast_unclear", f"every weight of `{name}` must name the same predictors")
    if any(cell in cells[:index] for index, cell in enumerate(cells)):
        raise CodedError("contrast_unclear", f"`{name}` gives two weights to the same cell")
    # Typed thirds don't quite sum to zero, which would let the overall mean into the contrast.
    excess = sum(weights.values()) / sum(map(abs, weights.values()))
    exact = [weight - excess * abs(weight) for weight in weights.values()]
    term = tuple(each.column for each in named.values() if each.column in cells[0])
    return Effect(name, term, tuple(zip(exact, cells, strict=True)), is_contrast=True)


def _cell(key: str, named: Mapping[str, Variate], levels: Mapping[str, list[str]]) -> dict[str, str]:
    """From `gain`, `gain, expert` or `frame=gain, source=expert`."""
    spellings: dict[str, set[tuple[str, str]]] = {}
    for written, each in named.items():
        for level in levels[each.column]:
            for spelling in (level, f"{written}={level}", f"{each.name}={level}"):
                spellings.setdefault(spelling, set()).add((each.column, level))
    cell: dict[str, str] = {}
    for part in [key] if key in spellings else key.split(","):
        text = part if part in spellings else "=".join(word.strip() for word in part.split("="))
        if not (found := sorted(spellings.get(text, ()))):
            raise CodedError("unknown_level", f"`{text[:60]}` is not a level of any of its predictors")
        (column, level), *others = found
        if others:
            raise CodedError("contrast_unclear", f"several predictors have `{text}`, so write `{column}={level}`")
        if column in cell:
            raise CodedError("contrast_unclear", f"`{key[:60]}` names two levels of `{column}`")
        cell[column] = level
    return cell

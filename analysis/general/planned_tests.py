"""The tests that a study will get, as far as they can be known before there is any data."""

from dataclasses import dataclass
from itertools import islice

from experiments.protocol.hypotheses import Direction
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate

from .default_models import choose, default_outcomes, design_variates
from .hypotheses import Effect, effect_of, levels_in, testable_plans
from .rows import expected_rows
from .specification import Specification

MOST_OUTCOMES = 12


@dataclass(frozen=True)
class PlannedTest:
    name: str
    """The hypothesis's name or, for the design's own tests, the outcome's."""
    variates: tuple[Variate, ...]
    """The outcome, and then all that its model needs."""
    specification: Specification
    effects: tuple[Effect, ...]
    direction: Direction = "two-sided"
    is_declared: bool = False

    @property
    def outcome(self) -> Variate:
        return self.variates[0]


def declared_tests(protocol: Protocol) -> list[PlannedTest]:
    return [
        PlannedTest(plan.name, plan.variates, plan.specification, plan.effects, plan.hypothesis.direction, True)
        for plan in testable_plans(protocol)
    ]


def default_test(protocol: Protocol, outcome: Variate) -> PlannedTest | None:
    """None if nothing varies among those who give this answer."""
    if not (design := design_variates(protocol, outcome.loop)):
        return None
    rows = expected_rows(protocol, outcome.loop, [outcome, *design], complete=False).dropna(subset=outcome.column)
    if rows.empty or not (specification := choose(protocol, outcome, rows).main):
        return None
    columns = {name for term in specification.terms for name in term} | dict(specification.random).keys()
    variates = (outcome, *(each for each in design if each.column in columns))
    levels = levels_in(rows, variates)
    effects = tuple(effect_of(term, levels) for term in specification.terms)
    return PlannedTest(outcome.name, variates, specification, effects)


def likely_outcomes(protocol: Protocol) -> list[Variate]:
    """Those that a study is most probably about come first: answers in a loop, then scores, then the others."""
    minor = {name for score in protocol.scores.values() for name in score.items}
    minor |= {name for hypothesis in protocol.analyses.values() for name in hypothesis.covariates}
    checks = {name for name, asked in protocol.asked.items() if asked.screen.check}
    found = [each for each in default_outcomes(protocol)[0] if each.base not in minor]
    found.sort(key=lambda each: (each.base in checks, not each.loop, each.source != "score"))
    return list(islice(found, MOST_OUTCOMES))

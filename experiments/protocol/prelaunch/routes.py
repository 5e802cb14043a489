"""Finds answers that lead to a screen, by trying those at and around the literals in its conditions."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import Any

from experiments.protocol import reach
from experiments.protocol.earlier_answers import earlier_question
from experiments.protocol.expressions import JINJA, parse_expression
from experiments.protocol.questions import AnswerError, Question
from experiments.protocol.run import Run, Step
from experiments.protocol.screen_forms import typed
from experiments.text.numbers import as_number

from .ranges import possible_draws

MAX_TRIES = 3_000
ARITHMETIC = {"add", "sub", "mul", "div", "mod", "round", "abs", "lower", "upper", "capitalize", "label", "money"}
ARITHMETIC |= {*reach.SUMMING, "at_least", "at_most", "earned"}
TRUE_IF_MISSING = {"none", "None", "not", "or", "if", "default", "failed"}

Unknown = tuple[str, str]
"""A question or a draw and an item, or FAILED and the screen of a check."""
FAILED = "failed"


@dataclass(frozen=True)
class Tokens:
    words: frozenset[str]
    """Its names, keywords and operators."""
    literals: tuple[Any, ...]
    clauses: tuple[str, ...]
    """The parts that `and` joins."""


@lru_cache(maxsize=4096)
def read(source: str) -> Tokens:
    tokens = list(JINJA.lexer.tokenize(source, state="variable"))
    clauses, depth, outer = [""], 0, set()
    for _, kind, text in JINJA.lexer.tokeniter(source, None, state="variable"):
        depth += (text in ("(", "[")) - (text in (")", "]"))
        if kind == "name" and not depth:
            outer.add(text)
        if (text, depth) == ("and", 0):
            clauses.append("")
        else:
            clauses[-1] += text
    return Tokens(
        frozenset(token.value if token.type == "name" else token.type for token in tokens),
        tuple(token.value for token in tokens if token.type in ("integer", "float", "string")),
        (source,) if outer & {"or", "if"} else tuple(clause.strip() for clause in clauses),
    )


@dataclass(frozen=True)
class Goal:
    """That the conditions all hold at this step or, if not `wanted`, that one of them doesn't."""

    conditions: tuple[str, ...]
    step: Step = field(compare=False)
    wanted: bool = True
    item: str = ""

    @classmethod
    def at(cls, step: Step, conditions: tuple[str, ...], wanted: bool = True) -> "Goal":
        return cls(conditions, step, wanted, step.item)


@dataclass
class Trial(Run):
    """A run whose answers are set at will."""

    failed: dict[str, int] = field(default_factory=dict)

    def failures(self, screen_name: str) -> int:
        return self.failed.get(screen_name, 0)

    def meets(self, goal: Goal) -> bool:
        loop = self.protocol.placed[goal.step.screen.name].in_pass
        return all(self.holds(condition, goal.item, loop) for condition in goal.conditions) == goal.wanted


class Steering:
    """For one person, up to but not including the step at `position`."""

    def __init__(self, run: Run, position: int, rng: Random) -> None:
        self.protocol, self.rng, self.before = run.protocol, rng, run.route[:position]
        self.trial = Trial(run.protocol, run.factors, run.orders)
        self.earlier = {step.screen.name for step in self.before}
        self.is_certain = True
        """Whether a failed search ruled out every answer."""
        self.work = position // 10

    def showing(self, step: Step) -> list[Goal]:
        conditions = self.protocol.placed[step.screen.name].conditions
        return [Goal.at(step, (clause,)) for condition in conditions for clause in read(condition).clauses]

    def solve(self, goals: list[Goal]) -> dict[Unknown, Any] | None:
        """Answers that meet the goals and don't end the study first."""
        answers = self._solve(goals)
        for _ in range(3):
            # An answer is there only if its screen is shown, and a required one missing only if it isn't.
            implied = [goal for unknown, value in (answers or {}).items() for goal in self._implied(unknown, value)]
            if set(implied) <= set(goals) or not (better := self._solve(goals := [*goals, *implied])):
                break
            answers = better
        return answers

    def _implied(self, unknown: Unknown, value: Any) -> list[Goal]:
        name, item = unknown
        if name not in self.protocol.asked or (value is None and self.protocol.asked[name].question.may_be_missing):
            return []
        step = Step(self.protocol.asked[name].screen, item)
        conditions = self.protocol.conditions_of(name)
        return [Goal.at(step, conditions, wanted=False)] if value is None else self._asking(name, item)

    def _asking(self, name: str, item: str) -> list[Goal]:
        step = Step(self.protocol.asked[name].screen, item)
        return [Goal.at(step, (clause,)) for each in self.protocol.conditions_of(name) for clause in read(each).clauses]

    def _solve(self, goals: list[Goal]) -> dict[Unknown, Any] | None:
        answers: dict[Unknown, Any] = {}
        for unknowns, related in self._independent(self._with_prerequisites(goals)):
            if (found := self._search(sorted(unknowns), related)) is None:
                return None
            answers |= found
        return answers

    def _with_prerequisites(self, goals: list[Goal]) -> list[Goal]:
        goals = list(dict.fromkeys(goals))
        seen = set(goals)
        for goal in goals:  # Grows: an answer that is compared must have been asked.
            if self._reaches(goal):
                continue
            if goal.wanted and not read(goal.conditions[0]).words & (TRUE_IF_MISSING | self.protocol.scores.keys()):
                for name, item in sorted(each for each in self._unknowns(goal) if each[0] in self.protocol.asked):
                    new = [g for g in self._asking(name, item) if g not in seen]
                    seen.update(new)
                    goals += new
        for step in self.before:
            conditions = self.protocol.placed[step.screen.name].conditions
            goals += [Goal.at(step, (*conditions, way_out.when), wanted=False) for way_out in step.screen.end_if]
        self.work += len(goals)
        return goals

    def _sources(self, goal: Goal) -> list[str]:
        """Its conditions, and the formulas of the bonuses and scores in them."""
        names = [each.name for condition in goal.conditions for each in parse_expression(condition).references]
        bonuses = [
            f for name in names if name in self.protocol.incentives for f in self.protocol.incentives[name].formulas
        ]
        names += [each.name for formula in bonuses for each in parse_expression(formula).references]
        scores = [self.protocol.scores[name] for name in names if name in self.protocol.scores]
        return [*goal.conditions, *bonuses, *(each for s in scores for each in ([s.formula] if s.formula else s.items))]

    def _reaches(self, goal: Goal) -> bool:
        """Whether it reads other items than its own."""
        references = (each for source in self._sources(goal) for each in parse_expression(source).references)
        return any(each.reach or each.name in self.protocol.incentives for each in references)

    def _unknowns(self, goal: Goal) -> set[Unknown]:
        unknowns, reaches = set(), self._reaches(goal)
        for reference in (each for source in self._sources(goal) for each in parse_expression(source).references):
            if reference.name == FAILED and reference.attribute in self.earlier:
                unknowns.add((FAILED, str(reference.attribute)))
            elif reference.name in self.protocol.draws or (
                (asked := self.protocol.asked.get(reference.name)) and asked.screen.name in self.earlier
            ):
                loop = self.protocol.loop_of(reference.name)
                items = [""] if not loop else self.trial.items(loop.name) if reaches else [goal.item]
                unknowns |= {(reference.name, item) for item in items}
            elif asked := earlier_question(self.protocol, str(reference)):
                unknowns.add((str(reference), goal.item if asked.loop else ""))
        return unknowns

    def _independent(self, goals: list[Goal]) -> list[tuple[set[Unknown], list[Goal]]]:
        """Goals that share no answer are searched apart, so that tries add up instead of multiplying."""
        groups: dict[int, tuple[set[Unknown], list[Goal]]] = {}
        group_of: dict[Unknown, int] = {}
        for number, goal in enumerate(goals):
            unknowns, related = self._unknowns(goal), [goal]
            for other in sorted({group_of[each] for each in unknowns if each in group_of}):
                more_unknowns, more_goals = groups.pop(other)
                unknowns, related = unknowns | more_unknowns, related + more_goals
            groups[number] = (unknowns, related)
            group_of |= dict.fromkeys(unknowns, number)
        return sorted(groups.values(), key=lambda group: len(group[0]))

    def _search(self, unknowns: list[Unknown], goals: list[Goal]) -> dict[Unknown, Any] | None:
        literals = list(dict.fromkeys(each for goal in goals for each in self._literals(goal)))[:100]
        words = {word for goal in goals for source in self._sources(goal) for word in read(source).words}
        is_open = any((each := self._question(name)) and each.listed_answers is None for name, _ in unknowns)
        is_open |= any(name in self.protocol.draws and not self.protocol.draws[name].listed for name, _ in unknowns)
        is_plain = len(unknowns) == 1 and not words & ARITHMETIC and unknowns[0][0] not in self.protocol.draws
        choices = [self._candidates(unknown, literals, finely=not is_plain) for unknown in unknowns]
        is_few = math.prod(map(len, choices)) <= MAX_TRIES
        self.work += sum(map(len, choices))
        for values in itertools.product(*choices) if is_few else self._sample(choices):
            if self.work > 20 * MAX_TRIES:
                is_few = False
                break
            for (name, item), value in zip(unknowns, values, strict=True):
                if name == FAILED:
                    self.trial.failed[item] = value
                else:
                    self.trial.set(name, item, value)
            self.work += len(unknowns)
            if all(self._meets(goal) for goal in goals):
                return dict(zip(unknowns, values, strict=True))
        self.is_certain = is_few and (is_plain or not is_open) and not any(map(self.protocol.is_wave, words))
        return None

    def _meets(self, goal: Goal) -> bool:
        self.work += 1 + sum(map(len, goal.conditions)) // 50
        return self.trial.meets(goal)

    def _sample(self, choices: list[list[Any]]) -> Iterator[list[Any]]:
        """Every other try keeps the answers close together, as an extreme score needs."""
        for number in range(MAX_TRIES):
            centre, spread = self.rng.uniform(-0.2, 1.2), self.rng.random() / 4
            shares = [self.rng.gauss(centre, spread) if number % 2 else self.rng.random() for _ in choices]
            yield [c[min(max(int(share * len(c)), 0), len(c) - 1)] for c, share in zip(choices, shares, strict=True)]

    def _literals(self, goal: Goal) -> Iterator[Any]:
        """Variables, factors and materials count as literals too."""
        scope = self.trial.scope_of(goal.step)
        for source in self._sources(goal):
            yield from read(source).literals
            for each in parse_expression(source).references:
                if each.name not in self.protocol.asked and each.name not in self.protocol.derived:
                    yield scope.lookup(each.name, each.attribute)

    def _question(self, name: str) -> Question | None:
        if name == FAILED or name in self.protocol.draws:
            return None
        return (earlier_question(self.protocol, name) or self.protocol.asked[name]).question

    def _candidates(self, unknown: Unknown, literals: list[Any], finely: bool) -> list[Any]:
        name, item = unknown
        if name in self.protocol.draws:
            return possible_draws(self.trial, name, item, literals)
        if not (question := self._question(name)):
            check = self.protocol.screens[item].check
            return [0] if check and check.ending else list(range(1 + sum(s.screen.name == item for s in self.before)))
        answers = list(_accepted(question, _guesses(question, literals, finely)))
        if any(name in score.reverse for score in self.protocol.scores.values()):
            answers.reverse()
        if name not in self.protocol.asked:
            return [*answers, None]
        may_be_missing = question.may_be_missing or self.protocol.conditions_of(name)
        return [*answers, None] if may_be_missing else answers


def _guesses(question: Question, literals: list[Any], finely: bool) -> list[Any]:
    numbers = [each.real for each in map(as_number, literals) if each is not None and abs(each) <= 1e12]
    texts = [each for each in literals if isinstance(each, str)]
    return question.guesses(numbers, texts, finely)[:MAX_TRIES]


def _accepted(question: Question, guesses: list[Any]) -> Iterator[Any]:
    for guess in guesses:
        try:
            if (value := question.parse(typed(guess))) is not None:
                yield value
        except AnswerError:
            continue

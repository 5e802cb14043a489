"""One simulated person's way through a protocol, at random or to a chosen place."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

from experiments.protocol.earlier_answers import suppose
from experiments.protocol.questions import AnswerError, Question, Value, Values
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Form, Rejected, Run, ScreenAnswers, Step
from experiments.protocol.schema import Protocol, cell_name
from experiments.protocol.timing import TIMED_OUT

from .routes import FAILED, Steering, Unknown

MAX_WORK = 300_000  # To find the way to one screen.


@dataclass
class Walker(Respondent):
    """Gives the `steered` answers, and otherwise answers at random and passes checks."""

    steered: dict[Unknown, Any] = field(default_factory=dict)
    skips_optional: bool = False

    def believe(self, question: Question, run: Run) -> Value:
        return None if self.skips_optional and question.may_be_missing else super().believe(question, run)

    def fill_in(self, run: Run) -> Form:
        screen = run.current.screen
        failures = self.steered.get((FAILED, screen.name), 0)
        self.failed_checks = float(failures and run.failures(screen.name) < failures)
        if self.skips_optional and screen.deadline_seconds and not (screen.check or self.decided(run)):
            return {TIMED_OUT: ["yes"]}  # Like an optional question, a deadline leaves later screens with no answer.
        return super().fill_in(run)

    def decided(self, run: Run) -> Values:
        screen, item = run.current
        given = ((part, self.steered[key]) for part in screen.parts if (key := (part.name, item)) in self.steered)
        return {part.name: value for part, value in given if part.may_be_missing or value is not None}


@dataclass
class Walk:
    run: Run
    submissions: list[ScreenAnswers] = field(default_factory=list)
    refused: dict[str, AnswerError] = field(default_factory=dict)
    """The questions at which the person got stuck."""

    @property
    def cell(self) -> str:
        return cell_name(self.run.factors)

    def take(self, walker: Walker, until: int | None = None) -> "Walk":
        """To an ending, or to the step at `until`."""
        suppose(self.run, walker.steered)
        self.run.rng = walker.rng
        for (name, item), value in walker.steered.items():
            if name in self.run.protocol.draws and value is not None:
                self.run.set(name, item, value)
        while not self.run.ending and (until is None or self.run.step < until):
            try:
                self.submissions.append(self.run.submit(walker.fill_in(self.run)))
            except Rejected as rejection:
                self.refused = rejection.errors
                break
        return self


def steer(run: Run, position: int, rng: Random) -> tuple[dict[Unknown, Any] | None, Steering]:
    """Answers that bring this person to the step at `position`, if any are found."""
    steering = Steering(run, position, rng)
    return steering.solve(steering.showing(run.route[position])), steering


def places(protocol: Protocol, cell: str, screen: str, rng: Random) -> Iterator[tuple[Run, int]]:
    """Each position at which someone in the cell might meet the screen, with that person not yet begun."""
    placed, run = protocol.placed[screen], Run.start(protocol, protocol.cells[cell], rng)
    run.include(screen)
    loop, in_pass = placed.loop, placed.in_pass
    positions = [position for position, step in enumerate(run.route) if step.screen.name == screen]
    yield from ((Run(protocol, run.factors, run.orders), position) for position in positions)
    if loop and in_pass and positions and any(each.shuffle or each.sample for each in (loop, in_pass)):
        # A condition may need a row that wasn't drawn, or a certain row in first or last place.
        for item in protocol.items[loop.name]:
            if run.holds(loop.where, item) and run.holds(in_pass.where, item):
                yield Run(protocol, run.factors, run.orders_with(item, in_pass)), positions[0]
                yield Run(protocol, run.factors, run.orders_with(item, in_pass, last=True)), positions[-1]


def walk_to(protocol: Protocol, cell: str, screen: str, rng: Random) -> Walk | None:
    """Someone in the cell who has answered everything before the screen, if anyone can be brought there."""
    work = 0
    for _ in range(5):
        for run, position in places(protocol, cell, screen, rng):
            answers, steering = steer(run, position, rng)
            if answers is not None:
                walk = Walk(run).take(Walker(rng, steered=answers), until=position)
                if run.step == position and not run.ending:
                    return walk
            if (work := work + steering.work + position) > MAX_WORK:
                return None
    return None


def same_item(step: Step, protocol: Protocol, screen: str) -> Step:
    """The step of another screen that belongs with this one."""
    return Step(protocol.screens[screen], step.item if protocol.placed[screen].loop else "")

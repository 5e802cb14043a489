"""What each simulated person's pages and conditions looked up, and whether it was there to be had."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from experiments.protocol.errors import Path
from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.operators import holds
from experiments.protocol.run import RunNamespace, Step
from experiments.protocol.text import pipes_in

from .explorer import answers_in
from .findings import Findings, in_cell
from .leaks import is_code_name, shown_texts
from .routes import read
from .walks import Walk

ROLE = "role"
"""What a screen with `reveals` makes known, whether or not it pipes anything."""


@dataclass(frozen=True)
class Watched(RunNamespace):
    """Notes the names that are really looked up, which leaves out the branches of an expression that aren't taken."""

    seen: list[str] = field(default_factory=list)

    def lookup(self, name: str, attribute: str | None) -> Any:
        self.seen.append(f"{name}.{attribute}" if attribute else name)
        if (score := self.run.protocol.scores.get(name)) and score.formula:
            return parse_expression(score.formula).evaluate(self)  # A score gives away what it is made of.
        return super().lookup(name, attribute)


def inspect(walks: list[Walk], priors: Mapping[str, str], found: Findings) -> None:
    protocol = walks[0].run.protocol
    pipes = {name: pipes_in(shown_texts(protocol, screen)) for name, screen in protocol.screens.items()}
    by_answer = {
        answer: (measure, secret)
        for measure, secret in priors.items()
        for supplier in protocol.measures.get(measure, ())
        for answer in answers_in(protocol, supplier)
    }
    for walk in walks:
        Reading(walk, by_answer, found).read(pipes)


class Reading:
    def __init__(self, walk: Walk, priors: Mapping[str, tuple[str, str]], found: Findings) -> None:
        self.walk, self.run, self.protocol = walk, walk.run, walk.run.protocol
        self.priors, self.found, self.where = priors, found, in_cell(walk.cell)
        self.passed: set[tuple[str, str]] = set()
        self.revealed: dict[tuple[str, str], str] = {}
        """For a name and the item that it was shown for, the screen that showed it."""

    def read(self, pipes: dict[str, list[str]]) -> None:
        run, shown = self.run, {each.step for each in self.walk.submissions}
        for position, step in enumerate(run.route[: run.step]):
            screen = step.screen
            for condition in self.protocol.placed[screen.name].conditions:
                if not self._condition(condition, step):
                    break
            if position in shown:
                for source in pipes[screen.name]:
                    for name in self._pipe(source, run.scope_of(step), screen.name):
                        self.revealed.setdefault((name, step.item), screen.name)
                if screen.reveals:
                    self.revealed.setdefault((ROLE, step.item), screen.name)
                self._questions(step)
            self.passed.add((screen.name, step.item))
            for way_out in screen.end_if if position in shown else ():
                self._condition(way_out.when, step)
        for name, error in self.walk.refused.items():
            fault = f"`{name}` refused a simulated person's answer (“{error}”). Check its limits, unit and options."
            self.found.error(run.current.screen.name, fault, name)
        if not run.ending:
            return
        ending, debrief = self.protocol.endings[run.ending], self.protocol.debrief
        texts = [ending.title, ending.text, *([debrief.title, debrief.text] if ending.debrief and debrief else [])]
        for source in pipes_in(texts):
            self._pipe(source, run.scope(), ("endings", run.ending))

    def _evaluate(self, source: str, scope: RunNamespace) -> tuple[Any, list[str]]:
        watched = Watched(self.run, scope.item, scope.loop)
        return parse_expression(source).evaluate(watched), watched.seen

    def _later(self, names: list[str], item: str) -> list[str]:
        """Those of the answers behind the names whose screen this person hasn't yet come past."""
        asked = [self.protocol.asked[answer] for name in names for answer in answers_in(self.protocol, name)]
        return [a.question.name for a in asked if (a.screen.name, item if a.loop else "") not in self.passed]

    def _too_early(self, answer: str) -> str:
        screen = self.protocol.asked[answer].screen.name
        return f"`{answer}` before the screen `{screen}` has been answered{self.where}"

    def _condition(self, source: str, step: Step) -> bool:
        value, seen = self._evaluate(source, self.run.scope_of(step))
        if not read(source).words & {"none", "default"}:
            for answer in self._later(seen, step.item):
                remedy = "Move the question earlier, outside any shuffled or reversed group that holds both."
                self.found.error(step.screen.name, f"A condition uses {self._too_early(answer)}. {remedy}", answer)
        return holds(value)

    def _pipe(self, source: str, scope: RunNamespace, place: str | Path, is_shown: bool = True) -> list[str]:
        (value, seen), words = self._evaluate(source, scope), read(source).words
        for name in seen if is_shown and "if" not in words else ():
            if is_code_name(level := self.run.factors.get(name)) and as_text(value).lower() == level:
                remedy = f"Pipe words instead, as in `{{{{ 'this' if {name} == '{level}' else 'that' }}}}`."
                self.found.error(place, f"`{{{{ {source} }}}}` shows the condition's name, {level}. {remedy}", source)
        if "default" in words:
            return seen
        fallback = "or give the pipe a fallback with `| default(…)`"
        for answer in (later := self._later(seen, scope.item) if "none" not in words else []):
            remedy = f"Ask it earlier, outside any shuffled or reversed group that holds both, {fallback}."
            self.found.error(place, f"The text pipes {self._too_early(answer)}. {remedy}", answer)
        if later or value not in (None, "") or ("if" in words and ("else" not in words or value == "")):
            return seen
        for name in seen:
            for answer in answers_in(self.protocol, name):
                if not self.run.was_asked(answer, scope.item):
                    fault = f"whose screen some people skip{self.where}. Give this screen the same condition"
                    self.found.error(place, f"The text pipes `{answer}`, {fault}, {fallback}.", answer)
                elif self.run.value(answer, scope.item) is None:
                    fault = "which may be left blank. Make the question required"
                    self.found.error(place, f"The text pipes `{answer}`, {fault}, {fallback}.", answer)
            if name == source and "." in name and name not in self.protocol.earlier_names:
                row = f" for {scope.item}" if scope.loop and name.startswith(f"{scope.loop.name}.") else ""
                self.found.warning(place, f"`{name}` is empty{row}, which leaves a gap. Fill it in, {fallback}.", name)
        return seen

    def _questions(self, step: Step) -> None:
        screen = step.screen
        for part in screen.parts:
            if part.correct and "{{" in part.correct:
                for source in pipes_in([part.correct]):
                    self._pipe(source, self.run.scope_of(step), screen.name, is_shown=False)
                if self.run.correct_answer(part, step) is None:
                    fault = f"The right answer to `{part.name}` is one that nobody can give{self.where}"
                    self.found.error(screen.name, f"{fault}, so everyone passes. Correct `correct`.", part.name)
            if part.name in self.priors:
                self._prior(step, *self.priors[part.name])

    def _prior(self, step: Step, measure: str, secret: str) -> None:
        if shown_on := self.revealed.get((secret, step.item)) or self.revealed.get((secret, "")):
            when = "on the screen that shows" if shown_on == step.screen.name else f"after `{shown_on}` has shown"
            remedy = f"Ask it first, or take `{secret}` out of that text."
            message = f"{measure} is a prior, but is asked {when} `{secret}`{self.where}. {remedy}"
            self.found.error(step.screen.name, message, secret)

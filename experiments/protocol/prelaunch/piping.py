"""What each simulated person's pages and conditions looked up, and whether it was there to be had."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

from experiments.protocol.errors import Path
from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.operators import holds, operand
from experiments.protocol.run import Run, RunNamespace, Step
from experiments.protocol.text import pipes_in

from .explorer import answers_in
from .findings import Findings, in_cell
from .leaks import is_code_name, shown_texts
from .routes import read
from .stakes import names_behind
from .walks import Walk

MAX_PAID_ROUNDS = 100
ROLE = "role"
"""What a screen with `reveals` makes known, whether or not it pipes anything."""
Look = tuple[str, str]
"""A name, and the item at which it was looked up."""


@dataclass(frozen=True)
class Watched(RunNamespace):
    """Notes the names that are really looked up, which leaves out the branches of an expression that aren't taken."""

    seen: list[Look] = field(default_factory=list)
    if_there: list[Look] = field(default_factory=list)
    """What a running total reads at the current item, which it leaves out until it is there."""

    def across(self, how: str, names: tuple[str, ...], item: str | None) -> list[Self]:
        scopes = super().across(how, names, item)
        if scopes and how == "running_total":
            scopes[-1] = replace(scopes[-1], seen=self.if_there)
        return scopes

    def lookup(self, name: str, attribute: str | None) -> Any:
        self.seen.append((f"{name}.{attribute}" if attribute else name, self.item))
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
        self.drawn: set[Look] = set()
        """The draws whose place has been reached."""

    def read(self, pipes: dict[str, list[str]]) -> None:
        run, shown = self.run, {each.step for each in self.walk.submissions}
        ends: dict[int, list[str]] = {}
        for name, incentive in self.protocol.incentives.items():
            ends.setdefault(run.last_step(incentive.owed_after), []).append(name)
        for position, step in enumerate(run.route[: run.step]):
            screen = step.screen
            self._draws(self.protocol.draws_before[screen.name], step, set(run.due_before(step)))
            for condition in self.protocol.placed[screen.name].conditions:
                if not self._condition(condition, step):
                    break
            if position in shown:
                for source in self._met(pipes[screen.name], step):
                    for look in self._pipe(source, run.scope_of(step), screen.name):
                        self.revealed.setdefault(look, screen.name)
                        self._secret(*look, position)
                if screen.reveals:
                    self.revealed.setdefault((ROLE, step.item), screen.name)
                self._questions(step)
            self.passed.add((screen.name, step.item))
            self._draws(due := self.protocol.draws_after(screen.name), step, set(due if position in shown else ()))
            for condition in screen.question_conditions if position in shown else ():
                self._condition(condition, step)
            for way_out in screen.end_if if position in shown else ():
                self._condition(way_out.when, step)
            for name in ends.get(position, ()):
                self._bonus(name)
        for name, error in self.walk.refused.items():
            fault = f"`{name}` refused a simulated person's answer (“{error}”). Check its limits, unit and options."
            self.found.error(run.current.screen.name, fault, name)
        if not run.ending:
            return
        ending, debrief = self.protocol.endings[run.ending], self.protocol.debrief
        texts = [ending.title, ending.text, *([debrief.title, debrief.text] if ending.debrief and debrief else [])]
        for source in pipes_in(texts):
            self._pipe(source, run.scope(), ("endings", run.ending))

    def _met(self, pipes: list[str], step: Step) -> list[str]:
        """Without the pipes that are only in questions and rows that this person wasn't asked."""
        if not step.screen.question_conditions:
            return pipes
        texts = Counter(shown_texts(self.protocol, step.screen))
        for question in step.screen.questions:
            unasked = [part for part in question.parts if not self.run.was_asked(part.name, step.item)]
            for each in [question] if len(unasked) == len(question.parts) else unasked:
                texts -= Counter(each.texts)
        return pipes_in(list(texts))

    def _evaluate(self, source: str, scope: RunNamespace) -> tuple[Any, list[Look]]:
        watched = Watched(scope.run, scope.item, scope.loop)
        return watched.evaluate(source), [*watched.seen, *(each for each in watched.if_there if each in self.drawn)]

    def _behind(self, looks: list[Look]) -> list[Look]:
        """The answers and draws that these rest on. What a score reads at other items was noted as it was read."""
        protocol, found = self.protocol, []
        for name, item in looks:
            score = protocol.scores.get(name)
            for each in [r.name for r in score.references if not r.reach] if score else [name]:
                if each in protocol.asked or each in protocol.draws:
                    found.append((each, item if protocol.loop_of(each) else ""))
        return found

    def _later(self, looks: list[Look]) -> list[str]:
        """Those of the answers and draws behind them whose place this person hasn't yet come past."""
        asked = self.protocol.asked
        return [
            name
            for name, item in self._behind(looks)
            if not ((asked[name].screen.name, item) in self.passed if name in asked else (name, item) in self.drawn)
        ]

    def _draws(self, names: list[str], step: Step, made: set[str]) -> None:
        for name in names:
            draw, item = self.protocol.draws[name], step.item if self.protocol.loop_of(name) else ""
            if name in made and self.drawn.isdisjoint((name, each) for each in self.run.sharing(name, item)):
                values = [self._needed(each, self.run.scope_of(step), ("draws", name)) for each in draw.formulas]
                if None not in values and (fault := draw.fault([operand(each) for each in values])):
                    self.found.error(("draws", name), f"It can't be drawn{self.where}, because {fault}.", "draw")
            self.drawn.add((name, item))

    def _bonus(self, name: str) -> None:
        incentive, loop = self.protocol.incentives[name], self.protocol.promised_in(name)
        promising = (step for step in self.run.route if step.screen.promises == name and self.run.shows(step))
        items = dict.fromkeys(step.item for step in promising) if incentive.formulas else {}
        for run, item in product(self._paid_rounds(incentive.formulas), items):
            scope, path = run.scope(item, loop), ("incentives", name)
            is_won = not incentive.won_if or holds(self._needed(incentive.won_if, scope, path))
            if is_won and incentive.formula:
                self._needed(incentive.formula, scope, path)

    def _paid_rounds(self, formulas: list[str]) -> Iterator[Run]:
        """This person, and the same had another round been drawn, since a fault may lie in one round alone."""
        yield self.run
        for name in names_behind(self.protocol, formulas):
            if (draw := self.protocol.draws.get(name)) and draw.of and not self.protocol.loop_of(name):
                items = self.run.items(draw.of)[:MAX_PAID_ROUNDS]
                yield from (replace(self.run, values=self.run.values | {name: item}) for item in items)

    def _needed(self, source: str, scope: RunNamespace, path: Path) -> Any:
        """The value of a formula on which chance or money rests. None if it is missing or comes too soon."""
        value, seen = self._evaluate(source, scope)
        for name in (later := self._later(seen)):
            self.found.error(path, f"`{source}` uses {self._too_early(name)}. Put that earlier.", name)
        # A comparison with a missing answer is false, which would quietly cost someone their bonus.
        used = [r for r in parse_expression(source).references if (str(r), scope.item) in seen and not r.reach]
        gaps = [r for r in used if not r.has_default and scope.lookup(r.name, r.attribute) is None]
        if not later and (value is None or (value is False and gaps and "none" not in read(source).words)):
            remedy = "Make what it uses required for everyone, or give it a fallback with `| default(…)`."
            self.found.error(path, f"`{source}` has no value for some people{self.where}. {remedy}", "missing")
        return None if later else value

    def _secret(self, name: str, item: str, position: int) -> None:
        """For a name that the step at `position` shows."""
        protocol, run = self.protocol, self.run
        if not (draw := protocol.draws.get(name)):
            return
        if draw.hidden_until:
            screens = protocol.within[draw.hidden_until]
            is_by_item = bool(protocol.placed[draw.hidden_until].loop)
            fault = f"which is hidden until after `{draw.hidden_until}`. Take it out, or move this screen."
        else:
            stakes = (names_behind(protocol, each.formulas) for each in protocol.incentives.values())
            paid_for = (each for names in stakes if name in names for each in names if each in protocol.asked)
            screens, is_by_item = {protocol.asked[each].screen.name for each in paid_for}, True
            fault = (
                "which decides a bonus, before the answers that the bonus pays for. Move this screen. If people are "
                "meant to know it, give the draw a `hidden_until` with an earlier screen."
            )
        items = ["", *run.sharing(name, item)] if is_by_item and protocol.loop_of(name) else None
        if any(s.screen.name in screens and (not items or s.item in items) for s in run.route[position:] if screens):
            self.found.error(run.route[position].screen.name, f"The text shows the draw `{name}`, {fault}", name)

    def _too_early(self, answer: str) -> str:
        if answer in self.protocol.draws:
            return f"`{answer}` before it is drawn{self.where}"
        screen = self.protocol.asked[answer].screen.name
        return f"`{answer}` before the screen `{screen}` has been answered{self.where}"

    def _condition(self, source: str, step: Step) -> bool:
        value, seen = self._evaluate(source, self.run.scope_of(step))
        if not read(source).words & {"none", "default"}:
            for answer in self._later(seen):
                remedy = "Move the question earlier, outside any shuffled or reversed group that holds both."
                self.found.error(step.screen.name, f"A condition uses {self._too_early(answer)}. {remedy}", answer)
        return holds(value)

    def _pipe(self, source: str, scope: RunNamespace, place: str | Path, is_shown: bool = True) -> list[Look]:
        (value, seen), words = self._evaluate(source, scope), read(source).words
        for name, _ in seen if is_shown and "if" not in words else ():
            if is_code_name(level := self.run.factors.get(name)) and as_text(value).lower() == level:
                remedy = f"Pipe words instead, as in `{{{{ 'this' if {name} == '{level}' else 'that' }}}}`."
                self.found.error(place, f"`{{{{ {source} }}}}` shows the condition's name, {level}. {remedy}", source)
        if "default" in words:
            return seen
        fallback = "or give the pipe a fallback with `| default(…)`"
        for answer in (later := self._later(seen) if "none" not in words else []):
            remedy = f"Ask it earlier, outside any shuffled or reversed group that holds both, {fallback}."
            self.found.error(place, f"The text pipes {self._too_early(answer)}. {remedy}", answer)
        if later or value not in (None, "") or ("if" in words and ("else" not in words or value == "")):
            return seen
        if "previous" in words and scope.lookup("loop", "number") == 1:
            remedy = f"Show the screen only if `loop.number > 1`, {fallback}."
            self.found.error(place, f"`{{{{ {source} }}}}` is empty at the first item. {remedy}", source)
        for answer, item in self._behind(seen):
            asked = self.protocol.asked.get(answer)
            if not self.run.has(answer, item):
                is_hidden = asked and asked.question.when
                why = "which some people aren't asked" if is_hidden else "whose screen some people skip"
                fault = f"{why}{self.where}. Give this screen the same condition"
                self.found.error(place, f"The text pipes `{answer}`, {fault}, {fallback}.", answer)
            elif asked and self.run.has_declined(answer, item):
                fault = "which people may decline to give. Add `| label` to show that they did"
                self.found.error(place, f"The text pipes `{answer}`, {fault}, {fallback}.", answer)
            elif asked and self.run.value(answer, item) is None:
                fault = "which may be left blank. Make the question required"
                self.found.error(place, f"The text pipes `{answer}`, {fault}, {fallback}.", answer)
        for name, _ in seen:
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

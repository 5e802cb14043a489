"""One person's way through a protocol. Live, previewed, simulated and imported people all are a Run."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, partial
from random import Random, SystemRandom
from typing import Any, NamedTuple, Self

from experiments.languages import ENGLISH, Language, current, speaking
from experiments.text.numbers import as_number, rounded, written

from . import reach
from .expressions import as_text, parse_expression, worded
from .flow import Group, Loop, Node, Screen
from .media import Medium
from .operators import Typed, bare, holds
from .questions import AnswerError, Question, Value, Values
from .schema import COMPLETED, CONSENT, KEEP_DATA, NO_CONSENT, WITHDRAWN, Exclusion, Factors, Protocol
from .screen_forms import Form as Form
from .screen_forms import FormReading, read_form
from .text import PIPE, parse_text, translated
from .timing import read_reported
from .wave_names import LABEL, earlier_value


class Step(NamedTuple):
    screen: Screen
    item: str = ""


@dataclass(frozen=True)
class ScreenAnswers:
    """An accepted screen. `answers` maps each question to its value and to the text as it was typed."""

    step: int
    attempt: int
    screen: str
    item: str
    answers: dict[str, tuple[Value, str]]
    passed: bool | None


class Rejected(Exception):
    def __init__(self, errors: dict[str, AnswerError]) -> None:
        super().__init__({name: str(error) for name, error in errors.items()})
        self.errors = errors


@dataclass
class Run:
    """`values` maps a question to its answer or, inside a loop, to its answers by item. It holds the draws too.

    A question that wasn't shown has no key; one that was skipped has None. `orders` holds what was drawn at
    enrolment: the items of each loop, the children of each reordered group, and `<question>.options`.
    """

    protocol: Protocol
    factors: Factors = field(default_factory=dict)
    orders: dict[str, list[str]] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    step: int = 0
    attempt: int = 1
    ending: str = ""
    language: str = ""
    """The code of the person's language. Empty stands for the protocol's own."""
    rng: Random = field(default=SystemRandom(), compare=False, repr=False)
    """For draws. Only simulations replace it: no run of the operating system's numbers foretells the next."""

    @classmethod
    def start(cls, protocol: Protocol, factors: Factors, rng: Random, earlier: Mapping[str, Any] = {}) -> "Run":
        """`earlier` are the answers that the person brings from earlier waves."""
        run = cls(protocol, factors, values=dict(earlier))
        for placed in protocol.placements:
            if not isinstance(node := placed.node, Screen):
                run._draw_order(node, rng)
                continue
            for question in node.questions:
                if question.shuffled:
                    run.orders[f"{question.name}.options"] = question.draw_order(rng)
        return run

    @property
    def spoken(self) -> Language:
        return self.protocol.spoken(self.language)

    def _draw_order(self, node: Group | Loop, rng: Random) -> None:
        if isinstance(node, Loop):
            order = [item for item in self._offered(node) if self.holds(node.where, item)]
        elif node.is_reordered:
            order = [child.name for child in node.flow]
        else:
            return
        if node.sample and node.sample < len(order):
            order = [order[index] for index in sorted(rng.sample(range(len(order)), node.sample))]
        if node.shuffle:
            rng.shuffle(order)
        if node.reverse_if and self.holds(node.reverse_if):
            order.reverse()
        self.orders[node.name] = order

    def items(self, loop: str) -> list[str]:
        """This person's items in the order shown. Without a stored order, as listed or as their factors reverse it."""
        if loop in self.orders:
            return self.orders[loop]
        node = self.protocol.passes[loop]
        listed = self._offered(node)
        return listed[::-1] if node.reverse_if and self.holds(node.reverse_if) else listed

    def _offered(self, loop: Loop) -> list[str]:
        return self.items(loop.same_items_as) if loop.same_items_as else list(self.protocol.items[loop.name])

    def orders_with(self, item: str, loop: Loop, last: bool = False) -> dict[str, list[str]]:
        """This person's orders if the item had been drawn for them, and came first or last in this pass."""
        first, orders = loop.same_items_as or loop.name, dict(self.orders)
        if item not in (drawn := self.items(first)):
            for name, each in self.protocol.passes.items():
                if first in (name, each.same_items_as):
                    orders[name] = [item if old == drawn[-1] else old for old in self.items(name)] if drawn else [item]
        order = orders.get(loop.name) or self.items(loop.name)
        others = [each for each in order if each != item][: len(order) - 1]
        return orders | {loop.name: [*others, item] if last else [item, *others]}

    def include(self, screen: str) -> None:
        """Changes a new run's orders, so that each group that gives only some of its parts gives this screen."""
        for part, group in self.protocol.positioned.items():
            if screen in self.protocol.within[part] and part not in self.orders[group.name]:
                self.orders[group.name][-1] = part

    @cached_property
    def route(self) -> list[Step]:
        """Every screen that this person may meet. Conditions decide, as they go, which are shown."""
        last = [Step(self.protocol.debrief.screen)] if self.protocol.debrief else []
        return [Step(self.protocol.consent.screen), *self._steps(self.protocol.flow), *last]

    def _steps(self, flow: list[Node]) -> list[Step]:
        steps = []
        for node in flow:
            if isinstance(node, Screen):
                steps.append(Step(node))
            elif isinstance(node, Loop):
                screens = [step.screen for step in self._steps(node.flow)]
                steps += [Step(screen, item) for item in self.items(node.name) for screen in screens]
            else:
                order = self.orders.get(node.name)
                steps += self._steps([self.protocol.placed[name].node for name in order] if order else node.flow)
        return steps

    @property
    def current(self) -> Step:
        # The consent page is shown and checked before anyone has a route, which is slow to work out.
        return self.route[self.step] if self.step else Step(self.protocol.consent.screen)

    @property
    def last_shown(self) -> str:
        """The screen that the person is on, or that led to their early ending. Empty once they have finished."""
        return "" if self.finished else self.route[self.step - bool(self.ending)].screen.name

    def last_step(self, name: str) -> int:
        """Where on the route a screen, group or loop ends; -1 if it isn't on it."""
        inside = self.protocol.within[name]
        return max((index for index, step in enumerate(self.route) if step.screen.name in inside), default=-1)

    def has_reached(self, index: int) -> bool:
        """Whether that step of the route has been shown."""
        return index < self.step + (not self.ending) and self.shows(self.route[index])

    def bonus(self, name: str) -> Decimal | None:
        """What the person has earned of it. None until they are past `owed_after`."""
        is_settled = self.last_step(self.protocol.incentives[name].owed_after) < self.step
        return self.scope().earned(name) if is_settled else None

    def scope(self, item: str = "", loop: Loop | None = None) -> "RunNamespace":
        return RunNamespace(self, item, loop)

    def scope_of(self, step: Step) -> "RunNamespace":
        return RunNamespace(self, step.item, self.protocol.placed[step.screen.name].in_pass)

    def holds(self, condition: str | None, item: str = "", loop: Loop | None = None) -> bool:
        return condition is None or holds(parse_expression(condition).evaluate(RunNamespace(self, item, loop)))

    def shows(self, step: Step) -> bool:
        placed = self.protocol.placed[step.screen.name]
        if not all(self.holds(condition, step.item, placed.in_pass) for condition in placed.conditions):
            return False
        if not step.screen.may_be_empty:
            return True
        parts = (part for question in step.screen.questions for part in question.parts or [question])
        return any(self.holds(part.when, step.item, placed.in_pass) and self.offered(part, step) for part in parts)

    def offered(self, question: Question, step: Step) -> Question | None:
        """With only the options that this person gets."""
        loop = self.protocol.placed[step.screen.name].in_pass
        return question.offered(lambda when: self.holds(when, step.item, loop))

    def submit(self, form: Form) -> ScreenAnswers:
        """Takes the current screen's answers and moves on. Raises Rejected, changing nothing, if one is invalid."""
        step = screen, item = self.current
        reading = self.read(form)
        if reading.errors:
            raise Rejected(reading.errors)
        answers = reading.answers
        values = {name: value for name, (value, _) in answers.items()}
        passed = self.passes(step, values) if screen.check else None
        submission = ScreenAnswers(self.step, self.attempt, screen.name, item, answers, passed)
        if screen.check and not passed and self.attempt < screen.check.tries:
            self.attempt += 1
            return submission
        for name, value in values.items():
            self.set(name, item, value)
        self.draw_after(step)
        self.ending = self.way_out(step, values, passed)
        self.step, self.attempt = self.step + 1, 1
        if not self.ending:
            self.skip_hidden()
        return submission

    def read(self, form: Form) -> FormReading:
        """What the form would answer on the current screen. It changes nothing."""
        step = self.current
        with speaking(self.spoken):
            reading = read_form(step.screen.questions, step.screen.follow_ups, form, partial(self.holds_with, step))
        if timing := step.screen.timing:
            timing.read(step.screen.questions, form, reading)
        read_reported(step.screen.media_failures, form, reading)
        return reading

    def holds_with(self, step: Step, condition: str, values: Values) -> bool:
        """As if these answers on the step's screen had been stored."""
        trial = copy(self)
        if step.item:
            trial.values = self.values | {n: self.values.get(n, {}) | {step.item: each} for n, each in values.items()}
        else:
            trial.values = self.values | values
        return trial.holds(condition, step.item, self.protocol.placed[step.screen.name].in_pass)

    def way_out(self, step: Step, values: dict[str, Value], passed: bool | None) -> str:
        screen, loop = step.screen, self.protocol.placed[step.screen.name].in_pass
        if self.step == 0 and values[CONSENT] == "no":
            return NO_CONSENT
        if self.protocol.debrief and screen is self.protocol.debrief.screen and values[KEEP_DATA] == "no":
            return WITHDRAWN
        if screen.check and screen.check.ending and not passed:
            return screen.check.ending
        return next((each.ending for each in screen.end_if if self.holds(each.when, step.item, loop)), "")

    def skip_hidden(self) -> None:
        """Moves to the first screen from here whose conditions hold, or else to the ending."""
        while self.step < len(self.route):
            self.draw_before(self.current)
            if self.shows(self.current):
                break
            self.step += 1
        if self.step == len(self.route):
            endings = self.protocol.endings.items()
            self.ending = next((name for name, each in endings if each.when and self.holds(each.when)), COMPLETED)

    def due_before(self, step: Step) -> Iterator[str]:
        """The draws that someone who comes to this step has. Each may settle the conditions of the next."""
        for name in self.protocol.draws_before[step.screen.name]:
            conditions = self.protocol.placed[str(self.protocol.draws[name].at)].conditions
            if all(holds(self.scope_of(step).evaluate(each)) for each in conditions):
                yield name

    def draw_before(self, step: Step) -> None:
        for name in self.due_before(step):
            self._draw(name, step)

    def draw_after(self, step: Step) -> None:
        for name in self.protocol.draws_after(step.screen.name):
            self._draw(name, step)

    def _draw(self, name: str, step: Step) -> None:
        draw, loop = self.protocol.draws[name], self.protocol.loop_of(name)
        item = step.item if loop else ""
        if self.has(name, item):
            return
        if made := [other for other in self.sharing(name, item) if self.has(name, other)]:
            value = self.value(name, made[0])
        else:
            value = draw.make(self.scope_of(step).evaluate, self.items(draw.of) if draw.of else [], self.rng)
        self.set(name, item, value)

    def sharing(self, draw: str, item: str) -> list[str]:
        """The items that have the same draw as this one, itself included."""
        column, loop = self.protocol.draws[draw].same_for, self.protocol.loop_of(draw)
        if not (column and loop):
            return [item]
        rows = self.protocol.items[loop.name]
        return [other for other in self.items(loop.name) if rows[other][column] == rows[item][column]]

    def has(self, name: str, item: str) -> bool:
        return item in self.values.get(name, ()) if item else name in self.values

    @property
    def finished(self) -> bool:
        """Whether the person reached the end, as opposed to leaving by an early ending or withdrawing."""
        if self.ending in ("", WITHDRAWN, NO_CONSENT):
            return False
        return self.ending == COMPLETED or (
            self.step == len(self.route) and self.protocol.endings[self.ending].when is not None
        )

    def set(self, name: str, item: str, value: Value) -> None:
        if item:
            self.values.setdefault(name, {})[item] = value
        else:
            self.values[name] = value

    def was_asked(self, name: str, item: str = "") -> bool:
        return item in self.values.get(name, ()) if self.protocol.asked[name].loop else name in self.values

    def has_declined(self, name: str, item: str = "") -> bool:
        declined = self.protocol.asked[name].question.declined
        return declined is not None and self.value(declined.name, item) == "yes"

    def has_skipped(self, name: str, item: str = "") -> bool:
        """Whether a question that was asked was left blank."""
        return self.value(name, item) is None and not self.has_declined(name, item)

    def value(self, name: str, item: str = "") -> Any:
        """An answer or a score; None if there is none."""
        if name in self.protocol.scores and name not in self.values:  # An import may bring just the score.
            return bare(self.score(name, item))
        stored = self.values.get(name)
        return stored.get(item) if isinstance(stored, dict) else stored

    def measure(self, measure: str, item: str = "") -> Any:
        """The value of whichever question or score supplied the measure."""
        for name in self.protocol.measures.get(measure, ()):
            if (value := self.value(name, item)) is not None:
                return value
        return None

    def score(self, name: str, item: str) -> Any:
        score = self.protocol.scores[name]
        if score.formula:
            return parse_expression(score.formula).evaluate(self.scope(item, self.protocol.loop_of(name)))
        total = 0
        for source in score.items:
            if (value := self.value(source, item)) is None:
                return None
            bounds = self.protocol.asked[source].question.bounds
            total += sum(bounds) - value if bounds and source in score.reverse else value
        return total if score.method == "sum" else total / len(score.items)

    def correct_answer(self, question: Question, step: Step) -> Value:
        """None where there is none, or where the piped answer is one that nobody could give."""
        if not question.correct:
            return None
        text, scope = parse_text(question.correct), self.scope_of(step)
        # A cell that is shown as "1,200 km" is the right answer 1200.
        is_number = question.bounds and PIPE.fullmatch(question.correct)
        try:
            return question.read(as_text(bare(text.pipes[0].evaluate(scope))) if is_number else text.plain(scope))
        except AnswerError:
            return None

    def passes(self, step: Step, values: Mapping[str, Value]) -> bool:
        for part in step.screen.parts:
            if part.when and part.name not in values:
                continue
            correct, given = self.correct_answer(part, step), values.get(part.name)
            if correct is not None and not part.is_right(given, correct) and not self._is_translated(part, step, given):
                return False
        return True

    def _is_translated(self, part: Question, step: Step, given: Value) -> bool:
        """Whether typed words are the right answer as it reads in the person's language."""
        if not (part.is_free_text and part.correct):
            return False
        with speaking(self.spoken):
            return part.is_right(given, translated(part.correct).plain(self.scope_of(step)))

    def failures(self, screen_name: str) -> int:
        """How often this check was failed on its last try: at most once, or once per item in a loop."""
        screen, loop = self.protocol.screens[screen_name], self.protocol.placed[screen_name].loop
        count = 0
        for item in self.items(loop.name) if loop else [""]:
            if values := {p.name: self.value(p.name, item) for p in screen.parts if self.was_asked(p.name, item)}:
                count += not self.passes(Step(screen, item), values)
        return count

    def exclusions(self) -> list[Exclusion]:
        return [exclusion for exclusion in self.protocol.exclusions if self.holds(exclusion.when)]


@dataclass(frozen=True)
class RunNamespace:
    """What names mean for one person at one item."""

    run: Run
    item: str
    loop: Loop | None

    @property
    def media(self) -> Mapping[str, Medium]:
        return self.run.protocol.media

    def evaluate(self, source: str) -> Any:
        return parse_expression(source).evaluate(self)

    def across(self, how: str, names: tuple[str, ...], item: str | None) -> list[Self]:
        """The same person at each item that the filter reads. A pass counts in its own order."""
        loop = self.run.protocol.loop_among(names) or self.loop
        if loop and self.loop and self.loop.same_items_as == loop.name and how not in reach.POOLING:
            loop = self.loop
        items = reach.items_read(how, self.run.items(loop.name) if loop else [], self.item if item is None else item)
        return [replace(self, item=each, loop=loop) for each in items]

    def earned(self, name: str) -> Decimal:
        """What the bonus comes to. For one that is promised in a loop: at this item, or else at all of them."""
        run, incentive = self.run, self.run.protocol.incentives[name]
        loop = run.protocol.promised_in(name)
        is_one = bool(loop and self.loop and loop.name in (self.loop.name, self.loop.same_items_as))
        steps = (step for step in run.route if step.screen.promises == name and (step.item == self.item or not is_one))
        items = dict.fromkeys(step.item for step in steps if run.shows(step))
        return sum((incentive.earned(replace(self, item=each, loop=loop).evaluate) for each in items), Decimal(0))

    def lookup(self, name: str, attribute: str | None) -> Any:
        run, protocol = self.run, self.run.protocol
        if attribute is None:
            if name in protocol.variables:
                return protocol.constants[name]
            if name in protocol.factors:
                return run.factors.get(name)
            if name in protocol.scores and name not in run.values:
                return run.score(name, self.item)
            if name in protocol.draws:
                return protocol.draws[name].as_written(run.value(name, self.item))
            value, asked = run.value(name, self.item), protocol.asked.get(name)
            return Typed(value) if isinstance(value, str) and asked and asked.question.is_typed else value
        if name == "study":
            return self.money(protocol.reward) if attribute == "reward" else getattr(protocol, attribute)
        if name in protocol.incentives and attribute == "earned":
            return written(float(earned := self.earned(name)), self.money(earned))
        if name in protocol.incentives:
            return self.money(protocol.incentives[name].amount)
        if protocol.is_wave(name):
            return self._earlier(f"{name}.{attribute}")
        if attribute == "position" and name in protocol.positioned:
            order = run.orders.get(protocol.positioned[name].name, [])
            return order.index(name) + 1 if name in order else None
        if name == "failed":
            return run.failures(attribute)
        if name == "loop":
            items = run.items(self.loop.name) if self.loop else []
            return len(items) if attribute == "count" else (items.index(self.item) + 1 if self.item in items else None)
        return protocol.written_items[name].get(self.item, {}).get(attribute)

    def _earlier(self, name: str) -> Any:
        values = self.run.values if name in self.run.values else self.run.protocol.supposed
        return earlier_value(values, name, self.item)

    def label(self, name: str) -> str | None:
        if current() is ENGLISH:
            return self._label(name)
        with speaking(ENGLISH):
            own = self._label(name)
        return own if isinstance(own, Typed) or not own else worded(own, self._label(name) or own)

    def _label(self, name: str) -> str | None:
        if "." in name:
            return self._earlier(name + LABEL) or self._earlier(name)
        value, asked = self.lookup(name, None), self.run.protocol.asked.get(name)
        if value is None:
            return asked.question.declining_words if asked and self.run.has_declined(name, self.item) else None
        if not asked or isinstance(value, Typed):
            return value if isinstance(value, str) else as_text(value)
        return asked.question.label_of(value, _Unlabelled(self.run, self.item, self.loop))

    def money(self, amount: Any) -> str:
        if (number := amount if isinstance(amount, Decimal) else as_number(amount)) is None:
            return as_text(amount)
        currency, cents = self.run.protocol.currency, rounded(number, 2)
        return worded(ENGLISH.money(cents, currency), current().money(cents, currency))


class _Unlabelled(RunNamespace):
    """For the pipes inside an option's label, which could otherwise ask for that label without end."""

    def label(self, name: str) -> str | None:
        return as_text(self.lookup(name, None))

"""Controls derived from the protocol's schema, so that a new key gets a field by itself."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from itertools import takewhile
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from experiments import families
from experiments.authoring.wording import QUESTION_TYPES, SECTIONS, gist, heading, label
from experiments.protocol.base import Formula, Name, Text
from experiments.protocol.earlier_answers import earlier_pipes
from experiments.protocol.flow import Screen
from experiments.protocol.questions import TYPES, Choice
from experiments.protocol.questions.rows import Entry
from experiments.protocol.schema import CONSENT, KEEP_DATA, STANDARD_ENDINGS, Protocol

from . import values
from .controls import KEY, VALUE, Condition, Control, Entries, Input, Section, Tick, Ticks

TAKE_SEVERAL = {model.__name__ for model in TYPES.values() if model.takes_several}
NOUNS = {"options": "option", "rows": "statement", "end_if": "early exit"} | {k: v[1] for k, v in SECTIONS.items()}
ADVANCED = {
    *("name", "screen", "group", "rule", "value", "measure", "caption", "button", "end_if", "promises", "reveals"),
    *("stimulus", "stimulus_seconds", "min_seconds", "deadline_seconds", "record_time", "untitled", "qid"),
    *("hint", "step", "numbered", "min_length", "max_length", "formula", "where", "language", "family", "progress"),
    *("question", "agree", "decline", "keep", "withdraw", "recording", "role"),
    *("prefer_not_label", "other_optional", "other", "exclusive", "keep_place", "min_ticks", "max_ticks", "Row.when"),
    *("Option.when", "own_sample", "Draw.after", "same_for", "hidden_until"),
}
FIRST = ["type", "label", "reason", "over", "same_items_as", "title", "text", "options", "rows", "questions"]
LAST = ["optional", "prefer_not_to_say", "correct", "when", "check"]
NAMED = "Leave it empty, and Credence makes a name from the wording."
HINTS = {
    **dict.fromkeys(("name", "screen", "group", "rule"), NAMED),
    "value": "Leave empty to store the wording. Participants can find it in the page's source.",
    "text": "You can write **bold**, *italic*, ## a heading or - a list item. A blank line starts a paragraph.",
    "Screen.title": "Every screen needs a heading, unless it has exactly one question.",
    "labels": "One per line, such as 1 = Not at all. Points without a label show their number.",
    "measure": "Such as risk_before or age. Leave empty for a question of your own.",
    "contact": "Such as a name and an email address. The consent and debrief pages show it.",
    "sample": "Each person gets this many rows, drawn at random. Leave it empty to use them all.",
    "Group.sample": "Each person gets this many of its screens and groups, drawn at random. Leave it empty for all.",
    "qid": "Only for a study that came from Qualtrics. Imports of its responses go by this.",
    "unit": "Such as % or years.",
    "formula": "Write a formula, such as after - before, instead of ticking answers.",
    "where": 'Such as event.valence == "negative". Leave empty for all.',
    "loop": "The column that identifies each row: event gives {{ event.base_rate }}. A later pass takes any new name.",
    "same_items_as": "A later pass can use the answers given for each row before.",
    "Draw.at": "In a loop, it is drawn once for each row.",
    "percent": 'A number or a formula, such as 75 if urn == "red" else 25.',
    "Draw.outcomes": "One per line. A coin has two, or is 1 or 0 if you leave this empty.",
    "weights": "One per line, for each outcome. Leave empty for equal chances.",
    "Incentive.amount": "Or its maximum.",
    "Incentive.formula": "Such as (guess == answer) | total * 0.10. Leave empty to pay the whole amount.",
    "won_if": "Such as guess | at(paid_round) > 50. Leave empty to pay everyone.",
    "reverse_if": "Choose a condition to counterbalance the order.",
    "role": "Usually the name of a factor.",
    "check": "To exclude people who fail it, add an exclusion rule afterwards.",
    "correct": "The number, or the wording of the option.",
    "MultipleChoice.correct": "The wording of each option that must be ticked, one per line.",
    "Row.when": 'Such as framing == "gain". Leave empty to ask everyone.',
    "Option.when": 'Such as "cat" in pets, about an earlier screen. Leave empty to offer it to everyone.',
    "max_ticks": "Leave empty for no limit.",
    "prefer_not_label": "Such as Don't know.",
    "Entry.correct": "The rank or amount. Leave empty if this row is not part of the check.",
    "Row.correct": "The point or the option. Leave empty if this statement is not part of the check.",
}
NO_CONDITION = {"Ending": "Never", "Exit": "Choose…", "Exclusion": "Choose…"}
MAX_READY = 200
DRAW_TYPES = {
    "coin": "A coin: one of two outcomes",
    "number": "A number in a range",
    "element": "One of a list",
    "item": "One of the person's rows, such as a paid round",
}


def _unwrap(annotation: Any, marks: Iterable[Any] = ()) -> tuple[Any, list[Any]]:
    """The type without `Annotated` and `| None`, and the validators that mark what kind of text it is."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _unwrap(arguments[0], [*marks, *arguments[1:]])
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _unwrap(arguments[0], marks)
    return annotation, list(marks)


def _is_part(annotation: Any) -> bool:
    return get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel)


class Builder:
    """`protocol` supplies the choices. `screen` is the one being edited, if any."""

    def __init__(self, protocol: Protocol, screen: str = "") -> None:
        self.protocol, self.screen = protocol, screen
        self._ready: dict[bool, dict[str, str]] = {}
        self.as_written = values.as_written(protocol.model_dump(exclude={"materials"}))

    def section(self, model: type[BaseModel], keys: Iterable[str] | None = None) -> Section:
        fields = model.model_fields
        if keys is None:
            keys = [key for key in fields if key != "flow"]
            keys.sort(
                key=lambda key: FIRST.index(key) - 99 if key in FIRST else LAST.index(key) + 1 if key in LAST else 0
            )
        members = [self.control(model.__name__, key, fields[key]) for key in keys]
        defaults = {key: info.default for key, info in fields.items() if not info.is_required()}
        return Section(members=members, defaults=defaults)

    def control(self, model: str, key: str, info: FieldInfo) -> Control:
        control = self._control(model, key, *_unwrap(info.annotation, info.metadata))
        control.key, control.label = key, label(key, model)
        control.hint = HINTS.get(f"{model}.{key}") or HINTS.get(key, "")
        control.advanced = bool({key, f"{model}.{key}"} & ADVANCED)
        if isinstance(control, Section):
            control.switched = not info.is_required()
        return control

    def _control(self, model: str, key: str, kind: Any, marks: list[Any]) -> Control:
        origin, arguments = get_origin(kind), get_args(kind)
        if key == "questions":
            return Entries(noun="question", make=self.question, types=QUESTION_TYPES)
        if key == "labels":
            return Input(widget="text", show=values.show_point_labels, parse=values.point_labels)
        if key == "correct" and model in TAKE_SEVERAL:
            return Input(widget="text", show=values.show_correct_options, parse=values.correct_options, pipes=True)
        if model == "Draw" and key in ("outcomes", "weights"):
            return Input(
                widget="text", show=values.show_lines, parse=values.outcomes if key == "outcomes" else values.lines
            )
        if (choices := self._choices(model, key)) is not None:
            return Ticks(choices=choices) if origin is list else Input(widget="select", choices=choices)
        if origin is Literal:
            return Input(widget="select", choices={each: label(each) for each in arguments})
        if origin is list:
            widget = "lines" if key in ("options", "rows") else "cards"
            noun = "row" if arguments[0] is Entry else NOUNS.get(key, "entry")
            return Entries(noun=noun, widget=widget, make=lambda _: self.section(arguments[0]))
        if origin is dict:
            return Entries(noun=NOUNS.get(key, "entry"), keyed=True, make=lambda _: self._named(key, arguments[1]))
        if _is_part(kind):
            return self.section(kind)
        if kind is bool:
            return Tick()
        if kind in (int, float):
            return Input(widget="short", parse=values.number)
        if kind is Decimal:
            bonuses = [each.amount for each in self.protocol.incentives.values()]
            parse = values.money_as_written([self.protocol.reward] if key == "reward" else bonuses)
            return Input(widget="short", show=values.show_money, parse=parse)
        if get_args(Formula)[-1] in marks and key in ("when", "reverse_if") and model not in ("Row", "Option"):
            nothing = NO_CONDITION.get(model, "Always") if key == "when" else "Never"
            return Condition(choices={"": nothing} | self.conditions(answers=key == "when"))
        if get_args(Name)[-1] in marks:
            return Input(parse=values.name)
        size = (
            "text"
            if key in ("text", "promise", "description", "stimulus") or (key == "label" and model == "Passage")
            else "short"
            if key in ("unit", "currency")
            else "line"
        )
        return Input(widget=size, show=values.unwrapped, parse=self.as_written, pipes=get_args(Text)[-1] in marks)

    def question(self, kind: str) -> Section:
        section = self.section(model := TYPES.get(kind, Choice))
        section.members = [member for member in section.members if member.key not in model.unused_keys]
        section.at(("when",)).label = label("when", "Row")
        if any(member.key == "rows" for member in section.members):  # Each row has its own.
            section.members = [member for member in section.members if member.key not in ("measure", "correct")]
        others = {"": "This screen"} | {name: words for name, words in self.screens.items() if name != self.screen}
        section.members.append(Input(key="_screen", label="Move to", widget="select", choices=others, advanced=True))
        return section

    def _named(self, section: str, kind: Any) -> Section:
        name = Input(key=KEY, label="Name", parse=values.name)
        if section == "factors":
            name.hint = "What you vary, such as framing."
            hint = "One per line, such as gain and loss. Each person gets one, and the numbers are kept even."
            levels = Input(key=VALUE, label="Levels", hint=hint, widget="text", show=values.show_levels)
            levels.parse = values.levels
            return Section(members=[name, levels])
        if not _is_part(kind):
            name.hint = "Any text can then show the value: write the name between {{ and }}."
            value = Input(key=VALUE, label="Value", widget="text", show=values.unwrapped)
            value.parse = lambda text: values.scalar(self.as_written(text))
            return Section(members=[name, value])
        entry = self.section(kind)
        entry.members.insert(0, name)
        if section == "incentives":
            next(each for each in entry.members if each.key == "formula").advanced = False
            next(each for each in entry.members if each.key == "amount").label += f" in {self.protocol.currency}"
            entry.members += [
                Ticks(key="_promises", label="Promised on", choices=self.screens),
                Ticks(key="_reveals", label="Role revealed on", choices=self.screens, advanced=True),
            ]
        return entry

    @cached_property
    def nodes(self) -> dict[str, str]:
        return {
            name: f"{heading(node) if isinstance(node, Screen) else type(node).__name__} ({name})"
            for name, placed in self.protocol.placed.items()
            if placed.path[0] == "flow" and (node := placed.node)
        }

    @cached_property
    def screens(self) -> dict[str, str]:
        return {name: words for name, words in self.nodes.items() if name in self.protocol.screens}

    def _choices(self, model: str, key: str) -> dict[str, str] | None:
        protocol = self.protocol
        match key:
            case "type" if model == "Draw":
                return DRAW_TYPES
            case "at" | "hidden_until" if model == "Draw":
                start = {"": "The start of the study"} if key == "at" else {"": "The answers that a bonus pays for"}
                return start | ({"consent": "Consent"} if key == "hidden_until" else {}) | self.nodes
            case "after" if model == "Draw":
                return {"": "None"} | self.screens
            case "of" if model == "Draw":
                return {"": "None"} | {name: name for name in protocol.passes}
            case "same_items_as":
                earlier = takewhile(lambda name: name != self.screen, protocol.passes)
                again = {name: f"The same as in {name}, as a later pass" for name in earlier if name in protocol.loops}
                return {"": "Its own"} | again
            case "type":
                return QUESTION_TYPES
            case "family":
                return {"": "Tests that follow the design"} | {name: label(name) for name in families.names()}
            case "over":
                return {name: name for name in protocol.materials}
            case "owed_after":
                return {"": "Choose…"} | self.nodes
            case "promises" | "reveals":
                return {"": "None"} | {name: name for name in protocol.incentives}
            case "ending":
                own = {
                    name: gist(each.title) for name, each in protocol.endings.items() if name not in STANDARD_ENDINGS
                }
                return {"": "The next screen" if model == "Check" else "Choose one that you added under Endings"} | own
            case "items" | "reverse":
                asked = {name: each.question for name, each in protocol.asked.items()}
                return {n: f"{gist(q.label)} ({n})" for n, q in asked.items() if q.bounds}
        return None

    def conditions(self, answers: bool) -> dict[str, str]:
        if answers not in self._ready:  # Every question of the screen asks for them.
            self._ready[answers] = self._conditions(answers)
        return self._ready[answers]

    def _conditions(self, answers: bool) -> dict[str, str]:
        protocol, ready = self.protocol, {}
        for factor, levels in protocol.factors.items():
            for level in levels:
                ready[f"{factor} == {values.literal(level)}"] = f"{factor} is {level}"
        for name, draw in protocol.draws.items() if answers else ():
            ready |= {f"{name} == {values.literal(each)}": f"the draw {name} is {each}" for each in draw.listed}
        for screen in protocol.screens.values() if answers else ():
            if screen.check:
                ready[f"failed.{screen.name} > 0"] = f"the check “{heading(screen)}” was failed"
            for part in screen.parts:
                if part.declined:
                    ready[f'{part.declined.name} == "yes"'] = f"{part.name} is “{part.declining_words}”"
                if part.option_labels and part.name not in (CONSENT, KEEP_DATA) and not screen.check:
                    form = "{1} in {0}" if part.takes_several else "{0} == {1}"
                    for value, words in part.option_labels.items():
                        ready[form.format(part.name, values.literal(value))] = f"{part.name} is “{gist(words)}”"
        return dict(list(ready.items())[:MAX_READY])

    def pipes(self, loop: str = "") -> list[str]:
        """What a text may show: the study's facts, the loop's row, and answers given before the screen."""
        protocol = self.protocol
        names = [f"{loop}.{column}" for column in next(iter(protocol.items[loop].values()))] if loop else []
        names += ["loop.number", "loop.count"] if loop else []
        names += ["study.minutes", "study.reward", "study.contact", *protocol.variables]
        names += [f"{name}.amount" for name in protocol.incentives]
        if self.screen != "consent":
            names += protocol.factors
            names += earlier_pipes(protocol, in_loop=bool(loop))
            names += [name for name in protocol.draws if not (home := protocol.loop_of(name)) or home.name == loop]
            names += [f"{name}.earned" for name, each in protocol.incentives.items() if each.formulas]
        for name, asked in protocol.asked.items():
            if asked.screen.name == self.screen:
                break
            if asked.question.is_derived:
                continue
            if name not in (CONSENT, KEEP_DATA) and (not asked.loop or asked.loop.name == loop):
                names.append(name if asked.question.bounds else f"{name} | label")
        return names[:MAX_READY]

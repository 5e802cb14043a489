"""The form in which hypotheses are declared. It offers the study's own names."""

import re
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from experiments.authoring.edits import Document
from experiments.authoring.hypotheses import DIRECTIONS, show_weights
from experiments.authoring.wording import SECTIONS, gist, label
from experiments.families import family_of
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import as_document, validate
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate, earlier_choices, outcomes, variates

from . import values
from .controls import KEY, VALUE, Control, Entries, Input, Section, Ticks
from .subjects import Subject

MOST_LEVELS = 12
"""A column of materials with more is wording. A protocol file can still name it."""
WEIGHT = re.compile(r"(.*\S)\s*[=:]\s*([^=:]+)")
HINTS = {
    "claim": "Such as “A gain frame makes the offer more attractive”. The report quotes it.",
    KEY: "A short name for the report's files. Leave empty to have it made from the outcome.",
    "predictors": "What you expect to change the outcome.",
    "covariates": "What the test adjusts for, such as age.",
    "direction": "The first level is the one that is listed first under Conditions, or in the materials.",
}


@dataclass(kw_only=True)
class Interactions(Entries):
    def load(self, value: Any) -> None:
        for names in value or []:
            self.add({VALUE: names}).origin = ":".join(names)

    def read(self) -> Any:
        return [entry[VALUE] for entry in super().read()]


@dataclass(kw_only=True)
class Contrasts(Entries):
    keyed: bool = True

    def load(self, value: Any) -> None:
        super().load({name: {VALUE: weights} for name, weights in (value or {}).items()})

    def read(self) -> Any:
        return {name: weights or {} for name, weights in super().read().items()}


@dataclass(kw_only=True)
class Hypotheses(Entries):
    keyed: bool = True

    def read(self) -> Any:
        taken = {entry.at((KEY,)).state() for entry in self.entries}
        for entry in self.entries:
            if not (name := entry.at((KEY,))).state().strip() and (outcome := entry.at(("outcome",)).state()):
                stem = outcome.partition("=")[0][:34]
                free = next(each for each in chain([stem], (f"{stem}_{n}" for n in count(2))) if each not in taken)
                taken.add(free)
                name.load(free)
        return super().read()


class HypothesesSubject(Subject):
    name = anchor = "analyses"
    places = ["analyses"]
    title = SECTIONS["analyses"][0]
    introduction = (
        "Each hypothesis gets its own test in the report, and goes into your preregistration. The test rests on its "
        "planned contrasts if it has any, or else on its interactions, or else on its predictors."
    )

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        entries = Hypotheses(key=self.name, noun="hypothesis", make=lambda _: _hypothesis(protocol))
        self.form = Section(members=[entries])

    def load(self) -> None:
        self.form.load(as_document(self.protocol))

    def apply(self, document: Document, given: Document) -> None:
        document.update(given)
        protocol = validate(document)
        if problems := list(family_of(protocol).untestable(protocol)):
            raise ProtocolError(problems)

    def shows(self, protocol: Protocol, focus: str) -> tuple[str, str, str]:
        """The screen that asks for the outcome."""
        hypotheses, index = list(protocol.analyses.values()), re.match(r"\w+\.(\d{1,4})\.", focus)
        for hypothesis in hypotheses[int(index[1]) if index else 0 :]:
            name = hypothesis.outcome.partition("=")[0]
            for source in protocol.scores[name].sources if name in protocol.scores else [name]:
                if source in protocol.asked:
                    return "screen", protocol.asked[source].screen.name, ""
        return "screen", "consent", ""


def _hypothesis(protocol: Protocol) -> Section:
    offered = {
        each.name: _in_words(protocol, each) for each in variates(protocol).values() if _is_offered(protocol, each)
    }
    offered |= {name: name for name in earlier_choices(protocol)}
    answers = {each.name: _in_words(protocol, each) for each in outcomes(protocol)}
    members: list[Control] = [
        Input(key="claim"),
        Input(key="outcome", widget="select", choices={"": "Choose…"} | answers),
        Ticks(key="predictors", choices=offered),
        Ticks(key="covariates", choices=offered),
        Interactions(key="interactions", noun="interaction", make=lambda _: _interaction(offered)),
        Contrasts(key="contrasts", noun="contrast", make=lambda _: _contrast()),
        Input(key="direction", widget="select", choices=DIRECTIONS),
        Input(key=KEY, label="Name", parse=values.name, advanced=True),
    ]
    for member in members:
        member.label, member.hint = member.label or label(member.key), HINTS.get(member.key, "")
    return Section(members=members, defaults={"direction": "two-sided"})


def _is_offered(protocol: Protocol, variate: Variate) -> bool:
    """A single choice is offered whole, and not option by option."""
    if variate.is_answer:
        return not (variate.option and variate.base in variates(protocol))
    return variate.source == "factor" or len(variate.levels) <= MOST_LEVELS


def _in_words(protocol: Protocol, variate: Variate) -> str:
    if asked := protocol.asked.get(variate.base):
        return f"{gist(asked.question.label)} ({variate.name})"
    if variate.levels:
        return f"{variate.name} ({gist(', '.join(variate.levels).replace('{', ''))})"
    score = protocol.scores.get(variate.base)
    return f"{score.label} ({variate.name})" if score and score.label else variate.name


def _interaction(offered: dict[str, str]) -> Section:
    hint = "Tick two to four of the predictors and covariates. The hypothesis then rests on their interaction."
    return Section(members=[Ticks(key=VALUE, label="What interacts", hint=hint, choices=offered)])


def _contrast() -> Section:
    hint = "One per line, summing to zero, such as “gain = 1” and “loss = -1”. For a cell, write “gain, expert = 1”."
    weights = Input(key=VALUE, label="Weights", hint=hint, widget="text", show=show_weights, parse=_weights)
    return Section(members=[Input(key=KEY, label="Name of the contrast", parse=values.name), weights])


def _weights(text: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for line in filter(None, map(str.strip, text.splitlines())):
        if not (match := WEIGHT.fullmatch(line)):
            raise ValueError(f"Give each level its weight, as in “{line[:60]} = 1”.")
        if match[1] in weights:
            raise ValueError(f"“{match[1][:60]}” has two weights.")
        above, slash, below = match[2].partition("/")
        if not (divisor := values.number(below) if slash else 1):
            raise ValueError("A weight can't be divided by zero.")
        weights[match[1]] = values.number(above) / divisor if slash else values.number(above)
    return weights

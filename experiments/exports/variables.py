"""Columns that know how to read themselves from a participant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from experiments.models import Participant, Version
from experiments.models.participants import STATUSES
from experiments.protocol.flow import Screen
from experiments.protocol.questions import LIST_SEPARATOR, Question
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets.columns import Column

Row = list[Any]
Kind = Literal["text", "integer", "number", "boolean", "time"]


class Person(NamedTuple):
    participant: Participant
    run: Run


@dataclass(frozen=True)
class Variable(Column):
    """A column with what more the codebook says of it."""

    allowed: str = ""
    measure: str = ""


class Field(NamedTuple):
    column: Column
    read: Callable[[Person], Any]


class Layout(NamedTuple):
    """A table under one version of the protocol: its columns, and each person's rows from a batch of people."""

    columns: list[Column]
    rows: Callable[[list[Person]], Iterable[tuple[Person, Row]]]


def as_cell(value: Any) -> Any:
    return LIST_SEPARATOR.join(value) if type(value) is list else value


def kind_of(values: Iterable[Any]) -> Kind:
    return "text" if any(isinstance(value, str) for value in values) else "number"


def stored(name: str, label: str, kind: Kind = "text", *, at: str = "", allowed: Iterable[str] = ()) -> Field:
    """Empty text is read as missing, so that a blank means the same in every format."""
    get = attrgetter(f"participant.{at or name}")
    column = Variable(name, label, kind, allowed=", ".join(allowed))
    return Field(column, (lambda person: get(person) or None) if kind == "text" else get)


def standing(version: Version, with_ids: bool) -> Iterator[Field]:
    """The columns that open every row of every table."""
    yield stored("participant", "A random pseudonym, the same in every table", at="pseudonym")
    if with_ids:
        yield _recruiter_id("person_id", "The recruiter's ID of the person")
        yield _recruiter_id("submission_id", "The recruiter's ID of the submission")
        yield _recruiter_id("recruiter_study_id", "The recruiter's ID of the study")
    yield stored("kind", "Where the data came from", allowed=Participant.Kind.values)
    yield Field(Column("version", "The version of the protocol that was taken", "integer"), lambda _: version.number)
    yield stored("status", "How far the person got", allowed=STATUSES)
    yield stored("included", "Finished, and not excluded, erased, returned or rejected", "boolean")
    yield stored("excluded", "Whether an exclusion rule stands against the person", "boolean")
    yield stored("exclusion_reason", "The rules that stand against the person")


def _recruiter_id(name: str, label: str) -> Field:
    return Field(Column(name, label), lambda p: getattr(getattr(p.participant, "identity", None), name, None) or None)


def value_column(protocol: Protocol, name: str, item: str = "") -> Variable:
    """The column of a question or a score, for one item if it is in a loop."""
    title, suffix = (f"{name}.{item}", f" [{item}]") if item else (name, "")
    if score := protocol.scores.get(name):
        rule = score.formula or f"{score.method} of " + ", ".join(
            f"{each} (reversed)" if each in score.reverse else each for each in score.items
        )
        return Variable(title, (score.label or name) + suffix, "number", allowed=rule, measure=score.measure or "")
    question = protocol.asked[name].question
    described = question.describe()
    return Variable(
        title,
        question.label + suffix,
        "number" if described.kind == "number" else "text",
        described.value_labels,
        free_text=described.kind == "text",
        allowed=described.allowed,
        measure=question.measure or "",
    )


def shuffled_questions(screens: Iterable[Screen]) -> Iterator[Question]:
    return (question for screen in screens for question in screen.questions if question.shuffled)


def options_key(question: Question) -> str:
    """Where `Run.orders` keeps the order of this question's options or rows."""
    return f"{question.name}.options"


def positions(run: Run, loop: str) -> dict[str, int]:
    """Each item's place in the order shown, from 1. Empty where that is unknown, as for imported people."""
    return {item: number for number, item in enumerate(run.orders.get(loop, ()), start=1)}

"""Columns that know how to read themselves from a participant."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from experiments.models import Participant, Version
from experiments.models.participants import STATUSES
from experiments.protocol.columns import Kind, Variable
from experiments.protocol.flow import Screen
from experiments.protocol.questions import Question
from experiments.protocol.run import Run
from experiments.spreadsheets.columns import Column

Row = list[Any]


class Person(NamedTuple):
    participant: Participant
    run: Run


class Field(NamedTuple):
    column: Column
    read: Callable[[Person], Any]


class Layout(NamedTuple):
    """A table under one version of the protocol: its columns, and each person's rows from a batch of people."""

    columns: list[Column]
    rows: Callable[[list[Person]], Iterable[tuple[Person, Row]]]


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
    yield stored("kind", "Whether they are live, imported, simulated or a preview", allowed=Participant.Kind.values)
    yield Field(Column("version", "The version of the protocol that was taken", "integer"), lambda _: version.number)
    yield stored("status", "How far the person got", allowed=STATUSES)
    yield stored("included", "Whether they finished and were not excluded, erased, returned or rejected", "boolean")
    yield stored("excluded", "Whether the person is excluded by at least one rule", "boolean")
    yield stored("exclusion_reason", "The exclusion rules that apply to the person")


def _recruiter_id(name: str, label: str) -> Field:
    return Field(Column(name, label), lambda p: getattr(getattr(p.participant, "identity", None), name, None) or None)


def shuffled_questions(screens: Iterable[Screen]) -> Iterator[Question]:
    return (question for screen in screens for question in screen.questions if question.shuffled)


def options_key(question: Question) -> str:
    """Where `Run.orders` keeps the order of this question's options or rows."""
    return f"{question.name}.options"

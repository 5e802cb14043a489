"""What a later wave's wide table and results take from the waves before it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from django.utils import timezone

from experiments.models import Participant, Study
from experiments.protocol.columns import Variable, as_cell, kind_of, value_column, with_items
from experiments.protocol.earlier_answers import answers_of, offered
from experiments.protocol.schema import Protocol
from experiments.protocol.wave_names import earlier_columns, wave_name
from experiments.spreadsheets.columns import Column
from experiments.whose_data import REAL

from .variables import Person, Row


def join(study: Study, people: list[Participant]) -> None:
    """Adds every earlier answer to their `values`, in memory alone. The copies that they hold already stay."""
    waiting = [each for each in people if study.follows_id and not each.erased]
    runs = study.earlier_runs([each.pseudonym for each in waiting]) if waiting else {}
    for person in waiting:
        person.values = answers_of(runs.get(person.pseudonym, {})) | person.values


def columns(study: Study) -> list[Column]:
    """Every factor, answer and score of each earlier wave, under any of its versions."""
    found: dict[str, Column] = {}
    for number, protocols in enumerate(study.earlier_protocols(), start=1):
        for column in (column for protocol in protocols for column in _columns(protocol)):
            name = wave_name(number, column.name)
            named = replace(column, name=name, label=f"Wave {number}: {column.label}", measure="")
            if found.setdefault(name, named).kind != named.kind:
                found[name] = replace(found[name], kind="text", free_text=found[name].free_text or named.free_text)
    return list(found.values()) or _restored_columns(study)


def _columns(protocol: Protocol) -> Iterator[Variable]:
    for name, item in with_items(protocol, offered(protocol)):
        if levels := protocol.factors.get(name):
            yield Variable(name, "The level assigned", kind_of(levels), allowed=", ".join(map(str, levels)))
        else:
            yield value_column(protocol, name, item)


def _restored_columns(study: Study) -> list[Column]:
    """A restored wave follows no study, and its people hold the earlier answers that the archive had."""
    if not restored_attrition(study):
        return []
    kinds: dict[str, bool] = {}
    for values in study.participants.values_list("values", flat=True).iterator():
        for name, value in earlier_columns(values).items():
            kinds[name] = kinds.get(name, False) or isinstance(value, str | list)
    label = "From an earlier wave, as the archive had it"
    has_words = _restored(study)["free_text"]  # Which of the texts were typed is no longer known.
    return [
        Column(name, label, "text" if text else "number", free_text=text and has_words) for name, text in kinds.items()
    ]


def _restored(study: Study) -> dict[str, Any]:
    return study.audit_log.filter(action="study.restored").values_list("details", flat=True).first() or {}


def restored_attrition(study: Study) -> list[dict[str, Any]]:
    return _restored(study).get("waves", [])


def cells(study: Study, people: list[Person], wanted: list[Column]) -> dict[int, Row]:
    join(study, [person.participant for person in people])
    held = {person.participant.pk: earlier_columns(person.participant.values) for person in people}
    return {key: [as_cell(own.get(column.name)) for column in wanted] for key, own in held.items()}


def attrition(study: Study, kinds: tuple[str, ...]) -> list[dict[str, Any]]:
    """For each step from one wave to the next and each cell of the earlier one, how far its included people got."""
    waves, rows, now = [*study.earlier_waves(), study], [], timezone.now()
    is_real = set(kinds) <= set(REAL)
    before = REAL if is_real else kinds  # Someone who was imported may come back live.
    for number, (earlier, later) in enumerate(pairwise(waves), start=2):
        came = later.participants.filter(kind__in=kinds if later == study else before)
        began, kept = (set(each.values_list("pseudonym", flat=True)) for each in (came, came.usable()))
        counts: dict[str, Counter[str]] = {}
        people = earlier.participants.filter(kind__in=before)
        # Withdrawing from the later wave erases the earlier one too, and still counts as a loss.
        finishers = people.usable() | people.filter(erased=True, pseudonym__in=came.values("pseudonym"))
        for person in finishers.only("study", "pseudonym", "cell", "ended_at", "started_at"):
            name = person.pseudonym
            is_early = name not in began and is_real and later.due_at(person) > now
            counts.setdefault(person.cell, Counter()).update(
                earlier=1, not_due=int(is_early), began=int(name in began), included=int(name in kept)
            )
        rows += [{"wave": number, "cell": cell, **counts[cell]} for cell in sorted(counts)]
    return rows

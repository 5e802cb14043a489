"""The answers table: the log of responses, with a row per question and try."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from experiments.models import Response, Version
from experiments.protocol.columns import as_cell, positions
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.spreadsheets.columns import Column

from .variables import Layout, Person, Row, options_key, shuffled_questions

COLUMNS = [
    Column("cell", "The combination of factor levels that was assigned"),
    Column("step", "The screen's position among those that the person saw. The consent screen is 0", "integer"),
    Column("screen", "The screen's name"),
    Column("item", "The item, such as an event or a case, if the screen is repeated for several"),
    Column("position", "The item's place in the order shown, from 1", "integer"),
    Column("question", "The question's name; blank for a screen that asks nothing"),
    Column("measure", "The measure that the answer supplies to the analysis"),
    Column("value", f"The answer as Credence read it. Several choices are joined by {LIST_SEPARATOR}", free_text=True),
    Column("typed", "The answer exactly as it was sent", free_text=True),
    Column("skipped", "Whether it was shown and left blank. A question that wasn't shown has no row", "boolean"),
    Column("attempt", "Which try at the screen this was, from 1", "integer"),
    Column("final", "Whether this is the answer that counts, and not a try at a check that was repeated", "boolean"),
    Column("passed", "Whether this try passed the screen's check", "boolean"),
    Column("option_order", f"Shuffled options or matrix rows in the order shown, joined by {LIST_SEPARATOR}"),
    Column("reached_at", "When the screen became current, by the server's clock", "time"),
    Column("submitted_at", "When the screen was stored, by the server's clock", "time"),
    Column("rt_ms", "Milliseconds spent on the screen, timed by the browser. Blank if JavaScript was off", "integer"),
    Column("pastes", "How often something was pasted into the screen's fields. Blank if JavaScript was off", "integer"),
    Column("tab_leaves", "How often the person left the tab on this screen. Blank if JavaScript was off", "integer"),
    Column("away_ms", "Milliseconds spent away from the tab on this screen. Blank if JavaScript was off", "integer"),
]
LOGGED = (
    *("step", "attempt", "screen", "item", "answers", "passed", "reached_at", "submitted_at"),
    *("rt_ms", "pastes", "tab_leaves", "away_ms"),
)
Logged = tuple[Any, ...]


def answers(version: Version) -> Layout:
    protocol = version.protocol
    rank = {name: index for index, name in enumerate(protocol.asked)}
    measures = {name: asked.question.measure for name, asked in protocol.asked.items()}
    declined = {name: each.name for name, asked in protocol.asked.items() if (each := asked.question.declined)}
    loops = {name: loop.name for name in protocol.screens if (loop := protocol.placed[name].in_pass)}
    shuffled = shuffled_questions(protocol.screens.values())
    orders = {part.name: options_key(question) for question in shuffled for part in question.parts}

    def rows_of(person: Person, log: list[Logged]) -> Iterator[tuple[Person, Row]]:
        run, cell = person.run, person.participant.cell or None
        places = {loop: positions(run, loop) for loop in protocol.passes}
        last_try = {step: attempt for step, attempt, *_ in log}
        for step, attempt, screen, item, given, passed, *times in log:
            where = (cell, step, screen, item or None, places[loops[screen]].get(item) if item else None)
            if not given:
                yield person, [*where, None, None, None, None, None, attempt, None, passed, None, *times]
            # Postgres keeps a JSON object's keys in an order of its own.
            for name in sorted(given, key=rank.__getitem__) if len(given) > 1 else given:
                value, typed = given[name]
                final = passed is not False or (attempt == last_try[step] and run.was_asked(name, item))
                order = as_cell(run.orders.get(orders[name])) if name in orders else None
                skipped = value is None and not (name in declined and given.get(declined[name], [""])[0] == "yes")
                answer = (name, measures[name], as_cell(value), typed or None, skipped)
                yield person, [*where, *answer, attempt, final, passed, order, *times]

    def rows(people: list[Person]) -> Iterator[tuple[Person, Row]]:
        by_key = {person.participant.pk: person for person in people}
        return chain.from_iterable(rows_of(by_key[key], log) for key, log in logs(by_key))

    return Layout(COLUMNS, rows)


def logs(people: Iterable[int]) -> Iterator[tuple[int, list[Logged]]]:
    """Each person's key and their responses in order, as tuples of LOGGED, from one query."""
    # Django takes several times as long to read times and JSON as the database takes to give them as text.
    texts = {name: Cast(name, TextField()) for name in ("answers", "reached_at", "submitted_at")}
    responses = Response.objects.filter(participant__in=people).order_by("participant", "step", "attempt")
    stored = responses.values_list("participant", *(texts.get(name, name) for name in LOGGED))
    for key, log in groupby(stored, itemgetter(0)):
        yield (
            key,
            [
                (step, attempt, screen, item, from_json(given), passed, _time(reached), _time(submitted), *counts)
                for _, step, attempt, screen, item, given, passed, reached, submitted, *counts in log
            ],
        )


@lru_cache(maxsize=1)  # A screen is reached when the one before it is submitted.
def _time(text: str | None) -> datetime | None:
    """Both databases give UTC, and Postgres says so."""
    return datetime.fromisoformat(text.removesuffix("+00") + "Z") if text else None

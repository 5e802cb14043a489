"""The tables that the command, the admin and the API all give out."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from django.db import connection, transaction

from experiments.errors import CredenceError
from experiments.models import Participant, Response
from experiments.models.participants import ParticipantQuerySet
from experiments.spreadsheets.columns import Column

from . import codebook
from .assembly import Assembly
from .selection import Selection
from .variables import Row

TABLES = {
    "participants": "A row per person: status, exclusion, condition, orders, times and scores.",
    "answers": "A row per answer and try, with the text as typed and the response time.",
    "trials": "A row per person and trial, as the analysis reads them.",
    "wide": "A row per person, with a column for every answer.",
    "codebook": "A row per column of the other tables: its wording, range and value labels.",
}
BATCH = 200
CELLS_PER_CHUNK = 50_000

Batches = Callable[[ParticipantQuerySet], Iterator[list[Participant]]]


@dataclass(frozen=True)
class ExportTable:
    name: str
    columns: list[Column]
    rows: Iterator[Row]
    """Cells in the order of `columns`, read as they are asked for. A missing value is None."""
    fewest_rows: Callable[[], int] = int
    """A quick count that the rows are sure to reach."""

    @property
    def rows_per_chunk(self) -> int:
        return CELLS_PER_CHUNK // len(self.columns) + 1

    def chunks(self) -> Iterator[list[Row]]:
        return iter(lambda: list(islice(self.rows, self.rows_per_chunk)), [])

    def within(self, files: str, *, rows: int, columns: int) -> "ExportTable":
        """The same table, which raises CredenceError as soon as it is known to be too large for these files."""
        limit = f"{files} hold at most {columns:,} columns, and {rows:,} rows of this table, which has more."
        too_large = CredenceError(f"{limit} Use CSV or Parquet, or choose another table or one version.")
        if len(self.columns) > columns or self.fewest_rows() > rows:
            raise too_large

        def counted() -> Iterator[Row]:
            yield from islice(self.rows, rows)
            if next(self.rows, None):
                raise too_large

        return replace(self, rows=counted())


def in_batches(people: ParticipantQuerySet) -> Iterator[list[Participant]]:
    """By key, not by a cursor held open, so that memory stays level on any database."""
    after = 0
    while batch := list(people.filter(pk__gt=after)[:BATCH]):
        yield batch
        after = batch[-1].pk


def build_table(name: str, selection: Selection, batches: Batches = in_batches) -> ExportTable:
    """Build it and read its rows inside one `snapshot()`. `batches` lets the API take just one page of people."""
    if name not in TABLES:
        raise CredenceError(f"There is no table {name}. They are: {', '.join(TABLES)}.")
    if name == "codebook":
        return ExportTable(name, codebook.COLUMNS, codebook.rows(selection))
    assembly = Assembly.of(name, selection)
    if not assembly.columns:
        raise CredenceError("This study has no trials, because its protocol has no loop. Use the wide table.")
    people = selection.participants().select_related("identity") if selection.with_ids else selection.participants()
    fewest = (Response.objects.filter(participant__in=people) if name == "answers" else people).count
    rows = chain.from_iterable(map(assembly.rows, batches(people)))
    return ExportTable(name, assembly.columns, rows, int if name == "trials" else fewest)


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees the data as it was at the first, and no participant has to wait. Don't write in it."""
    if connection.in_atomic_block:
        yield
        return
    with ExitStack() as stack:
        with _without_write_lock():
            stack.enter_context(transaction.atomic())
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


@contextmanager
def _without_write_lock() -> Iterator[None]:
    """Our SQLite transactions begin by taking the one write lock, which would stop the study for a whole export."""
    if connection.vendor != "sqlite":
        yield
        return
    sqlite: Any = connection
    sqlite.ensure_connection()
    usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
    try:
        yield
    finally:
        sqlite.transaction_mode = usual

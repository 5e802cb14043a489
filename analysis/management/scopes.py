"""Saying whom to analyse, for the commands that do."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management.base import CommandError, CommandParser

from analysis.core.pooling import NobodyIncluded, PoolingUndecided, Scope
from experiments.models import Study
from experiments.whose_data import ANALYSABLE


def add_scope_arguments(parser: CommandParser) -> None:
    parser.add_argument("--data", choices=ANALYSABLE, help="Default: as preregistered, or real (live and imported).")
    parser.add_argument("--protocol-version", metavar="N", help="Analyse only these versions: 2 or 1,3.")
    parser.add_argument(
        "--pool", action="store_true", default=None, help="Pool differing versions, or live and imported people."
    )


@contextmanager
def as_command_errors() -> Iterator[None]:
    try:
        yield
    except PoolingUndecided as ask:
        choices = (f"  {each.scope.flags}: {each.label} ({each.people:,})" for each in ask.choices)
        raise CommandError("\n".join([str(ask), *choices])) from None


@contextmanager
def pointing_to_simulated(study: Study, scope: Scope) -> Iterator[None]:
    try:
        yield
    except NobodyIncluded as why:
        if scope.simulated or not study.participants.filter(kind="simulated").exists():
            raise
        raise NobodyIncluded(f"{why} To use the simulated people, add --data simulated.") from None

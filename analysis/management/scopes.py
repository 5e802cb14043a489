"""Saying whom to analyse, for the commands that do."""

from typing import Any

from django.core.management.base import CommandParser

from analysis.core.pooling import NobodyIncluded, PoolingUndecided
from experiments.management.base import CredenceCommand
from experiments.models import Participant
from experiments.whose_data import ANALYSABLE


class ScopedCommand(CredenceCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--data", choices=ANALYSABLE, help="Default: as preregistered, or live and imported.")
        parser.add_argument("--protocol-version", metavar="N", help="Analyse only these versions: 2 or 1,3.")
        parser.add_argument(
            "--pool", action="store_true", default=None, help="Pool differing versions, or live and imported people."
        )

    def explain(self, error: Exception, options: dict[str, Any]) -> str:
        if isinstance(error, PoolingUndecided):
            choices = (f"  {each.scope.flags}: {each.label} ({each.people:,})" for each in error.choices)
            return "\n".join([str(error), *choices])
        may_be_simulated = isinstance(error, NobodyIncluded) and options["slug"] and options["data"] != "simulated"
        if may_be_simulated and Participant.objects.filter(study__slug=options["slug"], kind="simulated").exists():
            return f"{error} To use the simulated people, add --data simulated."
        return str(error)

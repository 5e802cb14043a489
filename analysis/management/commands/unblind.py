from typing import Any

from django.core.management.base import CommandParser

from experiments.management.base import CredenceCommand
from experiments.privacy.blinding import unblind
from experiments.studies.lifecycle import find_study


class Command(CredenceCommand):
    help = "Shows a preregistered study's answers and results before it closes. This is listed as a deviation."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--reason", required=True, help="It goes in the report.")

    def handle(self, *args: Any, slug: str, reason: str, **options: Any) -> None:
        unblind(find_study(slug), reason)
        self.stdout.write(f"Unblinded {slug}. The report lists this as a deviation.")

from typing import Any

from django.core.management.base import CommandParser

from experiments.management.base import CredenceCommand
from experiments.recruiting import allowlists
from experiments.studies import lifecycle


class Command(CredenceCommand):
    help = "Prints the recruiter IDs of those who can start a later wave now or, for an open link, a link for each."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="The later study.")

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        study = lifecycle.find_study(slug)
        for line in allowlists.to_paste(study):
            self.stdout.write(line)
        invited = allowlists.allowlist(study)
        counts = (
            f"{len(invited.due):,}. Not due yet: {len(invited.waiting):,}. With no stored ID: {invited.unlisted:,}."
        )
        self.stderr.write(f"Can start now: {counts}", style_func=str)

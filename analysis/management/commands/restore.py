from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.archive.restoration import restore
from experiments.management.base import CredenceCommand, find_account


class Command(CredenceCommand):
    help = "Restores an archive as a new, closed study."
    failure = "Nothing was restored. {error}"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("archive", type=Path, help="The zip, or the folder that it unpacks to.")
        parser.add_argument("--slug", default="", help="Default: the slug that the study had.")
        parser.add_argument("--owner", metavar="USERNAME", help="Without an owner, only administrators see the study.")

    def handle(self, *args: Any, archive: Path, slug: str, owner: str | None, **options: Any) -> None:
        study = restore(Path(archive), slug=slug, by=find_account(owner) if owner else None)
        kind = "simulated " if study.participants.filter(kind="simulated").exists() else ""
        self.stdout.write(f"Restored {study.slug} as a closed study, with {study.participants.count():,} {kind}people.")

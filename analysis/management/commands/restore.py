from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from analysis.archive.restoration import restore
from experiments.management.base import CredenceCommand


class Command(CredenceCommand):
    help = "Restores an archive as a new, closed study."
    failure = "Nothing was restored. {error}"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("archive", type=Path, help="The zip, or the folder that it unpacks to.")
        parser.add_argument("--slug", default="", help="Default: the slug that the study had.")
        parser.add_argument("--owner", metavar="USERNAME", help="Without an owner, only administrators see the study.")

    def handle(self, *args: Any, archive: Path, slug: str, owner: str | None, **options: Any) -> None:
        by = User.objects.filter(username=owner).first() if owner else None
        if owner and not by:
            raise CommandError(f"There is no account {owner}.")
        study = restore(Path(archive), slug=slug, by=by)
        kind = "simulated " if study.participants.filter(kind="simulated").exists() else ""
        self.stdout.write(f"Restored {study.slug} as a closed study, with {study.participants.count():,} {kind}people.")

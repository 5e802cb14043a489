from typing import Any

from django.core.management.base import CommandParser

from experiments.datasets.importing import find_import, undo
from experiments.management.base import CredenceCommand
from experiments.models import Import
from experiments.studies.lifecycle import find_study


class Command(CredenceCommand):
    help = "Deletes the people whom one import added, so that the file can be imported again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="the study")
        parser.add_argument("number", type=int, nargs="?", help="the import; leave it out to list them")

    def handle(self, *, slug: str, number: int | None, **options: Any) -> None:
        study = find_study(slug)
        if number is None:
            self.stdout.write("\n".join(map(_line, study.imports.order_by("number"))) or f"{slug} has no imports.")
        elif find_import(study, number).undone_at:
            self.stdout.write(f"Import {number} was already undone.")
        else:
            undo(study, number)
            self.stdout.write(f"Undid import {number}. Its people, and results that rested on them, are deleted.")


def _line(entry: Import) -> str:
    line = f"{entry.number}  {entry.at:%Y-%m-%d %H:%M}  {entry.filename or 'a file'}, people: {entry.people:,}"
    return f"{line} (undone)" if entry.undone_at else line

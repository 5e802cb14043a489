from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from experiments.datasets.importing import plan_import, read_map, store
from experiments.imports.column_map import ColumnMap
from experiments.imports.suggestions import suggested_map
from experiments.management.base import CredenceCommand
from experiments.spreadsheets import read_file
from experiments.studies.lifecycle import find_study


class Command(CredenceCommand):
    help = "Brings in responses that were collected elsewhere, from Qualtrics or any wide or long table."
    failure = "{error}\nNothing was stored."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="the study")
        parser.add_argument("file", type=Path, help="CSV, TSV or .xlsx, zipped or not")
        parser.add_argument("--map", type=Path, metavar="FILE", help="a YAML file that says which column holds what")
        parser.add_argument("--dry-run", action="store_true", help="say what would be stored and skipped")
        parser.add_argument("--suggest", action="store_true", help="store nothing, and print a map to check and use")

    def handle(self, *, slug: str, file: Path, dry_run: bool, **options: Any) -> None:
        column_map = read_map(read_file(path), Path(path).name) if (path := options["map"]) else None
        study, data = find_study(slug), read_file(file)
        if options["suggest"]:
            self.stdout.write(suggested_map(study.protocol, data, file.name, column_map or ColumnMap()))
            return
        plan = plan_import(study, data, file.name, column_map)
        self.stdout.write(plan.summary(done=False) if dry_run else store(plan).summary())

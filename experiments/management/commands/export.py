import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from experiments.errors import CredenceError
from experiments.exports.downloads import export, file_name
from experiments.exports.files import save
from experiments.exports.formats import FORMATS
from experiments.exports.selection import Selection
from experiments.exports.tables import TABLES
from experiments.management.base import CredenceCommand
from experiments.studies.lifecycle import find_study
from experiments.whose_data import DATA


class Command(CredenceCommand):
    help = "Writes one of a study's tables to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--table", choices=TABLES, default="wide", help="Default: wide.")
        parser.add_argument("--format", choices=FORMATS, help="Default: what the file's name ends in, or csv.")
        parser.add_argument("--out", metavar="FILE", help="Default: SLUG-TABLE.FORMAT. Use - for standard output.")
        parser.add_argument("--data", choices=DATA, default="real", help="Default: real, which is live and imported.")
        parser.add_argument("--protocol-version", type=int, metavar="N", help="Only people who took this version.")
        parser.add_argument("--with-ids", action="store_true", help="Add the recruiter's IDs. This is audited.")
        parser.add_argument("--early-look", action="store_true", help="Export a blind study's answers, on the record.")

    def handle(self, *args: Any, slug: str, table: str, out: str | None, **options: Any) -> None:
        try:
            selection = Selection(
                find_study(slug),
                options["data"],
                options["with_ids"],
                options["protocol_version"],
                early_look=options["early_look"],
            )
            format = options["format"] or _format_of(out or "")
            path = Path(out or file_name(selection, table, format))
            with closing(export(selection, table, format, by=None)) as chunks:
                if out == "-":
                    sys.stdout.buffer.writelines(chunks)
                    return
                save(chunks, path)
        except OSError as error:
            raise CommandError(f"Cannot write the file: {error.strerror}.") from None
        count = selection.participants().count()
        self.stdout.write(f"Wrote {path}: {table}, {count:,} {selection.data} participant{'s' * (count != 1)}.")
        if not count and selection.data == "real" and Selection(selection.study, "simulated").participants().exists():
            self.stdout.write("The study has simulated participants. To export them, add --data simulated.")


def _format_of(name: str) -> str:
    if fitting := [format for format in FORMATS if name.lower().endswith(f".{format}")]:
        return max(fitting, key=len)
    if suffix := Path(name).suffix:
        raise CredenceError(f"There is no format {suffix[1:]}. Choose one with --format: {', '.join(FORMATS)}.")
    return "csv"

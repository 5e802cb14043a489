from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import CommandError, CommandParser

from analysis.archive.store import archive_name
from analysis.archive.writer import make_archive
from analysis.core.folders import check_folder
from analysis.management.scopes import ScopedCommand
from analysis.preregistration.settings import settings_of
from experiments.errors import CredenceError
from experiments.exports.files import chunks_of, save
from experiments.jobs.terminal import terminal_progress
from experiments.studies.lifecycle import find_study


class Command(ScopedCommand):
    help = "Writes one zip for OSF or a reviewer: data, codebook, protocols, results and a script that reproduces them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, metavar="FILE", help="Default: SLUG-archive.zip.")
        super().add_arguments(parser)
        parser.add_argument("--with-free-text", action="store_true", help="Keep typed words, which may name people.")

    def handle(self, *args: Any, slug: str, out: Path | None, with_free_text: bool, **options: Any) -> None:
        study = find_study(slug)
        scope = settings_of(study).choose_scope(options["data"], options["protocol_version"], options["pool"])
        name = archive_name(study, scope.data, with_free_text)
        path = Path(out or f"{name}.zip")
        if path.is_dir() or not path.parent.is_dir():
            raise CredenceError(f"Cannot write {path}. Name a file in a folder that exists.")
        check_folder(path.parent)
        try:
            with TemporaryDirectory(prefix="credence-") as folder, terminal_progress(self.stderr) as progress:
                made = Path(folder, "archive.zip")
                make_archive(study, scope, made, name=name, free_text=with_free_text, progress=progress)
                save(chunks_of(made), path)
        except OSError as error:
            raise CommandError(f"Cannot write the file: {error.strerror}.") from None
        text = "It holds free text: read that before you share it." if with_free_text else "Free text is left out."
        self.stdout.write(f"Wrote {path}, with {scope.data} data. {text}")

"""Making an archive. To add a part, write a function that gives its files, and list it."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic_core import to_json

from analysis.census import Census
from analysis.core.dataset import Progress, no_progress
from analysis.core.pipeline import Outcome
from analysis.core.pooling import Scope
from analysis.preregistration.report_section import record_scope
from analysis.reports.files import make_report
from experiments.errors import CredenceError
from experiments.exports.assembly import Assembly
from experiments.exports.tables import TABLES, snapshot
from experiments.exports.text_files import spreadsheet_csv
from experiments.models import Study
from experiments.models.media import content_of
from experiments.protocol.loader import as_yaml
from experiments.spreadsheets.columns import Column

from . import preregistration, prose
from .contents import Contents
from .reader import Opened, digest_of
from .records import FORMAT, MANIFEST, PEOPLE, STUDY
from .reproducing import analyze_records

Files = Iterable[tuple[str, Iterable[bytes]]]
"""Each file's path in the archive, and its content in chunks."""

# Researchers add authors, a licence and wording of their own, which mustn't stop a restore.
EDITABLE = ("README.md", "dataset_description.json", "documentation/methods.md")
SCRIPT = '''"""Computes this archive's results again, and compares the estimates. It needs Credence, and no database."""

from pathlib import Path

from analysis.archive.reproducing import main

if __name__ == "__main__":
    main(Path(__file__).resolve().parent)
'''


@dataclass
class Build:
    contents: Contents
    folder: Path
    progress: Progress
    columns: dict[str, Column] = field(default_factory=dict)
    """Those of the data files so far."""

    @cached_property
    def outcome(self) -> Outcome:
        """From the records as written, so the results hold nothing that the records lack."""
        return analyze_records(Opened(self.folder), lambda share, doing: self.progress(0.2 + 0.7 * share, doing))

    @property
    def comment(self) -> str:
        return f"# {prose.SIMULATED}\n" if self.contents.scope.simulated else ""


def exact_records(build: Build) -> Files:
    yield STUDY, [build.contents.record.model_dump_json(indent=2).encode()]
    yield PEOPLE, (to_json(person) + b"\n" for person in build.contents.people())


def tables(build: Build) -> Files:
    for name in TABLES:
        if name == "codebook":
            yield "documentation/codebook.csv", spreadsheet_csv(build.contents.table(name))
        elif Assembly.of(name, build.contents.selection).columns:
            table = build.contents.table(name)
            build.columns |= {column.name: column for column in table.columns if column.name not in build.columns}
            # Psych-DS would take a byte-order mark for part of the first column's name.
            yield f"data/description-{name}_data.csv", spreadsheet_csv(table, marked=False)


def protocols(build: Build) -> Files:
    for each in build.contents.record.versions:
        yield f"materials/protocol-version-{each.number}.yaml", [(build.comment + as_yaml(each.protocol)).encode()]


def media(build: Build) -> Files:
    versions = build.contents.record.versions
    listed = {each.archived_as(name): each for version in versions for name, each in version.protocol.media.items()}
    for path, each in listed.items():
        yield f"materials/{path}", [content_of(build.contents.study, each.sha256)]


def results(build: Build) -> Files:
    for name, content in make_report(build.outcome).files.items():
        yield f"results/{name}", [preregistration.in_results(build.contents, build.outcome, name, content)]
    yield "reproduce.py", [(build.comment + SCRIPT).encode()]


def descriptions(build: Build) -> Files:
    record = build.contents.record
    methods = prose.methods(record, build.outcome, Opened(build.folder).people())
    yield "documentation/methods.md", [f"# Methods\n\n{methods}\n".encode()]
    yield "README.md", [prose.readme(record, build.outcome).encode()]
    described = prose.dataset_description(record, build.outcome, build.columns.values())
    yield "dataset_description.json", [json.dumps(described, indent=2, ensure_ascii=False).encode()]


Part = Callable[[Build], Files]
# The first are read in one snapshot of the database. The rest may be slow, and can use `build.outcome`.
FROM_THE_DATABASE: list[Part] = [
    exact_records,
    tables,
    protocols,
    media,
    lambda build: preregistration.files(build.contents),
]
FROM_THE_RESULTS: list[Part] = [results, descriptions]


def make_archive(
    study: Study, scope: Scope, path: Path, *, name: str, free_text: bool = False, progress: Progress = no_progress
) -> None:
    """Writes the zip, with one folder of this name in it. Raises NobodyIncluded, PoolingUndecided or CredenceError."""
    contents = Contents(study, scope, free_text)
    record_scope(Census.take(study, scope))
    with TemporaryDirectory(prefix="credence-") as folder:
        build = Build(contents, Path(folder), progress)
        progress(0, "writing the tables")
        with snapshot():
            study.refresh_from_db()
            erased = contents.participants.filter(erased=True).count()
            names = list(_write(build, FROM_THE_DATABASE))
        names += _write(build, FROM_THE_RESULTS)
        progress(0.9, "packing the files")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as zipped:
            zipped.writestr(f"{name}/{MANIFEST}", _manifest(build, names))
            for each in sorted(names):
                zipped.write(build.folder / each, f"{name}/{each}")
    if contents.participants.filter(erased=True).count() != erased:
        raise CredenceError("Someone's answers were erased while the archive was being made. Try again.")


def _write(build: Build, parts: list[Part]) -> Iterator[str]:
    for name, chunks in (file for part in parts for file in part(build)):
        (path := build.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(chunks)
        yield name


def _manifest(build: Build, names: list[str]) -> str:
    digests = {}
    for name in sorted(set(names).difference(EDITABLE)):
        with (build.folder / name).open("rb") as file:
            digests[name] = digest_of(file)
    made = {"made_at": datetime.now(UTC).isoformat(timespec="seconds"), "credence": version("credence")}
    return json.dumps({"format": FORMAT, "data": build.contents.scope.data, **made, "files": digests}, indent=2)

"""Computing the results from an archive's records alone. Making an archive and checking one both do this."""

import csv
import io
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from analysis.core.attrition import with_waves
from analysis.core.dataset import Context, Progress, no_progress
from analysis.core.folders import write_folder
from analysis.core.members import Member, assemble
from analysis.core.pipeline import Outcome, analyze, library_versions
from analysis.core.results import NUMBERS
from analysis.reports.files import make_report
from experiments.errors import CredenceError
from experiments.management.console import prepare_output

from .reader import Opened, open_archive


def analyze_records(archive: Opened, progress: Progress = no_progress) -> Outcome:
    study = archive.study
    recipe, hashes = study.analysis, {version.number: version.hash for version in study.versions}
    newest, named = study.protocol(recipe.newest), {"slug": study.slug, "name": study.name}
    data = assemble(_members(archive), newest, study.scope, **named, hashes=hashes, pooled=recipe.pooled)
    data = replace(data, current=study.protocol(max(hashes)))
    data = with_waves(data, [dict(each) for each in study.waves])
    return analyze(data, Context(recipe.seed, progress, recipe.options))


def _members(archive: Opened) -> Iterator[Member]:
    study = archive.study
    for person in archive.people():
        if not study.analysis.versions or person.version in study.analysis.versions:
            row = person.participant
            who = (row.pseudonym, row.kind, person.version, row.cell)
            yield Member(*who, person.status, person.included, row.exclusion_reason, row.erased, person.run(study))


def main(folder: Path) -> None:
    """What an archive's reproduce.py calls. It exits with a message unless every estimate is as archived."""
    prepare_output()
    try:
        with open_archive(folder) as archive:
            print("Analysing SIMULATED data." if archive.study.scope.simulated else "Analysing the data.", flush=True)
            files = make_report(analyze_records(archive)).files
            archived = _estimates(archive.read("results/estimates.csv"))
            libraries = json.loads(archive.read("results/provenance.json"))["libraries"]
        write_folder(folder / "reproduced", files)
    except CredenceError as error:
        sys.exit(str(error))
    found = _estimates(files["estimates.csv"])
    print(f"Wrote the results to {folder / 'reproduced'}.")
    if unequal := [term for term in archived if not _agree(archived[term], found.get(term))]:
        here = library_versions()
        changed = ", ".join(
            f"{name} {then} (here {here.get(name)})" for name, then in libraries.items() if here.get(name) != then
        )
        cause = f"The archive used {changed}." if changed else "Sampled estimates can vary between kinds of processor."
        sys.exit(f"{len(unequal)} of {len(archived)} estimates differ: {', '.join(unequal[:10])}. {cause}")
    print(f"All {len(archived)} estimates equal the archived ones.")


def _estimates(content: bytes) -> dict[str, list[str]]:
    rows = csv.DictReader(io.StringIO(content.decode(), newline=""))
    return {row["term"]: [row[name] for name in NUMBERS] for row in rows}


def _agree(one: list[str], other: list[str] | None) -> bool:
    """To within the rounding that differs between machines."""
    if other is None:
        return False
    pairs = zip(one, other, strict=True)
    return all(a == b or (a and b and math.isclose(float(a), float(b), rel_tol=1e-7, abs_tol=1e-12)) for a, b in pairs)

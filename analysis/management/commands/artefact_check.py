from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.core.pooling import Scope
from analysis.core.trial_files import dataset_from_file
from analysis.management.power_command import PlanningCommand, method_of, with_interval
from analysis.power.artefact import ArtefactCheck, rate_tables
from analysis.power.settings import ARTEFACT, PRIORS
from analysis.results import power_jobs
from experiments.errors import CredenceError
from experiments.jobs.terminal import terminal_progress
from experiments.protocol.loader import load_protocol
from experiments.studies.lifecycle import find_study


class Command(PlanningCommand):
    help = "Sends people who lack the effect through a study, and counts how often each analysis reports it anyway."
    settings = (*ARTEFACT, PRIORS)

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("protocol", nargs="?", help="A built-in name or a file. This needs no database.")
        parser.add_argument("--trials", type=Path, metavar="FILE", help="Use the first estimates in this trials table.")
        parser.add_argument("--study", metavar="SLUG", help="A stored study in place of a protocol. See --priors.")
        super().add_arguments(parser)

    def plan(self, given: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
        slug, trials, priors = options["study"], options["trials"], PRIORS.read(given.pop("priors", None))
        if bool(slug) == bool(options["protocol"]) or (trials if slug else options["priors"]):
            raise CredenceError(
                "Give either a protocol, with or without --trials, or --study, with or without --priors."
            )
        with terminal_progress(self.stderr) as progress:
            if slug:
                return power_jobs.check(find_study(slug), progress, priors, **given)
            check = ArtefactCheck.of(protocol := load_protocol(options["protocol"]), **given)
            return check.run(dataset_from_file(protocol, Path(trials), Scope(pool=True)) if trials else None, progress)

    def lines(self, plan: dict[str, Any]) -> Iterator[str]:
        yield f"First estimates are {plan['priors']}. {method_of(plan)}"
        width = 2 + max(len(row[label]) for row in plan["rates"] for label in ("people_label", "analysis_label"))
        for analysis, rows in rate_tables(plan["rates"], plan["outcomes"]).items():
            yield "\n" + _line(analysis, width, plan["outcomes"].values())
            yield from (_line(f"  {people}", width, map(with_interval, rates)) for people, rates in rows.items())
        yield f"\n{plan['advice']}"


def _line(label: str, width: int, cells: Iterable[str]) -> str:
    return f"{label:{width}}  {''.join(f'{cell:25}' for cell in cells)}".rstrip()

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from analysis.core.dataset import Context
from analysis.core.folders import check_folder, write_folder
from analysis.core.pipeline import analyze
from analysis.core.results import Finding, Results
from analysis.core.trial_files import dataset_from_file
from analysis.general.formula import analyze_table
from analysis.management.scopes import ScopedCommand
from analysis.preregistration.settings import Settings, settings_of
from analysis.reports.files import make_report
from analysis.results.computation import compute
from experiments.errors import CredenceError
from experiments.jobs.terminal import terminal_progress
from experiments.protocol.loader import load_protocol
from experiments.studies.lifecycle import find_study


class Command(ScopedCommand):
    help = (
        "Analyses a study, or a trials table, and writes estimates.csv, participants.csv, trials.csv and report.html."
    )
    requires_system_checks: list[str] = []  # They load the whole web site, which this doesn't use.

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", nargs="?", help="The study. Or give --trials with --protocol or --model.")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="The folder to write to.")
        parser.add_argument("--protocol", help="A built-in name or a protocol file.")
        parser.add_argument("--trials", type=Path, metavar="FILE", help="A table with a row per person and trial.")
        parser.add_argument(
            "--model",
            metavar="FORMULA",
            help='Fit this lme4 formula to --trials, with no protocol, such as "rating ~ frame + (1 | participant)".',
        )
        super().add_arguments(parser)
        parser.add_argument("--seed", type=int, help="Default: as preregistered, or 1.")
        depth = parser.add_mutually_exclusive_group()
        depth.add_argument("--quick", action="store_true", help="Only what needs no model fitting.")
        depth.add_argument(
            "--sensitivity", action="store_true", default=None, help="Add the table of fits under other choices."
        )

    def handle(self, *args: Any, slug: str | None, out: Path, **options: Any) -> None:
        if options["model"] is not None:
            self._fit(slug, Path(out), options)
            return
        if bool(options["protocol"]) != bool(options["trials"]) or bool(slug) == bool(options["trials"]):
            raise CommandError(
                "Give either a study's slug, or both --protocol and --trials, or both --model and --trials."
            )
        if not 0 <= (options["seed"] or 0) < 2**32:
            raise CommandError(f"--seed must be from 0 to {2**32 - 1}.")
        out, trials, quick = Path(out), options["trials"], options["quick"]
        study = find_study(slug) if slug else None
        defaults = settings_of(study) if study else Settings()
        scope = defaults.choose_scope(options["data"], options["protocol_version"], options["pool"])
        check_folder(out)
        with terminal_progress(self.stderr) as progress:
            protocol = study.protocol if study else load_protocol(options["protocol"])
            settings = defaults.arguments(protocol, options["seed"], options["sensitivity"])
            context = Context(progress=progress, **settings)
            if study:
                computed = compute(study, scope, context, quick=quick)
                outcome, report = computed.outcome, computed.report
            else:
                outcome = analyze(dataset_from_file(protocol, Path(trials), scope), context, quick=quick)
                report = make_report(outcome)
        _write(out, report.files, trials)
        self._summarise(outcome.results, outcome.data.simulated, out)

    def _fit(self, slug: str | None, out: Path, options: dict[str, Any]) -> None:
        if slug or options["protocol"] or options["sensitivity"] or options["quick"] or not options["trials"]:
            raise CommandError("--model needs --trials, and takes no slug, --protocol, --quick or --sensitivity.")
        check_folder(out)
        scope = Settings().choose_scope(options["data"], options["protocol_version"], options["pool"])
        fitted = analyze_table(options["trials"], options["model"], scope)
        _write(out, fitted.files(), options["trials"])
        self._summarise(fitted.results, fitted.simulated, out)

    def _summarise(self, results: Results, simulated: bool, out: Path) -> None:
        if simulated:
            self.stdout.write("SIMULATED DATA: these results say nothing about real people.")
        for finding in results.blocks(Finding):
            self.stdout.write(f"{finding.text} {finding.statistic}".strip())
        self.stdout.write(f"Wrote the results to {out}. Start with {out / 'report.html'}.")


def _write(out: Path, files: dict[str, bytes], trials: Path | None) -> None:
    if trials and any((out / name).exists() and (out / name).samefile(trials) for name in files):
        raise CredenceError(f"The results would overwrite {trials}. Choose another folder for --out.")
    write_folder(out, files)

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.template.defaultfilters import pluralize

from experiments.imports import qsf
from experiments.management.base import CredenceCommand
from experiments.management.checklists import item_lines
from experiments.management.protocols import protocol_of, survey_at
from experiments.models import ChecklistItem
from experiments.protocol.documents import lines_of
from experiments.protocol.loader import built_in_names
from experiments.protocol.prelaunch import Finding
from experiments.protocol.schema import Protocol
from experiments.studies import lifecycle


class Command(CredenceCommand):
    help = "Runs the pre-launch check on a protocol. It fails if there are errors, and needs no database."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("protocol", help="A built-in name, such as life-events, or a file.")

    def handle(self, *args: Any, **options: Any) -> None:
        survey = survey_at(name := options["protocol"])
        protocol = protocol_of(options) if survey is None else self._converted(survey)
        report = lifecycle.check(protocol)
        errors, warnings = len(report.errors), len(report.warnings)
        if survey is None and name not in built_in_names() and errors + warnings:
            located = _with_lines(report.errors + report.warnings, Path(name))
            report = replace(report, errors=located[:errors], warnings=located[errors:])
        for line in report.lines():
            self.stdout.write(line)
        summary = (
            f"{errors} error{pluralize(errors)} and {warnings} warning{pluralize(warnings)}, from {report.people} "
            f"simulated people in {report.cells} cell{pluralize(report.cells)}. Protocol hash {protocol.hash[:12]}."
        )
        if errors:
            raise CommandError(summary)
        self.stdout.write(summary)

    def _converted(self, content: bytes) -> Protocol:
        conversion = qsf.convert(content)
        numbered = enumerate(conversion.items, start=1)
        for line in item_lines(ChecklistItem(number=number, **asdict(item)) for number, item in numbered):
            self.stdout.write(line)
        return conversion.protocol


def _with_lines(findings: tuple[Finding, ...], file: Path) -> tuple[Finding, ...]:
    lines = lines_of(file.read_bytes(), [each.path for each in findings])
    return tuple(replace(each, line=line) for each, line in zip(findings, lines, strict=True))

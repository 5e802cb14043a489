"""Every file that an analysis gives, made once for the command, the admin and the API."""

import json
from dataclasses import dataclass

from analysis.core.folders import MANIFEST
from analysis.core.pipeline import Outcome
from analysis.core.results import Figure
from analysis.core.sample import left_out

from .figures import render_figures
from .html import render_body, render_report
from .tables import as_csv


@dataclass(frozen=True)
class Report:
    body: str
    files: dict[str, bytes]


def make_report(outcome: Outcome) -> Report:
    data, results = outcome.data, outcome.results
    drawn = render_figures(results.blocks(Figure), simulated=data.simulated)
    body = render_body(results, outcome.provenance, drawn)
    tables = {
        "estimates.csv": results.estimates_table(),
        "participants.csv": outcome.participants,
        "trials.csv": data.trials if results.trials is None else results.trials,
        "exclusions.csv": left_out(data),
    }
    files = {"report.html": render_report(data.name, outcome.provenance, body).encode()}
    files |= {name: as_csv(table, simulated=data.simulated) for name, table in tables.items()}
    files |= drawn | results.files
    files[MANIFEST] = json.dumps(outcome.provenance | {"files": list(files)}, indent=2).encode()
    return Report(body, files)

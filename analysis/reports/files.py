"""Every file that an analysis gives, made once for the command, the admin and the API."""

import json
from dataclasses import dataclass

import pandas as pd

from analysis.core.folders import MANIFEST
from analysis.core.pipeline import Outcome
from analysis.core.results import Figure
from analysis.core.sample import left_out
from experiments.exports.formulas import as_inert_text, runs_as_formula

from . import figures
from .html import render_body, render_report


@dataclass(frozen=True)
class Report:
    body: str
    files: dict[str, bytes]


def make_report(outcome: Outcome) -> Report:
    data, results = outcome.data, outcome.results
    drawn: dict[str, bytes] = {}
    for figure in results.blocks(Figure):
        drawn |= figures.render_figure(figure, simulated=data.simulated)
    body = render_body(outcome, drawn)
    tables = {
        "estimates.csv": results.estimates_table(),
        "participants.csv": outcome.participants,
        "trials.csv": data.trials if results.trials is None else results.trials,
        "exclusions.csv": left_out(data),
    }
    files = {"report.html": render_report(outcome, body).encode()}
    files |= {name: as_csv(table, simulated=data.simulated) for name, table in tables.items()}
    files |= drawn | results.files
    files[MANIFEST] = json.dumps(outcome.provenance | {"files": list(files)}, indent=2).encode()
    return Report(body, files)


def as_csv(table: pd.DataFrame, *, simulated: bool) -> bytes:
    """Text that a spreadsheet would run gets a leading apostrophe. Other text is kept exactly, so that IDs join."""
    table = table.assign(kind="simulated") if simulated else table.copy(deep=False)
    for name in list(table.columns):
        values = table[name]
        if pd.api.types.is_float_dtype(values):
            # Most values repeat, and formatting each once is several times quicker than leaving it to pandas.
            table[name] = values.map({value: f"{value:z.12g}" for value in values.dropna().unique().tolist()})
        elif pd.api.types.infer_dtype(values) == "boolean":
            table[name] = values.map({True: "TRUE", False: "FALSE"})  # As in the exports, so that R reads them.
        elif unsafe := {text: as_inert_text(text) for text in values.unique() if runs_as_formula(text)}:
            table[name] = values.replace(unsafe)
    return table.to_csv(index=False, lineterminator="\n").encode()

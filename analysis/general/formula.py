"""A model of any table, with no protocol: what `analyze --trials FILE --model FORMULA` does."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.core.family import METHOD
from analysis.core.folders import MANIFEST
from analysis.core.pipeline import library_versions
from analysis.core.pooling import Scope
from analysis.core.results import Figure, Finding, Results, Section
from analysis.core.trial_files import STANDING, is_export, people_of
from analysis.core.trial_format import Field, TrialFormat, read_trials
from analysis.reports.html import render_body, render_report
from analysis.reports.tables import as_csv
from analysis.stats.formula import parse_formula
from analysis.stats.model import FittedModel, fit_model
from experiments.errors import CredenceError
from experiments.spreadsheets import listed, read_file, read_table

from .figures import term_figure
from .formula_table import formula_table
from .hypotheses import effect_of
from .model_tables import described, means_table, tests_table
from .rows import PERSON
from .sentences import ALPHA, effect_size, sentence, statistic

MOST_IN_WORDS = 15


@dataclass(frozen=True)
class FittedTable:
    model: FittedModel
    results: Results
    provenance: dict[str, Any]

    @property
    def estimates(self) -> pd.DataFrame:
        """As estimates.csv has them."""
        return self.results.estimates_table()

    @property
    def simulated(self) -> bool:
        return self.provenance["data"] == "simulated"

    def files(self) -> dict[str, bytes]:
        from analysis.reports.figures import (
            render_figures,
        )  # matplotlib is slow to load, and a notebook may not need it.

        drawn = render_figures(self.results.blocks(Figure), simulated=self.simulated)
        body = render_body(self.results, self.provenance, drawn)
        files = {
            "report.html": render_report(self.provenance["file"], self.provenance, body).encode(),
            "estimates.csv": as_csv(self.estimates, simulated=self.simulated),
            **drawn,
        }
        return files | {MANIFEST: json.dumps(self.provenance | {"files": list(files)}, indent=2).encode()}


def analyze_table(path: str | Path, formula: str, scope: Scope | None = None) -> FittedTable:
    """Fits an lme4 formula to a CSV or Excel file. Of a Credence export, only the included people are used."""
    path, scope, parsed = Path(path), scope or Scope(), parse_formula(formula)
    content = read_file(path)
    sheet = read_table(content, path.name, parsed.columns)
    table, simulated, said = formula_table(sheet, parsed), scope.simulated, []
    if is_export(sheet):
        standing = read_trials(sheet, TrialFormat((Field(PERSON), *STANDING), key=()))
        people, simulated, pooled = people_of(standing, [each.name for each in STANDING], scope, path)
        table = table[standing[PERSON].isin(kept := people[PERSON][people["included"]])]
        said = [f"This is an export, so only its {len(kept):,} included people are analysed.", *pooled]
    elif scope.versions or scope.data in ("live", "imported"):
        raise CredenceError(f"{path.name} is not an export, so it has no versions or kinds of people to choose from.")
    model = fit_model(table, formula)
    if not model.design.count:
        raise CredenceError(f"No row of {path.name} has a value for all of {listed(parsed.columns)}.")
    provenance = {
        "data": "simulated" if simulated else "real",
        "computed_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "file": path.name,
        "file_hash": hashlib.sha256(content).hexdigest(),
        "scope": scope.parameters,
        "formula": formula,
        "n_rows": len(sheet.rows),
        "n_rows_used": model.design.count,
        "method": METHOD,
        "libraries": library_versions(),
    }
    return FittedTable(model, Results(model.estimates(), sections=_sections(model, table, said)), provenance)


def _sections(model: FittedModel, table: pd.DataFrame, said: list[str]) -> list[Section]:
    name = model.design.formula.outcome
    outcome, findings = f"the chance of {name}" if model.logistic else name, Section("Findings", [])
    ps = {term: model.test(*term).p or 0 for term in model.terms} if model.has_tests else {}
    for term in model.terms[:MOST_IN_WORDS]:
        effect = effect_of(term, {name: model.levels(name) for name in term})
        found = effect.estimate(model)
        text = sentence(model, effect, found, outcome, found.p is not None and found.p < ALPHA)
        findings.blocks.append(Finding(text, statistic(model, effect, found, effect_size(model, effect, found))))
    if ps:
        drawn = max(ps, key=lambda term: (ps[term] < ALPHA, len(term), -ps[term]))
        findings.blocks.extend([*term_figure("model", model, drawn, outcome), tests_table(model)])
        categories = dict.fromkeys(tuple(filter(model.levels, term)) for term in model.terms[:MOST_IN_WORDS])
        findings.blocks.extend([each for term in categories for each in means_table(model, term)])
    kinds = [
        f"{name} is a category ({listed(levels)})." if (levels := model.levels(name)) else f"{name} is a number."
        for name in model.design.formula.fixed.columns
    ]
    about = Section("The model", [Finding(described(model, table), " ".join([*said, *kinds]))])
    return [findings, about] if findings.blocks else [about]

"""The report: one HTML file that needs nothing else. The admin shows its body."""

import base64
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from analysis.core.results import Results, plain

from . import formatting

ROOT = Path(__file__).resolve().parents[2]
# The wheel carries the templates inside credence/; a checkout keeps them beside it.
# The stylesheet is a static file, since the admin's pages allow no inline style.
TEMPLATES = [base / part for base in (ROOT / "credence", ROOT) for part in ("templates/reports", "static/analysis")]
MOST_LISTED = 1500
# Numbers that were formatted beforehand, such as p values and shares, line up like the others.
NUMERAL = r"(?:[<>] )?−?[\d,.]+%?|–|"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "number": formatting.number,
        "p_value": formatting.p_value,
        "columns": _columns,
        "kind": lambda block: type(block).__name__,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    return environment


def _columns(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "heading": heading,
            "numeric": pd.api.types.is_numeric_dtype(values) or values.astype(str).str.fullmatch(NUMERAL).all(),
            "cells": formatting.column([plain(value) for value in values]),
        }
        for heading, values in table.items()
    ]


def render_body(results: Results, provenance: Mapping[str, Any], figures: Mapping[str, bytes]) -> str:
    """Sections, estimates and provenance, to be styled by report.css."""
    estimates = [estimate.as_row() for estimate in results.estimates]
    used = {name for row in estimates for name, value in row.items() if value not in (None, "")}
    template = _environment().get_template("body.html")
    return template.render(
        sections=results.sections,
        figures=figures,
        estimates=estimates,
        used=used,
        most_listed=MOST_LISTED,
        provenance=provenance,
    )


def render_report(name: str, provenance: Mapping[str, Any], body: str) -> str:
    """The file is for printing and searching, so nothing in it starts folded."""
    template, unfolded = _environment().get_template("report.html"), body.replace("<details ", "<details open ")
    return template.render(
        name=name, simulated=provenance["data"] == "simulated", provenance=provenance, body=Markup(unfolded)
    )

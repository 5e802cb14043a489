"""How often the default tests reject when people and items differ, but no condition has an effect.

python -m benchmarks.false_positives [RUNS] runs it without a database.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

from analysis.general.default_models import choose, design_variates
from analysis.general.rows import PERSON, expected_rows
from analysis.stats.design import ModelFrame
from experiments.protocol.loader import validate
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import find_outcome

RUNS, PEOPLE = 1000, 48
FRAME, SOURCE = {"frame": ["gain", "loss"]}, {"source": ["expert", "peer"]}
ROTATED = {"frame": {"formula": "'gain' if story.half == list else 'loss'"}}
NUMBER, CHOICE = {"type": "number", "min": -99, "max": 99}, {"type": "choice", "options": ["yes", "no"]}


def _rows(count: int, column: str = "frame", levels: str = "ab") -> list[dict[str, Any]]:
    return [{"story": f"s{n}", **({column: levels[n % len(levels)]} if column else {})} for n in range(count)]


DESIGNS: dict[str, tuple[dict[str, Any], list[dict[str, Any]], dict[str, Any]]] = {
    "between, 2 × 2": (NUMBER, [], {"factors": FRAME | SOURCE}),
    "within, 12 items": (NUMBER, _rows(12), {}),
    "crossed, 12 items": (NUMBER, _rows(12, ""), {"factors": FRAME}),
    "within, 4 items": (NUMBER, _rows(4), {}),
    "within, three levels": (NUMBER, _rows(12, levels="abc"), {}),
    "crossed, 4 items": (NUMBER, _rows(4, ""), {"factors": FRAME}),
    "between by within": (NUMBER, _rows(16), {"factors": SOURCE}),
    "Latin square": (NUMBER, _rows(16, "half"), {"factors": {"list": ["a", "b"]}, "scores": ROTATED}),
    "yes or no, between": (CHOICE, [], {"factors": FRAME}),
    "yes or no, within, 8 items": (CHOICE, _rows(8), {}),
    "yes or no, crossed, 12 items": (CHOICE, _rows(12, ""), {"factors": FRAME}),
}


def _protocol(design: str) -> Protocol:
    question, rows, more = DESIGNS[design]
    flow: list[Any] = [{"screen": "ask", "questions": [{"name": "y", "label": "Well?", **question}]}]
    if rows:
        flow, more = [{"loop": "story", "over": "stories", "flow": flow}], more | {"materials": {"stories": rows}}
    return validate({"format": 1, "title": design, "minutes": 5, "consent": {"text": "Yes?"}, "flow": flow, **more})


def rejections(design: str, runs: int) -> dict[str, float]:
    """The share of runs with p < .05, by term. People and items each have their own level and their own effects."""
    protocol, rng = _protocol(design), np.random.default_rng(1)
    outcome = find_outcome(protocol, "y")
    rows = expected_rows(protocol, outcome.loop, [outcome, *design_variates(protocol, outcome.loop)])
    rows = rows[rows[PERSON].astype(int) < PEOPLE]
    specification = choose(protocol, outcome, rows).main
    assert specification is not None
    prepared, groups = ModelFrame(rows, specification.formula), [PERSON, *filter(None, [outcome.loop])]
    varying = [[group, *term] for group in groups for term in [(), *specification.terms]]
    cells = [rows.groupby(columns, observed=True).ngroup().to_numpy() for columns in varying]
    rejected = []
    for _ in range(runs):
        y = rng.normal(size=len(rows)) + sum(rng.normal(0, 0.45, cell.max() + 1)[cell] for cell in cells)
        model = specification.fit_design(prepared, y > 0 if outcome.kind == "binary" else y)
        ps = {":".join(term): model.test(*term).p for term in model.terms}
        rejected.append({term: p is not None and p < 0.05 for term, p in ps.items()})
    return {str(term): rate for term, rate in pd.DataFrame(rejected).mean().items()}


def _figure(design: str, runs: int) -> str:
    return ", ".join(f"{term} {rate:.1%}" for term, rate in rejections(design, runs).items())


def measure(scale: float) -> None:
    from benchmarks import harness

    for design in DESIGNS:
        harness.report(f"False positives: {design}", _figure(design, round(RUNS * min(scale, 1))))


if __name__ == "__main__":
    for name in DESIGNS:
        print(name, _figure(name, int(sys.argv[1]) if sys.argv[1:] else RUNS), sep=": ", flush=True)

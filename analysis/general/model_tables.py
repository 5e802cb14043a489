"""What every report says of a fitted model: the rows that it used, its tests and its means."""

import math
from itertools import combinations, product

import pandas as pd

from analysis.core.results import Estimate, Table
from analysis.reports import apa
from analysis.reports.formatting import MISSING, p_value
from analysis.stats.formula import Term
from analysis.stats.model import FittedModel

from .rows import PERSON

MOST_COMPARED, MOST_CELLS = 12, 100


def described(model: FittedModel, rows: pd.DataFrame) -> str:
    kind, count = "logistic" if model.logistic else "linear", model.design.count
    people = rows[PERSON][model.design.rows].nunique() if PERSON in rows else count
    used = f"{count:,} rows" + (f" from {people:,} people" if people < count else "")
    missing = f" Rows left out for a missing value: {len(rows) - count:,}." if count < len(rows) else ""
    note = Estimate("", "", note=model.note).explanation
    return f"The {kind} model is {model.design.formula.text}, fitted to {used}.{missing} {note}".strip()


def model_estimates(model: FittedModel, terms: tuple[Term, ...]) -> list[Estimate]:
    """As `Model.estimates`, without the thousands of means and differences that a large factor would give."""
    effects = [model.test(*term) for term in terms]
    for term in terms:
        effects += model.means(*term) if _cells(model, term) <= MOST_CELLS else []
        if len(term) == 1 and len(levels := model.levels(term[0])) <= MOST_COMPARED:
            differences = [model.difference(term[0], *pair) for pair in combinations(levels, 2)]
            effects += differences if levels else [model.slope(term[0])]
    return [Estimate("n_rows", "Rows used", model.design.count), *effects, *model.spreads(), *model.sizes(effects)]


def _cells(model: FittedModel, term: Term) -> int:
    return math.prod(len(model.levels(name)) for name in term)


def test_cells(found: Estimate) -> dict[str, object]:
    """A Type III test's part of a table's row."""
    if found.p is None:
        return {"Test": found.explanation, "p": MISSING}
    return {"Test": apa.test_statistic(found), "p": p_value(found.p)}


def tests_table(model: FittedModel) -> Table:
    rows = []
    for term in model.terms:
        size = {} if model.logistic else {"Partial η²": model.effect_size(model.test(*term)).estimate}
        rows.append({"Term": " × ".join(term), **test_cells(model.test(*term)), **size})
    return Table("Every term of the model", pd.DataFrame(rows), "These are two-sided Type III tests, unadjusted.")


def means_table(model: FittedModel, term: Term) -> list[Table]:
    """One table, or none if the term has no categories."""
    names = tuple(name for name in term if model.levels(name))
    if not names or _cells(model, names) > MOST_CELLS:
        return []
    cells = pd.DataFrame(list(product(*map(model.levels, names))), columns=list(names))
    # A predictor may itself be named estimate, lower or upper.
    found = model.predictions(cells)[["estimate", "lower", "upper"]]
    found.columns = ["Chance" if model.logistic else "Mean", "95% from", "95% to"]
    note = "Levels of other predictors weigh the same, and numbers are held at their mean."
    return [Table(f"The model’s means by {' and '.join(names)}", cells.join(found), note)]

"""Who came back for each later wave, by cell."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from .dataset import Context, Dataset
from .results import Estimate, Finding, NotEstimable, Results, Section, Table

COUNTS = {
    "earlier": "Included in the wave before",
    "not_due": "Not due yet",
    "began": "Came back",
    "included": "Included in this wave",
}
FEWEST_EXPECTED = 5
RESAMPLES = 9_999


def with_waves(data: Dataset, counts: list[dict[str, Any]]) -> Dataset:
    return replace(data, source=data.source | {"waves": counts}) if counts else data


def describe_attrition(data: Dataset, context: Context) -> Results:
    """From the counts in `data.source`, which an archive keeps too."""
    results, blocks = Results(), list[Any]()
    steps = pd.DataFrame(data.source.get("waves", []), columns=["wave", "cell", *COUNTS])
    for wave, rows in steps.groupby("wave"):
        kept, due = rows["included"], rows["earlier"] - rows["not_due"]
        share = kept.sum() / due.sum() if due.sum() else None
        results.estimates.append(Estimate(f"retention.wave{wave}", f"Share kept in wave {wave}, of those due", share))
        said = f"{kept.sum():,} of the {due.sum():,} people who were due for wave {wave} are included in it."
        blocks += [Finding(said), Table(f"Attrition before and during wave {wave}, by cell", _table(rows))]
        if len(rows) > 1:
            label = f"Whether the share kept in wave {wave} differs between cells"
            test = Estimate.of(f"retention.wave{wave}.cells", label, partial(_test, kept, due, context.seed))
            results.estimates.append(test)
            blocks += [_finding(test)] if test.p is not None else []
    results.sections = [Section("Attrition between waves", blocks)] if blocks else []
    return results


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows.set_index("cell")[list(COUNTS)].rename(
        index={"": "Cell not recorded" if len(rows) > 1 else "Everyone"}
    )
    if len(table) > 1:
        table.loc["All cells"] = table.sum()
    pairs = zip(table["included"], table["earlier"] - table["not_due"], strict=True)
    kept = [f"{part / whole:.0%}" if whole else "" for part, whole in pairs]
    return table.rename(columns=COUNTS).assign(Kept=kept).rename_axis("Cell").reset_index()


def _test(kept: pd.Series, due: pd.Series, seed: int) -> dict[str, Any]:
    """Pearson's χ² of kept and lost by cell. With small counts, p comes from random tables with the same margins."""
    from scipy.stats import chi2_contingency, random_table  # It is slow to load, and only later waves need it.

    table = pd.concat([kept, due - kept], axis="columns")[due > 0].to_numpy()
    if len(table) < 2 or not table.sum(axis=0).all():
        raise NotEstimable("no_variation", "Everyone or nobody was kept, or only one cell is due.")
    statistic, p, df, expected = chi2_contingency(table, correction=False)
    if expected.min() < FEWEST_EXPECTED:
        tables = random_table(table.sum(axis=1), table.sum(axis=0), seed=seed).rvs(RESAMPLES)
        statistics = ((tables - expected) ** 2 / expected).sum(axis=(1, 2))
        p = (1 + (statistics >= statistic - 1e-9).sum()) / (1 + RESAMPLES)
    shares = table[:, 0] / table.sum(axis=1)
    return {"estimate": shares.max() - shares.min(), "statistic": statistic, "df": df, "p": p}


def _finding(test: Estimate) -> Finding:
    assert test.p is not None
    p = "p < .001" if test.p < 0.001 else f"p = {test.p:.3f}".replace("0.", ".")
    said = (
        "The cells lost different shares of their people, so those who came back may no longer be comparable."
        if test.p < 0.05
        else "There is no clear difference between the cells in the share that was kept."
    )
    return Finding(said, f"χ²({test.df:g}) = {test.statistic:.2f}, {p}")

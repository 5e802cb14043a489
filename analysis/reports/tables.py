"""Tables of results as CSV files."""

import pandas as pd

from experiments.exports.formulas import as_inert_text, runs_as_formula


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

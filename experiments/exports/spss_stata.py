"""SPSS and Stata files. Their libraries take a whole table at once, so its size is limited."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from experiments.errors import CredenceError
from experiments.spreadsheets.columns import Column

from .names import short_name
from .parquet import record_batches, schema_of
from .tables import ExportTable

MAX_CELLS = 10_000_000
MAX_COLUMNS = 32_767  # The limit in Stata/SE.
SPSS_TEXT_BYTES = 32_767
# SPSS gives every row room for each column's longest text.
SPSS_PADDED_BYTES = 2_000_000_000
# Longer texts are stored as strL, which pads nothing but can't be a key for merging.
STATA_FIXED_BYTES = 100


def write_sav(table: ExportTable, path: Path) -> None:
    import pyreadstat

    frame, widths = _frame(table, "SPSS")
    if (widest := max(widths.values())) > SPSS_TEXT_BYTES:
        raise CredenceError(
            f"A text in {max(widths, key=widths.__getitem__)} takes {widest:,} bytes, and SPSS holds at most "
            f"{SPSS_TEXT_BYTES:,}. Use CSV, Parquet or Stata, which keep it whole."
        )
    if sum(widths.values()) * len(frame) > SPSS_PADDED_BYTES:
        raise CredenceError("SPSS would pad this table's long texts to over 2 GB. Use the wide table, CSV or Parquet.")
    columns = dict(zip(frame.columns, table.columns, strict=True))
    labels = {name: _value_labels(column, widths.get(name, 0), 120) for name, column in columns.items()}
    formats = {"integer": "F10.0", "boolean": "F1.0", "time": "DATETIME24.3"}
    for name in frame.select_dtypes("datetime"):
        frame[name] = (
            frame[name].astype("datetime64[ms]") - pd.Timestamp("1582-10-14").as_unit("ms")
        ).dt.total_seconds()
    pyreadstat.write_sav(
        frame,
        path,
        column_labels=[_fitted(column.label, 255) for column in table.columns],
        variable_value_labels={name: each for name, each in labels.items() if each},
        variable_format={name: formats[column.kind] for name, column in columns.items() if column.kind in formats},
        variable_measure={name: _level(column) for name, column in columns.items()},
        # Otherwise people who were never asked would count in the percentages of a choice.
        missing_ranges={name: [""] for name in widths},
        row_compress=True,
    )


def _level(column: Column) -> str:
    return "nominal" if column.kind in ("text", "boolean") else "ordinal" if column.value_labels else "scale"


def write_dta(table: ExportTable, path: Path) -> None:
    frame, widths = _frame(table, "Stata")
    columns = dict(zip(frame.columns, table.columns, strict=True))
    # Stata labels only whole numbers, and pandas at most 32,000 bytes of labels for a column.
    labels = {name: _value_labels(each, 0, 1500) for name, each in columns.items() if each.kind != "text"}
    frame.to_stata(
        path,
        version=118,
        write_index=False,
        convert_dates={name: "tc" for name, column in columns.items() if column.kind == "time"},
        convert_strl=[name for name, width in widths.items() if width > STATA_FIXED_BYTES],
        variable_labels={name: _fitted(column.label, 80) for name, column in columns.items()},
        value_labels={name: each for name, each in labels.items() if each},
    )


def _frame(table: ExportTable, program: str) -> tuple[pd.DataFrame, dict[str, int]]:
    """Under short names, with the bytes of each text column's longest cell. A missing text becomes empty."""
    names = [short_name(column.name) for column in table.columns]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise CredenceError(f"Two columns would both be named {twice} in {program}. Use CSV or Parquet.")
    table = table.within(f"Credence's {program} files", rows=MAX_CELLS // len(names), columns=MAX_COLUMNS)
    whole = pa.Table.from_batches(record_batches(table), schema_of(table))
    cells, widths = {}, {}
    for name, column, values in zip(names, table.columns, whole.columns, strict=True):
        if column.kind == "text":
            values = values.fill_null("")
            widths[name] = compute.max(compute.binary_length(values)).as_py() or 1
            cells[name] = pd.Series(values.to_pandas(), dtype=object)
        else:
            cells[name] = values.cast(pa.timestamp("ms") if column.kind == "time" else pa.float64()).to_pandas()
    return pd.DataFrame(cells), widths


def _value_labels(column: Column, width: int, most: int) -> dict[Any, str]:
    """A text longer than its column is one that nobody chose, and its label would be filed under a part of it."""
    if column.kind == "boolean":
        return {0: "False", 1: "True"}
    labels = {value: _fitted(label, most) for value, label in column.value_labels.items()}
    if column.kind != "text":
        return {value: label for value, label in labels.items() if abs(value) < 2**31}
    return {str(value): label for value, label in labels.items() if len(str(value).encode()) <= width}


def _fitted(label: str, most: int) -> str:
    """On one line of at most this many bytes. The end stays, since it names the item, and the codebook has it all."""
    encoded = (label := " ".join(label.split())).encode()
    if len(encoded) <= most:
        return label
    end = most * 2 // 5
    return f"{encoded[: most - end - 3].decode(errors='ignore')}…{encoded[-end:].decode(errors='ignore')}"

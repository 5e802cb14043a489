"""Parquet, and the typed columns that the statistical formats are made from."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from experiments.errors import CredenceError
from experiments.spreadsheets.columns import Column

from .tables import ExportTable

TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.timestamp("ms", "UTC"),
}
GROUP_BYTES = 16 * 2**20


def schema_of(table: ExportTable) -> pa.Schema:
    return pa.schema(pa.field(column.name, TYPES[column.kind], metadata=_labels(column)) for column in table.columns)


def _labels(column: Column) -> dict[str, str]:
    return {"label": column.label} | ({"value_labels": json.dumps(column.value_labels)} if column.value_labels else {})


def record_batches(table: ExportTable) -> Iterator[pa.RecordBatch]:
    schema = schema_of(table)
    for rows in table.chunks():
        arrays = [_array(*each) for each in zip(table.columns, zip(*rows, strict=True), strict=True)]
        yield pa.record_batch(arrays, schema=schema)


def _array(column: Column, cells: tuple[Any, ...]) -> pa.Array:
    # A text column may hold numbers too, as `value` does, and a score's formula may give true or false.
    if column.kind == "text":
        return pa.array([cell if cell is None else str(cell) for cell in cells], TYPES["text"])
    if column.kind == "number":
        try:
            return pa.array([cell if cell is None else float(cell) for cell in cells], TYPES["number"])
        except ValueError:
            raise CredenceError(f"The score {column.name} gives text, not a number. Use CSV or Excel.") from None
    return pa.array(cells, TYPES[column.kind])


def write_parquet(table: ExportTable, path: Path) -> None:
    with parquet.ParquetWriter(path, schema_of(table), data_page_version="1.0") as writer:  # Every reader knows 1.0.
        group, size = [], 0
        for batch in record_batches(table):
            group.append(batch)
            if (size := size + batch.nbytes) > GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))

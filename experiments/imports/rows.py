"""Naming rows in messages."""

from typing import Any

from experiments.spreadsheets import listed


def rows_named(rows: list[Any]) -> str:
    return f"row{'s' * (len(rows) > 1)} {listed(rows, 30)}"

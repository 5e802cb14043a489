"""How a protocol names the answers of an earlier wave: `wave1.guess` is the answer to `guess` in the first.

A run holds them among its `values` under those names, so a page turn reads nothing more, and erasure takes them too.
"""

import re
from collections.abc import Mapping
from typing import Any

from .operators import Typed

MAX_WAVES = 10
WAVE = re.compile(r"wave[1-9]")
WAVE_NAME = re.compile(rf"\b{WAVE.pattern}\.[a-z][a-z0-9_]*")
LABEL = "|label"
"""Follows the name under which an answer's words are kept. Typed text has none."""


def wave_name(number: int, name: str) -> str:
    return f"wave{number}.{name}"


def earlier_only(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if WAVE_NAME.match(name)}


def earlier_value(values: Mapping[str, Any], name: str, item: str) -> Any:
    """An answer that was given in a loop is the one for the item of the same name."""
    stored = values.get(name)
    value = stored.get(item) if isinstance(stored, dict) else stored
    return Typed(value) if isinstance(value, str) and name + LABEL not in values and LABEL not in name else value


def earlier_columns(values: Mapping[str, Any]) -> dict[str, Any]:
    """Under their names in the wide table."""
    columns: dict[str, Any] = {}
    for name, stored in earlier_only(values).items():
        if not name.endswith(LABEL):
            by_item = stored if isinstance(stored, dict) else {"": stored}
            columns |= {f"{name}.{item}" if item else name: value for item, value in by_item.items()}
    return columns

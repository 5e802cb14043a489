"""Effects of simulated people as researchers type them, in commands and in forms."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from experiments.errors import CredenceError

RESERVED = ("study", "count", "seed", "rng", "self")
"""The names of `simulate`'s own arguments."""


def split_effects(written: Iterable[str]) -> dict[str, str]:
    """From NAME=VALUE. A name may hold equals signs itself, as in `rating.frame=gain=0.5`."""
    effects: dict[str, str] = {}
    for effect in filter(str.strip, written):
        name, _, value = map(str.strip, effect.rpartition("="))
        if not name or not value or name in RESERVED:
            raise CredenceError(f"Give an effect as NAME=VALUE, such as beta=0.2, not {effect[:100]}.")
        if effects.setdefault(name, value) != value:
            raise CredenceError(f"The effect {name} is given twice.")
    return effects


def with_numbers(effects: Mapping[str, Any]) -> dict[str, Any]:
    """A value that isn't a number stays as it is, for the family to take or refuse."""
    return {name: _number(value) if isinstance(value, str) else value for name, value in effects.items()}


def _number(text: str) -> float | str:
    try:
        return number if math.isfinite(number := float(text)) else text
    except ValueError:
        return text

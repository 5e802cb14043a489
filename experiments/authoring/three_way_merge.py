"""Merges one person's edit with what others saved while they were editing."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

ABSENT: Any = object()
ORIGIN = "_origin"
"""The key under which an entry of a form says which stored entry it is."""
NAMING_KEYS = (ORIGIN, "screen", "group", "loop", "name", "rule", "value")

Path = tuple[Any, ...]


@dataclass(frozen=True)
class Merge:
    value: Any
    clashes: list[Path]
    """Where both changed the same thing in different ways. There, `value` has this editor's side."""


def merge(seen: Any, mine: Any, stored: Any) -> Merge:
    """Applies to `stored` only what differs between `seen` and `mine`. All three are plain data, as in JSON."""
    clashes: list[Path] = []
    return Merge(_merge(seen, mine, stored, (), clashes), clashes)


def _merge(seen: Any, mine: Any, stored: Any, path: Path, clashes: list[Path]) -> Any:
    if mine == seen:
        return stored
    if stored in (seen, mine):
        return mine
    if isinstance(mine, dict) and isinstance(stored, dict):
        return _merge_entries(seen if isinstance(seen, dict) else {}, mine, stored, path, clashes)
    if isinstance(mine, list) and isinstance(stored, list):
        before, theirs = _by_name(seen if isinstance(seen, list) else []), _by_name(stored)
        # Entries that share a name could be matched only by position, which a removal shifts.
        if not any(repeat for _, repeat in [*before, *theirs]):
            return list(_merge_entries(before, _by_name(mine), theirs, path, clashes).values())
    clashes.append(path)
    return mine


def _by_name(entries: list[Any]) -> dict[tuple[Hashable, int], Any]:
    named: dict[tuple[Hashable, int], Any] = {}
    repeats: Counter[str] = Counter()
    for entry in entries:
        name = entry
        if isinstance(entry, dict):  # A row of materials goes by its first cell.
            name = next((entry[key] for key in NAMING_KEYS if key in entry), next(iter(entry.values()), ""))
        named[str(name), repeats[str(name)]] = entry
        repeats[str(name)] += 1
    return named


def _merge_entries(
    seen: dict[Any, Any], mine: dict[Any, Any], stored: dict[Any, Any], path: Path, clashes: list[Path]
) -> dict[Any, Any]:
    shared = seen.keys() & mine.keys() & stored.keys()
    old_order, my_order, their_order = ([key for key in side if key in shared] for side in (seen, mine, stored))
    if my_order != old_order and their_order not in (old_order, my_order):
        clashes.append(path)
    order = _woven(list(stored), list(mine)) if my_order == old_order else _woven(list(mine), list(stored))
    merged = {
        key: _merge(seen.get(key, ABSENT), mine.get(key, ABSENT), stored.get(key, ABSENT), (*path, key), clashes)
        for key in order
    }
    return {key: value for key, value in merged.items() if value is not ABSENT}


def _woven(order: list[Any], other: list[Any]) -> list[Any]:
    """`order`, with each key that only `other` has placed after the key that it follows there."""
    place = 0
    for key in other:
        if key not in order:
            order.insert(place, key)
        place = order.index(key) + 1
    return order

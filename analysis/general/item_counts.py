"""A protocol as it would be with more or fewer items, for planning."""

from itertools import chain, count, islice, zip_longest
from typing import Any

from experiments.protocol.expressions import as_text
from experiments.protocol.loader import as_document, validate
from experiments.protocol.schema import Protocol

from .default_models import MOST_LEVELS


def with_items(protocol: Protocol, loop: str, items: int) -> Protocol:
    """The conditions stay as even as they can. A loop that gives each person a sample keeps giving that share."""
    document, node = as_document(protocol), protocol.loops[loop]
    rows = document["materials"][node.over]
    names = {each.name for each in protocol.loops.values() if each.over == node.over}
    levels = {name: {as_text(row.get(name)) for row in rows} for name in rows[0] if name not in names}
    conditions = [name for name in levels if len(levels[name]) <= min(MOST_LEVELS, max(2, len(rows) // 2))]
    # Copies mustn't pass for further versions of the same scenario.
    names |= {name for name in levels if len(levels[name]) > MOST_LEVELS and _is_text(protocol, node.over, name)}
    by_condition: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for row in rows:
        by_condition.setdefault(tuple(as_text(row.get(name)) for name in conditions), []).append(row)
    dealt = [row for row in chain.from_iterable(zip_longest(*by_condition.values())) if row]
    copies = (
        row | {name: f"{as_text(row.get(name))} ({copy})" for name in names if copy > 1}
        for copy in count(1)
        for row in dealt
    )
    document["materials"][node.over] = list(islice(copies, items))
    if node.sample:
        part: Any = document
        for key in protocol.placed[loop].path:
            part = part[key]
        part["sample"] = max(1, round(node.sample * items / len(rows)))
    return validate(document)


def _is_text(protocol: Protocol, table: str, column: str) -> bool:
    return any(isinstance(row.get(column), str) for row in protocol.tables[table])

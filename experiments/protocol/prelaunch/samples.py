"""Two loops over one table, which look like passes over the same rows but draw their own."""

from itertools import combinations, islice

from experiments.protocol.flow import Loop
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .findings import Findings

MAX_CELLS = 24


def inspect(protocol: Protocol, found: Findings) -> None:
    for first, second in combinations(protocol.loops.values(), 2):
        rows = len(protocol.materials[first.over])
        is_drawn = any(loop.sample and loop.sample < rows for loop in (first, second))
        if first.over == second.over and is_drawn and not second.own_sample and _overlap(protocol, first, second):
            found.error(
                protocol.placed[second.name].path,
                f"The loops `{first.name}` and `{second.name}` each take their own rows of `{first.over}`, so a person "
                f"would meet different ones. To meet the same rows again, give `{second.name}` "
                f"`same_items_as: {first.name}`. If they are meant to differ, give it `own_sample: true`.",
            )


def _overlap(protocol: Protocol, first: Loop, second: Loop) -> bool:
    """Loops whose `where` divides the table between them plainly mean to differ."""
    rows = list(zip(protocol.items[first.name], protocol.items[second.name], strict=True))
    runs = (Run(protocol, factors) for factors in islice(protocol.cells.values(), MAX_CELLS))
    return any(run.holds(first.where, one) and run.holds(second.where, other) for run in runs for one, other in rows)

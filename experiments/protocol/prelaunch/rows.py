"""Rows of materials that nobody can meet."""

import itertools
from collections.abc import Iterator
from typing import Any

from jinja2 import nodes

from experiments.protocol.expressions import as_text, parse_expression, syntax_tree
from experiments.protocol.flow import Loop
from experiments.protocol.operators import truth
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.text.typography import folded

from .findings import Findings
from .routes import read

MAX_TESTS = 200_000
Gate = tuple[str, ...]
"""The clauses that a row must pass to be shown on some screen, as far as they are settled at enrolment."""


def inspect(protocol: Protocol, found: Findings) -> bool:
    """Whether someone is left with no row at all, in a table where another row goes unused."""
    search, is_mismatched = _Search(protocol), False
    for table, rows in protocol.materials.items():
        if not (loops := [loop for loop in protocol.loops.values() if loop.over == table]):
            remedy = "Repeat some screens for each of its rows, or remove the table."
            found.error(("materials", table), f"No loop runs over this table, so nobody meets its rows. {remedy}")
            continue
        gates = [(loop, gate) for loop in loops for gate in _gates(protocol, loop)]
        passed_over = []
        for index, row in enumerate(rows):
            if any(search.admits(loop, gate, as_text(row[loop.name])) for loop, gate in gates):
                continue
            loop, gate = gates[0]
            item, needs = as_text(row[loop.name]), f"`{'` and `'.join(gate)}`"
            filters = [each for each in gate if not search.factors_in(each) and not search.admits(loop, (each,), item)]
            if any(_is_switch(protocol, loop, each) for each in filters):
                continue
            if filters and not _is_misspelt(row, filters):
                passed_over.append((index, item, f"`{filters[0]}`"))
                continue
            fault = f"Nobody meets row {index + 1} ({item}), because it needs {needs}, which holds in no cell."
            found.error(("materials", table, index), f"{fault} {_remedy(search, gate)}")
            is_mismatched = is_mismatched or search.starves(loop)
        if passed_over:
            index, _, needs = passed_over[0]
            listed = ", ".join(f"{number + 1} ({item})" for number, item, _ in passed_over[:10])
            found.warning(
                ("materials", table, index),
                f"{needs} leaves out {len(passed_over)} of the {len(rows)} rows for everyone, such as row {listed}. "
                "If you didn't mean that, correct the rows or the condition.",
            )
    if search.is_spent:
        found.warning(("materials",), "There are too many rows and cells to make sure that someone meets every row.")
    return is_mismatched


def _gates(protocol: Protocol, loop: Loop) -> list[Gate]:
    settled = {loop.name, *protocol.factors, *protocol.variables}

    def gate(conditions: tuple[str, ...]) -> Gate:
        clauses = (clause for condition in conditions for clause in read(condition).clauses)
        named = ((clause, {each.name for each in parse_expression(clause).references}) for clause in clauses)
        return tuple(clause for clause, names in named if names <= settled)

    where = (loop.where,) if loop.where else ()
    screens = (protocol.placed[name] for name in protocol.screens if name in protocol.within[loop.name])
    return sorted(dict.fromkeys(gate((*where, *each.conditions)) for each in screens), key=len)


class _Search:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.tests = protocol, 0

    @property
    def is_spent(self) -> bool:
        return self.tests > MAX_TESTS

    def factors_in(self, *clauses: str) -> list[str]:
        names = {each.name for clause in clauses for each in parse_expression(clause).references}
        return [name for name in self.protocol.factors if name in names]

    def _people(self, clauses: Gate) -> Iterator[Run]:
        names = self.factors_in(*clauses)
        for levels in itertools.product(*(self.protocol.factors[name] for name in names)):
            yield Run(self.protocol, dict(zip(names, levels, strict=True)))

    def _passes(self, run: Run, loop: Loop, clauses: Gate, item: str) -> bool:
        self.tests += len(clauses)
        return self.is_spent or all(run.holds(clause, item, loop) for clause in clauses)

    def admits(self, loop: Loop, clauses: Gate, item: str) -> bool:
        return any(self._passes(run, loop, clauses, item) for run in self._people(clauses))

    def starves(self, loop: Loop) -> bool:
        """Whether `where` leaves some cell without a row."""
        where, items = (loop.where or "true",), self.protocol.items[loop.name]
        return not all(any(self._passes(run, loop, where, item) for item in items) for run in self._people(where))


def _is_switch(protocol: Protocol, loop: Loop, clause: str) -> bool:
    """Whether it reads only columns of yes and no, by which the researcher turns rows off on purpose."""
    columns = {each.attribute or "" for each in parse_expression(clause).references if each.name == loop.name}
    cells = [row.get(column) for row in protocol.items[loop.name].values() for column in columns]
    tree = syntax_tree(clause)
    is_bare = isinstance(tree.node if isinstance(tree, nodes.Not) else tree, nodes.Getattr)
    return is_bare or all(
        each in (None, "", 0, 1) or (isinstance(each, str) and truth(each) is not None) for each in cells
    )


def _is_misspelt(row: dict[str, Any], clauses: list[str]) -> bool:
    """Whether a cell differs only in case or spacing from a text that it is compared with."""
    texts = {each for clause in clauses for each in read(clause).literals if isinstance(each, str)}
    return any(
        isinstance(cell, str) and cell not in texts and folded(cell) in map(folded, texts) for cell in row.values()
    )


def _remedy(search: _Search, gate: Gate) -> str:
    if not (factors := search.factors_in(*gate)):
        return "Correct the row's spelling, or remove the row."
    levels = ", ".join(map(str, search.protocol.factors[factors[0]][:20]))
    return f"The factor `{factors[0]}` has the levels {levels}. Add or rename a level, or correct or remove the row."

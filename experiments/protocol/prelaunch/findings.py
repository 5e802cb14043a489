from collections.abc import Hashable
from dataclasses import dataclass

from experiments.protocol.errors import Path, Problem
from experiments.protocol.schema import Protocol

MAX_FINDINGS = 100
NEVER = "never"
"""The kind of finding for a condition that cannot hold, however that was found out."""


@dataclass(frozen=True)
class Finding(Problem):
    """The message gives the fault and then the remedy."""

    screen: str = ""

    @property
    def place(self) -> str:
        return f"screen {self.screen}" if self.screen else ".".join(s for s in self.path if isinstance(s, str))

    def __str__(self) -> str:
        return (f"line {self.line}, " if self.line else "") + f"{self.place}: {self.message}"


@dataclass(frozen=True)
class CheckResult:
    errors: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    people: int
    cells: int
    """How many cells those simulated people walked."""

    def lines(self) -> list[str]:
        return [*(f"Error: {each}" for each in self.errors), *(f"Warning: {each}" for each in self.warnings)]


class Findings:
    """Keeps the first finding of each `kind` at each place, since many simulated people meet the same fault."""

    def __init__(self, protocol: Protocol) -> None:
        self.paths = {name: protocol.placed[name].path for name in protocol.screens}
        self.screens = {path: name for name, path in self.paths.items()}
        self.errors: dict[Hashable, Finding] = {}
        self.warnings: dict[Hashable, Finding] = {}

    def error(self, place: str | Path, message: str, kind: Hashable = None) -> None:
        """`place` is a screen's name or a path."""
        self._add(self.errors, place, message, kind)

    def warning(self, place: str | Path, message: str, kind: Hashable = None) -> None:
        self._add(self.warnings, place, message, kind)

    def _add(self, kept: dict[Hashable, Finding], place: str | Path, message: str, kind: Hashable) -> None:
        path = self.paths[place] if isinstance(place, str) else place
        if (key := (path, kind or message)) not in kept and len(kept) < MAX_FINDINGS:
            kept[key] = Finding(path, message, screen=self.screens.get(path, ""))

    def report(self, people: int, cells: int) -> CheckResult:
        return CheckResult(tuple(self.errors.values()), tuple(self.warnings.values()), people, cells)


def in_cell(cell: str) -> str:
    return f" (in the cell {cell})" if cell else ""

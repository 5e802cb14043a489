from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from experiments.errors import CredenceError

Path = tuple[str | int, ...]
SHOWN = 20


class CodedError(ValueError):
    """A value that is refused. People read the message, and programs go by the code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Problem:
    """One fault in a protocol, at a path of keys and list positions."""

    path: Path
    message: str
    line: int | None = None
    code: str = field(default="", kw_only=True)
    """The kind of fault. With `details`, it lets the editor use words of its own."""
    details: dict[str, Any] = field(default_factory=dict, kw_only=True, compare=False)

    def __str__(self) -> str:
        key = ".".join(part for part in self.path if isinstance(part, str))
        place = ", ".join(filter(None, [f"line {self.line}" if self.line else "", key]))
        return f"{place}: {self.message}" if place else self.message


def measure_needed(analysis: str, measure: str) -> Problem:
    message = f"{analysis} needs a question with `measure: {measure}`"
    return Problem(("family",), message, code="measure_needed", details={"analysis": analysis, "measure": measure})


class ProtocolError(CredenceError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        lines = list(dict.fromkeys(map(str, self.problems)))  # Without line numbers, many places read alike.
        shown = lines[:SHOWN] + ["and more"] * (len(lines) > SHOWN)
        super().__init__("\n  ".join(["The protocol can't be used:", *shown]))

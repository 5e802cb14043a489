from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["text", "integer", "number", "boolean", "time"]
LEFT_OUT = "[left out]"


@dataclass(frozen=True)
class Column:
    """One column of a table. Exports, the API and the codebook all derive from these."""

    name: str
    label: str
    kind: Kind = "text"
    value_labels: dict[Any, str] = field(default_factory=dict)
    free_text: bool = False
    """Typed by participants, so it may name people."""


def left_out(held: Any) -> Any:
    """Free text as an archive holds it. An answer stays an answer, and a skip a skip."""
    if isinstance(held, dict):
        return {item: left_out(value) for item, value in held.items()}
    return None if held is None else LEFT_OUT

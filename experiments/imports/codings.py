"""What each label or code in the file is taken to mean, for the researcher to approve."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from experiments.protocol.expressions import as_text
from experiments.protocol.questions import DECLINED
from experiments.protocol.schema import Protocol

from .column_matches import Matches, matrix_of
from .records import Record


class Coding(NamedTuple):
    name: str
    """A question, a matrix or a factor."""
    found: str
    meaning: str
    count: int  # type: ignore[assignment]


def codings_of(protocol: Protocol, matches: Matches, records: Iterable[Record]) -> list[Coding]:
    """Leaves out a value that is stored as it stands and has no label to check it by."""
    counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    records = list(records)
    for target, index in matches.columns.items():
        name, asked = target.name, protocol.asked.get(target.name)
        values: list[Any]
        if name in protocol.factors:
            values = [record.factors.get(name) for record in records]
        elif asked and asked.question.meanings:
            values = [record.answers.get(target, (None,))[0] for record in records]
        else:
            continue
        cells = [record.row.cells[index] for record in records]
        meant = dict(zip(cells, values, strict=True))
        labels = asked.question.describe().value_labels if asked else {}
        for cell, count in Counter(cells).items():
            if (value := meant[cell]) == DECLINED and asked:
                counts[matrix_of(protocol, name) or name][asked.question.declining_words, cell] += count
            elif value is not None:
                text = ", ".join(value) if isinstance(value, list) else as_text(value)
                label = "" if isinstance(value, list) else labels.get(value, "")
                meaning = f"{text} ({label})" if label.casefold() not in ("", text) and "{{" not in label else text
                counts[matrix_of(protocol, name) or name][meaning, cell] += count
    return [
        Coding(name, cell, meaning, count)
        for name, found in counts.items()
        for (meaning, cell), count in sorted(found.items())
        if cell != meaning
    ]

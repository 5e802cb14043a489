"""Which option a cell means, where it could be a stored value, a label, or a code that Qualtrics gave."""

import re
from collections import defaultdict
from collections.abc import Iterable

from experiments.protocol.questions import Question
from experiments.spreadsheets import is_missing, listed, quoted

from .survey import Cells

RECODE = "under Values in the admin, or under `recode` in the column map"


def plain(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0$", "", " ".join(text.casefold().split()))


class Options:
    """`cells` are all that the file has for the question, or for its whole matrix, less any that the map recodes."""

    def __init__(self, question: Question, cells: Iterable[str], holds: Cells, name: str) -> None:
        self.name, self.holds = name, holds
        values = list(question.meanings)
        self.values = {plain(value): value for value in values}
        self.exact = set(values)
        self.labels: dict[str, list[str]] = defaultdict(list)
        for value, label in question.describe().value_labels.items():
            self.labels[plain(label)].append(str(value))
        self.by_position = {str(position): value for position, value in enumerate(values, start=1)}
        self.cells = {plain(cell) for cell in cells if not is_missing(cell)}
        self.overlap = any(self.values.get(label, meant[0]) != meant[0] for label, meant in self.labels.items())

    def meaning(self, cell: str) -> str | None:
        """The stored value, or None for a cell that is no option. Raises ValueError if it could be several."""
        key = plain(cell)
        as_value, as_label = cell if cell in self.exact else self.values.get(key), self.labels.get(key, [])
        if key in self.by_position and self.may_be_positions:
            if self.by_position[key] == as_value:
                return as_value
            raise ValueError(
                f"Qualtrics numbers the options of {self.name} from 1 unless told otherwise, so {quoted(cell)} could "
                f"mean {self.by_position[key]}. Download choice text, or say what each number means {RECODE}"
            )
        readings = list(dict.fromkeys(self._readings([as_value] if as_value else [], as_label)))
        if len(readings) > 1:
            raise ValueError(
                f"{quoted(cell)} is a value or label of several options of {self.name} ({listed(readings)}). "
                f"Say which is meant {RECODE}"
            )
        return readings[0] if readings else None

    @property
    def may_be_positions(self) -> bool:
        """A code outside 1 to n shows that the survey's author set the codes."""
        numbers = {cell for cell in self.cells if re.fullmatch(r"-?\d+", cell)}
        could_be_codes = self.holds is Cells.CODES or (self.holds is Cells.QUALTRICS and numbers == self.cells)
        return could_be_codes and numbers <= self.by_position.keys()

    def _readings(self, as_value: list[str], as_label: list[str]) -> list[str]:
        all_values, all_labels = self.cells <= self.values.keys(), self.cells <= self.labels.keys()
        if not self.overlap or self.holds in (Cells.CODES, Cells.VALUES):
            return as_value or as_label
        if self.holds is Cells.LABELS or (all_labels and not all_values):
            return as_label or as_value
        return as_value if all_values and not all_labels else as_value + as_label

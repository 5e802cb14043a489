"""A table of responses, with what is known of its columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

from experiments.spreadsheets import Row, Sheet, name_key

# Matched against `name_key`, which has no spaces or capitals.
IDENTIFYING_NAME = re.compile(
    r"(participant|respondent|your|user|client|home|postal)?"
    r"(ip|(first|last|full|sur|given|family|middle)?name|address|street|city|(post|postal|zip)code|zip|lat|lon|lng|"
    r"dob|dateofbirth|birthdate|signature|location|mobile)"
    r"|.*(ipaddr|email|latitude|longitude|phonenumber).*|(recipient|geoip|external(data)?reference).*|(tele)?phone"
)
IDENTIFYING_WORDING = re.compile(
    r"(?i)\byour (full |first |last |family )?(sur)?name\b|\be-?mail address|\byour e-?mail\b|\bphone number|"
    r"\b(home|postal|street|ip) address|\b(post|zip) ?code|\bdate of birth"
)
ADDRESS = re.compile(
    r"[^@\s]{1,64}@[^@\s.]{1,63}\.\S{2,200}|(\d{1,3}\.){3}\d{1,3}|([0-9a-fA-F]{0,4}:){3,7}[0-9a-fA-F]{1,4}"
)
OWN_IMPORT_IDS = {
    "startdate": "startDate",
    "enddate": "endDate",
    "status": "status",
    "progress": "progress",
    "finished": "finished",
    "responseid": "_recordId",
    "distributionchannel": "distributionChannel",
}
"""The columns that Qualtrics adds by itself, whose names a question or an embedded field may repeat."""


class Cells(StrEnum):
    """What a file's cells hold for a choice or a point on a scale."""

    UNKNOWN = "unknown"
    VALUES = "values"
    """As in our own exports."""
    LABELS = "labels"
    CODES = "codes"
    QUALTRICS = "labels or codes"


@dataclass(frozen=True)
class Survey(Sheet):
    wording: list[str] = field(default_factory=list)
    """Each column's question, or "" where the file doesn't give it."""
    import_ids: list[str] = field(default_factory=list)
    """Qualtrics' own name for each column, which tells apart columns of the same name."""
    zone: str | None = None
    from_qualtrics: bool = False
    holds: Cells = Cells.UNKNOWN
    exact_names: list[str] = field(default_factory=list)
    """Columns that were given the protocol's own names, among which q1_1 and q11 are different questions."""
    remarks: list[str] = field(default_factory=list)
    """What the researcher should know of how those were read."""

    @cached_property
    def _exact(self) -> set[str]:
        return set(self.exact_names)

    @cached_property
    def _own(self) -> dict[str, int]:
        """Qualtrics' own columns are known by their ImportId or, in a workbook, by coming first."""
        own: dict[str, int] = {}
        for index, name in enumerate(self.header if self.from_qualtrics else ()):
            if (key := name_key(name)) in OWN_IMPORT_IDS and self.import_ids[index] == OWN_IMPORT_IDS[key]:
                own[key] = index
            elif key in OWN_IMPORT_IDS and not self.import_ids[index]:
                own.setdefault(key, index)
        return own

    def _candidates(self, name: str) -> list[int]:
        found = super()._candidates(name)
        found = [index for index in found if self.header[index] == name or self.header[index] not in self._exact]
        return [index for index in found if index != self._own.get(name_key(name))] or found

    def find_fact(self, name: str) -> int | None:
        """As `find`, for a column that says what became of a row."""
        return self._own[key] if (key := name_key(name)) in self._own else self.find(name)

    def heading(self, index: int) -> str:
        """What the file calls the column."""
        return self.header[index]

    def wording_of(self, index: int) -> str:
        """Some survey tools have the question in place of a name."""
        return self.wording[index] or (name if (name := self.header[index]).count(" ") > 1 else "")

    def find(self, name: str) -> int | None:
        index = super().find(name)
        return self._by_import_id.get(name) if index is None and name else index

    @cached_property
    def _by_import_id(self) -> dict[str, int]:
        return {each: index for index, each in enumerate(self.import_ids)}

    @cached_property
    def names(self) -> list[str]:
        """What a map should call each column."""
        counts = Counter(self.header)
        return [(counts[name] > 1 and key) or name for name, key in zip(self.header, self.import_ids, strict=True)]

    def keeping(self, kept: list[int]) -> Self:
        return replace(
            self,
            header=[self.header[index] for index in kept],
            wording=[self.wording[index] for index in kept],
            import_ids=[self.import_ids[index] for index in kept],
            rows=[Row(row.number, [row.cells[index] for index in kept]) for row in self.rows],
        )

    def with_factors(self, cells: Mapping[str, Mapping[str, object]]) -> Self:
        """Adds a column for each factor that only `cell` gives, as in our own answers table."""
        index = self.find("cell")
        if index is None or not (named := cells.keys() & set(self.cells(index))):
            return self
        if not (absent := [name for name in cells[named.pop()] if self.find(name) is None]):
            return self
        levels = {cell: [str(factors[name]) for name in absent] for cell, factors in cells.items()}
        blanks = [""] * len(absent)
        return replace(
            self,
            header=self.header + absent,
            wording=self.wording + blanks,
            import_ids=self.import_ids + blanks,
            rows=[Row(row.number, row.cells + levels.get(row.cells[index], blanks)) for row in self.rows],
        )

    def without_identifying(self, asked: Collection[str]) -> tuple[Self, list[str]]:
        """And the names of the columns dropped. One that is named for a question of the protocol stays."""
        spared = set(map(name_key, asked))
        columns = range(len(self.header))
        dropped = [each for each in columns if name_key(self.header[each]) not in spared and self._identifies(each)]
        return self.keeping(sorted({*columns} - {*dropped})), [self.header[index] for index in dropped]

    def _identifies(self, index: int) -> bool:
        names = (self.header[index], self.import_ids[index])
        if any(IDENTIFYING_NAME.fullmatch(name_key(name)) for name in names):
            return True
        if IDENTIFYING_WORDING.search(self.wording[index] or self.header[index]):
            return True
        # People paste Prolific's relay address for their ID, so a few addresses don't get a column dropped.
        filled = [cell for cell in self.cells(index) if cell]
        addresses = {cell for cell in set(filled) if len(cell) > 5 and ADDRESS.fullmatch(cell)}
        return bool(addresses) and sum(cell in addresses for cell in filled) * 2 >= len(filled)

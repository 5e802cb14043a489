"""Several rows of one person as one row, which remembers where in the file each cell was."""

from dataclasses import dataclass, field, replace

from experiments.privacy.import_keys import plain_id
from experiments.spreadsheets import CellErrors, Row, is_missing, name_key, quoted
from experiments.spreadsheets.limits import RESPONSES

from .column_matches import FACTS
from .survey import Survey

Place = tuple[Row, int]
TIMES = {name_key(name): pick for fact, pick in (("started", 0), ("ended", -1)) for name in FACTS[fact]}
"""These may differ between a person's rows. The first start and the last end count."""


@dataclass
class RowGroup:
    """Rows that become one. `cells` says where each of its new columns' cells is."""

    rows: list[Row] = field(default_factory=list)
    cells: dict[str, Place] = field(default_factory=dict)


@dataclass(frozen=True)
class Widened(Survey):
    source: Survey | None = None
    groups: dict[int, RowGroup] = field(default_factory=dict)
    clashes: dict[str, str] = field(default_factory=dict)
    """For columns that differ between the rows of a group, the fault to report if they are needed."""
    notes: list[str] = field(default_factory=list)

    def place(self, row: Row, index: int) -> str:
        name, group = self.header[index], self.groups[row.number]
        assert self.source
        if name in group.cells:
            return self.source.place(*group.cells[name])
        return super().place(row, index)

    def heading(self, index: int) -> str:
        places = (group.cells[name] for group in self.groups.values() if (name := self.header[index]) in group.cells)
        return self.source.heading(place[1]) if self.source and (place := next(places, None)) else self.header[index]

    def require_agreement(self, columns: list[int]) -> None:
        if faults := [self.clashes[name] for index in columns if (name := self.header[index]) in self.clashes]:
            raise CellErrors(self.filename, dict.fromkeys(faults))


def joined(table: Survey, groups: list[RowGroup], names: list[str], used: set[int], notes: list[str]) -> Widened:
    """A row per group: the columns that weren't `used`, which should agree within it, and then the new ones."""
    replaced = set(map(name_key, names))
    kept = [index for index, name in enumerate(table.header) if index not in used and name_key(name) not in replaced]
    RESPONSES.check(table.filename, len(groups), width := len(kept) + len(names), len(groups) * width)
    clashes, rows = dict(getattr(table, "clashes", {})), []
    for group in groups:
        columns, cells = list(zip(*(row.cells for row in group.rows), strict=True)), []
        for index in kept:
            name = table.header[index]
            if name in clashes:
                cells.append(columns[index][0])
                continue
            given = [cell for cell in dict.fromkeys(columns[index]) if not is_missing(cell)] or [columns[index][0]]
            pick = TIMES.get(name_key(name)) if len(given) > 1 else 0
            if pick is None and len({plain_id(cell).casefold() for cell in given}) > 1:
                one, other = (group.rows[columns[index].index(cell)].number for cell in given[:2])
                clashes[name] = f"rows {one} and {other} are one person's, but differ in {quoted(name)}"
            cells.append(given[pick or 0])
        cells += [found[0].cells[found[1]] if (found := group.cells.get(name)) else "" for name in names]
        rows.append(Row(group.rows[0].number, cells))
    return replace(
        Widened(**table.contents),
        header=[*(table.header[index] for index in kept), *names],
        rows=rows,
        wording=[*(table.wording[index] for index in kept), *[""] * len(names)],
        import_ids=[*(table.import_ids[index] for index in kept), *[""] * len(names)],
        source=table,
        groups={group.rows[0].number: group for group in groups},
        clashes=clashes,
        notes=[*getattr(table, "notes", []), *notes],
    )

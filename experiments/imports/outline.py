"""All that choosing columns and values needs to know of a table. It is small however many people there are."""

from dataclasses import dataclass, replace
from itertools import islice

from experiments.protocol.schema import Protocol
from experiments.spreadsheets import is_missing

from .column_map import ColumnMap, Long
from .column_matches import find_facts
from .long_format import by_question, layout_of
from .records import is_test
from .survey import Survey

MOST_VALUES, MOST_ITEMS, LONGEST = 60, 1000, 500


@dataclass(frozen=True)
class FileOutline:
    names: list[str]
    """Of the file's own columns."""
    rows: int
    layout: Long
    columns: Survey
    """With no rows, and with a column per question if the file has a row per answer."""
    values: list[list[str]]
    """For each of those columns, the first different cells of real people."""


def outline_of(table: Survey, protocol: Protocol, column_map: ColumnMap) -> FileOutline:
    layout = layout_of(table, protocol, column_map)
    wide = by_question(table, layout, column_map)
    item, facts = wide.index(layout.item) if layout.item else None, find_facts(wide, column_map)
    real = [row for row in wide.rows if not is_test(wide, row, facts)]
    values = []
    for index in range(len(wide.header)):
        cells = (cell[:LONGEST] for cell in dict.fromkeys(row.cells[index] for row in real) if not is_missing(cell))
        values.append(list(islice(cells, MOST_ITEMS if index == item else MOST_VALUES)))
    columns = Survey(wide.header, [], wording=wide.wording, import_ids=wide.import_ids)
    columns = replace(columns, from_qualtrics=wide.from_qualtrics, holds=wide.holds)
    return FileOutline(table.names, len(table.rows), layout, columns, values)

"""The file's wording beside ours, and whether it contradicts the columns that were matched."""

from collections import defaultdict
from typing import NamedTuple

from experiments.protocol.schema import Protocol
from experiments.spreadsheets import CellErrors, quoted

from .column_map import ColumnMap
from .column_matches import Matches, Target, matrix_of
from .survey import Survey
from .wording import item_text, item_texts, pair_by_wording, readable

SURE = 0.75


class Pairing(NamedTuple):
    name: str
    item: str
    ours: str
    column: str
    theirs: str


def pairings_of(table: Survey, protocol: Protocol, matches: Matches) -> list[Pairing]:
    place = {name: number for number, name in enumerate(protocol.asked)}
    pairings = []
    for (name, item), index in sorted(matches.columns.items(), key=lambda each: place.get(each[0].name, len(place))):
        label = protocol.asked[name].question.label if name in protocol.asked else ""
        if item and (loop := protocol.loop_of(name)):
            label = f"{item_text(protocol, loop.name, item)}: {label}".removesuffix(": ")
        pairings.append(Pairing(name, item, readable(label), table.heading(index), readable(table.wording[index])))
    return pairings


def check_wording(table: Survey, protocol: Protocol, matches: Matches, column_map: ColumnMap) -> list[str]:
    """Refuses a row or item that got its column by a pattern, against the wording. One named in the map gets a note."""
    groups: dict[tuple[str, str], dict[Target, int]] = defaultdict(dict)
    for target, index in matches.columns.items():
        if target.name in protocol.asked and table.wording_of(index):
            if matrix := matrix_of(protocol, target.name):
                groups[matrix, target.item][target] = index
            if target.item:
                groups[target.name, ""][target] = index
    problems, notes = [], []
    for (name, _), columns in groups.items():
        given_to = {index: target for target, index in columns.items()}
        ours = {target: _texts(protocol, name, target) for target in columns}
        for meant, index in pair_by_wording(ours, {each: table.wording_of(each) for each in given_to}, SURE).items():
            if (target := given_to[index]) != meant:
                said = f"column {quoted(table.header[index])} is worded like {meant}, but is matched with {target}"
                if _is_named(column_map, name, target):
                    notes.append(f"Check this match: {said}.")
                else:
                    problems.append(said)
    if problems:
        remedy = "pair rows and items as they are worded, or choose a column for each, in the admin or the map"
        raise CellErrors(table.filename, [remedy, *problems])
    return notes


def _texts(protocol: Protocol, group: str, target: Target) -> list[str]:
    if group == target.name and (loop := protocol.loop_of(group)):
        return item_texts(protocol, loop.name)[target.item]
    return [protocol.asked[target.name].question.label]


def _is_named(column_map: ColumnMap, group: str, target: Target) -> bool:
    is_own_row = group != target.name and target.name in column_map.columns
    return is_own_row or isinstance(column_map.columns.get(group), dict)

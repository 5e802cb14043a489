"""Which column holds what. A column that matches nothing is never read, so it can't be stored."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from experiments.errors import CredenceError
from experiments.exports.names import short_name
from experiments.protocol.flow import Group, Screen
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import CellErrors, listed, quoted

from .column_map import ColumnMap
from .survey import Survey

# What files say about a row, under the names that Qualtrics, oTree, Prolific and our own exports use, best first.
FACTS = {
    "id": ["ResponseId", "participant", "participant.code", "participant_id", "subject_id", "subject", "id"],
    "person": [
        "PROLIFIC_PID",
        "prolific_id",
        "workerId",
        "participant_id",
        "participantId",
        "subject_id",
        "participant",
    ],
    "status": ["Status"],
    "channel": ["DistributionChannel", "kind"],
    "finished": ["Finished"],
    "progress": ["Progress"],
    "excluded": ["excluded"],
    "started": ["StartDate", "started_at"],
    "ended": ["EndDate", "ended_at"],
}


class Target(NamedTuple):
    """A question, a factor, or something whose column gives the order shown."""

    name: str
    item: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.item})" if self.item else self.name


@dataclass
class Matches:
    """Positions in the table's header."""

    columns: dict[Target, int] = field(default_factory=dict)
    facts: dict[str, int] = field(default_factory=dict)
    absent: list[Target] = field(default_factory=list)
    """Questions that no column answers."""
    ignored: list[str] = field(default_factory=list)
    """The names of the columns left out."""

    @property
    def names(self) -> set[str]:
        return {target.name for target in self.columns}


def answerable(protocol: Protocol) -> list[str]:
    """Questions, draws, and the scores that the analysis reads, which a file may hold in place of their answers."""
    return [*protocol.asked, *protocol.draws, *(name for name, score in protocol.scores.items() if score.measure)]


def expected_names(protocol: Protocol, column_map: ColumnMap) -> list[str]:
    candidates: Iterator[str] = (name for _, names, _ in _candidates(protocol, column_map) for name in names)
    long = filter(None, dict(column_map.long or {}).values())
    candidates = chain(candidates, answerable(protocol), protocol.loops, long)
    return [*candidates, *(name for names in FACTS.values() for name in names), *filter(None, [column_map.id])]


def match_columns(table: Survey, protocol: Protocol, column_map: ColumnMap) -> Matches:
    """The map comes first; whatever it leaves out is matched by name."""
    _check_patterns(protocol, column_map)
    matches, problems = Matches(), []
    taken: dict[int, Target] = {}
    for target, names, mapped in sorted(_candidates(protocol, column_map), key=lambda each: not each[2]):
        index = next((found for name in names if (found := table.find(name)) is not None), None)
        if index is not None and index not in taken:
            matches.columns[target], taken[index] = index, target
        elif index is not None and mapped:
            problems.append(f"the map gives the column {quoted(names[0])} to both {taken[index]} and {target}")
        elif mapped and names and (not target.item or isinstance(column_map.columns.get(target.name), dict)):
            problems.append(f"it has no column {quoted(names[0])}, which the map gives for {target}")
        elif target.name in protocol.asked and not protocol.asked[target.name].question.is_derived:
            matches.absent.append(target)
    for target, index in _text_boxes(table, protocol, matches):
        if index not in taken and target in matches.absent and target.name not in column_map.columns:
            matches.columns[target], taken[index] = index, target
            matches.absent.remove(target)
    matched = matches.names
    for target in [each for each in matches.columns if each.name in protocol.scores]:
        # A score is computed afresh from its answers, unless the map asks for the file's or some are absent.
        sources = {*protocol.asked, *protocol.draws}.intersection(protocol.scores[target.name].sources)
        if not column_map.columns.get(target.name) and sources <= matched:
            del taken[matches.columns.pop(target)]
    for name, pattern in column_map.columns.items():
        if (
            isinstance(pattern, str)
            and has_placeholder(pattern)
            and name not in matched
            and not _rows_of(protocol, name)
        ):
            problems.append(f"it has no columns like {quoted(pattern)}, which the map gives for {name}")
    if problems:
        raise CellErrors(table.filename, problems)
    matches.facts = find_facts(table, column_map, taken)
    used = {*taken, *matches.facts.values()}
    matches.ignored = [name for index, name in enumerate(table.header) if index not in used]
    return matches


def _text_boxes(table: Survey, protocol: Protocol, matches: Matches) -> Iterator[tuple[Target, int]]:
    """Qualtrics puts the words for an “other” option of Q1 in Q1_4_TEXT, where 4 is that option's number or code."""
    for (name, item), index in list(matches.columns.items()):
        if name not in protocol.asked or not (boxes := protocol.asked[name].question.text_boxes):
            continue
        pattern = re.compile(rf"{re.escape(table.header[index])}(?:_(\d+))?_TEXT", re.IGNORECASE)
        found = {match[1]: at for at, each in enumerate(table.header) if (match := pattern.fullmatch(each))}
        for value, box in boxes.items():
            if len(found) == len(boxes) == 1:
                yield Target(box.name, item), next(iter(found.values()))
            elif value in found:
                yield Target(box.name, item), found[value]


def find_facts(table: Survey, column_map: ColumnMap, taken: Container[int] = ()) -> dict[str, int]:
    facts = {}
    for fact, names in FACTS.items():
        free = (index for name in names if (index := table.find_fact(name)) is not None and index not in taken)
        if fact == "id" and column_map.id:
            facts[fact] = table.index(column_map.id)
        elif (index := next(free, None)) is not None:
            facts[fact] = index
    if "person" in facts:
        facts.setdefault("id", facts["person"])
    return facts


def _candidates(protocol: Protocol, column_map: ColumnMap) -> Iterator[tuple[Target, list[str], bool]]:
    """Each target, the names that its column may have, and whether the map chose them."""
    patterns = _by_question(protocol, column_map)
    orders = orderable(protocol)
    for name in (*answerable(protocol), *protocol.factors, *orders):
        mapped, pattern = name in patterns, patterns.get(name)
        loop = protocol.loops.get(name) or protocol.loop_of(name)
        if isinstance(pattern, dict):
            yield from ((Target(name, item), [column] if column else [], True) for item, column in pattern.items())
            continue
        is_order = name in orders
        if loop is None or (is_order and not has_placeholder(pattern or "")):
            usual = [f"order.{name}", f"{name}_order"] if is_order else [name, short_name(name)]
            yield Target(name), list(filter(None, [pattern])) if mapped else usual, mapped
        if loop is None or (is_order and mapped and not has_placeholder(pattern or "")):
            continue
        usual = [f"{name}_position_{{item}}"] if is_order else [f"{name}_{{item}}", f"{{item}}_{name}"]
        if len(protocol.items[loop.name]) == 1 and not is_order:
            usual.append(name)
        aliases = column_map.aliases(loop.name)
        for number, item in enumerate(protocol.items[loop.name], start=1):
            forms = filter(None, [pattern]) if mapped else usual
            names = [form.replace("{number}", str(number)).replace("{item}", aliases.get(item, item)) for form in forms]
            if item not in aliases and (item in column_map.items.get(loop.name, {})):
                names = []  # The file uses this name for something else.
            names += [] if mapped or is_order else [short_name(f"{name}.{item}")]
            yield Target(name, item), names, mapped


def _by_question(protocol: Protocol, column_map: ColumnMap) -> dict[str, str | dict[str, str | None] | None]:
    """The map's columns, with what it says of a matrix said of each row."""
    patterns: dict[str, str | dict[str, str | None] | None] = {}
    for name, given in column_map.columns.items():
        for number, row in enumerate(_rows_of(protocol, name), start=1):
            patterns[row] = given[row] if isinstance(given, dict) else given and given.replace("{number}", str(number))
    return patterns | column_map.columns


def orderable(protocol: Protocol) -> dict[str, list[str]]:
    """Whatever `Run.orders` can hold, with its members."""
    members = {name: list(protocol.items[loop.same_items_as or name]) for name, loop in protocol.passes.items()}
    for placed in protocol.placements:
        if isinstance(node := placed.node, Screen):
            members |= {f"{each.name}.options": each.shuffled for each in node.questions if each.shuffled}
        elif isinstance(node, Group) and node.is_reordered:
            members[node.name] = [child.name for child in node.flow]
    return members


def has_placeholder(pattern: str) -> bool:
    return "{item}" in pattern or "{number}" in pattern


def _matrices(protocol: Protocol) -> dict[str, list[str]]:
    questions = (question for screen in protocol.screens.values() for question in screen.questions)
    return {each.name: [row.name for row in each.parts] for each in questions if each.parts != [each]}


def _rows_of(protocol: Protocol, name: str) -> list[str]:
    return _matrices(protocol).get(name, [])


def matrix_of(protocol: Protocol, name: str) -> str:
    return next((matrix for matrix, rows in _matrices(protocol).items() if name in rows), "")


def recodes(protocol: Protocol, column_map: ColumnMap, name: str) -> dict[str, str | None]:
    """A matrix's recoding holds for each of its rows."""
    return column_map.recode.get(matrix_of(protocol, name), {}) | column_map.recode.get(name, {})


def check_map(protocol: Protocol, column_map: ColumnMap) -> None:
    """A misspelt name must be an error, or its answers would be dropped unseen."""
    answers = [*answerable(protocol), *_matrices(protocol), *protocol.factors]
    allowed = {
        "columns": [*answers, *orderable(protocol)],
        "recode": [*answers, *orderable(protocol)],
        "items": list(protocol.loops),
        "multiply": [name for name, asked in protocol.asked.items() if asked.question.is_typed_number],
    }
    problems = [
        f"{section}: {quoted(name)} is none of {listed(names, 30)}"
        for section, names in allowed.items()
        for name in getattr(column_map, section)
        if name not in names
    ]
    for loop, aliases in column_map.items.items():
        items = [item for item in aliases.values() if item is not None and loop in protocol.loops]
        problems += [f"items: there is no {loop} {quoted(item)}" for item in items if item not in protocol.items[loop]]
        problems += [f"items: {quoted(item)} is listed twice" for item in sorted(set(items)) if items.count(item) > 1]
    for name, given in column_map.columns.items():
        if isinstance(given, dict) and name in allowed["columns"]:
            problems += _member_problems(protocol, name, given)
    if problems:
        raise CellErrors("The column map", problems)


def _member_problems(protocol: Protocol, name: str, given: dict[str, str | None]) -> Iterator[str]:
    loop = protocol.loops.get(name) or protocol.loop_of(name)
    members = _rows_of(protocol, name) or (list(protocol.items[loop.name]) if loop else [])
    if not members:
        yield f"columns: {name} has no items or rows, so give it one column"
    elif unknown := [quoted(member) for member in given if member not in members]:
        yield f"columns: {name} has no {listed(unknown)}. It has {listed(members, 30)}"
    elif lacking := [member for member in members if member not in given]:
        yield f"columns: {name} needs a column for {listed(lacking)}, or null for any that the file doesn't have"


def _check_patterns(protocol: Protocol, column_map: ColumnMap) -> None:
    for name, pattern in column_map.columns.items():
        loop = protocol.loop_of(name)
        if (
            isinstance(pattern, str)
            and pattern
            and not has_placeholder(pattern)
            and (len(protocol.items[loop.name]) > 1 if loop else _rows_of(protocol, name))
        ):
            raise CredenceError(
                f"In the column map, {name} has several columns, so put {'{item}' if loop else '{number}'} where their "
                "names differ. If the file has a row per item, name the items' column under `long`."
            )


def deciding_factors(protocol: Protocol) -> list[str]:
    """Those that a measure is computed from, as a mock trial's role says which prediction counts."""
    sources = {name for score in protocol.scores.values() if score.measure for name in score.sources}
    return [name for name, levels in protocol.factors.items() if name in sources and len(levels) > 1]

"""What the analysis can't do without. A file that lacks it is refused."""

import re
from collections import defaultdict
from collections.abc import Iterator

from experiments.errors import CredenceError
from experiments.families import family_of
from experiments.protocol.run import Run
from experiments.protocol.schema import CONSENT, KEEP_DATA, Protocol, cell_name
from experiments.spreadsheets import CellErrors, Sheet, listed, quoted

from .column_map import ColumnMap
from .column_matches import Matches, deciding_factors, has_placeholder

ENOUGH_BLANKS = 5
"""So many finishers with no value mean a wrong column, not a few skipped answers."""


def needed_questions(protocol: Protocol) -> dict[str, list[str]]:
    """For each measure that people must answer, its first question, with all that would do in its place."""
    return {
        names[0]: list(names)
        for names in protocol.measures.values()
        if names[0] in protocol.asked and not protocol.asked[names[0]].question.may_be_missing
    }


def essentials(protocol: Protocol) -> dict[str, list[str]]:
    """What no import can go without, each with the questions that it is computed from if it is a score."""
    measures = family_of(protocol).essential_measures
    names = [protocol.measures[measure][0] for measure in measures if measure in protocol.measures]
    sources = {name: protocol.scores[name].sources if name in protocol.scores else [] for name in names}
    return {name: [each for each in dict.fromkeys(sources[name]) if each in protocol.asked] for name in names}


def check_columns(table: Sheet, protocol: Protocol, column_map: ColumnMap, matches: Matches) -> None:
    _check_questions(table, protocol, column_map, matches.names)
    if problems := list(_item_problems(protocol, column_map, matches)):
        raise CellErrors(table.filename, problems)


def _deciding_draws(protocol: Protocol, matched: set[str]) -> list[str]:
    """Those behind a measure. An import never draws, so only the file can say what people were shown."""
    suppliers = [name for names in protocol.measures.values() for name in names if name not in matched]
    behind = {
        each for name in suppliers for each in (protocol.scores[name].sources if name in protocol.scores else [name])
    }
    return [name for name in protocol.draws if name in behind]


def _check_questions(table: Sheet, protocol: Protocol, column_map: ColumnMap, matched: set[str]) -> None:
    """Otherwise a forgotten map would store people with nothing but their age."""
    unasked = {name for name, column in column_map.columns.items() if column is None}
    accounted = matched | (unasked - essentials(protocol).keys())
    lacking = [first for first, names in needed_questions(protocol).items() if accounted.isdisjoint(names)]
    lacking += [name for name in deciding_factors(protocol) if name not in matched]
    lacking += [name for name in _deciding_draws(protocol, matched) if name not in accounted]
    if not lacking and matched & protocol.asked.keys() - {CONSENT, KEEP_DATA}:
        return
    lacking = lacking or [name for name in protocol.asked if name not in (CONSENT, KEEP_DATA)] or [CONSENT]
    loop = protocol.loop_of(lacking[0])
    example = f"{lacking[0]}_{next(iter(protocol.items[loop.name]))}" if loop else lacking[0]
    raise CredenceError(
        f"{table.filename} has no columns for {listed(lacking)}. It needs either columns named after the questions, "
        f"such as {example}, or a column map.{_if_unasked(protocol, lacking[0])} "
        f"The file's columns: {listed(table.header)}."
    )


def _if_unasked(protocol: Protocol, name: str) -> str:
    if name not in protocol.asked or name in essentials(protocol):
        return ""
    return f" If the study didn't ask it, say `{name}: null` under the map's `columns`."


def _item_problems(protocol: Protocol, column_map: ColumnMap, matches: Matches) -> Iterator[str]:
    """A file may have fewer items than the protocol, but not ones that were missed for want of a match."""
    measured = [name for name in needed_questions(protocol) if name in matches.names]
    for name in matches.names & protocol.asked.keys():
        loop, pattern = protocol.loop_of(name), column_map.columns.get(name)
        lacking = [item for each, item in matches.absent if each == name]
        if not (loop and lacking) or isinstance(pattern, dict):
            continue
        if unpaired := _unpaired(pattern or "", matches.ignored, column_map.left_out(loop.name)):
            yield (
                f"{name} has no column for {listed(lacking)}, while {listed(map(quoted, unpaired))} belong to no "
                f"{loop.name}. Pair them under Values in the admin or the map's `items`, or leave them out there"
            )
        elif name in measured and not protocol.asked[name].screen.when:
            answered = {item for each, item in matches.columns if each in measured and protocol.loop_of(each) is loop}
            if partly := [item for item in lacking if item in answered]:
                yield (
                    f"{name} has no column for {listed(partly)}, though other measures do. Check the columns' names, "
                    f"or choose a column for each {loop.name}, in the admin or the map"
                )


def _unpaired(pattern: str, ignored: list[str], left_out: set[str]) -> list[str]:
    if not has_placeholder(pattern):
        return []
    like = re.compile(re.escape(pattern).replace(r"\{item\}", "(.+)").replace(r"\{number\}", r"(\d+)"), re.IGNORECASE)
    return [name for name in ignored if (found := like.fullmatch(name)) and found[1] not in left_out]


def check_values(filename: str, matches: Matches, runs: list[Run]) -> None:
    """Which answers a score needs can depend on the person, as a prediction does on their role."""
    if not (finished := [run for run in runs if run.finished]):
        return
    protocol, problems = finished[0].protocol, []
    groups: dict[str, list[Run]] = defaultdict(list)
    deciding = deciding_factors(protocol)
    for run in finished:
        groups[cell_name({name: run.factors[name] for name in deciding if name in run.factors})].append(run)
    for name, sources in essentials(protocol).items():
        absent = [] if name in matches.names else [each for each in sources if each not in matches.names]
        for who, group in groups.items():
            if absent and _all_blank(group, [name]):
                problems.append(
                    f"the analysis needs {name}, which nobody {f'with {who} ' if who else ''}would have. Choose a "
                    f"column for it, or for the answers that it comes from: {listed(absent)}"
                )
    needed = {name: [name] for name in essentials(protocol)} | needed_questions(protocol)
    for name, names in needed.items() if len(finished) >= ENOUGH_BLANKS and not problems else ():
        if (name in matches.names or name in protocol.scores) and _all_blank(finished, names):
            problems.append(
                f"{name} is blank for everyone who finished. Check its column.{_if_unasked(protocol, name)}"
            )
    if problems:
        raise CellErrors(filename, problems)


def _all_blank(runs: list[Run], names: list[str]) -> bool:
    protocol = runs[0].protocol
    cells = [(name, item) for name in names for item in _items(protocol, name)]
    return all(run.value(name, item) is None for run in runs for name, item in cells)


def _items(protocol: Protocol, name: str) -> list[str]:
    return list(protocol.items[loop.name]) if (loop := protocol.loop_of(name)) else [""]

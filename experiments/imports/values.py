"""From a column's cells to the protocol's values, by the validation that live answers get."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache
from itertools import product
from typing import Any

from experiments.exports.formulas import as_inert_text
from experiments.protocol.columns import later_passes
from experiments.protocol.expressions import as_text
from experiments.protocol.prelaunch.ranges import Ranges
from experiments.protocol.questions import DECLINED, LIST_SEPARATOR, AnswerError, Number, Question
from experiments.protocol.questions.base import is_among
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.text import parse_text
from experiments.spreadsheets import NumberReader, is_missing, listed, name_key, quoted
from experiments.spreadsheets.cells import AnswerReader
from experiments.text.numbers import AmbiguousNumber

from .column_map import ColumnMap
from .column_matches import Matches, Target, matrix_of, orderable, recodes
from .options import Options, plain
from .qualtrics import SEEN_BUT_SKIPPED
from .survey import Survey

Reader = Callable[[str], Any]
"""Gives None for a missing value, and raises ValueError with a message about the cell."""


def column_readers(table: Survey, matches: Matches, protocol: Protocol, column_map: ColumnMap) -> dict[Target, Reader]:
    """A matrix's rows, and a loop's items, were coded alike, so their cells are judged together."""
    cells: dict[str, set[str]] = {}
    for (name, _), index in matches.columns.items():
        cells.setdefault(matrix_of(protocol, name) or name, set()).update(row.cells[index] for row in table.rows)
    return {
        target: _column_reader(
            table, cells[matrix_of(protocol, target.name) or target.name], target, protocol, column_map
        )
        for target in matches.columns
    }


def _column_reader(table: Survey, cells: set[str], target: Target, protocol: Protocol, column_map: ColumnMap) -> Reader:
    name = target.name
    if name in protocol.factors:
        convert = _one_of({str(level): level for level in protocol.factors[name]}, f"a level of {name}")
    elif name in protocol.scores:
        convert = _number(_as_question(protocol, target), table, cells, 1, column_map.decimal_mark)
    elif name in protocol.draws and (outcomes := protocol.outcomes(name)):
        convert = _one_of({as_text(each): each for each in outcomes}, f"an outcome of {name}")
    elif name in protocol.draws:
        low, high = Ranges(protocol, target.item).name(name)
        low, high, whole = max(low, -1e12), min(max(high, low + 1e-6), 1e12), not protocol.draws[name].decimals
        limits = Number(type="number", name=name, label=name, min=low, max=high).model_copy(update={"whole": whole})
        convert = _number(limits, table, cells, 1, column_map.decimal_mark)
    elif name not in protocol.asked:
        convert = NumberReader(cells, table.usual_mark) if target.item else _order(protocol, column_map, name)
    elif (question := protocol.asked[name].question).is_typed_number:
        convert = _number(question, table, cells, column_map.multiply.get(name, 1), column_map.decimal_mark)
    else:
        convert = _answer(question)
    recoded = {plain(old): new for old, new in recodes(protocol, column_map, name).items()}
    asked = getattr(protocol.asked.get(name), "question", None)
    could_be_an_answer = asked and asked.bounds and asked.bounds[0] <= -99
    markers = ([SEEN_BUT_SKIPPED] if table.from_qualtrics and not could_be_an_answer else []) + column_map.missing
    labels = _piped_labels(protocol, target)
    recoded = labels | {plain(marker): None for marker in markers} | recoded
    is_order = name not in (*protocol.asked, *protocol.factors, *protocol.derived)

    def parts_of(cell: str) -> list[str]:
        if cell.startswith("'") and as_inert_text(cell[1:]) == cell:
            cell = cell[1:]  # Our own CSV export put it there.
        if asked and asked.takes_several:
            return split_choices(cell, lambda text: plain(text) in recoded or _offers(asked, text))
        return cell.split(LIST_SEPARATOR) if is_order else [cell]

    def is_declined(cell: str) -> bool:
        """Its words say so, or a code that the map gives those words."""
        return bool(asked and is_among(recoded.get(plain(cell), cell) or "", asked.declining_words))

    options = None
    if asked and asked.meanings:
        given = (
            part for cell in cells if not is_declined(cell) for part in parts_of(cell) if plain(part) not in recoded
        )
        options = Options(asked, given, table.holds, matrix_of(protocol, name) or name)

    def meant(part: str) -> str | None:
        if plain(part) in recoded:
            return recoded[plain(part)]
        return (options and options.meaning(part)) or part

    @cache  # A column repeats few values, however many people it has.
    def read(cell: str) -> Any:
        if is_declined(cell):
            return DECLINED
        text = LIST_SEPARATOR.join(filter(None, map(meant, parts_of(cell))))
        return convert(text) if text else None

    return read


def split_choices(cell: str, is_known: Callable[[str], bool]) -> list[str]:
    """Qualtrics joins choices with commas, which a choice's own words may hold too."""
    if LIST_SEPARATOR in cell:
        return cell.split(LIST_SEPARATOR)
    pieces, parts = cell.split(",", 300), []
    while pieces:
        count = next((n for n in range(min(len(pieces), 20), 0, -1) if is_known(",".join(pieces[:n]))), len(pieces))
        parts.append(",".join(pieces[:count]).strip())
        del pieces[:count]
    return parts


def _piped_labels(protocol: Protocol, target: Target) -> dict[str, str | None]:
    """Choice text is an option as it was shown, with the item's words filled in."""
    asked = protocol.asked.get(target.name)
    if not asked:
        return {}
    scope = Run(protocol).scope(target.item, asked.loop)
    piped = {value: label for value, label in asked.question.option_labels.items() if "{{" in label}
    return {plain(shown): value for value, label in piped.items() if (shown := parse_text(label).plain(scope))}


def _as_question(protocol: Protocol, target: Target) -> Number:
    """A score's limits, from the highest and lowest answers that it could be computed from."""
    sources = [name for name in dict.fromkeys(protocol.scores[target.name].sources) if name in protocol.asked]
    questions = [protocol.asked[name].question for name in sources]
    ends = [each.bounds for each in questions if each.bounds]
    values = set()
    for corner in product(*ends) if len(sources) == len(ends) <= 8 else ():
        for factors in list(protocol.cells.values())[:64]:
            values.add(Run(protocol, factors, values=dict(zip(sources, corner, strict=True))).value(*target))
    numbers = [each for each in values if isinstance(each, int | float)]
    low, high = (min(numbers), max(numbers)) if len(numbers) > 1 else (-1e12, 1e12)
    return Number(type="number", name=target.name, label=target.name, min=low, max=high)


def _answer(question: Question) -> Reader:
    if question.is_free_text:
        # A minimum prompts live people to write more. What was written elsewhere can't be lengthened.
        question = question.model_copy(update={"min_length": 0})

    def read(text: str) -> Any:
        # A dash or "null" can be what someone wrote, and "N/A" can be one of the options.
        if text == "NA" if question.is_free_text else is_missing(text) and not _offers(question, text):
            return None
        try:
            # By now the text is a stored value, which another point's label must not capture.
            return question.convert([text]) if text in question.meanings else question.read(text)
        except AnswerError as error:
            remedy = "; or recode it in the column map" if error.code == "not_an_option" else ""
            raise ValueError(f"{quoted(text)} doesn't fit {question.name}. {error}{remedy}") from None

    return read


def _offers(question: Question, text: str) -> bool:
    return plain(text) in map(plain, (*question.option_labels, *question.option_labels.values()))


def _number(question: Question, table: Survey, cells: set[str], factor: float, mark: str) -> Reader:
    # Qualtrics keeps numbers as they were typed, so its commas between cells say nothing of decimal points.
    usual_mark = "" if table.from_qualtrics and table.usual_mark == "." else table.usual_mark
    below_1000 = max(map(abs, question.bounds or [0])) < 1000 * factor
    read_cell = AnswerReader(cells, usual_mark, below_1000=below_1000, unit=question.typed_unit, mark=mark)

    def read(text: str) -> Any:
        try:
            number = read_cell(text)
        except AmbiguousNumber as error:
            raise ValueError(f"{error}, or name the decimal mark under Values or as the map's `decimal_mark`") from None
        if number is None:
            return None
        # A cell that names its unit is in that unit already. Decimals keep 0.07 × 100 at exactly 7.
        exact = Decimal(str(number)) * Decimal(
            str(1 if question.typed_unit and question.typed_unit in text else factor)
        )
        try:
            # Never three decimal places, which the question would take for thousands.
            return question.read(f"{exact:.20f}")
        except AnswerError:
            raise ValueError(f"{quoted(text)} doesn't fit {question.name}, {question.expected}") from None

    return read


def _one_of(options: dict[str, Any], what: str) -> Reader:
    # Numbers must match exactly, since a name's key has no sign and -1 would pass for 1.
    by_key = {key: value for label, value in options.items() if not (key := name_key(label)).isdecimal()}

    def read(text: str) -> Any:
        value = options.get(text.removesuffix(".0"), by_key.get(name_key(text)))
        if value is None and not is_missing(text):
            raise ValueError(f"{quoted(text)} is not {what}. Use one of: {listed(options)}")
        return value

    return read


def _order(protocol: Protocol, column_map: ColumnMap, name: str) -> Reader:
    members = orderable(protocol)[name]
    loop = later_passes(protocol).get(name, name)
    aliases = {alias: each for each, alias in column_map.aliases(loop).items()}
    left_out = column_map.left_out(loop)
    item = _one_of({each: each for each in members} | aliases, f"an item of {name}")

    def read(text: str) -> list[str] | None:
        order = [
            found
            for part in map(str.strip, text.split(LIST_SEPARATOR))
            if part not in left_out and (found := item(part))
        ]
        if len(set(order)) < len(order):
            raise ValueError(f"{quoted(text)} lists an item twice")
        is_sampled = name in protocol.placed and getattr(protocol.placed[name].node, "sample", None)
        if name not in protocol.passes and not is_sampled and 0 < len(order) < len(members):
            raise ValueError(f"{quoted(text)} must list all of: {listed(members)}")
        return order or None

    return read

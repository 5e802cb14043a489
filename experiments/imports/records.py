"""What a file says of each person, in the protocol's terms. Later steps never see the file's layout."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from experiments.errors import CredenceError
from experiments.models.participants import DROPPED
from experiments.privacy.import_keys import plain_id
from experiments.protocol.questions import DECLINED
from experiments.protocol.schema import CONSENT, KEEP_DATA, Factors, Protocol
from experiments.spreadsheets import (
    CellErrors,
    Row,
    is_missing,
    listed,
    look_like_proportions,
    name_key,
    quoted,
    rows_named,
)

from .column_map import ColumnMap, zone_named
from .column_matches import Matches, Target, deciding_factors
from .screen_answers import is_answer, misfits
from .survey import Survey
from .times import in_utc, read_times
from .values import column_readers

YES, NO = {"true", "1", "yes", "t", "y", "wahr", "vrai"}, {"false", "0", "no", "f", "n", "falsch", "faux"}
TESTS = {"preview", "surveypreview", "surveytest", "test", "spam", "simulated"}
QUALTRICS_TESTS = {"1", "2", "8", "9", "17"}
"""Its numeric statuses: preview, test, spam, and preview as spam or offline."""
LATER_WAVE = "If these are two waves, import the later one into a study of its own that follows this one."
UNFINISHED = {"active", "timedout", "screenedout"}


class Reason(StrEnum):
    """Why a row adds nobody."""

    TEST = "previews, tests or spam"
    NO_CONSENT = "no consent"
    EMPTY = "no answers"
    DUPLICATE = "copies of an earlier row"
    KNOWN = "already imported"
    CHANGED = "already imported with other answers, which are kept"
    SEEN = "in the study already, from another survey or response"
    NOT_INVITED = "not among the earlier wave's included people"


@dataclass(frozen=True)
class Skipped:
    row: int
    reason: Reason
    detail: str = ""


@dataclass
class Record:
    row: Row
    id: str = ""
    answers: dict[Target, tuple[Any, str]] = field(default_factory=dict)
    """Each value, with the cell's text."""
    scores: dict[Target, Any] = field(default_factory=dict)
    """Those that the file gives in place of their answers."""
    factors: Factors = field(default_factory=dict)
    orders: dict[str, list[str]] = field(default_factory=dict)
    finished: bool = True
    withdrew: bool = False
    excluded: bool = False
    recruiter_status: str = ""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    person: str = ""
    """An ID that stays the same from one survey to the next, where `id` is that of the response."""
    pseudonym: str = ""
    earlier: dict[str, Any] = field(default_factory=dict)
    """In a later wave, the person's pseudonym and answers from the earlier ones."""


def is_test(table: Survey, row: Row, facts: dict[str, int]) -> bool:
    status, channel = (
        name_key(row.cells[facts[fact]].removesuffix(".0")) if fact in facts else "" for fact in ("status", "channel")
    )
    return bool(TESTS & {status, channel}) or (table.from_qualtrics and status in QUALTRICS_TESTS)


class WideReader:
    """One row per person."""

    def __init__(self, table: Survey, matches: Matches, protocol: Protocol, column_map: ColumnMap) -> None:
        self.table, self.matches, self.protocol, self.map = table, matches, protocol, column_map
        # A preview's junk must not decide how real people's cells are read.
        real = replace(table, rows=[row for row in table.rows if not self._is_test(row)])
        self.readers = column_readers(real, matches, protocol, column_map)
        self.deciding = deciding_factors(protocol)
        self.records: list[Record] = []
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.problems: list[str] = []

    def read(self) -> "WideReader":
        """Raises CellErrors, with every fault that it found."""
        for row in self.table.rows:
            if isinstance(result := self._read_row(row), Record):
                self.records.append(result)
            else:
                self.skipped.append(Skipped(row.number, result))
        self._check_proportions()
        if self.problems:
            raise CellErrors(self.table.filename, self.problems)
        self._add_times()
        self._note_repeaters()
        self._note_misfits()
        return self

    def _is_test(self, row: Row) -> bool:
        return is_test(self.table, row, self.matches.facts)

    def _read_row(self, row: Row) -> Record | Reason:
        if self._is_test(row):
            return Reason.TEST
        status = name_key(self._fact(row, "status"))
        record = Record(row, self._id(row), recruiter_status=status if status in DROPPED else "")
        record.person = self._id(row, "person")
        if status == "withdrawn" or self._value(row, Target(KEEP_DATA), report=False) == "no":
            record.withdrew = True
            return record
        if Target(CONSENT) in self.readers and self._value(row, Target(CONSENT)) != "yes":
            return Reason.NO_CONSENT
        positions = defaultdict(list)
        record.factors = {name: levels[0] for name, levels in self.protocol.factors.items() if len(levels) == 1}
        asked = self.protocol.asked
        for target, index in self.matches.columns.items():
            value = self._value(row, target)
            if target.name in asked:
                record.answers[target] = (value, "" if value is None else row.cells[index])
            elif target.name in self.protocol.derived:
                record.scores[target] = value
            elif value is not None and target.name in self.protocol.factors:
                record.factors[target.name] = value
            elif value is not None and target.item:
                positions[target.name].append((value, target.item))
            elif value is not None:
                record.orders[target.name] = value
        for loop, places in positions.items():
            if len(dict(places)) < len(places):
                self.problems.append(f"row {row.number}: two items of {loop} have the same position")
        record.orders |= {loop: [item for _, item in sorted(places)] for loop, places in positions.items()}
        self._check_orders(record)
        self._check_declined(record)
        given = ((name, value) for (name, _), (value, _) in record.answers.items() if name not in (CONSENT, KEEP_DATA))
        if not any(is_answer(asked[name].question, value) for name, value in given):
            return Reason.EMPTY
        record.finished = status not in UNFINISHED and self._finished(row)
        record.excluded = bool(self._yes_or_no(row, "excluded"))
        for name in self.deciding if record.finished else ():
            if name not in record.factors and is_missing(row.cells[index := self.matches.columns[Target(name)]]):
                self.problems.append(f"{self.table.place(row, index)}: the {name} is blank, and the measures need it")
        return record

    def _fact(self, row: Row, fact: str) -> str:
        index = self.matches.facts.get(fact)
        return "" if index is None or is_missing(row.cells[index]) else row.cells[index]

    def _id(self, row: Row, fact: str = "id") -> str:
        text = self._fact(row, fact)
        if "{{" in text or "${" in text:  # A link's unfilled placeholder is the same for everyone.
            return ""
        return plain_id(text)

    def _value(self, row: Row, target: Target, report: bool = True) -> Any:
        if (index := self.matches.columns.get(target)) is None:
            return None
        try:
            return self.readers[target](row.cells[index])
        except ValueError as error:
            if report:
                self.problems.append(f"{self.table.place(row, index)}: {error}")
            return None

    def _yes_or_no(self, row: Row, fact: str) -> bool | None:
        text = self._fact(row, fact).casefold().removesuffix(".0")
        if text and text not in YES | NO:
            place = self.table.place(row, self.matches.facts[fact])
            self.problems.append(f"{place}: {quoted(self._fact(row, fact))} must be TRUE or FALSE")
        return text in YES if text else None

    def _finished(self, row: Row) -> bool:
        if (finished := self._yes_or_no(row, "finished")) is not None:
            return finished
        if percent := re.match(r"\d{1,3}", self._fact(row, "progress")):
            return percent[0] == "100"
        return "finished" not in self.matches.facts

    def _check_orders(self, record: Record) -> None:
        """An answer to an item that the order leaves out would otherwise vanish from the person's trials."""
        for (name, item), (value, _) in record.answers.items() if record.orders else ():
            placed = self.protocol.placed[self.protocol.asked[name].screen.name]
            for loop in dict.fromkeys(each.name for each in (placed.loop, placed.in_pass) if each):
                if value is not None and item not in record.orders.get(loop, [item]):
                    place = self.table.place(record.row, self.matches.columns[Target(name, item)])
                    self.problems.append(f"{place}: {item} is answered, but the row's order of {loop} leaves it out")

    def _check_declined(self, record: Record) -> None:
        """A slider elsewhere keeps its value when “Prefer not to say” is ticked, so either cell may be the true one."""
        for target, (value, _) in record.answers.items():
            if not (declined := self.protocol.asked[target.name].question.declined) or value in (None, DECLINED):
                continue
            if record.answers.get(Target(declined.name, target.item), (None,))[0] == "yes":
                place = self.table.place(record.row, self.matches.columns[target])
                self.problems.append(f"{place}: there is an answer, but {declined.name} is yes. Clear one of them")

    def _check_proportions(self) -> None:
        """A whole question in proportions is refused. One column or one person could be sincere, so is only named."""
        in_percent = {name for name, asked in self.protocol.asked.items() if asked.question.typed_unit == "%"}
        percents = [
            each for each in self.matches.columns if each.name in in_percent and each.name not in self.map.multiply
        ]

        def doubtful(records: list[Record], targets: list[Target], at_least: int) -> bool:
            answers = (record.answers.get(target, (None, "")) for record in records for target in targets)
            numbers = (value for value, text in answers if "%" not in text and value != DECLINED)
            return look_like_proportions(numbers, at_least)

        for name in dict.fromkeys(target.name for target in percents):
            if doubtful(self.records, targets := [each for each in percents if each.name == name], 2):
                self.problems.append(
                    f"{self._headings(targets)}: every value is from 0 to 1, as proportions are, but {name} is a "
                    f"percentage. In the column map, say `multiply: {{{name}: 100}}`, or 1 if they are percentages"
                )
        if columns := [target for target in percents if doubtful(self.records, [target], 10)]:
            self.notes.append(f"Read as percentages, but all from 0 to 1 like proportions: {self._headings(columns)}.")
        if rows := [record.row.number for record in self.records if doubtful([record], percents, 5)]:
            self.notes.append(f"Read as percentages, but all from 0 to 1 like proportions: {rows_named(rows)}.")

    def _headings(self, targets: list[Target]) -> str:
        names = [quoted(self.table.header[self.matches.columns[target]]) for target in targets]
        return f"column{'s' * (len(names) > 1)} {listed(names, 3)}"

    def _add_times(self) -> None:
        cells = {self._fact(record.row, fact) for record in self.records for fact in ("started", "ended")}
        if (times := read_times(cells)) is None:
            self.notes.append("Start and end times can't be read for certain, so are left out. Write 2024-01-31 14:05.")
            return
        if not self.map.timezone and any(time.tzinfo is None for time in times.values()):
            self.notes.append("The file's times name no zone, so they are read as UTC. The map's `timezone` names one.")
        zone, faults = zone_named(self.map.timezone or "UTC") or UTC, defaultdict(list)
        for record in self.records:
            start, end = (times.get(self._fact(record.row, fact)) for fact in ("started", "ended"))
            try:
                record.started_at, record.ended_at = in_utc(start, end, zone)
            except ValueError as error:
                faults[str(error)].append(record.row.number)
        self.notes += [f"Times are left out, since {why}: {rows_named(rows)}." for why, rows in faults.items()]

    def _note_misfits(self) -> None:
        for name, screen in self.protocol.screens.items():
            items = self.protocol.items[loop.name] if (loop := self.protocol.placed[name].loop) else [""]
            for question in (each for each in screen.questions if each.is_interdependent):
                odd = (each for each in self.records if any(misfits(question, item, each.answers) for item in items))
                if rows := [record.row.number for record in odd]:
                    fault = f"The answers to {question.name} don't fit together as its page would require"
                    self.notes.append(f"{fault}, and are kept as they are: {rows_named(rows)}.")

    def _note_repeaters(self) -> None:
        runs: dict[str, dict[str, int]] = defaultdict(dict)
        for record in self.records:
            if person := self._id(record.row, "person"):
                runs[person].setdefault(record.id, record.row.number)
        if repeats := [" and ".join(map(str, rows.values())) for rows in runs.values() if len(rows) > 1]:
            if len(repeats) > max(1, len(runs) / 2):
                raise CredenceError(
                    f"Most people in {self.table.filename} have several responses, as in rows {repeats[0]}, so they "
                    f"would be counted twice. {LATER_WAVE}"
                )
            self.notes.append(f"The same recruiter ID took part more than once: rows {listed(repeats)}.")

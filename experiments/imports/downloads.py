"""A Qualtrics download in the terms of the protocol that was made from its survey, so that it needs no column map."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from experiments.errors import CredenceError
from experiments.protocol.expressions import parse_expression
from experiments.protocol.flow import Group
from experiments.protocol.prelaunch.routes import read
from experiments.protocol.questions import LIST_SEPARATOR, Question
from experiments.protocol.questions.base import suffixed
from experiments.protocol.run import Run
from experiments.protocol.schema import CONSENT, Protocol
from experiments.spreadsheets import Row, name_key
from experiments.text.numbers import as_number

from .download_choices import Choices
from .qsf.names import slug
from .qualtrics import DISPLAY_ORDER, SEEN_BUT_SKIPPED
from .survey import Cells, Survey
from .wording import words

BLANK = ("", SEEN_BUT_SKIPPED)
GENERATED = ("2", "Survey Test")
"""The status of the responses that Qualtrics makes up when it is asked for test data."""
UNKNOWN = "{} (no choice of the survey)"
Column = list[str]


def in_protocol_terms(protocol: Protocol, table: Survey, ids: list[str], choice_ids: list[str]) -> Survey | None:
    """With a column for each answer, factor and order that the file gives. None if it has none of the questions."""
    download = _Download(protocol, table, ids if any(ids) else _ids_by_name(protocol, table), choice_ids)
    return download.translated() if download.questions else None


def _ids_by_name(protocol: Protocol, table: Survey) -> list[str]:
    """A workbook has no row of IDs. Its columns are named after the export tags, as the questions are."""
    assert protocol.qualtrics
    known = {}
    for part in _parts(protocol):
        known[part.name] = part.qid
        for id_, code in Choices(protocol.qualtrics, part.qid).codes.items():
            known |= {f"{part.name}_{code}": f"{part.qid}_{id_}"} if part.takes_several else {}
            known |= {f"{part.name}_{code}_text": f"{part.qid}_{id_}_TEXT"} if part.text_boxes else {}
    counts, ids = Counter(map(slug, table.header)), []
    for name in table.header:
        number, _, rest = name.partition("_")
        in_loop = f"{number}_{known[slug(rest)]}" if number.isdecimal() and slug(rest) in known else ""
        ids.append(known.get(slug(name), in_loop) if counts[slug(name)] == 1 else "")
    return ids


def _parts(protocol: Protocol) -> Iterator[Question]:
    questions = (question for screen in protocol.screens.values() for question in screen.questions)
    return (part for question in questions for part in question.parts if part.qid)


class _Download:
    def __init__(self, protocol: Protocol, table: Survey, ids: list[str], choice_ids: list[str]) -> None:
        assert protocol.qualtrics
        self.protocol, self.origin, self.table = protocol, protocol.qualtrics, table
        self.ids, self.choice_ids = ids, choice_ids
        # The older layout has hyphens where today's has underscores.
        keys = ("_".join(filter(None, pair)).replace("-", "_") for pair in zip(ids, choice_ids, strict=True))
        self.indexes = {key: index for index, key in enumerate(keys) if key}
        self.used: set[int] = set()
        self.columns: dict[str, Column] = {}
        self.notes: list[str] = []
        self.choices = cache(lambda qid: Choices(self.origin, qid))
        self.qids = {part.qid for part in _parts(protocol)}
        self.questions = [
            (part, item) for part in _parts(protocol) for item in self._items(part.name) if self._sources(part, item)
        ]

    def _items(self, name: str) -> list[str]:
        return list(self.protocol.items[loop.name]) if (loop := self.protocol.loop_of(name)) else [""]

    def _index(self, item: str, *keys: str) -> int | None:
        found = (self.indexes.get(f"{item}_{key}" if item else key) for key in keys)
        return next((index for index in found if index is not None), None)

    def _sources(self, part: Question, item: str) -> dict[str, int]:
        """The one column that holds the answer, under "", or else a column for each choice."""
        typed = [f"{part.qid}_TEXT"] if part.is_typed and f"{part.qid}_TEXT" not in self.qids else []
        if (index := self._index(item, part.qid, *typed)) is not None:
            return {"": index}
        ticks = self.choices(part.qid).texts if part.takes_several else ()
        return {id_: index for id_ in ticks if (index := self._index(item, f"{part.qid}_{id_}")) is not None}

    def _take(self, index: int) -> Column:
        self.used.add(index)
        return self.table.cells(index)

    def translated(self) -> Survey:
        self._require_same_survey()
        as_text = self._holds_text()
        answered: dict[str, list[bool]] = {}
        for part, item in self.questions:
            cells = self._answers(part, item, as_text)
            before = answered.get(part.name, [False] * len(cells))
            answered[part.name] = [was or cell not in BLANK for was, cell in zip(before, cells, strict=True)]
        self._consent(as_text)
        self._times()
        self._orders()
        self._conditions(answered)
        self._keep_generated_rows()
        table = self.table.keeping([n for n in range(len(self.table.header)) if n not in self.used])
        blanks = [""] * len(self.columns)
        rows = zip(table.rows, zip(*self.columns.values(), strict=True), strict=True)
        return replace(
            table,
            header=[f"{name} (in Qualtrics)" if name in self.columns else name for name in table.header]
            + [*self.columns],
            wording=table.wording + blanks,
            import_ids=table.import_ids + blanks,
            rows=[Row(row.number, [*row.cells, *cells]) for row, cells in rows],
            holds=Cells.VALUES,
            exact_names=list(self.columns),
            remarks=list(dict.fromkeys(self.notes)),
        )

    def _require_same_survey(self) -> None:
        """Every survey has a QID1, so the IDs alone could put another survey's answers in this one's places."""
        asked = {part.name: each for s in self.protocol.screens.values() for each in s.questions for part in each.parts}
        agree = []
        for part, item in self.questions:
            theirs = words(self.table.wording[min(self._sources(part, item).values())])
            ours = words(f"{asked[part.name].label[:500]} {part.label}") + words(
                self.protocol.asked[part.name].screen.text
            )
            is_named = slug(self.table.header[min(self._sources(part, item).values())]).startswith(part.name)
            if theirs and ours:
                shared = len(set(theirs) & set(ours)) / min(len(set(theirs)), len(set(ours)))
                agree.append(shared >= (0.4 if is_named else 0.5))
        if sum(agree) * 3 < len(agree):
            raise CredenceError(
                f"{self.table.filename} seems to come from another Qualtrics survey, since its questions are worded "
                "differently from this study's. If it is the right file, give a column map."
            )

    def _holds_text(self) -> bool:
        """A download has choice text or codes throughout."""
        votes: Counter[bool] = Counter()
        could_differ = False
        for part, item in self.questions:
            choices, index = self.choices(part.qid), self._sources(part, item).get("")
            for cell in set(self.table.cells(index)) if part.meanings and index is not None else ():
                as_text, as_code = choices.meant(cell, True), choices.meant(cell, False)
                is_listed = part.takes_several and "," in cell and re.fullmatch(r"[\d,]+", cell)
                if bool(as_text) != bool(as_code or is_listed):
                    votes[bool(as_text)] += 1
                could_differ |= as_text != as_code
        if votes:
            return votes[True] > votes[False]
        if could_differ and self.table.holds is Cells.QUALTRICS:
            raise CredenceError(
                f"The numbers in {self.table.filename} could be the choices' words or their codes. Download it again "
                "and keep its Status column, which tells them apart."
            )
        return self.table.holds is Cells.LABELS

    def _answers(self, part: Question, item: str, as_text: bool) -> Column:
        """Returns the cells that show who answered."""
        sources, suffix = self._sources(part, item), f"_{item}" if item else ""
        if not part.meanings or not (choices := self.choices(part.qid)).texts:
            cells = self.columns[part.name + suffix] = self._take(sources[""])
            return cells
        values = choices.values_in(part)
        for id_, value in values.items() if part.text_boxes else ():
            if value in part.text_boxes and (index := self._index(item, f"{part.qid}_{id_}_TEXT")) is not None:
                self.columns[part.text_boxes[value].name + suffix] = self._take(index)
        if "" not in sources:
            unticked = {id_: (*BLANK, "0") if not as_text or choices.texts[id_] != "0" else BLANK for id_ in sources}
            ticks = [
                ["" if cell in unticked[id_] else values.get(id_, UNKNOWN.format(id_)) for cell in self._take(index)]
                for id_, index in sources.items()
            ]
            cells = [LIST_SEPARATOR.join(filter(None, each)) for each in zip(*ticks, strict=True)]
            self.columns[part.name + suffix] = cells
            return cells
        cells = self._take(sources[""])
        pieces = {c: choices.pieces(c, as_text) if part.takes_several else [c] for c in set(cells).difference(BLANK)}
        if any(len(choices.meant(piece, as_text)) > 1 for each in pieces.values() for piece in each):
            self._codes_only(part, suffix, cells, lambda cell: {choices.codes[i] for i in choices.meant(cell, as_text)})
            return cells

        def value_of(piece: str) -> str:
            return values.get(next(iter(choices.meant(piece, as_text)), ""), UNKNOWN.format(piece))

        meant = {cell: LIST_SEPARATOR.join(map(value_of, each)) for cell, each in pieces.items()}
        self.columns[part.name + suffix] = [meant.get(cell, "") for cell in cells]
        return cells

    def _codes_only(self, part: Question, suffix: str, cells: Column, codes: Callable[[str], set[str]]) -> None:
        """The file gives several choices alike, so it can't say which of them was chosen."""
        score = suffixed(part.name, "code")
        if score not in self.protocol.scores or any(len(codes(cell)) > 1 for cell in set(cells)):
            raise CredenceError(
                f"Several choices of {part.name} look the same in {self.table.filename}. Download the responses the "
                "other way, as choice text in place of numbers or as numbers in place of choice text."
            )
        self.columns[score + suffix] = ["" if c in BLANK else next(iter(codes(c)), UNKNOWN.format(c)) for c in cells]
        self.notes.append(f"Several choices of {part.name} look the same in the file, so only {score} is filled in.")

    def _consent(self, as_text: bool) -> None:
        choices, agree = self.choices(self.origin.consent), self.origin.agree
        if (index := self._index("", self.origin.consent)) is not None:

            def answer(cell: str) -> str:
                meant = choices.meant(cell, as_text) or choices.meant(cell, not as_text)
                return (
                    "no" if cell in BLANK else UNKNOWN.format(cell) if not meant else "yes" if agree in meant else "no"
                )

            self.columns[CONSENT] = list(map(answer, self._take(index)))
        elif (index := self._index("", f"{self.origin.consent}_{agree}")) is not None:
            self.columns[CONSENT] = ["no" if cell in (*BLANK, "0") else "yes" for cell in self._take(index)]

    def _times(self) -> None:
        for screen in (each for each in self.protocol.screens.values() if each.timing):
            name = suffixed(screen.name, "ms")
            keys = [f"{qid}_{end}" for qid in screen.qid.split() for end in ("PAGE_SUBMIT", "3", "3_TEXT")]
            for item in self._items(name):
                if (index := self._index(item, *keys)) is not None:
                    seconds = (as_number(cell) for cell in self._take(index))
                    cells = ["" if each is None or each < 0 else str(round(1000 * each)) for each in seconds]
                    self.columns[f"{name}_{item}" if item else name] = cells

    def _shown(self, name: str) -> list[list[str]] | None:
        """For each row, what a column of embedded data holds, or the parts that a display order lists."""
        places = {}
        for index, heading in enumerate(self.table.header):
            order = DISPLAY_ORDER.fullmatch(heading)
            if name in (self.ids[index], heading) and not (self.choice_ids[index] or self.ids[index].startswith("QID")):
                return [list(filter(None, cell.split(LIST_SEPARATOR))) for cell in self._take(index)]
            if name == self.ids[index] or (order and order[1] == name):
                places[self.choice_ids[index] or (order[2] if order else "")] = self._take(index)
        rows = (dict(zip(places, cells, strict=True)) for cells in zip(*places.values(), strict=True))
        return [sorted((p for p in row if row[p] not in BLANK), key=lambda p: row[p].zfill(9)) for row in rows] or None

    def _orders(self) -> None:
        for group in (each.node for each in self.protocol.placements if isinstance(each.node, Group)):
            if group.is_reordered and group.qid and (shown := self._shown(f"{group.qid}_DO")):
                parts = {name_key(n): part.name for part in group.flow for n in getattr(part, "qid", "").split()}
                orders = (
                    dict.fromkeys(parts[key] for each in row if (key := name_key(each)) in parts) for row in shown
                )
                count = min(group.sample or len(group.flow), len(group.flow))
                cells = [LIST_SEPARATOR.join(order) if len(order) == count else "" for order in orders]
                self.columns[f"order.{group.name}"] = cells

    def _conditions(self, answered: dict[str, list[bool]]) -> None:
        for name in (*self.protocol.draws, *self.protocol.factors):
            source = self.origin.conditions.get(name)
            columns = list(filter(None, map(self._shown, source.columns))) if source else []
            if name in self.protocol.draws:
                self.columns |= {name: ["".join(each) for each in columns[0]]} if columns else {}
                continue
            known = source.levels if source else {}
            levels = {word.casefold(): level for level, own in known.items() for word in own}
            named = [[{levels.get(each.casefold()) for each in row} - {None} for row in column] for column in columns]
            cells = self._levels_by_answers(name, answered)
            for number, found in enumerate(zip(*named, strict=True)):
                cells[number] = next((str(next(iter(each))) for each in found if len(each) == 1), cells[number])
            if any(cells):
                self.columns[name] = cells

    def _levels_by_answers(self, factor: str, answered: dict[str, list[bool]]) -> Column:
        """Without a column for it, a person's level is the only one in which they could have given their answers."""
        protocol = self.protocol
        possible: dict[str, set[str]] = defaultdict(set)
        levels = {str(level): Run(protocol, {factor: level}) for level in protocol.factors[factor]}
        for name in answered:
            clauses = (clause for each in protocol.conditions_of(name) for clause in read(each).clauses)
            own = [each for each in clauses if {r.name for r in parse_expression(each).references} == {factor}]
            possible[protocol.asked[name].question.qid] |= {
                key for key, run in levels.items() if all(map(run.holds, own))
            }
        left = [set(levels) for _ in self.table.rows]
        for name, rows in answered.items():
            if len(allowed := possible[protocol.asked[name].question.qid]) < len(levels):
                left = [each & allowed if has_answered else each for each, has_answered in zip(left, rows, strict=True)]
        return [each.pop() if len(each) == 1 else "" for each in left]

    def _keep_generated_rows(self) -> None:
        """A file of nothing but test data can only be meant for trying the import, so it is kept but never analysed."""
        table, index = self.table, self.table.find_fact("Status")
        if index is None or not set(table.cells(index)) <= set(GENERATED):
            return
        self.used.update(each for each in (index, table.find_fact("DistributionChannel")) if each is not None)
        self.columns["excluded"] = ["true"] * len(table.rows)
        self.notes.append("Every row is a test response that Qualtrics made up, so everyone is imported as excluded.")

"""A column map guessed from names, wording and values. It is only ever shown for approval, never applied unseen."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from experiments.protocol.questions.base import is_among
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import listed, name_key

from .column_map import ColumnMap
from .column_matches import FACTS, has_placeholder
from .options import Options
from .outline import FileOutline, outline_of
from .pipeline import read_survey
from .qualtrics import LOOP_PREFIX, SEEN_BUT_SKIPPED
from .slots import Slot, slots_of
from .wording import best_pairs, differ_in_words, item_texts, likeness, pair_by_wording, words

TIMER = re.compile(r"(First Click|Last Click|Page Submit|Click Count)$")
MOST_CODES, MOST_PAIRED = 30, 200
LIKELY = 0.6

ByMember = dict[str, str | None]


@dataclass(frozen=True)
class Candidate:
    """One column or, as a pattern such as `{item}_P1`, several: each under what stands for the placeholder."""

    name: str
    columns: dict[str, int]


class Suggester:
    def __init__(self, outline: FileOutline, protocol: Protocol) -> None:
        self.outline, self.layout, self.table, self.protocol = outline, outline.layout, outline.columns, protocol
        self.slots = slots_of(protocol)

    @cached_property
    def columns(self) -> list[Candidate]:
        names = enumerate(self.table.names)
        return [Candidate(name, {"": index}) for index, name in names if name and not TIMER.search(name)]

    @cached_property
    def patterns(self) -> list[Candidate]:
        """Columns whose names differ only in a number, or in an item's name."""
        items = sorted((item for each in self.protocol.items.values() for item in each), key=len, reverse=True)
        varying = re.compile("|".join([*(rf"(?<![^\W_]){re.escape(item)}(?![^\W_])" for item in items), r"\d+"]))
        groups: dict[str, dict[str, int]] = defaultdict(dict)
        for source in self.columns:
            name, index = source.name, source.columns[""]
            places = list(varying.finditer(name))
            for found in places[:1] if LOOP_PREFIX.match(self.table.import_ids[index]) else places:
                groups[f"{name[: found.start()]}{{item}}{name[found.end() :]}"][found[0]] = index
        return [Candidate(name, columns) for name, columns in groups.items() if len(columns) > 1]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {source.name: source.columns[""] for source in self.columns}

    def has_several_columns(self, slot: Slot) -> bool:
        return slot.is_matrix or (len(slot.members) > 1 and not self.layout.item)

    def sources_for(self, slot: Slot) -> list[Candidate]:
        if not self.has_several_columns(slot):
            return self.columns
        # A survey may have a few more items or rows than the protocol, such as an attention check.
        count = len(slot.members)
        patterns = [each for each in self.patterns if len(each.columns) <= count + max(1, count // 2)]
        patterns.sort(key=lambda each: abs(len(each.columns) - count))
        if slot.loop:
            return patterns
        numbered = (each for each in patterns if all(map(str.isdecimal, each.columns)))
        return [Candidate(each.name.replace("{item}", "{number}"), each.columns) for each in numbered]

    def chosen(self, column_map: ColumnMap) -> Iterator[tuple[Slot, Candidate]]:
        for slot in self.slots:
            if isinstance(given := column_map.columns.get(slot.name), dict):
                found = {member: self.positions[name] for member, name in given.items() if name in self.positions}
                yield slot, Candidate("", found)
            else:
                yield from [(slot, each) for each in self.sources_for(slot) if each.name == given][:1]

    def values(self, source: Candidate) -> list[str]:
        return list(dict.fromkeys(cell for index in source.columns.values() for cell in self.outline.values[index]))

    def suggest(self, given: ColumnMap) -> ColumnMap:
        """What the given map says stands."""
        facts = {name_key(name) for names in FACTS.values() for name in names}
        taken = self._taken(given)
        scores = {
            (slot.name, source.name): self._fit(slot, source)
            for slot in self.slots
            for source in self.sources_for(slot)
            if slot.name not in given.columns
            and taken.isdisjoint(source.columns.values())
            and name_key(source.name) not in facts
        }
        found = given.model_copy(update={"columns": best_pairs(scores, LIKELY) | given.columns})
        columns = {}
        for slot in self.slots:
            if isinstance(column := found.columns.get(slot.name), str) and slot.name not in given.columns:
                columns[slot.name] = self.choose(slot, column)
            elif slot.name not in found.columns and self.has_several_columns(slot):
                columns |= {slot.name: each} if (each := self.by_member(slot, found)) else {}
        return self.with_values(given.model_copy(update={"columns": columns | given.columns}))

    def _taken(self, column_map: ColumnMap) -> set[int]:
        return {index for _, source in self.chosen(column_map) for index in source.columns.values()}

    def choose(self, slot: Slot, name: str) -> str | ByMember:
        """What the map says for this column or pattern. A matrix's rows go by number only if there is no wording."""
        source = next((each for each in self.sources_for(slot) if each.name == name), None)
        if not (source and slot.is_matrix):
            return name
        paired = self._by_wording(slot, source.columns.values())
        is_complete = source.columns.keys() == {str(number + 1) for number in range(len(slot.members))}
        has_wording = paired or differ_in_words([self.table.wording_of(index) for index in source.columns.values()])
        return name if is_complete and not has_wording else paired

    def by_member(self, slot: Slot, column_map: ColumnMap) -> ByMember:
        """Columns for single items or rows, as where each event had a block of its own. Doubtful ones are absent."""
        free = set(self.positions.values()) - self._taken(column_map)
        if slot.loop:
            return self._by_wording(slot, (index for index in sorted(free) if self._asks.get(index) == slot.name))
        named = {row: name for row in slot.members for name in self.positions if name_key(name) == name_key(row)}
        return {**named} or self._by_wording(slot, sorted(free))

    @cached_property
    def _asks(self) -> dict[int, str]:
        """For each column, the question in a loop that its wording is most like."""
        asks: dict[int, str] = {}
        looped = [slot for slot in self.slots if slot.loop and slot.question]
        for index in self.positions.values():
            scores = {(index, slot.name): likeness(slot.label, self.table.wording_of(index)) for slot in looped}
            asks |= best_pairs(scores, LIKELY)
        return asks

    def _by_wording(self, slot: Slot, columns: Iterable[int]) -> ByMember:
        wordings = {self.table.names[index]: text for index in columns if (text := self.table.wording_of(index))}
        paired = pair_by_wording(slot.members, wordings) if len(slot.members) <= MOST_PAIRED else {}
        return {member: paired[member] for member in slot.members if member in paired}

    def with_values(self, column_map: ColumnMap) -> ColumnMap:
        """Adds items and codes for the columns that the map has."""
        items = {loop: pairs for loop in self.protocol.loops if (pairs := self._items(loop, column_map))}
        recode = {slot.name: codes for slot, source in self.chosen(column_map) if (codes := self._codes(slot, source))}
        found = column_map.model_copy(update={"items": items | column_map.items, "recode": recode | column_map.recode})
        return found.model_copy(update={"columns": found.columns | dict(self._in_another_order(found))})

    def _in_another_order(self, column_map: ColumnMap) -> Iterator[tuple[str, ByMember]]:
        """A survey may ask its second estimates in a loop of their own, which numbers the events differently."""
        for slot, source in self.chosen(column_map):
            if slot.loop and has_placeholder(source.name):
                aliases, paired = column_map.aliases(slot.loop), self._by_wording(slot, source.columns.values())
                names = {label: self.table.names[index] for label, index in source.columns.items()}
                if any(item in aliases and names.get(aliases[item], name) != name for item, name in paired.items()):
                    yield slot.name, paired

    def _fit(self, slot: Slot, source: Candidate) -> float:
        stem = re.sub(r"\{\w+\}", "", source.name)
        if name_key(stem) == name_key(slot.name):
            return 2
        # A loop's columns all ask the same thing, unlike the neighbouring questions 1_Q2, 1_Q3 and 1_Q4.
        wordings = {self.table.wording_of(index) or stem for index in list(source.columns.values())[:MOST_CODES]}
        by_name = likeness(slot.name, stem) if len(words(slot.name)) > 1 else 0
        fit = max(
            0.9 * by_name * (by_name > 0.75),
            min(likeness(slot.label, each) for each in wordings) if slot.question else 0,
        )
        if slot.question and slot.question.parts != [slot.question]:
            labels = slot.question.point_labels.values()
            alike = sum(bool(_closest(cell, labels)) for cell in self.values(source)[:MOST_CODES])
            fit = max(fit, 0.7 * (alike > len(labels) / 2))
            # The rows tell apart two matrices that ask how much one agrees.
            fit += len(self._by_wording(slot, source.columns.values())) / len(slot.members)
        elif slot.question and slot.question.correct and slot.question.correct in words(stem):
            fit = max(fit, 0.7)
        elif slot.name in self.protocol.factors and not stem.endswith("_DO"):
            levels = {name_key(str(level)) for level in self.protocol.factors[slot.name] if isinstance(level, str)}
            fit = max(fit, 0.8 * (len(levels) > 1 and levels == set(map(name_key, self.values(source)))))
        return fit

    def item_labels(self, loop: str, column_map: ColumnMap) -> dict[str, str]:
        """The file's names for the loop's items, each with the wording that goes with it."""
        if self.layout.item:
            ours = {name_key(item) for name, items in self.protocol.items.items() if name != loop for item in items}
            cells = self.outline.values[self.table.index(self.layout.item)]
            labels = {cell: cell for cell in cells if name_key(cell) not in ours}
        else:
            sources = [
                each for slot, each in self.chosen(column_map) if slot.loop == loop and has_placeholder(each.name)
            ]
            labels = {key: self.table.wording_of(i) for each in reversed(sources) for key, i in each.columns.items()}
        return dict(sorted(labels.items(), key=lambda each: each[0].zfill(9))[:1000])

    def _items(self, loop: str, column_map: ColumnMap) -> dict[str, str]:
        items, labels = item_texts(self.protocol, loop), self.item_labels(loop, column_map)
        # The same word is the same item. The same number need not be, so its wording comes first.
        named = {key for key in {*map(name_key, items)} & {*map(name_key, labels)} if not key.isdecimal()}
        unknown = {label: text for label, text in list(labels.items())[:MOST_PAIRED] if name_key(label) not in named}
        free = {item: texts for item, texts in list(items.items())[:MOST_PAIRED] if name_key(item) not in named}
        pairs = {label: item for item, label in pair_by_wording(free, unknown).items()}
        is_numbered = list(unknown) == [str(number + 1) for number in range(len(free))] and not free.keys() & labels
        if is_numbered and not pairs and not differ_in_words(unknown.values()):
            return dict(zip(unknown, free, strict=True))  # There is nothing to go by but the order of the materials.
        return {label: pairs[label] for label in unknown if pairs.get(label, label) != label}

    def meanings(self, slot: Slot) -> dict[str, str]:
        """What a coded cell can stand for, with its label. Empty where answers aren't codes."""
        if slot.question:
            return slot.question.meanings
        return {str(level): "" for level in self.protocol.factors.get(slot.name, ())}

    def codes(self, slot: Slot, source: Candidate) -> list[str]:
        cells: Iterable[str] = self.values(source)
        if slot.question and slot.question.takes_several:
            numbers = (part for cell in cells for part in re.split("[|,]", cell) if part.isdecimal())
            cells = dict.fromkeys(numbers)
        if slot.question:
            cells = (cell for cell in cells if not is_among(cell, slot.question.declining_words))
        return sorted((cell for cell in cells if cell != SEEN_BUT_SKIPPED), key=lambda cell: cell.zfill(9))

    def understood(self, slot: Slot, source: Candidate) -> dict[str, str | None]:
        """What each cell means with no recoding, or None where that is unknown or in doubt."""
        cells = self.codes(slot, source)
        if not (slot.question and slot.question.meanings):
            levels = {name_key(level): level for level in self.meanings(slot)}
            return {cell: levels.get(name_key(cell)) for cell in cells}
        options, meant = Options(slot.question, cells, self.table.holds, slot.name), dict.fromkeys(cells)
        for cell in cells:
            with suppress(ValueError):
                meant[cell] = options.meaning(cell)
        return meant

    def _codes(self, slot: Slot, source: Candidate) -> dict[str, str | None]:
        meanings = self.meanings(slot)
        if not meanings or len(understood := self.understood(slot, source)) > MOST_CODES:
            return {}
        unknown = [cell for cell, meaning in understood.items() if meaning is None]
        in_order = dict(zip(map(str, range(1, len(meanings) + 1)), meanings, strict=True))
        if slot.question and slot.question.bounds and unknown and understood.keys() <= in_order.keys():
            # Qualtrics numbers a scale from 1, wherever ours starts.
            return dict(in_order) if slot.question.bounds[0] != 1 else {}
        free = {label: value for value, label in meanings.items() if value not in understood.values()}
        return {cell: free[label] for cell in unknown if not cell.isdecimal() and (label := _closest(cell, free))}


def suggested_map(protocol: Protocol, data: bytes, filename: str, given: ColumnMap) -> str:
    """As YAML, with comments on what is left to match."""
    table = read_survey(protocol, data, filename, given, for_map=True)
    suggester = Suggester(outline_of(table, protocol, given), protocol)
    found = suggester.suggest(given)
    open_slots = [slot.name for slot in suggester.slots if slot.name not in found.columns]
    for slot in suggester.slots:
        if isinstance(each := found.columns.get(slot.name), dict):
            open_slots += [f"{slot.name} ({member})" for member in slot.members if member not in each]
    free = [
        each.name for each in suggester.patterns if len(each.columns) > 2 and each.name not in found.columns.values()
    ]
    notes = ["These are guesses. Check each, above all the items and codes."]
    notes += [f"Not matched: {', '.join(open_slots)}"] * bool(open_slots)
    notes += [f"Patterns in the file: {' '.join(listed(free, 30).split())}"] * bool(free and open_slots)
    return "".join(f"# {note}\n" for note in notes) + found.as_yaml()


def _closest(cell: str, labels: Iterable[str]) -> str | None:
    return next(iter(pair_by_wording({label: [label] for label in labels}, {cell: cell}, 0.5)), None)

"""The step that pairs the file's items, rows and codes with the protocol's."""

from collections import Counter
from typing import Any, NamedTuple

from django import forms

from experiments.imports.column_map import ColumnMap
from experiments.imports.slots import Slot
from experiments.imports.suggestions import MOST_CODES, Candidate, Suggester
from experiments.imports.wording import differ_in_words, item_text, readable
from experiments.protocol.expressions import as_text
from experiments.spreadsheets import NumberReader, look_like_proportions, name_key

from .forms import described, select

NOTHING = "(nothing)"
MOST_OPTIONS = 30_000
"""In all the lists of one question. Past this, columns are typed."""


class Place(NamedTuple):
    """Where in the map a field's value goes."""

    section: str
    name: str
    key: str = ""
    implied: str | None = None
    """A value that goes without saying."""


class Section(NamedTuple):
    heading: str
    hint: str
    fields: list[forms.BoundField]
    is_wide: bool = False


class ValuesForm(forms.Form):
    missing = forms.CharField(
        label="Other markers of a missing answer", required=False, help_text="Such as -99. Put spaces between several."
    )
    decimal_mark = select(
        "What 35.000 means", [(".", "Thirty-five"), (",", "Thirty-five thousand")], None, "Ask me if it comes up"
    )
    batch = forms.CharField(
        required=False, max_length=100, help_text="Name one to say that these are other people than in earlier files."
    )

    def __init__(self, data: Any, suggester: Suggester, column_map: ColumnMap) -> None:
        initial = column_map.model_dump(include={"batch", "decimal_mark"}) | {"missing": " ".join(column_map.missing)}
        super().__init__(data, initial=initial)
        self.suggester, self.map = suggester, column_map
        self.places: dict[str, Place] = {}
        self.sections: list[Section] = []
        for loop in suggester.protocol.loops:
            self._add_items(loop)
        for slot, source in suggester.chosen(column_map):
            self._add_members(slot, source)
            self._add_codes(slot, source)
            self._add_unit(slot, source)
        self.sections.append(Section("Anything else", "", [self["missing"], self["decimal_mark"], self["batch"]]))

    def _add(self, field: forms.Field, place: Place) -> forms.BoundField:
        self.fields[name := f"value_{len(self.places)}"], self.places[name] = field, place
        return self[name]

    def _add_items(self, loop: str) -> None:
        items, paired, fields = self.suggester.protocol.items[loop], self.map.items.get(loop, {}), []
        choices = [
            *((item, item_text(self.suggester.protocol, loop, item)) for item in items),
            (NOTHING, "Leave it out"),
        ]
        labels = self.suggester.item_labels(loop, self.map)
        for label, wording in list(labels.items())[: len(items) + MOST_CODES]:
            if label not in items or label in paired:
                same = next((item for item in items if name_key(item) == name_key(label)), None)
                chosen = (paired[label] or NOTHING) if label in paired else same
                field = select(label, choices, chosen, "Choose", "" if wording == label else readable(wording)[:200])
                field.required, field.error_messages["required"] = (
                    True,
                    f"Choose which {loop} this is, or leave it out.",
                )
                fields.append(self._add(field, Place("items", loop, label)))
        if fields:
            hint = "The file gives no wording to go by, so any pair here merely follows the order of the materials."
            hint = "Pairs are suggested from the wording." if differ_in_words(labels.values()) else hint
            self.sections.append(Section(f"Which {loop} is which", f"{hint} Check every one.", fields, is_wide=True))

    def _add_members(self, slot: Slot, source: Candidate) -> None:
        given, table, fields = self.map.columns[slot.name], self.suggester.table, []
        if not isinstance(given, dict):
            if not slot.is_matrix:
                return
            numbered = ((row, source.columns.get(str(number))) for number, row in enumerate(slot.members, start=1))
            given = {row: table.names[index] for row, index in numbered if index is not None}
        # A map may also name a matrix's row by itself.
        given = given | {
            row: name
            for row, name in self.map.columns.items()
            if slot.is_matrix and row in slot.members and not isinstance(name, dict)
        }
        choices = {each.name: described(self.suggester, each, as_row=slot.is_matrix) for each in self.suggester.columns}
        choices |= {name: name for name in given.values() if name and name not in choices}
        for member, texts in slot.members.items():
            chosen = (given[member] or NOTHING) if member in given else None
            field = select(readable(texts[-1]), [*choices.items(), (NOTHING, "Not in the file")], chosen, "Choose")
            field.required, field.error_messages["required"] = True, "Choose its column, or “Not in the file”."
            if len(choices) * len(slot.members) > MOST_OPTIONS:
                field.widget, field.help_text = forms.TextInput(), f"Type the column's name, or {NOTHING}."
            fields.append(self._add(field, Place("columns", slot.name, member)))
        self.sections.append(
            Section(
                f"{slot.name}: the column for each {slot.loop or 'row'}", readable(slot.label), fields, is_wide=True
            )
        )

    def _add_codes(self, slot: Slot, source: Candidate) -> None:
        meanings, recoded, fields = self.suggester.meanings(slot), self.map.recode.get(slot.name, {}), []
        choices = [(value, f"{value}: {readable(label)}" if label else value) for value, label in meanings.items()]
        understood = self.suggester.understood(slot, source) if meanings else {}
        for cell, implied in list(understood.items())[:MOST_CODES]:
            chosen = (recoded[cell] or NOTHING) if cell in recoded else implied
            field = select(cell, [*choices, (NOTHING, "A missing answer")], chosen, "Choose")
            # How a number is read depends on the others, so what was approved for it is always written down.
            fields.append(self._add(field, Place("recode", slot.name, cell, None if cell.isdecimal() else implied)))
        if fields:
            self.sections.append(Section(slot.name, readable(slot.label), fields))

    def _add_unit(self, slot: Slot, source: Candidate) -> None:
        if not slot.question or slot.question.typed_unit != "%":
            return
        cells = self.suggester.values(source)
        try:
            doubtful = look_like_proportions(map(NumberReader(cells, below_1000=True), cells), 1)
        except ValueError:
            return
        if doubtful:
            choices = [("100", "Proportions: 0.25 is 25%"), ("1", "Percentages: 0.25 is 0.25%")]
            field = select("They are", choices, as_text(self.map.multiply.get(slot.name)), "Choose")
            bound = self._add(field, Place("multiply", slot.name))
            self.sections.append(Section(slot.name, "Every value is from 0 to 1.", [bound]))

    def clean(self) -> None:
        chosen = {
            field: (place.section, place.name if place.section == "items" else "", value)
            for field, place in self.places.items()
            if place.section in ("items", "columns") and (value := self.cleaned_data.get(field, NOTHING)) != NOTHING
        }
        counts = Counter(chosen.values())
        for field, choice in chosen.items():
            if counts[choice] > 1:
                self.add_error(field, "This is chosen more than once.")

    def result(self) -> ColumnMap:
        document = self.map.model_dump() | {name: self.cleaned_data[name] for name in ("batch", "decimal_mark")}
        document["missing"] = self.cleaned_data["missing"].split()
        document["columns"] |= {place.name: {} for place in self.places.values() if place.section == "columns"}
        for slot in (
            slot for slot in self.suggester.slots if slot.is_matrix and document["columns"].get(slot.name) == {}
        ):
            document["columns"] = {name: each for name, each in document["columns"].items() if name not in slot.members}
        for field, (section, name, key, implied) in self.places.items():
            value = self.cleaned_data[field]
            holder, key = (document[section].setdefault(name, {}), key) if key else (document[section], name)
            if value and value != implied:
                holder[key] = None if value == NOTHING else value
            else:
                holder.pop(key, None)
        for section in ("items", "recode"):
            document[section] = {name: pairs for name, pairs in document[section].items() if pairs}
        return ColumnMap.model_validate(document)

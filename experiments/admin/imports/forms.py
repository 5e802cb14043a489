"""Each form shows one part of the column map, and gives the map back with that part changed."""

from collections.abc import Iterable
from typing import Any

from django import forms
from pydantic import ValidationError

from experiments.imports.column_map import ColumnMap, Long
from experiments.imports.column_matches import FACTS, deciding_factors
from experiments.imports.outline import FileOutline
from experiments.imports.requirements import essentials, needed_questions
from experiments.imports.slots import Slot
from experiments.imports.suggestions import ByMember, Candidate, Suggester
from experiments.imports.wording import readable
from experiments.spreadsheets import listed, name_key

UNASKED, ONE_BY_ONE = "(not asked)", "(one by one)"


class FileForm(forms.Form):
    file = forms.FileField(
        label="Responses", help_text="CSV, TSV or Excel, zipped or not. Leave a Qualtrics download as it is."
    )
    map = forms.FileField(
        label="Column map (optional)", required=False, help_text="If you saved one from an earlier import."
    )


def select(label: str, choices: Iterable[tuple[str, str]], initial: Any, blank: str, hint: str = "") -> forms.Field:
    return forms.ChoiceField(
        label=label, choices=[("", blank), *choices], initial=initial, required=False, help_text=hint
    )


def described(suggester: Suggester, source: Candidate, *, as_row: bool = False) -> str:
    """A column, or a run of them, with its wording or else its first values."""
    table = suggester.table
    first, *rest = source.columns.values()
    title = f"{table.names[first]} … {table.names[rest[-1]]} ({len(rest) + 1} columns)" if rest else source.name
    wording = readable(table.wording[first])
    if as_row:  # Qualtrics repeats the matrix's question before each row.
        wording = wording.partition(" - ")[2] or wording
    if len(wording) > 110:  # What tells Qualtrics' columns apart is at the start in a loop, and at the end in a matrix.
        wording = f"{wording[:40]} … {wording[-65:]}"
    return f"{title}: {wording or listed(suggester.outline.values[first][:3], 3, 40)}"


class LayoutForm(forms.Form):
    LABELS = {
        "item": "Column that names the item, if there is a row per trial",
        "position": "Column with the trial's number",
        "question": "Column that names the question, if there is a row per answer",
        "value": "Column with the answer",
    }

    def __init__(self, data: Any, outline: FileOutline, column_map: ColumnMap) -> None:
        super().__init__(data, prefix="layout")
        self.map, choices = column_map, [(name, name) for name in outline.names if name]

        def spelt(name: str | None) -> str:
            return next((each for each in outline.names if name and name_key(each) == name_key(name)), "")

        usual = next(filter(None, map(spelt, [*FACTS["id"], *FACTS["person"]])), "None")
        self.fields["id"] = select("Column that tells people apart", choices, spelt(column_map.id), f"Usual: {usual}")
        for name, label in self.LABELS.items():
            self.fields[name] = select(label, choices, spelt(getattr(outline.layout, name)), "None")

    def clean(self) -> None:
        try:
            self.layout = Long(**{name: self.cleaned_data.get(name) or None for name in self.LABELS})
        except ValidationError:
            raise forms.ValidationError("Choose question and answer together. A trial number needs an item.") from None

    def result(self) -> ColumnMap:
        """Columns are matched afresh, since the layout decides which there are."""
        return ColumnMap(id=self.cleaned_data["id"] or None, long=self.layout, batch=self.map.batch)


def _needed(suggester: Suggester) -> dict[str, list[str]]:
    """The slots that an import can't just leave out, each with all that would do in its place."""
    protocol = suggester.protocol
    vital = {name: [name, *sources] for name, sources in essentials(protocol).items()}
    needed = vital | needed_questions(protocol) | {name: [name] for name in deciding_factors(protocol)}
    slot_of = {row: slot.name for slot in suggester.slots if slot.is_matrix for row in slot.members}
    return {slot_of.get(name, name): [slot_of.get(each, each) for each in names] for name, names in needed.items()}


class ColumnsForm(forms.Form):
    def __init__(self, data: Any, suggester: Suggester, column_map: ColumnMap) -> None:
        super().__init__(data, prefix="column")
        self.suggester, self.map, self.needed = suggester, column_map, _needed(suggester)
        labels: dict[str, str] = {}
        for slot in suggester.slots:
            sources = suggester.sources_for(slot)
            labels |= {each.name: described(suggester, each) for each in sources if each.name not in labels}
            choices = {each.name: labels[each.name] for each in sources}
            if isinstance(chosen := column_map.columns.get(slot.name), dict):
                chosen = ONE_BY_ONE
            if suggester.has_several_columns(slot):
                choices = {ONE_BY_ONE: f"A column for each {slot.loop or 'row'}, chosen on the next page"} | choices
            if chosen:
                choices.setdefault(chosen, chosen)
            if slot.name in self.needed and slot.question and slot.name not in essentials(suggester.protocol):
                choices[UNASKED] = "The study didn't ask this"
                chosen = chosen or (UNASKED if slot.name in column_map.columns else None)
            title = f"{slot.name}, per {slot.loop}" if slot.loop else slot.name
            blank = "Choose" if self.needed.get(slot.name) == [slot.name] else "Not in the file"
            self.fields[slot.name] = select(title, choices.items(), chosen, blank, readable(slot.label))

    def clean(self) -> None:
        given, taken = dict(self.cleaned_data), dict[str, str]()
        for name, column in given.items():
            if column not in ("", UNASKED, ONE_BY_ONE) and (other := taken.setdefault(column, name)) != name:
                self.add_error(name, f"This is chosen for {other} too.")
            elif name in self.needed and not any(map(given.get, self.needed[name])):
                others = f", or where it has {listed(self.needed[name][1:])}" if self.needed[name][1:] else ""
                self.add_error(name, f"The analysis uses this. Choose where the file has it{others}.")

    def result(self) -> ColumnMap:
        """A slot left empty is ruled out only where a column would otherwise match it by name, or the map did so."""
        before, columns = self.map.columns, dict[str, str | ByMember | None]()
        for slot in self.suggester.slots:
            chosen = self.cleaned_data[slot.name]
            if chosen == ONE_BY_ONE:
                columns[slot.name] = earlier if isinstance(earlier := before.get(slot.name), dict) else {}
            elif chosen not in ("", UNASKED):
                columns[slot.name] = chosen if chosen == before.get(slot.name) else self.suggester.choose(slot, chosen)
            elif chosen or (slot.name in before and (before[slot.name] is None or self._is_namesake(slot))):
                columns[slot.name] = None
        for slot in self.suggester.slots:
            if self.cleaned_data[slot.name] == ONE_BY_ONE and not columns[slot.name]:
                columns[slot.name] = self.suggester.by_member(slot, ColumnMap(columns=columns))
        columns |= {name: column for name, column in before.items() if name not in self.fields}
        same = {name for name in self.fields if columns.get(name) == before.get(name)}
        moved = {slot.loop for slot in self.suggester.slots if slot.name not in same and before.get(slot.name)}
        kept = {
            "columns": columns,
            "recode": {name: each for name, each in self.map.recode.items() if name in same or name not in self.fields},
            "multiply": {name: each for name, each in self.map.multiply.items() if name in same},
            "items": {loop: each for loop, each in self.map.items.items() if loop not in moved},
        }
        return self.suggester.with_values(self.map.model_copy(update=kept))

    def _is_namesake(self, slot: Slot) -> bool:
        ours = [name_key(name) for name in (slot.name, *(slot.members if slot.is_matrix else ()))]
        return any(each in name_key(name) for name in self.suggester.table.header for each in ours)

"""What each form edits: its fields, how its values go into the document, and which page its preview shows."""

import re
from typing import Any

from django.http import Http404

from experiments.authoring import edits, materials, options, renames, screens
from experiments.authoring.edits import Document
from experiments.authoring.materials import columns_of
from experiments.authoring.names import Namer
from experiments.authoring.wording import SECTIONS, heading
from experiments.protocol.cells import cell_of, value_of
from experiments.protocol.errors import Path
from experiments.protocol.expressions import as_text
from experiments.protocol.flow import Group, Loop, Screen
from experiments.protocol.loader import as_document
from experiments.protocol.schema import COMPLETED, STANDARD_ENDINGS, Protocol

from . import values
from .controls import Entries, Input, Section, Tick, Ticks
from .fields import Builder

MODELS: dict[str, type[Screen | Group | Loop]] = {"screen": Screen, "group": Group, "loop": Loop}
ABOUT = [
    *("title", "minutes", "reward", "currency", "contact", "deception"),
    *("description", "progress", "language", "family"),
]
INTRODUCTIONS = {
    "consent": "The first page. Nobody is enrolled or given a condition until they agree.",
    "debrief": "The last page, where people learn what the study was about and may withdraw their answers.",
    "factors": "Each person is assigned one level of each factor. To show a screen in one condition only, "
    "set its “Show only if”.",
    "variables": "Wording or numbers that several screens use, kept in one place.",
    "draws": "Coins, numbers and choices that the server draws for each person, or for each row of a loop. "
    "Texts, conditions and bonuses use a draw by its name, and your data record it.",
    "scores": "Totals and means of answers. They appear in your data and results.",
    "exclusions": "People who meet a rule are left out of analyses. They keep their pay, and their answers are kept.",
    "incentives": "Pay on top of the reward. What each person was promised is recorded.",
    "endings": "The page that gives the completion code. Removing a standard ending only resets its wording.",
}


class Subject:
    """`path` is where the form's values stand in the document, once they are applied.

    `name` is empty for something new. `places` are the sections and screens that the form itself edits.
    """

    title: str
    form: Section
    introduction = ""
    more = "More options"
    path: Path = ()
    name = anchor = focus = ""
    pipes: list[str] = []
    places: list[str] = []

    def load(self) -> None:
        raise NotImplementedError

    def apply(self, document: Document, given: Document) -> None:
        raise NotImplementedError

    def sketch(self, given: Document) -> Document:
        """Fills in what hasn't been typed yet, for the preview alone."""
        return given

    def shows(self, protocol: Protocol, focus: str) -> tuple[str, str, str]:
        """`screen` or `ending`, its name, and the row of materials. `focus` names the field being typed in."""
        raise NotImplementedError


class SectionSubject(Subject):
    def __init__(self, protocol: Protocol, name: str) -> None:
        if name not in SECTIONS:
            raise Http404("The design has no such part.")
        self.protocol, self.name, self.anchor = protocol, name, name
        self.title, self.introduction = SECTIONS[name][0], INTRODUCTIONS.get(name, "")
        builder = Builder(protocol, name if name in ("consent", "debrief") else "")
        self.form = builder.section(Protocol, ABOUT if name == "about" else [name])
        self.pipes = builder.pipes() if name in ("consent", "debrief", "endings", "incentives") else []
        if name != "about":
            self.form.members[0].label = "End with a debrief" if name == "debrief" else ""
        if name == "consent":  # It shows these, and whoever rewords it expects to find them here.
            self.form.members += builder.section(Protocol, ["contact", "minutes", "reward"]).members
            self.form.members[-1].label += f" in {protocol.currency}"

    def load(self) -> None:
        document = as_document(self.protocol)
        for name, bonus in document.get("incentives", {}).items():
            for key in ("promises", "reveals"):
                bonus[f"_{key}"] = [each.name for each in self.protocol.screens.values() if getattr(each, key) == name]
        self.form.load(document)

    def apply(self, document: Document, given: Document) -> None:
        for member in self.form.members:
            document.pop(member.key, None)
        document.update(given)
        for key in ("promises", "reveals") if self.name == "incentives" else ():
            bonuses = {screen: name for name, each in given["incentives"].items() for screen in each.pop(f"_{key}")}
            for node, _, _ in edits.nodes(document):
                if "screen" in node:
                    node[key] = bonuses.get(node["screen"])
        edits.name_blanks(document)
        self.places = [self.name]
        if isinstance(entries := self.form.members[0], Entries) and entries.keyed:
            self._carry_renames(document, entries.new_keys)
        edits.require_levels_unused(document, self.protocol.factors)

    def _carry_renames(self, document: Document, keys: dict[str, str]) -> None:
        names = {old: new for old, new in keys.items() if old not in document[self.name]}
        if self.name == "endings":
            renames.rename_endings(document, {old: new for old, new in names.items() if old not in STANDARD_ENDINGS})
            return
        renames.rename(document, names)
        for old, new in keys.items() if self.name == "factors" else ():
            levels = renames.replaced_lines(self.protocol.factors.get(old, []), document["factors"][new] or [])
            renames.revalue(document, new, levels)
        for old, new in keys.items() if self.name == "draws" else ():
            before = self.protocol.draws[old].outcomes if old in self.protocol.draws else []
            now = document["draws"][new].get("outcomes") or []
            typed = renames.replaced_lines(list(map(as_text, before)), list(map(as_text, now)))
            renames.revalue(document, new, {was: cell_of(text) for was, text in typed.items()})

    def shows(self, protocol: Protocol, focus: str) -> tuple[str, str, str]:
        entries, index = self.form.members[0], re.match(r"\w+\.(\d{1,4})\.", focus)
        keys = entries.keys if isinstance(entries, Entries) else []
        key = keys[int(index[1])] if index and int(index[1]) < len(keys) else next(iter(keys), "")
        if self.name == "endings":
            return "ending", key if key in protocol.endings else COMPLETED, ""
        if self.name in protocol.screens or not key:
            return "screen", self.name if self.name in protocol.screens else "consent", ""
        words = protocol.scores[key].sources if self.name == "scores" and key in protocol.scores else [key]
        draw = protocol.draws.get(key) if self.name == "draws" else None
        inside = protocol.within.get(draw.at or draw.after or "", ()) if draw else ()
        return (
            "screen",
            _mentioning(protocol, [each for each in protocol.screens if each in inside or not inside], words),
            "",
        )


def _mentioning(protocol: Protocol, names: Any, words: list[str]) -> str:
    """The first of these screens that uses one of the words, or else the first of all."""
    pattern = re.compile(r"\b(" + "|".join(map(re.escape, words)) + r")\b")
    for name in names:
        screen = protocol.screens[name]
        used = [screen.promises or "", *protocol.placed[name].conditions, *(part.name for part in screen.parts)]
        if pattern.search(" ".join([*used, *re.findall(r"\{\{.*?\}\}", " ".join(screen.texts), re.DOTALL)])):
            return name
    return next(iter(names), "consent")


class NodeSubject(Subject):
    """A screen, group or loop. One that isn't in the protocol is new, which also saves one removed meanwhile."""

    def __init__(self, protocol: Protocol, kind: str, name: str, question_type: str = "", place: str = "") -> None:
        self.protocol, self.kind, self.question_type, self.place = protocol, kind, question_type, place
        model = MODELS[kind]
        placed = protocol.placed.get(name)
        if not (placed and isinstance(placed.node, model) and placed.path[0] == "flow"):
            placed = None
        self.name = name if placed else ""
        builder = Builder(protocol, self.name)
        self.form = builder.section(model)
        self.title = f"New {kind}" if not placed else f"{kind.capitalize()} “{name}”"
        if kind == "screen":
            self.more = "More options for the screen"
            if question_type or (placed and not (protocol.screens[name].title or protocol.screens[name].text)):
                title, text, questions, *rest = self.form.members  # The question is what the researcher came for.
                title.label, text.label, questions.label = "Heading above it", "Text above it", ""
                self.form.members = [questions, title, text, *rest]
            self.focus = "" if placed else "questions.0.label" if question_type else "title"
            neighbour = placed or protocol.placed.get(place.partition(":")[2])
            self.pipes = builder.pipes(neighbour.loop.name if neighbour and neighbour.loop else "")
            self.title = heading(protocol.screens[name]) if placed else self.title
            self.form.members.append(Tick(key="_stand_in", label="Its wording is a stand-in, to be replaced"))
            self.form.members[-1].advanced = name not in protocol.stand_ins
        if placed or kind == "screen":
            self.form.members.append(
                Input(key="_place", label="Position", widget="select", choices=self._places(builder))
            )
        else:
            self.form.members.insert(0, Ticks(key="_members", label="What it contains", choices=builder.nodes))

    def _places(self, builder: Builder) -> dict[str, str]:
        places = {"": "Where it is now" if self.name else "At the end", "start:": "First, straight after consent"}
        for name, words in builder.nodes.items():
            if name in self.protocol.within.get(self.name, ()):
                continue
            indent = "\u2003" * (len(self.protocol.placed[name].path) // 2 - 1)
            places[f"after:{name}"] = f"{indent}After: {words}"
            if name not in self.protocol.screens:
                places[f"start:{name}"] = f"{indent}\u2003First inside: {words}"
        return places

    def load(self) -> None:
        if self.name:
            node = edits.find(as_document(self.protocol), self.name)[0]
            edits.blank_worded_values(node)
            self.form.load(node | {"_stand_in": self.name in self.protocol.stand_ins})
        else:
            questions = [{"type": self.question_type}] if self.question_type else []
            self.form.load({"questions": questions, "_place": self.place})

    def sketch(self, given: Document) -> Document:
        for question in given.get("questions", []):
            question.setdefault("label", "Your question")
            for key, noun in (("options", "option"), ("rows", "statement")):
                if question.get(key) == []:
                    question[key] = [{"label": f"{place} {noun}"} for place in ("First", "Second")]
        if self.kind == "screen" and len(given["questions"]) != 1 and not given.get("untitled"):
            given.setdefault("title", "Your heading")
        return given

    def apply(self, document: Document, given: Document) -> None:
        place, members = given.pop("_place", ""), given.pop("_members", None)
        stand_in = given.pop("_stand_in", False)
        moves = [(each, to) for each in given.get("questions", []) if (to := each.pop("_screen", ""))]
        if first := self.protocol.loops.get(given.get("same_items_as", "")):
            given["over"] = first.over
            given.setdefault("loop", self.name or Namer(document).like(f"{first.name}_again"))
        if self.kind == "loop" and "loop" not in given and given.get("over") in self.protocol.materials:
            given["loop"] = columns_of(self.protocol.materials[given["over"]])[0]
        given.setdefault(self.kind, self.name)
        if self.name:
            old, flow, index = edits.find(document, self.name)
            flow[index] = given | {"flow": old["flow"]} if "flow" in old else given
            given = flow[index]
            edits.mark_stand_in(document, self.name, given[self.kind] == self.name and stand_in)
            if place:
                edits.move(document, given[self.kind], place)
        elif self.kind == "screen":
            edits.insert(document, given, place)
        else:
            edits.wrap(document, given, [name for name in self.protocol.placed if name in (members or ())])
        edits.name_blanks(document)
        self.anchor = given[self.kind]
        self.places = [self.anchor, *(to for _, to in moves)]
        self._carry_renames(document)
        edits.mark_stand_in(document, self.anchor, stand_in)
        for question, to in moves:
            screens.move_question(document, given, question, to)
        self.path = edits.path_of(document, given) or ("nowhere",)

    def _carry_renames(self, document: Document) -> None:
        questions = self.form.at(("questions",))
        entries = questions.entries if isinstance(questions, Entries) else []
        parts = [part for entry in entries for part in (entry, *entry.kept("rows"))]
        present = {part.given["name"] for part in parts}
        names = {part.origin: part.given["name"] for part in parts if part.origin and part.origin not in present}
        names |= renames.stored_beside(self.protocol, names)
        if self.name and self.name != self.anchor:
            renames.rename_node(document, self.protocol, self.name, self.anchor)
            names |= {self.name: self.anchor} if self.kind == "loop" else {}
        renames.rename(document, names)
        stored = self.protocol.screens[self.name].questions if entries and self.name else []
        point_labels = {each.name: each.point_labels for each in stored}
        for entry in entries:
            options.follow_point_labels(document, entry.given, point_labels.get(entry.origin, {}))
            kept = [(each.origin.partition("|"), each.given) for each in entry.kept("options")]
            before = [((value or edits.as_value(label), label), option) for (value, _, label), option in kept]
            options.follow_wording(document, entry.given, before)

    def shows(self, protocol: Protocol, focus: str) -> tuple[str, str, str]:
        within = protocol.within.get(self.anchor, ())
        return "screen", next((name for name in protocol.screens if name in within), "consent"), ""


class RowSubject(Subject):
    """A row of materials, such as an event or a case, by its number from 1 or its name. Any other is new."""

    def __init__(self, protocol: Protocol, table: str, which: int | str) -> None:
        if table not in protocol.materials:
            raise Http404("The design has no such table.")
        self.table, self.rows = table, protocol.materials[table]
        names = materials.row_names(as_document(protocol), table)
        known: list[Any] = names if isinstance(which, str) else list(range(1, len(names) + 1))
        self.index = known.index(which) if which in known else len(names)
        self.name, self.places = names[self.index] if which in known else "", ["materials"]
        self.path = ("materials", table, self.index)
        self.title = f"Row {self.index + 1} of {table}" if self.index < len(self.rows) else f"New row of {table}"
        self.form = Section(members=[self._cell(column) for column in columns_of(self.rows)])

    def _cell(self, column: str) -> Input:
        cells = [row[column] for row in self.rows if row.get(column) is not None]
        cell = Input(key=column, label=column.replace("_", " ").capitalize())
        if cells and not any(isinstance(value_of(each), str) for each in cells):
            cell.parse = values.cell_number
        elif any(len(as_text(each)) > 150 for each in cells):
            cell.widget, cell.show = "text", values.unwrapped
            cell.parse = values.as_written(self.rows[self.index : self.index + 1])
        return cell

    def load(self) -> None:
        self.form.load(self.rows[self.index] if self.index < len(self.rows) else {})

    def apply(self, document: Document, given: Document) -> None:
        old = self.rows[self.index] if self.index < len(self.rows) else dict.fromkeys(columns_of(self.rows))
        # A cell that wasn't touched keeps its type.
        changed = {key: given.get(key) for key in old | given if as_text(given.get(key)) != as_text(old.get(key))}
        materials.put_row(document, self.table, self.index, old | changed)

    def shows(self, protocol: Protocol, focus: str) -> tuple[str, str, str]:
        loop = next((name for name, each in protocol.loops.items() if each.over == self.table), "")
        inside = [name for name in protocol.screens if name in protocol.within.get(loop, ())]
        item = as_text(protocol.materials[self.table][self.index].get(loop))
        return "screen", _mentioning(protocol, inside, [f"{loop}.{focus}" if focus else loop]), item

"""A Qualtrics question as one or more of the protocol's questions."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from experiments.protocol.flow import MAX_QUESTIONS
from experiments.protocol.questions.base import suffixed

from .conditions import condition_of
from .embedded_data import MAX_SCORES
from .entries import Entry, as_scale, entries, reads_as_rating, shuffling, values_of
from .items import quoted
from .locators import checked
from .logic import Among, Condition, all_of, formula_of, literal
from .losses import note_question_losses
from .markup import plain
from .names import slug
from .scope import Answer, Asked, Scope, Unsupported
from .survey_file import Json, as_figure, as_map, as_string, at, entries_of, is_on, response_rule
from .texts import note_medium, words_of
from .words import Words, changed, joined

SEVERAL = ("MAVR", "MAHR", "MACOL", "MSB")
SINGLE = ("SAVR", "SAHR", "SACOL", "SB", "DL", "NPS")
TYPE_NAMES = {
    "Meta": "Browser details",
    "Captcha": "A captcha",
    "FileUpload": "A file upload",
    "Draw": "A signature",
    "HeatMap": "A heat map",
    "HotSpot": "A hot spot",
    "HL": "A highlight question",
    "DD": "A drill down",
    "PGR": "A pick, group and rank question",
    "SS": "A graphic slider",
}
WIDEST = 1_000_000_000
LONGEST_ANSWER = 10_000
MOST_ROWS, MOST_COLUMNS = 100, 30
NO_WORDS = Words("…")
BLOCK_START = re.compile(r"(?m)^\s*(#|[-|>] |\d+\. |---)|\| markdown")


def passage(text: str, qid: str = "") -> Json:
    return {"type": "passage", "label": text, "qid": qid}


def _split(text: str) -> tuple[str, str, str]:
    """A label is one paragraph, so a longer text gives a passage above it and perhaps a hint below."""
    paragraphs = text.split("\n\n")
    asking = [index for index, each in enumerate(paragraphs) if "?" in each and not BLOCK_START.search(each)]
    index = asking[-1] if asking and not BLOCK_START.search("\n\n".join(paragraphs[asking[-1] :])) else -1
    if BLOCK_START.search(paragraphs[index]):
        return text, "", ""
    return "\n\n".join(paragraphs[:index]), paragraphs[index], "  \n".join(paragraphs[index:][1:])


def _piece(index: int, text: str) -> str:
    return _split(text)[index]


class QuestionBuilder:
    """`parts` are the protocol's questions. The `when` of each, and of its rows and options, is still a Condition."""

    def __init__(self, scope: Scope, qid: str, question: Json, as_number: bool = False) -> None:
        self.scope, self.qid, self.question, self.as_number = scope, qid, question, as_number
        self.settings = as_map(at(question, "Validation", "Settings"))
        self.configuration = as_map(question.get("Configuration"))
        self.selector, self.variant = (as_string(question.get(key)) for key in ("Selector", "SubSelector"))
        self.tag = slug(as_string(question.get("DataExportTag")).strip() or qid)
        if qid in scope.asked:
            self.tag = suffixed(self.tag[:30], f"copy{len(scope.asked[qid]) + 1}")
        self.text = words_of(scope, qid, question, "QuestionText", inline=False)
        self.parts: list[Json] = []
        self.asked = Asked()
        self.columns: dict[str, Asked] = {}
        """Those of a side-by-side question, by their own QIDs."""

    def build(self) -> None:
        """Raises Unsupported."""
        builders: dict[str, Callable[[], None]] = {
            "DB": self._passage,
            "MC": self._choice,
            "TE": self._text_entry,
            "Matrix": self._matrix,
            "Slider": self._sliders,
            "RO": self._ranking,
            "CS": self._amounts,
            "SBS": self._side_by_side,
        }
        if (kind := as_string(self.question.get("QuestionType"))) not in builders:
            raise Unsupported(TYPE_NAMES.get(kind) or f"A question of the type {quoted(kind)}")
        builders[kind]()

    def _entries(self, key: str = "Choices") -> list[Entry]:
        found = entries(self.scope, self.qid, self.question, key)
        self.asked.offered |= {f"{key}/{each.id}": each.when for each in found}
        return found

    def _shuffling(self, key: str = "Choices", can_shuffle: bool = True, can_fix: bool = False) -> Any:
        return shuffling(self.scope, self.qid, self.question, key, can_shuffle, can_fix)

    def _name(self, wanted: str, boxes: int = 0) -> str:
        beside = ["other", *(f"other_{number}" for number in range(2, boxes + 1))] if boxes else []
        return self.scope.names.new(wanted, beside + ["declined"] * is_on(self.configuration.get("NotApplicable")), "n")

    def _add(self, kind: str, name: str, label: str, key: str = "", **keys: Any) -> None:
        qid = f"{self.qid}_{key}" if key else self.qid
        optional = response_rule(self.settings) != "ON"
        self.parts.append({"type": kind, "name": name, "label": label or NO_WORDS, "optional": optional, "qid": qid})
        self.parts[-1] |= keys

    def _ask(self, kind: str, name: str, key: str = "", **keys: Any) -> None:
        """The one question that bears the whole text."""
        lead, label, hint = (changed(self.text, partial(_piece, index)) for index in range(3))
        if lead:
            self.parts.append(passage(lead))
        self._add(kind, name, label, key, **keys | {"hint": joined("  \n", [hint, keys.get("hint", "")])})

    def _introduce(self) -> None:
        """For a question that becomes several."""
        if self.text:
            self.parts.append(passage(self.text))

    def _passage(self) -> None:
        if self.selector in ("GRB", "FLB") or self.question.get("Graphics"):
            note_medium(self.scope, self.qid, as_string(self.question.get("Graphics")))
            self.text = joined("\n\n", [self.text, "[Picture]" if self.selector == "GRB" else "[File]"])
        if self.text:
            self.parts.append(passage(self.text, self.qid))
        else:
            happened = "A question had no words to show, so it was left out."
            self.scope.items.add_shared(self.qid, "empty", happened, "Add a screen if it served as a pause.")

    def _remember(self, options: list[Entry], question: Json, key: str = "") -> None:
        """What an import needs to read the choices."""
        origin, qid = self.scope.origin, f"{self.qid}_{key}" if key else self.qid
        origin["choices"][qid] = {each.id: each.text[:2000] for each in options}
        names = {id_: plain(as_string(name)) for id_, name in as_map(question.get("VariableNaming")).items()}
        recodes = {each.id: each.code for each in options if each.code != each.id}
        names = {each.id: names[each.id] for each in options if names.get(each.id, each.text) != each.text}
        for table, differing in (("recodes", recodes), ("choice_names", names)):
            if differing:
                origin[table][qid] = differing

    def _options(self, options: list[Entry], several: bool, fixed: Any = None) -> list[Json]:
        values = values_of(options)
        return [
            {
                "value": values[each.id],
                "label": each.label or Words(str(position)),
                "other": each.has_box,
                "exclusive": several and is_on(each.settings.get("ExclusiveAnswer")),
                "keep_place": each.id in (fixed or ()),
                "when": each.when,
            }
            for position, each in enumerate(options, start=1)
        ]

    def _scale(self, options: list[Entry]) -> Json | None:
        if scale := as_scale(options):
            scale["labels"] = {point: changed(label, _unmarked) for point, label in scale["labels"].items()}
        return scale

    def _chosen(self, key: str, name: str, options: list[Entry], several: bool, is_scale: bool) -> None:
        values = values_of(options)
        stored = {id_: int(value) for id_, value in values.items()} if is_scale else values
        self.asked.answers[key] = Answer(name, "several" if several else "one", stored)
        for number, each in enumerate((each for each in options if each.has_box), start=1):
            box = suffixed(name, "other" if number == 1 else f"other_{number}")
            self.asked.answers["_".join(filter(None, [key, each.id, "TEXT"]))] = Answer(box, "text")
        if any(values[each.id] != each.code for each in options):
            self._score_codes(name, options, several)

    def _score_codes(self, name: str, options: list[Entry], several: bool) -> None:
        """Several choices share a code, as the wrong answers of a quiz do."""
        scores, by_code = self.scope.document["scores"], dict[Any, list[str]]()
        for each in options:
            by_code.setdefault(as_figure(each.code), []).append(each.id)
        tests = (f"{literal(code)} if {formula_of(Among(name, tuple(ids)))} else " for code, ids in by_code.items())
        try:
            if (
                several
                or None in by_code
                or len(scores) >= MAX_SCORES
                or suffixed(name, "code") in self.scope.names.taken
            ):
                raise Unsupported
            formula, score = checked("".join(tests) + "none"), self._name(suffixed(name, "code"))
            scores[score] = {"label": f"The code of {name}", "formula": formula, "measure": score}
        except Unsupported:
            happened = "Several of its choices share a code, so each is stored under its own number instead."
            self.scope.items.add(self.qid, "codes", happened, "Add a score that gives the codes, if you need them.")

    def _choice(self) -> None:
        if self.selector not in (*SINGLE, *SEVERAL):
            raise Unsupported(f"A multiple-choice question of the kind {quoted(self.selector)}")
        if not (options := self._entries()):
            self._passage()
            return
        several, fixed = self.selector in SEVERAL, self._shuffling(can_fix=True)
        boxes = [each for each in options if each.has_box]
        name = self._name(self.tag, len(boxes))
        self._remember(options, self.question)
        is_rating = self.selector == "NPS" or (self.selector != "DL" and reads_as_rating(options))
        scale = self._scale(options) if is_rating and not several and fixed is None else None
        self._chosen("", name, options, several, bool(scale))
        if scale:
            self._ask("scale", name, **scale, hint=self._labels("ColumnLabels")[1])
            return
        kind = "multiple_choice" if several else "dropdown" if self.selector == "DL" and len(boxes) < 2 else "choice"
        keys: Json = {"options": self._options(options, several, fixed), "shuffle": fixed is not None}
        keys["other_optional"] = bool(boxes) and not all(is_on(e.settings.get("TextEntryForceResponse")) for e in boxes)
        if any(each.settings.get("TextEntryValidation") for each in boxes):
            happened = "The text box beside a choice now accepts any words."
            self.scope.items.add(self.qid, "box-validation", happened, "Say in the option what you expect.")
        if several and self.settings.get("Type") in ("MinChoices", "ChoiceRange"):
            keys["min_ticks"] = max(1, min(self._figure("MinChoices") or 1, len(options)))
            keys["max_ticks"] = (self._figure("MaxChoices") or None) if self.settings["Type"] == "ChoiceRange" else None
            keys |= {"optional": False} if self._figure("MinChoices") else {}
        self._ask(kind, name, **keys, hint=self._labels("ColumnLabels")[1])

    def _figure(self, key: str) -> Any:
        return as_figure(self.settings.get(key))

    def _labels(self, key: str) -> tuple[list[Words], Words]:
        """The words that stand above a scale, and a hint that lists them."""
        labels = [
            words_of(self.scope, self.qid, self.question, key, n, "Display") for n in entries_of(self.question, key)
        ]
        return labels, joined(" · ", labels)

    def _typed(self, entry: Json | None = None) -> tuple[str, Json]:
        """The type and keys of a box, by the validation of the question or of its own row."""
        kind, own = as_string(self.settings.get("Type")), at(entry, "TextEntryValidation")
        if own and own != "ValidNumber":
            happened = f"The validation of one of its boxes ({quoted(as_string(own))}) isn't applied."
            self.scope.items.add(self.qid, "box-validation", happened, "Say in its text what you expect.")
        is_number = (self.settings.get("ContentType") if kind == "ContentType" else kind) == "ValidNumber"
        if self.as_number and not (is_number or own == "ValidNumber"):
            happened = "Logic compares its answer with a number, so it now accepts only numbers."
            self.scope.items.add(self.qid, "number", happened, "Set the lowest and the highest answer.")
        if is_number or own == "ValidNumber" or self.as_number:
            limits = as_map(self.settings.get("ValidNumber")) if is_number else {}
            low, high = as_figure(limits.get("Min")), as_figure(limits.get("Max"))
            keys = {"min": -WIDEST if low is None else low, "max": WIDEST if high is None else high}
            return "number", keys | {"whole": as_figure(limits.get("NumDecimals")) == 0}
        least = self._figure("MinChars") if kind in ("MinChar", "CharRange") else 0
        most = (self._figure("TotalChars") or self._figure("MaxChars")) if kind in ("TotalChar", "CharRange") else 0
        return "text", {"min_length": int(least or 0), "max_length": min(int(most or LONGEST_ANSWER), LONGEST_ANSWER)}

    def _text_entry(self) -> None:
        if self.selector == "FORM":
            self._boxes([(each, each.id, self._row_name(each, each.id), each.label) for each in self._entries()])
            return
        if self.selector not in ("SL", "ML", "ESTB", "PW"):
            happened = f"It was a text entry of the kind {quoted(self.selector)}, and is now a plain box."
            self.scope.items.add(self.qid, "box", happened, "Say in its text how to write the answer.")
        if self.selector == "PW":
            happened = "It hid what people typed, as for a password. The answer is now visible, and stored as typed."
            self.scope.items.add(self.qid, "password", happened, "Remove the question if it asks for a real password.")
        (kind, keys), name = self._typed(), self._name(self.tag)
        if kind == "text":
            keys["lines"] = {"ML": 4, "ESTB": 8}.get(self.selector, 1)
        self.asked.answers[""] = Answer(name, "text" if kind == "text" else "number")
        keys |= {"optional": False} if keys.get("min_length") else {}
        self._ask(kind, name, **keys)

    def _row_name(self, row: Entry, number: object, column: object = "") -> str:
        own = as_string(at(self.question, "ChoiceDataExportTags", row.id))
        name = slug(own) if own[:1].isalpha() else suffixed(self.tag, slug(f"n {own or number}")[2:22] or "row")
        return suffixed(name, str(column)) if column else name

    def _row(self, row: Entry, name: str, key: str = "", label: str = "") -> Json:
        qid = f"{self.qid}_{key or row.id}"
        return {"name": name, "label": label or row.label or NO_WORDS, "when": row.when, "qid": qid}

    def _boxes(self, boxes: list[tuple[Entry, str, str, Words]], typed: tuple[str, Json] | None = None) -> None:
        """Each box has its row, its key, the name that it wants and its label."""
        if not boxes:
            raise Unsupported("A question without rows")
        kinds = [typed or self._typed(row.settings) for row, *_ in boxes]
        names = [self._name(name) for _, _, name, _ in boxes]
        for (_, key, _, _), name, (kind, _) in zip(boxes, names, kinds, strict=True):
            self.asked.answers[key] = Answer(name, "text" if kind == "text" else "number")
        is_forced = [is_on(row.settings.get("TextEntryForceResponse")) for row, *_ in boxes]
        is_grid = all(kind == "text" and not keys["min_length"] for kind, keys in kinds) and not any(is_forced)
        is_shuffled = self._shuffling(can_shuffle=is_grid and len(boxes) <= 100) is not None
        if is_grid and len(boxes) <= 100:
            rows = [self._row(row, name, key, label) for (row, key, _, label), name in zip(boxes, names, strict=True)]
            self._ask("text_grid", self._name(self.tag), rows=rows, shuffle=is_shuffled)
            return
        self._introduce()
        for (row, key, _, label), name, (kind, keys), forced in zip(boxes, names, kinds, is_forced, strict=True):
            self._add(kind, name, label, key, **keys | ({"optional": False} if forced else {}), when=row.when)

    def _row_boxes(self, rows: list[Entry]) -> None:
        """A row's own text box becomes a question below."""
        for row in (each for each in rows if each.has_box):
            name = self._name(suffixed(self._row_name(row, row.id), "text"))
            self.asked.answers[f"{row.id}_TEXT"] = Answer(name, "text")
            self._add("text", name, row.label, f"{row.id}_TEXT", optional=True, when=row.when)

    def _matrix(self) -> None:
        rows = self._entries()
        if self.selector == "Profile" and not any(
            "Display" in e for e in entries_of(self.question, "Answers").values()
        ):
            self._row_by_row(rows)
        elif not (rows and (points := self._entries("Answers"))):
            raise Unsupported("A matrix without rows or without scale points")
        elif self.selector == "Likert" and (len(points) > MOST_COLUMNS or len(rows) > MOST_ROWS):
            self._row_by_row(rows, points)
        elif self.selector in ("Likert", "Bipolar", "Profile"):
            self._grid(rows, points)
        elif self.selector in ("TE", "CS", "RO"):
            self._cells(rows, points)
        else:
            raise Unsupported(f"A matrix of the kind {quoted(self.selector)}")
        self._row_boxes(rows)

    def _grid(self, rows: list[Entry], points: list[Entry]) -> None:
        several, boxes = self.variant == "MultipleAnswer", sum(each.has_box for each in points)
        if self.variant == "DND" or self.settings.get("Type") in ("MinChoices", "ChoiceRange"):
            happened = "Dragging, or a limit on how many answers people give, wasn't carried over."
            self.scope.items.add(self.qid, "grid", happened, "Check that its text fits a grid of options.")
        self._remember(points, self.question)
        self._shuffling("Answers", can_shuffle=False)
        scale = None if several else self._scale(points)
        made = []
        for position, row in enumerate(rows, start=1):
            name = self._name(self._row_name(row, position), boxes)
            self._chosen(row.id, name, points, several, bool(scale))
            poles = changed(row.label, lambda text: re.sub(r"\s*:\s*", " ↔ ", text, count=1))
            made.append(self._row(row, name, label=poles if self.selector == "Bipolar" else ""))
        keys = scale or {"options": self._options(points, several), "several": several}
        keys |= {"rows": made, "shuffle": self._shuffling() is not None, "hint": self._labels("ColumnLabels")[1]}
        self._ask("matrix" if scale else "choice_grid", self._name(self.tag), **keys)

    def _row_by_row(self, rows: list[Entry], shared: list[Entry] | None = None) -> None:
        """For a matrix that is too large for a grid, or whose rows have answers of their own."""
        self._introduce()
        self._shuffling(can_shuffle=False)
        several = self.variant == "MultipleAnswer"
        for position, row in enumerate(rows, start=1):
            own = self.question | {"Answers": at(self.question, "Answers", row.id), "Language": None}
            options = shared or entries(self.scope, self.qid, own, "Answers")
            name = self._name(self._row_name(row, position), sum(each.has_box for each in options))
            self._remember(options, own, "" if shared else row.id)
            self._chosen(row.id, name, options, several, is_scale=False)
            kind = "multiple_choice" if several else "dropdown" if self.variant == "DL" else "choice"
            self._add(kind, name, row.label, row.id, options=self._options(options, several), when=row.when)

    def _cells(self, rows: list[Entry], columns: list[Entry]) -> None:
        if len(rows) * len(columns) > MAX_QUESTIONS:
            raise Unsupported(f"A matrix with over {MAX_QUESTIONS} boxes")
        boxes = []
        for position, row in enumerate(rows, start=1):
            for number, column in enumerate(columns, start=1):
                cell = Entry(row.id, row.label, "", "", {}, all_of([row.when, column.when]))
                name = self._row_name(row, position, number if len(columns) > 1 else "")
                boxes.append((cell, f"{row.id}_{column.id}", name, joined(": ", [row.label, column.label])))
        if self.selector != "TE":
            happened = "Its cells are now separate numbers, which needn't add up or differ."
            self.scope.items.add(self.qid, "cells", happened, "Make each row or column a ranking or amounts question.")
        self._boxes(boxes, None if self.selector == "TE" else ("number", {"min": 0, "max": WIDEST}))

    def _sliders(self) -> None:
        if not (rows := self._entries()):
            raise Unsupported("A slider question without sliders")
        settings = {key: as_figure(value) for key, value in self.configuration.items()}
        low, high = settings.get("CSSliderMin") or 0, settings.get("CSSliderMax")
        step = 10 ** -min(max(int(settings.get("NumDecimals") or 0), 0), 6)
        if self.selector == "STAR":
            low, high = 0, settings.get("StarCount") or high or 5
            step = 1 if self.configuration.get("StarType", "discrete") == "discrete" else 0.5
            self.scope.items.add(self.qid, "stars", "Its stars are now a slider.", "Check that its text still fits.")
        high = 100 if high is None else high
        if is_on(self.configuration.get("SnapToGrid")) and (lines := settings.get("GridLines")):
            step = (high - low) / lines
        if is_on(self.configuration.get("CustomStart")):
            happened = (
                "A slider's handle started at a set place. Credence's sliders have none, so nothing anchors people."
            )
            self.scope.items.add_shared(self.qid, "slider-start", happened, "Reword any text that mentions the start.")
        labels, all_labels = self._labels("Labels")
        keys: Json = {"min": low, "max": high, "step": step, "whole": not step % 1 and not low % 1}
        keys |= {"left": labels[0], "right": labels[-1]} if len(labels) > 1 else {}
        if is_on(self.configuration.get("NotApplicable")):
            words = plain(as_string(self.configuration.get("NotApplicableText"))) or "Not applicable"
            keys |= {"prefer_not_to_say": True, "prefer_not_label": words}
        hint = all_labels if len(labels) != 2 else ""
        self._shuffling(can_shuffle=len(rows) == 1)
        if len(rows) > 1:
            self.text = joined("\n\n", [self.text, hint])
            self._introduce()
        for row in rows:
            name = self._name(self._row_name(row, row.id) if len(rows) > 1 else self.tag)
            self.asked.answers[row.id] = Answer(name, "number")
            if len(rows) > 1:
                self._add("slider", name, row.label, row.id, **keys, when=row.when)
            else:
                self._ask("slider", name, row.id, **keys, when=row.when, hint=joined("  \n", [row.label, hint]))
        self._row_boxes(rows)

    def _interdependent(self, kind: str, rows: list[Entry], **keys: Any) -> None:
        if any(row.when is not True for row in rows):
            happened = "Some of its rows were shown only to some people. Everyone now gets them all."
            self.scope.items.add(self.qid, "row-logic", happened, "If it matters, make a version for each case.")
        made: list[Json] = [self._row(row, self._name(self._row_name(row, row.id))) | {"when": True} for row in rows]
        self.asked.answers |= {row.id: Answer(each["name"], "number") for row, each in zip(rows, made, strict=True)}
        self._ask(kind, self._name(self.tag), rows=made, shuffle=self._shuffling() is not None, **keys)
        self._row_boxes(rows)

    def _ranking(self) -> None:
        if as_string(self.settings.get("Type")) not in ("", "None"):
            happened = "Its validation isn't applied. People now rank every row."
            self.scope.items.add(self.qid, "validation", happened, "Reword its text if it asks for only some ranks.")
        self._interdependent("ranking", self._entries())

    def _amounts(self) -> None:
        rows, total = self._entries(), self._figure("ChoiceTotal")
        if self.settings.get("Type") == "ChoicesTotal" and total and len(rows) > 1:
            self._interdependent("amounts", rows, total=total, optional=False)
            return
        high = as_figure(self.configuration.get("CSSliderMax")) if self.selector in ("HBAR", "HSLIDER") else None
        boxes = [(each, each.id, self._row_name(each, each.id), each.label) for each in rows]
        self._boxes(boxes, ("number", {"min": 0, "max": high or WIDEST}))
        self._row_boxes(rows)

    def _side_by_side(self) -> None:
        self._introduce()
        for number, column in as_map(self.question.get("AdditionalQuestions")).items():
            shared = {
                key: self.question.get(key) for key in ("Choices", "ChoiceOrder", "DynamicChoices", "Randomization")
            }
            own: Json = as_map(column) | shared | {"DataExportTag": suffixed(self.tag, slug(f"n {number}")[2:9] or "n")}
            own |= {"ChoiceDataExportTags": None}
            own["Choices"] = {id_: row | {"TextEntry": None} for id_, row in entries_of(own).items()}
            own["Language"] = {
                code: as_map(at(each, "AdditionalQuestions", number)) | {"Choices": at(each, "Choices")}
                for code, each in as_map(self.question.get("Language")).items()
            }
            if response_rule(self.settings) == "ON":
                own["Validation"] = {"Settings": as_map(at(own, "Validation", "Settings")) | {"ForceResponse": "ON"}}
            note_question_losses(self.scope, self.qid, as_map(column))
            builder = QuestionBuilder(self.scope, f"{self.qid}#{number}", own)
            builder.tag = own["DataExportTag"]
            builder._matrix()
            when: Condition = condition_of(self.scope, own.get("DisplayLogic"), self.qid, "display logic for a column")
            self.parts += [part | {"when": all_of([when, part.get("when", True)])} for part in builder.parts]
            builder.asked.shown = when
            self.columns[builder.qid] = builder.asked
        self._row_boxes(self._entries())


_INLINE = MarkdownIt("commonmark", {"html": False})


def _unmarked(text: str) -> str:
    """The label of a point is plain text."""
    return Markup(_INLINE.renderInline(text)).striptags() if re.search(r"[\\*\[]", text) else text

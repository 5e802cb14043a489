"""What the conversion of every type of question has in common: names, texts and rows."""

import re
from functools import partial
from typing import Any

from experiments.protocol.questions.base import suffixed

from .entries import Entry, entries, shuffling
from .names import slug
from .scope import Asked, Scope
from .survey_file import Json, as_figure, as_map, as_string, at, entries_of, is_on, response_rule
from .texts import note_medium, words_of
from .words import Words, changed, joined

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

    def entries_at(self, key: str = "Choices") -> list[Entry]:
        found = entries(self.scope, self.qid, self.question, key)
        self.asked.offered |= {f"{key}/{each.id}": each.when for each in found}
        return found

    def random_order(self, key: str = "Choices", can_shuffle: bool = True, can_fix: bool = False) -> Any:
        return shuffling(self.scope, self.qid, self.question, key, can_shuffle, can_fix)

    def new_name(self, wanted: str, boxes: int = 0) -> str:
        beside = ["other", *(f"other_{number}" for number in range(2, boxes + 1))] if boxes else []
        return self.scope.names.new(wanted, beside + ["declined"] * is_on(self.configuration.get("NotApplicable")), "n")

    def add(self, kind: str, name: str, label: str, key: str = "", **keys: Any) -> None:
        qid = f"{self.qid}_{key}" if key else self.qid
        optional = response_rule(self.settings) != "ON"
        self.parts.append({"type": kind, "name": name, "label": label or NO_WORDS, "optional": optional, "qid": qid})
        self.parts[-1] |= keys

    def ask(self, kind: str, name: str, key: str = "", **keys: Any) -> None:
        """The one question that bears the whole text."""
        lead, label, hint = (changed(self.text, partial(_piece, index)) for index in range(3))
        if lead:
            self.parts.append(passage(lead))
        self.add(kind, name, label, key, **keys | {"hint": joined("  \n", [hint, keys.get("hint", "")])})

    def introduce(self) -> None:
        """For a question that becomes several."""
        if self.text:
            self.parts.append(passage(self.text))

    def add_passage(self) -> None:
        if self.selector in ("GRB", "FLB") or self.question.get("Graphics"):
            note_medium(self.scope, self.qid, as_string(self.question.get("Graphics")))
            self.text = joined("\n\n", [self.text, "[Picture]" if self.selector == "GRB" else "[File]"])
        if self.text:
            self.parts.append(passage(self.text, self.qid))
        else:
            happened = "A question had no words to show, so it was left out."
            self.scope.items.add_shared(self.qid, "empty", happened, "Add a screen if it served as a pause.")

    def figure(self, key: str) -> Any:
        return as_figure(self.settings.get(key))

    def labels(self, key: str) -> tuple[list[Words], Words]:
        """The words that stand above a scale, and a hint that lists them."""
        labels = [
            words_of(self.scope, self.qid, self.question, key, n, "Display") for n in entries_of(self.question, key)
        ]
        return labels, joined(" · ", labels)

    def row_name(self, row: Entry, number: object, column: object = "") -> str:
        own = as_string(at(self.question, "ChoiceDataExportTags", row.id))
        name = slug(own) if own[:1].isalpha() else suffixed(self.tag, slug(f"n {own or number}")[2:22] or "row")
        return suffixed(name, str(column)) if column else name

    def row(self, row: Entry, name: str, key: str = "", label: str = "") -> Json:
        qid = f"{self.qid}_{key or row.id}"
        return {"name": name, "label": label or row.label or NO_WORDS, "when": row.when, "qid": qid}

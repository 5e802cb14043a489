"""Keeps the value that an option stores true to its wording, so that the data says what was chosen."""

import re

from experiments.protocol.base import NAME
from experiments.protocol.text import PIPE

from . import renames
from .edits import Document, as_value
from .names import as_name

CODE = re.compile(r"[a-z]?-?[\d.]*", re.IGNORECASE)
"""A value such as `3`, `b` or `q1` claims nothing about the wording, and may be there to hide the right answer."""

Before = tuple[str, str]
"""An option's value and wording when the form was opened."""


def follow_wording(document: Document, question: Document, options: list[tuple[Before, Document]]) -> None:
    """Gives each reworded option a new value, and carries that through to the rules that use the old one."""
    if all(before == (option["value"], option.get("label")) for before, option in options):
        return
    name = question["name"]
    # The values have to go on matching something else, such as the levels of `role`.
    is_pinned = bool(renames.matched_with(document, name) or PIPE.search(question.get("correct") or ""))
    values, labels = {}, {}
    for (value, label), option in options:
        was_worded, new_label = value == as_value(label), option.get("label", "")
        if is_pinned and was_worded and option["value"] == as_value(new_label):
            option["value"] = value
        if new_label.split() != label.split():
            labels[label] = new_label
            if option["value"] == value and not (is_pinned or CODE.fullmatch(value) or PIPE.search(new_label)):
                option["value"] = _value_like(value, new_label, question)
        values[value] = option["value"]
    present = {words for option in question.get("options", []) for words in (option["value"], option.get("label"))}
    stored = {option["value"] for option in question.get("options", [])}
    values = {old: new for old, new in values.items() if old not in stored}
    labels = {old: new for old, new in labels.items() if old not in present}
    for part in question.get("rows", [question]):
        renames.revalue(document, part["name"], values)
        renames.revalue(document, f"{part['name']}|label", labels)
        renames.revalue_correct(part, question["options"], labels | values)


def follow_point_labels(document: Document, scale: Document, before: dict[int, str]) -> None:
    """A correct answer or a rule may name a point of a scale by its label."""
    now = scale.get("labels", {})
    labels = {old: now[point] for point, old in before.items() if point in now and old not in now.values()}
    for part in scale.get("rows", [scale]):
        renames.revalue(document, f"{part['name']}|label", labels)
        if part.get("correct") in labels:
            part["correct"] = labels[part["correct"]]


def _value_like(old: str, label: str, question: Document) -> str:
    """`male` beside other values that are names, unless a name would lose some of the wording."""
    name = as_name(label.strip())
    is_faithful = NAME.fullmatch(name) and re.fullmatch(r"[A-Za-z\d\s'’-]+", label)
    shared = sum(as_name(each.get("label", "").strip()) == name for each in question["options"]) > 1
    return name if NAME.fullmatch(old) and is_faithful and not shared else as_value(label)

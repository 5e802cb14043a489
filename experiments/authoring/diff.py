"""What differs between two protocols, part by part and word by word."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from experiments.protocol.base import Figure
from experiments.protocol.documents import KEYED_BY_TEXT
from experiments.protocol.expressions import as_text
from experiments.protocol.schema import Protocol

from .edits import Document, kind_of, name_of, nodes
from .hypotheses import in_words
from .materials import identifiers_of
from .wording import QUESTION_TYPES, SECTIONS, label, locate

Fields = dict[str, str]
Piece = tuple[str, str]
"""`same`, `removed` or `added`, and the words."""
MAX_WORDS = 3_000
"""Comparing takes quadratic time, so longer stretches are shown as replaced whole."""


@dataclass(frozen=True)
class Change:
    place: str
    kind: str
    fields: dict[str, list[Piece]]


def changes(old: Protocol, new: Protocol) -> list[Change]:
    # A part that was added or removed is shown without its defaults; one that changed may have left a default.
    before, after, brief_before, brief_after = (
        dict(_parts(protocol.model_dump(mode="json", exclude_defaults=brief)))
        for brief in (False, True)
        for protocol in (old, new)
    )
    found = []
    for place, fields in after.items():
        if place not in before:
            found.append(Change(place, "added", _compare({}, brief_after.get(place, {}))))
        elif differing := _compare(before[place], fields):
            found.append(Change(place, "changed", differing))
    gone = [place for place in before if place not in after]
    return found + [Change(place, "removed", _compare(brief_before.get(place, {}), {})) for place in gone]


def followed(old: Document, new: Document, own: Collection[str]) -> list[str]:
    """The places whose rules, texts or levels differ, apart from the sections and screens named in `own`."""

    def places(document: Document) -> Iterator[tuple[str, Any]]:
        for node, _, path in nodes(document):
            if name_of(node) not in own:
                yield locate(document, path)[2], {key: each for key, each in node.items() if key != "flow"}
        for section in (each for each in (*SECTIONS, "materials") if each in document and each not in own):
            content = document[section]
            keys = range(len(content)) if isinstance(content, list) else content
            if section in ("consent", "debrief"):
                yield locate(document, (section,))[2], content
            else:
                yield from ((locate(document, (section, key))[2], content[key]) for key in keys)

    before = dict(places(old))
    return [place for place, content in places(new) if before.get(place, content) != content]


def _parts(document: Document) -> Iterator[tuple[str, Fields]]:
    plain = {
        key: value
        for key, value in document.items()
        if key not in (*SECTIONS, "flow", "materials", "media", *KEYED_BY_TEXT)
    }
    yield SECTIONS["about"][0], _fields(plain, "Protocol")
    for section, (title, noun) in SECTIONS.items():
        content = document.get(section)
        if content and not noun:
            yield title, _fields(content)
        elif content:
            entries = content if isinstance(content, dict) else {each["rule"]: each for each in content}
            for name, entry in entries.items():
                entry = in_words(entry) if section == "analyses" else entry
                single = {"Levels" if section == "factors" else "Value": _text(entry)}
                fields = _fields(entry, section[:-1].capitalize()) if isinstance(entry, dict) else single
                yield f"{noun.capitalize()} “{name}”", fields
    for name, medium in document.get("media", {}).items():
        yield (
            f"File “{name}”",
            {"Content": f"{medium['type']}, {medium['bytes']:,} bytes, hash {medium['sha256'][:12]}"},
        )
    yield "Order of the study", {"Order": _text([name_of(node) for node in document["flow"]])}
    for node, _, _ in nodes(document):
        questions = node.get("questions", [])
        inner = {"Order": [name_of(each) for each in node.get("flow", [])], "questions": [q["name"] for q in questions]}
        own = {key: value for key, value in node.items() if key not in ("flow", kind_of(node))}
        yield f"{kind_of(node).capitalize()} “{name_of(node)}”", _fields(own | inner)
        for question in questions:
            yield (
                f"Question “{question['name']}”",
                _fields(question | {"name": None, "type": QUESTION_TYPES[question["type"]]}),
            )
    if document.get("phrases"):
        yield "Credence's phrases", document["phrases"]
    for code, wording in document.get("translations", {}).items():
        yield f"Translation “{code}”", wording
    for table, rows in document.get("materials", {}).items():
        key = next(iter(identifiers_of(document, table)), None)
        names = [as_text(row[key] if key else number) for number, row in enumerate(rows, 1)]
        yield f"Table “{table}”", {"Rows": _text(names)}
        for name, row in zip(names, rows, strict=True):
            yield f"Row “{name}” of {table}", {column: _cell(cell) for column, cell in row.items() if column != key}


def _cell(cell: Any) -> str:
    return as_text(Figure(**cell) if isinstance(cell, dict) else cell)


def _fields(part: Document, model: str = "") -> Fields:
    return {label(key, model): _text(value) for key, value in part.items()}


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        shown = {key: each for key, each in value.items() if each is not None}
        words = shown.pop("label", None)
        if shown.get("value") == words:
            shown.pop("value", None)
        details = "; ".join(f"{key}: {_text(each)}" for key, each in shown.items())
        return f"{words} ({details})" if words and details else words or details
    if isinstance(value, list):
        return ("\n" if any(isinstance(each, dict) for each in value) else ", ").join(map(_text, value))
    return as_text(value)


def _compare(old: Fields, new: Fields) -> dict[str, list[Piece]]:
    pairs = {name: (old.get(name, ""), new.get(name, "")) for name in new | old}
    return {name: words_changed(*pair) for name, pair in pairs.items() if pair[0] != pair[1]}


def words_changed(old: str, new: str) -> list[Piece]:
    before, after = (re.findall(r"\w+(?:[.'’]\w+)*\s*|\W\s*", text) for text in (old, new))
    # A single line break reads as a space, so rewrapping a paragraph changes no word.
    was_read, is_read = ([word if "\n\n" in word else word.strip() for word in words] for words in (before, after))
    matcher = SequenceMatcher(None, was_read, is_read) if max(len(before), len(after)) <= MAX_WORDS else None
    if matcher is None or matcher.ratio() < 0.4:  # Marking the few shared words would only chop both texts up.
        return [(kind, text) for kind, text in (("removed", old), ("added", new)) if text]
    pieces = []
    for tag, i, j, k, m in matcher.get_opcodes():
        was, now = "".join(before[i:j]), "".join(after[k:m])
        if tag == "equal":
            pieces.append(
                ("same", now if j - i <= 30 else f"{''.join(after[k : k + 12])}… {''.join(after[m - 12 : m])}")
            )
        else:
            pieces += [(kind, text) for kind, text in (("removed", was), ("added", now)) if text]
    return pieces

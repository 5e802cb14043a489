"""Edits to a protocol's document, as `loader.as_document` gives it. Each works in place; validate afterwards."""

import re
from collections.abc import Iterator
from typing import Any

from experiments.errors import CredenceError
from experiments.protocol.consistency import absent
from experiments.protocol.errors import Path, ProtocolError
from experiments.protocol.limits import leaves
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.text import described

from .names import Namer

Document = dict[str, Any]
NODE_KINDS = ("screen", "group", "loop")


def kind_of(node: Document) -> str:
    return next(kind for kind in NODE_KINDS if kind in node)


def name_of(node: Document) -> str:
    return node[kind_of(node)]


def nodes(block: Document, path: Path = ()) -> Iterator[tuple[Document, Document, Path]]:
    """Every screen, group and loop in the order written, with what holds it and its path."""
    for index, node in enumerate(block.get("flow", [])):
        yield node, block, (*path, "flow", index)
        yield from nodes(node, (*path, "flow", index))


def find(document: Document, name: str) -> tuple[Document, list[Document], int]:
    """The node, the flow that it stands in, and its position there."""
    for node, block, path in nodes(document):
        if name_of(node) == name:
            return node, block["flow"], int(path[-1])
    raise CredenceError(f"The study has no screen {name}. It may have been renamed or removed.")


def path_of(document: Document, node: Document) -> Path:
    return next((path for each, _, path in nodes(document) if each is node), ())


def insert(document: Document, node: Document, place: str) -> None:
    """`place` is `after:NAME`, `start:BLOCK`, `start:` for the study's start, or empty for its end."""
    how, _, name = place.partition(":")
    if how == "after":
        _, flow, index = find(document, name)
        flow.insert(index + 1, node)
    elif how == "start":
        (find(document, name)[0] if name else document).setdefault("flow", []).insert(0, node)
    else:
        document["flow"].append(node)


def move(document: Document, name: str, place: str) -> None:
    node, flow, index = find(document, name)
    del flow[index]
    insert(document, node, place)
    _tidy(document)


def shift(document: Document, name: str, by: int) -> None:
    """Swaps a node with its neighbour."""
    _, flow, index = find(document, name)
    if 0 <= index + by < len(flow):
        flow[index], flow[index + by] = flow[index + by], flow[index]


def remove(document: Document, name: str) -> None:
    _, flow, index = find(document, name)
    del flow[index]
    _tidy(document)
    if not document["flow"]:
        raise CredenceError("A study needs at least one screen. Add another before you remove this one.")


def wrap(document: Document, block: Document, names: list[str]) -> None:
    """Gathers these nodes into a new group or loop, which takes the place of the first."""
    if not names:
        raise CredenceError("Tick at least one screen for it to contain.")
    members = [find(document, name)[0] for name in names]
    block["flow"] = []
    insert(document, block, f"after:{names[0]}")
    for member in members:
        if not any(node is member for node, _, _ in nodes(block)):  # It may have come along inside another.
            flow = next(holder["flow"] for node, holder, _ in nodes(document) if node is member)
            block["flow"].append(flow.pop(flow.index(member)))
    _tidy(document)


def unwrap(document: Document, name: str) -> None:
    """Removes a group or loop but keeps its screens."""
    node, flow, index = find(document, name)
    flow[index : index + 1] = node.get("flow", [node])


def mark_stand_in(document: Document, name: str, is_stand_in: bool) -> None:
    marked = document.setdefault("stand_ins", [])
    if is_stand_in and name not in marked:
        marked.append(name)
    elif name in marked and not is_stand_in:
        marked.remove(name)


def require_levels_unused(document: Document, old_factors: dict[str, list[Any]]) -> None:
    """A condition on a level that is gone would never hold, and so, say, quietly stop counterbalancing."""
    for factor, levels in document.get("factors", {}).items():
        for level in (each for each in old_factors.get(factor, []) if each not in levels):
            used = re.compile(rf"\b{factor}\s*(==|!=|in|not in)\s*(\[[^]]*)?\W?\b{level}\b")
            for text, path in texts(document):
                if used.search(text):
                    raise ProtocolError([absent(path, level, f"there is no level `{level}`")])


def texts(document: Document) -> Iterator[tuple[str, Path]]:
    return ((value, path) for path, value in leaves(document) if isinstance(value, str))


def name_blanks(document: Document) -> None:
    """Names whatever was left unnamed after its wording. A name stays when the wording changes later."""
    namer = Namer(document)
    for node, _, _ in nodes(document):
        questions = node.get("questions", [])
        for question in questions:
            question["name"] = question.get("name") or namer.name(question.get("label", ""), "question")
            for row in question.get("rows", []):
                row["name"] = row.get("name") or namer.name(row.get("label", ""), question["name"])
            for option in question.get("options", []):
                option.setdefault("value", as_value(option.get("label", "")))
        if not node[kind := kind_of(node)]:
            # Screens and questions have separate names, so a screen may share that of its question.
            shared = len(questions) == 1 and questions[0]["name"]
            free = shared and not node.get("title") and all(name_of(each) != shared for each, _, _ in nodes(document))
            node[kind] = shared if free else namer.name(node.get("title", ""), kind)
    for exclusion in document.get("exclusions", []):
        exclusion["rule"] = exclusion.get("rule") or namer.name(exclusion.get("reason", ""), "rule")


def blank_worded_values(screen: Document) -> None:
    """A value that is only its option's wording follows it, or people who chose 18-29 would be stored as 18-24."""
    for question in screen.get("questions", []):
        for option in question.get("options", []):
            if option["value"] == as_value(option["label"]):
                del option["value"]


def as_value(label: str) -> str:
    return " ".join(described(label).replace(LIST_SEPARATOR, " ").split())[:500]


def _tidy(document: Document) -> None:
    """Drops groups and loops that hold nothing, and the stand-in marks of screens that are gone."""
    for node, block, _ in reversed(list(nodes(document))):
        if node.get("flow") == []:
            block["flow"].remove(node)
    names = {"consent", "debrief", *(name_of(node) for node, _, _ in nodes(document))}
    document["stand_ins"] = [name for name in document.get("stand_ins", []) if name in names]

"""Copying a screen, and moving a question between screens, along with the rules that depend on their answers."""

from copy import deepcopy

from experiments.errors import CredenceError
from experiments.protocol.questions.base import suffixed
from experiments.protocol.schema import Protocol

from . import edits, renames
from .edits import Document
from .names import Namer

CONTENT = ("questions", "title", "text", "stimulus", "promises", "reveals")


def duplicate(document: Document, protocol: Protocol, name: str) -> str:
    """The copy supplies no measure: otherwise the analysis might take its answer for the original's."""
    node, flow, index = edits.find(document, name)
    if edits.kind_of(node) != "screen":
        raise CredenceError("Only a screen can be duplicated.")
    copy, namer, names = deepcopy(node), Namer(document), {}
    copy["screen"] = namer.like(name)
    for question in copy.get("questions", []):
        for part in (question, *question.get("rows", [])):
            old = part["name"]
            part["name"] = names[old] = namer.like(old)
            part.pop("measure", None)
    names |= renames.stored_beside(protocol, names) | renames.of_screen(protocol, name, copy["screen"])
    # Its follow-up questions and early exits are about its own answers. Its texts come before those.
    conditions = [each for each in (*copy.get("questions", []), *copy.get("end_if", [])) if each.get("when")]
    for each in conditions:
        each["when"] = renames.renamed(each["when"], names)
    flow.insert(index + 1, copy)
    edits.mark_stand_in(document, copy["screen"], name in document.get("stand_ins", []))
    return copy["screen"]


def move_question(document: Document, screen: Document, question: Document, to: str) -> None:
    """An early exit goes too, unless it can still be tested where it is. A screen that is left empty is removed."""
    target, order = edits.find(document, to)[0], [edits.name_of(node) for node, _, _ in edits.nodes(document)]
    screen["questions"] = [each for each in screen["questions"] if each is not question]
    target.setdefault("questions", []).append(question)
    is_empty, is_later = not any(map(screen.get, CONTENT)), order.index(to) > order.index(screen["screen"])
    answers = _answers_to(question)
    for way_out in list(screen.get("end_if", [])):
        if is_empty or (is_later and answers & renames.names_in(document, way_out["when"])):
            screen["end_if"].remove(way_out)
            target.setdefault("end_if", []).append(way_out)
    if is_empty:
        edits.remove(document, screen["screen"])


def _answers_to(question: Document) -> set[str]:
    names = [part["name"] for part in (question, *question.get("rows", []))]
    return {*names, *(suffixed(name, suffix) for name in names for suffix in ("declined", "other"))}

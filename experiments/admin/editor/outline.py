"""The whole study on one page, and the changes that need no form."""

import re
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from experiments.admin.frame import study_page
from experiments.authoring import edits, hypotheses, lot_r, screens
from experiments.authoring.edits import Document
from experiments.authoring.wording import QUESTION_TYPES, SECTIONS, gist, heading
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.protocol.flow import Group, Loop, Node, Screen
from experiments.protocol.loader import as_document
from experiments.protocol.schema import Protocol

from .desk import Desk

DONE = {"remove": "Removed from the draft.", "unwrap": "Ungrouped. Its screens are kept.", "copy": "Duplicated."}


@study_page()
def outline(request: HttpRequest, study: Study) -> HttpResponse:
    desk = Desk(request, study)
    if request.method == "POST":
        verb, _, name = request.POST.get("do", "").partition(":")
        if desk.edit(lambda document: _change(document, desk.protocol, verb, name)):
            if verb in DONE:
                messages.success(request, DONE[verb])
            return desk.to_outline("" if verb in ("remove", "unwrap") else name)
        faults, desk = desk.faults, Desk(request, study)  # The outline as it now is, to try again from.
        desk.faults, desk.revision = faults, desk.draft.revision
    protocol = desk.protocol
    stand_in = lot_r.stand_in(as_document(protocol))
    return desk.render(
        "outline",
        title="Design",
        protocol=protocol,
        flow=[_entry(desk, node) for node in protocol.flow],
        sections=_sections(protocol),
        types=QUESTION_TYPES,
        lot_r_screen=stand_in and stand_in[0]["screen"],
        ends=[gist(page.title) if page else "" for page in (protocol.consent, protocol.debrief)],
    )


def _change(document: Document, protocol: Protocol, verb: str, name: str) -> None:
    match verb:
        case "up" | "down":
            edits.shift(document, name, 1 if verb == "down" else -1)
        case "copy":
            screens.duplicate(document, protocol, name)
        case "remove":
            edits.remove(document, name)
        case "unwrap":
            edits.unwrap(document, name)
        case _:
            raise CredenceError("Choose a change from the outline.")


def _entry(desk: Desk, node: Node) -> dict[str, Any]:
    protocol, kind = desk.protocol, type(node).__name__.lower()
    notes = [f"Only if {_in_words(node.when)}"] if node.when else []
    entry = {"node": node, "name": node.name, "kind": kind, "url": desk.url(kind, node.name), "notes": notes}
    if isinstance(node, Screen):
        notes += [f"{node.check.kind.capitalize()} check"] if node.check else []
        notes += ["Timed"] if node.timing else []
        notes += ["Promises a bonus"] if node.promises else []
        notes += ["May end the study"] if node.end_if or (node.check and node.check.ending) else []
        types = [QUESTION_TYPES[question.type] for question in node.questions]
        about = f"{len(types)} questions" if len(types) > 2 else ", ".join(types) or "Text"
        return entry | {"title": heading(node), "about": about, "stand_in": node.name in protocol.stand_ins}
    notes += ["Random order"] if node.shuffle else []
    notes += [f"{node.sample} of its parts for each person"] if isinstance(node, Group) and node.sample else []
    notes += [f"Reversed if {_in_words(node.reverse_if)}"] if node.reverse_if else []
    title = node.name.replace("_", " ").capitalize()
    if isinstance(node, Loop):
        rows = len(protocol.materials[node.over])
        notes += [f"Rows where {_in_words(node.where)}"] if node.where else []
        title = f"For each {node.name} ({f'{node.sample} of {rows}' if node.sample and node.sample < rows else rows})"
        if node.same_items_as:
            title = f"Again for {f'{node.sample} of the' if node.sample else 'each'} {node.same_items_as} ({node.name})"
    return entry | {"title": title, "flow": [_entry(desk, each) for each in node.flow]}


def _in_words(condition: str) -> str:
    return gist(re.sub(r"[\"'{}]", "", condition.replace("==", "is").replace("!=", "is not").replace("*", "×")))


def _sections(protocol: Protocol) -> list[dict[str, str]]:
    pay = f"{protocol.reward:.2f} {protocol.currency}" if protocol.reward is not None else "no pay set"
    summaries = {
        "about": [f"{protocol.minutes} minutes", pay, protocol.contact or "no contact details"],
        "factors": [f"{name}: {', '.join(map(str, levels))}" for name, levels in protocol.factors.items()],
        "incentives": [
            f"{name}: {'up to ' if each.formulas else ''}{each.amount:.2f} {protocol.currency}"
            for name, each in protocol.incentives.items()
        ],
        "draws": [draw.label or name for name, draw in protocol.draws.items()],
        "scores": [score.label or name for name, score in protocol.scores.items()],
        "analyses": hypotheses.summary(protocol),
        "exclusions": [each.reason or each.rule for each in protocol.exclusions],
        "variables": list(protocol.variables),
    }
    return [{"name": name, "title": SECTIONS[name][0], "about": " · ".join(each)} for name, each in summaries.items()]

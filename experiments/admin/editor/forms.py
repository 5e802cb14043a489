"""A form beside its preview. Buttons that add or move entries only redraw the form; Save stores all of it."""

import json
from hashlib import sha256
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from experiments.admin.frame import study_page
from experiments.authoring.edits import Document
from experiments.authoring.previews import ending_preview, screen_preview
from experiments.authoring.refusals import explain
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.participation.previews import with_made_up_waves
from experiments.protocol.errors import Problem
from experiments.protocol.loader import as_document, validate

from .checklist import items_at
from .controls import Entries, Input
from .desk import Desk, Fault
from .hypotheses import HypothesesSubject
from .subjects import NodeSubject, RowSubject, SectionSubject, Subject

MARKED = "Correct what is marked below."
GONE = "What you are editing has been removed or renamed. Saving again adds it as new."
LAST_SAVE = "last_design_save"


@study_page()
def section(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    desk = Desk(request, study)
    protocol = with_made_up_waves(study, desk.protocol, seed=0)
    subject = HypothesesSubject(protocol) if name == "analyses" else SectionSubject(protocol, name)
    return FormPage(desk, subject).respond()


@study_page()
def node(request: HttpRequest, study: Study, kind: str, name: str = "") -> HttpResponse:
    desk, wanted = Desk(request, study), request.GET
    if name in ("consent", "debrief"):
        return redirect(desk.url("section", name))
    subject = NodeSubject(
        with_made_up_waves(study, desk.protocol, seed=0), kind, name, wanted.get("type", ""), wanted.get("place", "")
    )
    if name and not subject.name and request.method != "POST":
        messages.error(request, f"The study has no {kind} {name}. It may have been renamed or removed.")
        return desk.to_outline()
    return FormPage(desk, subject).respond()


@study_page()
def row(request: HttpRequest, study: Study, name: str, number: int) -> HttpResponse:
    desk = Desk(request, study)
    # By what the row was called, once the form is open: a colleague's removal shifts the numbers.
    subject = RowSubject(desk.protocol, name, desk.seen["name"] if desk.seen else number)
    return FormPage(desk, subject, back=desk.url("materials", name)).respond()


class FormPage:
    def __init__(self, desk: Desk, subject: Subject, back: str = "") -> None:
        self.desk, self.subject, self.form, self.back = desk, subject, subject.form, back
        self.sent = desk.request.POST

    def respond(self) -> HttpResponse:
        self.subject.load()
        stored = {"name": self.subject.name, "form": self.form.state()}
        if self.desk.request.method != "POST":
            self.desk.shows(stored)
            return self._page(self.subject.focus)
        self.form.take(self.sent, "")
        verb, _, target = self.sent.get("do", "save").partition(":")
        if verb == "preview":
            html, note = self._preview()
            return JsonResponse({"html": html, "note": note})
        if verb != "save":
            return self._page(self._act(verb, *target.partition(":")[::2]))
        if self._save(stored):
            return redirect(self.back) if self.back else self.desk.to_outline(self.subject.anchor)
        if self.form.has_errors and not self.desk.faults:
            self.desk.faults.append(Fault(MARKED))
        return self._page(next((each.name for each in self.form.walk() if each.error), ""))

    def _save(self, stored: dict[str, Any]) -> bool:
        desk, session = self.desk, self.desk.request.session
        typed = [desk.request.get_full_path(), [each for each in self.sent.lists() if each[0] != "csrfmiddlewaretoken"]]
        digest = sha256(json.dumps(typed).encode()).hexdigest()
        if session.get(LAST_SAVE) == [digest, desk.draft.revision]:  # Merging a second press would add things twice.
            return True
        if desk.seen and desk.seen["name"] == stored["name"]:
            self.form.restore(desk.merged(desk.seen["form"], self.form.state(), stored["form"]))
        elif desk.seen:
            desk.revision = -1
            desk.faults.append(Fault(GONE))
        if desk.edit(self._apply, self._claim):
            session[LAST_SAVE] = [digest, desk.draft.revision + (desk.saved.hash != desk.protocol.hash)]
            desk.report("Saved to the draft.", *self.subject.places)
            return True
        # If the form's errors hid a clash with a colleague, the next save must still report that clash.
        if desk.revision != -1:
            desk.shows(stored)
        return False

    def _apply(self, document: Document, sketch: bool = False) -> None:
        given = self.form.read()
        if self.form.has_errors:
            raise CredenceError(MARKED)
        self.subject.apply(document, self.subject.sketch(given) if sketch else given)

    def _claim(self, problem: Problem) -> bool:
        """Puts a problem at its field, if this form has one for it."""
        base = self.subject.path
        if problem.path[: len(base)] != base:
            return False
        control = self.form.at(problem.path[len(base) :])
        if control is self.form:
            return False
        control.error = control.error or explain(problem)
        return True

    def _act(self, verb: str, name: str, argument: str) -> str:
        """Gives the name of the control that the researcher will want next."""
        target = next((each for each in self.form.walk() if each.name == name), None)
        if not isinstance(target, Entries):
            return name
        entry = target.act(verb, argument)
        list(self.form.walk())
        inputs = [each for each in entry.children if isinstance(each, Input) and each.key != "type"]
        return (inputs[0] if inputs else entry).name

    def _preview(self) -> tuple[str, str]:
        """The participant's page and a note on it. The page is empty if the form can't give one."""
        document = as_document(self.desk.protocol)
        try:
            self._apply(document, sketch=True)
            protocol = validate(document)
        except CredenceError as error:
            faults = self.desk.faults_of(error, document, self._claim)
            own = [f"{each.label}: {each.error}".lstrip(": ") for each in self.form.walk() if each.error]
            return (
                "",
                f"The preview can't update yet. {(own or [each.message for each in faults])[0]}",
            )
        kind, name, item = self.subject.shows(protocol, self.sent.get("_focus", ""))
        cell = self.sent.get("_cell", "")
        protocol = with_made_up_waves(self.desk.study, protocol, cell or next(iter(protocol.cells)), seed=0)
        if kind == "ending":
            return ending_preview(protocol, name, cell), ""
        html, shown = screen_preview(protocol, name, cell, item)
        return html, "" if shown else "This screen's condition doesn't hold here, so it would be skipped."

    def _page(self, focus: str = "") -> HttpResponse:
        errors = [(each, each.error) for each in self.form.walk()]
        html, note = self._preview()
        for control, error in errors:  # Only saving marks fields: a new question is unfinished, not wrong.
            control.error = error
        return self.desk.render(
            "form",
            title=self.subject.title,
            subject=self.subject,
            back=self.back,
            focus=focus,
            preview=html,
            note=note,
            cell=self.sent.get("_cell", ""),
            checklist=items_at(self.desk, self.subject.name),
            unsaved=bool(self.sent),
        )

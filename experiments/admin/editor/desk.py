"""What every page of the editor shares: the draft as the visitor saw it, saving, and saying why that failed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from experiments.admin import form_edits
from experiments.admin.frame import render
from experiments.authoring import revisions
from experiments.authoring.diff import Change, changes, followed
from experiments.authoring.drafts import draft_of, working_protocol
from experiments.authoring.edits import Document
from experiments.authoring.hypotheses import require_directions_kept, require_names_kept
from experiments.authoring.refusals import explain, explain_elsewhere
from experiments.authoring.three_way_merge import merge
from experiments.authoring.wording import locate
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.protocol.base import NAME
from experiments.protocol.errors import Problem, ProtocolError
from experiments.protocol.loader import as_document, validate
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import listed

Claim = Callable[[Problem], bool] | None


@dataclass(frozen=True)
class Fault:
    message: str
    url: str = ""


class Desk:
    """A change is refused if the draft has moved on, unless the page says what it showed (`shows`) and merges."""

    def __init__(self, request: HttpRequest, study: Study) -> None:
        self.request, self.study = request, study
        self.draft = draft_of(study)
        self.protocol = working_protocol(study, self.draft)
        self.revision = self.draft.revision
        if request.method == "POST":
            sent = request.POST.get("revision", "")
            self.revision = int(sent) if sent.isdecimal() and len(sent) < 10 else -1
        self.faults: list[Fault] = []
        self.conflict: list[Change] | None = None
        self.packed = request.POST.get(form_edits.FIELD, "")
        self.seen = form_edits.unpack(self.packed)
        self.saved = self.protocol

    def shows(self, values: Any) -> None:
        """What is stored now of the part that the page edits. It comes back as `seen`."""
        self.packed = form_edits.pack(values)

    def catch_up(self) -> None:
        """Allows a save although the draft has changed meanwhile. Call it only if nobody's work would be lost."""
        self.revision = self.draft.revision

    def merged(self, before: Any, mine: Any, stored: Any) -> Any:
        """If a colleague changed the same thing, the next save is refused and shows what it would have done."""
        result = merge(before, mine, stored)
        self.revision = -1 if result.clashes else self.draft.revision
        return result.value

    def edit(self, change: Callable[[Document], Any], claim: Claim = None) -> bool:
        """Saves the changed document, or notes why not. `claim` takes the problems that the page shows itself."""
        document = as_document(self.protocol)
        try:
            change(document)
            require_names_kept(self.protocol, changed := validate(document))
            require_directions_kept(self.protocol, changed)
            return self.save(changed)
        except CredenceError as error:
            self.faults += self.faults_of(error, document, claim)
            return False

    def faults_of(self, error: CredenceError, document: Document, claim: Claim = None) -> list[Fault]:
        if not isinstance(error, ProtocolError):
            return [Fault(str(error))]
        unclaimed = [problem for problem in error.problems if not (claim and claim(problem))]
        faults: dict[str, Fault] = {}
        for fault in (self._fault(problem, document) for problem in unclaimed):
            faults.setdefault(fault.url or fault.message, fault)  # One for each other page that needs a visit.
        return list(faults.values())

    def _fault(self, problem: Problem, document: Document) -> Fault:
        kind, name, place = locate(document, problem.path)
        url = self.url(kind, name) if kind and NAME.fullmatch(name) else ""
        return Fault(explain(problem)) if url == self.request.path else Fault(explain_elsewhere(problem, place), url)

    def save(self, protocol: Protocol) -> bool:
        """After a conflict the page shows what saving would do, and saving again then does it."""
        try:
            revisions.save(self.study, protocol, self.revision, by=self.request.user)
        except revisions.Conflict as conflict:
            self.study.refresh_from_db(fields=["version"])
            self.draft = draft_of(self.study)
            self.revision = self.draft.revision
            self.conflict = changes(working_protocol(self.study, self.draft), protocol)
            self.faults.append(Fault(str(conflict)))
            return False
        self.saved = protocol
        return True

    def report(self, done: str, *own: str) -> None:
        """Names what followed the change outside `own`: the sections, tables or screens that the page edits."""
        places = followed(as_document(self.protocol), as_document(self.saved), own)
        also = f" To match, Credence also changed {listed(places, 8, 200)}." if places else ""
        messages.success(self.request, done + also)

    @property
    def has_changes(self) -> bool:
        return self.protocol.hash != self.study.protocol.hash

    def url(self, page: str, *arguments: Any) -> str:
        return reverse(f"panel:design_{page}", args=[self.study.slug, *arguments])

    def to_outline(self, anchor: str = "") -> HttpResponse:
        return redirect(reverse("panel:design", args=[self.study.slug]) + (anchor and f"#at-{anchor}"))

    def render(self, template: str, *, title: str, **context: Any) -> HttpResponse:
        status = 409 if self.conflict is not None else 200
        return render(self.request, f"admin/editor/{template}.html", title=title, status=status, desk=self, **context)

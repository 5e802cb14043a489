"""The pre-launch check, and opening a study once it has been read."""

from collections.abc import Sequence

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from experiments.authoring import revisions
from experiments.authoring.refusals import Notice, notices
from experiments.authoring.wording import SECTIONS, locate
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.participation import groups
from experiments.protocol.loader import as_document
from experiments.protocol.prelaunch.findings import CheckResult, Finding
from experiments.studies import lifecycle

from .editions import Edition, choose_edition
from .editor.subjects import ABOUT
from .frame import access_of, render, study_page
from .overview import MOVED


@study_page()
def check(request: HttpRequest, study: Study) -> HttpResponse:
    edition = choose_edition(request, study)
    report = lifecycle.check(edition.protocol, study)
    if request.method == "POST":
        done = "Published. New participants get the changes." if study.state == Study.State.OPEN else MOVED["open"]
        _launch(request, edition, report)
        messages.success(request, done)
        return redirect("panel:overview", study.slug)
    can_launch = edition.number is None or edition.protocol.hash == study.protocol.hash
    return render(
        request,
        "admin/studies/check.html",
        title="Check",
        edition=edition,
        report=report,
        ungrouped=groups.suggested(study, Study.objects.visible_to(request.user)),
        errors=_with_editors(edition, report.errors),
        warnings=_with_editors(edition, report.warnings),
        can_open=can_launch and "open" in access_of(request).moves,
        can_publish=edition.number is None and study.state == Study.State.OPEN and access_of(request).can_edit,
    )


def _with_editors(edition: Edition, findings: Sequence[Finding]) -> list[tuple[Notice, str]]:
    """Each finding with the address of the form that puts it right."""
    document, slug = as_document(edition.protocol), edition.study.slug

    def editor(finding: Finding) -> str:
        kind, name, _ = locate(document, finding.path)
        key = finding.path[0] if finding.path else ""
        if not kind and key in (*ABOUT, *SECTIONS):
            kind, name = "section", "about" if key in ABOUT else str(key)
        return reverse(f"panel:design_{kind}", args=[slug, name]) if kind else reverse("panel:design", args=[slug])

    return list(zip(notices(document, findings), map(editor, findings), strict=True))


@transaction.atomic
def _launch(request: HttpRequest, edition: Edition, report: CheckResult) -> None:
    study, checked = edition.study.lock(), edition.protocol.hash
    if request.POST.get("hash") != checked or (edition.number and checked != study.protocol.hash):
        raise CredenceError("The design changed after you opened this page. Read the check again.")
    if report.errors:
        raise CredenceError("Correct the errors first.")
    if report.warnings:
        if not request.POST.get("acknowledge"):
            raise CredenceError("Tick the box to confirm that you have read the warnings.")
        study.audit("check.acknowledged", request.user, hash=checked, warnings=list(map(str, report.warnings)))
    if edition.number is None:
        revisions.publish(study, edition.revision, by=request.user)
    if study.state != Study.State.OPEN:
        lifecycle.move(study, "open", by=request.user)

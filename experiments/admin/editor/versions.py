"""Publishing the draft, and the versions published so far."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from experiments.admin.frame import attachment, paged, study_page
from experiments.authoring import revisions
from experiments.authoring.diff import changes
from experiments.authoring.refusals import notices
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.protocol.loader import as_document, as_yaml
from experiments.studies import lifecycle

from .desk import Desk


@study_page()
def publish(request: HttpRequest, study: Study) -> HttpResponse:
    desk = Desk(request, study)
    if request.method == "POST":
        try:
            version = revisions.publish(study, desk.revision, by=request.user)
        except CredenceError as error:
            desk.faults = desk.faults_of(error, as_document(desk.protocol))
            desk.revision = desk.draft.revision  # Publishing must refer to the changes that this page is about to show.
        else:
            then = "Open the study when you are ready." if study.state == Study.State.DRAFT else "Newcomers now get it."
            messages.success(request, f"{version} is published. {then}")
            return redirect("panel:overview", study.slug)
    report = lifecycle.check(desk.protocol, study) if desk.has_changes else None
    is_launched, new_warnings = study.state != Study.State.DRAFT, []
    if report and is_launched:  # The others were acknowledged when the study opened.
        known = {str(each) for each in lifecycle.check(study.protocol, study).warnings}
        new_warnings = [each for each in report.warnings if str(each) not in known]
    return desk.render(
        "publish",
        title="Review and publish",
        changes=changes(study.protocol, desk.protocol),
        report=report,
        blocked=bool(report and report.errors) and is_launched,
        errors=notices(as_document(desk.protocol), report.errors) if report else [],
        new_warnings=notices(as_document(desk.protocol), new_warnings),
        new_endings=[name for name in desk.protocol.endings if name not in study.protocol.endings and is_launched],
        has_data=study.participants.real().exists(),
    )


@study_page()
@require_POST
def revert(request: HttpRequest, study: Study) -> HttpResponse:
    desk = Desk(request, study)
    if "discard" in request.POST:
        revisions.discard(study, desk.revision, by=request.user)
        messages.success(request, "The draft is discarded.")
    else:
        revisions.undo(study, desk.revision, by=request.user)
        messages.success(request, "The last change is undone.")
    return desk.to_outline()


@study_page()
def history(request: HttpRequest, study: Study) -> HttpResponse:
    versions = study.versions.select_related("published_by").defer("content").order_by("-number")
    return Desk(request, study).render("history", title="Versions", page=paged(request, versions))


@study_page()
def version(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    desk, versions = Desk(request, study), {each.number: each for each in study.versions.defer("content")}
    if number not in versions:
        raise Http404("The study has no such version.")
    shown = versions[number]
    if request.method == "POST" and desk.save(shown.protocol):
        messages.success(request, f"The draft is now the same as version {number}.")
        return desk.to_outline()
    if "download" in request.GET:
        return attachment(as_yaml(shown.protocol), f"{study.slug}-version-{number}.yaml")
    asked = request.GET.get("since", "")
    since = next((each for each in versions.values() if str(each.number) == asked), versions.get(number - 1))
    return desk.render(
        "version",
        title=str(shown),
        version=shown,
        since=since,
        others=sorted(versions.keys() - {number}),
        changes=changes(since.protocol, shown.protocol) if since else [],
    )

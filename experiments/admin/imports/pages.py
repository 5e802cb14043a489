from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from experiments import jobs
from experiments.admin.frame import Role, View, attachment, refusal, render, study_page
from experiments.datasets import import_jobs
from experiments.datasets.importing import read_map
from experiments.errors import CredenceError
from experiments.imports import uploads
from experiments.imports.column_map import ColumnMap
from experiments.imports.outcomes import failure, outcome_of, state_of
from experiments.imports.suggestions import Suggester
from experiments.models import Job, Study, Upload
from experiments.spreadsheets import MAX_BYTES

from .forms import ColumnsForm, FileForm, LayoutForm
from .values_form import ValuesForm


@study_page(Role.EDITOR)
def start(request: HttpRequest, study: Study) -> HttpResponse:
    form, problems = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm(), []
    if form.is_valid():
        file, map_file = form.cleaned_data["file"], form.cleaned_data["map"]
        try:
            given = read_map(map_file.read(MAX_BYTES), map_file.name) if map_file else None
            upload = uploads.hold(study, file.read(MAX_BYTES + 1), file.name, given, by=request.user)
        except CredenceError as error:
            problems = failure(error)["problems"]
        else:
            import_jobs.start(import_jobs.READ, upload)
            is_matched = given or study.protocol.qualtrics  # A survey file settles every column and code.
            return redirect("panel:import_preview" if is_matched else "panel:import_columns", study.slug, upload.pk)
    return _first_step(request, study, form, problems)


def _first_step(request: HttpRequest, study: Study, form: FileForm, problems: list[str]) -> HttpResponse:
    return _step(
        request,
        "file",
        uploads.waiting(study, request.user).first(),
        form=form,
        problems=problems,
        imports=study.imports.select_related("by").order_by("-number"),
        undoing=[job for job in jobs.jobs_of(study, import_jobs.UNDO)[:1] if job.state != Job.State.DONE],
    )


def upload_page(view: Callable[[HttpRequest, Upload], HttpResponse]) -> View:
    @study_page(Role.EDITOR)
    @wraps(view)
    def page(request: HttpRequest, study: Study, key: int) -> HttpResponse:
        if not (upload := uploads.waiting(study, request.user).filter(pk=key).first()):
            why = "It was imported, replaced or discarded, or it expired. To go on, upload the file again."
            return refusal(request, 404, "This upload is no longer here", why)
        return view(request, upload)

    return page


def step_page(view: Callable[[HttpRequest, Upload], HttpResponse]) -> View:
    """A step that needs the file to have been read, and no job to be working on it."""

    @upload_page
    @wraps(view)
    def page(request: HttpRequest, upload: Upload) -> HttpResponse:
        if job := jobs.jobs_of(upload.study).filter(pk=upload.job_id or 0).first():
            if job.is_finished:
                upload.refresh_from_db(fields=["outcome", "outline", "column_map", "dropped"])
                uploads.update(upload, job_id=None)
            if job.state != Job.State.DONE:
                return _step(request, "progress", upload, job=job)
        outcome = outcome_of(upload)
        if result := outcome.get("result"):
            uploads.discard(upload)
            people = f"{result['people']:,} {'person' if result['people'] == 1 else 'people'}"
            messages.success(request, f"Imported {people} from {upload.filename}.")
            return redirect("panel:participants", upload.study.slug)
        if upload.outline:
            return view(request, upload)
        if "problems" in outcome:
            uploads.discard(upload)
            return _first_step(request, upload.study, FileForm(), outcome["problems"])
        return _after(import_jobs.READ, request, upload)

    return page


def _step(request: HttpRequest, name: str, upload: Upload | None, **context: Any) -> HttpResponse:
    return render(request, f"admin/importing/{name}.html", title="Import", step=name, upload=upload, **context)


def _after(kind: jobs.Kind, request: HttpRequest, upload: Upload, **arguments: Any) -> HttpResponse:
    import_jobs.start(kind, upload, **arguments)
    if request.method == "POST" or not (address := request.resolver_match):
        return redirect(request.path)
    page: HttpResponse = address.func(request, **address.kwargs)  # Now with the job's progress, or its outcome.
    return page


def _go_on(upload: Upload, column_map: ColumnMap, step: str, **changes: Any) -> HttpResponse:
    uploads.update(upload, column_map=column_map.model_dump_json(), outcome="", **changes)
    return redirect(f"panel:import_{step}", upload.study.slug, upload.pk)


@step_page
def columns(request: HttpRequest, upload: Upload) -> HttpResponse:
    outline, column_map, sent = (
        uploads.OUTLINE.validate_json(upload.outline),
        uploads.map_of(upload),
        request.POST.get("part"),
    )
    layout = LayoutForm(request.POST if sent == "layout" else None, outline, column_map)
    if layout.is_valid():
        return _go_on(upload, layout.result(), "columns", outline="")
    form = ColumnsForm(
        request.POST if sent == "columns" else None, Suggester(outline, upload.study.protocol), column_map
    )
    if form.is_valid():
        return _go_on(upload, form.result(), "values")
    problems = outcome_of(upload).get("problems")
    return _step(request, "columns", upload, form=form, layout=layout, outline=outline, problems=problems)


@step_page
def values(request: HttpRequest, upload: Upload) -> HttpResponse:
    suggester = Suggester(uploads.OUTLINE.validate_json(upload.outline), upload.study.protocol)
    # Fields are numbered, so a form made for other columns would set the wrong values.
    is_current = request.POST.get("seen") == (seen := state_of(upload))
    form = ValuesForm(request.POST if is_current else None, suggester, uploads.map_of(upload))
    if form.is_valid():
        return _go_on(upload, form.result(), "preview")
    return _step(request, "values", upload, form=form, seen=seen, outdated=request.method == "POST" and not is_current)


@step_page
def preview(request: HttpRequest, upload: Upload) -> HttpResponse:
    outcome, seen = outcome_of(upload), state_of(upload)
    # What is confirmed must be what was shown, though another tab may have changed the map or the protocol.
    if request.POST.get("seen") == seen:
        return _after(import_jobs.CONFIRM, request, upload, seen=seen)
    if request.method == "POST" or outcome.get("outdated"):
        messages.warning(request, "The matches or the study have changed since that preview, so nobody was stored.")
    if request.method == "POST" or outcome.get("state") != seen:
        return _after(import_jobs.PREVIEW, request, upload)
    return _step(request, "preview", upload, plan=outcome.get("preview"), problems=outcome.get("problems"), seen=seen)


@upload_page
def download_map(request: HttpRequest, upload: Upload) -> HttpResponse:
    return attachment(uploads.map_of(upload).as_yaml(), f"{upload.study.slug}.map.yaml")


@upload_page
@require_POST
def discard(request: HttpRequest, upload: Upload) -> HttpResponse:
    uploads.discard(upload)
    messages.success(request, f"{upload.filename} is deleted from the server.")
    return redirect("panel:import", upload.study.slug)


@study_page(Role.EDITOR)
def undo(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    if not (entry := study.imports.filter(number=number).first()):
        raise Http404("The study has no such import.")
    if entry.undone_at:
        messages.info(request, f"Import {number} was already undone.")
    elif request.method != "POST":
        return _step(request, "undo", None, entry=entry)
    elif not import_jobs.start_undo(entry, by=request.user):
        messages.success(request, f"Import {number} is undone. You can import the file again.")
    return redirect("panel:import", study.slug)


patterns = [
    path("data/import/", start, name="import"),
    path("data/import/<int:key>/columns/", columns, name="import_columns"),
    path("data/import/<int:key>/values/", values, name="import_values"),
    path("data/import/<int:key>/preview/", preview, name="import_preview"),
    path("data/import/<int:key>/map/", download_map, name="import_map"),
    path("data/import/<int:key>/discard/", discard, name="import_discard"),
    path("data/import/undo/<int:number>/", undo, name="import_undo"),
]

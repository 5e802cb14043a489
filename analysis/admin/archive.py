"""Making, downloading and restoring archives."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import slugify

from analysis.archive import store
from analysis.census import Census
from analysis.core.pooling import Choice, PoolingUndecided, Scope
from analysis.preregistration.settings import settings_of
from experiments.admin.frame import choose_data, render, staff_page, study_page
from experiments.errors import CredenceError
from experiments.jobs import jobs_of
from experiments.models import Job, Study

# A restore holds one of the web worker's threads. Larger archives go through the command.
MAX_UPLOAD_BYTES, MAX_PEOPLE = 100 * 10**6, 2_500


@study_page()
def archive(request: HttpRequest, study: Study) -> HttpResponse:
    data = choose_data(request, study)
    choices: list[Choice] = []
    notes: list[str] = []
    try:
        scope = settings_of(study).choose_scope(data.name if data.is_test else None, None, None)
        census = Census.take(study, scope)
        census.check()
        choices = [Choice("Everyone included", scope, len(census.included))]
    except PoolingUndecided as ask:
        choices, notes = ask.choices, [*ask.differences, ask.warning]
    except CredenceError as why:
        notes = [str(why)]
    if request.method == "POST":
        if not (chosen := [each.scope for each in choices if each.scope.query == request.POST.get("scope")]):
            raise CredenceError("Choose whom to analyse." if choices else " ".join(notes))
        store.start(study, chosen[0], free_text="free_text" in request.POST, by=request.user)
        return redirect(reverse("analysis:archive", args=[study.slug]) + data.query)
    jobs = [
        job
        for job in jobs_of(study, store.MAKING)[:20]
        if Scope.parse(**job.arguments["scope"]).simulated == data.is_test
    ]
    return render(
        request,
        "analysis/archive.html",
        title="Archive",
        data=data,
        choices=choices,
        notes=notes,
        jobs=[job for job in jobs if not job.is_finished] or [job for job in jobs[:1] if job.state != Job.State.DONE],
        archives=[
            (each, store.is_stale(each))
            for each in store.kept(study)
            if choices and Scope(each.data).simulated == data.is_test
        ],
    )


@study_page()
def download(request: HttpRequest, study: Study, id: int) -> HttpResponseBase:
    return store.download(study, id)


class RestoreForm(forms.Form):
    archive = forms.FileField(
        help_text="The .zip file that Credence made.", error_messages={"required": "Choose the archive."}
    )
    slug = forms.CharField(
        label="Link name", max_length=50, required=False, help_text="Leave it empty to keep the one that the study had."
    )


@staff_page
def restore(request: HttpRequest) -> HttpResponse:
    form = RestoreForm(request.POST, request.FILES) if request.method == "POST" else RestoreForm()
    if form.is_valid():
        from analysis.archive import restoration  # It loads pandas.

        upload, slug = form.cleaned_data["archive"], slugify(form.cleaned_data["slug"])
        try:
            if upload.size > MAX_UPLOAD_BYTES:
                raise CredenceError(
                    f"The file is over {MAX_UPLOAD_BYTES // 10**6} MB. Use `credence restore` on the server."
                )
            study = restoration.restore(upload, slug=slug, by=request.user, most_people=MAX_PEOPLE)
        except CredenceError as error:
            form.add_error(None, str(error).replace("The slug", "The link name"))
        else:
            messages.success(request, "The study is restored, and closed.")
            simulated = study.participants.filter(kind="simulated").exists()
            return redirect(reverse("panel:overview", args=[study.slug]) + ("?data=simulated" if simulated else ""))
    return render(request, "analysis/restore.html", title="Restore an archive", form=form)

"""The Preregistration tab."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from analysis.core.family import family_of
from analysis.preregistration import documents
from analysis.preregistration.deviations import deviations
from experiments.admin.form_edits import merge_edits, one_save_at_a_time
from experiments.admin.frame import Role, access_of, render, study_page
from experiments.errors import CredenceError
from experiments.models import Preregistration, Study
from experiments.privacy import blinding


@study_page()
@one_save_at_a_time
def preregistration(request: HttpRequest, study: Study) -> HttpResponse:
    prereg = documents.preregistration_of(study)
    if request.method == "POST":
        prereg.require_unlocked()
    context: dict[str, Any] = {"prereg": prereg}
    if prereg.hash:
        context |= {
            "record": documents.record_of(prereg),
            "deviations": deviations(prereg),
            "is_blind": blinding.is_blind(study),
            "file_name": documents.file_name(prereg),
        }
        return render(request, "preregistration/locked.html", title="Preregistration", **context)
    form = _form(request, study)
    if form.is_valid():
        documents.save_draft(study, form.cleaned_data)
        if "review" in request.POST:
            return redirect("analysis:lock", study.slug)
        messages.success(request, "Draft saved. You can keep changing it until you lock it.")
        return redirect(request.path)
    context |= {"form": form, "record": documents.record_of(prereg)}
    return render(request, "preregistration/draft.html", title="Preregistration", **context)


def _form(request: HttpRequest, study: Study) -> documents.PreregistrationForm:
    """`?target=` carries a sample size over from a power analysis."""
    sent = request.POST if request.method == "POST" else None
    form = documents.PreregistrationForm(sent, instance=documents.preregistration_of(study))
    if not family_of(study.protocol).has_sensitivity:
        form.fields["sensitivity"].widget = form.fields["sensitivity"].hidden_widget()
        form.initial["sensitivity"] = False
    for field in form.fields.values():
        field.disabled = not access_of(request).can_edit
    merge_edits(form)
    if "target" in request.GET and not form.is_bound:
        form["target"].initial = request.GET["target"]
    return form


@study_page(post_role=Role.OWNER)
def lock(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        if request.POST.get("confirm") != "on":
            raise CredenceError("Tick the box to confirm. Nothing was locked.")
        documents.lock(study, by=request.user, seen=request.POST.get("seen", ""))
        messages.success(request, "Locked. Now download the file and upload it to a registry such as OSF.")
    if Preregistration.locked_for(study):
        return redirect("analysis:preregistration", study.slug)
    record = documents.record_of(prereg := documents.preregistration_of(study))
    return render(
        request,
        "preregistration/lock.html",
        title="Lock the preregistration",
        prereg=prereg,
        record=record,
        seen=documents.fingerprint(record),
        missing=documents.missing(prereg),
    )


@study_page()
@require_POST
def unblind(request: HttpRequest, study: Study) -> HttpResponse:
    blinding.unblind(study, request.POST.get("reason", ""), by=request.user)
    messages.success(request, "Unblinded. The whole team can now see answers and results.")
    return redirect("analysis:preregistration", study.slug)


@study_page()
def document(request: HttpRequest, study: Study) -> HttpResponse:
    return documents.download(documents.preregistration_of(study))

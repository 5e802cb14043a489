"""The pages that delete: one person, all recruiter IDs, test data, or the study."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from experiments.errors import CredenceError
from experiments.models import Participant, Response, Study
from experiments.recruiting.listings import listing_of
from experiments.studies import deletion

from .frame import Role, choose_data, render, study_page


class PersonForm(forms.Form):
    person = forms.CharField(
        label="Recruiter ID or pseudonym",
        max_length=200,
        help_text="For someone imported, the ID that they were imported under: from Qualtrics, the response ID.",
        error_messages={"required": "Enter the person's ID."},
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )


@study_page(Role.OWNER)
@sensitive_post_parameters()
def page(request: HttpRequest, study: Study) -> HttpResponse:
    """A POST looks someone up. The confirmation then goes by pseudonym, so the ID travels only once."""
    form = PersonForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            runs = deletion.find_person(study, form.cleaned_data["person"]).with_status()
        except CredenceError as error:
            form.add_error(None, str(error))
        else:
            return _ask_to_erase(request, study, runs)
    return render(
        request,
        "admin/studies/privacy.html",
        title="Privacy",
        form=form,
        ids=study.identities.count() + study.submissions.filter(identity=None).count(),
        has_token=bool(listing_of(study).sealed_token),
        reasons=deletion.unfinished_business(study),
    )


def _ask_to_erase(request: HttpRequest, study: Study, runs: QuerySet[Participant]) -> HttpResponse:
    return render(
        request,
        "admin/studies/erase.html",
        title="Erase a person",
        runs=runs,
        has_id=study.identities.filter(participant__in=runs).exists(),
        is_owed=deletion.unsettled_bonuses(study).filter(participant__in=runs, owed_at__isnull=False).exists(),
        awaits_review=deletion.awaiting_review(study).filter(participant__in=runs).exists(),
        may_await_review=deletion.perhaps_unreviewed(runs).exists(),
    )


@study_page(Role.OWNER)
@require_POST
def erase(request: HttpRequest, study: Study) -> HttpResponse:
    pseudonyms: list[str] = request.POST.getlist("pseudonym")
    if not (runs := study.participants.real().filter(pseudonym__in=pseudonyms)):
        raise CredenceError("Nobody was erased. Look the person up again.")
    messages.success(request, deletion.erase_person(study, runs, keep_id="keep_id" in request.POST, by=request.user))
    return redirect("panel:privacy", study.slug)


@study_page(Role.OWNER)
@require_POST
def remove_ids(request: HttpRequest, study: Study) -> HttpResponse:
    if "paid" not in request.POST:
        raise CredenceError("Nothing was removed. Tick the box to confirm that everyone has been paid.")
    token = " The Prolific token is deleted here too." if listing_of(study).sealed_token else ""
    count = deletion.remove_recruiter_ids(study, by=request.user)
    if any(wave.identities.exists() for wave in study.other_waves()):
        messages.warning(request, "Another wave still holds IDs for the same pseudonyms. Remove them there too.")
    messages.success(request, f"Recruiter IDs removed: {count:,}. The answers are kept, under pseudonyms.{token}")
    return redirect("panel:privacy", study.slug)


@study_page()
@require_POST
def clear(request: HttpRequest, study: Study) -> HttpResponse:
    kind = request.POST.get("kind", "")
    count = deletion.clear_test_data(study, kind, by=request.user)
    messages.success(request, f"Cleared {kind} people: {count:,}. Real data is untouched.")
    return redirect("panel:delete", study.slug)


@study_page(Role.EDITOR, post_role=Role.OWNER)
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        deletion.delete_study(study, request.POST.get("slug", ""), by=request.user)
        messages.success(request, f"“{study}” is deleted.")
        return redirect("panel:studies")
    real = study.participants.real()
    return render(
        request,
        "admin/studies/delete.html",
        title="Delete",
        counts=choose_data(request, study).counts,
        screens=Response.objects.filter(participant__in=real).count(),
        reasons=deletion.obstacles_to_deleting(study),
    )

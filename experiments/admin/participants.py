"""Finding people among a study's participants."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters

from experiments.errors import CredenceError
from experiments.models import Flag, Study
from experiments.models.participants import STATUSES, ParticipantQuerySet
from experiments.recruiting import RECRUITERS
from experiments.studies import deletion
from experiments.templatetags.panel import words

from .frame import Role, choose_data, paged, render, study_page
from .privacy import PersonForm


class Filters(forms.Form):
    q = forms.CharField(label="Pseudonym", required=False, max_length=100, widget=forms.SearchInput)
    status = forms.ChoiceField(required=False, choices=[("", "Any"), *((each, words(each)) for each in STATUSES)])
    sample = forms.ChoiceField(
        required=False, choices=[("", "Everyone"), ("included", "Included"), ("excluded", "Excluded")]
    )
    flag = forms.ChoiceField(required=False)
    flagged = forms.BooleanField(label="Flagged only", required=False)

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        names = Flag.objects.filter(participant__study=study).values_list("name", flat=True).distinct().order_by("name")
        choices = [("", "Any or none"), *((name, words(name)) for name in names)]
        self.fields["flag"] = forms.ChoiceField(required=False, choices=choices)

    def apply(self, people: ParticipantQuerySet) -> ParticipantQuerySet:
        if not self.is_valid():
            return people.none()
        given = self.cleaned_data
        if given["q"]:
            people = people.filter(pseudonym__icontains=given["q"])
        if given["status"]:
            people = people.filter(status=given["status"])  # type: ignore[misc]
        if given["sample"]:
            people = people.usable() if given["sample"] == "included" else people.filter(excluded=True)
        if given["flag"]:
            people = people.filter(flags__name=given["flag"])
        if given["flagged"]:
            people = people.filter(Exists(Flag.objects.filter(participant=OuterRef("pk"))))
        return people


@sensitive_post_parameters()
@study_page(post_role=Role.OWNER)
def participants(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return _find(request, study)
    data, filters = choose_data(request, study), Filters(request.GET, study)
    people = filters.apply(data.participants.with_status())
    rows = people.defer("values", "orders", "factors", "token").order_by("-started_at", "-pk")
    return render(
        request,
        "admin/studies/participants.html",
        title="Participants",
        data=data,
        filters=filters,
        recruiter=RECRUITERS[study.recruiter],
        page=paged(request, rows.prefetch_related("flags", "bonuses")),
    )


def _find(request: HttpRequest, study: Study) -> HttpResponse:
    """By POST, which keeps the ID out of addresses and logs. It ties a name to answers, so it is audited."""
    form = PersonForm(request.POST)
    if not form.is_valid():
        raise CredenceError("Enter the person's ID.")
    *earlier, person = deletion.find_person(study, form.cleaned_data["person"])
    study.audit("participant.looked_up", request.user, participant=person.pseudonym)
    if earlier:
        others = ", ".join(each.pseudonym for each in earlier)
        messages.info(request, f"This is the latest record with that ID. The others: {others}.")
    return redirect("panel:participant", study.slug, person.pseudonym)

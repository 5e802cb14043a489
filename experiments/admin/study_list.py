"""The researcher's studies, and starting a new one."""

import secrets
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import slugify

from experiments.authoring import new_protocols
from experiments.authoring.drafts import working_protocol
from experiments.authoring.surveys import Survey
from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.models import Participant, Study
from experiments.models.media import with_contents
from experiments.protocol.loader import built_in, built_in_names
from experiments.protocol.schema import Protocol
from experiments.studies import checklists, lifecycle
from experiments.whose_data import REAL

from .frame import paged, render, staff_page


@staff_page
def my_studies(request: HttpRequest) -> HttpResponse:
    page = paged(request, Study.objects.visible_to(request.user).order_by("-created_at", "-pk"))
    people = Participant.objects.filter(study__in=[study.pk for study in page])
    included = dict(people.included().values_list("study").annotate(Count("pk")))
    real = Q(kind__in=REAL)
    totals = people.values("study").annotate(
        started=Count("pk", filter=real),
        latest=Max("started_at", filter=real),
        simulated=Count("pk", filter=Q(kind=Participant.Kind.SIMULATED)),
    )
    by_study = {each["study"]: each for each in totals}
    rows = [{**by_study.get(study.pk, {}), "study": study, "included": included.get(study.pk, 0)} for study in page]
    return render(request, "admin/studies/list.html", title="Studies", page=page, rows=rows)


class NewStudyForm(forms.Form):
    name = forms.CharField(
        max_length=200,
        help_text="For your team. Participants see the protocol's title.",
        error_messages={"required": "Give the study a name."},
    )
    slug = forms.SlugField(
        label="Link name (optional)",
        max_length=50,
        required=False,
        help_text="Participants see it in the link, so keep your hypothesis out of it. It can't be changed later.",
        error_messages={"invalid": "Use only letters, digits, - and _."},
    )
    source = forms.CharField(
        label="Study to copy",
        required=False,
        widget=forms.Select,
        help_text="Its design is copied, and none of its data.",
    )

    def __init__(self, request: HttpRequest) -> None:
        self.protocols = {name: built_in(name) for name in built_in_names()}
        self.studies = Study.objects.visible_to(request.user).order_by("-created_at", "-pk")
        self.uploads = request.FILES.getlist("file")
        self.survey_file = request.FILES.get("survey")
        copied = request.GET.get("copy")
        initial = {"protocol": "copy" if copied else next(iter(self.protocols)), "source": copied}
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        self.sources = list(self.studies.values_list("slug", "name"))
        self.fields["source"].widget.choices = self.sources
        self.fields["protocol"] = forms.ChoiceField(
            choices=[(n, n) for n in (*self.protocols, "blank", "copy", "file", "qualtrics")]
        )

    def clean_slug(self) -> str:
        # The default gives nothing away, as one made from the team's name for the study might.
        slug = slugify(self.cleaned_data["slug"]) or f"study-{secrets.token_hex(3)}"
        if Study.objects.filter(slug=slug).exists():
            raise forms.ValidationError(f"The link name {slug} is taken. Choose another.")
        return slug

    def create_study(self, by: Any) -> Study:
        slug, name = self.cleaned_data["slug"], self.cleaned_data["name"]
        if (content := self.survey()) is not None:
            return Survey(content).create_once(slug, name=name, by=by, is_slug_chosen=bool(self.data.get("slug")))
        protocol = self.chosen()
        with transaction.atomic():
            study = lifecycle.create_study(protocol, slug, name=name, by=by)
            if self.cleaned_data["protocol"] == "copy":
                checklists.copy(self.studies.get(slug=self.cleaned_data["source"]), study)
        return study

    def survey(self) -> bytes | None:
        if self.cleaned_data["protocol"] != "qualtrics":
            return new_protocols.survey_among(self.uploads) if self.cleaned_data["protocol"] == "file" else None
        if not self.survey_file:
            raise CredenceError("Choose the survey's .qsf file.")
        return self.survey_file.read(qsf.MAX_BYTES + 1)

    def chosen(self) -> Protocol:
        match self.cleaned_data["protocol"]:
            case "blank":
                return new_protocols.blank()
            case "file":
                files = new_protocols.read_uploads(self.uploads)
                return new_protocols.from_upload(new_protocols.protocol_file(files), files, self.uploads)
            case "copy":
                if source := self.studies.filter(slug=self.cleaned_data["source"]).first():
                    return with_contents(source, working_protocol(source))
                raise CredenceError("Choose one of your studies to copy.")
            case name:
                return self.protocols[name]


@staff_page
def new_study(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request)
    if form.is_valid():
        try:
            study = form.create_study(request.user)
        except CredenceError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The study is yours to change. Nobody can take part until you open it.")
            return redirect("panel:design_checklist" if checklists.open_items(study) else "panel:design", study.slug)
    return render(request, "admin/studies/new.html", title="New study", form=form)

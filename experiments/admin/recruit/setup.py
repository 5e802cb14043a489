"""The link and codes to paste and, with a token, the study on Prolific."""

from decimal import Decimal
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.validators import URLValidator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters

from experiments.admin.form_edits import merge_edits
from experiments.admin.study_settings import code_rows
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.recruiting import RECRUITERS, drafts, listings, projects, tokens, transitions
from experiments.recruiting.client import UNCLEAR
from experiments.templatetags.panel import words

from .common import NO_ACTION, job_to_show, owners_page, show

CONFIRMED = f"{UNCLEAR} Credence checked again, and it did. "


def _count(label: str, **options: Any) -> forms.IntegerField:
    widget = forms.TextInput({"inputmode": "numeric"})
    return forms.IntegerField(label=label, min_value=1, max_value=100_000, widget=widget, **options)


class TokenForm(forms.Form):
    token = forms.CharField(
        label="API token",
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="It is stored encrypted and never shown again. Every owner of this study can spend with it.",
    )
    currency = forms.ChoiceField(
        label="Currency of your Prolific workspace",
        choices=[("", "Choose…"), ("GBP", "Pounds (GBP)"), ("USD", "US dollars (USD)")],
        help_text="See the workspace's balance. Prolific reads every amount in this currency.",
    )
    workspace_id = forms.RegexField(
        r"^[0-9a-f]{24}\Z",
        label="Workspace ID (optional)",
        strip=True,
        required=False,
        help_text="Only if your workspace offers secure external URLs. Links are then signed.",
        error_messages={"invalid": "Enter the 24 letters and digits, or leave it empty."},
    )


class DraftForm(forms.Form):
    project = forms.ChoiceField(
        label="Project on Prolific",
        help_text="Its workspace pays for the study.",
        error_messages={"required": "Choose a project.", "invalid_choice": "That project is gone. Choose another."},
    )
    description = forms.CharField(
        max_length=5000,
        widget=forms.Textarea({"rows": 4}),
        help_text="People read this before they choose to take part, so give nothing away.",
    )
    places = _count("Places")

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial={"places": study.places})
        known = [(each["id"], projects.label(each)) for each in listings.listing_of(study).projects]
        project = cast(forms.ChoiceField, self.fields["project"])
        project.required = len(known) > 1
        project.choices = known if len(known) == 1 else [("", "Choose…"), *known]
        if any(ending.action == "screen_out" for ending in study.protocol.endings.values()):
            self.fields["screen_out_pay"] = forms.DecimalField(
                label=f"Pay when screened out, in {study.protocol.currency}",
                min_value=Decimal("0.01"),
                max_digits=8,
                decimal_places=2,
                widget=forms.TextInput({"inputmode": "decimal"}),
            )
            self.fields["slots"] = _count("Most people to screen out", help_text="Prolific then pauses the study.")


class PlacesForm(forms.Form):
    total = _count("Raise places to", help_text="Places on Prolific can't be lowered again.")


class ReturnsForm(forms.Form):
    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial=dict(study.codes.values_list("ending", "return_url")), prefix="to")
        self.endings = study.protocol.endings
        for name in self.endings:
            self.fields[name] = forms.CharField(
                label=words(name), required=False, max_length=500, validators=[URLValidator(["https", "http"])]
            )

    def clean(self) -> None:
        completion = self.cleaned_data.get("completed")
        for name, ending in self.endings.items():
            if completion and ending.action != "review" and self.cleaned_data.get(name) == completion:
                self.add_error(name, "This would count them as complete. Give another address, or leave it empty.")


@sensitive_post_parameters("token")
@owners_page
def setup(request: HttpRequest, study: Study) -> HttpResponse:
    action = request.POST.get("action", "")
    sent = {action: request.POST}
    page_forms = {
        "token": TokenForm(sent.get("token")),
        "draft": DraftForm(study, sent.get("draft")),
        "places": PlacesForm(sent.get("places")),
        "returns": merge_edits(ReturnsForm(study, sent.get("returns"))),
    }
    form = page_forms.get(action)
    if request.method == "POST" and (form is None or form.is_valid()):
        try:
            messages.success(request, _act(request, study, action, _given(action, form)))
            return redirect(request.path)
        except CredenceError as error:
            if form is None:
                raise
            form.add_error(None, str(error))
    recruiter, listing = RECRUITERS[study.recruiter], listings.listing_of(study)
    job = job_to_show(study, listings.SYNC)
    # A refusal has just named some of the problems.
    refusals = [*messages.get_messages(request), *(form.non_field_errors() if form else []), job.error if job else ""]
    said = " ".join(map(str, refusals))
    return show(
        request,
        study,
        "setup",
        "Set-up",
        forms=page_forms,
        link=recruiter.entry_link(study, request.build_absolute_uri("/")),
        has_token=study.recruiter == "prolific" and bool(listing.sealed_token),
        code_rows=code_rows(study),
        problems=[problem for problem in _problems(study) if problem not in said],
        moves=transitions.possible(listing),
        rewards=transitions.rewards(listing),
        job=job,
    )


def _given(action: str, form: forms.Form | None) -> dict[str, Any]:
    if form is None:
        return {}
    return {name: form.cleaned_data[name] for name in form.changed_data} if action == "returns" else form.cleaned_data


def _problems(study: Study) -> list[str]:
    listing, found = listings.listing_of(study), []
    if listing.sealed_token:
        try:
            tokens.unseal(listing)
            listings.require_currency(listing, study.protocol.currency)
        except CredenceError as error:
            found.append(str(error))
    if listing.is_connected and listing.status in ("unpublished", *listings.LIVE):
        found += transitions.disagreements(study, listing)
    return found


def _act(request: HttpRequest, study: Study, action: str, given: dict[str, Any]) -> str:
    by = request.user
    match action:
        case "token":
            listings.connect(study, given["token"], given["currency"], given["workspace_id"], by=by)
            return "Prolific accepted the token."
        case "disconnect":
            listings.disconnect(study, by=by)
            return "The token is deleted here. It still works on Prolific until you revoke it there."
        case "draft":
            screen_out = (given["screen_out_pay"], given["slots"]) if "slots" in given else None
            drafts.create(study, given["description"], given["places"], screen_out, given["project"], by=by)
            return "The draft is on Prolific. Choose its prescreeners there, then publish it."
        case "projects":
            with tokens.client_for(listing := listings.listing_of(study), listings.TRIES) as client:
                projects.read(listing, client)
            return f"Projects found on Prolific: {len(listing.projects):,}."
        case "link":
            listings.link(study, request.POST.get("study", ""), by=by)
            return "The study is linked."
        case "places":
            is_clear = transitions.raise_places(study, given["total"], by=by)
            return f"{'' if is_clear else CONFIRMED}Prolific now has {given['total']:,} places."
        case "returns":
            with transaction.atomic():
                for ending, url in given.items():
                    study.codes.filter(ending=ending).update(return_url=url)
                study.audit("study.return_addresses_changed", by)
            return "Return addresses saved."
        case _ if action in transitions.TRANSITIONS:
            is_clear = transitions.transition(study, action, request.POST.get("rewards", ""), by=by)
            status = words(listings.listing_of(study).status).lower()
            return f"{'' if is_clear else CONFIRMED}The study's status on Prolific: {status}."
    raise CredenceError(NO_ACTION)

"""The link and codes to paste and, with a token, the study on Prolific."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import URLValidator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters

from experiments.admin.seen import merge_edits
from experiments.admin.study_settings import code_rows
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.recruiting import RECRUITERS, listings, tokens
from experiments.templatetags.panel import words

from .common import NO_ACTION, job_to_show, owners_page, show

MOVES = {"unpublished": ["publish"], "active": ["pause", "stop"], "paused": ["resume", "stop"]}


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
    description = forms.CharField(
        max_length=5000,
        widget=forms.Textarea({"rows": 4}),
        help_text="People read this before they choose to take part, so give nothing away.",
    )
    places = _count("Places")

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial={"places": study.places})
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
    return show(
        request,
        study,
        "setup",
        "Set-up",
        forms=page_forms,
        link=recruiter.entry_link(study, request.build_absolute_uri("/")),
        has_token=study.recruiter == "prolific" and bool(listing.sealed_token),
        code_rows=code_rows(study),
        problems=_problems(request, study),
        moves=MOVES.get(listing.status, []),
        rewards=listings.rewards(listing),
        job=job_to_show(study, listings.SYNC),
    )


def _given(action: str, form: forms.Form | None) -> dict[str, Any]:
    if form is None:
        return {}
    return {name: form.cleaned_data[name] for name in form.changed_data} if action == "returns" else form.cleaned_data


def _problems(request: HttpRequest, study: Study) -> list[str]:
    listing, found = listings.listing_of(study), []
    if listing.sealed_token:
        try:
            tokens.unseal(listing)
            listings.require_currency(listing, study.protocol.currency)
        except CredenceError as error:
            found.append(str(error))
    if listing.is_connected and listing.status in ("unpublished", "active"):
        found += listings.disagreements(study, listing)
        if study.places and study.participants.included().filter(kind="live").count() >= study.places:
            found.append("Every place here is taken, so whoever Prolific sends is turned away. Add some in Settings.")
    # A refusal to publish has just named some of them.
    said = " ".join(map(str, messages.get_messages(request)))
    return [problem for problem in found if problem not in said]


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
            listings.create_draft(study, given["description"], given["places"], screen_out, by=by)
            return "The draft is on Prolific. Choose its prescreeners there, then publish it."
        case "link":
            listings.link(study, request.POST.get("study", ""), by=by)
            return "The study is linked."
        case "places":
            listings.raise_places(study, given["total"], by=by)
            return f"Prolific now has {given['total']:,} places."
        case "returns":
            with transaction.atomic():
                for ending, url in given.items():
                    study.codes.filter(ending=ending).update(return_url=url)
                study.audit("study.return_addresses_changed", by)
            return "Return addresses saved."
        case _ if action in listings.TRANSITIONS:
            listings.transition(study, action, request.POST.get("rewards", ""), by=by)
            return f"The study's status on Prolific: {words(listings.listing_of(study).status).lower()}."
    raise CredenceError(NO_ACTION)

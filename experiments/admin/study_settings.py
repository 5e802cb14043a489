"""What can change without a new version of the protocol: name, places, time-out and completion codes."""

import math
from copy import copy
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from experiments.errors import CredenceError
from experiments.models import CompletionCode, Study
from experiments.recruiting import RECRUITERS
from experiments.recruiting.listings import codes_of, listing_of
from experiments.studies import lifecycle
from experiments.templatetags.panel import words

from .form_edits import merge_edits, one_save_at_a_time
from .frame import access_of, render, study_page

MAX_PLACES = 1_000_000
MAX_TIMEOUT_MINUTES = 14 * 24 * 60
RECRUITER_CHOICES = [(name, capfirst(each.label)) for name, each in RECRUITERS.items()]


def _count(label: str, most: int) -> forms.IntegerField:
    widget = forms.TextInput({"inputmode": "numeric"})
    remedy = f"Enter a whole number from 1 to {most:,}, in digits alone, or leave it empty."
    errors = dict.fromkeys(["invalid", "min_value", "max_value"], remedy)
    return forms.IntegerField(
        label=label, required=False, min_value=1, max_value=most, widget=widget, error_messages=errors
    )


class SettingsForm(forms.ModelForm):
    recruiter = forms.ChoiceField(label="Recruit through", choices=RECRUITER_CHOICES, required=False)
    places = _count("Places", MAX_PLACES)
    timeout_minutes = _count("Time-out in minutes", MAX_TIMEOUT_MINUTES)

    class Meta:
        model = Study
        fields = ["name", "recruiter", "places", "timeout_minutes"]
        error_messages = {"name": {"required": "Give the study a name."}}

    def __init__(self, study: Study, data: Any) -> None:
        # A copy, so that the page's heading doesn't show a name that was refused.
        super().__init__(data, instance=copy(study))
        if study.participants.filter(kind="live").exists() or listing_of(study).sealed_token:
            self.fields["recruiter"].disabled = True
            self.fields["recruiter"].help_text = "Fixed once someone takes part or you connect Prolific."
        elif study.other_waves():
            self.fields["recruiter"].disabled = True
            self.fields["recruiter"].help_text = "Fixed, since every wave of a study has the same recruiter."
        self.fields["places"].help_text = (
            "How many included people you want. Places of people who drop out or are excluded are offered again. "
            "Leave empty for no limit."
        )
        self.fields["timeout_minutes"].help_text = (
            "After this long, an unfinished person's place is offered to someone else, but they can still finish. "
            f"Leave empty for {math.ceil(study.protocol.timeout_minutes)} minutes, the least that Prolific allows. "
            "If your Prolific account is connected, that is extended while Prolific shows them as active."
        )

    def clean_recruiter(self) -> str:
        return self.cleaned_data["recruiter"] or self.instance.recruiter


class CodesForm(forms.Form):
    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial=codes_of(study), prefix="code")
        code = CompletionCode._meta.get_field("code")
        for name, ending in study.protocol.endings.items():
            self.fields[name] = forms.CharField(
                label=words(name),
                validators=code.validators,
                error_messages={"required": "Enter a code."},
                help_text=f"Participants read: “{ending.title}”",
                widget=forms.TextInput({"spellcheck": "false", "autocomplete": "off"}),
            )


def code_rows(study: Study) -> list[tuple[str, str, str]]:
    """For `admin/parts/codes.html`."""
    endings, actions = study.protocol.endings, RECRUITERS[study.recruiter].actions
    return [(words(name), code, actions[endings[name].action]) for name, code in codes_of(study).items()]


@study_page()
@one_save_at_a_time
def settings(request: HttpRequest, study: Study) -> HttpResponse:
    sent = request.POST.get("form")
    form = merge_edits(SettingsForm(study, request.POST if sent == "settings" else None))
    codes = merge_edits(CodesForm(study, request.POST if sent == "codes" else None))
    if form.is_valid():
        changed = [name for name in form.changed_data if form.cleaned_data[name] != getattr(study, name)]
        form.instance.save(update_fields=changed)
        if changes := {name: form.cleaned_data[name] for name in changed}:
            study.audit("study.settings_changed", request.user, **changes)
        messages.success(request, "Settings saved.")
        return redirect(request.path)
    if codes.is_valid():
        try:
            if codes.changed_data:
                lifecycle.set_codes(
                    study, {name: codes.cleaned_data[name] for name in codes.changed_data}, by=request.user
                )
        except CredenceError as error:
            codes.add_error(None, str(error))
        else:
            messages.success(request, "Completion codes saved. Check that your recruiter has the same ones.")
            return redirect(request.path)
    for field in form.fields.values():
        field.disabled |= not access_of(request).can_edit
    return render(
        request,
        "admin/studies/settings.html",
        title="Settings",
        form=form,
        codes=codes,
        code_rows=code_rows(study),
        recruiter=RECRUITERS[study.recruiter],
    )

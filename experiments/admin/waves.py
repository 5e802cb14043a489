"""Which study this one follows, who has come back, and whom to invite."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.accounts import teams
from experiments.errors import CredenceError
from experiments.exports.earlier_waves import attrition
from experiments.models import Study
from experiments.recruiting import RECRUITERS, allowlists
from experiments.studies import waves
from experiments.whose_data import REAL

from .form_edits import merge_edits
from .frame import Role, render, study_page


class WaveForm(forms.Form):
    follows = forms.ChoiceField(
        label="This study follows",
        required=False,
        help_text="Only people who finished that study, and are included in it, can then take this one.",
        error_messages={"invalid_choice": "Choose one of the studies that you own."},
    )
    delay = forms.CharField(
        label="Delay",
        required=False,
        max_length=40,
        help_text="The least time from finishing that study to starting this one, such as 7 days or 36 hours.",
    )

    def __init__(self, study: Study, user: Any, data: Any) -> None:
        initial = {"follows": study.follows.slug, "delay": study.delay_in_words} if study.follows else {}
        super().__init__(data, initial=initial)
        others = teams.owned_by(user).exclude(pk__in=[each.pk for each in [study, *study.later_waves()]])
        self.studies = {each.slug: each for each in others.order_by("name", "slug")}
        choices = [(slug, f"{each} ({slug})") for slug, each in self.studies.items()]
        self.fields["follows"].choices = [("", "No other study"), *choices]  # type: ignore[attr-defined]

    def clean_delay(self) -> timedelta:
        try:
            return waves.read_delay(self.cleaned_data["delay"])
        except CredenceError as error:
            raise forms.ValidationError(str(error)) from None


@study_page(post_role=Role.OWNER)
def page(request: HttpRequest, study: Study) -> HttpResponse:
    owned = set(teams.owned_by(request.user))
    may_change = {study, *study.earlier_waves(), *study.later_waves()} <= owned
    is_listing = request.method == "POST" and "list" in request.POST
    lines = allowlists.to_paste(study, request.build_absolute_uri("/"), by=request.user) if is_listing else None
    form = merge_edits(
        WaveForm(study, request.user, request.POST if request.method == "POST" and not is_listing else None)
    )
    if form.is_valid() and _save(request, study, form):
        return redirect(request.path)
    visible, recruiter = set(Study.objects.visible_to(request.user)), RECRUITERS[study.recruiter]
    chain = [*study.earlier_waves(), study, *study.later_waves()]
    return render(
        request,
        "admin/studies/waves.html",
        title="Waves",
        form=form if may_change else None,
        chain=[(len(each.earlier_waves()) + 1, each if each in visible else None) for each in chain],
        invited=allowlists.allowlist(study) if study.follows else None,
        attrition=attrition(study, REAL),
        recruiter=recruiter,
        lines=lines and ("," if recruiter.has_ids else "\n").join(lines),
    )


def _save(request: HttpRequest, study: Study, form: WaveForm) -> bool:
    earlier = form.studies.get(form.cleaned_data["follows"])
    try:
        waves.follow(Study.objects.get(pk=study.pk), earlier, form.cleaned_data["delay"], by=request.user)
    except CredenceError as error:
        form.add_error(None, str(error))
        return False
    messages.success(request, f"This study follows “{earlier}”." if earlier else "This study follows no other.")
    return True

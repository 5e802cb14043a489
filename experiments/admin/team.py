"""A study's Team page."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from experiments.accounts import teams
from experiments.authoring.three_way_merge import merge
from experiments.errors import CredenceError
from experiments.models import Study

from .form_edits import one_save_at_a_time
from .frame import Role, render, study_page
from .reloads import is_reload

RIGHTS = {
    Role.VIEWER: "Sees the study and its results, and downloads data under pseudonyms.",
    Role.EDITOR: "Also edits, previews, opens and closes it, and excludes people.",
    Role.OWNER: "Also reviews and pays, sees recruiter IDs, manages the team, erases people and can delete the study.",
}


class InvitationForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.VIEWER)
    note = forms.CharField(
        label="Who it is for (optional)", max_length=100, required=False, help_text="Only the study's owners see this."
    )


@study_page(post_role=Role.OWNER)
def team(request: HttpRequest, study: Study) -> HttpResponse:
    form, link = InvitationForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        if is_reload(request):
            messages.info(request, "That link was made already. If you didn't copy it, revoke it and make another.")
            return redirect(request.path)
        # Shown in this reply, since a redirect would have to keep the secret in a cookie or the session.
        path = reverse("panel:invitation", args=[teams.invite(study, **form.cleaned_data, by=request.user)])
        form, link = InvitationForm(None), (settings.PUBLIC_URL or request.build_absolute_uri("/")).rstrip("/") + path
    return render(
        request,
        "admin/studies/team.html",
        title="Team",
        members=study.memberships.select_related("user").order_by("user__username"),
        invitations=teams.open_invitations().filter(study=study),
        rights=RIGHTS.items(),
        days=teams.INVITATION_LIFE.days,
        may_add_accounts=teams.may_add_accounts(request.user),
        form=form,
        link=link,
    )


@study_page(post_role=Role.OWNER)
@require_POST
@one_save_at_a_time
def member(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if not (membership := study.memberships.filter(pk=pk).first()):
        raise CredenceError("That person is no longer on the team.")
    role = None if "remove" in request.POST else request.POST.get("role", "")
    if role not in (None, *Role.values):
        raise CredenceError(f"Choose a role: {', '.join(Role.values)}.")
    merged = merge(request.POST.get("seen_role", membership.role), role, membership.role)
    if merged.clashes:
        raise CredenceError(
            f"Nothing was changed, because someone else made {membership.user} {membership.role} after you opened "
            "the page. Try again if you still want your change."
        )
    role = merged.value
    teams.set_role(study, membership.user, role, by=request.user)
    messages.success(request, f"{membership.user} is {f'now {role}' if role else 'off the team'}.")
    return redirect("panel:team", study.slug)


@study_page(post_role=Role.VIEWER)
@require_POST
def leave(request: HttpRequest, study: Study) -> HttpResponse:
    teams.set_role(study, request.user, None, by=request.user)
    messages.success(request, "You have left the team.")
    return redirect("panel:studies")


@study_page(post_role=Role.OWNER)
@require_POST
def revoke(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if not (invitation := study.invitations.filter(pk=pk).first()):
        raise CredenceError("That invitation has been used or revoked already. Check who is on the team.")
    teams.revoke(invitation, by=request.user)
    messages.success(request, "The link no longer works.")
    return redirect("panel:team", study.slug)

"""Grouping studies, so that nobody takes two of them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.accounts import teams
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.participation import groups
from experiments.recruiting import RECRUITERS

from .frame import Role, render, study_page


@study_page(post_role=Role.OWNER)
def group(request: HttpRequest, study: Study) -> HttpResponse:
    owned = list(teams.owned_by(request.user).order_by("name", "slug"))
    if request.method == "POST":
        slug = request.POST.get("add") or request.POST.get("remove")
        if not (other := next((each for each in owned if each.slug == slug), None)):
            raise CredenceError("Choose one of the studies that you own.")
        if request.POST.get("add"):
            teams.group(study, other, by=request.user)
            messages.success(request, f"“{other}” is now in this study's group.")
        else:
            teams.ungroup(study, other, by=request.user)
            messages.success(request, f"“{other}” is out of the group.")
        return redirect(request.path)
    partners = [each.pk for each in groups.partners(study)]
    visible = Study.objects.visible_to(request.user).filter(pk__in=partners).order_by("name", "slug")
    has_ids = RECRUITERS[study.recruiter].has_ids
    return render(
        request,
        "admin/studies/group.html",
        title="Group",
        partners=visible,
        unmatched=[each for each in visible if not has_ids or each.recruiter != study.recruiter],
        ungrouped=groups.suggested(study, Study.objects.visible_to(request.user)),
        owned=owned,
        candidates=[each for each in owned if each.pk not in (study.pk, *partners)],
    )

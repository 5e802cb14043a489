"""Where an invitation's link leads."""

from django.contrib import messages
from django.contrib.auth import login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from experiments.accounts import teams
from experiments.errors import CredenceError
from experiments.models import Invitation

from .accounts import NewAccountForm


@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    """Takes the secret out of the address, so that no Referer header or `next` parameter can leak it."""
    if not teams.find_invitation(digest := Invitation.digest_of(secret)):
        return _gone(request)
    request.session["invitation"] = digest
    return redirect("panel:join")


@never_cache
@sensitive_post_parameters()
def join(request: HttpRequest) -> HttpResponse:
    if not (found := teams.find_invitation(request.session.get("invitation", ""))):
        return _gone(request)
    is_stranger = not request.user.is_authenticated
    if is_stranger and not teams.may_add_accounts(found.by):
        return render(request, "admin/accounts/join.html", {"invitation": found, "needs_account": True})
    form = NewAccountForm(request) if is_stranger else None
    # Another tab may have opened another invitation since this form was shown.
    if request.POST.get("invitation") != str(found.pk) or (form and not form.is_valid()):
        return render(request, "admin/accounts/join.html", {"invitation": found, "form": form})
    try:
        with transaction.atomic():  # No account is made unless the invitation holds.
            newcomer = form.save() if form else None
            joined = teams.accept(found, newcomer or request.user)
    except CredenceError:
        return _gone(request)
    if newcomer:
        login(request, newcomer, "django.contrib.auth.backends.ModelBackend")
    unused = "You are on this team already, so the link is still good for someone else."
    messages.success(request, f"You have joined the team as {found.role}." if joined else unused)
    return redirect("panel:overview", found.study.slug)


def _gone(request: HttpRequest) -> HttpResponse:
    return render(request, "admin/accounts/invitation_gone.html", status=404)

"""Where the link in a new server's log leads."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from experiments.accounts import first_account
from experiments.models import Invitation

from .accounts import NewAccountForm


@never_cache
def link(request: HttpRequest, secret: str) -> HttpResponse:
    """Takes the secret out of the address. Opening it uses nothing up, so a link scanner does no harm."""
    if not first_account.is_open(digest := Invitation.digest_of(secret)):
        return _gone(request)
    request.session["first_account"] = digest
    return redirect("panel:first_account")


@never_cache
@sensitive_post_parameters()
def page(request: HttpRequest) -> HttpResponse:
    if not first_account.is_open(digest := request.session.get("first_account", "")):
        return _gone(request)
    if not (form := NewAccountForm(request)).is_valid():
        return render(request, "admin/accounts/first.html", {"form": form})
    if not (user := first_account.claim(digest, form.save)):
        return _gone(request)
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    messages.success(request, "Your account is ready. The link that made it no longer works.")
    return redirect("panel:studies")


def _gone(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("panel:studies")
    return render(request, "admin/accounts/first_gone.html", {"has_account": User.objects.exists()}, status=404)

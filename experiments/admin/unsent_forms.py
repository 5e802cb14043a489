"""Keeps what was typed into a form that was sent after its sign-in had ended. The browser holds it, not the server."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.admin.views.decorators import staff_member_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views import csrf

UNSENT = "unsent"
SECRET = re.compile(r"(csrfmiddleware)?token|\w*password\d?")

View = Callable[..., HttpResponseBase]


def sign_in_required(view: View) -> View:
    """A form is passed on to the sign-in page, which offers to send it again afterwards."""
    guarded = staff_member_required(view)

    @wraps(view)
    def page(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        response = guarded(request, **kwargs)
        if not request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST:
            return redirect(f"{response['Location']}&{UNSENT}", preserve_request=True)
        return response

    return page


def typed_into(request: HttpRequest) -> dict[str, Any]:
    """Passwords and tokens are never written into a page."""
    fields = [[name, value] for name, values in request.POST.lists() for value in values if not SECRET.fullmatch(name)]
    return {"fields": fields, "had_files": bool(request.FILES)}


def offer_to_resend(request: HttpRequest, address: str, typed: dict[str, Any], status: int = 200) -> HttpResponse:
    response = render(request, "admin/accounts/resend.html", {"address": address, **typed}, status=status)
    response["Cache-Control"] = "no-store"
    return response


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in again in another tab outdates every open form, as does clearing cookies.

    A form from another site gets no second chance.
    """
    is_ours = request.headers.get("Origin") == f"{request.scheme}://{request.get_host()}"
    if is_ours and not any("password" in name for name in request.POST):
        return offer_to_resend(request, request.get_full_path(), typed_into(request), status=403)
    return csrf.csrf_failure(request, reason)

"""A researcher's own API tokens."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from experiments.models import ApiToken

from .frame import render, staff_page
from .reloads import is_reload


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=100,
        help_text="Where you will use it, such as “R on my laptop”.",
        error_messages={"required": "Name the token, so that you know later which to revoke."},
    )


@staff_page
def tokens(request: HttpRequest) -> HttpResponse:
    form, key = TokenForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        if is_reload(request):
            messages.info(request, "That token was made already. If you didn't copy it, revoke it and make another.")
            return redirect(request.path)
        # Shown in this reply, since a redirect would have to keep the key in a cookie or the session.
        key, form = ApiToken.issue(request.user, form.cleaned_data["name"]), TokenForm()
    origin = (settings.PUBLIC_URL or request.build_absolute_uri("/")).rstrip("/")
    example = f'curl -H "Authorization: Token {key}" {origin}/api/v1/studies/'
    rows = ApiToken.objects.filter(user=request.user.pk).order_by("-created_at")
    return render(request, "admin/tokens.html", title="API tokens", form=form, key=key, example=example, tokens=rows)


@staff_page
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(ApiToken, user=request.user.pk, pk=pk)
    messages.success(request, f"“{token}” is revoked and no longer works.")
    token.delete()
    return redirect("panel:tokens")

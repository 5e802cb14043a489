"""Signing in and out, and changing one's password, under the URL names that Django and Unfold look for."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.debug import sensitive_post_parameters

from .accounts import explain_passwords
from .form_edits import pack, unpack
from .frame import render, staff_page
from .study_list import my_studies
from .unsent_forms import UNSENT, offer_to_resend, typed_into


class SignInForm(AdminAuthenticationForm):
    unsent = forms.CharField(required=False, widget=forms.HiddenInput)

    error_messages = {
        **AdminAuthenticationForm.error_messages,
        "invalid_login": "The username or password is wrong. Capital letters count in both.",
    }


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "admin/accounts/sign_in.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if UNSENT in request.GET and UNSENT not in request.POST:  # This is another page's form, passed on.
            form = SignInForm(request, initial={UNSENT: pack(typed_into(request))})
            return self.render_to_response(self.get_context_data(form=form))
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        typed = unpack(form.cleaned_data[UNSENT])
        return offer_to_resend(self.request, self.get_success_url(), typed) if isinstance(typed, dict) else response


@staff_page
@sensitive_post_parameters()
def change_password(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    form = explain_passwords(PasswordChangeForm(user, request.POST if request.method == "POST" else None))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed, and you are signed out everywhere else.")
        return redirect("panel:studies")
    return render(request, "admin/accounts/password.html", title="Change password", form=form)


app_name = "admin"

urlpatterns = [
    path("", my_studies, name="index"),
    path("login/", SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(next_page="admin:login"), name="logout"),
    path("password/", change_password, name="password_change"),
]

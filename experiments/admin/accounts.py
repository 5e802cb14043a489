"""Researchers' accounts, which only superusers manage. Roles are set per study."""

from functools import wraps
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import Permission, User
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.debug import sensitive_post_parameters

from experiments.accounts import teams

from . import lockouts
from .form_edits import merge_edits
from .frame import View, paged, refusal, render, staff_page

AnyForm = TypeVar("AnyForm", bound=forms.BaseForm)


def is_superuser(request: HttpRequest) -> bool:
    return request.user.is_superuser


def superuser_page(view: View) -> View:
    @staff_page
    @sensitive_post_parameters()
    @wraps(view)
    def page(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not is_superuser(request):
            return refusal(request, 403, "Not allowed", "Only a superuser manages accounts.")
        return view(request, **kwargs)

    return page


def explain_passwords(form: AnyForm) -> AnyForm:
    """In one sentence, where Django has a list."""
    for name, field in form.fields.items():
        if name.endswith("password1"):
            field.help_text = "At least 8 characters: not only digits, not a common password, and unlike the username."
        elif name.endswith("password2"):
            field.label, field.help_text = "The same password again", ""
    return form


class NewAccountForm(UserCreationForm):
    class Meta(UserCreationForm.Meta):
        fields = ("username", "email")
        labels = {"email": "Email address (optional)"}
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def __init__(self, request: HttpRequest) -> None:
        # Every account is a researcher's, and couldn't sign in unless it were staff.
        super().__init__(request.POST if request.method == "POST" else None, instance=User(is_staff=True))
        self.fields["username"].widget.attrs.pop("autofocus")
        explain_passwords(self)


class AccountForm(forms.ModelForm):
    invites = forms.BooleanField(
        label="May invite newcomers", required=False, help_text="Their invitations let people make an account here."
    )

    class Meta:
        model = User
        fields = ["first_name", "last_name", "email", "is_active", "is_superuser"]
        labels = {"is_active": "Switched on", "is_superuser": "Superuser"}
        help_texts = {
            "is_active": "An account that is switched off can't sign in, and its API tokens stop working.",
            "is_superuser": "Manages accounts, and acts as an owner of every study.",
        }

    def __init__(self, data: Any, *, instance: User) -> None:
        self.permission = Permission.objects.get_by_natural_key("add_user", "auth", "user")
        invites = instance.user_permissions.contains(self.permission)
        super().__init__(data, instance=instance, initial={"invites": invites})

    def save(self, commit: bool = True) -> User:
        held = self.instance.user_permissions
        (held.add if self.cleaned_data["invites"] else held.remove)(self.permission)
        return super().save(commit)

    def clean_is_active(self) -> bool:
        is_active = self.cleaned_data["is_active"]
        if self.instance.is_active and not is_active and (alone := teams.owned_only_by(self.instance)):
            slugs = ", ".join(study.slug for study in alone)
            raise forms.ValidationError(f"They are the only owner of: {slugs}. Give each another owner first.")
        return is_active


@superuser_page
def accounts(request: HttpRequest) -> HttpResponse:
    form = NewAccountForm(request)
    if form.is_valid():
        messages.success(request, f"{form.save()} can now sign in.")
        return redirect("panel:accounts")
    page = paged(request, User.objects.order_by("username"))
    locked = lockouts.locked_usernames()
    return render(request, "admin/accounts/list.html", title="Accounts", form=form, page=page, locked=locked)


@superuser_page
def account(request: HttpRequest, pk: int) -> HttpResponse:
    user, sent = get_object_or_404(User, pk=pk), request.POST.get("form")
    if sent == "unlock":
        lockouts.unlock(user)
        messages.success(request, f"{user} is unlocked.")
        return redirect("panel:accounts")
    is_locked = user.username in lockouts.locked_usernames()
    form = AccountForm(request.POST if sent == "account" else None, instance=user)
    password = explain_passwords(SetPasswordForm(user, request.POST if sent == "password" else None))
    # So that the server always keeps a superuser.
    form.fields["is_active"].disabled = form.fields["is_superuser"].disabled = user == request.user
    merge_edits(form)
    for each in (form, password):
        if each.is_valid():
            each.save()
            update_session_auth_hash(request, user)
            messages.success(request, f"The {sent} of {user} is saved.")
            return redirect("panel:accounts")
    return render(
        request, "admin/accounts/account.html", title=user.username, form=form, password=password, is_locked=is_locked
    )

"""A form carries the values that it was opened with, so that saving changes only what its user changed.

    form = merge_edits(SettingsForm(study, request.POST))

Build the form from what is stored now, in a view that takes `one_save_at_a_time`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django import forms
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator

from experiments.authoring.three_way_merge import merge
from experiments.models import Study

AnyForm = TypeVar("AnyForm", bound=forms.BaseForm)

FIELD = "_seen"


def pack(values: Any) -> str:
    """For a hidden field."""
    return signing.Signer(salt=FIELD).sign_object(values, compress=True)


def unpack(packed: str) -> Any:
    """None if it is damaged."""
    try:
        return signing.Signer(salt=FIELD).unsign_object(packed)
    except signing.BadSignature:
        return None


def merge_edits(form: AnyForm) -> AnyForm:
    """Gives untouched fields their stored values, and an error to any that a colleague has changed too.

    The refused form has then shown the colleague's value, so saving it again goes through.
    `admin/parts/fields.html` renders the hidden field.
    """
    fields = [field for field in form if not field.field.disabled]
    stored = {field.name: _as_shown(field, field.field.prepare_value(field.initial)) for field in fields}
    vars(form)["seen"] = pack(stored)
    if not form.is_bound or FIELD not in form.data:
        return form
    seen = unpack(form.data[FIELD]) or {}
    # A field that the page didn't have, such as the code of a new ending, is untouched.
    sent = [field for field in fields if not seen or field.name in seen]
    merged = merge(seen, seen | {field.name: _as_shown(field, field.data) for field in sent}, stored)
    form.data = {field.html_name: merged.value.get(field.name) for field in fields}
    for (name,) in merged.clashes:
        if name in stored:
            form.add_error(name, clash_message(stored[name]))
    return form


def one_save_at_a_time(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Below `study_page`. A POST holds the study's lock, or two saves could both pass the comparison."""

    @wraps(view)
    def page(request: HttpRequest, study: Study, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, study, **kwargs)
        with transaction.atomic():
            return view(request, study.lock(), **kwargs)

    return page


def clash_message(stored: Any) -> str:
    shown = f"changed this to “{Truncator(stored).chars(2000)}”" if stored else "cleared this"
    return f"Someone else {shown} after you opened the page. Save again to replace theirs with yours."


def _as_shown(field: forms.BoundField, value: Any) -> str | bool:
    if isinstance(field.field, forms.BooleanField):
        return bool(field.field.to_python(value))
    return "" if value is None else str(value).replace("\r\n", "\n").strip()

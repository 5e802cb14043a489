"""Saving a preregistration, and locking it as one file whose SHA-256 is the preregistration's hash."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import content_disposition_header

from analysis.census import Census
from analysis.core.family import family_of
from analysis.core.pooling import NobodyIncluded, PoolingUndecided
from experiments.errors import CredenceError
from experiments.models import Preregistration, Study
from experiments.privacy.masking import ids_in
from experiments.protocol.errors import ProtocolError
from experiments.studies import lifecycle

from .questions import answers
from .settings import scope_of

FIELDS = (*Preregistration.SETTINGS, *Preregistration.WORDS)
RECORD = re.compile(r'<script id="record" type="application/json">(.*?)</script>', re.DOTALL)


class PreregistrationForm(forms.ModelForm):
    class Meta:
        model = Preregistration
        fields = FIELDS
        widgets = {
            **{name: forms.Textarea({"rows": 3}) for name in Preregistration.WORDS},
            **{name: forms.TextInput({"inputmode": "numeric"}) for name in ("target", "seed")},
        }

    def clean(self) -> None:
        super().clean()
        for name in self.cleaned_data.keys() & set(Preregistration.WORDS):
            self.cleaned_data[name] = self.cleaned_data[name].replace("\r\n", "\n")
            if ids_in(self.instance.study, self.cleaned_data[name]):
                self.add_error(name, "This holds a participant's ID, which locking would keep. Give their pseudonym.")


def preregistration_of(study: Study) -> Preregistration:
    """Unsaved, if nobody has written one."""
    if not (prereg := Preregistration.objects.filter(study=study).first()):
        prereg = Preregistration(target=study.places)
        if study.participants.real().values("kind").distinct().count() > 1:
            prereg.data = "live"  # The two aren't analysed together unless someone chooses that.
    prereg.study = study
    return prereg


@transaction.atomic
def save_draft(study: Study, changes: Mapping[str, Any]) -> Preregistration:
    prereg = preregistration_of(study.lock())  # Otherwise a change could land just behind the lock.
    prereg.require_unlocked()
    form = PreregistrationForm(forms.model_to_dict(prereg, FIELDS) | dict(changes), instance=prereg)
    if not form.is_valid():
        raise CredenceError(" ".join(f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items()))
    family_of(study.protocol).options(sensitivity=prereg.sensitivity)
    return form.save()


def record_of(prereg: Preregistration) -> dict[str, Any]:
    """All that the document says: read from it once it is locked, so that no later change can reach it."""
    if prereg.hash and (found := RECORD.search(prereg.document)):
        return json.loads(found[1])
    study = prereg.study
    assert study.version is not None
    return {
        "format": 1,
        "study": study.slug,
        "name": study.name,
        "locked_at": None,
        "credence": version("credence"),
        "had_real_data": study.participants.real().exists(),
        "plan": forms.model_to_dict(prereg, FIELDS),
        "answers": [asdict(answer) for answer in answers(prereg)],
        "version": study.version.number,
        "protocol_hash": study.version.hash,
        "protocol": study.version.content,
    }


def fingerprint(record: Mapping[str, Any]) -> str:
    """Of what an owner agrees to. It leaves out the counts of people, which move while a study is open."""
    agreed = [record["plan"], record["protocol_hash"], record["had_real_data"]]
    return hashlib.sha256(json.dumps(agreed).encode()).hexdigest()


def document_of(prereg: Preregistration) -> str:
    return prereg.document or _render(record_of(prereg))


def file_name(prereg: Preregistration) -> str:
    return f"{prereg.study.slug}-preregistration-{prereg.hash[:12] or 'draft'}.html"


def download(prereg: Preregistration) -> HttpResponse:
    disposition = content_disposition_header(True, file_name(prereg)) or ""
    return HttpResponse(document_of(prereg), headers={"Content-Disposition": disposition})


def _render(record: Mapping[str, Any]) -> str:
    return render_to_string("preregistration/document.html", {"record": record})


def missing(prereg: Preregistration) -> list[str]:
    """What must be written before it can be locked."""
    needed = [] if prereg.target else ["Set the target sample."]
    if not family_of(protocol := prereg.study.protocol).full_outline(protocol).hypotheses:
        needed += [
            f"Write your {name}, because this kind of study has none built in."
            for name in ("hypotheses", "analyses")
            if not getattr(prereg, name)
        ]
    return needed + _unanalysable(prereg)


def _unanalysable(prereg: Preregistration) -> list[str]:
    """Otherwise every analysis would be a deviation."""
    assert prereg.study.version is not None
    try:
        Census.take(prereg.study, scope_of(prereg, prereg.study.version.number)).check()
    except PoolingUndecided as ask:
        return [" ".join([*ask.differences, "Narrow the people or versions to analyse, or choose to pool them."])]
    except NobodyIncluded:
        pass
    return []


def lock(study: Study, *, by: Any = None, seen: str | None = None) -> Preregistration:
    """`seen` is the `fingerprint` of the draft that the owner read."""
    lifecycle.check(study.protocol, study)  # Fills the cache first, since arrivals wait for the lock.
    with transaction.atomic():
        # Otherwise a first person or a new version could arrive between the document and its time.
        prereg = preregistration_of(current := study.lock())
        prereg.require_unlocked()
        if needed := missing(prereg):
            raise CredenceError(" ".join(["The preregistration can't be locked yet.", *needed]))
        if errors := lifecycle.check(current.protocol, current).errors:
            raise ProtocolError(errors)
        family_of(current.protocol).options(sensitivity=prereg.sensitivity)
        record = record_of(prereg)
        if seen is not None and seen != fingerprint(record):
            raise CredenceError(
                "The preregistration, the protocol or the data changed meanwhile. Read it again, then lock it."
            )
        prereg.locked_at, prereg.version_number = timezone.now(), record["version"]
        prereg.document = _render(record | {"locked_at": f"{prereg.locked_at:%Y-%m-%dT%H:%M:%SZ}"})
        prereg.hash = hashlib.sha256(prereg.document.encode()).hexdigest()
        prereg.save()
        study.places = current.places = prereg.target
        current.save(update_fields=["places"])
        study.audit("preregistration.locked", by, hash=prereg.hash, target=prereg.target)
    return prereg

"""A study that starts from a Qualtrics survey file, and the choice of its consent question."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.models import ChecklistItem, Study, SurveyFile
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import as_document, validate
from experiments.protocol.schema import Protocol
from experiments.studies import checklists, lifecycle

from . import revisions
from .drafts import working_protocol
from .three_way_merge import merge

SECOND_PRESS = timedelta(minutes=1)
ONLY_FOR_SURVEYS = "A consent question can be named only for a Qualtrics survey file (.qsf)."
NO_MATERIALS = "A Qualtrics survey file holds its own materials, so give it by itself."
CLASH = (
    "Nothing was changed. Another consent question would change a part of the design that has been edited, such as the "
    "consent page or the order of screens. Confirm the present choice and edit the consent page yourself, or make a "
    "new study from the survey file."
)


class Survey:
    """A converted file. `consent` is the QID of the consent question, or `none`, if the researcher has said which."""

    def __init__(self, content: bytes, consent: str = "") -> None:
        self.content, self.is_confirmed = content, bool(consent)
        self.conversion = qsf.convert(content, _spelt(consent) or None)
        self.protocol = self.conversion.protocol

    @transaction.atomic
    def create_study(self, slug: str, *, by: Any = None, **settings: Any) -> Study:
        study, made = lifecycle.create_study(self.protocol, slug, by=by, **settings), self.conversion
        SurveyFile.objects.create(
            study=study,
            content=self.content,
            consent=made.consent,
            is_confirmed=all(item.key != qsf.CONSENT_KEY for item in made.items),
            candidates=list(map(asdict, made.consent_candidates)),
        )
        _list_items(study, made.items)
        study.audit("checklist.made", by, items=len(made.items))
        if self.is_confirmed:
            study.audit("checklist.consent_confirmed", by, qid=made.consent)
        return study

    @transaction.atomic
    def create_once(self, slug: str, *, name: str, by: Any, is_slug_chosen: bool) -> Study:
        """A long survey takes some seconds, and a second press of the button would otherwise make a second study."""
        User.objects.select_for_update(no_key=True).get(pk=by.pk)
        recent = Study.objects.filter(memberships__user=by, name=name, created_at__gt=timezone.now() - SECOND_PRESS)
        twins = SurveyFile.objects.filter(study__in=recent.filter(slug=slug) if is_slug_chosen else recent)
        twin = next((each for each in twins if bytes(each.content) == self.content), None)
        return twin.study if twin else self.create_study(slug, name=name, by=by)


def _spelt(qid: str) -> str:
    qid = qid.strip()
    return qsf.NO_QUESTION if qid.lower() == qsf.NO_QUESTION else qid.replace("qid", "QID")


def confirmed_consent(file: SurveyFile) -> str:
    return file.consent if file.is_confirmed else ""


def confirm_consent(study: Study, qid: str, *, seen: str | None = None, by: Any = None) -> None:
    """`seen` is the `confirmed_consent` that the researcher was shown. Their edits to the design are kept."""
    if not (file := checklists.survey_file_of(study)):
        raise CredenceError("The study has no Qualtrics survey file, so there is no consent question to choose.")
    choices = [*(each["qid"] for each in file.candidates), qsf.NO_QUESTION]
    if (qid := _spelt(qid)) not in choices:
        raise CredenceError(f"Choose the consent question from: {', '.join(choices)}.")
    # Converting is slow, so it comes before the lock.
    both = [qsf.convert(bytes(file.content), each) for each in (file.consent, qid)] if qid != file.consent else []
    with transaction.atomic():
        study, now = study.lock(), SurveyFile.objects.defer("content").get(pk=file.pk)
        if confirmed_consent(now) == qid:
            return
        if now.consent != file.consent or seen not in (None, confirmed_consent(now)):
            raise CredenceError("Nothing was changed, because someone else has just chosen the consent question.")
        if both:
            if study.state != Study.State.DRAFT:
                raise CredenceError("The study has been opened, so edit its consent page on the Design tab instead.")
            _change_design(study, both[0].protocol, both[1].protocol, by)
            _list_items(study, both[1].items)
        SurveyFile.objects.filter(pk=file.pk).update(consent=qid, is_confirmed=True)
        asking = study.checklist.filter(key=qsf.CONSENT_KEY)
        asking.update(state=checklists.State.RESOLVED, marked_at=timezone.now(), marked_by=by)
        study.audit("checklist.consent_confirmed", by, qid=qid)


def _change_design(study: Study, before: Protocol, after: Protocol, by: Any) -> None:
    """Changes the published version as well as any draft, so that neither can be opened with the wrong consent."""
    old, new = as_document(before), as_document(after)

    def changed(protocol: Protocol) -> Protocol:
        if protocol.hash == before.hash:
            return after
        merged = merge(old, as_document(protocol), new)
        if set(merged.clashes) - {("minutes",)}:  # The researcher's own figure beats any estimate.
            raise CredenceError(CLASH)
        try:
            return validate(merged.value)
        except ProtocolError:
            raise CredenceError(CLASH) from None

    published, working = changed(study.protocol), changed(working_protocol(study))
    revisions.publish_beneath_draft(study, published, working, by=by)


def _list_items(study: Study, items: list[qsf.Item]) -> None:
    """An item that was listed before in the same words keeps its number and its mark."""
    listed = {(each.key, each.happened): each for each in study.checklist.all()}
    number, moved, new = max((each.number for each in listed.values()), default=0), [], []
    for item in items:
        if not (row := listed.pop((item.key, item.happened), None)):
            new.append(ChecklistItem(study=study, number=(number := number + 1), **asdict(item)))
        elif (row.place, row.question) != (item.place, item.question):
            row.place, row.question = item.place, item.question
            moved.append(row)
    study.checklist.filter(pk__in=[each.pk for each in listed.values()]).exclude(key=qsf.CONSENT_KEY).delete()
    ChecklistItem.objects.bulk_update(moved, ["place", "question"], 500)
    ChecklistItem.objects.bulk_create(new, 500)

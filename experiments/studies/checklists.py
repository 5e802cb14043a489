"""What a study that came from Qualtrics still needs. It can't be opened until each item is resolved or dismissed."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import ChecklistItem, Draft, Study, SurveyFile

State = ChecklistItem.State
CONSENT_KEY = "consent"  # As the converter calls it.
MOST_NAMED = 30


def open_items(study: Study) -> QuerySet[ChecklistItem]:
    return study.checklist.filter(state=State.OPEN)


def survey_file_of(study: Study) -> SurveyFile | None:
    return SurveyFile.objects.filter(study=study).defer("content").first()


def markable(study: Study) -> QuerySet[ChecklistItem]:
    """All but the item about consent, which needs an answer. A restored study has no survey file to choose from."""
    return study.checklist.exclude(key=CONSENT_KEY) if survey_file_of(study) else study.checklist.all()


def require_finished(study: Study) -> None:
    if left := open_items(study).count():
        raise CredenceError(
            f"The study can't be opened yet, because its Qualtrics checklist has {left:,} open item{pluralize(left)}. "
            f"Resolve or dismiss {pluralize(left, 'it,them')} on the Design tab, with the command `checklist`, "
            "or in the API."
        )
    resolved = study.checklist.filter(state=State.RESOLVED).exclude(key=CONSENT_KEY)
    has_draft = Draft.objects.filter(study=study).exclude(content="").exists()
    is_first_opening = study.state == Study.State.DRAFT
    if is_first_opening and has_draft and resolved.filter(marked_at__gt=F("study__version__published_at")):
        raise CredenceError(
            "The study can't be opened yet, because the changes that resolved its Qualtrics checklist may still be "
            "in the draft. Publish the draft first, or discard it."
        )


@transaction.atomic
def mark(study: Study, numbers: Collection[int], state: str, *, by: Any = None) -> tuple[int, int]:
    """Returns how many items changed, and how many were left alone because someone had marked them the other way."""
    study = study.lock()  # Otherwise the study could open while an item was being reopened.
    items = {item.number: item for item in markable(study)}
    if unknown := sorted(set(numbers) - items.keys()):
        if unknown[0] in study.checklist.values_list("number", flat=True):
            raise CredenceError(
                f"Nothing was marked. Item {unknown[0]} asks which question is the consent question, so confirm that."
            )
        raise CredenceError(f"Nothing was marked, because the checklist has no item {unknown[0]}.")
    differing = [items[number] for number in sorted(set(numbers)) if items[number].state != state]
    changed = [item for item in differing if State.OPEN in (state, item.state)]
    if changed and state == State.OPEN and study.state == Study.State.OPEN:
        raise CredenceError("Items can't be reopened while the study is open. Pause it first.")
    if changed:
        marked = study.checklist.filter(pk__in=[item.pk for item in changed])
        marked.update(state=state, marked_at=timezone.now(), marked_by=by)
        study.audit(f"checklist.{'reopened' if state == State.OPEN else state}", by, items=_named(changed))
    return len(changed), len(differing) - len(changed)


def said(state: str, changed: int, kept: int) -> str:
    """What to tell the researcher once `mark` has run."""
    verb = "reopened" if state == State.OPEN else state
    done = f"{changed:,} item{pluralize(changed, ' is,s are')} {verb}." if changed else "Nothing needed changing."
    other = State.RESOLVED if state == State.DISMISSED else State.DISMISSED
    return f"{done} {kept:,} had already been {other}, and {pluralize(kept, 'stays,stay')} so." if kept else done


def _named(items: list[ChecklistItem]) -> str:
    first = [f"{item.number} ({item.qid})" if item.qid else str(item.number) for item in items[:MOST_NAMED]]
    return ", ".join([*first, *(str(item.number) for item in items[MOST_NAMED:])])


def copy(source: Study, study: Study) -> None:
    """A copy of a design lacks whatever the original lacks."""
    rows: list[Iterable[Any]] = [source.checklist.all(), SurveyFile.objects.filter(study=source)]
    for model, each in zip((ChecklistItem, SurveyFile), map(list, rows), strict=True):
        for row in each:
            row.pk, row.study = None, study
        model._default_manager.bulk_create(each)

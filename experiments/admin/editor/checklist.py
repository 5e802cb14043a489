"""The checklist of a study that came from Qualtrics."""

import re
from collections import Counter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from experiments.admin.frame import paged, study_page
from experiments.authoring import surveys
from experiments.authoring.wording import SECTIONS
from experiments.errors import CredenceError
from experiments.models import ChecklistItem, Study
from experiments.studies import checklists

from .desk import Desk

State = checklists.State
MOST_KINDS = 12
# For an item that has no screen, the part of the design that goes with a word in its key.
PARTS = {
    "about": "about",
    "field": "factors",
    "early-end": "endings",
    "message": "endings",
    "unstored-fields": "scores",
}
SETTINGS = {"quota", "redirect"}


@study_page()
def checklist(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        messages.success(request, _change(request, study))
        return redirect(request.get_full_path())
    desk, file = Desk(request, study), checklists.survey_file_of(study)
    items = list(checklists.markable(study).select_related("marked_by"))
    state = wanted if (wanted := request.GET.get("state")) in State.values else State.OPEN
    counts, in_state = Counter(item.state for item in items), [item for item in items if item.state == state]
    # Items that need the same thing done are one kind, which goes by the number of its first item.
    kinds = {item.remedy: str(item.number) for item in reversed(items)}
    kind, words = request.GET.get("kind", ""), request.GET.get("find", "").strip()
    shown = [item for item in in_state if kind in ("", kinds[item.remedy]) and _matches(item, words)]
    page = paged(request, shown)
    commonest = Counter(item.remedy for item in in_state).most_common(MOST_KINDS)
    return desk.render(
        "checklist",
        title="Qualtrics checklist",
        file=file,
        confirmed=file and surveys.confirmed_consent(file),
        has_items=bool(items),
        state=state,
        states=[(each, counts[each]) for each in State.values],
        kind=kind,
        kinds=[(kinds[remedy], remedy, count) for remedy, count in commonest if 1 < count < len(in_state)],
        find=words,
        page=page,
        # After marking an item, the page opens at the one above it.
        rows=[(item, *_place(desk, item), above) for above, item in zip([None, *page], page, strict=False)],
        numbers=",".join(str(item.number) for item in shown),
    )


def _change(request: HttpRequest, study: Study) -> str:
    sent = request.POST
    if "confirm" in sent:
        surveys.confirm_consent(study, sent.get("consent", ""), seen=sent["confirm"], by=request.user)
        return "The consent question is confirmed."
    # The button names its items, so one that was added after the page was drawn is never marked unread.
    state, _, listed = sent.get("mark", "").partition(":")
    numbers = listed.split(",")
    if state not in State.values or not all(each.isdecimal() and len(each) < 10 for each in numbers):
        raise CredenceError("Choose an item to mark.")
    return checklists.said(state, *checklists.mark(study, list(map(int, numbers)), state, by=request.user))


def _matches(item: ChecklistItem, words: str) -> bool:
    pattern = re.escape(words) + (r"(?!\d)" if words[-1:].isdecimal() else "")  # QID1 isn't QID12.
    return bool(re.search(pattern, f"{item} {item.place} {item.question}", re.IGNORECASE))


def _place_now(desk: Desk, item: ChecklistItem) -> str:
    """The question may have moved to another screen, or its screen may have a new name."""
    asked = desk.protocol.asked.get(item.question)
    if asked or item.place in desk.protocol.placed:
        return asked.screen.name if asked else item.place
    screens = desk.protocol.screens.values()
    return next((each.name for each in screens if any(q.name == item.question for q in each.questions)), "")


def _place(desk: Desk, item: ChecklistItem) -> tuple[str, str]:
    """Its name, and the address of its form."""
    if name := _place_now(desk, item):
        return name, desk.url(type(desk.protocol.placed[name].node).__name__.lower(), name)
    words = item.key.split(":")[:2]
    if part := next((PARTS[word] for word in words if word in PARTS), ""):
        return f"“{SECTIONS[part][0]}”", desk.url("section", part)
    if "language" in words:
        return "Languages", desk.url("languages")
    if SETTINGS.intersection(words):
        return "Settings", reverse("panel:settings", args=[desk.study.slug])
    return "the outline", reverse("panel:design", args=[desk.study.slug])


def items_at(desk: Desk, name: str) -> list[ChecklistItem]:
    """The open items about one screen, group or loop."""
    items = checklists.open_items(desk.study).exclude(place="") if name in desk.protocol.placed else []
    return [item for item in items if _place_now(desk, item) == name]

"""Sending the debrief to people who left before it."""

from collections import defaultdict

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.admin.frame import paged
from experiments.errors import CredenceError
from experiments.models import Study
from experiments.recruiting import debriefs as debriefing
from experiments.recruiting import listings

from .common import NO_ACTION, job_to_show, numbers, owners_page, show


@owners_page
def debriefs(request: HttpRequest, study: Study) -> HttpResponse:
    action, waiting = request.POST.get("action"), debriefing.reachable(study)
    if action == "ids":
        return _to_copy(request, study)
    if request.method == "POST":
        keys = numbers(request, "people")[: debriefing.AT_ONCE]
        if action == "send":
            debriefing.confirm(study, keys, by=request.user)
        elif action in ("arrived", "lost"):
            count = debriefing.declare(study, keys, sent=action == "arrived", by=request.user)
            messages.success(request, f"Marked as {'sent' if action == 'arrived' else 'not sent'}: {count:,}.")
        elif action == "sent":
            messages.success(request, f"Marked as sent: {debriefing.mark_sent(study, keys, by=request.user):,}.")
        else:
            raise CredenceError(NO_ACTION)
        return redirect(request.path)
    keys, first = list(waiting.values_list("pk", flat=True)[: debriefing.AT_ONCE]), waiting.first()
    people = debriefing.left_early(study).with_status()
    columns = ("pseudonym", "status", "screen", "debriefing__sent_at", "debriefing__is_certain")
    uncertain = debriefing.uncertain(study).order_by("pk").values("pk", "participant__pseudonym")[: debriefing.AT_ONCE]
    job = job_to_show(study, debriefing.SEND, debriefing.still_matters)
    return show(
        request,
        study,
        "debriefs",
        "Debriefs",
        page=paged(request, people.values(*columns)),
        count=len(keys),
        keys=" ".join(map(str, keys)),
        text=debriefing.text_for(first) if first else "",
        uncertain=[] if job and not job.is_finished else uncertain,
        job=job,
        sync=job_to_show(study, listings.SYNC),
    )


def _to_copy(request: HttpRequest, study: Study) -> HttpResponse:
    """A debrief can depend on the condition, so each wording comes with its own people."""
    people = debriefing.reachable(study).filter(pk__in=numbers(request, "people")).select_related("identity")
    readers, keys = defaultdict(list), []
    for person in people[: debriefing.AT_ONCE]:
        readers[debriefing.text_for(person)].append(person.identity.person_id)
        keys.append(str(person.pk))
    if not keys:
        raise CredenceError("None of those people is waiting for the debrief any more.")
    study.audit("recruiter.ids_shown", request.user, people=len(keys), purpose="debriefing")
    groups = [(text, "\n".join(ids)) for text, ids in readers.items()]
    return show(request, study, "debrief_copy", "Debriefs", groups=groups, keys=" ".join(keys))

"""The review queue, its confirmations, and the upload of Prolific's export."""

from collections import Counter, defaultdict

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from experiments import jobs
from experiments.admin.frame import paged
from experiments.errors import CredenceError
from experiments.models import Flag, Job, Study
from experiments.recruiting import RECRUITERS, decisions, demographics, listings, review

from .common import job_to_show, owners_page, show

GROUPS = {
    review.APPROVE: "Approve",
    review.LOOK: "Look into",
    review.RETURN: "Ask to return",
    review.REJECT: "May reject",
    review.WAIT: "Waiting",
    review.DONE: "Done",
}
VERBS = {review.APPROVE: "Approve", review.RETURN: "Ask to return", review.REJECT: "Reject"}
FOR_ALL = {
    review.APPROVE: "Approve all {:,}",
    review.RETURN: "Ask all {:,} to return",
    review.REJECT: "Reject all {:,}",
}
USUAL_MESSAGES = {
    review.RETURN: "Did not finish the study",
    "FAILED_CHECK": "We are sorry to reject your submission: you did not pass the study's attention checks. "
    "If you think that this is a mistake, please reply and we will look again.",
    "NO_DATA": "We are sorry to reject your submission: we have no complete set of answers from you. "
    "If you think that this is a mistake, please reply and we will look again.",
}


@owners_page
def queue(request: HttpRequest, study: Study) -> HttpResponse:
    if not RECRUITERS[study.recruiter].has_ids:
        raise CredenceError("A study with an open link has no submissions to review.")
    action = request.POST.get("action", "")
    if request.method == "POST" and action != "ids":
        if action == "upload":
            _upload(request, study)
        elif action == "sync":
            listings.ask_for_reading(study)
            messages.success(request, "The submissions are being read again. Reload this page in a moment.")
        elif action == "asked":
            count = decisions.mark_asked(study, _ticked(request), by=request.user)
            messages.success(request, f"Marked as asked to return: {count:,}.")
        else:
            return _decide(request, study, action)
        return redirect(request.get_full_path())
    decisions.release_unsent(study)
    items = review.queue(study)
    counts = Counter(item.advice.action for item in items)
    group = request.GET.get("show", "")
    group = group if group in GROUPS else next(filter(counts.get, GROUPS), review.APPROVE)
    page = paged(request, [item for item in items if item.advice.action == group])
    ids = decisions.ids_of(study, list(page), by=request.user) if action else {}
    flags = _flags(study, list(page))
    return show(
        request,
        study,
        "review",
        "Review",
        groups=[(name, label, counts[name]) for name, label in GROUPS.items()],
        group=group,
        for_all=FOR_ALL.get(group, "").format(counts[group]) if counts[group] > 1 else VERBS.get(group),
        verbs=VERBS,
        page=page,
        rows=[(item, ids.get(item.key), flags[item.pseudonym]) for item in page],
        can_tick=any(item.is_open for item in page),
        job=job_to_show(study, decisions.DECIDE, decisions.still_matters),
        sent=_just_sent(study),
        sync=job_to_show(study, listings.SYNC),
    )


def _flags(study: Study, items: list[review.Item]) -> defaultdict[str, list[tuple[str, str]]]:
    """By pseudonym. They change no recommendation, but an approval can't be undone."""
    found = defaultdict(list)
    flags = Flag.objects.filter(participant__study=study, participant__pseudonym__in=[each.pseudonym for each in items])
    for pseudonym, name, evidence in flags.order_by("name").values_list("participant__pseudonym", "name", "evidence"):
        found[pseudonym].append((name, evidence))
    return found


def _just_sent(study: Study) -> Job | None:
    job = jobs.jobs_of(study, decisions.DECIDE).first()
    is_recent = job and job.finished_at and job.finished_at > timezone.now() - review.IN_TRANSIT
    return job if job and is_recent and job.state == Job.State.DONE else None


def _upload(request: HttpRequest, study: Study) -> None:
    if study.recruiter != "prolific" or not (file := request.FILES.get("export")):
        raise CredenceError("Choose the demographic export that you downloaded from Prolific.")
    entries = demographics.read_export(file.read(demographics.MAX_BYTES + 1), file.name or "The file")
    matched, overruled = demographics.store_export(study, entries, by=request.user)
    messages.success(request, f"Submissions read: {len(entries):,}. Matched to participants: {matched:,}.")
    if overruled:
        messages.warning(
            request,
            f"Rows that differ from what Credence had: {overruled:,}. It kept its own values, because the file "
            "is not a newer one, or because approvals and revoked consent are final.",
        )


def _ticked(request: HttpRequest) -> set[str]:
    return set(" ".join(request.POST.getlist("rows")).split())


def _decide(request: HttpRequest, study: Study, action: str) -> HttpResponse:
    """The first POST shows exactly who is meant, and the second acts on those alone."""
    keys = _ticked(request)
    if "confirmed" in request.POST:
        decisions.confirm(study, action, keys, request.POST.get("message", ""), by=request.user)
        return redirect(request.path)
    everyone = request.POST.get("all")
    action = everyone or action
    items = decisions.chosen(study, action, None if everyone else keys)
    listing = listings.listing_of(study)
    return show(
        request,
        study,
        "decide",
        VERBS[action],
        action=action,
        count=len(items),
        cost=len(items) * (listing.reward or 0),
        keys=" ".join(item.key for item in items),
        reasons=Counter(item.advice.reason for item in items).most_common(),
        ids="" if listing.is_connected else "\n".join(decisions.ids_of(study, items, by=request.user).values()),
        message=USUAL_MESSAGES.get(items[0].advice.ground if action == review.REJECT else action, ""),
        lengths=decisions.MESSAGE_LENGTHS[action],
    )

"""A study's first page: what to do next, its link, and who has taken part."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from experiments.authoring.drafts import has_unpublished_changes
from experiments.errors import CredenceError
from experiments.models import Bonus, Participant, Preregistration, Study
from experiments.models.participants import STATUSES
from experiments.participation import assignment
from experiments.recruiting import RECRUITERS, debriefs
from experiments.recruiting.listings import LIVE, listing_of
from experiments.studies import lifecycle

from .frame import back, choose_data, render, study_page
from .monitor_counts import standing

MOVED = {
    "open": "The study is open. Anyone with its link can take part.",
    "pause": "The study is paused. People who have begun can finish.",
    "close": "The study is closed. People who have begun can finish.",
}


@study_page()
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    data, recruiter = choose_data(request, study), RECRUITERS[study.recruiter]
    counts = standing(data, {})
    held, listing = assignment.places_held(study, timezone.now()), listing_of(study)
    return render(
        request,
        "admin/studies/overview.html",
        title="Overview",
        data=data,
        total=counts.total,
        cells=counts.cells.items(),
        statuses=[(status, count) for status in STATUSES if (count := counts.total.statuses[status])],
        recruiter=recruiter,
        link=recruiter.entry_link(study, request.build_absolute_uri("/")),
        places_held=held.total(),
        is_full=assignment.is_full(study, held),
        is_preregistered=Preregistration.locked_for(study) is not None,
        is_connected=listing.is_connected,
        is_live_there=listing.is_connected and listing.status == "active",
        loose_ends=_loose_ends(study) if study.state == Study.State.CLOSED else None,
    )


def _loose_ends(study: Study) -> dict[str, int]:
    bonuses = Bonus.objects.filter(participant__study=study, participant__kind=Participant.Kind.LIVE)
    return {
        "bonuses": bonuses.exclude(state__in=[Bonus.State.PROMISED, *Bonus.SETTLED]).count(),
        "debriefs": debriefs.reachable(study).count(),
        "ids": study.identities.exists() or study.submissions.exists(),
    }


@study_page()
@require_POST
def move(request: HttpRequest, study: Study) -> HttpResponse:
    if (action := request.POST.get("action", "")) not in MOVED:
        raise CredenceError("Choose whether to open, pause or close the study.")
    if action == "open" and (study.state == Study.State.DRAFT or has_unpublished_changes(study)):
        return redirect("panel:check", study.slug)
    lifecycle.move(study, action, by=request.user)
    messages.success(request, f"{MOVED[action]} {_at_the_recruiter(study)}".strip())
    return back(request)


def _at_the_recruiter(study: Study) -> str:
    listing, is_open = listing_of(study), study.state == Study.State.OPEN
    if not listing.is_connected:
        return "" if is_open or not RECRUITERS[study.recruiter].has_ids else "Pause it with your recruiter too."
    if listing.status == "paused":
        return "To resume it on Prolific too, go to Recruit." if is_open else "It is paused on Prolific too."
    if not is_open and listing.status in (*LIVE, "unknown"):
        return "Prolific hasn't confirmed a pause yet. Credence keeps trying, but look at the study there."
    return ""

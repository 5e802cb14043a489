"""Seeing a study as participants will: screen by screen, or all of it on paper."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from experiments.errors import CredenceError
from experiments.languages import Language
from experiments.models import Participant, Study
from experiments.participation import pages, previews, simulation
from experiments.protocol.printer import Printer
from experiments.recruiting import RECRUITERS
from experiments.studies import deletion

from .editions import choose_edition
from .frame import linked_pages, render, study_page

# The request waits for them, so larger numbers are left to the command.
SIMULATED_AT_ONCE, MOST_SIMULATED = 200, 1000


@study_page()
def preview(request: HttpRequest, study: Study) -> HttpResponse:
    edition = choose_edition(request, study)
    protocol = edition.protocol
    if request.method == "POST":
        cell, screen = request.POST.get("cell", ""), request.POST.get("screen") or "consent"
        return redirect(previews.start(study, protocol, cell, screen, request.POST.get("language", "")))
    printer = Printer(protocol)
    return render(
        request,
        "admin/studies/preview.html",
        title="Preview",
        edition=edition,
        languages=[Language(code) for code in protocol.languages],
        cells=list(protocol.cells),
        screens=[(name, printer.heading(screen)) for name, screen in protocol.screens.items()],
        chosen=request.GET.get("screen", ""),
        chosen_cell=printer.first_cell(request.GET.get("screen", "")),
    )


@study_page()
def printable(request: HttpRequest, study: Study) -> HttpResponse:
    edition = choose_edition(request, study)
    return HttpResponse(
        pages.render(
            "printable/document.html",
            edition.protocol.spoken(request.GET.get("lang", "")),
            study=study,
            edition=edition,
            protocol=edition.protocol,
            printer=Printer(edition.protocol),
            recruiter=RECRUITERS[study.recruiter].label,
            today=timezone.now(),
        )
    )


@study_page()
@require_POST
def simulate(request: HttpRequest, study: Study) -> HttpResponse:
    simulated, done = study.participants.filter(kind=Participant.Kind.SIMULATED), ""
    if simulated.exclude(version=study.version).exists():  # Otherwise the rehearsal would mix old materials with new.
        cleared = deletion.clear_test_data(study, Participant.Kind.SIMULATED, by=request.user)
        done = f", in place of the earlier {cleared:,}"
    elif simulated.count() >= MOST_SIMULATED:
        raise CredenceError(f"The study has {MOST_SIMULATED:,} simulated people. Clear them under Settings, Delete.")
    simulation.simulate(study, SIMULATED_AT_ONCE, drop_out=0.05, failed_checks=0.04)
    messages.success(request, f"{SIMULATED_AT_ONCE} simulated people took the published version{done}.")
    page = linked_pages["results"] if request.POST.get("then") == "results" else "panel:monitor"
    return redirect(reverse(page, args=[study.slug]) + "?data=simulated")

"""Simulated participants with effects of the researcher's choosing."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from analysis.power.settings import SEED, Setting
from experiments.admin.frame import render, study_page
from experiments.admin.previews import MOST_SIMULATED, SIMULATED_AT_ONCE
from experiments.models import Participant, Study
from experiments.participation.simulation import simulate
from experiments.protocol.typed_effects import with_numbers
from experiments.studies.deletion import clear_test_data

from .plan_form import ASSUMED, PlanForm

SETTINGS = (
    Setting("people", "Number of people", SIMULATED_AT_ONCE, 1, MOST_SIMULATED, whole=True),
    Setting("drop_out", "Share who drop out", 0.05, 0, 1),
    Setting("failed_checks", "Chance of failing a check", 0.04, 0, 1),
    replace(SEED, default=None, help="The same seed gives the same answers. Leave it empty for new ones."),
)


@study_page()
def rehearsal(request: HttpRequest, study: Study) -> HttpResponse:
    from analysis.power.planner import planner_of  # It loads pandas.

    effects = planner_of(study.protocol).plantable
    first = ["people", *(ASSUMED + each.name for each in effects if not each.group)]
    form = PlanForm(request.POST if request.method == "POST" else None, SETTINGS, first, effects)
    form.add_other_effects()

    @transaction.atomic  # A refused effect mustn't cost the earlier people.
    def replace_people(given: dict[str, Any]) -> int:
        clear_test_data(study, Participant.Kind.SIMULATED, by=request.user)
        conduct = {name: given[name] for name in ("drop_out", "failed_checks")}
        simulate(study, given["people"], given["seed"], **with_numbers(given.get("effects", {})) | conduct)
        return given["people"]

    if people := form.attempt(replace_people):
        messages.success(request, f"{people:,} simulated people took the published version.")
        return redirect(reverse("analysis:results", args=[study.slug]) + "?data=simulated")
    return render(request, "analysis/rehearsal.html", title="Simulate people with effects", form=form)

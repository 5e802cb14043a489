"""The Plan tab. Web workers read this module, so each view imports the numeric code that it needs."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.core.family import family_of
from analysis.power import settings
from analysis.reports.power_plot import power_plot
from analysis.results import power_jobs
from experiments.admin.frame import render, study_page
from experiments.jobs import Kind, jobs_of
from experiments.models import Job, Study

from .plan_form import ASSUMED, PlanForm


@study_page()
def formula(request: HttpRequest, study: Study) -> HttpResponse:
    from analysis.power.planner import planner_of
    from analysis.power.sizes import analytic_power

    if request.method == "POST":
        return redirect(request.path)
    chosen = any(each.name in request.GET for each in settings.ANALYTIC)
    form = PlanForm(
        request.GET if chosen else None, settings.ANALYTIC, ("effect_size", "power", "exclusion_rate", "fee")
    )
    measure, usual = planner_of(study.protocol).formula.effect
    form.fields["effect_size"].help_text = f"For this study's test, give Cohen's {measure}. The default is {usual:g}."
    compute = partial(analytic_power, study.protocol)
    plan = form.attempt(lambda given: compute(**given)) if chosen else compute()
    return _page(request, study, "formula", "Sample size by formula", form=form, plan=plan)


@study_page()
def simulation(request: HttpRequest, study: Study) -> HttpResponse:
    from analysis.power.planner import planner_of

    planner, latest = planner_of(study.protocol), _latest(study, power_jobs.SIMULATION)
    effects = planner.effects
    first = (ASSUMED + effects[0].name, "power", "exclusion_rate", "fee")
    form = PlanForm(
        request.POST if request.method == "POST" else None, settings.SIMULATION, first, effects, latest["earlier"]
    )
    form.add_numbers("sizes", "Sizes", settings.SIZES_HELP, settings.read_sizes)
    if planner.items_effect:
        form.add_numbers("items", "Numbers of items to compare", settings.ITEMS_HELP, settings.read_item_counts)
    form.add_other_effects()
    if form.attempt(partial(power_jobs.start_simulation, study, by=request.user)):
        return redirect(request.path)
    plot = latest["plan"] and power_plot(latest["plan"])
    return _page(request, study, "simulation", "Power by simulation", form=form, plot=plot, **latest)


@study_page()
def artefact(request: HttpRequest, study: Study) -> HttpResponse:
    from analysis.power.artefact import artefacts_of, rate_tables

    artefacts = artefacts_of(study.protocol)
    latest, declared = _latest(study, power_jobs.ARTEFACT_CHECK), (settings.PRIORS, *settings.ARTEFACT)
    form = PlanForm(
        request.POST if request.method == "POST" else None,
        declared,
        ("priors", "people"),
        artefacts.effects,
        latest["earlier"],
    )
    if form.attempt(partial(power_jobs.start_check, study, by=request.user)):
        return redirect(request.path)
    outcomes = artefacts.outcomes
    tables = latest["plan"] and rate_tables(latest["plan"]["rates"], outcomes)
    return _page(request, study, "artefact", "Artefact check", form=form, tables=tables, outcomes=outcomes, **latest)


def _latest(study: Study, kind: Kind) -> dict[str, Any]:
    job = jobs_of(study, kind).first()
    done = jobs_of(study, kind).filter(state=Job.State.DONE, pk__lte=job.pk).first() if job else None
    return {
        "job": job if job != done else None,
        "earlier": job.arguments if job else {},
        "done": done,
        "plan": done and done.result,
        "is_stale": done and done.result and done.result["provenance"]["protocol_hash"] != study.protocol.hash,
    }


def _page(request: HttpRequest, study: Study, view: str, title: str, **context: Any) -> HttpResponse:
    context["has_check"] = bool(family_of(study.protocol).artefacts)
    return render(request, f"analysis/plan/{view}.html", title=title, view=view, **context)

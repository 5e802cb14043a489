"""The Plan tab. Web workers read this module, so each view imports the numeric code that it needs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analysis.core.family import family_of
from analysis.power import settings
from analysis.power.settings import Setting
from analysis.reports.power_plot import power_plot
from analysis.results import power_jobs
from experiments.admin.frame import render, study_page
from experiments.errors import CredenceError
from experiments.jobs import Kind, jobs_of
from experiments.models import Job, Study

ASSUMED = "assume_"  # Keeps the effect alpha apart from the significance level.


class PlanForm(forms.Form):
    """Shows the fields named in `first`, and folds the rest away."""

    def __init__(
        self,
        data: Any,
        declared: Sequence[Setting],
        first: Sequence[str],
        effects: Sequence[Setting] = (),
        earlier: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(data)
        self.first, self.readers, earlier = first, dict[str, Callable[[str], Any]](), earlier or {}
        for each in effects:
            self.add(ASSUMED + each.name, each, earlier.get("effects", {}).get(each.name, each.default))
        for each in declared:
            self.add(each.name, each, earlier.get(each.name, each.default))

    def add(self, name: str, setting: Setting, value: Any) -> None:
        options: dict[str, Any] = {"label": setting.label, "help_text": setting.help, "required": False}
        if setting.choices:
            choices = [(each, each.replace("_", " ").capitalize()) for each in setting.choices]
            self.fields[name] = forms.ChoiceField(choices=choices, initial=value, **options)
        else:
            # A phone's number pad has no minus sign.
            widget = forms.TextInput({"inputmode": "decimal"} if setting.low >= 0 else {})
            self.fields[name] = forms.CharField(
                initial="" if value is None else f"{value:.10g}", widget=widget, **options
            )
        self.readers[name] = partial(setting.read, called=setting.label)

    def add_sizes(self, earlier: Sequence[int]) -> None:
        shown = " ".join(map(str, earlier))
        self.fields["sizes"] = forms.CharField(help_text=settings.SIZES_HELP, required=False, initial=shown)
        self.readers["sizes"] = settings.read_sizes

    def clean(self) -> dict[str, Any]:
        """As the planning functions take it."""
        given: dict[str, Any] = {}
        for name, typed in list(self.cleaned_data.items()):
            into = given.setdefault("effects", {}) if name.startswith(ASSUMED) else given
            try:
                into[name.removeprefix(ASSUMED)] = self.readers[name](typed)
            except CredenceError as error:
                self.add_error(name, str(error))
        return given

    def attempt(self, action: Callable[[dict[str, Any]], Any]) -> Any:
        """The action's result. A refusal is shown on the form, which keeps what was typed."""
        try:
            return action(self.cleaned_data) if self.is_valid() else None
        except CredenceError as error:
            self.add_error(None, str(error))
            return None

    @property
    def parts(self) -> tuple[list[forms.BoundField], list[forms.BoundField]]:
        return [self[name] for name in self.first], [field for field in self if field.name not in self.first]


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

    effects, latest = (
        planner_of(study.protocol).effects,
        _latest(study, power_jobs.SIMULATION),
    )
    first = (ASSUMED + effects[0].name, "power", "exclusion_rate", "fee")
    form = PlanForm(
        request.POST if request.method == "POST" else None, settings.SIMULATION, first, effects, latest["earlier"]
    )
    form.add_sizes(latest["earlier"].get("sizes", ()))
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

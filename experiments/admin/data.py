"""Downloading a study's tables."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from experiments.errors import CredenceError
from experiments.exports import downloads
from experiments.exports.assembly import Assembly
from experiments.exports.formats import FORMATS
from experiments.exports.selection import Selection
from experiments.exports.tables import TABLES
from experiments.models import Study
from experiments.privacy.blinding import is_blind

from .frame import access_of, choose_data, refusal, render, study_page


@study_page()
def data(request: HttpRequest, study: Study) -> HttpResponse:
    chosen = choose_data(request, study)
    kinds = dict(chosen.participants.values_list("kind").annotate(Count("pk")))
    versions = chosen.participants.filter(version__number__gt=0).values_list("version__number").annotate(Count("pk"))
    has_trials = bool(Assembly.of("trials", Selection(study, chosen.name)).columns)
    return render(
        request,
        "admin/studies/data.html",
        title="Data",
        data=chosen,
        is_blind=is_blind(study, chosen.name),
        people=sum(kinds.values()),
        kinds=sorted(kinds.items(), reverse=True),
        versions=sorted(versions),
        included=chosen.participants.usable().count(),
        tables=[(name, about) for name, about in TABLES.items() if name != "trials" or has_trials],
        formats=FORMATS.items(),
        api_url=request.build_absolute_uri(f"/api/v1/studies/{study.slug}/export/wide.raw.csv{chosen.query}"),
    )


@study_page()
def download(request: HttpRequest, study: Study) -> HttpResponseBase:
    asked = request.GET
    ids, early_look = asked.get("ids") == "on", asked.get("early_look") == "on"
    if (number := asked.get("version")) and not (number.isdecimal() and len(number) < 7):
        raise CredenceError("Give the version as a number.")
    version = int(number) if number else None
    selection = Selection(study, asked.get("data") or "real", with_ids=ids, version=version, early_look=early_look)
    if selection.with_ids and not access_of(request).is_owner:
        return refusal(request, 403, "Not allowed", "Only an owner of the study can have recruiter IDs.")
    return downloads.download(selection, asked.get("table", ""), asked.get("format", "csv"), by=request.user)

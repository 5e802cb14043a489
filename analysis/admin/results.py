"""The Results tab."""

import re
from dataclasses import replace
from typing import Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from analysis.core.family import family_of
from analysis.core.pooling import NobodyIncluded, PoolingUndecided, Scope
from analysis.preregistration.report_section import with_deviations
from analysis.preregistration.settings import settings_of
from analysis.reports import formatting
from analysis.results.downloads import download
from analysis.results.jobs import ANALYSIS, start_analysis
from analysis.results.lookup import Found, Pending, current, earlier
from analysis.results.store import stored
from experiments.admin.frame import DataSwitch, choose_data, paged, render, study_page
from experiments.errors import Blinded, CredenceError
from experiments.jobs import jobs_of
from experiments.models import Job, Study

FIGURE_DOWNLOADS = re.compile(r"<!--downloads (\S+)-->")  # Left by templates/reports/body.html.
EXPLANATIONS = {NobodyIncluded: "empty", Pending: "pending", PoolingUndecided: "choose"}


@study_page()
def findings(request: HttpRequest, study: Study) -> HttpResponse:
    # Read first: a job that ends while the results are being found then still makes the page load again.
    analyses = list(jobs_of(study, ANALYSIS)[:50])
    if isinstance(found := _find_or_explain(request, study), HttpResponse):
        return found
    result = found.result
    on_record = (
        stored(study, result.scope).filter(kept=True).only("computed_at", "provenance", "included_key", "fitted")
    )
    history = [Found(each, found.census) for each in on_record]
    stale_fit = None if result.fitted else next((each for each in history if each.result.fitted and each.stale), None)
    # Link to a kept result by its number, so that the files match the page even after new data arrives.
    query = f"result={result.pk}" if result.kept or request.GET.get("result") else query_of(study, result.scope)
    links = {
        name: f"{reverse('analysis:file', args=[study.slug, name])}?{query}"
        for name in result.files.order_by("pk").values_list("name", flat=True)
    }
    jobs = [job for job in analyses if job.arguments["scope"] == result.scope.parameters]
    unfinished = [job for job in reversed(jobs) if not job.is_finished]
    return _page(
        request,
        found,
        "findings",
        "Results",
        files={name: link for name, link in links.items() if not name.startswith("figure-")},
        body=FIGURE_DOWNLOADS.sub(lambda mark: _figure_links(mark[1], links), with_deviations(result.body, result)),
        history=history,
        stale_fit=stale_fit,
        analysis=family_of(study.protocol),
        has_fit=family_of(study.protocol).has_fit(study.protocol),
        jobs=unfinished or [job for job in jobs[:1] if job.state != Job.State.DONE],
        is_running=bool(unfinished),
    )


def _figure_links(name: str, links: dict[str, str]) -> str:
    return format_html(
        '<span class="figure-downloads">Download <a href="{svg}" aria-label="SVG of {name}">SVG</a> · '
        '<a href="{png}" aria-label="PNG of {name}">PNG</a></span>',
        name=name,
        **{suffix: links.get(f"figure-{name}.{suffix}", "") for suffix in ("svg", "png")},
    )


@study_page()
@require_POST
def start(request: HttpRequest, study: Study) -> HttpResponse:
    scope = _scope(request, study)
    start_analysis(study, scope, by=request.user, sensitivity="sensitivity" in request.POST)
    return redirect(f"{reverse('analysis:results', args=[study.slug])}?{query_of(study, scope)}")


@study_page()
def people(request: HttpRequest, study: Study) -> HttpResponse:
    if isinstance(found := _find_or_explain(request, study), HttpResponse):
        return found
    headings, sort = found.result.headings, request.GET.get("sort", "")
    rows = found.result.people.order_by("participant_id")
    if (name := sort.removeprefix("-")) in headings and "__" not in name:
        key = F(f"values__{name}")
        rows = rows.order_by(key.asc(nulls_last=True) if name == sort else key.desc(nulls_last=True), "participant_id")
    page = paged(request, rows.values_list("values", flat=True))
    columns = [formatting.column([values.get(name) for values in page]) for name in headings]
    return _page(
        request,
        found,
        "people",
        "Results per person",
        page=page,
        sort=sort,
        headings=[(name, f"-{name}", heading) for name, heading in headings.items()],
        rows=[(values, [column[index] for column in columns]) for index, values in enumerate(page)],
        has_notes=any(values.get("note") for values in page),
    )


@study_page()
def file(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    return download(_find(request, study), name)


def _scope(request: HttpRequest, study: Study) -> Scope:
    """The data switch links to `?data=real`. Following that link doesn't leave the preregistered scope."""
    data = None if request.GET.get("data") == "real" else request.GET.get("data")
    return settings_of(study).choose_scope(data, request.GET.get("version"), request.GET.get("pool"))


def query_of(study: Study, scope: Scope) -> str:
    """An empty query would mean the preregistered scope."""
    return scope.query or ("" if settings_of(study).scope == scope else "pool=false")


def _find(request: HttpRequest, study: Study) -> Found:
    if not (key := request.GET.get("result")):
        return current(study, _scope(request, study))
    if not (key.isdecimal() and len(key) < 18):
        raise CredenceError("`result` must be the number of a stored result.")
    return earlier(study, int(key))


def _find_or_explain(request: HttpRequest, study: Study) -> Found | HttpResponse:
    if request.GET.get("data") == "preview":
        why = "Previews are for checking the pages, and are never analysed."
        return render(request, "analysis/empty.html", title="Results", data=choose_data(request, study), why=why)
    try:
        return _find(request, study)
    except Blinded:
        return render(request, "analysis/blind.html", title="Results", data=_data(study, Scope()))
    except (NobodyIncluded, Pending, PoolingUndecided) as why:
        page, data = EXPLANATIONS[type(why)], _data(study, _scope(request, study))
        return render(request, f"analysis/{page}.html", title="Results", data=data, why=why)


def _data(study: Study, scope: Scope) -> DataSwitch:
    """For the frame's switch, to which live and imported people are both real."""
    return DataSwitch.with_counts(study, "simulated" if scope.simulated else "real")


def _page(request: HttpRequest, found: Found, view: str, title: str, **context: Any) -> HttpResponse:
    study, scope = found.census.study, found.result.scope
    scope_query = query_of(study, scope)
    return render(
        request,
        f"analysis/{view}.html",
        title=title,
        data=_data(study, scope),
        found=found,
        result=found.result,
        view=view,
        query=f"result={found.result.pk}" if request.GET.get("result") else scope_query,
        scope_query=scope_query,
        planned=settings_of(study),
        is_narrowed=replace(scope, data="real" if scope.simulated else scope.data) != Scope(),
        **context,
    )

"""The preregistration's part of a report. It is filled in as the report is handed out, so it is never stale."""

from django.template.loader import render_to_string

from analysis.census import Census
from analysis.models import Result
from experiments.models import Preregistration

from .deviations import deviations
from .documents import record_of
from .settings import Settings, record_departures, settings_of

MARK = "<!--preregistration-->"  # Left by templates/reports/body.html.


def with_deviations(html: str, result: Result, **shown: bool) -> str:
    """`html` is the result's report, or the report's body. `shown` is passed to `deviations`."""
    if result.scope.simulated or not (prereg := Preregistration.locked_for(result.study)):
        return html
    context = {
        "prereg": prereg,
        "record": record_of(prereg),
        "deviations": deviations(prereg, **shown),
        "departures": Settings.of(prereg).departures(result.scope, result.provenance, fitted=result.fitted),
    }
    return html.replace(MARK, render_to_string("preregistration/report.html", context), 1)


def record_scope(census: Census) -> None:
    """For an archive, which stores no result, and can depart from the locked settings only in whom it analyses."""
    census.check()
    provenance = {"seed": settings_of(census.study).seed, "n_included": len(census.included)}
    record_departures(census.study, census.scope, provenance, fitted=False)


def current_file(result: Result, name: str, content: bytes, **shown: bool) -> bytes:
    """One of the result's files, as it should be handed out now."""
    return with_deviations(content.decode(), result, **shown).encode() if name == "report.html" else content

"""The results on a participant's page."""

import json
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from analysis.core.family import family_of
from analysis.core.pooling import PoolingUndecided, Scope
from analysis.models import PersonResult
from analysis.preregistration.settings import Settings, settings_of, was_chosen
from analysis.reports import formatting
from analysis.reports.person_plot import person_plot
from analysis.results.lookup import Found, current
from analysis.results.store import preferred
from experiments.errors import CredenceError
from experiments.models import Participant
from experiments.privacy.blinding import is_blind

Trial = dict[str, Any]
PARTS_OF_AN_ESTIMATE = ("se", "lower", "upper", "label")


def panel(request: HttpRequest, participant: Participant) -> SafeString | None:
    if (
        participant.erased
        or participant.kind == Participant.Kind.PREVIEW
        or is_blind(participant.study, participant.kind)
    ):
        return None
    family = family_of(participant.run.protocol)
    try:
        found, person = _find(participant)
    except CredenceError as why:
        context: dict[str, Any] = {"why": str(why), "query": None}
        if not (trials := _unanalysed_trials(participant)):
            return None
    else:
        trials = person.trials
        context = _measures(person) | {
            "query": found.result.scope.query,
            "stale_since": found.stale and found.result.computed_at,
            "needs_fit": family.has_fit(participant.run.protocol) and not found.result.fitted,
        }
    context |= _table(trials) | {"plot": person_plot(trials, family.predictions), "slug": participant.study.slug}
    return render_to_string("analysis/participant.html", context)


def _find(participant: Participant) -> tuple[Found, PersonResult]:
    """Prefers a fit that includes this person, even a stale one, to results with no fit."""
    if not Participant.objects.filter(pk=participant.pk).usable().exists():
        raise CredenceError("This person is not included, so they have no part in the results.")
    study, number = participant.study, participant.version.number
    defaults = Settings(Scope("simulated")) if participant.kind == Participant.Kind.SIMULATED else settings_of(study)
    scope = defaults.scope
    if scope.data not in ("real", participant.kind) or number not in (scope.versions or [number]):
        sample = "preregistered" if defaults.is_locked else "archived"
        raise CredenceError(f"This person is outside the {sample} sample, so they have no part in its results.")
    try:
        found = current(study, scope)
    except PoolingUndecided as ask:
        # Nobody has chosen to pool, so they are analysed among people like them.
        theirs = [
            each
            for each in (choice.scope for choice in ask.choices)
            if each.data in (scope.data, participant.kind) and number in (each.versions or [number])
        ]
        if defaults.is_locked:  # Any choice would be a deviation, so only one that a researcher has made will do.
            theirs = [each for each in theirs if was_chosen(study, each)]
        if not theirs:
            raise CredenceError("Nobody has chosen whom to analyse yet. You can do that on the Results tab.") from None
        found = current(study, scope := theirs[0])
    fits = preferred(study, scope).filter(fitted=True, people__participant=participant).defer("body")
    if not found.result.fitted and (fit := fits.first()):
        found = Found(fit, found.census)
    if person := found.result.people.filter(participant=participant).first():
        return found, person
    raise CredenceError("This person will be in the results when they are next updated.")


def _measures(person: PersonResult) -> dict[str, Any]:
    """A column `x` is an estimate if `x_lower` and `x_upper` are there too."""
    values, headings = person.values, person.result.headings
    estimated = [name for name in headings if f"{name}_lower" in values and f"{name}_upper" in values]
    estimates = []
    for name in estimated:
        value, lower, upper = formatting.column([values.get(name + part) for part in ("", "_lower", "_upper")])
        label = values.get(f"{name}_label") if f"{name}_label" in headings else None
        estimates.append({"heading": headings[name], "value": value, "lower": lower, "upper": upper, "label": label})
    shown = {*estimated, *(f"{name}_{part}" for name in estimated for part in PARTS_OF_AN_ESTIMATE)}
    measures = [(headings[name], *formatting.column([values.get(name)])) for name in headings if name not in shown]
    return {"estimates": estimates, "measures": measures, "note": values.get("note")}


def _unanalysed_trials(participant: Participant) -> list[Trial]:
    run = participant.run
    table = family_of(run.protocol).trials(run.protocol, {participant.pseudonym: run}).drop(columns="participant")
    return json.loads(table.to_json(orient="records"))


def _table(trials: list[Trial]) -> dict[str, Any]:
    columns = {name: [trial[name] for trial in trials] for name in (trials[0] if trials else ())}
    numeric = {name: not any(isinstance(value, str) for value in values) for name, values in columns.items()}
    cells = [[(text, numeric[name]) for text in formatting.column(values)] for name, values in columns.items()]
    return {"columns": list(numeric.items()), "trials": list(zip(*cells, strict=True))}

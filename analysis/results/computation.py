"""Analysing a stored study and keeping the results. Pages, the API, commands and jobs all come through here."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from analysis.census import Census, people_in
from analysis.core.dataset import Context, Progress
from analysis.core.family import family_of
from analysis.core.pipeline import Outcome, analyze
from analysis.core.pooling import Scope
from analysis.core.results import plain
from analysis.models import PersonResult, Result, ResultFile
from analysis.preregistration.report_section import current_file
from analysis.preregistration.settings import record_departures, settings_of
from analysis.reports.files import Report, make_report
from experiments.errors import CredenceError
from experiments.exports.tables import snapshot
from experiments.models import Study

from .store import code_key, stored
from .stored_dataset import load_dataset

# How many results stay for each choice of people. Two automatic ones, since a page may still be reading the older.
KEEP = {True: 10, False: 2}


@dataclass(frozen=True)
class Computed:
    result: Result
    census: Census
    outcome: Outcome
    report: Report


def compute(study: Study, scope: Scope, context: Context | None = None, *, quick: bool = False) -> Computed:
    """Runs every stage or, if `quick`, those that a page can wait for. The default context is the preregistered one."""
    with snapshot():
        census = Census.take(study, scope)
        data, keys = load_dataset(census)
        erased = people_in(study, scope).filter(erased=True).count()
    outcome = analyze(data, context or Context(**settings_of(study).arguments(data.protocol)), quick=quick)
    report = make_report(outcome)
    fitted = not quick and family_of(data.protocol).has_fit(data.declared)
    result = _save(census, outcome, report, keys, fitted=fitted, kept=not quick)
    # An erasure deletes stored results, but these weren't stored yet.
    if people_in(study, scope).filter(erased=True).count() != erased:
        result.delete()
        raise CredenceError("Someone's answers were erased while the results were being computed. Try again.")
    files = {name: current_file(result, name, content) for name, content in report.files.items()}
    return Computed(result, census, outcome, replace(report, files=files))


def run(study: Study, progress: Progress, scope: dict[str, str], quick: bool = False, **settings: Any) -> int:
    """The job of a full analysis. It gives the stored result's number."""
    progress(0, "reading the answers")
    return compute(study, Scope.parse(**scope), Context(progress=progress, **settings), quick=quick).result.pk


def refresh(study: Study, progress: Progress, scope: dict[str, str]) -> int:
    return run(study, progress, scope, quick=True, seed=settings_of(study).seed)


def _trials_by_person(outcome: Outcome) -> dict[str, bytes]:
    """As `PersonResult.trials` reads them, so that a participant's page needs neither pandas nor anyone else's."""
    table = outcome.data.trials if outcome.results.trials is None else outcome.results.trials
    if table.empty:
        return {}
    rows = table.drop(columns="participant").to_json(orient="records", lines=True).splitlines()
    return {
        person: zlib.compress(f"[{','.join(rows[index] for index in indices)}]".encode(), 1)
        for person, indices in table.groupby("participant").indices.items()
    }


def _save(
    census: Census, outcome: Outcome, report: Report, keys: dict[str, int], *, fitted: bool, kept: bool
) -> Result:
    scope, estimates, table = census.scope, outcome.results.estimates_table(), outcome.participants
    headings = {column.name: column.label for column in outcome.results.participant_columns}
    result = Result(
        study=census.study,
        data=scope.data,
        versions=list(scope.versions),
        pool=scope.pool,
        included_key=census.included_key,
        sample_key=census.sample_key() if fitted else census.sample_key(code_key()),
        fitted=fitted,
        kept=kept,
        provenance=outcome.provenance,
        estimate_columns=list(estimates.columns),
        estimate_rows=[[plain(value) for value in row] for row in estimates.to_numpy().tolist()],
        person_columns=[(name, headings.get(name, "")) for name in table.columns],
        body=report.body,
    )
    trials = _trials_by_person(outcome)
    # Everything is made ready first: on SQLite, participants wait for the transaction.
    people = [
        PersonResult(
            result=result,
            participant_id=keys[row["participant"]],
            values={name: value for name, cell in row.items() if (value := plain(cell)) is not None},
            compressed_trials=trials.get(row["participant"], b""),
        )
        for row in table.to_dict("records")
    ]
    files = [
        ResultFile(result=result, name=name, compressed=zlib.compress(content, 1))
        for name, content in report.files.items()
    ]
    with transaction.atomic():
        result.save()
        record_departures(census.study, scope, outcome.provenance, fitted=fitted)
        PersonResult.objects.bulk_create(people, batch_size=2000)
        ResultFile.objects.bulk_create(files, batch_size=1)
        surplus = stored(census.study, scope).filter(kept=kept).values_list("pk", flat=True)[KEEP[kept] :]
        Result.objects.filter(pk__in=list(surplus)).only("pk").delete()
    return result

"""Importing responses: read a column map, preview a file, store it, and undo that. Only the last two write."""

import re
from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import ValidationError

from experiments.errors import CredenceError
from experiments.imports.column_map import ColumnMap, Long
from experiments.imports.known_people import without_known
from experiments.imports.pipeline import preview_table, quietly, read_survey
from experiments.imports.preview import EXCLUDED_IN_FILE, ImportedPerson, ImportPreview
from experiments.jobs import Progress
from experiments.models import Import, Participant, Study
from experiments.models.participants import new_pseudonym
from experiments.participation import rulings
from experiments.participation.erasure import answers_erased, withdraw
from experiments.participation.queries import Answered
from experiments.participation.turns import WholeRun, store_runs
from experiments.privacy.import_keys import key_of
from experiments.protocol.documents import read_yaml
from experiments.protocol.errors import ProtocolError
from experiments.protocol.schema import WITHDRAWN, cell_name
from experiments.spreadsheets import CellErrors

BATCH = 200
UNQUOTED_PATTERN = re.compile(r"[:-] +\{\w+\}")


def read_map(source: bytes | str, filename: str = "The column map") -> ColumnMap:
    try:
        document = read_yaml(source)
        if not isinstance(document, dict):
            raise CredenceError(f"{filename} is not a column map, which is YAML with keys such as `id` and `columns`.")
        return ColumnMap.model_validate(document)
    except ProtocolError as error:
        hint = ' (a column name that starts with { needs quotation marks: "{item}_risk")'
        hint = hint if UNQUOTED_PATTERN.search(source if isinstance(source, str) else source.decode("latin-1")) else ""
        raise CellErrors(filename, (f"{each}{hint}" for each in error.problems)) from None
    except ValidationError as error:
        raise CellErrors(filename, map(_explain, error.errors())) from None


def _explain(error: Any) -> str:
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "a map's keys are " + ", ".join((Long if len(error["loc"]) > 1 else ColumnMap).model_fields)
    return f"{'.'.join(map(str, error['loc']))}: {message}"


def plan_import(
    study: Study, data: bytes, filename: str, column_map: ColumnMap | None = None, progress: Progress = quietly
) -> ImportPreview:
    """Raises CredenceError if anything in the file or the map is wrong."""
    progress(0, "reading the file")
    table = read_survey(study.protocol, data, filename, column_map)
    return preview_table(study, table, column_map or ColumnMap(), progress)


@transaction.atomic
def store(plan: ImportPreview, *, by: Any = None, progress: Progress = quietly) -> ImportPreview:
    """Stores everyone or nobody. Returns the plan as it was carried out: another import may have come first."""
    _take_turn(plan.study)  # Otherwise two imports could both find someone new.
    plan, now = without_known(plan), timezone.now()
    _require_still_invited(plan)
    keys, waves = [], plan.study.other_waves()
    for first in range(0, len(plan.people), BATCH):
        progress(0.6 + 0.4 * first / len(plan.people), "storing the people")
        people = plan.people[first : first + BATCH]
        store_runs(runs := [_whole_run(plan, person, now) for person in people])
        keys += [run.participant.pk for run in runs]
        untimed = [run.participant.pk for person, run in zip(people, runs, strict=True) if not person.record.ended_at]
        Participant.objects.filter(pk__in=untimed).update(ended_at=None)
        for person, run in zip(people, runs, strict=True):
            if person.record.withdrew and waves:
                withdraw(run.participant)
            if person.record.excluded and person.rules == [EXCLUDED_IN_FILE]:
                rulings.rule(run.participant, EXCLUDED_IN_FILE, excluded=True, reason="Marked so in the imported file")
    if not plan.people:
        return plan
    study, skipped = plan.study, Counter(each.reason.name.lower() for each in plan.skipped)
    entry = study.imports.create(
        number=study.imports.count() + 1,
        filename=plan.filename[-255:],
        people=len(keys),
        first_participant=min(keys),
        last_participant=max(keys),
        by=by,
    )
    study.audit("responses.imported", by, people=len(keys), skipped=skipped, batch=plan.batch, number=entry.number)
    return replace(plan, number=entry.number)


def _require_still_invited(plan: ImportPreview) -> None:
    """The locks keep an erasure from missing the earlier answers that are about to be copied."""
    if plan.study.follows_id:
        invited = set(plan.study.invited().select_for_update().order_by("pk").values_list("pseudonym", flat=True))
        if any(each.record.pseudonym not in invited and not each.record.withdrew for each in plan.people):
            raise CredenceError("The earlier wave's people changed meanwhile. Nothing was imported, so try again.")


def _whole_run(plan: ImportPreview, person: ImportedPerson, now: datetime) -> WholeRun:
    record, run = person.record, person.run
    last_seen_at = record.ended_at or record.started_at or now
    participant = Participant(
        study=plan.study,
        version=plan.version,
        kind=Participant.Kind.IMPORTED,
        pseudonym=record.pseudonym or new_pseudonym(),
        import_key=person.key,
        person_key=key_of(plan.study, plan.batch, record.person.lower()) if record.person else "",
        cell=cell_name(run.factors) if len(run.factors) == len(run.protocol.factors) else "",
        factors=run.factors,
        orders=run.orders,
        recruiter_status=record.recruiter_status,
        started_at=record.started_at or last_seen_at,
        expires_at=min(last_seen_at, now),
    )
    return WholeRun(participant, run, [Answered(each) for each in person.submissions], last_seen_at)


@transaction.atomic
def undo(study: Study, number: int, *, by: Any = None) -> Import:
    """Deletes the import's people, and the results and archives that rest on them. A second call changes nothing."""
    _take_turn(study)
    if (entry := find_import(study, number)).undone_at:
        return entry
    keys = (entry.first_participant, entry.last_participant)
    people = study.participants.filter(kind=Participant.Kind.IMPORTED, pk__range=keys)
    if Participant.objects.filter(study__follows=study, erased=False, pseudonym__in=people.values("pseudonym")):
        raise CredenceError("Some of these people are in a later wave too. Undo its import, or delete it, first.")
    answers_erased.send(Participant, participant=people.first())
    # Someone who was erased keeps their empty row, or importing the file again would bring their answers back.
    removed = list(people.filter(Q(erased=False) | Q(ending=WITHDRAWN)).values_list("pk", flat=True))
    for first in range(0, len(removed), BATCH):
        people.filter(pk__in=removed[first : first + BATCH]).only("study").delete()
    entry.undone_at = timezone.now()
    entry.save(update_fields=["undone_at"])
    study.audit("responses.import_undone", by, number=number, people=len(removed))
    return entry


def _take_turn(study: Study) -> None:
    """Until the transaction ends, no other import or undoing runs. Locking the study itself would hold up arrivals."""
    study.versions.select_for_update(no_key=True).values("pk").order_by("number").first()


def find_import(study: Study, number: int) -> Import:
    if 0 < number < 2**31 and (found := study.imports.filter(number=number).first()):
        return found
    raise CredenceError(f"The study has no import {number}. Imports so far: {study.imports.count():,}.")

"""The slow steps of an import, as jobs. What they find is kept on the upload, since it may quote answers."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from experiments import jobs
from experiments.errors import CredenceError
from experiments.imports import outcomes, uploads
from experiments.imports.column_map import Long
from experiments.imports.outline import outline_of
from experiments.imports.pipeline import preview_table, quietly, read_survey
from experiments.imports.preview import ImportPreview
from experiments.imports.suggestions import Suggester
from experiments.models import Import, Job, Study, Upload

from .importing import plan_import, store, undo

SMALL_UNDO = 100


def _kind(label: str, name: str) -> jobs.Kind:
    # Each stores all or nothing, so it is safe to cancel and to repeat.
    return jobs.Kind(label, name, jobs.IMPORTS, attempts=2)


READ = _kind("Reading the file", "import_read")
PREVIEW = _kind("Preparing the preview", "import_preview")
CONFIRM = _kind("Importing", "import_confirm")
WHOLE = _kind("Importing a file sent to the API", "import_whole")
UNDO = _kind("Undoing an import", "import_undo")


def start(kind: jobs.Kind, upload: Upload, **arguments: Any) -> None:
    """Afterwards the upload has either a job to follow, or the work's outcome."""
    uploads.update(upload, outcome="", job_id=None)
    job = _run_or_enqueue(kind, upload.study, upload.by, upload.is_small, key=upload.pk, **arguments)
    if job:
        uploads.update(upload, job_id=job.pk)


def start_undo(entry: Import, *, by: Any) -> Job | None:
    return _run_or_enqueue(UNDO, entry.study, by, entry.people <= SMALL_UNDO, number=entry.number, user=by.pk)


def _run_or_enqueue(kind: jobs.Kind, study: Study, by: Any, is_small: bool, **arguments: Any) -> Job | None:
    """A server without a job worker has nowhere else to do the work."""
    if is_small or Job(queue=kind.queue).has_no_worker:
        jobs.function_of(kind.name)(study, quietly, **arguments)
        return None
    return jobs.enqueue(kind, study, by=by, **arguments)


def _on_upload(step: Callable[..., None]) -> Callable[..., None]:
    @wraps(step)
    def run(study: Study, progress: jobs.Progress, key: int, **arguments: Any) -> None:
        upload = study.uploads.defer("sealed", "compressed").filter(pk=key).first()
        if upload is None or "result" in outcomes.outcome_of(upload):  # Discarded, or done by an earlier attempt.
            return
        upload.study = study
        state = outcomes.state_of(upload)
        try:
            step(upload, progress, **arguments)
        except Upload.DoesNotExist:
            return  # Its sender discarded it meanwhile.
        except CredenceError as error:
            uploads.update(upload, sealed=b"", outcome=json.dumps(outcomes.failure(error) | {"state": state}))

    return run


@_on_upload
def read(upload: Upload, progress: jobs.Progress) -> None:
    """Outlines the table as the map lays it out, and suggests columns if the map came without any."""
    protocol, column_map = upload.study.protocol, uploads.map_of(upload)
    progress(0.1, "reading the rows")
    # A map that came with the file is never added to, since its preview comes next.
    suggest = not column_map.columns if upload.compressed else not upload.column_map
    if upload.compressed:
        table = uploads.table_of(upload)
    else:
        table = read_survey(protocol, uploads.file_of(upload), upload.filename, column_map)
        table, dropped = table.without_identifying(protocol.asked)
        uploads.update(upload, sealed=b"", compressed=uploads.packed(table), dropped=dropped)
    progress(0.6, "looking at the columns")
    outcome = {}
    try:
        outline = outline_of(table, protocol, column_map)
    except CredenceError as error:
        # The layout or the ID is wrong, and the page on which to change them needs an outline.
        outline = outline_of(table, protocol, column_map.model_copy(update={"long": Long(), "id": None}))
        outcome = outcomes.failure(error)
    if suggest:
        column_map = Suggester(outline, protocol).suggest(column_map)
    changes = {"outline": uploads.OUTLINE.dump_json(outline).decode(), "column_map": column_map.model_dump_json()}
    uploads.update(upload, **changes, outcome=json.dumps(outcome))


@_on_upload
def preview(upload: Upload, progress: jobs.Progress) -> None:
    state = outcomes.state_of(upload)
    plan = preview_table(upload.study, uploads.table_of(upload), uploads.map_of(upload), progress)
    uploads.update(upload, outcome=json.dumps({"preview": outcomes.preview_of(plan), "state": state}))


@_on_upload
def confirm(upload: Upload, progress: jobs.Progress, seen: str) -> None:
    """What is stored must be what was shown, though the map or the protocol may have changed while this waited."""
    if seen == outcomes.state_of(upload):
        _store(
            upload, preview_table(upload.study, uploads.table_of(upload), uploads.map_of(upload), progress), progress
        )
    else:
        uploads.update(upload, outcome=json.dumps({"outdated": True}))


@_on_upload
def whole(upload: Upload, progress: jobs.Progress, dry_run: bool) -> None:
    plan = plan_import(upload.study, uploads.file_of(upload), upload.filename, uploads.map_of(upload), progress)
    if dry_run:
        _finish(upload, outcomes.described(plan, dry_run=True))
    else:
        _store(upload, plan, progress)


@transaction.atomic
def _store(upload: Upload, plan: ImportPreview, progress: jobs.Progress) -> None:
    _finish(upload, outcomes.described(store(plan, by=upload.by, progress=progress), dry_run=False))


def _finish(upload: Upload, result: dict[str, Any]) -> None:
    if not uploads.update(upload, sealed=b"", compressed=b"", outline="", outcome=json.dumps({"result": result})):
        raise Upload.DoesNotExist


def undo_import(study: Study, progress: jobs.Progress, number: int, user: int) -> None:
    progress(0.1, "deleting its people")
    undo(study, number, by=User.objects.filter(pk=user).first())

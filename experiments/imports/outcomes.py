"""What came of working on an upload, as plain data for the admin's pages and the API."""

import hashlib
import json
from typing import Any

from experiments.errors import Blinded, CredenceError
from experiments.models import Upload
from experiments.privacy.blinding import is_blind
from experiments.protocol.expressions import as_text
from experiments.spreadsheets import CellErrors

from .preview import ImportPreview

SHOWN_PEOPLE, SHOWN_PROBLEMS = 5, 30


def outcome_of(upload: Upload) -> dict[str, Any]:
    return dict(json.loads(upload.outcome or "{}"))


def state_of(upload: Upload) -> str:
    """Changes with anything that could change who would be stored, or with which answers."""
    study = upload.study
    imports = list(study.imports.order_by("number").values_list("undone_at", flat=True))
    return hashlib.sha256(f"{study.version_id} {is_blind(study)} {imports} {upload.column_map}".encode()).hexdigest()


def failure(error: CredenceError) -> dict[str, Any]:
    problems = error.problems if isinstance(error, CellErrors) else [str(error)]
    more = [f"and {len(problems) - SHOWN_PROBLEMS:,} more"] if len(problems) > SHOWN_PROBLEMS else []
    return {"error": str(error), "blinded": isinstance(error, Blinded), "problems": problems[:SHOWN_PROBLEMS] + more}


def described(preview: ImportPreview, dry_run: bool) -> dict[str, Any]:
    return {
        "dry_run": dry_run,
        "number": preview.number,
        "people": len(preview.people),
        "standing": dict(preview.standing),
        "skipped": [vars(each) | {"reason": each.reason.name.lower()} for each in preview.skipped],
        "columns": [each._asdict() for each in preview.pairings],
        "codings": [each._asdict() for each in preview.codings],
        "notes": preview.notes,
        "summary": preview.summary(done=not dry_run),
    }


def preview_of(preview: ImportPreview) -> dict[str, Any]:
    """With the first people's answers as they would be stored, beside each column."""
    people, shown = preview.people[:SHOWN_PEOPLE], described(preview, dry_run=True)
    for column in shown["columns"]:
        name, item = column["name"], column["item"]
        if name in preview.version.protocol.factors:
            column["answers"] = [as_text(each.run.factors.get(name)) for each in people]
        elif name in preview.version.protocol.asked or name in preview.version.protocol.derived:
            column["answers"] = [as_text(each.run.value(name, item))[:100] for each in people]
        else:
            column["answers"] = [", ".join(each.run.orders.get(name, ()))[:100] for each in people]
    lines, rows = preview.skipped_lines + preview.notes, [person.row for person in people]
    return shown | {"skipped": len(preview.skipped), "lines": lines, "rows": rows, "summary": ""}

"""Files that wait in the database between the upload and its import."""

import json
import os
import zlib
from datetime import timedelta
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from pydantic import TypeAdapter

from experiments import jobs
from experiments.errors import CredenceError
from experiments.models import Job, Study, Upload
from experiments.spreadsheets import MAX_BYTES, Row
from experiments.spreadsheets.zips import ZIP

from .column_map import ColumnMap
from .outline import FileOutline
from .survey import Cells, Survey

LIFETIME = timedelta(hours=2)
EXPIRY = jobs.Kind("Deleting an unconfirmed upload", "expire_upload", attempts=3, role=jobs.NOBODY)
SMALL_BYTES, SMALL_LINES = 20_000, 50
NONCE_BYTES = 12
OUTLINE = TypeAdapter(FileOutline)


def hold(study: Study, data: bytes, filename: str, given: ColumnMap | None, *, by: Any, by_api: bool = False) -> Upload:
    """In the admin, it replaces the sender's earlier upload to this study."""
    if len(data) > MAX_BYTES:
        raise CredenceError(f"{filename} is over the limit of {MAX_BYTES // 10**6} MB.")
    # Uploads of the same ten minutes expire together, so that they share a job.
    due = timezone.now() + LIFETIME
    due = due.replace(minute=due.minute // 10 * 10, second=0, microsecond=0)
    upload = Upload(study=study, by=by, by_api=by_api, filename=filename[-255:], expires_at=due)
    upload.column_map = given.model_dump_json() if given else ""
    is_short = len(data) <= SMALL_BYTES and len(data.splitlines()) <= SMALL_LINES
    upload.is_small = is_short and not data.startswith(ZIP)
    # It may hold IP addresses and names, which must not reach the database's files and backups in the clear.
    upload.sealed = (nonce := os.urandom(NONCE_BYTES)) + _cipher().encrypt(nonce, data, None)
    with transaction.atomic():
        expire(study)  # In case no worker is running.
        for earlier in () if by_api else waiting(study, by):
            discard(earlier)
        upload.save()
        Job.objects.filter(pk=jobs.enqueue(EXPIRY, study, due=due.isoformat()).pk).update(due_at=due)
    return waiting(study, by, by_api=by_api).get(pk=upload.pk)


def _cipher() -> AESGCM:
    return AESGCM(salted_hmac("credence.upload", "key", algorithm="sha256").digest())


def file_of(upload: Upload) -> bytes:
    sealed = memoryview(Upload.objects.values_list("sealed", flat=True).get(pk=upload.pk))
    if not sealed:
        raise Upload.DoesNotExist
    try:
        return _cipher().decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)
    except InvalidTag:
        raise CredenceError("The job worker can't open the file. It needs the web server's secret key.") from None


def waiting(study: Study, by: Any, *, by_api: bool = False) -> QuerySet[Upload]:
    return study.uploads.filter(by=by, by_api=by_api, expires_at__gt=timezone.now()).defer("sealed", "compressed")


def update(upload: Upload, **changes: Any) -> bool:
    """False if it has been discarded meanwhile, or already has its result, as after a double click."""
    vars(upload).update(changes)
    return bool(Upload.objects.filter(pk=upload.pk).exclude(outcome__startswith='{"result"').update(**changes))


def map_of(upload: Upload) -> ColumnMap:
    return ColumnMap.model_validate_json(upload.column_map or "{}")


def packed(table: Survey) -> bytes:
    content = table.contents | {"rows": [(row.number, row.cells) for row in table.rows]}
    return zlib.compress(json.dumps(content).encode(), 1)


def table_of(upload: Upload) -> Survey:
    if not upload.compressed:
        raise Upload.DoesNotExist
    content = json.loads(zlib.decompress(upload.compressed))
    content["rows"] = [Row(*row) for row in content["rows"]]
    content["holds"] = Cells(content.get("holds", Cells.UNKNOWN))
    return Survey(**content)


def discard(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk).only("pk").delete()
    if not upload.study.uploads.exists():
        upload.study.jobs.filter(kind=EXPIRY.name, state=Job.State.WAITING).delete()


def expire(study: Study, progress: Any = None, **which: Any) -> None:
    Upload.objects.filter(expires_at__lte=timezone.now()).only("pk").delete()

"""Archives that a job made for the admin or the API, kept until a newer one or an erasure."""

from collections.abc import Generator
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, StreamingHttpResponse

from analysis.census import Census
from analysis.core.pooling import Scope
from analysis.models import Archive
from analysis.preregistration.deviations import deviations
from analysis.preregistration.report_section import record_scope
from experiments import jobs
from experiments.errors import CredenceError
from experiments.exports.downloads import send
from experiments.models import Job, Preregistration, Study
from experiments.whose_data import DATA

MAKING = jobs.Kind("Making the archive", "archive", jobs.LOW_PRIORITY, attempts=2, time_limit=timedelta(hours=3))
MAX_STORED_BYTES = 200 * 10**6


def archive_name(study: Study, data: str, free_text: bool) -> str:
    return "-".join(
        filter(None, [study.slug, "" if data == "real" else data, "archive", "with-free-text" if free_text else ""])
    )


def start(study: Study, scope: Scope, *, free_text: bool, by: Any) -> Job:
    """Raises now what would stop the job from starting, such as NobodyIncluded or PoolingUndecided."""
    (census := Census.take(study, scope)).check()
    record_scope(census)  # Now, or the new deviation would make the archive stale at once.
    return jobs.enqueue(MAKING, study, by=by, scope=scope.parameters, free_text=free_text)


def run(study: Study, progress: jobs.Progress, scope: dict[str, str], free_text: bool) -> int:
    """Gives the stored archive's number."""
    from .writer import make_archive  # Web workers read this module, and that loads pandas.

    chosen = Scope.parse(**scope)
    erased = study.participants.filter(kind__in=DATA[chosen.data], erased=True)
    before, key = erased.count(), _sample_key(study, chosen.data)
    with TemporaryDirectory(prefix="credence-") as folder:
        name, path = archive_name(study, chosen.data, free_text), Path(folder, "archive.zip")
        make_archive(study, chosen, path, name=name, free_text=free_text, progress=progress)
        if (size := path.stat().st_size) > MAX_STORED_BYTES:
            raise CredenceError(f"The archive takes {size // 10**6} MB, too much to keep here. Use `credence archive`.")
        alike = {"data": chosen.data, "free_text": free_text}
        archive = Archive.objects.create(study=study, **alike, sample_key=key, size=size, content=path.read_bytes())
    # An erasure deletes stored archives, but this one wasn't stored yet.
    if erased.count() != before:
        archive.delete()
        raise CredenceError("Someone's answers were erased while the archive was being made. Try again.")
    kept(study).filter(**alike, pk__lt=archive.pk).delete()
    return archive.pk


def kept(study: Study) -> QuerySet[Archive]:
    """Newest first."""
    return study.archives.defer("content").order_by("-pk")


def is_stale(archive: Archive) -> bool:
    return archive.sample_key != _sample_key(archive.study, archive.data)


def _sample_key(study: Study, data: str) -> str:
    prereg = None if data == "simulated" else Preregistration.locked_for(study)
    listed = deviations(prereg, names=False) if prereg else None
    return Census.take(study, Scope(data)).sample_key(study.version_id, listed)


def download(study: Study, key: int) -> StreamingHttpResponse:
    if not (archive := kept(study).filter(pk=key).first()):
        raise Http404("That archive is gone: a newer one replaced it, or someone's answers were erased. Make another.")

    def chunks() -> Generator[bytes, None, None]:
        yield bytes(archive.content)

    name = archive_name(study, archive.data, archive.free_text) + ("-stale" if is_stale(archive) else "")
    return send(chunks, f"{name}.zip", "application/zip")

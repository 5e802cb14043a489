"""A whole table as a file, from one consistent read."""

from collections.abc import Callable, Generator
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any
from weakref import WeakSet

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from experiments.errors import CredenceError

from .files import chunks_of
from .formats import get_format
from .selection import Selection
from .tables import build_table, snapshot

Chunks = Generator[bytes, None, None]

# Being made at once, in one process. It is more than one researcher can start, and leaves threads for other pages.
# A finished download that only waits to be read doesn't count toward the limit.
MAX_DOWNLOADS = 4
_running: "WeakSet[_Download]" = WeakSet()
_counting = Lock()


class Busy(CredenceError):
    """Asking again shortly will do."""


def export(selection: Selection, table: str, format: str, *, by: Any) -> Chunks:
    """The file's bytes. Raises CredenceError or PermissionDenied at once, before any of them."""
    write = get_format(format).write
    build_table(table, selection)
    selection.authorize(table, by)

    # The snapshot opens only when reading starts, so middleware can still write after the view has returned.
    def chunks() -> Chunks:
        if not isinstance(write, str):
            yield b""
            with snapshot():
                yield from write(build_table(table, selection))
            return
        with TemporaryDirectory(prefix="credence-") as folder:
            with snapshot():
                resolve_name(write)(build_table(table, selection), path := Path(folder, "table"))
            yield b""
            yield from chunks_of(path)

    next(started := chunks())  # A file that is made whole is made now, while a refusal can still be the reply.
    return started


def file_name(selection: Selection, table: str, format: str) -> str:
    parts = [
        selection.study.slug,
        "" if selection.data == "real" else selection.data,
        "" if selection.version is None else f"v{selection.version}",
        table,
        "with-ids" if selection.with_ids else "",
    ]
    return f"{'-'.join(filter(None, parts))}.{format}"


def download(selection: Selection, table: str, format: str = "csv", *, by: Any) -> StreamingHttpResponse:
    """The caller has reached the study through `visible_to`. Raises as `export` does, or Busy."""
    name, content_type = file_name(selection, table, format), get_format(format).content_type
    return send(lambda: export(selection, table, format, by=by), name, content_type)


def send(make: Callable[[], Chunks], name: str, content_type: str) -> StreamingHttpResponse:
    """As one of the few downloads that may run at once. Raises Busy."""
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    return StreamingHttpResponse(_Download(make), content_type=content_type, headers=headers)


class _Download:
    """Holds a place from before the file is begun until the response is closed, even if it was never read."""

    def __init__(self, make: Callable[[], Chunks]) -> None:
        with _counting:  # Otherwise two requests could both take the last place.
            if len(_running) >= MAX_DOWNLOADS:
                raise Busy("Other downloads are being prepared. Try again in a few seconds.")
            _running.add(self)
        try:
            self.chunks = make()
        except BaseException:
            _running.discard(self)
            raise

    def __iter__(self) -> Chunks:
        return self.chunks

    def close(self) -> None:
        _running.discard(self)
        self.chunks.close()

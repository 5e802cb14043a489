"""Pictures, sound and video. Each is read from the database once, and then sent from memory by the event loop."""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import partial

from django.db import InterfaceError, OperationalError, close_old_connections, connection

from experiments.participation import media
from experiments.participation.media import Stored

from .lanes import Lane, Lanes
from .replies import CHUNK_BYTES, Reply
from .requests import Environ

MOST_KEPT_BYTES = 200_000_000
TRUSTED_SECONDS = 60  # Then the database is asked whether it still has the file, since its study may be deleted.
READING_SECONDS = 20
MOST_BYTES_A_SECOND = 60_000_000  # For all downloads together. Faster, they would take the processor from pages.


class Media:
    def __init__(self) -> None:
        self.lanes = Lanes(1)  # Apart, so that reading a video never takes a page's thread.
        self.kept: dict[str, tuple[Stored, float]] = {}
        self.reading: dict[str, asyncio.Task[Stored | None]] = {}
        self.busy_until = 0.0

    async def answer(self, environ: Environ) -> Reply:
        if (method := environ["REQUEST_METHOD"]) not in ("GET", "HEAD"):
            return Reply(405, [("Allow", "GET, HEAD")], b"")
        match = media.PATH.fullmatch(environ["PATH_INFO"])
        try:
            file = await self._file(match["sha256"]) if match else None
        except (OperationalError, InterfaceError, TimeoutError):
            return Reply(503, [("Cache-Control", "no-store"), ("Retry-After", "5")], b"")
        sent = media.download(file, environ.get("HTTP_RANGE", ""), environ.get("HTTP_IF_NONE_MATCH", ""))
        return Reply(
            sent.status, list(sent.headers.items()), self._chunks(sent.body) if method == "GET" and sent.body else b""
        )

    async def _chunks(self, body: memoryview) -> AsyncIterator[bytes]:
        """Downloads take turns, a chunk each."""
        for start in range(0, len(body), CHUNK_BYTES):
            yield (chunk := bytes(body[start : start + CHUNK_BYTES]))
            self.busy_until = max(self.busy_until, now := time.monotonic()) + len(chunk) / MOST_BYTES_A_SECOND
            await asyncio.sleep(self.busy_until - now)

    async def _file(self, sha256: str) -> Stored | None:
        file, until = self.kept.get(sha256, (None, 0))
        if time.monotonic() < until:
            return file
        if sha256 not in self.reading:  # Everyone who asks meanwhile shares the one reading.
            self.reading[sha256] = asyncio.create_task(self._read(sha256, file))
        return await asyncio.shield(self.reading[sha256])

    async def _read(self, sha256: str, known: Stored | None) -> Stored | None:
        work, deadline = partial(_current, sha256, known), asyncio.get_running_loop().time() + READING_SECONDS
        try:
            file: Stored | None = await self.lanes.run(Lane("media", 1), lambda deliver: deliver(work()), deadline)
        finally:
            del self.reading[sha256]
        self.kept.pop(sha256, None)
        if file:
            self.kept[sha256] = file, time.monotonic() + TRUSTED_SECONDS
            while sum(len(each.content) for each, _ in self.kept.values()) > MOST_KEPT_BYTES:
                del self.kept[next(iter(self.kept))]
        return file


def _current(sha256: str, known: Stored | None) -> Stored | None:
    close_old_connections()
    try:
        return known if known and media.exists(sha256) else media.fetch(sha256)
    except (OperationalError, InterfaceError):
        connection.close()
        raise

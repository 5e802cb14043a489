"""Making a reply in a thread, and sending it without one."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.http import HttpResponseBase
from granian.rsgi import RSGIProtocolClosed

from credence import errors

from .requests import Environ

CHUNK_BYTES = 2**16
MEMORY_BYTES = 2**20  # More than this of a body waits in a temporary file.
STALL_SECONDS = 60

Headers = list[tuple[str, str]]


class Broken(Exception):
    """The rest of the body can't be had."""


class Spool:
    """A body that is written as fast as it can be made, and read as slowly as the visitor likes."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self.loop, self.lock, self.grown = loop, threading.Lock(), asyncio.Event()
        self.size, self.is_finished, self.is_whole = 0, False, False

    def fill(self, chunks: Iterable[bytes]) -> None:
        """In a thread. Stops early if the reader has left."""
        try:
            for chunk in chunks:
                with self.lock:
                    if self.file.closed:
                        return
                    self.file.seek(self.size)
                    self.size += self.file.write(chunk)
                self.loop.call_soon_threadsafe(self.grown.set)
            self.is_whole = True
        finally:
            self.is_finished = True
            self.loop.call_soon_threadsafe(self.grown.set)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        position = 0
        while not self.is_finished or position < self.size:
            if position == self.size:
                await self.grown.wait()
                self.grown.clear()
                continue
            with self.lock:
                self.file.seek(position)
                chunk = self.file.read(min(CHUNK_BYTES, self.size - position))
            position += len(chunk)
            yield chunk
        if not self.is_whole:
            raise Broken

    async def aclose(self) -> None:
        with self.lock, suppress(OSError):  # Closing writes, which fails on a full disk.
            self.file.close()


class Reply(NamedTuple):
    status: int
    headers: Headers
    body: Any
    """Bytes, or what gives them to `async for` and has `aclose`."""


def make(
    application: WSGIHandler, environ: Environ, loop: asyncio.AbstractEventLoop, deliver: Callable[[Reply], None]
) -> None:
    """Runs Django. Its thread, transaction and connection are free once the last byte is made, read or not."""
    response: Any = application(environ, _ignore)
    try:
        if not response.streaming and len(content := response.content) <= MEMORY_BYTES:
            deliver(_reply(response, content))
        else:
            deliver(_reply(response, spool := Spool(loop)))
            spool.fill(response)
    finally:
        response.close()


def make_page(application: WSGIHandler, environ: Environ, deliver: Callable[[Reply], None]) -> None:
    """A participant's. It skips Django's signals, which cost a tenth of a page turn and look after the connection,
    as those pages do for themselves."""
    request = WSGIRequest(environ)
    response: Any = application.get_response(request)
    deliver(_reply(response, response.content))
    request.close()


def failure(environ: Environ, status: int) -> Reply:
    """Needs neither a thread nor the database."""
    response = errors.answer(WSGIRequest(environ), status)
    return _reply(response, response.content)


def _ignore(*head: Any) -> Any:
    """In place of WSGI's `start_response`. Django's response has the status and the headers too."""


def _reply(response: HttpResponseBase, body: bytes | Spool) -> Reply:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    return Reply(response.status_code, [*response.items(), *cookies], body)


async def send(reply: Reply, protocol: Any) -> None:
    if isinstance(reply.body, bytes):
        protocol.write_bytes(*reply)
        return
    writer, is_whole = protocol.writer(reply.status, reply.headers), False
    try:
        with suppress(TimeoutError, RSGIProtocolClosed, Broken):
            async for chunk in reply.body:
                async with asyncio.timeout(STALL_SECONDS):
                    await writer.write_bytes(chunk)
            is_whole = True
    finally:
        if not is_whole:
            writer.abort()  # Otherwise half of a file would look like all of it.
        await reply.body.aclose()

"""The server that visitors reach. It serves participants itself, and passes researchers on to the back."""

import asyncio
import io
import logging
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import InterfaceError, OperationalError, connection
from granian.rsgi import Scope

from credence import errors
from experiments.participation import middleware, queries
from experiments.protocol.media import ADDRESS

from . import replies, uploads
from .lanes import Lane, Lanes
from .media import Media
from .relay import Relay
from .replies import Broken, Reply
from .requests import Environ, Unread, body_of, environ_of, length_of

logger = logging.getLogger(__name__)

T = TypeVar("T")

THREADS = 8
THREADS_PER_STUDY = 4
PAGE_SECONDS = 8.5  # From a whole request to its page, or else to the page that keeps the answer.
MOST_REMEMBERED = 50_000

HEALTH, LOOK_UPS, UPLOADS, FILES = Lane("health", 1), Lane("look-ups", 2), Lane("uploads", 1), Lane("files", 1)


class Front:
    def __init__(self, application: WSGIHandler, back_port: int) -> None:
        self.application, self.relay, self.lanes = application, Relay(back_port), Lanes(THREADS)
        self.files = Lanes(1)  # Apart, so that a page still gets its style while the database keeps every thread.
        self.media = Media()
        self.slugs: dict[str, str] = {}  # By token. A wrong entry could only put someone in the wrong queue.

    async def __rsgi__(self, scope: Scope, protocol: Any) -> None:
        environ = environ_of(scope)
        path = environ["PATH_INFO"]
        try:
            if path.startswith(middleware.PREFIXES):
                reply = await self._participant(environ, protocol)
            elif path.startswith(ADDRESS):
                reply = await self.media.answer(environ)
            elif path.startswith(settings.STATIC_URL):
                reply = await self._answer(self.files, FILES, _without_body(environ), _deadline())
            elif path in errors.HEALTH_PATHS:
                reply = await self._answer(self.lanes, HEALTH, environ, _deadline())
            else:
                reply = await self._researcher(environ, scope, protocol)
        except Unread as unread:
            reply = replies.failure(environ, unread.status)
        except TimeoutError:
            logger.warning("A request had no reply after %s s, and was told to try again.", PAGE_SECONDS)
            reply = replies.failure(environ, 503)
        except Broken:
            reply = replies.failure(environ, 504)
        await replies.send(reply, protocol)

    async def _participant(self, environ: Environ, protocol: Any) -> Reply:
        if (length := length_of(environ)) > middleware.MAX_BODY_BYTES:
            raise Unread(413)
        body = b"".join([chunk async for chunk in body_of(protocol, length)]) if length else b""
        environ["wsgi.input"], deadline = io.BytesIO(body), _deadline()
        _, door, name, *_ = environ["PATH_INFO"].split("/")
        if door == "p":
            lane = Lane(f"in {self.slugs.get(name) or await self._look_up(name, deadline)}", THREADS_PER_STUDY)
        elif length:  # Newcomers take the study's lock one at a time, so more threads would only wait for it.
            lane = Lane(f"joining {name}", 1)
        else:
            lane = Lane(f"in {name}", THREADS_PER_STUDY)
        # The thread reads a copy, so that the page which keeps the answer can still read all of it.
        work = partial(replies.make_page, self.application, environ | {"wsgi.input": io.BytesIO(body)})
        reply: Reply = await self.lanes.run(lane, work, deadline)
        if door == "s" and (location := dict(reply.headers).get("Location", "")).startswith("/p/"):
            self._remember(location.split("/")[2], name)
        return reply

    async def _look_up(self, token: str, deadline: float) -> str:
        """The study of someone whom this process hasn't met, or else nothing."""
        if slug := await self._call(LOOK_UPS, partial(_slug_of, token), deadline):
            self._remember(token, slug)
        return slug

    def _remember(self, token: str, slug: str) -> None:
        if len(self.slugs) >= MOST_REMEMBERED:
            self.slugs.clear()
        self.slugs[token] = slug

    async def _researcher(self, environ: Environ, scope: Scope, protocol: Any) -> Reply:
        if (length := length_of(environ)) > errors.MAX_FILE_BYTES + errors.MAX_FORM_BYTES:
            raise Unread(413)
        may_be_a_file = length > errors.MAX_FORM_BYTES
        if may_be_a_file and (status := await self._call(UPLOADS, partial(uploads.refusal, environ), _deadline())):
            raise Unread(status)
        return await self.relay.ask(scope, body_of(protocol, length))

    async def _answer(self, lanes: Lanes, lane: Lane, environ: Environ, deadline: float) -> Reply:
        work = partial(replies.make, self.application, environ, asyncio.get_running_loop())
        return await lanes.run(lane, work, deadline)

    async def _call(self, lane: Lane, function: Callable[[], T], deadline: float) -> T:
        return await self.lanes.run(lane, lambda deliver: deliver(function()), deadline)


def _deadline() -> float:
    return asyncio.get_running_loop().time() + PAGE_SECONDS


def _without_body(environ: Environ) -> Environ:
    return environ | {"CONTENT_LENGTH": "0"}


def _slug_of(token: str) -> str:
    try:
        return queries.slug_of(token) if token.isascii() and token.isalnum() else ""
    except (OperationalError, InterfaceError):  # The page itself will reconnect, or say what is wrong.
        connection.close()
        return ""

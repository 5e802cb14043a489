"""The server of the admin and the API. Only the front calls it, and has checked the size of what it passes on."""

import asyncio
import logging
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import parse_cookie
from granian.rsgi import Scope

from . import replies
from .lanes import Lane, Lanes
from .relay import REPLY_SECONDS
from .requests import Environ, Unread, body_of, environ_of, length_of

logger = logging.getLogger(__name__)

THREADS = 6
THREADS_PER_RESEARCHER = 3


class Back:
    def __init__(self, application: WSGIHandler) -> None:
        self.application, self.lanes = application, Lanes(THREADS)

    async def __rsgi__(self, scope: Scope, protocol: Any) -> None:
        environ, loop = environ_of(scope), asyncio.get_running_loop()
        try:
            with SpooledTemporaryFile(replies.MEMORY_BYTES) as body:
                async for chunk in body_of(protocol, length_of(environ)):
                    body.write(chunk)
                body.seek(0)
                work = partial(replies.make, self.application, environ | {"wsgi.input": body}, loop)
                reply = await self.lanes.run(_lane(environ), work, loop.time() + REPLY_SECONDS)
        except Unread as unread:
            reply = replies.failure(environ, unread.status)
        except TimeoutError:
            logger.warning("A researcher's request had no reply after %s s.", REPLY_SECONDS)
            reply = replies.failure(environ, 504)
        except OSError:
            logger.exception("A request's body could not be written to the temporary folder.")
            reply = replies.failure(environ, 500)
        await replies.send(reply, protocol)


def _lane(environ: Environ) -> Lane:
    """One for each token or browser. Everyone who has neither shares one."""
    if environ["PATH_INFO"].startswith("/api/"):
        return Lane(environ.get("HTTP_AUTHORIZATION", ""), THREADS_PER_RESEARCHER)
    cookies = parse_cookie(environ.get("HTTP_COOKIE", ""))
    return Lane(cookies.get(settings.SESSION_COOKIE_NAME, ""), THREADS_PER_RESEARCHER)

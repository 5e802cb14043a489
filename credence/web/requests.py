"""Receiving a request without a thread, and turning it into what Django expects."""

import asyncio
import io
import sys
from collections.abc import AsyncIterator
from typing import Any

from granian.rsgi import RSGIReadError, Scope

Environ = dict[str, Any]

SILENCE_SECONDS = 20
SLOWEST_BYTES_A_SECOND = 2_000  # Otherwise a byte now and then would keep a request open for ever.


class Unread(Exception):
    """The body didn't arrive, or isn't wanted. `status` says why."""

    def __init__(self, status: int) -> None:
        self.status = status


def environ_of(scope: Scope) -> Environ:
    """With an empty body."""
    host, _, port = scope.server.rpartition(":")
    environ: Environ = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope.headers.items():
        if "_" in name:  # It could pass for a header with a hyphen that the proxy has set.
            continue
        key = name.upper().replace("-", "_")
        if key in ("CONTENT_LENGTH", "CONTENT_TYPE"):
            environ[key] = value
        elif (key := f"HTTP_{key}") in environ:
            environ[key] += ("; " if name == "cookie" else ",") + value
        else:
            environ[key] = value
    return environ


def length_of(environ: Environ) -> int:
    """Granian has refused a length that isn't a number."""
    if "HTTP_TRANSFER_ENCODING" in environ:
        raise Unread(411)
    return int(environ.get("CONTENT_LENGTH", 0))


async def body_of(protocol: Any, length: int) -> AsyncIterator[bytes]:
    """Raises Unread if the sender goes quiet or leaves."""
    if not length:
        return
    reader, now = protocol.reader(), asyncio.get_running_loop().time
    began, received = now(), 0
    while received < length:
        try:
            async with asyncio.timeout_at(min(now(), began + received / SLOWEST_BYTES_A_SECOND) + SILENCE_SECONDS):
                chunk, is_last = await reader.read()
        except TimeoutError:
            raise Unread(408) from None
        except RSGIReadError:
            raise Unread(400) from None
        received += len(chunk)
        if is_last and received < length:
            raise Unread(400)
        yield chunk

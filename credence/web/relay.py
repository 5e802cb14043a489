"""Passes a researcher's request from the front to the back, and the reply the other way, a piece at a time."""

import logging
from collections.abc import AsyncIterator
from string import punctuation
from urllib.parse import quote

import httpx
from granian.rsgi import Scope

from .replies import MEMORY_BYTES, Broken, Reply

logger = logging.getLogger(__name__)

REPLY_SECONDS = 300
CONNECTION_HEADERS = {"connection", "keep-alive", "transfer-encoding", "te", "upgrade", "expect", "date", "server"}
TIMEOUTS = httpx.Timeout(30, read=REPLY_SECONDS + 10).as_dict()


class Relay:
    def __init__(self, port: int) -> None:
        self.url = httpx.URL(f"http://127.0.0.1:{port}")
        # Only connecting is tried again, for 15 s in all, which outlasts a restart of the back.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self.transport = httpx.AsyncHTTPTransport(verify=False, limits=limits, retries=6)

    async def ask(self, scope: Scope, body: AsyncIterator[bytes]) -> Reply:
        """Raises Broken, or what reading the body does."""
        target = quote(scope.path or "/") + (
            f"?{quote(scope.query_string, safe=punctuation)}" if scope.query_string else ""
        )
        headers = [(name, value) for name, value in scope.headers.items() if name not in CONNECTION_HEADERS]
        # HTTP/1.0 needs no Host, as in a proxy's probe. Two are joined into one that Django refuses.
        host = ",".join(value for name, value in headers if name == "host") or scope.server
        headers = [("host", host), *(each for each in headers if each[0] != "host")]
        extensions = {"target": target.encode(), "timeout": TIMEOUTS}
        request = httpx.Request(scope.method, self.url, headers=headers, stream=_Sent(body), extensions=extensions)
        try:
            response = await self.transport.handle_async_request(request)
            headers = [each for each in response.headers.multi_items() if each[0] not in CONNECTION_HEADERS]
            if int(response.headers.get("content-length", MEMORY_BYTES)) < MEMORY_BYTES:
                return Reply(response.status_code, headers, b"".join([each async for each in response.aiter_raw()]))
        except httpx.TransportError as error:
            logger.error("The researchers' server did not answer: %s", type(error).__name__)
            raise Broken from error
        return Reply(response.status_code, headers, _Received(response))


class _Sent(httpx.AsyncByteStream):
    def __init__(self, body: AsyncIterator[bytes]) -> None:
        self.body = body

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self.body


class _Received:
    def __init__(self, response: httpx.Response) -> None:
        self.response, self.aclose = response, response.aclose

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self.response.aiter_raw():
                yield chunk
        except httpx.TransportError as error:
            raise Broken from error

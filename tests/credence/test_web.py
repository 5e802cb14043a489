"""The servers' own parts, with deadlines short enough to wait for. tests/faults has them in real servers."""

import asyncio
import threading
from collections import Counter
from types import SimpleNamespace

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.http import StreamingHttpResponse

from credence.web import back, replies, requests
from credence.web.front import Front
from credence.web.lanes import Lane, Lanes


class Exchange:
    """Stands in for granian. After `pieces` the sender goes quiet, and after `takes` chunks so does the reader."""

    def __init__(self, pieces=(), pause=0, takes=10**6):
        self.pieces, self.pause, self.takes = list(pieces), pause, takes
        self.status, self.body, self.aborted = None, b"", False

    def reader(self):
        return self

    async def read(self):
        await asyncio.sleep(self.pause if self.pieces else 3600)
        return self.pieces.pop(0), False

    def write_bytes(self, status, headers, body):
        self.status, self.body = status, body

    def writer(self, status, headers):
        self.status = status
        return SimpleNamespace(write_bytes=self._take, abort=lambda: setattr(self, "aborted", True))

    async def _take(self, chunk):
        self.takes -= 1
        await asyncio.sleep(0 if self.takes >= 0 else 3600)
        self.body += chunk

    def through(self, server, path, length=0):
        headers = {"host": "localhost", "content-length": str(length)}
        peers = {"server": "127.0.0.1:80", "client": "127.0.0.1:5"}
        scope = SimpleNamespace(method="POST", path=path, query_string="", headers=headers, **peers)
        asyncio.run(server.__rsgi__(scope, self))
        return self


def streaming(chunks):
    return back.Back(lambda environ, start_response: StreamingHttpResponse(chunks))


@pytest.mark.parametrize(("pieces", "pause"), [([b"first=4"], 0), ([b"x"] * 1000, 0.01)], ids=["quiet", "trickling"])
def test_a_body_that_does_not_come_ends_in_a_page_that_says_what_to_do(monkeypatch, pieces, pause):
    monkeypatch.setattr(requests, "SILENCE_SECONDS", 0.1)
    page = Exchange(pieces, pause).through(Front(WSGIHandler(), 9), f"/p/{'a' * 40}/", 1000)
    assert page.status == 408
    assert b"Your browser still has your answer" in page.body
    reply = Exchange(pieces, pause).through(back.Back(WSGIHandler()), "/api/v1/studies/", 1000)
    assert (reply.status, b'"timed_out"' in reply.body) == (408, True)


def test_a_download_that_is_not_read_is_given_up_and_its_file_deleted(monkeypatch):
    monkeypatch.setattr(replies, "STALL_SECONDS", 0.1)
    spools, usual = [], replies.Spool
    monkeypatch.setattr(replies, "Spool", lambda loop: spools.append(usual(loop)) or spools[-1])
    assert Exchange(takes=1).through(streaming([b"x" * 2**20] * 3), "/api/").aborted
    assert spools[0].file.closed


def test_a_download_is_whole_or_visibly_broken():
    def failing():
        yield b"half"
        raise RuntimeError("telltale")

    chunks = [bytes([number]) * 100_001 for number in range(30)]
    whole = Exchange().through(streaming(chunks), "/api/")
    assert (whole.body, whole.aborted) == (b"".join(chunks), False)
    assert Exchange().through(streaming(failing()), "/api/").aborted


def test_stuck_lanes_leave_threads_for_others_and_what_waited_too_long_never_runs():
    lanes, go, began = Lanes(8), threading.Event(), []

    def stick(name):
        return lambda deliver: (began.append(name), go.wait(30), deliver(name))

    async def main():
        now = asyncio.get_running_loop().time
        stuck = [lanes.run(Lane(name, 4), stick(name), now() + 0.5) for name in "abc" for _ in range(10)]
        free = lanes.run(Lane("d", 4), lambda deliver: deliver("served"), now() + 30)
        results = await asyncio.gather(*stuck, free, return_exceptions=True)
        go.set()
        await lanes.run(Lane("a", 4), lambda deliver: deliver(None), now() + 30)
        return results

    *late, served = asyncio.run(main())
    assert served == "served"
    assert all(isinstance(each, TimeoutError) for each in late)
    assert Counter(began) == {"a": 4, "b": 2, "c": 1}

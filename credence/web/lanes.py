"""Threads that are shared out so that no one queue can take them all."""

import asyncio
import logging
import threading
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[Callable[[T], None]], None]
"""Is given a function to deliver its result with, and may carry on after that."""


class Lane(NamedTuple):
    name: str
    width: int
    """The most threads that it may have at once."""


class Task(NamedTuple):
    lane: Lane
    work: Work[Any]
    result: asyncio.Future[Any]


class Lanes:
    """Lanes take turns. One gets a further thread only while more are free than it has, so some are left for others."""

    def __init__(self, threads: int) -> None:
        self.threads, self.free, self.started = threads, threads, 0
        self.running: Counter[Lane] = Counter()
        self.waiting: dict[Lane, deque[Task]] = {}
        self.ready: SimpleQueue[Task] = SimpleQueue()
        self.lock = threading.Lock()

    async def run(self, lane: Lane, work: Work[T], deadline: float) -> T:
        """Raises TimeoutError at the deadline, by the loop's clock. Work that hasn't begun by then never does."""
        loop = asyncio.get_running_loop()
        result: asyncio.Future[T] = loop.create_future()
        with self.lock:
            self.waiting.setdefault(lane, deque()).append(Task(lane, work, result))
            self._share_out()
        timer = loop.call_at(deadline, _settle, result, result.set_exception, TimeoutError)
        try:
            return await result
        finally:
            timer.cancel()

    def _share_out(self) -> None:
        while lane := self._next_lane():
            queue = self.waiting.pop(lane)
            task = queue.popleft()
            if queue:
                self.waiting[lane] = queue  # Behind the other lanes.
            if task.result.done():
                continue
            self.running[lane] += 1
            self.free -= 1
            self.ready.put(task)
            if self.started < self.threads - self.free:  # Only when needed, since each keeps a database connection.
                self.started += 1
                threading.Thread(target=self._work, daemon=True).start()

    def _next_lane(self) -> Lane | None:
        for lane in self.waiting:
            if self.running.get(lane, 0) < min(lane.width, self.free):
                return lane
        return None

    def _work(self) -> None:
        while True:
            self._perform(self.ready.get())

    def _perform(self, task: Task) -> None:
        lane, work, result = task
        try:
            work(partial(_deliver, result, result.set_result))
        except Exception as error:
            _deliver(result, result.set_exception, error)
        finally:
            with self.lock:
                self.free += 1
                self.running[lane] -= 1
                if not self.running[lane]:
                    del self.running[lane]
                self._share_out()


def _deliver(result: asyncio.Future[Any], setter: Callable[[Any], None], value: Any) -> None:
    with suppress(RuntimeError):  # The server has stopped.
        result.get_loop().call_soon_threadsafe(_settle, result, setter, value)


def _settle(result: asyncio.Future[Any], setter: Callable[[Any], None], value: Any) -> None:
    if not result.done():
        setter(value)
    elif isinstance(value, Exception):
        logger.error("A reply failed after it had begun, or after its deadline.", exc_info=value)

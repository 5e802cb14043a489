"""A study of 600 people goes on while other clients stall and researchers ask for the heaviest things at once."""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from typing import Any

import aiohttp

from benchmarks import harness, load
from benchmarks.harness import duration, report
from experiments.models import Response
from tests import qualtrics
from tests.faults.clients import half_sent
from tests.faults.crowd import Visitor
from tests.taking_part import link

TURNS_A_SECOND, SECONDS_A_SCREEN, SECONDS = 120, 5, 30
STALLED_FORMS, STALLED_DOWNLOADS = 200, 8
GOAL_SECONDS = 0.25
LARGE = "/api/v1/studies/large"
HEAVY = [
    f"{LARGE}/answers/?page_size=500",
    f"{LARGE}/trials/?page_size=500",
    f"{LARGE}/export/wide.xlsx",
    f"{LARGE}/export/wide.sav",
    "/admin/studies/large/check/",
    "/admin/studies/mock/check/",
    "/api/v1/schema/",
    "/api/v1/studies/imported/imports/",
]


class Run:
    def __init__(self, port: int) -> None:
        self.port, self.turns = port, []
        self.errors: Counter[str] = Counter()
        self.heavy: Counter[int] = Counter()
        self.downloads = 0

    def browser(self, **options: Any) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(f"http://127.0.0.1:{self.port}", **options)

    async def take_part(self, person: Visitor, times: list[float]) -> None:
        """A turn is timed from when it was due, so a server that falls behind can't slow the load down."""
        async with self.browser() as browser:
            for due in times:
                form = person.form()
                for pattern, _, answer in (each.rpartition("=") for each in load.ANSWERS):
                    form |= {name: answer for name in form if re.search(pattern, name)}
                await asyncio.sleep(due - time.monotonic())
                try:
                    async with browser.post(person.url, data=form, raise_for_status=True) as page:
                        person.html = await page.text()
                    self.turns.append(time.monotonic() - due)
                except aiohttp.ClientError as error:
                    self.errors[str(getattr(error, "status", type(error).__name__))] += 1

    async def stall_form(self, path: str) -> None:
        """Another takes its place when the server gives up on it."""
        while True:
            reader, writer = await asyncio.open_connection(sock=half_sent(self.port, path, b"answer=45")[0].socket)
            try:
                await reader.read(1)
            finally:
                writer.close()

    async def stall_download(self, headers: dict[str, str]) -> None:
        async with self.browser(headers=headers) as browser:
            while not (download := await browser.get(f"{LARGE}/export/answers.csv")).ok:
                download.close()
                await asyncio.sleep(0.2)
            self.downloads += 1
            await asyncio.Event().wait()

    async def work(self, path: str, headers: dict[str, str], table: bytes) -> None:
        async with self.browser(headers=headers) as browser:
            while True:
                ask: Callable[[str], Any] = browser.get
                if path.endswith("/imports/"):
                    (form := aiohttp.FormData({"dry_run": "true"})).add_field("file", table, filename="people.csv")
                    ask = partial(browser.post, data=form)
                async with ask(path) as reply:
                    async for _ in reply.content.iter_any():
                        pass
                self.heavy[reply.status] += 1
                await asyncio.sleep(0 if reply.ok else 0.2)

    async def run(self, people: list[Visitor], researchers: list[dict[str, str]], screens: int) -> None:
        paths, table = [people[0].url, people[0].link, "/admin/login/", "/api/v1/studies/"], long_table(300)
        trouble = [asyncio.create_task(self.stall_form(paths[n % len(paths)])) for n in range(STALLED_FORMS)]
        trouble += [asyncio.create_task(self.stall_download(researchers.pop())) for _ in range(STALLED_DOWNLOADS)]
        async with asyncio.timeout(300):
            while self.downloads < STALLED_DOWNLOADS:
                await asyncio.sleep(0.1)
        trouble += [asyncio.create_task(self.work(path, researchers.pop(), table)) for path in HEAVY]
        start = time.monotonic() + 1
        firsts = (start + SECONDS_A_SCREEN * number / len(people) for number in range(len(people)))
        times = ([first + SECONDS_A_SCREEN * screen for screen in range(screens)] for first in firsts)
        await asyncio.gather(*map(self.take_part, people, times))
        for task in trouble:
            assert task.cancel(), f"Part of the load ended early: {task.exception()!r}"


def long_table(count: int) -> bytes:
    rows = (
        [f"s{number}", event, *(str(person[name][event]) for name in qualtrics.QUESTIONS)]
        for number, person in enumerate(qualtrics.people(count))
        for event in qualtrics.EVENTS
    )
    return "\n".join(map(",".join, [["participant", "event", *qualtrics.QUESTIONS], *rows])).encode()


def researcher() -> dict[str, str]:
    """Each has a token and a session of their own, since one alone is given only a few threads."""
    client = harness.signed_in()
    cookie = f"sessionid={client.cookies['sessionid'].value}"
    return {"Authorization": client.defaults["HTTP_AUTHORIZATION"], "Cookie": cookie}


def measure(scale: float) -> None:
    harness.large_study(2 * harness.USUAL * scale)  # Its answers are 15 MB, more than the sockets on the way hold.
    study = harness.open_study("life-events", "running")
    harness.open_study("life-events", "imported"), harness.open_study("mock-trial-4", "mock")
    researchers = [researcher() for _ in range(STALLED_DOWNLOADS + len(HEAVY))]
    count, screens = round(TURNS_A_SECOND * SECONDS_A_SCREEN * scale), math.ceil(SECONDS * scale / SECONDS_A_SCREEN)
    with load.server() as server:
        with ThreadPoolExecutor(4) as pool:
            people = list(pool.map(lambda _: Visitor(link(study), [server.port], []).answer(), range(count)))
        asyncio.run((run := Run(server.port)).run(people, researchers, screens))
    stored = Response.objects.filter(participant__study=study, step__gt=0).count()
    turns = sorted(run.turns)
    p99 = turns[math.ceil(len(turns) * 0.99) - 1]
    report("Page turns", f"{count / SECONDS_A_SCREEN:.0f} a second, {stored:,} stored, {run.errors.total()} errors")
    report("Their median, p99 and longest", ", ".join(map(duration, (median(turns), p99, turns[-1]))))
    report("Researchers' requests meanwhile", ", ".join(f"{n} with status {code}" for code, n in run.heavy.items()))
    assert not run.errors and stored == count * screens, run.errors
    assert all(status < 300 or status == 429 for status in run.heavy), run.heavy
    assert p99 < GOAL_SECONDS, f"The goal is a p99 under {duration(GOAL_SECONDS)}."

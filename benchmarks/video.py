"""200 people load a 5 MB video at once, again and again, while people in a study without media turn pages."""

import asyncio
import math
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from statistics import median

import aiohttp

from benchmarks import harness, load
from benchmarks.harness import duration, report
from benchmarks.stalls import GOAL_SECONDS, Run
from benchmarks.viewers import download_together
from tests.faults.crowd import Visitor
from tests.media import illustrated, recording, showing
from tests.taking_part import link, open_study

VIEWERS, PEOPLE, SECONDS_A_SCREEN, SCREENS = 200, 120, 2, 5
FIRST_PAGE_BYTES = 15_000
# Bytes a second for each viewer, or 0 for as fast as the server sends.
LINES = {"on phones at 4 Mbit/s": 500_000, "as fast as they can": 0}


async def turn_pages(port: int, people: list[Visitor]) -> list[float]:
    run, start = Run(port), time.monotonic() + 0.5
    firsts = (start + SECONDS_A_SCREEN * number / len(people) for number in range(len(people)))
    times = ([first + SECONDS_A_SCREEN * screen for screen in range(SCREENS)] for first in firsts)
    await asyncio.gather(*map(run.take_part, people, times))
    assert not run.errors, run.errors
    return sorted(run.turns)


async def weight(url: str, html: str) -> int:
    """Of a page with its style and script, as they are sent."""
    files = [each.split('"')[0] for each in html.split('="/static/')[1:]]
    async with aiohttp.ClientSession(url, auto_decompress=False) as browser:
        return len(html.encode()) + sum([len(await (await browser.get(f"/static/{each}")).read()) for each in files])


def connections() -> int:
    busy = "SELECT count(*) FROM pg_stat_activity WHERE datname = 'benchmark'"
    return harness.administer(busy)[0][0]


def measure(scale: float) -> None:
    harness.empty_database()
    film = recording("mp4", "libx264", size=(426, 240), frames=152, noise=True)
    video = open_study(illustrated(showing("![Snow](snow.mp4)"), files={"snow.mp4": film})).protocol.media["snow.mp4"]
    study, viewers = harness.open_study("life-events", "running"), round(VIEWERS * min(scale, 1))
    report("The video", f"{video.bytes / 10**6:.1f} MB")
    assert video.bytes >= 5 * 10**6
    with load.server() as server, ProcessPoolExecutor(1, get_context("spawn")) as apart:

        def newcomers() -> list[Visitor]:
            with ThreadPoolExecutor(4) as pool:
                return list(pool.map(lambda _: Visitor(link(study), [server.port], []).answer(), range(PEOPLE)))

        def summary(name: str, people: list[Visitor]) -> float:
            turns = asyncio.run(turn_pages(server.port, people))
            p99 = turns[math.ceil(len(turns) * 0.99) - 1]
            report(f"Page turns {name}", f"median {duration(median(turns))}, p99 {duration(p99)}")
            return p99

        first_page = asyncio.run(weight(server.url, Visitor(link(study), [server.port], []).html))
        report("First page without media, with its style and script", f"{first_page / 1000:.1f} KB")
        summary("alone", newcomers())
        slowest, url = [], server.url + video.address
        for name, speed in LINES.items():
            people = newcomers()
            apart.submit(download_together, url, 0, 0, 0, 0).result()  # Starts the process.
            downloads = apart.submit(download_together, url, video.bytes, viewers, speed, SECONDS_A_SCREEN * SCREENS)
            slowest.append(summary(f"beside {viewers} viewers {name}", people))
            report(f"Connections to the database, and downloads, {name}", f"{connections()}, {downloads.result()}")
    assert first_page < FIRST_PAGE_BYTES
    assert max(slowest) < GOAL_SECONDS, f"The goal is a p99 under {duration(GOAL_SECONDS)}."

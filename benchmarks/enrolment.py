"""Enrolments a second, with 1,000 and with 100,000 people in. Each is the link, the consent and the first screen."""

import asyncio
import os
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from django.db import connection
from django.utils import timezone

from benchmarks import harness, load
from benchmarks.harness import report
from experiments.models import Identity, Response, Study
from experiments.participation import assignment
from tests.commands import Server, children, family
from tests.taking_part import link

GOAL = 400
AT_ONCE, PEOPLE_A_ROUND = 16, 1_000
HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="(\w*)"')


async def arrive(port: int, study: Study, people: int) -> None:
    """Speaks HTTP itself, since a client library would take a large share of the server's two cores."""

    async def ask(path: str, form: str = "") -> tuple[str, str]:
        sent = f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(form)}\r\n" if form else ""
        writer.write(f"{'POST' if form else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n{sent}\r\n{form}".encode())
        lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().splitlines()
        assert lines[0].split()[1] == ("303" if form else "200"), lines[0]
        headers = dict(line.split(": ", 1) for line in lines[1:])
        return headers.get("location", ""), (await reader.readexactly(int(headers["content-length"]))).decode()

    for _ in range(people):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        _, page = await ask(path := link(study, secrets.token_hex(12), secrets.token_hex(12)))
        own_address, _ = await ask(path, urlencode([*HIDDEN.findall(page), ("consent", "yes")]))
        assert 'name="_step" value="1"' in (await ask(own_address))[1]
        writer.close()


def rate(server: Server, study: Study, people: int) -> float:
    async def crowd() -> None:
        await asyncio.gather(*(arrive(server.port, study, people // AT_ONCE) for _ in range(AT_ONCE)))

    return people / harness.seconds_for(lambda: asyncio.run(crowd()), 1)


def processor_seconds(server: Server) -> list[float]:
    """Used so far by the server, by Postgres and by this process."""

    def stat(pid: int) -> list[str]:
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return []

    def seconds(pids: set[int]) -> float:
        # With the time of children that have ended.
        return sum(int(ticks) for pid in pids for ticks in stat(pid)[11:15]) / os.sysconf("SC_CLK_TCK")

    postmaster = int(stat(connection.connection.info.backend_pid)[1])
    return [seconds(family(server)), seconds({postmaster, *children(postmaster)}), time.process_time()]


def measure(scale: float) -> None:
    people, rates = AT_ONCE * round(PEOPLE_A_ROUND * scale / AT_ONCE), []
    for size in (harness.USUAL * scale, harness.CROWD * scale**2):
        study = harness.large_study(harness.DISTINCT)
        # Without the copies' earlier screens, which take minutes to make and which enrolment never reads.
        harness.multiply(max(1, round(size / harness.DISTINCT)), own_rows=(Identity,))
        connection.cursor().execute("VACUUM").execute("CHECKPOINT")  # As Postgres would have by now.
        before, where = study.participants.count(), f"{study.participants.count():,} in"
        Study.objects.update(places=10 * harness.CROWD)  # With a limit, the link counts the places too.
        with load.server() as server:
            rate(server, study, 4 * AT_ONCE)
            began = processor_seconds(server)
            rates.append(median(rate(server, study, people) for _ in range(load.ROUNDS)))
            spent = [end - start for start, end in zip(began, processor_seconds(server), strict=True)]
        each = ", ".join(f"{1000 * seconds / (load.ROUNDS * people):.2f}" for seconds in spent)
        report(f"Enrolments a second, {where}", f"{rates[-1]:.0f}")
        report(f"Processor ms for each in the server, Postgres and the driver, {where}", each)

        added, now = 4 * AT_ONCE + load.ROUNDS * people, timezone.now()
        assert study.participants.count() == before + added
        assert Response.objects.filter(participant__gt=before, step=0).count() == added
        assert assignment.places_held(study, now) == assignment.count_holders(study, now)
    assert scale < 1 or min(rates) >= GOAL, f"The goal is {GOAL} enrolments a second."

"""Every admin page of a large study. None may fail, take over 300 ms, or make more queries than for a small study.

Routes come from the URL configuration, so a new page is covered by itself; one with a new kind of argument fails
until `arguments` gives it a value.
"""

import sys
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from django.db import connection
from django.urls import get_resolver, reverse
from django.utils import timezone

from analysis.core.pooling import Scope
from analysis.results.computation import compute
from benchmarks import harness
from experiments.models import Invitation, Job

LIMIT_MS = 300
# These grow with a file: the steps of an import, which imports.py times, and an archive's download.
FILES = ("/data/import/<", "/data/import/undo/<", "/data/archive/<")
# Views of one route that do different work.
QUERIES = {
    "panel:participants": ["", "?page=9999", "?flagged=on", "?flag=speeding", "?q=p0&sample=included"],
    "panel:download": ["?table=codebook"],  # The other tables are streamed files, which grow with the study.
}


def routes(patterns: list[Any], path: str = "", space: str = "", names: Any = ()) -> Iterator[tuple[str, list[str]]]:
    """Each named admin route, with the names of its arguments."""
    for each in patterns:
        here, needs = path + str(each.pattern), [*names, *each.pattern.regex.groupindex]
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, here, f"{space}{each.namespace}:" if each.namespace else space, needs)
        elif each.name and here.startswith("admin/") and not any(part in here for part in FILES):
            yield space + each.name, needs


def arguments(study: Any, user: Any) -> dict[str, Any]:
    """By argument, or by `route argument` where one name has several meanings."""
    protocol, digest = study.protocol, Invitation.digest_of("secret")
    study.invitations.create(role="viewer", digest=digest, by=user, expires_at=timezone.now() + study.timeout)
    groups = (name for name in protocol.placed if name not in protocol.screens and name not in protocol.loops)
    job = {"kind": "benchmark", "arguments": {}, "max_attempts": 1, "time_limit": study.timeout, "state": "done"}
    return {
        "slug": study.slug,
        "pseudonym": study.participants.usable()[0].pseudonym,
        "number": 1,
        "pk": 1,
        "key": Job.objects.create(study=study, **job).pk,
        "secret": "secret",
        "analysis:file name": "estimates.csv",
        "panel:design_section name": "consent",
        "panel:design_screen name": max(protocol.screens, key=lambda name: len(protocol.screens[name].parts)),
        "panel:design_group name": next(groups),
        "panel:design_loop name": next(iter(protocol.loops)),
        "name": next(iter(protocol.materials)),
    }


def analyse(study: Any) -> None:
    """What the job worker would have done, so that the pages have results to show."""
    compute(study, Scope("real"), quick=True)


def visit(client: Any, path: str) -> tuple[Any, float, float, int]:
    """The response, milliseconds by the clock and of CPU, and the number of queries."""
    queries = []

    def count(execute: Any, sql: str, *rest: Any) -> Any:
        queries.append(sql)
        return execute(sql, *rest)

    started, cpu = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(count):
        response = client.get(path)
    return response, 1000 * (time.perf_counter() - started), 1000 * (time.process_time() - cpu), len(queries)


def measure(scale: float) -> None:
    study, user = harness.large_study(harness.DISTINCT), harness.researcher()
    analyse(study)
    client = harness.signed_in(raise_request_exception=False)

    given, small, faults = arguments(study, user), {}, []
    client.get(reverse("panel:invitation", args=[given["secret"]]))  # Opens the page that it leads to.
    for name, needs in routes(get_resolver().url_patterns):
        values = {each: given.get(f"{name} {each}", given.get(each)) for each in needs}
        if None in values.values():
            faults.append(f"{name}: give `arguments` a value for each of {', '.join(needs)}")
            continue
        for path in (reverse(name, kwargs=values) + query for query in QUERIES.get(name, [""])):
            if client.get(path).status_code != 405:  # It also warms what a process keeps.
                small[path] = visit(client, path)[3]

    harness.multiply(max(1, round(harness.USUAL * scale / harness.DISTINCT)))
    analyse(study)
    print(f"{study.participants.count():,} people. Median of 3 visits, after the first.")
    print("status   first      ms     CPU  queries  page")
    walls = []
    for path, few in small.items():
        (response, first, *_), *later = (visit(client, path) for _ in range(4))
        wall, cpu, many = (median(each[index] for each in later) for index in (1, 2, 3))
        print(f"{response.status_code:6} {first:7.0f} {wall:7.0f} {cpu:7.0f} {few:3} {many:4}  {path}", flush=True)
        walls.append(wall / 1000)
        tests = {"failed": response.status_code >= 400, "slow": wall > LIMIT_MS, "more queries": many > few}
        faults += [f"{path}: {fault}" for fault, found in tests.items() if found]
    harness.report("The median page", harness.duration(median(walls)))
    harness.report("The slowest page", harness.duration(max(walls)))
    sys.exit("\n".join(faults) or 0)

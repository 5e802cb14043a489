"""The hard moments of a launch: a thousand at once, late screens, a fit in the background, and a huge study."""

import resource
from statistics import median

from analysis.core.pooling import Scope
from analysis.results.jobs import start_analysis
from benchmarks import harness, load
from benchmarks.harness import duration, report, seconds_for
from experiments import jobs
from experiments.models import Study
from tests.commands import Server, reaches
from tests.faults.crowd import Visitor
from tests.taking_part import link


def arrive(server: Server, study: Study) -> Visitor:
    return Visitor(link(study), [server.port], [])


def screens(server: Server, study: Study, people: int, where: str) -> None:
    """One person at a time, on the first three events and the last three."""
    early, late = [], []
    for _ in range(people):
        person = arrive(server, study).go_on(until="risk_after")
        turns = []
        while 'name="attention"' not in person.html:
            turns.append(seconds_for(person.answer, 1))
        assert not person.setbacks and person.row.responses.count() == person.row.step
        early, late = early + turns[:9], late + turns[-9:]
    report(f"A turn early and late, {where}", f"{duration(median(early))} and {duration(median(late))}")


def steady_rate(server: Server, study: Study, seconds: float) -> str:
    return load.rate(*(load.walk(server, study, 16, seconds) for _ in range(load.ROUNDS)))


def measure(scale: float) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    seconds, rush = max(1, 5 * scale), round(1000 * scale**2)
    study = harness.large_study(harness.USUAL * scale)
    with load.server() as server:
        load.walk(server, study, 8, 1)
        where = f"{harness.USUAL * scale:,.0f} already in"
        report(f"16 at once, {where}", steady_rate(server, study, seconds))
        screens(server, study, round(10 * scale), where)
        report(f"{rush:,} at once", load.rate(load.walk(server, study, rush, 4 * seconds)))
        report("The server's peak memory", f"{load.peak_mb(server):,.0f} MB")

        fit = reaches(start_analysis(study, Scope("real"), by=None), lambda job: job.progress or job.is_finished)
        run = load.walk(server, study, 16, seconds)
        fit.refresh_from_db()
        assert fit.state == "running", f"The fit is {fit.state}. {fit.error}"
        report("16 at once, while a fit runs", load.rate(run))
        jobs.cancel(fit)

    study = harness.large_study(harness.CROWD * scale**2)
    with load.server() as server:
        load.walk(server, study, 8, 1)
        where = f"a crowd of {harness.CROWD * scale**2:,.0f} already in"
        report(f"16 at once, {where}", steady_rate(server, study, seconds))
        screens(server, study, round(10 * scale), where)

"""Each feature through each interface that has it, from asking to having the result.

The admin and the API are a real server's, so their times include waiting for a job and starting its process.
"""

from collections.abc import Callable
from itertools import count
from typing import Any

from analysis.admin.archive import MAX_PEOPLE
from analysis.archive.restoration import restore
from analysis.archive.writer import make_archive
from analysis.core.pooling import Scope
from analysis.power.artefact import ArtefactCheck
from analysis.power.sizes import Simulation, analytic_power
from analysis.preregistration import documents
from analysis.results.computation import compute
from benchmarks import doors, harness
from benchmarks.doors import Site
from experiments.exports.downloads import export
from experiments.exports.selection import Selection
from experiments.models import Study
from experiments.participation.simulation import simulate
from experiments.protocol.loader import built_in
from experiments.studies import deletion, lifecycle

API, ADMIN = "/api/v1/studies/large/", "/admin/studies/large/"
OUT, ZIP = harness.FOLDER / "out", harness.FOLDER / "archive.zip"
SLUGS = (f"new-{number}" for number in count())
Task = Callable[[], Any] | None


def compare(feature: str, *, command: list[Any], python: Task = None, api: Task = None, admin: Task = None) -> None:
    for name, task in (("Python", python), ("API", api), ("admin", admin)):
        if task:
            harness.report(f"{feature}: {name}", harness.duration(harness.seconds_for(task, 1)))
    harness.report(f"{feature}: command", doors.command(*command))


def analysis(study: Study, site: Site, feature: str) -> None:
    compare(
        feature,
        python=lambda: compute(study, Scope("real")),
        command=["analyze", "large", "--out", OUT],
        api=lambda: (site.call(f"{API}analyses/"), site.job(), site.get(f"{API}estimates/")),
        admin=lambda: (site.submit(f"{ADMIN}results/start/"), site.job(), site.get(f"{ADMIN}results/")),
    )


def files(study: Study, site: Site) -> None:
    compare(
        "wide.csv",
        python=lambda: b"".join(export(Selection(study), "wide", "csv", by=None)),
        command=["export", "large", "--out", harness.FOLDER / "wide.csv"],
        api=lambda: site.get(f"{API}export/wide.csv"),
        admin=lambda: site.get(f"{ADMIN}data/download/", table="wide"),
    )
    page = f"{ADMIN}data/archive/"
    compare(
        "Archive",
        python=lambda: make_archive(study, Scope("real"), ZIP, name="large", free_text=False, progress=lambda *_: None),
        command=["archive", "large", "--out", ZIP],
        api=lambda: (site.call(f"{API}archives/"), site.get(f"{API}archives/{site.job().pk}/file/")),
        admin=lambda: (site.submit(page, scope=""), site.get(f"{page}{site.job().result}/")),
    )

    def upload() -> None:
        site.submit("/admin/restore/", {"archive": (ZIP.name, ZIP.read_bytes())}, slug=next(SLUGS))

    compare(
        "Restore",
        python=lambda: restore(ZIP, slug=next(SLUGS)),
        command=["restore", ZIP, "--slug", next(SLUGS)],
        admin=upload if study.participants.count() <= MAX_PEOPLE else None,
    )
    assert {each.participants.count() for each in Study.objects.all()} == {study.participants.count()}


def erasure(study: Study, site: Site) -> None:
    first, second, third = study.participants.usable().values_list("pseudonym", flat=True)[:3]
    compare(
        "Erasing a person",
        python=lambda: deletion.erase_person(study, deletion.find_person(study, first)),
        command=["erase_person", "large", second, "--yes"],
        admin=lambda: site.submit(f"{ADMIN}settings/privacy/erase/", pseudonym=third),
    )


def setting_up(study: Study, site: Site) -> None:
    """None of these grows with the study."""
    compare(
        "A new study",
        python=lambda: lifecycle.create_study(built_in("life-events"), next(SLUGS)),
        command=["create_study", "life-events", "--slug", next(SLUGS)],
        admin=lambda: site.submit("/admin/new/", name="New", protocol="life-events"),
    )
    compare(
        "Pre-launch check",
        command=["check_protocol", "life-events"],
        admin=lambda: site.get(f"{ADMIN}check/"),
    )
    compare(
        "Simulating 200 people",
        python=lambda: simulate(study, 200),
        command=["simulate", "large", "-n", 200],
        admin=lambda: site.submit(f"{ADMIN}preview/simulate/"),
    )
    compare(
        "Power by formula",
        python=lambda: analytic_power(study.protocol),
        command=["power", "life-events"],
        api=lambda: site.get(f"{API}power/"),
        admin=lambda: site.get(f"{ADMIN}plan/"),
    )
    compare(
        "Preregistration document",
        python=lambda: documents.document_of(documents.preregistration_of(study)),
        command=["preregister", "large", "--out", harness.FOLDER / "plan.html"],
        api=lambda: site.get(f"{API}preregistration/document/"),
        admin=lambda: site.get(f"{ADMIN}preregistration/document/"),
    )


def planning(study: Study, site: Site, runs: int) -> None:
    sizes = list(range(50, 450, 50))
    typed, page = ",".join(map(str, sizes)), f"{ADMIN}plan/simulation/"
    compare(
        "Power curve",
        python=lambda: Simulation.of(study.protocol, sizes, runs=runs).run(),
        command=["power", "life-events", "--simulate", "--sizes", typed, "--runs", runs],
        api=lambda: (site.call(f"{API}power/simulations/", sizes=sizes, runs=runs), site.job()),
        admin=lambda: (site.submit(page, sizes=typed, runs=runs), site.job(), site.get(page)),
    )
    page = f"{ADMIN}plan/artefact-check/"
    compare(
        "Artefact check",
        python=lambda: ArtefactCheck.of(study.protocol, runs=runs).run(None, lambda *_: None),
        command=["artefact_check", "life-events", "--runs", runs],
        api=lambda: (site.call(f"{API}artefact-checks/", runs=runs), site.job()),
        admin=lambda: (site.submit(page, runs=runs), site.job(), site.get(page)),
    )


def measure(scale: float) -> None:
    study = harness.large_study(harness.USUAL * scale, "mock-trial-2")
    with doors.site() as site:
        analysis(study, site, "Mock-trial analysis")
        files(study, site)
        erasure(study, site)
    study = harness.large_study(harness.DISTINCT * scale)
    with doors.site() as site:
        setting_up(study, site)
        planning(study, site, max(20, round(50 * scale)))
        analysis(study, site, "Life-event analysis")

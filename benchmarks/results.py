"""Results for a life-event study: the first computation, then each page and API call once it is stored."""

from functools import partial

from analysis.core.pooling import Scope
from analysis.results.computation import compute
from benchmarks import harness

API, ADMIN = "/api/v1/studies/large/", "/admin/studies/large/"


def measure(scale: float) -> None:
    study, client = harness.large_study(harness.USUAL * scale), harness.signed_in()

    def visit(path: str) -> None:
        assert client.get(path).status_code == 200

    with harness.timed("First computation"):
        compute(study, Scope("real"), quick=True)  # In a request for a small study, and in a job for a large one.
    pages = {
        "API, estimates": API + "estimates/",
        "API, results": API + "results/",
        "Results tab": ADMIN + "results/",
        "Table of people": ADMIN + "results/people/",
        "One person": f"{ADMIN}participants/{study.participants.usable()[0].pseudonym}/",
    }
    for name, path in pages.items():
        harness.report(name, harness.duration(harness.seconds_for(partial(visit, path))))

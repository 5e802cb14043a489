"""The researcher's pages for a survey of 1,600 questions with 500 items on its checklist."""

from functools import partial
from typing import Any

from analysis.core.pooling import Scope
from analysis.results.computation import compute
from benchmarks import harness
from experiments.models import ChecklistItem
from experiments.participation.simulation import simulate
from experiments.protocol.loader import validate
from experiments.studies import lifecycle

PAGES = ("design/", "design/checklist/", "design/screen/page_400/", "check/", "preview/")


def question(number: int) -> dict[str, Any]:
    asked = {"name": f"q{number}", "label": f"How much do you agree with statement {number}?"}
    if number % 8 == 0:
        return asked | {"type": "matrix", "rows": [{"name": f"q{number}_{n}", "label": f"Row {n}"} for n in range(5)]}
    if number % 8 == 7:
        return asked | {"type": "slider", "when": f"q{number - 5} == 1"}
    return asked | {"type": "choice", "options": [{"value": n, "label": f"Option {n}"} for n in range(1, 6)]}


def measure(scale: float) -> None:
    harness.empty_database()
    screens = [
        {"screen": f"page_{n}", "title": "Your views", "questions": [question(2 * n), question(2 * n + 1)]}
        for n in range(800)
    ]
    flow = [{"group": f"block_{n}", "flow": screens[n : n + 8]} for n in range(0, 800, 8)]
    protocol = validate({"format": 1, "title": "Long", "minutes": 60, "consent": {"text": "Hello"}, "flow": flow})
    study = lifecycle.create_study(protocol, "long", by=harness.researcher())
    ChecklistItem.objects.bulk_create(
        ChecklistItem(study=study, number=n, qid=f"QID{n}", place=f"page_{n}", happened="Lost.", remedy=f"Do {n % 9}.")
        for n in range(1, 501)
    )
    client = harness.signed_in()

    def visit(page: str) -> None:
        assert client.get(f"/admin/studies/long/{page}").status_code == 200

    for page in PAGES:
        first, later = (harness.duration(harness.seconds_for(partial(visit, page), times)) for times in (1, 3))
        harness.report(page, f"{first} at first, then {later}")
    with harness.timed("Simulating 200 people"):
        simulate(study, 200, seed=1)
    with harness.timed("Their results, in a job"):
        compute(study, Scope("simulated"), quick=True)
    seconds = harness.seconds_for(partial(visit, "results/?data=simulated"))
    harness.report("results/, once stored", harness.duration(seconds))

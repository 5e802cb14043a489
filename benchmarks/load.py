"""Load on a real `serve`, from the black-box driver in ../shared, which treats oTree and Credence alike."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import FOLDER, ROOT
from experiments.models import Response, Study
from tests.commands import Server, family, serving
from tests.taking_part import link

SHARED = ROOT.parent / "shared"
ROUNDS = 3
# The checks' right answers, without which people would be screened out early.
ANSWERS = ["fact_1$|^task_action$=b", "fact_2$|^rules_bonus$=c", "^rules_side$=a", "^age$=30", "^attention$=77"]
ANSWERS += ["^urn_same$=b", "^urn_replaced$|^urn_scale$=a", "^urn_bonus$=c"]


@contextmanager
def server() -> Iterator[Server]:
    """With every default, and its workers started."""
    with serving(FOLDER, env={"DATABASE_URL": os.environ["DATABASE_URL"]}) as running:
        for _ in range(20):
            assert running.healthy()
        yield running


def peak_mb(running: Server) -> float:
    """Summed over the server's processes."""
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in {running.process.pid} | family(running))
    return sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024


def drive(url: str, concurrent: int, seconds: float) -> dict[str, Any]:
    command = [sys.executable, SHARED / "tools" / "walk.py", url, "-n100000", f"-c{concurrent}", f"-t{seconds}"]
    command += [f"--answer={answer}" for answer in ANSWERS]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def walk(running: Server, study: Study, concurrent: int, seconds: float) -> dict[str, Any]:
    """Counts only if every turn was stored, since the driver takes any page without a form for the end."""
    last = Response.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    ended = study.participants.filter(progress="finished")
    before = ended.count()
    run = drive(running.url + link(study, "{pid}", "{pid}"), concurrent, seconds)
    stored, finished = Response.objects.filter(pk__gt=last).count(), ended.count() - before
    assert not run["errors"], run
    assert (stored, finished) == (run["turns"], run["completed"]), f"{stored} stored and {finished} finished: {run}"
    return run


def rate(*runs: dict[str, Any]) -> str:
    """Of the median run."""
    run = sorted(runs, key=lambda run: run["turns_per_s"])[len(runs) // 2]
    return f"{run['turns_per_s']:.0f} turns/s, median {run['p50_ms']:.0f} ms, p99 {run['p99_ms']:.0f} ms"

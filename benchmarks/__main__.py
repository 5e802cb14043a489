"""Runs the benchmarks at their usual size and at ten times that, on a durable Postgres of their own.

That Postgres, with the studies built in it, is kept in the temporary folder for the next run. Memory is read on Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.cluster import Cluster, programs

HERE = Path(__file__).parent
SCRIPTS = (path for path in HERE.glob("[a-z]*.py") if path.stem != "harness")
NAMES = sorted(path.stem for path in SCRIPTS if "\ndef measure(scale" in path.read_text())
SCALES = {"tiny": 0.1, "usual": 1, "tenfold": 10}
# These choose their own sizes.
ONCE = {"checking", "enrolment", "launch", "side_by_side", "stalls", "start_up", "stimulus", "video"}

Table = dict[tuple[str, str], dict[str, str]]


def run(name: str, scale: float, cluster: Cluster) -> tuple[bool, list[tuple[str, str]]]:
    """In a process of its own, so that none inherits another's memory. Gives success and the figures."""
    with tempfile.TemporaryDirectory() as folder:
        (figures := Path(folder, "figures.jsonl")).touch()
        settings = {"CREDENCE_DATA_DIR": folder, "DATABASE_URL": cluster.url("benchmark"), "CREDENCE_PUBLIC_URL": ""}
        settings["DJANGO_SETTINGS_MODULE"] = "credence.settings"
        code = f"import credence.wsgi; from benchmarks.{name} import measure; measure({scale})"
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-c", code], env=os.environ | settings, cwd=HERE.parent)
        _, status, usage = os.wait4(process.pid, 0)
        whole = f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"
        rows = list(map(json.loads, figures.read_text().splitlines()))
    return not status, [*rows, ("Whole script; its largest process", "FAILED" if status else whole)]


def show(table: Table, sizes: list[str]) -> None:
    lines = [["Benchmark", "Measure", *sizes]]
    lines += [[*key, *(figures.get(size, "") for size in sizes)] for key, figures in table.items()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print("\n" + "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser("./dev benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(NAMES)}")
    parser.add_argument("--size", choices=SCALES, help="only this size; tiny checks that the scripts work")
    parser.add_argument("--prepare", action="store_true", help="only build the large studies, which takes minutes")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"There is no benchmark {unknown[0]}. Choose from {', '.join(NAMES)}.")
    if not programs():
        parser.error("The benchmarks need Postgres to be installed.")
    names = ["harness"] if options.prepare else options.names or NAMES
    sizes = [options.size] if options.size else ["usual", "tenfold"]
    table: Table = defaultdict(dict)
    failed = []
    with Cluster(Path(tempfile.gettempdir(), f"credence-benchmarks-{os.getuid()}")) as cluster:
        for name in names:
            for size in sizes[:1] if name in {*ONCE, "harness"} else sizes:
                print(f"\n== {name}, {size}", flush=True)
                worked, figures = run(name, SCALES[size], cluster)
                failed += [] if worked else [f"{name} ({size})"]
                for measure, figure in figures:
                    table[name, measure][size] = figure
    show(table, sizes)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()

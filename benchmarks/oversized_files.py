"""Refusing small files that stand for huge tables. Each is read in a fresh process, whose peak memory is reported."""

import subprocess
import sys

from benchmarks import harness
from tests import oversized

READ = """
import sys, time
from experiments.errors import CredenceError
from experiments.spreadsheets import read_file, read_table
started = time.perf_counter()
try:
    read_table(read_file(sys.argv[1]), "file")
except CredenceError:
    print(time.perf_counter() - started, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def measure(scale: float) -> None:
    """The files are the same at every scale."""
    file = harness.FOLDER / "oversized"
    for name, make in oversized.FILES.items():
        size = file.write_bytes(make())
        seconds, peak = map(
            float, subprocess.check_output([sys.executable, "-c", READ, file], cwd=harness.ROOT).split()
        )
        harness.report(f"Refusing {name} ({size // 1000:,} KB)", f"{harness.duration(seconds)}, {peak / 1024:,.0f} MB")

"""The regression engine on crossed random slopes beside R's lmerTest, and the fits behind a power curve.

python -m benchmarks.models [SCALE] runs it without a database.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.stats.design import ModelFrame
from analysis.stats.model import fit_design, fit_model

MODELS = Path(__file__).resolve().parents[2] / "shared" / "reference" / "models"
CROSSED = "y ~ frame + (1 + frame | participant) + (1 + frame | item)"
ITEMS, SIZES, RUNS = 40, range(25, 201, 25), 500


def measure(scale: float) -> None:
    from benchmarks import harness

    for name, figure in figures(scale, with_r=scale == 1):
        harness.report(name, figure)


def figures(scale: float, with_r: bool) -> Iterator[tuple[str, str]]:
    formulas = pd.read_csv(MODELS / "cases.csv", index_col="table")["formula"]
    for name in ("word-naming", "aggression"):
        table, formula = pd.read_csv(MODELS / f"{name}.csv"), formulas[name]
        for more in (["participant"], ["item"]) if scale > 1 else ([],):
            larger = _repeated(table, more[0], round(scale), formula.split()[0]) if more else table
            label = f"{name}, more of each {more[0]}" if more else name
            yield f"{label}: fit and tests", _timed(lambda t=larger, f=formula: fit_model(t, f).estimates())
        if scale == 1:
            yield f"{name}: the whole command", _whole_command(MODELS / f"{name}.csv", formula)
        if with_r and shutil.which("Rscript"):
            with tempfile.TemporaryDirectory() as folder:
                command = ["Rscript", MODELS / "model.R", MODELS / f"{name}.csv", formula, Path(folder, "out.csv")]
                printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            yield f"{name}: the same in R", f"{float(printed.split()[-1]):.1f} s"
    runs = round(RUNS * min(scale, 1))
    sizes = [round(size * max(scale, 1)) for size in SIZES]
    yield f"Power curve of {len(sizes)} sizes, {ITEMS} items", _timed(lambda: [_power(size, runs) for size in sizes])


def _whole_command(table: Path, formula: str) -> str:
    """Start-up, reading the file, the fit, the tests, a figure and the report."""
    with tempfile.TemporaryDirectory() as folder:
        manage, started = Path(__file__).resolve().parents[1] / "manage.py", time.perf_counter()
        command = [sys.executable, manage, "analyze", "--trials", table, "--model", formula, "--out", folder]
        subprocess.run(command, capture_output=True, check=True)
        return f"{time.perf_counter() - started:.2f} s"


def _repeated(table: pd.DataFrame, group: str, times: int, outcome: str) -> pd.DataFrame:
    """Copies under new names, with a little noise so that they aren't exact twins."""
    found = pd.concat([table.assign(**{group: table[group] + f"-{copy}"}) for copy in range(times)])
    y, rng = found[outcome].to_numpy(), np.random.default_rng(1)
    noisy = y ^ (rng.random(len(y)) < 0.05) if y.dtype.kind == "i" else rng.normal(y, 0.3 * y.std())
    return found.assign(**{outcome: noisy})


def _power(people: int, runs: int) -> float:
    rng, (person, item) = np.random.default_rng(people), np.divmod(np.arange(people * ITEMS), ITEMS)
    side = (person + item) % 2 - 0.5
    design = ModelFrame(pd.DataFrame({"participant": person, "item": item, "frame": side > 0}), CROSSED)
    found = 0
    for _ in range(runs):
        own, of_item = rng.normal(0, [0.5, 0.3], (people, 2))[person], rng.normal(0, [0.4, 0.2], (ITEMS, 2))[item]
        y = rng.normal(own[:, 0] + of_item[:, 0] + side * (0.15 + own[:, 1] + of_item[:, 1]))
        found += (fit_design(design, y).test("frame").p or 1) < 0.05
    return found / runs


def _timed(task: Callable[[], object]) -> str:
    started, used = time.perf_counter(), time.process_time()
    task()
    return f"{time.perf_counter() - started:.2f} s ({time.process_time() - used:.2f} s of CPU)"


if __name__ == "__main__":
    for row in figures(float(sys.argv[1]) if sys.argv[1:] else 1, with_r=False):
        print(*row, sep=": ", flush=True)

"""Imports and analyses Powell's responses with the Python that runs this, and checks the published numbers.

It needs only an installed Credence. It runs as on a computer whose console and files aren't UTF-8.
"""

import csv
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
RESPONSES = ROOT.parent / "shared" / "data" / "powell-2022-responses.csv"
# Powell (2022), and how far off ours may be, given his rounding and the sampler's error.
PUBLISHED = {
    ("n_participants", "estimate"): (186, 0),
    ("rational.r2", "estimate"): (0.62, 0.005),
    ("rational.n_r2_above_90", "estimate"): (30, 0),
    ("conservatism.r2", "estimate"): (0.724, 0.003),
    ("conservatism.alpha", "estimate"): (0.60, 0.01),
    ("conservatism.alpha", "lower"): (0.57, 0.01),
    ("conservatism.alpha", "upper"): (0.64, 0.01),
    ("conservatism.elpd_gain", "estimate"): (1843, 20),
    ("optimism.beta", "estimate"): (-0.10, 0.01),
    ("optimism.beta", "lower"): (-0.14, 0.01),
    ("optimism.beta", "upper"): (-0.06, 0.01),
    ("optimism.elpd_gain", "estimate"): (72.8, 15),
    ("optimism.n_pessimists", "estimate"): (25, 3),
    ("optimism.n_optimists", "estimate"): (3, 2),
}
NOT_UTF_8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}


def analyze(folder: str) -> dict[str, dict[str, str]]:
    environment = os.environ | NOT_UTF_8 | {"CREDENCE_DATA_DIR": folder, "DATABASE_URL": ""}
    for arguments in (
        ["create_study", "life-events", "--slug", "powell"],
        ["import_responses", "powell", RESPONSES, "--map", ROOT / "examples" / "powell-2022.map.yaml"],
        ["analyze", "powell", "--out", "results"],
    ):
        command = [Path(sys.executable).with_name("credence"), *arguments]
        subprocess.run(command, env=environment, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    with Path(folder, "results", "estimates.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["term"]: row for row in csv.DictReader(file)}


def main() -> None:
    with TemporaryDirectory() as folder:
        estimates = analyze(folder)
    faults = [
        f"{term} {column} is {estimates[term][column]}, and Powell's is {published}."
        for (term, column), (published, margin) in PUBLISHED.items()
        if not abs(float(estimates[term][column]) - published) <= margin
    ]
    verdict = estimates["valence_bias"]
    if not float(verdict["lower"]) < 0 < float(verdict["upper"]):
        faults.append(f"valence_bias is from {verdict['lower']} to {verdict['upper']}, but should include zero.")
    if faults:
        sys.exit("\n".join(faults))
    print(f"Python {sys.version.split()[0]} gives all {len(PUBLISHED)} published numbers, and the verdict.")


if __name__ == "__main__":
    main()

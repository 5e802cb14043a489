"""How often the verdict on optimism reports a bias, in people with Powell's first answers.

python -m benchmarks.valence_bias [STUDIES]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.life_events.first_answers import FIRST_ANSWERS, numbered
from analysis.life_events.planner import LifeEventPlanner, fitted, verdict
from analysis.life_events.population import Population
from analysis.life_events.unbiased import RULES, Unbiased
from experiments.protocol.loader import built_in

POWELL = Path(__file__).resolve().parents[2] / "shared" / "reference" / "life-events.csv"


def main(studies: int) -> None:
    first, rng = numbered(pd.read_csv(POWELL)[FIRST_ANSWERS]), np.random.default_rng(1)
    planner, unbiased = LifeEventPlanner(built_in("life-events")), Unbiased(first, Population(0.6, 0.22, 0, 0, 22), rng)
    makers = {label: lambda rule=rule: first.assign(risk_after=rule(unbiased)) for label, rule in RULES.values()}
    for beta in (0.18, -0.18):
        makers[f"A beta of {beta:+}"] = lambda beta=beta: planner.answered(first, Population(beta=beta), rng)
    print("| People | Verdict reports a bias | Its mean estimate | Beta model reports a bias |")
    for label, make in makers.items():
        rows = []
        for _ in range(studies):
            fit = fitted(trials := make())
            rows.append((*verdict(trials, 0.05), fit.directions()[1] if fit else 0))
        estimate, found, by_beta = np.transpose(rows)
        print(
            f"| {label} | {np.mean(found != 0):.0%} | {estimate.mean():.2f} | {np.mean(by_beta != 0):.0%} |", flush=True
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)

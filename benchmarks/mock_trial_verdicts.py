"""How often the mock trials' verdicts say "supported" for people who lack the effect, and for people who have it.

python benchmarks/mock_trial_verdicts.py [RUNS]

Each study has as many people as Melnikoff and Strohminger's. The paper's test alone is in brackets.
"""

import sys

import numpy as np

from analysis.mock_trial.planner import MockTrialPlanner
from analysis.mock_trial.population import Population, simulate_trials
from analysis.mock_trial.published import PUBLISHED
from analysis.mock_trial.verdicts import SUPPORTED, hypotheses_of
from analysis.power.artefact import ArtefactCheck, rate_tables
from experiments.protocol.loader import built_in

MOST_FALSE = 0.08
EFFECTS = {"Bayesian people": Population(), "Delta-rule people": Population("delta_rule")}


def false_verdicts(name: str, people: int, runs: int) -> None:
    plan = ArtefactCheck.of(built_in(name), people=people, runs=runs).run()
    for hypothesis, rows in rate_tables(plan["rates"], plan["outcomes"]).items():
        print(f"  {hypothesis}, in people who lack it")
        for kind, (verdict, paper) in rows.items():
            missed = "  MISSED" if verdict["rate"] > MOST_FALSE else ""
            print(f"    {kind:58}{verdict['rate']:6.1%} ({paper['rate']:.1%}){missed}", flush=True)


def power(name: str, people: int, runs: int) -> None:
    planner, rng = MockTrialPlanner(built_in(name)), np.random.default_rng(1)
    for kind, population in EFFECTS.items():
        studies = [planner.tests(simulate_trials(planner.design, people, population, rng)) for _ in range(runs)]
        print(f"  Power, with {kind}")
        for each in hypotheses_of(planner.design):
            if each.name != "noise" or population.account == "bayesian":
                verdict = np.mean([each.verdict(found) == SUPPORTED for found in studies])
                paper = np.mean([each.paper.direction(found) > 0 for found in studies])
                print(f"    {each.title:58}{verdict:6.1%} ({paper:.1%})", flush=True)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 500
    for number, published in PUBLISHED.items():
        name, people = f"mock-trial-{number}", int(published["n_participants"][0])
        print(f"{name}: {runs} studies of {people:,} people")
        false_verdicts(name, people, runs)
        power(name, people, runs)

"""A short artefact check for the report: how often the classic tests find a bias in these very first answers."""

import numpy as np
import pandas as pd

from .classic import News
from .first_answers import first_answers, with_estimates
from .population import Population
from .unbiased import CONSERVATIVE, RULES, Unbiased

PEOPLE = ("rational", "conservative", "toward_base_rate")
# A page waits for this, so a large study gets fewer runs.
FEWEST_RUNS, MOST_RUNS, MOST_TRIALS = 20, 100, 75_000


def false_findings(trials: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, int]:
    """The share of studies with p < .05, by kind of people and by the names of `News.asymmetries`; and the runs."""
    first, rng = first_answers(trials), np.random.default_rng(seed)
    population, news = Population(**CONSERVATIVE, beta=0, beta_sd=0), News.of(first, "risk_before")
    runs = min(max(MOST_TRIALS // len(first), FEWEST_RUNS), MOST_RUNS)
    rates = {}
    for kind in PEOPLE:
        label, rule = RULES[kind]
        studies = (rule(Unbiased(with_estimates(first, population, rng), population, rng)) for _ in range(runs))
        found = [{name: test.get("p", 1) < 0.05 for name, test in news.asymmetries(each).items()} for each in studies]
        rates[label] = pd.DataFrame(found).mean()
    return pd.DataFrame(rates).T, runs

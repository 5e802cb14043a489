"""How often the life-event tests of conditions, and the verdicts of smaller designs, report what isn't there.

python -m benchmarks.life_event_conditions [STUDIES]
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.core.dataset import Dataset
from analysis.life_events.conditions import Conditions
from analysis.life_events.first_answers import FIRST_ANSWERS, numbered
from analysis.life_events.population import Population
from analysis.life_events.scales import expit, log_odds
from analysis.life_events.unbiased import CONSERVATIVE, RULES, Unbiased
from analysis.life_events.valence_bias import apparent_bias, valence_bias
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.schema import Protocol

from .valence_bias import POWELL

PEOPLE = Population(**CONSERVATIVE, beta=0)


def protocol() -> Protocol:
    document = as_document(built_in("life-events"))
    document["factors"] = {"two": ["a", "b"], "four": ["a", "b", "c", "d"]}
    document["flow"][1]["flow"][0]["reverse_if"] = None
    document["scores"]["skewed"] = {"formula": "age", "measure": "skewed"}
    for number, event in enumerate(document["materials"]["events"]):
        event |= {"domain": "ab"[number % 2], "size": number}
    return validate(document)


def with_design(first: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    people, person = first["participant"].max() + 1, first["participant"]
    valences = first.groupby("event")["valence"].first().sample(frac=1, random_state=rng)
    return first.assign(
        two=rng.permutation(np.resize(["a", "b"], people))[person],
        four=rng.permutation(np.resize([*"abcd"], people))[person],
        gender=rng.permutation(["rare"] * 8 + ["common"] * (people - 8))[person],
        skewed=rng.lognormal(size=people)[person],
        domain=first["event"].map(valences.groupby(valences).cumcount() % 2).map({0: "a", 1: "b"}),
        size=rng.permutation(len(valences))[first["event"]],
    )


def tests(first: pd.DataFrame, design: Protocol, kind: str, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    def answers(table: pd.DataFrame, name: str = kind) -> np.ndarray:
        return RULES[name][1](Unbiased(table, PEOPLE, rng))

    def moderations(trials: pd.DataFrame, *names: str) -> Iterator[tuple[str, float]]:
        people = pd.DataFrame({"participant": trials["participant"].unique(), "included": True})
        conditions = Conditions(Dataset(design, people, trials))
        group = [each for each in conditions.design + conditions.covariates if not names or each.name in names]
        found = conditions.test(group[:2], interactions=True) + conditions.test(group[2:])
        return ((each.test_name, each.found.test.p) for each in found if each.found.test.p is not None)

    trials = with_design(first, rng).assign(risk_after=answers(first))
    yield from moderations(trials)
    mixed = trials.assign(risk_after=trials["risk_after"].where(trials["two"] == "a", answers(first, "conservative")))
    yield "bias, when only the blind rule differs", next(moderations(mixed, "two"))[1]
    neutral = trials.assign(valence=trials["valence"].astype(str).replace("positive", "neutral"))
    yield "verdict, negative and neutral events", valence_bias(neutral).test["p"]
    # Half the time, people know of something that makes their own chance better than the average person's.
    better = np.where(first["valence"] == "positive", 1, -1) * rng.exponential(1.5, len(first))
    own = log_odds(first["base_rate_estimate"]) + better * (rng.random(len(first)) < 0.5)
    informed = first.assign(risk_before=(100 * expit(own)).round())
    informed = informed.assign(risk_after=answers(informed))
    yield "verdict, people who know their own case", valence_bias(informed).test["p"]
    yield "apparent bias, people who know their own case", apparent_bias(informed).test["p"]
    yield "apparent bias", apparent_bias(trials).test["p"]


def main(studies: int) -> None:
    first, rng, design = numbered(pd.read_csv(POWELL)[FIRST_ANSWERS]), np.random.default_rng(1), protocol()
    found = defaultdict(list)
    for kind in RULES:
        for _ in range(studies):
            for test, p in tests(first, design, kind, rng):
                found[test, kind].append(p < 0.05)
    rates = pd.Series({key: 100 * np.mean(each) for key, each in found.items()}).unstack()
    print(rates.assign(all=rates.mean(axis=1)).round().astype(int).rename(columns=lambda name: name[:8]).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)

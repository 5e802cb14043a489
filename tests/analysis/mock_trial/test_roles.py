"""Roles can have any names, and the protocol says which side each is on."""

import json
from random import Random

import pandas as pd
import pytest

from analysis.core.pipeline import analyze
from analysis.core.trial_files import dataset_from_file
from analysis.mock_trial.design import PAPER
from analysis.mock_trial.family import MockTrial
from analysis.mock_trial.population import simulate_trials
from analysis.mock_trial.summary import analyse_trials
from experiments.errors import CredenceError
from experiments.protocol.loader import built_in
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

NAMES = {"prosecution": "tenant", "defense": "landlord"}
SIDES = {"accusing_role": "tenant", "defending_role": "landlord"}


def renamed(name="mock-trial-4", **variables):
    text = built_in(name).frozen
    for old, new in NAMES.items():
        text = text.replace(old, new)
    document = json.loads(text)
    document["variables"] |= variables
    return Protocol.model_validate(document)


def estimates(protocol, trials, path):
    trials.to_csv(path := path / "trials.csv", index=False)
    return {each.term: each.estimate for each in analyze(dataset_from_file(protocol, path)).results.estimates}


@pytest.fixture(scope="module")
def trials():
    return simulate_trials(PAPER[4], 80, seed=1).astype({"role": str})


def test_other_names_give_the_same_numbers_and_swapped_sides_the_opposite(trials, tmp_path):
    usual = estimates(built_in("mock-trial-4"), trials, tmp_path)
    own = estimates(renamed(**SIDES), trials.replace(NAMES), tmp_path)
    assert own["update.landlord.trial1"] == usual["update.defense.trial1"]
    assert all(own[term] == usual[term] for term in ("polarization.trial1", "aligned.ape_slope", "adjusted.ape"))
    swapped = estimates(renamed(accusing_role="landlord", defending_role="tenant"), trials.replace(NAMES), tmp_path)
    assert swapped["aligned.ape_slope"] == pytest.approx(-usual["aligned.ape_slope"])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "must know which side"),
        ({"accusing_role": "tenant"}, "must know which side"),
        (SIDES | {"defending_role": "tenant"}, "different roles"),
        (SIDES | {"defending_role": "owner"}, "landlord is on neither side"),
    ],
)
def test_sides_are_never_guessed(variables, message):
    assert message in next(MockTrial().problems(renamed(**variables))).message


@pytest.mark.parametrize("name", ["mock-trial-3", "mock-trial-4"])
def test_simulated_people_move_toward_the_declared_side(name):
    protocol, rng, runs = renamed(name, **SIDES), Random(1), {}
    for place, factors in enumerate(list(protocol.cells.values())[::2]):
        runs[str(place)] = run = Run.start(protocol, factors, rng)
        list(MockTrial().respondent(rng, account="constant", shift=0.3, update_sd=0).take(run))
    table = MockTrial().trials(protocol, runs).dropna(subset="update")
    assert (table["aligned_update"] > 0).all()
    assert (table.loc[table["role"] == "landlord", "update"] < 0).tolist().count(True) > 0


def test_a_table_alone_needs_its_sides_and_must_agree_with_a_protocol(trials, tmp_path):
    own = trials.replace(NAMES)
    with pytest.raises(CredenceError, match="add a column role_side"):
        analyse_trials(own)
    own["role_side"] = own["role"].map({"tenant": "accusing", "landlord": "defending"})
    pd.testing.assert_series_equal(*(analyse_trials(each).trials["aligned_update"] for each in (own, trials)))
    with pytest.raises(CredenceError, match="have tenant as the accusing role"):
        estimates(renamed(accusing_role="landlord", defending_role="tenant"), own, tmp_path)

"""A family's study can have outcomes of its own, in a trials file and among simulated people."""

from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.core.dataset import Context, Dataset
from analysis.core.family import family_of
from analysis.core.trial_files import dataset_from_file
from analysis.general.confirmatory import confirm
from analysis.general.exploratory import explore
from experiments.errors import CredenceError
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.moderators import trials_table
from experiments.protocol.run import Run


def extended(name):
    document = as_document(built_in(name))
    document["factors"] = document.get("factors", {}) | {"stress": ["threat", "control"]}
    mood = {"name": "mood", "type": "number", "label": "Mood?", "min": 0, "max": 50}
    again = {"name": "again", "type": "choice", "label": "Again?", "options": ["yes", "no"]}
    document["flow"].append({"screen": "afterwards", "title": "Afterwards", "questions": [mood, again]})
    document["scores"] = document.get("scores", {}) | {"gloom": {"formula": "50 - mood"}}
    return validate(document | {"analyses": {"h": {"outcome": "gloom", "predictors": ["stress"]}}})


def simulated(protocol, count=24, **effects):
    rng, cells = Random(1), list(protocol.cells.values())
    runs = {f"p{number}": Run.start(protocol, cells[number % len(cells)], rng) for number in range(count)}
    for run in runs.values():
        list(family_of(protocol).respondent(rng, **effects).take(run))
    return runs


def by_stress(runs, read):
    return [[read(run) for run in runs.values() if run.factors["stress"] == each] for each in ("threat", "control")]


@pytest.mark.parametrize("name", ["life-events", "mock-trial-3", "urn-draws"])
def test_another_outcome_is_planted_and_then_tested_from_a_trials_file(name, tmp_path):
    runs = simulated(protocol := extended(name), **{"mood.stress=threat": 2})
    table = trials_table(protocol, runs)
    added = {each: [runs[person].value(each) for person in table["participant"]] for each in ("mood", "again")}
    table.assign(**added).to_csv(tmp_path / "t.csv", index=False)
    data = dataset_from_file(protocol, tmp_path / "t.csv")
    found = {each.term: each for each in (confirm(data, Context()) + explore(data, Context())).estimates}
    expected = stats.ttest_ind(*by_stress(runs, lambda run: run.value("mood")))
    assert expected.statistic > 3
    assert found["hypothesis.h.test.stress"].p == pytest.approx(expected.pvalue)
    assert found["exploratory.mood.test.stress"].p < 0.01
    assert any(term.startswith("exploratory.again") and each.p for term, each in found.items())


def test_an_effect_on_one_of_the_familys_own_questions_is_planted():
    runs = simulated(extended("life-events"), 12, **{"risk_before.stress=threat": 2})
    threat, control = by_stress(runs, lambda run: np.mean(list(run.values["risk_before"].values())))
    assert np.mean(threat) > np.mean(control) + 15


def test_the_data_hash_covers_answers_that_only_exploratory_tests_use():
    protocol = validate(as_document(extended("life-events")) | {"analyses": {}})
    runs = simulated(protocol, 2)
    people = pd.DataFrame({"participant": list(runs), "included": True})
    data = Dataset(protocol, people, trials_table(protocol, runs), runs)
    before = data.hash
    runs["p0"].values["mood"] += 1
    assert replace(data).hash != before


def test_a_file_of_answers_takes_what_was_shown_from_the_protocol(tmp_path):
    protocol, path = built_in("life-events"), tmp_path / "t.csv"
    table = trials_table(protocol, simulated(protocol, 2))
    answers = table[["participant", "event", "question_order", "base_rate_estimate", "risk_before", "risk_after"]]
    answers.rename(columns={"participant": "id"}).to_csv(path, index=False)
    shown = ["participant", "event", "valence", "base_rate", "risk_after"]
    assert dataset_from_file(protocol, path).trials[shown].to_numpy().tolist() == table[shown].to_numpy().tolist()
    answers.assign(base_rate=50).to_csv(path, index=False)
    with pytest.raises(CredenceError, match="no column valence"):
        dataset_from_file(protocol, path)


def test_the_form_for_effects_offers_those_of_a_declared_hypothesis():
    protocol = extended("life-events")
    offered = [each.name for each in family_of(protocol).planner_for(protocol).plantable]
    assert {"beta", "gloom.stress=threat"} <= set(offered)

import json
from random import Random

import numpy as np
import pandas as pd
import pytest

from analysis.life_events.family import LifeEvents
from analysis.life_events.measures import trial_measures
from analysis.life_events.population import Population, simulate_trials
from analysis.life_events.scales import log_odds
from experiments.errors import CredenceError
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.run import Run

PROTOCOL = built_in("life-events")


def edited(old, new):
    source = json.dumps(as_document(PROTOCOL))
    assert old in source
    return validate(json.loads(source.replace(old, new)))


def trials_of(protocol, people, **settings):
    rng, runs = Random(1), {}
    for number in range(people):
        runs[f"p{number}"] = run = Run.start(protocol, {"question_order": "own_first"}, rng)
        list(LifeEvents().respondent(rng, **settings).take(run))
    return LifeEvents().trials(protocol, runs)


def weights(trials):
    """alpha and beta by least squares on log odds, away from the limits."""
    trials = trial_measures(trials).query("10 < risk_before < 90 and abs(log_evidence) < 1.5")
    evidence = trials["log_evidence"].to_numpy(float)
    shift = log_odds(trials["risk_after"]) - log_odds(trials["risk_before"])
    return np.linalg.lstsq(np.c_[evidence, evidence * trials["good_news"].to_numpy(float)], shift)[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"measure": "risk_after"', '"measure": "other"', "`measure: risk_after`"),
        ('"measure": "age"', '"measure": "risk_after"', "inside one loop"),
        ('"measure": "risk_after"', '"measure": "risk_after", "max": 1', "must ask for a percentage"),
        ('"valence": "positive"', '"valence": "good"', "negative, positive or neutral, but is “good”"),
        ('"base_rate": 76', '"base_rate": 176', "from 0 to 100, but is 176"),
        ('"base_rate": 76', '"base_rate": "often"', "but is “often”"),
        ('"valence"', '"tone"', "column named valence"),
    ],
)
def test_a_protocol_that_could_not_be_analysed_is_named(old, new, message):
    assert not list(LifeEvents().problems(PROTOCOL))
    assert message in str(next(LifeEvents().problems(edited(old, new))))


def test_questions_are_found_by_measure_whatever_their_name():
    renamed = edited('"name": "risk_after"', '"name": "second_guess"')
    pd.testing.assert_frame_equal(trials_of(renamed, 2), trials_of(PROTOCOL, 2))


def test_respondents_show_the_effects_that_were_set():
    trials = trials_of(PROTOCOL, 40, alpha=0.3, beta=0.5, alpha_sd=0, beta_sd=0, precision=2000, rounding=0)
    assert weights(trials) == pytest.approx([0.3, 0.5], abs=0.03)


def test_a_population_has_its_effects_and_rounds_as_people_do():
    events = pd.DataFrame(PROTOCOL.materials["events"])
    trials = simulate_trials(events, 2000, Population(alpha=0.8, beta=-0.3, precision=500), seed=1)
    assert weights(trials) == pytest.approx([0.8, -0.3], abs=0.04)
    assert 0.6 < (trials["risk_after"] % 5 == 0).mean() < 0.85


@pytest.mark.parametrize("settings", [{"gamma": 1}, {"precision": 0}, {"alpha": "high"}])
def test_a_bad_effect_is_refused_by_name(settings):
    with pytest.raises(CredenceError, match=next(iter(settings))):
        LifeEvents().respondent(Random(1), **settings)

"""Grether's regression, the measures of a round, and whether the findings are true."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from analysis.core.results import Finding
from analysis.signals.artefacts import BAYESIAN, CAUTIOUS
from analysis.signals.population import Population
from analysis.signals.rounds import Rounds
from analysis.signals.summary import analyse_trials
from analysis.signals.verdicts import ASYMMETRY, CONSERVATISM, NEGLECT
from analysis.signals.verdicts import tests as estimates_of
from experiments.errors import CredenceError
from experiments.protocol.moderators import Moderator
from experiments.spreadsheets.columns import Column

TABLE = """participant,problem,round,belief_before,belief_after,chance_if_true,chance_if_false
a,x,1,50,62,70,30
a,x,2,62,55,30,70
a,y,1,30,45,80,20
a,y,2,45,70,80,20
b,x,1,50,40,30,70
b,x,2,40,25,30,70
b,y,1,30,30,20,80
b,y,2,30,100,80,20
c,x,1,50,75,70,30
c,x,2,75,80,70,30
c,y,1,30,0,0,60
c,y,2,0,10,60,0
d,x,1,50,35,30,70
d,x,2,35,,70,30
d,y,1,30,40,50,50
d,y,2,40,40,0,0
"""
FRAME = Moderator(Column("frame", ""), "factor", "frame", True, ("gain", "loss"))


@pytest.fixture
def table():
    return pd.read_csv(io.StringIO(TABLE))


def by_term(results):
    return {each.term: each for each in results.estimates}


def quiz(people, rng):
    """Four signals, right 75% of the time, about a claim that most people already believe."""
    prior = expit(rng.normal(0.8, 0.9, people)).repeat(4)
    is_true = rng.random(people).repeat(4) < prior
    chance = np.where((rng.random(4 * people) < 0.75) == is_true, 75, 25)
    labels = {"participant": np.arange(people).repeat(4), "problem": "quiz", "round": [1, 2, 3, 4] * people}
    return pd.DataFrame(
        labels | {"belief_before": 100 * prior, "chance_if_true": chance, "chance_if_false": 100 - chance}
    )


def test_the_weights_match_r_and_what_is_left_out_is_counted(table):
    found = by_term(analyse_trials(table.sample(frac=1, random_state=0)))
    # R: lm(after ~ 0 + before + pmax(e, 0) + pmin(e, 0)), with the sandwich of rowsum(X * resid, person), as HC1.
    expected = {
        "prior": (0.793065908, 0.18324388),
        "signal_for": (0.638713574, 0.129076079),
        "signal_against": (0.402308148, 0.112213733),
        "asymmetry": (0.236405426, 0.139063296),
    }
    for name, numbers in expected.items():
        assert (found[f"grether.{name}"].estimate, found[f"grether.{name}"].se) == pytest.approx(numbers, rel=1e-6)
    counts = {term.removeprefix("left_out."): each.estimate for term, each in found.items() if "left_out" in term}
    assert counts == {"missing_value": 1, "impossible_signal": 1, "conclusive_signal": 2, "certain_belief": 1}
    assert found["grether.n_rounds"].estimate == 11


def test_each_round_has_its_bayesian_posterior_wherever_there_is_one(table):
    results = analyse_trials(table)
    posterior = results.trials["bayesian_posterior"]
    assert posterior[[0, 2, 7, 10, 14]].tolist() == pytest.approx([70, 2400 / 38, 2400 / 38, 0, 30])
    assert posterior[[11, 15]].isna().all()
    assert results.trials["deviation"][0] == pytest.approx(-8)
    assert "uses 11 of 16 rounds" in results.sections[0].blocks[-1]
    people = results.participants.set_index("participant")
    assert people["note"].str.partition(":")[0].tolist() == ["", "too_few_rounds", "too_few_rounds", "too_few_rounds"]


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(belief_after=100),
        lambda table: table.assign(belief_after=table["belief_before"]),
        lambda table: table.assign(belief_after=np.nan),
        lambda table: table.assign(belief_before=50),
        lambda table: table.assign(chance_if_true=70, chance_if_false=30),
        lambda table: table.assign(chance_if_false=0),
        lambda table: table[:4],
        lambda table: table[:1],
    ],
)
def test_degenerate_data_gives_notes_and_no_finding_without_a_test(table, change):
    trials = change(pd.concat([table, table.assign(participant=table["participant"] * 2)], ignore_index=True))
    results = analyse_trials(
        trials.assign(frame=np.where(trials["participant"].str.len() > 1, "gain", "loss")), [FRAME]
    )
    assert all(each.estimate is not None or each.note for each in results.estimates)
    assert by_term(results)["verdict.asymmetry"].estimate in (0, None)


def test_a_faulty_table_is_refused(table):
    with pytest.raises(CredenceError, match="like proportions"):
        analyse_trials(table.assign(belief_before=table["belief_before"] / 100, belief_after=0.5))
    with pytest.raises(CredenceError, match="round of its own"):
        analyse_trials(table.assign(round=1))


@pytest.mark.parametrize(
    ("people", "lacked"),
    [
        (replace(BAYESIAN, noise=0.7), (NEGLECT, ASYMMETRY, CONSERVATISM)),
        (replace(BAYESIAN, rounding=10), (NEGLECT, ASYMMETRY, CONSERVATISM)),
        (replace(CAUTIOUS, rounding=5, noise=0.5, staying=0.3, guessing=0.1), (NEGLECT, ASYMMETRY)),
    ],
)
def test_habits_that_mislead_grethers_test_seldom_get_a_verdict(people, lacked):
    rng = np.random.default_rng(1)
    studies = [estimates_of(Rounds(people.answers(quiz(300, rng), rng, stated=False))) for _ in range(40)]
    assert np.mean([NEGLECT.direction(found) == 1 for found in studies]) > 0.9
    for departure in lacked:
        assert np.mean([departure.verdict(found) != 0 for found in studies]) <= 0.1


@pytest.mark.parametrize(("sign", "words"), [(1, "Signals for the claim"), (-1, "Signals against the claim")])
def test_planted_departures_are_found_and_named(sign, words):
    rng = np.random.default_rng(1)
    people = Population(prior=0.8, signal=0.5, asymmetry=sign * 0.2, noise=0.1)
    results = analyse_trials(people.answers(quiz(800, rng), rng, stated=False))
    found = by_term(results)
    assert found["adjusted.prior"].estimate == pytest.approx(0.8, abs=0.03)
    assert [found[f"verdict.{each.name}"].estimate for each in (CONSERVATISM, NEGLECT, ASYMMETRY)] == [1, 1, sign]
    assert results.blocks(Finding)[2].text.startswith(f"Asymmetry: shown. {words} moved beliefs further")


def test_a_condition_that_changes_a_weight_is_found_and_one_that_adds_noise_is_not():
    rng = np.random.default_rng(2)
    gain, loss = (
        replace(CAUTIOUS, **own).answers(quiz(300, rng), rng, stated=False) for own in ({"signal": 0.8}, {"noise": 0.8})
    )
    trials = pd.concat([gain.assign(frame="gain"), loss.assign(frame="loss", participant=loss["participant"] + 300)])
    results = analyse_trials(trials, [FRAME])
    alone = by_term(analyse_trials(gain))["grether.signal_for"].estimate
    assert by_term(results)["grether.signal_for.frame=gain"].estimate == pytest.approx(alone)
    said = " ".join(each.text for each in results.blocks(Finding))
    assert "The weight on signals was higher where frame is gain" in said
    assert "It isn't clear that the weight on the prior differed by frame" in said
    assert "The asymmetry was higher" not in said

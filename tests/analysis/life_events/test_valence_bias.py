import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from analysis.core.results import NotEstimable
from analysis.life_events.crossed import Crossed
from analysis.life_events.first_answers import FIRST_ANSWERS, numbered
from analysis.life_events.population import Population, simulate_trials
from analysis.life_events.rules import best_rules
from analysis.life_events.unbiased import RULES, Unbiased
from analysis.life_events.valence_bias import valence_bias
from analysis.power.sizes import Simulation, analytic_power
from experiments.errors import CredenceError
from experiments.protocol.loader import built_in

EVENTS = pd.DataFrame(built_in("life-events").materials["events"])


@pytest.fixture(scope="module")
def first(shared):
    return numbered(pd.read_csv(shared / "reference" / "life-events.csv")[FIRST_ANSWERS])


def numbers(trials):
    return (trials[name].to_numpy(float) for name in ("risk_before", "base_rate_estimate", "base_rate"))


def bayes(trials, good=1.0, bad=1.0):
    x, guess, b = (logit(each.clip(0.5, 99.5) / 100) for each in numbers(trials))
    is_good = np.where(trials["valence"] == "positive", b > guess, b < guess)
    return 100 * expit(x + np.where(is_good, good, bad) * (b - guess))


def p_of(trials, after):
    return valence_bias(trials.assign(risk_after=np.round(after).clip(0, 100))).test.get("p", 1)


def test_people_without_a_bias_are_seldom_given_one(first):
    people = Unbiased(first, Population(beta=0), np.random.default_rng(1))
    found = {name: sum(p_of(first, rule(people)) < 0.05 for _ in range(20)) for name, (_, rule) in RULES.items()}
    assert max(found.values()) <= 3 and sum(found.values()) <= 0.05 * 20 * len(RULES), found


@pytest.mark.parametrize(
    "rule",
    [
        lambda x, guess, b: x + 10 * np.sign(b - guess),
        lambda x, guess, b: x + (b - x).clip(-10, 10),
        lambda x, guess, b: x + np.where(b < x, 0.7, 0.2) * (b - x),
        lambda x, guess, b: np.where((b - x) * (b - guess) > 0, x + 0.6 * (b - x), x),
        lambda x, guess, b: np.where(abs(x - guess) < 6, b, x),
        lambda x, guess, b: x * (b / guess.clip(1)) ** 0.6,
    ],
    ids=["a fixed step", "at most ten points", "readier to go down", "only if both agree", "if average", "by ratio"],
)
def test_rules_that_the_artefact_check_lacks_give_no_bias_either(first, rule):
    assert p_of(first, rule(*numbers(first)) + np.random.default_rng(1).normal(0, 2, len(first))) > 0.05


@pytest.mark.parametrize("beta", [0.18, -0.18])
def test_a_bias_is_found_and_measured(first, beta):
    rng, found = np.random.default_rng(1), []
    for _ in range(40):
        bad, extra = (rng.normal(mean, 0.22, 186)[first["participant"]] for mean in (0.6, beta))
        mean = bayes(first, bad + extra, bad) / 100
        found.append(valence_bias(first.assign(risk_after=np.round(100 * rng.beta(22 * mean, 22 * (1 - mean))))).test)
    assert sum(each["p"] < 0.05 for each in found) >= 36
    assert np.mean([each["estimate"] for each in found]) == pytest.approx(beta, abs=0.025)


def test_neither_names_nor_the_order_of_rows_matter():
    trials = simulate_trials(EVENTS, 30, seed=1)
    shuffled = trials.sample(frac=1, random_state=1).assign(event=lambda table: table["event"].str[::-1])
    assert valence_bias(shuffled).test == pytest.approx(valence_bias(trials).test, rel=1e-8)


@pytest.mark.parametrize(
    ("events", "people", "note"),
    [(EVENTS.head(10), 50, "one_valence"), (EVENTS.head(12), 50, "too_few_events"), (EVENTS, 4, "too_few_people")],
)
def test_a_design_that_cannot_show_a_bias_says_so(events, people, note):
    with pytest.raises(NotEstimable, match=note):
        valence_bias(simulate_trials(events, people, Population(beta=0.5), seed=1))


@pytest.mark.parametrize("copied", ["risk_before", "base_rate"])
def test_answers_with_no_noise_give_no_test(copied):
    trials = simulate_trials(EVENTS, 30, seed=1)
    found = valence_bias(trials.assign(risk_after=trials[copied])).test
    assert found.get("p", 1) > 0.05 and found["estimate"] == pytest.approx(0, abs=0.01)


def test_each_person_gets_the_rule_that_they_followed(first):
    x, guess, b = numbers(first)
    rng = np.random.default_rng(1)
    answers = {
        "keeps the first answer": x,
        "copies the base rate": b,
        "Bayes' rule": bayes(first),
        "Bayes' rule with another weight": bayes(first, 0.5, 0.5),
        "moves toward the base rate": x + 0.4 * (b - x),
        "adds the error in points": x + 0.7 * (b - guess),
        "unrelated answers": rng.uniform(0, 100, len(x)),
        "optimist": bayes(first, 1, 0.2),
        "pessimist": bayes(first, 0.2, 1),
    }
    for rule, after in answers.items():
        assert (best_rules(first.assign(risk_after=after.round().clip(0, 100))) == rule).mean() > 0.7, rule


def test_people_without_a_bias_are_seldom_called_optimists_or_pessimists(first):
    people = Unbiased(first, Population(beta=0), np.random.default_rng(1))
    for name, (_, rule) in RULES.items():
        assert best_rules(first.assign(risk_after=rule(people))).isin(["optimist", "pessimist"]).mean() <= 0.05, name


def test_the_formula_for_power_agrees_with_simulation():
    plan = Simulation.of(built_in("life-events"), [60], {"beta": 0.2}, runs=150, exclusion_rate=0).run()
    simulated = plan["hypotheses"][0]["curve"][0]
    assert simulated["lower"] - 0.03 < Crossed.of(10, 10, 20).power(60, 0.4, 0.05) < simulated["upper"] + 0.03


def test_more_events_need_fewer_people_and_too_few_are_refused():
    needed = [row["n_required"] for row in analytic_power(built_in("life-events"))["by_events"]]
    assert needed[0] is None and needed[1:] == sorted(needed[1:], reverse=True)
    with pytest.raises(CredenceError, match=r"no number of people .* Use at least \d+ events"):
        analytic_power(built_in("life-events"), effect_size=0.2)

    def power(events):
        plan = Simulation.of(built_in("life-events"), [40], {"events": events}, runs=30).run()
        return plan["hypotheses"][0]["curve"][0]["rate"]

    assert power(8) + 0.3 < power(60)

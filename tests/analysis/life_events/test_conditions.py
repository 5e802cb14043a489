from random import Random

import numpy as np
import pandas as pd
import pytest

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Figure, Finding
from analysis.life_events.comparisons import compare
from analysis.life_events.family import LifeEvents
from analysis.life_events.first_answers import first_answers
from analysis.life_events.population import Population, simulate_trials
from analysis.life_events.scales import signs_of
from analysis.life_events.unbiased import RULES, Unbiased
from analysis.life_events.verdict import judge
from analysis.reports.figures import render_figure
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.moderators import trials_table
from experiments.protocol.run import Run


def extended():
    document = as_document(built_in("life-events"))
    document["factors"] |= {"stress": ["threat", "control"], "frame": ["gain", "loss"]}
    for number, event in enumerate(document["materials"]["events"]):
        event["domain"] = "ab"[number % 2]
    worry = {"name": "worry", "type": "number", "label": "Worry?", "min": 0, "max": 20, "measure": "worry"}
    document["flow"].append({"screen": "mood", "questions": [worry]})
    return validate(document)


PROTOCOL = extended()
EVENTS = pd.DataFrame(PROTOCOL.materials["events"])
FIRST = first_answers(simulate_trials(EVENTS, 120, seed=1))
PERSON = FIRST["participant"].to_numpy()
STRESS, FRAME = np.where(PERSON % 2, "threat", "control"), np.where(PERSON < 60, "gain", "loss")


def answering(alpha=0.6, beta=0.0):
    numbers = (FIRST[name].to_numpy() for name in ("risk_before", "base_rate_estimate", "base_rate"))
    after = Population().revise(*numbers, signs_of(FIRST["valence"]), alpha, beta, np.random.default_rng(1))
    return FIRST.assign(risk_after=after)


def analysed(trials, stage=judge):
    people = pd.DataFrame({"participant": trials["participant"].unique(), "included": True})
    results = stage(Dataset(PROTOCOL, people, trials), Context())
    return {each.term: each for each in results.estimates}, results


def test_opposite_biases_lead_the_report_and_their_average_is_not_called_no_bias():
    found, results = analysed(answering(beta=np.where(STRESS == "threat", -0.3, 0.3)).assign(stress=STRESS))
    levels = [found[f"valence_bias.stress={level}"].estimate for level in ("threat", "control")]
    assert levels == pytest.approx([-0.3, 0.3], abs=0.1) and found["test.valence_bias.stress"].p < 0.001
    first, second, *_ = results.blocks(Finding)
    assert "pessimistic for threat" in first.text and "optimistic for control" in first.text
    assert "average hides" in second.text
    assert "figure-by-stress.svg" in render_figure(results.blocks(Figure)[0], simulated=False)


def test_a_bias_that_only_an_interaction_shows_is_reported():
    beta = np.where((STRESS == "threat") == (FRAME == "gain"), 0.3, -0.3)
    found, results = analysed(answering(beta=beta).assign(stress=STRESS, frame=FRAME))
    assert found["test.valence_bias.stress:frame"].p < 0.001 < found["test.valence_bias.stress"].p
    assert "effect of stress on the extra weight on good news depended on frame" in results.blocks(Finding)[0].text


def test_conditions_that_differ_only_in_a_blind_rule_do_not_differ_in_bias():
    people, found = Unbiased(FIRST, Population(beta=0), np.random.default_rng(1)), []
    for _, rule in [*RULES.values()] * 3:
        after = np.where(STRESS == "threat", rule(people), people.conservative())
        found.append(analysed(FIRST.assign(risk_after=after, stress=STRESS))[0]["test.valence_bias.stress"].p)
    assert sum(p < 0.05 for p in found) <= 3


def test_the_weight_is_compared_across_columns_of_events_and_events_are_a_sample():
    domain = np.where(FIRST["event"] % 2, "a", "b")
    found, _ = analysed(answering(alpha=np.where(domain == "a", 0.9, 0.4)).assign(domain=domain))
    assert [found[f"weight.domain={each}"].estimate for each in "ab"] == pytest.approx([0.9, 0.4], abs=0.06)
    assert found["test.weight.domain"].p < 0.001 and found["test.weight.domain"].df < 20
    one_odd_event, _ = analysed(answering(alpha=np.where(FIRST["event"] == 1, 1.5, 0.6)).assign(domain=domain))
    assert one_odd_event["test.weight.domain"].p > 0.05


def test_a_column_that_follows_valence_cannot_be_tested_on_the_bias():
    found, _ = analysed(answering().assign(domain=np.where(FIRST["valence"] == "positive", "a", "b")))
    assert found["test.valence_bias.domain"].note.startswith("one_valence") and found["test.weight.domain"].p


def test_a_covariate_has_a_slope_in_its_own_units():
    found, _ = analysed(answering(beta=0.04 * (PERSON % 20 - 10)).assign(worry=PERSON % 20))
    assert found["slope.valence_bias.worry"].estimate == pytest.approx(0.04, abs=0.012)


def test_counterbalancing_is_reported_apart():
    trials = answering().assign(question_order=np.where(PERSON % 2, "own_first", "average_first"))
    assert "test.valence_bias.question_order" not in analysed(trials)[0]
    found, results = analysed(trials, compare)
    assert found["test.valence_bias.question_order"].p > 0.05 and results.sections[-1].title == "Counterbalancing"


def test_simulated_people_show_the_differences_that_were_planted():
    rng, runs, cells = Random(1), {}, list(PROTOCOL.cells.values())
    planted = {"beta.stress=threat": 0.6, "alpha.domain=a": 0.3, "alpha_sd": 0, "beta_sd": 0, "precision": 200}
    for number in range(32):
        runs[f"p{number}"] = run = Run.start(PROTOCOL, cells[number % len(cells)], rng)
        list(LifeEvents().respondent(rng, **planted).take(run))
    found, _ = analysed(trials_table(PROTOCOL, runs))
    assert found["difference.valence_bias.stress=threat,control"].estimate == pytest.approx(0.6, abs=0.15)
    assert found["difference.weight.domain=a,b"].estimate == pytest.approx(0.3, abs=0.1)


def test_the_preregistration_names_the_tests():
    outline = LifeEvents().outline(PROTOCOL)
    hypotheses = " ".join(outline.hypotheses)
    assert "test.valence_bias.stress" in hypotheses and "test.weight.domain" in hypotheses
    assert "question_order" not in hypotheses and "worry" in " ".join(outline.analyses)

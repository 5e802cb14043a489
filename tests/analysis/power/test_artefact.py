import json

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError

from analysis.life_events.fitting.approximate import approximate_fit
from analysis.life_events.fitting.design import Design
from analysis.life_events.fitting.sampling import fit
from analysis.life_events.planner import LifeEventPlanner
from analysis.life_events.population import Population
from analysis.power.artefact import ArtefactCheck
from analysis.power.sizes import Simulation
from experiments.errors import CredenceError
from experiments.protocol.loader import built_in
from tests.taking_part import protocol


def test_the_approximate_fit_gives_brms_estimates_for_powells_people(shared):
    found = approximate_fit(
        Design.of(pd.read_csv(shared / "reference" / "life-events.csv").dropna(subset="risk_after"))
    )
    expected = pd.read_csv(shared / "reference" / "life-events.expected.csv", index_col="term")
    means = expected.loc[["optimism.alpha", "optimism.beta"]]
    assert found.means == pytest.approx(means["estimate"].to_numpy(), abs=0.002)
    assert found.intervals() == pytest.approx(means[["lower", "upper"]].to_numpy(), abs=0.003)
    assert found.sds == pytest.approx(expected["estimate"][["optimism.alpha_sd", "optimism.beta_sd"]].to_numpy(), 0.02)
    assert found.precision == pytest.approx(expected["estimate"]["optimism.precision"], 0.01)


def test_the_approximate_fit_settles_where_one_persons_steps_overshoot():
    planner, people, rng = LifeEventPlanner(built_in("life-events")), Population(), np.random.default_rng(138)
    found = approximate_fit(Design.of(planner.answered(planner.priors(150, people, rng), people, rng)))
    assert found.converged and found.means == pytest.approx([people.alpha, people.beta], abs=0.07)


def test_the_approximate_fit_agrees_with_mcmc_on_simulated_people():
    planner, people, rng = LifeEventPlanner(built_in("life-events")), Population(beta=0.3), np.random.default_rng(1)
    design = Design.of(planner.answered(planner.priors(30, people, rng), people, rng))
    quick, full = approximate_fit(design), fit(design, "optimism")
    assert quick.converged and quick.directions().tolist() == [-1, 1]
    for name, mean, interval in zip(("alpha", "beta"), quick.means, quick.intervals(), strict=True):
        exact = full.summary(name)
        assert [mean, *interval] == pytest.approx(
            [exact[k] for k in ("estimate", "lower", "upper")], abs=exact["se"] / 4
        )


def test_life_event_power_follows_the_effect_and_is_labelled_approximate():
    def beta_power(beta):
        plan = Simulation.of(built_in("life-events"), [40], {"beta": beta}, runs=20).run()
        assert plan["approximate"] and all("approximate" in each["label"] for each in plan["hypotheses"][1:])
        return plan["hypotheses"][0]["curve"][0]["rate"]

    assert beta_power(0) <= 0.2
    assert beta_power(0.5) == beta_power(-0.5) == 1


def test_the_classic_analysis_finds_optimism_in_rational_people(command):
    plan = json.loads(command("artefact_check", "life-events", "--runs=20", "--people=60", "--json"))
    rates = {(row["people"], row["analysis"]): row for row in plan["rates"]}
    assert rates["rational", "classic"]["optimism"]["rate"] > 0.8
    assert max(row["bias"]["rate"] for row in plan["rates"] if row["analysis"] == "valence_bias") <= 0.15
    assert rates["rational", "beta_model"]["bias"]["rate"] <= 0.2
    assert rates["conservative", "beta_model"]["bias"]["rate"] <= 0.2


def test_real_priors_are_used_and_real_second_estimates_are_not(command, tmp_path):
    rows = [(f"p{i}", f"e{j}", "negative", 20 + 10 * j, 40 + i, 30 + i) for i in range(10) for j in range(6)]
    trials = pd.DataFrame(
        rows, columns=["participant", "event", "valence", "base_rate", "base_rate_estimate", "risk_before"]
    )

    def check(**columns):
        trials.assign(**columns).to_csv(path := tmp_path / "trials.csv", index=False)
        return command("artefact_check", "life-events", "--trials", path, "--runs=20")

    assert "With 10 people who have no bias, Credence gives no verdict" in (found := check(risk_after=10))
    assert check(risk_after=90) == found != check(risk_after=10, risk_before=55)
    with pytest.raises(CommandError, match="no bias can be tested"):
        check(risk_after=10, base_rate_estimate=99, risk_before=99)


def test_a_study_with_no_family_is_refused():
    with pytest.raises(CredenceError, match="has no artefact check"):
        ArtefactCheck.of(protocol())

import json
from decimal import Decimal

import numpy as np
import pytest
from django.core.management import CommandError
from scipy import stats

from analysis.life_events.population import Population as People
from analysis.mock_trial.population import Population, simulate_trials
from analysis.power.analytic import Formula, cell_powers, sample_size
from analysis.power.monte_carlo import rate
from analysis.power.planner import planner_of
from analysis.power.sizes import Simulation, analytic_power
from experiments.protocol.loader import as_document, built_in, validate
from tests.taking_part import number_screen, protocol


@pytest.mark.parametrize(
    ("number", "in_paper", "required"), [(1, 1070, 1080), (2, 262, 266), (3, 262, 266), (4, 351, 352)]
)
def test_the_command_gives_the_papers_sizes_without_a_database(command, number, in_paper, required):
    plan = json.loads(command("power", f"mock-trial-{number}", "--json"))
    assert (plan["n_as_in_paper"], plan["n_required"]) == (in_paper, required)


# R: power.t.test(delta = d, sig.level = alpha, power = power)$n is 63.77, 393.41, 85.03 and 95.10.
@pytest.mark.parametrize(
    ("d", "alpha", "power", "each"),
    [(0.5, 0.05, 0.8, 64), (0.2, 0.05, 0.8, 394), (0.5, 0.05, 0.9, 86), (0.5, 0.01, 0.8, 96)],
)
def test_a_study_with_no_family_gets_two_groups(d, alpha, power, each):
    assert analytic_power(protocol(), effect_size=d, alpha=alpha, power=power)["n_required"] == 2 * each


def test_the_design_decides_the_test():
    document = as_document(built_in("mock-trial-1"))
    document["factors"]["role"] = ["plaintiff"]
    assert analytic_power(validate(document))["n_required"] == 6 * 90
    # R: power.t.test(delta = .5, power = .8, type = "paired")$n is 33.37.
    assert sample_size(Formula("paired", ""), 0.5, 0.05, 0.8)["n_required"] == 34


def test_power_across_cells_matches_drawing_t_statistics():
    t = stats.nct.rvs(89, 0.3 * 90**0.5, size=(20_000, 12), random_state=1)
    p = np.sort(2 * stats.t.sf(abs(t), 89))
    holm = np.cumprod(p < 0.05 / np.arange(12, 0, -1), axis=1)
    drawn = {"each": (p < 0.05).mean(), "each_holm": holm.mean(), "all": (p < 0.05).all(1).mean()}
    found = cell_powers(Formula("paired", "", 12), 90, 0.3, 0.05)
    assert found == pytest.approx(drawn | {"all_holm": holm.all(1).mean()}, abs=0.006)


def test_cost_is_exact_and_counts_each_promised_bonus():
    cost = analytic_power(built_in("mock-trial-4"), exclusion_rate="12%", drop_out="0,2", fee=0.428)["cost"]
    assert (cost["places"], cost["starters"]) == (400, 500)
    assert [cost[name] for name in ("rewards", "bonuses", "fees", "total")] == [
        "1040.00",
        "800.00",
        "787.52",
        "2627.52",
    ]


def test_a_bonus_in_one_cell_of_two_costs_half_and_missing_pay_is_named():
    prize = {"amount": "0.75", "promise": "A prize.", "owed_after": "last"}
    flow = number_screen("offer", promises="prize", when='arm == "paid"'), number_screen("last")
    plan = analytic_power(protocol(*flow, factors={"arm": ["paid", "unpaid"]}, incentives={"prize": prize}))
    assert Decimal(plan["cost"]["bonuses"]) == 392 * Decimal("0.375")
    assert "enter the pay" in plan["advice"]


def test_the_interval_is_wilsons():
    expected = stats.binomtest(37, 50).proportion_ci(method="wilson")
    found = rate([1] * 37 + [0] * 13)
    assert (found["lower"], found["upper"]) == pytest.approx(expected, abs=1e-6)


def test_simulation_agrees_with_the_formula_for_two_groups():
    plan = Simulation.of(protocol(), [200, 352, 500], runs=600, exclusion_rate=0).run()
    (found,) = plan["hypotheses"]
    assert found["curve"][1]["lower"] < 0.801 < found["curve"][1]["upper"]
    assert found["n_lower"] <= 352 <= found["n_upper"]
    assert found["n_lower"] < plan["n_required"] < found["n_upper"]


def test_simulation_agrees_with_the_formula_in_twelve_cells():
    simulation = Simulation.of(built_in("mock-trial-1"), [1080], runs=200, exclusion_rate=0)
    people = simulate_trials(simulation.planner.design, 200_000, Population(**simulation.effects), 1)
    errors = people["observed_affect"] - people["predicted_affect"]
    d = errors.mean() / errors.std()
    assert d == pytest.approx(0.3, abs=0.01)
    found = {each["name"]: each["curve"][0]["rate"] for each in simulation.run()["hypotheses"]}
    for name, expected in cell_powers(simulation.planner.formula, 90, d, 0.05).items():
        assert found[f"cells.{name}"] == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("number", [2, 3, 4])
def test_hypotheses_are_supported_only_when_they_are_true(number):
    def powers(**effects):
        plan = Simulation.of(built_in(f"mock-trial-{number}"), [900], effects, runs=20).run()
        return plan, [each["curve"][0]["rate"] for each in plan["hypotheses"] if each["main"]]

    assert min(powers()[1]) > 0.9
    plan, null = powers(account="constant", ape=0, shift=0)
    assert max(null) < 0.2
    assert plan["n_required"] is None and "too few" in plan["advice"]


def test_the_pilot_brackets_the_answer_and_the_seed_repeats_it(command):
    plan = Simulation.of(protocol(), runs=40).run()
    assert len(plan["sizes"]) == 8
    assert plan["sizes"][0]["included"] < plan["n_required"] < plan["sizes"][-1]["included"]
    assert plan == Simulation.of(protocol(), runs=40).run() != Simulation.of(protocol(), runs=40, seed=2).run()
    assert "Noise weakens updating: needs" in command("power", "mock-trial-2", "--simulate", "--sizes=30", "--runs=20")


def test_people_get_the_protocols_own_events_and_scales():
    document = as_document(built_in("life-events"))
    loop = document["flow"][1]
    loop |= {"sample": 4, "where": 'event.valence == "negative"'}
    loop["flow"][1]["questions"][0] |= {"type": "slider", "step": 10, "min": 10, "max": 90}
    planner, rng = planner_of(validate(document)), np.random.default_rng(1)
    trials = planner.answered(planner.priors(100, People(), rng), People(), rng)
    assert set(trials.groupby("participant").size()) == {4}
    assert set(trials["valence"]) == {"negative"} and trials["event"].nunique() == 10
    assert set(trials["risk_after"]) == set(range(10, 91, 10))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--power 80", "power must be a number from 0.05 to 0.9999"),
        ("--alpha nan", "alpha must be a number"),
        ("--alpha 0.5 --power 0.3", "power must be above alpha"),
        ("--effect-size 0.001 --power 0.9999", "needs over 10,000,000"),
        ("--runs 100", "--runs needs --simulate"),
        ("--simulate --effect beta=1", "no effect 'beta'"),
        ("--simulate --sizes 500,1,000", "thousands separator"),
        ("--simulate --sizes 20001", "from 10 to 20000"),
        ("--simulate --sizes 19000,20000,18000 --runs 10000", "the limit is 500,000,000"),
    ],
)
def test_bad_settings_are_named(command, flags, message):
    with pytest.raises(CommandError, match=message):
        command("power", "mock-trial-1", *flags.split())


# R: power.t.test(delta = d, power = power)$n is 16.71, 63.77, 175.38 and 148.59 in each group.
@pytest.mark.parametrize(
    ("d", "power", "sizes", "needed"),
    [(1, 0.8, [10, 2000], 34), (0.5, 0.8, [20, 5000], 128), (0.3, 0.8, [50, 3000], 352), (0.5, 0.99, [150, 2000], 298)],
)
def test_far_apart_sizes_get_more_between_them(d, power, sizes, needed):
    shares = []
    simulation = Simulation.of(protocol(), sizes, {"d": d}, runs=400, power=power, exclusion_rate=0)
    plan = simulation.run(lambda share, doing: shares.append(share))
    (found,) = plan["hypotheses"]
    assert plan["n_required"] == pytest.approx(needed, rel=0.15)
    assert found["n_lower"] <= needed <= (found["n_upper"] or needed)
    assert set(sizes) < {point["n"] for point in found["curve"]} == {each["included"] for each in plan["sizes"]}
    assert shares == sorted(shares) and "rough" not in plan["advice"]


def test_a_gap_that_could_not_be_closed_is_named(monkeypatch):
    monkeypatch.setattr("analysis.power.sizes.MOST_ADDED", 1)
    plan = Simulation.of(protocol(), [10, 2000], {"d": 1}, runs=50).run()
    assert "This is rough: try sizes between 10 and 142." in plan["advice"]

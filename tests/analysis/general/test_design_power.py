import pytest

from analysis.power.sizes import Simulation, analytic_power
from experiments.errors import CredenceError
from experiments.protocol.loader import as_document, built_in, validate
from tests.vignettes import FRAME, SOURCE, between, declaring, looped, vote

THREE = {"dose": ["low", "mid", "high"]}
CROSSING = declaring(["frame", "source"], interactions=[["frame", "source"]])
TREND = declaring(["dose"], contrasts={"trend": {"low": -1, "mid": 0, "high": 1}})
# Each has a protocol, d, and the size that gives 80% power.
TEXTBOOK = {
    # R: power.t.test(delta = .5, power = .8)$n is 63.77, and 50.15 with alternative = "one.sided".
    "two groups": (between(), 0.5, 128),
    "one-sided": (between(analyses=declaring(["frame"], direction="less")), 0.5, 102),
    # R: power.t.test(delta = .5, power = .8, type = "paired")$n is 33.37.
    "paired": (looped(2), 0.5, 34),
    # R: power.anova.test(3, between.var = var(c(-.3, 0, .3)), within.var = 1, power = .8)$n is 54.54.
    "three groups": (between(THREE), 0.6, 165),
    # R: 1 - pf(qf(.95, 1, n - 4), 1, n - 4, n / 16) passes .8 between n = 124 and 128.
    "interaction": (between(FRAME | SOURCE, analyses=CROSSING), 1, 128),
    # R: 1 - pf(qf(.95, 1, n - 3), 1, n - 3, n * .36 / 6) passes .8 between n = 132 and 135.
    "contrast": (between(THREE, analyses=TREND), 0.6, 135),
    # R: 1 - pf(qf(.95, 1, n - 2), 1, n - 2, n * .09) passes .8 between n = 89 and 90.
    "slope": (between({}, analyses=declaring(["age"])), 0.3, 90),
}


def powers(protocol, people, effects, runs=400):
    simulation = Simulation.of(protocol, [people], effects, runs=runs, exclusion_rate=0)
    return {each["name"]: each["curve"][0]["rate"] for each in simulation.run()["hypotheses"]}


@pytest.mark.parametrize("design", TEXTBOOK)
def test_the_formula_and_the_simulation_agree_with_the_textbook(design):
    protocol, d, people = TEXTBOOK[design]
    assert analytic_power(protocol, effect_size=d)["n_required"] == people
    assert [*powers(protocol, people, {"d": d}, 300).values()] == pytest.approx([0.8], abs=0.07)


def test_yes_or_no_agrees_with_the_power_of_two_proportions():
    # R: power.prop.test(100, .4, .6)$power is .812. Those shares have an odds ratio of 2.25.
    found = powers(between(FRAME, vote()), 200, {"vote.frame=gain": 2.25})
    assert found == pytest.approx({"vote=yes.frame": 0.812}, abs=0.06)


def test_effects_that_are_not_planted_are_found_one_time_in_twenty():
    found = powers(between(FRAME | SOURCE), 128, {"rating.frame=gain,source=expert": 1})
    assert found.pop("rating.frame:source") > 0.7
    assert found == pytest.approx({"rating.frame": 0.05, "rating.source": 0.05}, abs=0.03)


def test_more_items_give_more_power_where_more_people_cannot():
    protocol = looped(8, analyses=declaring(["mood"]))
    with pytest.raises(CredenceError, match=r"With 8 items, no number of people .* Use at least 15 items"):
        analytic_power(protocol, effect_size=0.5)
    plan = Simulation.of(protocol, [30], {"d": 0.5}, [40], runs=60, exclusion_rate=0).run()
    ((few,), ((many,),)) = plan["hypotheses"], [each["hypotheses"] for each in plan["by_items"]]
    assert few["curve"][0]["rate"] < 0.55 and many["curve"][0]["rate"] > 0.85
    assert plan["provenance"]["protocol_hash"] == protocol.hash


def test_a_family_is_planned_together_with_its_declared_hypotheses():
    declared = {"analyses": declaring(["prediction_order"], "predicted_affect")}
    protocol = validate(as_document(built_in("mock-trial-2")) | declared)
    found = powers(protocol, 128, {"d": 0.5, "ape": 0}, 200)
    assert found["hypothesis.main"] == pytest.approx(0.8, abs=0.08) and found["ape"] < 0.1


def test_what_cannot_be_planned_is_refused():
    with pytest.raises(CredenceError, match="no number of items to vary"):
        Simulation.of(between(), items=[10])
    with pytest.raises(CredenceError, match="main can't be planned"):
        Simulation.of(between(analyses=declaring(["colour"])))

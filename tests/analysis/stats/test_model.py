"""Expected numbers are R's, with lmerTest and emmeans, sum coding, and the table that `trials` makes."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from analysis.core.results import NotEstimable
from analysis.stats import mixed
from analysis.stats.design import ModelFrame
from analysis.stats.effect_sizes import partial_eta_squared
from analysis.stats.model import fit_design, fit_model
from analysis.stats.reliability import cronbach_alpha
from experiments.errors import CredenceError

CROSSED = "y ~ frame * dose + dose * year + (frame | person) + (1 | item)"
CASES = ["note-taking", "conformity", "volunteering", "sleep", "belief-bias", "aggression", "word-naming"]


@pytest.fixture
def trials():
    i = np.arange(1, 241)
    person, item, gain, dose = i % 20, i % 13, i // 20 % 2 == 0, (i * i + i // 7) % 3
    year = 1950 + person * 17 % 50
    y = np.sin(i * i) + np.sin(person * 3) + np.cos(item * 5) / 2
    y += gain * (0.5 + np.cos(person * 7)) + (dose == 0) * (year - 1975) / 50
    table = pd.DataFrame(
        {"person": person, "item": item, "year": year, "y": y, "yes": y + 2 * np.cos(i**3 % 101) > 0.3}
    )
    table = table.assign(frame=np.where(gain, "gain", "loss"), dose=np.array(["low", "Mid", "high"])[dose])
    return table[(i % 11 != 0) & ~((person < 5) & (i > 150))]


def numbers(found, names="estimate se df"):
    return [getattr(found, name) for name in names.split()]


@pytest.mark.parametrize("name", CASES)
def test_published_data_give_the_estimates_that_r_does(shared, name):
    folder = shared / "reference" / "models"
    formula = pd.read_csv(folder / "cases.csv", index_col="table").loc[name, "formula"]
    expected = pd.read_csv(folder / f"{name}.expected.csv", index_col="term")
    found = fit_model(pd.read_csv(folder / f"{name}.csv"), formula).table().set_index("term").iloc[: len(expected)]
    assert list(found.index) == list(expected.index)
    close = 0.02 if name == "aggression" else 0.002  # glmer stops early in its search for the random effects.
    for column, rel in {"estimate": close, "se": close, "df": 0.01, "df_effect": 0}.items():
        assert found[column].astype(float).tolist() == approx(expected[column].tolist(), rel=rel, nan_ok=True)
    assert np.log(found["p"].astype(float)).tolist() == approx(np.log(expected["p"]).tolist(), rel=0.01, nan_ok=True)


def test_an_unbalanced_crossed_model_matches_lmertest(trials):
    model = fit_model(trials, CROSSED)
    assert model.levels("dose") == ["high", "low", "Mid"] and not model.note
    # R: anova(m)
    assert numbers(model.test("dose", "frame"), "estimate df p") == approx([2.302921, 158.30009, 0.1033065], rel=1e-4)
    # R: emtrends(m, "dose", "year"); pairs(emmeans(m, "frame", by = "dose"))
    assert numbers(model.slope("year", {"dose": "low"})) == approx([0.01662001, 0.01406086, 23.27], rel=3e-4)
    simple = model.difference("frame", "gain", "loss", {"dose": "high"})
    assert numbers(simple) == approx([0.4884087, 0.2478111, 49.98], rel=3e-4)
    # R: test(contrast(emmeans(m, "dose"), list(c(1, -.5, -.5))), side = ">")
    weights = [(1, {"dose": "high"}), (-0.5, {"dose": "low"}), (-0.5, {"dose": "Mid"})]
    assert numbers(model.contrast(weights, "greater"), "estimate df p") == approx([0.0346826, 152.76, 0.38], rel=3e-4)
    assert model.contrast(weights, "less").p == approx(0.62, rel=3e-4)
    # R: emmeans(m, "dose", at = list(year = 2000))
    line = model.predictions(pd.DataFrame({"dose": ["low"], "year": [2000]}))
    assert line.iloc[0, 2:].tolist() == approx([0.6498019, -0.3694563, 1.6690601], rel=1e-4)


def test_a_logistic_model_with_a_random_slope_matches_glmer(trials):
    # R: g <- glmer(..., control = glmerControl(tolPwrss = 1e-13)); emmeans(g, pairwise ~ frame, type = "response")
    model = fit_model(trials, "yes ~ frame + (frame | person) + (1 | item)")
    difference = model.difference("frame", "gain", "loss")
    assert numbers(difference, "estimate se") == approx([0.18466, 0.43543], rel=1e-3)
    assert model.effect_size(difference).estimate == approx(np.exp(0.18466), rel=1e-3)
    chance = model.predictions(pd.DataFrame({"frame": ["gain"]}))
    assert chance.iloc[0, 1:].tolist() == approx([0.512405, 0.348457, 0.673727], rel=1e-3)


@pytest.mark.parametrize("formula", ["y ~ frame * year", "yes ~ frame * year", "y ~ frame * year + (year | item)"])
@pytest.mark.parametrize(("unit", "origin"), [(1e6, 0), (1e-9, 0), (1, 1e9)])
def test_a_covariates_units_change_no_test(trials, formula, unit, origin):
    usual, odd = (fit_model(table, formula) for table in (trials, trials.assign(year=trials["year"] * unit + origin)))
    assert odd.slope("year").estimate * unit == approx(usual.slope("year").estimate, rel=1e-5)
    assert [odd.test(*term).p for term in odd.terms] == approx([usual.test(*term).p for term in usual.terms], rel=1e-4)


def test_an_outcomes_units_change_no_test(trials):
    for y in (trials["y"] + 1e8, trials["y"] * 1e-9):
        assert fit_model(trials.assign(y=y), CROSSED).test("frame").p == approx(0.1326565, rel=1e-4)


def test_means_hold_a_number_with_two_values_midway(trials):
    # R: emmeans(lm(y ~ frame + old), "frame")
    model = fit_model(trials.assign(old=(trials["year"] > 1990) * 1), "y ~ frame + old")
    assert numbers(model.mean({"frame": "gain"})) == approx([0.42846809, 0.122266863, 197])


def test_rows_with_missing_answers_are_left_out_before_centring(trials):
    gaps = trials.assign(y=trials["y"].where(trials["item"] != 3), dose=trials["dose"].where(trials["item"] != 4, ""))
    complete = trials[~trials["item"].isin([3, 4])]
    assert fit_model(gaps.convert_dtypes(), CROSSED).estimates() == fit_model(complete, CROSSED).estimates()


def test_effect_sizes_have_exact_intervals(trials):
    # R: uniroot on the ncp of pt and of pf, at .975 and .025
    model = fit_model(trials, "y ~ frame")
    d = model.effect_size(model.difference("frame", "gain", "loss"))
    assert numbers(d, "estimate lower upper") == approx([0.2461248677, -0.0331242213, 0.5247541702], rel=1e-5)
    assert list(partial_eta_squared(6, 2, 57).values()) == approx([12 / 69, 0.020778216, 0.326823726], rel=1e-5)


def test_alpha_has_feldts_interval():
    # R: 4/3 * (1 - sum(apply(a, 2, var)) / var(rowSums(a))); 1 - (1 - alpha) * qf(c(.975, .025), 11, 33)
    person, item = np.arange(1, 13)[:, None], np.arange(1, 5)
    found = cronbach_alpha([*(person % 5 + person * item * 7 % (item + 2)), [1, 2, np.nan, 4]])
    assert [found["estimate"], found["lower"], found["upper"]] == approx([0.844221106, 0.62422004, 0.949705188])
    with pytest.raises(NotEstimable, match="constant_column"):
        cronbach_alpha([[1, 5], [2, 4], [3, 3]])


def test_clustered_errors_equal_refitting_without_each_person(trials):
    def slope(rows):
        return np.polyfit(rows["item"], rows["y"], 1)[0]

    moves = [slope(trials[trials["person"] != each]) - slope(trials) for each in range(20)]
    found = fit_model(trials, "y ~ item", clusters="person").slope("item")
    assert numbers(found) == approx([slope(trials), np.linalg.norm(moves), 18], rel=1e-5)


@pytest.mark.parametrize(
    ("formula", "change", "note"),
    [
        (
            "y ~ frame * dose",
            lambda t: t.query("frame != 'gain' or dose != 'low'"),
            "empty_cell: .*gain and dose is low",
        ),
        ("y ~ frame + twin", lambda t: t.assign(twin=t["frame"] == "gain"), "collinear_columns: .*frame, twin"),
        ("y ~ frame", lambda t: t.query("frame == 'gain'"), "constant_column: frame"),
        ("y ~ frame + (1 | person)", lambda t: t.assign(y=4), "constant_column"),
        ("yes ~ frame", lambda t: t.assign(yes=1), "constant_column"),
        ("yes ~ frame", lambda t: t.assign(yes=t["yes"] | (t["frame"] == "gain")), "separation"),
        ("yes ~ frame + (1 | person)", lambda t: t.assign(yes=t["person"] % 2), "separation"),
        ("y ~ frame", lambda t: t.groupby("frame").head(1), "too_few_people"),
        ("y ~ frame + (1 | person)", lambda t: t.iloc[10:].groupby("person").head(1), "too_few_people: Each person"),
        ("y ~ frame + (frame | person)", lambda t: t.groupby(["person", "frame"]).head(1), "too_few_people"),
        ("y ~ frame + (1 | item)", lambda t: t.assign(item=t["frame"]), "too_few_people"),
        ("y ~ frame + (1 | person)", lambda t: t.assign(y=t["person"]), "boundary_fit: Nothing varies"),
        (CROSSED, lambda t: t.assign(y=np.nan), "no_data"),
    ],
)
def test_data_that_give_no_test_say_why(trials, formula, change, note):
    model = fit_model(change(trials), formula)
    assert model.test("frame").p is None and pd.Series([model.test("frame").note]).str.match(note).all()
    assert all(each.estimate is not None or each.note for each in model.estimates())


def test_an_aliased_covariate_spoils_only_its_own_test(trials):
    model = fit_model(trials.assign(age=2027 - trials["year"]), CROSSED + " + age")
    assert model.test("frame").p == approx(0.1326565, rel=1e-4) and model.slope("age").estimate is None


def test_a_fit_that_does_not_converge_gives_no_test(trials, monkeypatch):
    monkeypatch.setattr(mixed, "MAX_STEPS", 0)
    found = fit_model(trials, CROSSED).difference("frame", "gain", "loss")
    assert found.p is None and found.note.startswith("no_convergence")


def test_simplifying_drops_the_correlations_of_a_singular_fit(trials):
    table, formula = trials.assign(side=np.where(trials["frame"] == "gain", 1, -1)), "y ~ frame + (side | item)"
    assert fit_model(table, formula).note.startswith("boundary_fit")
    simpler, uncorrelated = fit_model(table, formula, simplify=True), fit_model(table, formula.replace("|", "||"))
    assert simpler.note.startswith("simplified_fit") and simpler.test("frame").p == approx(uncorrelated.test("frame").p)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ fram", "no column fram. Did you mean frame"),
        ("z ~ frame", "no column z"),
        ("frame ~ y", 'must be numbers.*"gain"'),
        ("y ~ endless", "infinite"),
        ("y ~ name * dose", "limit is 300"),
        ("y ~ frame + (name | person)", "limit is 24"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused_with_its_cause(trials, formula, cause):
    with pytest.raises(CredenceError, match=cause):
        fit_model(trials.assign(endless=np.inf, name=trials.index.astype(str)), formula)


@pytest.mark.parametrize(
    ("formula", "items", "within", "simplify"),
    [
        ("y ~ frame", 1, False, False),
        ("y ~ frame + (frame | person)", 8, True, False),
        ("y ~ frame + (1 | person) + (frame | item)", 16, False, False),
        ("y ~ frame + (frame | person) + (frame | item)", 16, True, True),
    ],
)
def test_with_no_effect_about_one_test_in_twenty_rejects(formula, items, within, simplify):
    rng, (person, item) = np.random.default_rng(1), np.divmod(np.arange(30 * items), items)
    side = (person + item * within) % 2 - 0.5
    design = ModelFrame(pd.DataFrame({"person": person, "item": item, "frame": side > 0}), formula)

    def rejects():
        y = rng.exponential(size=len(side)) + rng.normal(size=30)[person] + side * rng.normal(0, 0.7, 30)[person]
        if "item" in formula:
            y += rng.normal(size=items)[item] + side * rng.normal(0, 0.7, items)[item]
        return fit_design(design, y, simplify=simplify).test("frame").p < 0.05

    assert 0.025 <= np.mean([rejects() for _ in range(500)]) <= 0.075

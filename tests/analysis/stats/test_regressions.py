"""Expected numbers are R's, with lmerTest. The vectors in each R call are those defined here."""

import numpy as np
import pytest
from pytest import approx

from analysis.core.results import NotEstimable
from analysis.stats.linear import Regression, cell_means, holm, least_squares
from analysis.stats.logistic import logistic_groups, logistic_slope
from analysis.stats.mediation import indirect_effect
from analysis.stats.mixed import random_intercept
from analysis.stats.robust import robust_least_squares, solve_clustered

PERSON = np.array([0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 7, 7, 7])
FIRST = np.array([1, -1, 1, -1, 1, -1, 1, -1, 1, 1, -1, 1, 1, -1, -1]) / 2
SIDE = np.array([1, 1, 1, 1, -1, -1, 1, 1, -1, -1, -1, 1, 1, 1, 1]) / 2
Y = np.array([3.0, 2, 0, -1, 2, 0, 1, 1, 4, -1, 0, 2, 2, 1, 3])
FACTORS = {"first": FIRST, "side": SIDE}
DONE = np.array([1, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0], bool)


def numbers(found, names=("estimate", "se", "df", "p")):
    return [found[name] for name in names]


def test_least_squares_matches_lm():
    # R: coef(summary(lm(y ~ first * side)))
    found = least_squares(Y, FACTORS | {"both": FIRST * SIDE}).contrast({"both": 1})
    assert numbers(found) == approx([-1.266666667, 1.729132439, 11, 0.4791550307])


def test_cell_means_pool_their_variance():
    # R: coef(summary(lm(y ~ 0 + factor(person))))
    means = cell_means(Y, PERSON, 9)
    assert numbers(means[4]) == approx([4, 0.886405260, 7, 0.00275640599])
    assert means[8] is None


def test_an_unbalanced_random_intercept_matches_lmertest():
    # R: fit <- lmer(y ~ first + side + (1 | person)); contest1D(fit, c(1, .5, 0)); contest1D(fit, c(0, 1, 0))
    fit = random_intercept(Y, FACTORS, PERSON)
    first_trial, drop = fit.contrast({"intercept": 1, "first": 0.5}), fit.contrast({"first": 1})
    assert numbers(first_trial) == approx([1.61466461, 0.594172994, 7.24292278, 0.0289155362], rel=1e-5)
    assert numbers(drop) == approx([0.593191558, 0.498342632, 6.18437632, 0.277595226], rel=1e-5)


def test_a_boundary_fit_matches_lmertest_and_says_so():
    # R: the same call with this y, for which isSingular(fit) is TRUE
    y = np.array([3.0, -1, -1, 2, 2, -1, 0, 1, 1, -1, 2, 1, 2, -2, 1])
    found = random_intercept(y, FACTORS, PERSON).contrast({"first": 1})
    assert numbers(found) == approx([0.594594595, 0.825984151, 12, 0.4853951])
    assert found["note"].startswith("boundary_fit")


@pytest.mark.parametrize(
    ("y", "rows", "name"),
    [(PERSON * 1.0, slice(None), "boundary_fit"), (Y, [0, 1, 2, 4, 8, 11], "too_few_people")],
)
def test_variances_that_cannot_be_estimated_give_no_test(y, rows, name):
    predictors = {key: values[rows] for key, values in FACTORS.items()}
    found = random_intercept(y[rows], predictors, PERSON[rows]).contrast({"first": 1})
    assert "p" not in found and found["note"].startswith(name)


def test_a_redundant_predictor_spoils_only_its_own_contrast():
    fit = least_squares(Y, FACTORS | {"both": FIRST * SIDE, "age": np.full(15, 30.0)})
    assert fit.contrast({"both": 1})["se"] == approx(1.729132439)
    with pytest.raises(NotEstimable, match="constant_column: age"):
        fit.contrast({"age": 1})


def test_holm_matches_p_adjust():
    # R: p.adjust(c(.04, .001, .03, .5, .011), "holm")
    assert holm([0.04, 0.001, 0.03, 0.5, 0.011]) == approx([0.09, 0.005, 0.09, 0.5, 0.044])


def test_logistic_regressions_match_glm():
    # R: coef(summary(glm(done ~ x, binomial))); anova(glm(done ~ cell, binomial), test = "Chisq")
    slope = logistic_slope(DONE, np.array([7.0, 5, 3, 6, 4, 5, 8, 2, 6, 4, 9, 6]))
    assert numbers(slope, ("estimate", "se", "p")) == approx([0.412686695, 0.374475506, 0.270444621], rel=1e-4)
    cells = logistic_groups(DONE, np.repeat(["a", "b", "c"], [3, 4, 5]))
    assert numbers(cells, ("statistic", "df")) == approx([0.228457202, 2], rel=1e-5)
    # The same with each person ten times, so that no cell is sparse
    cells = logistic_groups(np.repeat(DONE, 10), np.repeat(["a", "b", "c"], [30, 40, 50]))
    assert numbers(cells, ("statistic", "df", "p")) == approx([2.28457202, 2, 0.31909], rel=1e-5)


def test_rare_outcomes_are_tested_by_permutation():
    # All three who left are in one of two groups of 50. R: fisher.test(matrix(c(3, 47, 0, 50), 2)); χ² gives .039.
    found = logistic_groups(np.arange(100) >= 3, np.repeat(["a", "b"], 50))
    assert found["p"] == approx(0.2424, abs=0.015) and found["note"].startswith("sparse_cells")


def test_perfect_separation_is_named():
    with pytest.raises(NotEstimable, match="separation"):
        logistic_slope(DONE, DONE * 2.0)


def test_the_indirect_effect_matches_a_bootstrap_in_r():
    # R: f <- function(k) coef(lm(m[k] ~ t[k]))[2] * coef(lm(o[k] ~ m[k] + t[k]))[2]; f(i)
    #    set.seed(1); quantile(replicate(6000, f(sample(60, replace = TRUE))), c(.025, .975))
    i = np.arange(1, 61)
    t = i % 2 - 0.5
    m = i * 7 % 5 + t
    found = indirect_effect(t, m, i * 11 % 7 + 0.8 * m, {}, i, seed=1)
    assert found["estimate"] == approx(0.725)
    assert numbers(found, ("lower", "upper")) == approx([0.176, 1.480], abs=0.05)  # Resampling error.


@pytest.mark.parametrize("person", [np.arange(30), np.random.default_rng(1).integers(0, 14, 30)])
def test_robust_errors_equal_refitting_without_each_person(person):
    rng = np.random.default_rng(2)
    x = rng.normal(size=30)
    y = x + rng.normal(size=30) * np.exp(x)
    slope = np.polyfit(x, y, 1)[0]
    moves = [np.polyfit(x[person != each], y[person != each], 1)[0] - slope for each in set(person)]
    found = robust_least_squares(y, {"x": x}, person).contrast({"x": 1})
    assert [found["estimate"], found["se"]] == pytest.approx([slope, np.linalg.norm(moves)], rel=1e-5)
    assert found["df"] == len(moves) - 2


@pytest.mark.parametrize("covariate", [1990.0 + PERSON, 1e7 * PERSON, 1e-7 * PERSON])
def test_a_covariates_units_change_no_test(covariate):
    def tests(values):
        slope = least_squares(Y, FACTORS | {"x": values}).contrast({"x": 1})
        return slope["p"], indirect_effect(FIRST, np.sin(Y), Y, {"x": values}, PERSON, seed=1)["se"]

    assert tests(covariate) == approx(tests(PERSON * 1.0))


def test_a_small_noisy_cell_has_few_degrees_of_freedom():
    y, cell = np.array([1, 9, -7, 14, *np.arange(30) % 3], float), np.repeat([0, 1], [4, 30])
    fit = solve_clustered(Regression.of(y, {"cell": cell}), np.arange(len(y)), cell)
    # R: t.test(y ~ cell)$parameter is 3.0065
    assert fit.contrast({"cell": 1})["df"] == pytest.approx(3.0065, abs=0.01)


def test_a_cell_whose_answers_are_all_the_same_has_no_clustered_error():
    y, cell = np.array([2, 2, 2, 1, 5, 9.0]), np.repeat([0, 1], 3)
    fit = solve_clustered(Regression.of(y, {"cell": cell}), np.arange(6), cell)
    assert fit.contrast({"intercept": 1}).keys() == {"estimate", "note"} and fit.contrast({"cell": 1})["se"] > 0

import pytest

from analysis.stats.formula import parse_formula, quoted
from experiments.errors import CredenceError


# R: attr(terms(y ~ ...), "term.labels")
@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a * b * c", "a b c a:b a:c b:c a:b:c"),
        ("(a + b + c)^2 - a:c", "a b c a:b b:c"),
        ("(a + b + c + d)^3", "a b c d a:b a:c a:d b:c b:d c:d a:b:c a:b:d a:c:d b:c:d"),
        ("b:a + a * c", "a c b:a a:c"),
        ("(a + b):(c + d)", "a:c a:d b:c b:d"),
        ("a / b / c", "a a:b a:b:c"),
        ("(a + b) / c", "a b a:b:c"),
        ("(1 + b | g) + a * b", "a b a:b"),
    ],
)
def test_terms_come_in_the_order_that_r_gives(right, terms):
    assert [":".join(term) for term in parse_formula(f"y ~ {right}").fixed.terms] == terms.split()


@pytest.mark.parametrize("right", ["0 + a", "a - 1", "-1 + a", "a + 0", "a + -1", "0 + a + (1 | g)", "(1 | g) + a - 1"])
def test_the_intercept_can_be_left_out(right):
    assert not parse_formula(f"y ~ {right}").fixed.intercept


def test_random_effects_expand_as_in_lme4():
    bars = parse_formula("y ~ (x || p) + (1 | a/b/c) + (0 + x | a:p)").random
    assert [(bar.name, bar.effects.intercept, bar.effects.columns) for bar in bars] == [
        ("p", True, []),
        ("p", False, ["x"]),
        ("c:(b:a)", True, []),
        ("b:a", True, []),
        ("a", True, []),
        ("a:p", False, ["x"]),
    ]


@pytest.mark.parametrize("name", ["âge", "agree.v2", "my (odd) ~ name", "2nd", "__import__('os')"])
def test_any_name_is_only_a_name(name):
    assert parse_formula(f"y ~ {quoted(name)}").columns == ("y", name)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ log(x)", "can't call functions"),
        ("log(y) ~ x", "can't call functions"),
        ("y ~ __import__('os')", "can't call functions"),
        ("y ~ my column", "backticks"),
        ("y = x", "one ~"),
        ("y ~ x +", "ends too soon"),
        ("y ~ (x", "partner"),
        ("y ~ x + y", "both the outcome"),
        ("y ~ x + x^2", "square"),
        ("y ~ 2 + x", "number 2"),
        ("y ~ x * (1 | g)", "only be added"),
        ("y ~ x + 1 | g", "brackets of its own"),
        ("y ~ (1 | a + b)", "groups the rows"),
        ("y ~ (0 | g)", "intercept or a slope"),
        ("y ~ " + "(" * 11 + "x" + ")" * 11, "10 deep"),
        ("y ~ " + "*".join("abcdefghijklmnop"), "255 terms"),
        ("y ~ x" + " + x" * 600, "2,000 characters"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, cause):
    with pytest.raises(CredenceError, match=cause):
        parse_formula(formula)


def test_the_deepest_and_longest_formulas_are_read():
    assert parse_formula("y ~ " + "(" * 10 + "x" + ")" * 10 + "+x" * 980).fixed.terms == (("x",),)

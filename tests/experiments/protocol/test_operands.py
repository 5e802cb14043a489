"""An operator either does what the researcher meant, or the pre-launch check refuses it."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import nodes

from experiments.protocol.expressions import expression_of, parse_expression, syntax_tree
from experiments.protocol.prelaunch import check
from experiments.protocol.prelaunch.operands import Misfit, Possible
from experiments.protocol.run import Run
from experiments.protocol.text import parse_text
from tests.taking_part import protocol

QUESTIONS = {
    "age": {"type": "number"},
    "mood": {"type": "scale", "labels": {1: "Low", 5: "High"}},
    "drinks": {"type": "choice", "options": [0, 1, 2, 10]},
    "kids": {"type": "choice", "options": [0, 1, "2 or more"]},
    "smokes": {"type": "choice", "options": ["Yes", "No"]},
    "pets": {"type": "multiple_choice", "options": ["Cat", "Dog", 3]},
    "code": {"type": "text"},
}
GOODS = [
    {"good": "tea", "price": "2.50", "share": "45%", "use": "TRUE", "size": 3, "note": "Served hot", "flag": "Y"},
    {"good": "jam", "price": 10, "share": "7%", "use": "FALSE", "size": "large", "note": None, "flag": "N"},
]


def study(*inner, **more):
    questions = [{"name": name, "label": "?"} | question for name, question in QUESTIONS.items()]
    loop = {"loop": "good", "over": "goods", "flow": inner or [{"screen": "rate", "title": "Rate"}]}
    names = {"materials": {"goods": GOODS}, "factors": {"arm": ["a", "b"]}, "variables": {"fee": "1.50"}}
    return protocol({"screen": "ask", "title": "Ask", "questions": questions}, loop, **names | more)


def errors(source):
    return [each.message for each in check(study({"screen": "rate", "title": "{{ " + source + " }}"})).errors]


STUDY = study()
ANSWERS = {"age": 12.5, "mood": 5, "drinks": "10", "kids": "1", "smokes": "No", "pets": ["Dog", "3"], "code": "٤٢"}


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("drinks >= 2 and drinks > '9' and drinks == 10 and drinks in [2, 10] and kids == 1", "True"),
        ("drinks * 7", "70"),
        ("-drinks | money", "-$10.00"),
        ("code != 42", "False"),
        ("code == '42' and 4 in code", "True"),
        ("3 in pets and pets == [3, 'Dog']", "True"),
        ("'smoker' if smokes else 'not'", "not"),
        ("smokes == false and not smokes", "True"),
        ("'in' if good.use else 'out'", "in"),
        ("good.use == true", "True"),
        ("good.note if good.note else '-'", "Served hot"),
        ("good.note or good.good", "Served hot"),
        ("good.price * 2 + good.share + fee", "51.5"),
        ("good.size * 2 if good.good == 'tea' else 0", "6"),
        ("2 if kids == '2 or more' else kids + 1", "2"),
        ("(age > 1) + (mood > 1)", "2"),
        ("age | round", "13"),
        ("13.5 | round", "14"),
        ("-age | round", "-13"),
        ("-0.2 | round", "0"),
        ("2.675 | round(2)", "2.68"),
        ("0.125 | money", "$0.13"),
        ("250 | round(-2)", "300"),
        ("100.1 - 100", "0.1"),
        ("0.1 + 0.2 == 0.3 and 1 / 3 * 3 >= 1", "True"),
        ("1 / 100000", "0.00001"),
        ("2.50 if age > 2.5 else 1.0", "2.50"),
        ("'2024-01-05' < '2024-02-01'", "True"),
    ],
)
def test_an_operator_does_what_was_meant(source, shown):
    assert parse_text("{{ " + source + " }}").plain(Run(STUDY, values=ANSWERS).scope("tea")) == shown
    assert errors(source) == []


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("'a' * 9", "the text “a”, which is not a number, as `*` needs"),
        ("'Dear ' + code", "as `+` needs"),
        ("kids >= 2", "the answer to kids can be the text “2 or more”"),
        ("code > 18", "a question of the type `number`"),
        ("code | round", "as `round` needs"),
        ("age | round('two')", "as `round` needs"),
        ("arm | money", "as `money` needs"),
        ("study.reward * 2", "put `| money` last"),
        ("good.size | abs", "the good’s size can be the text “large”"),
        ("(age | default('none')) + 1", "the text “none”"),
        ("age < none", "`none`, which is not a number"),
        ("pets > 1", "`| length`"),
        ("pets == 'Cat'", "`'Cat' in pets`"),
        ("pets in ['Cat', 'Dog']", "`'Cat' in pets`"),
        ("mood == 'High'", "never equals the text “High”"),
        ("1 in age", "`in` can't look inside"),
        ("1 in drinks", "not part of a text"),
        ("age | length", "has no `length`"),
        ("1 if arm else 2", "neither true nor false"),
        ("1 if arm == 'a' or 'b' else 2", "the text “b”, which is neither true nor false"),
        ("1 if good.flag else 2", "the text “Y”"),
        ("drinks == 3", "can never be 3"),
        ("mood == 7", "can never be 7"),
        ("mood | label == 'high'", "can never be 'high'"),
        ("smokes | lower == 'Yes'", "can never be 'Yes'"),
        ("good.good == 'Tea'", "can never be 'Tea'"),
        ("pets == ['Cat', 'Fish']", "can never be 'Fish'"),
    ],
)
def test_an_operator_that_does_not_fit_is_an_error(source, fault):
    assert fault in errors(source)[0]


@pytest.mark.parametrize(
    "more",
    [
        {"scores": {"total": {"formula": "kids * 7"}}},
        {"scores": {"same": {"formula": "kids"}}, "exclusions": [{"rule": "many", "when": "same > 1"}]},
        {"endings": {"large": {"title": "Thanks", "when": "kids > 1"}}},
        {"debrief": {"text": "{{ kids + 1 }}"}},
    ],
)
def test_it_is_an_error_wherever_it_stands(more):
    (error,) = check(study(**more)).errors
    assert "“2 or more”, which is not a number" in error.message


def test_a_screens_condition_rules_out_values_for_its_text():
    assert not check(study({"screen": "rate", "when": "good.size != 'large'", "title": "{{ good.size * 2 }}"})).errors


def test_typed_words_are_compared_as_a_person_reads_them():
    run = Run(STUDY, values={"code": "L’E\u0301TE\u0301\u00a0 indien"})
    assert run.holds("""code == "l'été indien" and 'été' in code and code != 42""")


def test_a_score_is_a_plain_value_in_tables():
    copied = study(scores={"words": {"formula": "code"}, "cost": {"formula": "fee"}})
    run = Run(copied, values={"code": "=A1"})
    assert [type(run.value(name)) for name in ("words", "cost")] == [str, float]


def test_a_label_has_its_pipes_filled_in():
    options = [{"value": "a", "label": "{{ good.good }} ({{ pick | label }})"}, "b"]
    asking = study(
        {"screen": "rate", "questions": [{"name": "pick", "type": "choice", "label": "?", "options": options}]}
    )
    assert Run(asking, values={"pick": {"jam": "a"}}).scope("jam").label("pick") == "jam (a)"


ATOMS = [*QUESTIONS, "arm", "fee", *(f"good.{column}" for column in GOODS[0]), "2", "'Cat'", "'3'", "true", "[1, 2]"]
FORMS = [
    *(f"({{}} {each} {{}})" for each in ("+", "-", "*", "/", "%", "<", ">=", "==", "!=", "in", "not in", "and", "or")),
    *(f"({{}} | {each})" for each in ("abs", "round", "round({})", "lower", "length", "money", "default({})")),
    *("(-{})", "(not {})", "({} if {} else {})"),
]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    max_leaves=9,
).filter(lambda source: len(source) < 500)
PEOPLE = st.fixed_dictionaries(
    {
        "age": st.sampled_from([0, 12.5, None]),
        "mood": st.integers(1, 5),
        "drinks": st.sampled_from(["0", "10"]),
        "kids": st.sampled_from(["0", "1", "2 or more"]),
        "smokes": st.sampled_from(["Yes", "No"]),
        "pets": st.sampled_from([["Cat"], ["Dog", "3"]]),
        "code": st.sampled_from(["42", "no idea", None]),
    }
)


def is_number(value):
    """By Python's own reading, so that the engine doesn't vouch for itself."""
    try:
        return str(value).lower() in ("true", "false") or float(str(value).rstrip("%")) is not None
    except ValueError:
        return False


def assert_fits(node, scope):
    """Follows only the branches that are taken."""

    def value(inner):
        assert_fits(inner, scope)
        return expression_of(inner).evaluate(scope)

    def holds(inner):
        return expression_of(nodes.CondExpr(inner, nodes.Const(1), nodes.Const(0))).evaluate(scope)

    if isinstance(node, nodes.CondExpr):
        value(node.test)
        value(node.expr1 if holds(node.test) else node.expr2)
    elif isinstance(node, nodes.And | nodes.Or):
        value(node.left)
        if holds(node.left) == isinstance(node, nodes.And):
            value(node.right)
    else:
        parts = [node.expr, node.ops[0].expr] if isinstance(node, nodes.Compare) else node.iter_child_nodes()
        values = [] if isinstance(node, nodes.Getattr) else [value(each) for each in parts]
        operation = node.ops[0].op if isinstance(node, nodes.Compare) else getattr(node, "operator", "")
        operation = node.name if isinstance(node, nodes.Filter) else operation
        if None in values or "" in values:
            return
        if operation in ("+", "-", "*", "/", "%", "lt", "gteq", "abs", "round"):
            assert all(map(is_number, values))
        elif operation == "money":
            assert is_number(values[0]) or "$" in values[0]
        elif operation in ("in", "notin", "length"):
            assert isinstance(values[-1], str | list)
        elif operation in ("eq", "ne"):
            assert isinstance(values[0], list) == isinstance(values[1], list)


def assert_refused_or_fits(source, answers):
    parse_expression(source)
    try:
        Possible(STUDY).values(tree := syntax_tree(source))
    except Misfit:
        return
    for item in ("tea", "jam"):
        assert_fits(tree, Run(STUDY, {"arm": "a"}, values=answers).scope(item))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(EXPRESSIONS, PEOPLE)
def test_an_expression_fails_the_check_or_meets_only_values_that_it_can_handle(source, answers):
    assert_refused_or_fits(source, answers)


def test_so_does_every_operator_on_every_pair_of_values():
    for source in {form.format(a, b, a) for form, a, b in itertools.product(FORMS, ATOMS, ATOMS)}:
        assert_refused_or_fits(source, ANSWERS | {"kids": "2 or more", "code": "no idea"})

"""Display, skip and branch logic as conditions."""

import operator
import re
from typing import Any

from experiments.protocol.operators import equal, ordered

from .items import quoted
from .locators import answer_of, as_formula, cases_of, checked, question_parts
from .logic import Among, Condition, Test, all_of, among, any_of, given, literal, negation
from .markup import plain
from .scope import Answer, Asked, Cases, Scope, Term, Unsupported
from .survey_file import Json, as_figure, as_map, as_string

OPPOSITES = {
    "NotSelected": "Selected",
    "NotDisplayed": "Displayed",
    "NotEqualTo": "EqualTo",
    "NotEmpty": "Empty",
    "DoesNotContain": "Contains",
}
ORDERS = {
    "GreaterThan": (">", operator.gt),
    "GreaterThanOrEqual": (">=", operator.ge),
    "LessThan": ("<", operator.lt),
    "LessThanOrEqual": ("<=", operator.le),
}
UNKNOWN_FACTS = {
    "DeviceType": "the person's device",
    "GeoIP": "the person's location",
    "PanelData": "a contact list",
    "Quota": "a quota",
    "Scoring": "Qualtrics' scoring",
}
TRUE_OF_NOTHING = (*(OPPOSITES.keys() - {"NotEmpty"}), "Empty", "IsNot", "QuotaNotMet")


def condition_of(scope: Scope, logic: Any, qid: str, what: str, lenient: bool = False) -> Condition:
    """`what` is the logic's name in an item. Within a set, and between sets, “and” binds more tightly than “or”."""
    sets = []
    for group in _numbered(logic):
        tests = [
            (
                as_string(each.get("Conjuction") or each.get("Conjunction")) == "Or",
                test_of(scope, each, qid, what, lenient),
            )
            for each in _numbered(group)
        ]
        sets.append((group.get("Type") != "AndIf", _chained(tests)))
    return given(_chained(sets), scope.path)


def _numbered(logic: Any) -> list[Json]:
    return [as_map(each) for key, each in as_map(logic).items() if key.isdecimal()]


def _chained(conditions: list[tuple[bool, Condition]]) -> Condition:
    alternatives: list[list[Condition]] = []
    for is_alternative, condition in conditions:
        if is_alternative or not alternatives:
            alternatives.append([])
        alternatives[-1].append(condition)
    return any_of(map(all_of, alternatives)) if conditions else True


def test_of(scope: Scope, test: Json, qid: str, what: str, lenient: bool = False) -> Condition:
    """`lenient` passes a test that can't be made, since a question with no choices left couldn't be answered."""
    name = as_string(test.get("Operator"))
    try:
        condition = _test(scope, test, OPPOSITES.get(name, name))
    except Unsupported as cause:
        # As for someone of whom Qualtrics knew nothing.
        assumed = lenient or name in TRUE_OF_NOTHING
        scope.items.add(
            qid,
            f"logic:{what}:{cause}",
            f"Its {what} depends on {cause}. Credence takes that test to be {str(assumed).lower()} for everyone.",
            "If the test matters, ask a question in its place and use the answer under “Show only if”.",
        )
        return assumed
    return negation(condition) if name in OPPOSITES else condition


def _test(scope: Scope, test: Json, name: str) -> Condition:
    kind, locator = as_string(test.get("LogicType")), as_string(test.get("LeftOperand") or test.get("ChoiceLocator"))
    if kind == "BooleanValue":
        return test.get("Value") is True or as_string(test.get("Value")).lower() == "true"
    if kind == "EmbeddedField" and not locator.startswith("e://"):
        locator = f"e://Field/{locator}"
    elif kind not in ("Question", "EmbeddedField") and not locator.startswith("lm://"):
        raise Unsupported(UNKNOWN_FACTS.get(kind) or f"logic of the type {quoted(kind)}")
    if as_string(test.get("LoopAndMergeLoops")) not in ("", "current"):
        raise Unsupported("answers in other rounds of a loop")
    if name not in ("Selected", "Displayed"):
        return _compared(scope, cases_of(scope, locator), name, as_string(test.get("RightOperand")))
    qid, wanted, ids = question_parts(locator)
    if qid in scope.consent:
        return name == "Displayed" or any(scope.consent[qid].get(each) for each in ids)
    if name == "Selected":
        return any_of(selected(asked, qid, wanted, ids) for asked in scope.appearances(qid))
    key = f"{'Answers' if 'Answer' in wanted else 'Choices'}/{'/'.join(ids[:1])}"
    return any_of(all_of([asked.shown, asked.offered.get(key, True)]) for asked in scope.appearances(qid))


def selected(asked: Asked, qid: str, wanted: str, ids: list[str]) -> Condition:
    if not ids:
        raise Unsupported(f"a part of {qid} that wasn't carried over")
    if len(ids) == 1 and "" not in asked.answers and "Answer" in wanted:
        return any_of(_is_chosen(each, ids[0], qid) for each in asked.answers.values() if each.values)
    if len(ids) == 1 and "" not in asked.answers:
        return Test(f"{answer_of(asked, ids, qid).name} == none", negated=True)
    return _is_chosen(answer_of(asked, ids[:-1], qid), ids[-1], qid)


def _is_chosen(answer: Answer, choice: str, qid: str) -> Condition:
    if choice not in answer.values:
        raise Unsupported(f"a choice that {qid} no longer has")
    value = answer.values[choice]
    return Test(f"{literal(value)} in {answer.name}") if answer.kind == "several" else Among(answer.name, (value,))


def _compared(scope: Scope, cases: Cases, name: str, right: str) -> Condition:
    if name not in (*ORDERS, "EqualTo", "Empty", "Contains"):
        raise Unsupported(f"the operator {quoted(name)}")
    if piped := re.fullmatch(r"\s*\$\{([^{}]*)\}\s*", right):
        other = Term(as_formula(scope, cases_of(scope, piped[1])))
    elif "${" in right or "$e{" in right:
        raise Unsupported(f"a comparison with {quoted(right)}")
    else:
        other = constant(right)
    name = "Empty" if name == "EqualTo" and other.html == "" else name
    return any_of(all_of([condition, _holds(term, name, other)]) for condition, term in cases)


def constant(html: str) -> Term:
    number = as_figure(text := plain(html))
    return Term(literal(number if number is not None and literal(number) == text else text), html)


def _holds(term: Term, name: str, other: Term) -> Condition:
    if other.html is not None and term.html is not None:
        return _decided(plain(term.html), name, plain(other.html))
    if other.html is not None and term.levels:
        return among(term.formula, [n for n in term.levels if _decided(str(n), name, plain(other.html))], term.levels)
    if not term.formula:
        raise Unsupported("embedded data that mixes words and piped values")
    if name == "Empty":
        return Test(checked(f"{term.formula} == none")) if term.may_be_missing else False
    if name == "Contains":
        return Test(checked(f"{literal(plain(other.html)) if other.html else other.formula} in {term.formula}"))
    return Test(checked(f"{term.formula} {ORDERS[name][0] if name in ORDERS else '=='} {other.formula}"))


def _decided(left: str, name: str, right: str) -> bool:
    if name in ORDERS:
        return ordered(ORDERS[name][1], as_figure(left), as_figure(right))
    if name == "EqualTo":
        return left == right or (as_figure(left) is not None and equal(as_figure(left), as_figure(right)))
    return not left if name == "Empty" else right in left

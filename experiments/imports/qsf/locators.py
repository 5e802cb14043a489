"""The values that Qualtrics' locators, such as `q://QID3/ChoiceTextEntryValue`, stand for."""

import re
from urllib.parse import unquote

from experiments.protocol.expressions import MAX_LENGTH, parse_expression

from .items import quoted
from .logic import formula_of, given, literal
from .markup import plain
from .names import slug
from .scope import Answer, Asked, Cases, Scope, Term, Unsupported
from .survey_file import as_figure, as_string, at

LOCATOR = re.compile(r"\$\{(\w+://[^{}]*)\}|(\w+://[^\s{}()]+)")
RANDOM = re.compile(r"rand://int/(-?\d{1,12}):(-?\d{1,12})")
MAX_DRAWS = 50
LABELLED = ("SelectedChoices", "SelectedAnswers", "SelectedChoicesTextEntry")
STORED = ("ChoiceTextEntryValue", "ChoiceNumericEntryValue", "SelectedChoicesRecode", "SelectedAnswerRecode")


def question_parts(locator: str) -> tuple[str, str, list[str]]:
    """The QID, what is wanted of it, and the IDs of any row and column."""
    qid, *steps = unquote(locator.partition("?")[0]).removeprefix("q://").split("/")
    steps = [each for each in steps if each != "ChoiceGroup"]
    return qid, steps[0] if steps else "", list(filter(None, steps[1:]))


def answer_of(asked: Asked, ids: list[str], qid: str, is_text: bool = False) -> Answer:
    key = "_".join(ids)
    for each in [f"{key}_TEXT", key] if is_text else [key]:
        if each in asked.answers:
            return asked.answers[each]
    if len(asked.answers) == 1 and not ids:
        return next(iter(asked.answers.values()))
    raise Unsupported(f"a part of {qid} that wasn't carried over")


def cases_of(scope: Scope, locator: str, name: str = "random") -> Cases:
    """Raises Unsupported. `name` is for a random number."""
    scheme, _, rest = locator.strip().partition("://")
    if scheme == "e":
        field = unquote(rest.removeprefix("Field/"))
        cases = scope.cases(field)
        if field not in scope.fields or any(not (term.formula or term.template) for _, term in cases):
            raise Unsupported(f"the embedded data {quoted(field)}, which Credence has no value for")
        return cases
    if scheme == "q":
        return [(True, _answer(scope, locator))]
    if scheme == "lm":
        return [(True, _loop_value(scope, rest))]
    if (ends := RANDOM.fullmatch(locator)) and scope.has_consent and len(scope.document["draws"]) < MAX_DRAWS:
        low, high = sorted(map(int, ends.groups()))
        name = scope.names.new(slug(name, "random"))
        draw = {"type": "number", "min": str(low), "max": str(high), "at": scope.loop and scope.loop.name}
        scope.document["draws"][name] = draw
        return [(True, Term(name, levels=tuple(range(low, high + 1)) if high - low < 50 else ()))]
    raise Unsupported(quoted(locator))


def _answer(scope: Scope, locator: str) -> Term:
    qid, wanted, ids = question_parts(locator)
    if wanted in ("QuestionText", "ChoiceDescription") and qid in scope.file.questions:
        html = as_string(at(scope.file.questions[qid], *(["Choices", *ids, "Display"] if ids else [wanted])))
        if "${" not in html:
            return Term(literal(plain(html)), html)
    formulas = []
    for asked in scope.appearances(qid):
        if wanted == "TotalSum":
            formulas.append(f"({' + '.join(f'{each.name} | default(0)' for each in asked.answers.values())})")
            continue
        answer = answer_of(asked, ids, qid, is_text=wanted == "ChoiceTextEntryValue")
        if wanted == "SelectedChoicesCount" and answer.kind == "several":
            formulas.append(f"{answer.name} | length | default(0)")
        elif wanted in LABELLED:
            formulas.append(f"{answer.name} | label")
        elif wanted in STORED and not (wanted.endswith("Recode") and f"{answer.name}_code" in scope.document["scores"]):
            formulas.append(answer.name)
        else:
            raise Unsupported(quoted(locator))
    return Term(formulas[0] + "".join(f" | default({each})" for each in formulas[1:]), may_be_missing=True)


def _loop_value(scope: Scope, wanted: str) -> Term:
    if not scope.loop:
        raise Unsupported("a loop and merge field outside its loop")
    if wanted in ("CurrentLoopNumber", "TotalLoops"):
        return Term("loop.count" if wanted == "TotalLoops" else "loop.number")
    if not (number := wanted.removeprefix("Field/")).isdecimal() or len(number) > 4:
        raise Unsupported(quoted(f"lm://{wanted}"))
    scope.loop.columns.setdefault(number, False)
    is_gappy = not all(plain(as_string(row.get(number))) for row in scope.loop.rows.values())
    return Term(f"{scope.loop.name}.field_{number}", may_be_missing=is_gappy)


def as_formula(scope: Scope, cases: Cases, empty: str = '""') -> str:
    """One formula for whichever case holds."""
    if any(not term.formula for _, term in cases):
        raise Unsupported("a text with piped values in a calculation")
    values = [(condition, empty if term.html == "" else term.formula) for condition, term in cases]
    choices = [f"{value} if {formula_of(given(condition, scope.path))} else " for condition, value in values[:-1]]
    return checked(f"({''.join(choices)}{values[-1][1]})" if choices else values[-1][1])


def calculation(scope: Scope, source: str) -> Term:
    """What stands within `$e{ }`. Qualtrics counts an empty value as 0."""

    def operand(found: re.Match[str]) -> str:
        cases = cases_of(scope, found[1] or found[2])
        formula = as_formula(scope, cases, empty="0")
        return f"{formula} | default(0)" if any(term.may_be_missing for _, term in cases) else formula

    rounding = re.fullmatch(r"\s*round\s*\((.*),\s*(\d+)\s*\)\s*", source, re.DOTALL)
    source = rounding[1] if rounding else source
    if not re.fullmatch(r"[\d\s.+*/()%-]*", LOCATOR.sub("0", source)):
        raise Unsupported(f"the calculation {quoted(source)}")
    formula = " ".join(LOCATOR.sub(operand, source).split())
    formula = checked(f"({formula}) | round({rounding[2]})" if rounding else f"({formula})")
    expression = parse_expression(formula)
    if not expression.references and (number := as_figure(expression.evaluate(None))) is not None:  # type: ignore[arg-type]
        return Term(literal(number), literal(number))
    return Term(formula)


def checked(formula: str) -> str:
    try:
        parse_expression(formula)
    except ValueError:
        raise Unsupported("a formula that is too long" if len(formula) > MAX_LENGTH else quoted(formula)) from None
    return formula

"""lme4's model formulas. The grammar has only names, operators and brackets, so a formula can run no code."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from itertools import accumulate

import pyparsing as pp

from experiments.errors import CredenceError

MAX_LENGTH, MAX_NESTING, MAX_TERMS = 2000, 10, 255
EXAMPLE = "rating ~ frame * age + (1 | participant)"
OWN_BRACKETS = "Each random effect needs brackets of its own, as in (1 | participant) + (1 | item)."
PLAIN_NAME = r"[^\W\d][\w.]*"

Term = tuple[str, ...]
"""The columns that a main effect or an interaction multiplies."""


@dataclass(frozen=True)
class Terms:
    """In R's order: main effects first, and within an interaction the columns as the formula first names them."""

    intercept: bool
    terms: tuple[Term, ...]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term))


@dataclass(frozen=True)
class Bar:
    """`(effects | group)`"""

    effects: Terms
    group: Term
    name: str
    """The grouping's, as lme4 writes it."""


@dataclass(frozen=True)
class ModelFormula:
    text: str
    outcome: str
    fixed: Terms
    random: tuple[Bar, ...]
    columns: tuple[str, ...]
    """All that it names, the outcome first."""


@dataclass(frozen=True)
class Chain:
    """Operands joined from left to right by operators of the same precedence."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


Node = str | int | Chain


def quoted(name: str) -> str:
    """A column's name as a formula must write it."""
    return name if re.fullmatch(PLAIN_NAME, name) else f"`{name}`"


@lru_cache(256)
def parse_formula(text: str) -> ModelFormula:
    outcome, right = _tree(text)
    if outcome in _names(right):
        raise CredenceError(f"The formula has {outcome} as both the outcome and a predictor.")
    bars: list[Bar] = []
    fixed = _terms(_without_bars(right, bars))
    if not fixed.intercept and not fixed.terms:
        raise CredenceError("The formula needs an intercept or a predictor outside its random effects.")
    return ModelFormula(text, outcome, fixed, tuple(dict.fromkeys(bars)), (outcome, *_names(right)))


@cache
def _grammar() -> pp.ParserElement:
    def chain(operand: pp.ParserElement, operators: str) -> pp.ParserElement:
        return (operand + pp.ZeroOrMore(pp.one_of(operators) - operand)).set_parse_action(join)

    def join(parts: pp.ParseResults) -> Node:
        return Chain(parts[0], tuple(zip(parts[1::2], parts[2::2], strict=True))) if len(parts) > 1 else parts[0]

    name = pp.Regex(PLAIN_NAME) | pp.Regex("`[^`]+`").set_parse_action(lambda found: found[0][1:-1])
    number = pp.Regex(r"[0-9]{1,3}(?![\w.])").set_parse_action(lambda found: int(found[0]))
    whole = pp.Forward()
    atom = name | number | pp.Suppress("(") - whole - pp.Suppress(")")
    product = chain(chain(chain(atom, "^"), ":"), "* /")
    # A leading sign follows the intercept that every formula starts with.
    start = pp.FollowedBy(pp.one_of("+ -")).set_parse_action(lambda: 1)
    total = ((start | product) + pp.ZeroOrMore(pp.Regex(r"\+\s*-|[+-]") - product)).set_parse_action(join)
    whole <<= chain(total, "|| |")
    return (name + pp.Suppress("~") + whole).parse_with_tabs()


def _tree(text: str) -> tuple[str, Node]:
    if len(text) > MAX_LENGTH:
        raise CredenceError(f"A formula can have at most {MAX_LENGTH:,} characters.")
    bare = "".join(text.split("`")[::2])
    depths = list(accumulate((letter == "(") - (letter == ")") for letter in bare))
    if max(depths, default=0) > MAX_NESTING:
        raise CredenceError(f"A formula's brackets can be at most {MAX_NESTING} deep.")
    if bare.count("~") != 1:
        raise CredenceError(f"A formula needs one ~ between the outcome and the predictors, as in {EXAMPLE}.")
    if bare.count("(") != bare.count(")") or text.count("`") % 2:
        raise CredenceError("The formula has a bracket or a backtick without its partner.")
    if ("|", 0) in zip(bare, depths, strict=True):
        raise CredenceError(OWN_BRACKETS)
    try:
        outcome, right = _grammar().parse_string(text, parse_all=True)
    except pp.ParseBaseException as error:
        before, after = text[: error.loc].strip(), text[error.loc :].strip()
        if not after:
            raise CredenceError("The formula ends too soon: a column's name should come last.") from None
        if after[0] == "(" and re.search(r"\w$", before):
            advice = "Formulas can't call functions, so put the transformed values in a column of their own."
        else:
            advice = f"Write it like {EXAMPLE}, with backticks around a name that has spaces or signs in it."
        raise CredenceError(f'The formula can\'t be read from "{after[:30]}". {advice}') from None
    return outcome, right


def _names(node: Node) -> list[str]:
    if isinstance(node, Chain):
        parts = [node.first, *(operand for _, operand in node.rest)]
        return list(dict.fromkeys(name for part in parts for name in _names(part)))
    return [node] if isinstance(node, str) else []


def _without_bars(node: Node, bars: list[Bar]) -> Node:
    """Moves the random effects of a sum to `bars`."""
    if not isinstance(node, Chain) or node.rest[0][0][0] not in "+-|":
        return node
    if node.rest[0][0][0] == "|":
        bars += _bars(node)
        return Chain(1, ())
    first = _without_bars(node.first, bars)
    rest = tuple((sign, _without_bars(part, bars) if sign == "+" else part) for sign, part in node.rest)
    return Chain(first, rest)


def _bars(node: Chain) -> list[Bar]:
    if len(node.rest) > 1:
        raise CredenceError(OWN_BRACKETS)
    (operator, grouping), effects = node.rest[0], _terms(node.first)
    if not effects.intercept and not effects.terms:
        raise CredenceError("A random effect needs an intercept or a slope before its |.")
    parts = [effects]
    if operator == "||":
        parts = [Terms(True, ())] if effects.intercept else []
        parts += [Terms(False, (term,)) for term in effects.terms]
    return [Bar(part, group, name) for part in parts for group, name in _groups(grouping)]


def _groups(node: Node) -> list[tuple[Term, str]]:
    """a/b is b:a and a, as lme4 names them."""
    if isinstance(node, str):
        return [((node,), node)]
    if isinstance(node, int) or {operator for operator, _ in node.rest} not in ({":"}, {"/"}):
        raise CredenceError("After | comes the column that groups the rows, such as participant, a:b or a/b.")
    groups = _groups(node.first)
    for operator, operand in node.rest:
        (outer, outer_name), (inner, name) = groups[0], _groups(operand)[0]
        if operator == ":":
            groups = [(outer + inner, f"{outer_name}:{name}")]
        else:
            groups.insert(0, (inner + outer, f"{name}:({outer_name})" if outer[1:] else f"{name}:{outer_name}"))
    return groups


def _terms(node: Node) -> Terms:
    order = _names(node)
    terms, intercept = _expand(node)
    named = (tuple(sorted(term, key=order.index)) for term in sorted(terms, key=len))
    return Terms(intercept is not False, tuple(named))


def _expand(node: Node) -> tuple[list[frozenset[str]], bool | None]:
    """The terms, and what the node says of the intercept, if anything."""
    if isinstance(node, str):
        return [frozenset([node])], None
    if isinstance(node, int):
        if node > 1:
            raise CredenceError(f"The formula has the number {node}. Only 0 and 1, for the intercept, can stand alone.")
        return [], bool(node)
    if not node.rest:  # Where a random effect stood.
        return [], None
    terms, intercept = _expand(node.first)
    for operator, operand in node.rest:
        if operator[0] == "|":
            raise CredenceError("A random effect can only be added to a formula, as in x + (1 | participant).")
        if operator == "^":
            terms = _power(terms, operand)
            continue
        others, says = _expand(operand)
        if operator[-1] in "+-":
            intercept = intercept if says is None else says == (operator == "+")
            terms = _distinct(terms + others) if operator == "+" else [term for term in terms if term not in others]
        elif not terms or not others:
            raise CredenceError(f"The formula needs a column on each side of {operator}.")
        elif operator == "/":
            terms = _distinct(terms + _crossed([reduce(frozenset.union, terms)], others))
        else:
            terms = _distinct((terms + others if operator == "*" else []) + _crossed(terms, others))
    return terms, intercept


def _power(terms: list[frozenset[str]], power: Node) -> list[frozenset[str]]:
    if not isinstance(power, int) or power < 1:
        raise CredenceError("After ^ comes a whole number, as in (a + b + c)^2 for all two-way interactions.")
    if len(terms) == 1:  # R would fit x for x^2 without a word.
        raise CredenceError("In a formula ^ crosses several terms. To square a column, put the squares in a new one.")
    found = terms
    for _ in range(min(power, len(terms), MAX_TERMS.bit_length() + 1) - 1):
        found = _crossed(terms, found)
    return found


def _crossed(left: list[frozenset[str]], right: list[frozenset[str]]) -> list[frozenset[str]]:
    return _distinct([one | other for one in left for other in right])


def _distinct(terms: list[frozenset[str]]) -> list[frozenset[str]]:
    if len(found := list(dict.fromkeys(terms))) > MAX_TERMS:
        raise CredenceError(f"The formula has more than {MAX_TERMS} terms. Leave out some interactions.")
    return found

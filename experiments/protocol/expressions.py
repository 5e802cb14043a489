"""Conditions and formulas. Jinja parses them; only the few forms below are ever evaluated.

A missing answer is None: arithmetic on it gives None, and comparing it with anything but `none` is false.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, Protocol

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.parser import Parser

from experiments.languages import ENGLISH, current
from experiments.text import typography
from experiments.text.numbers import THOUSANDS, Written, as_number, rounded, written

from . import reach
from .errors import CodedError
from .operators import MAX_NUMBER, Typed, calculate, contains, equal, holds, operand, ordered
from .wave_names import WAVE

MAX_LENGTH = 500

JINJA = Environment()
ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    nodes.Add: operator.add,
    nodes.Sub: operator.sub,
    nodes.Mul: operator.mul,
    nodes.Div: operator.truediv,
    nodes.Mod: operator.mod,
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": equal,
    "ne": lambda left, right: not equal(left, right),
    "lt": partial(ordered, operator.lt),
    "lteq": partial(ordered, operator.le),
    "gt": partial(ordered, operator.gt),
    "gteq": partial(ordered, operator.ge),
    "in": lambda part, whole: contains(whole, part),
    "notin": lambda part, whole: isinstance(whole, list | str) and not contains(whole, part),
}
FILTERS: dict[str, Callable[..., Any]] = {
    "abs": lambda value: abs(_number(value)),
    "round": lambda *given: _round(*map(_number, given)),
    "at_least": lambda value, limit: max(_number(value), _number(limit)),
    "at_most": lambda value, limit: min(_number(value), _number(limit)),
    "lower": lambda value: _recased(value, str.lower),
    "upper": lambda value: _recased(value, str.upper),
    "capitalize": lambda value: _recased(value, lambda text: text[:1].upper() + text[1:]),
    "length": lambda value: typography.length(value) if isinstance(value, str) else len(value),
    "markdown": lambda value: value,  # Acted on by the text that holds it.
}
ARGUMENTS = {"round": (0, 1), "at_least": (1,), "at_most": (1,)}
SCOPED_FILTERS = ("default", "label", "money", *reach.FILTERS)
SLIPS = {
    r"[“”‘’„]": 'Use straight quotes, as in "yes"',
    r"(?<![=!<>])=(?![=<>])|\bis\b": "Write `==` to compare",
    r"&|\|\||\b(AND|OR)\b": "Join conditions with `and` or `or`, in small letters",
}


class Namespace(Protocol):
    @property
    def media(self) -> Mapping[str, Any]: ...
    def lookup(self, name: str, attribute: str | None) -> Any: ...
    def label(self, name: str) -> str | None: ...
    def money(self, amount: Any) -> str: ...
    def across(self, how: str, names: tuple[str, ...], item: str | None) -> Sequence["Namespace"]: ...


Evaluate = Callable[[Namespace], Any]


@dataclass(frozen=True)
class Reference:
    name: str
    attribute: str | None = None
    has_default: bool = False
    reach: tuple[str, ...] = ()
    """The filters, from the inside out, by which it is read at other items."""
    pooled_with: tuple[str, ...] = ()
    """Under a filter such as `total`, all the names there. They say which loop is meant."""

    def __str__(self) -> str:
        return f"{self.name}.{self.attribute}" if self.attribute else self.name


@dataclass(frozen=True)
class Expression:
    evaluate: Evaluate
    references: tuple[Reference, ...]
    is_markdown: bool


def as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, Written):
        return value.text
    if not isinstance(value, float):
        return str(value)
    return f"{Decimal(digits):f}" if "e-" in (digits := f"{value:.15g}") else digits


class Worded(str):
    """Words that formulas compare as they are, whatever the language, and that pages show as `shown`."""

    shown: str


def worded(text: str, shown: str) -> str:
    if text == shown:
        return text
    result = Worded(text)
    result.shown = shown
    return result


def as_shown(value: Any) -> str:
    """In the current language. What a person typed is left as it is."""
    language = current()
    text = value if isinstance(value, str) else as_text(value)
    if isinstance(text, Worded):
        return text.shown
    if language is ENGLISH or isinstance(value, Typed):
        return text
    if isinstance(value, list):
        return ", ".join(map(as_shown, value))
    if text in language.values or isinstance(value, str):
        return language.values.get(text, text)
    # The researcher may have meant 1.200 either way.
    is_plain = not isinstance(value, Written) or (as_number(text) == value and not THOUSANDS.search(text))
    return language.number(text) if is_plain else text


def _number(value: Any) -> int | float:
    if (number := operand(value)) is None:
        raise TypeError(value)
    return number


def _round(number: float, digits: float = 0) -> float:
    return float(rounded(number, min(max(int(digits), -15), 15)))


def _recased(value: Any, change: Callable[[str], str]) -> str:
    if isinstance(value, Typed):
        return Typed(change(value))
    return worded(change(as_text(value)), change(as_shown(value)))


def _remedy(source: str) -> str:
    unquoted = re.sub(r""""[^"]*"|'[^']*'""", "", source)
    return next((f". {remedy}" for slip, remedy in SLIPS.items() if re.search(slip, unquoted)), "")


class _Parser(Parser):
    """Keeps the digits of 2.50, which Jinja's tokens drop."""

    def __init__(self, source: str) -> None:
        super().__init__(JINJA, source, state="variable")
        self.decimals = (
            text for _, kind, text in JINJA.lexer.tokeniter(source, None, None, "variable") if kind == "float"
        )

    def parse_primary(self, *args: Any, **kwargs: Any) -> nodes.Expr:
        if self.stream.current.type == "float":
            return nodes.Const(written(float(next(self.stream).value), next(self.decimals)))
        return super().parse_primary(*args, **kwargs)


@lru_cache(maxsize=4096)
def syntax_tree(source: str) -> nodes.Expr:
    parser = _Parser(source)
    tree = parser.parse_expression()
    if not parser.stream.eos:
        raise CodedError(
            "unreadable", f"can't read `{source}`: unexpected `{parser.stream.current.value}`{_remedy(source)}"
        )
    return tree


@lru_cache(maxsize=4096)
def parse_expression(source: str) -> Expression:
    """Raises ValueError for anything but names, literals, comparisons, arithmetic, logic and listed filters."""
    if len(source) > MAX_LENGTH:
        raise ValueError(f"an expression may have at most {MAX_LENGTH} characters")
    try:
        return expression_of(syntax_tree(source))
    except TemplateSyntaxError as error:
        raise CodedError("unreadable", f"can't read `{source}`: {error.message}{_remedy(source)}") from None
    except RecursionError:
        raise ValueError("the expression is nested too deeply") from None


def expression_of(tree: nodes.Node) -> Expression:
    references: list[Reference] = []
    evaluate = _build(tree, references)
    return Expression(evaluate, tuple(references), isinstance(tree, nodes.Filter) and tree.name == "markdown")


def _build(node: nodes.Node, references: list[Reference], has_default: bool = False) -> Evaluate:
    def child(inner: nodes.Node) -> Evaluate:
        return _build(inner, references)

    match node:
        case nodes.Const(value=int(size) | float(size)) if size >= MAX_NUMBER:
            raise ValueError("a number may have at most 15 digits")
        case nodes.Const(value=value):
            return lambda scope: value
        case nodes.Name(name=name):
            references.append(Reference(name, None, has_default))
            return lambda scope: scope.lookup(name, None)
        case nodes.Getattr(node=nodes.Name(name=name), attr=attribute):
            references.append(Reference(name, attribute, has_default))
            return lambda scope: scope.lookup(name, attribute)
        case nodes.List(items=items) | nodes.Tuple(items=items):
            members = [child(item) for item in items]
            return lambda scope: [member(scope) for member in members]
        case nodes.Not():
            negated = child(node.node)
            return lambda scope: not holds(negated(scope))
        case nodes.Neg():
            number = child(node.node)
            return lambda scope: calculate(operator.sub, 0, number(scope))
        case nodes.And():
            left, right = child(node.left), child(node.right)
            return lambda scope: right(scope) if holds(value := left(scope)) else value
        case nodes.Or():
            left, right = child(node.left), child(node.right)
            return lambda scope: value if holds(value := left(scope)) else right(scope)
        case nodes.CondExpr():
            test, then, otherwise = child(node.test), child(node.expr1), child(node.expr2 or nodes.Const(None))
            return lambda scope: then(scope) if holds(test(scope)) else otherwise(scope)
        case nodes.BinExpr() if type(node) in ARITHMETIC:
            left, right, operation = child(node.left), child(node.right), ARITHMETIC[type(node)]
            return lambda scope: calculate(operation, left(scope), right(scope))
        case nodes.Compare():
            return _comparison(node, [child(node.expr), *(child(each.expr) for each in node.ops)])
        case nodes.Filter(node=nodes.Expr() as piped, kwargs=[], dyn_args=None, dyn_kwargs=None):
            if node.name in reach.FILTERS and len(node.args) == (node.name == "at"):
                return _across(node.name, piped, child(node.args[0]) if node.args else None, references)
            return _filter(node, _build(piped, references, node.name == "default"), [child(a) for a in node.args])
    raise ValueError("only names, literals, comparisons, + - * / %, and, or, not, if-else and filters are allowed")


def _across(how: str, piped: nodes.Expr, chosen: Evaluate | None, references: list[Reference]) -> Evaluate:
    inner: list[Reference] = []
    value = _build(piped, inner)
    if not (names := tuple(each.name for each in inner if not each.pooled_with)):
        raise ValueError(f"`{how}` needs a value that differs from item to item")
    if how in reach.SUMMING and any(set(each.reach) & set(reach.SUMMING) for each in inner):
        raise ValueError(f"`{how}` can't be taken of another total or mean; put that in a score first")
    pooled = names if how in reach.POOLING else ()
    references += [replace(each, reach=(*each.reach, how), pooled_with=each.pooled_with or pooled) for each in inner]

    def read(scope: Namespace) -> Any:
        item = as_text(chosen(scope)) if chosen else None
        return reach.combined(how, [value(each) for each in scope.across(how, names, item)])

    return read


def _comparison(node: nodes.Compare, operands: list[Evaluate]) -> Evaluate:
    tests = [COMPARISONS[each.op] for each in node.ops]
    asks_for_missing = any(each.value is None for each in node.find_all(nodes.Const))

    def compare(scope: Namespace) -> bool:
        values = [each(scope) for each in operands]
        if None in values and not asks_for_missing:
            return False
        return all(test(a, b) for test, a, b in zip(tests, values, values[1:], strict=False))

    return compare


def _filter(node: nodes.Filter, piped: Evaluate, arguments: list[Evaluate]) -> Evaluate:
    match node.name, node.node, arguments:
        case "default", _, [fallback]:
            return lambda scope: fallback(scope) if (value := piped(scope)) in (None, "") else value
        case "label", nodes.Name(name=name), []:
            return lambda scope: scope.label(name)
        case "label", nodes.Getattr(node=nodes.Name(name=name), attr=answer), [] if WAVE.fullmatch(name):
            return lambda scope: scope.label(f"{name}.{answer}")
        case "money", _, []:
            return lambda scope: scope.money(piped(scope))
    if node.name not in FILTERS or len(arguments) not in ARGUMENTS.get(node.name, (0,)):
        listed = ", ".join(sorted([*FILTERS, *SCOPED_FILTERS]))
        raise ValueError(f"the filter `{node.name}` doesn't exist or has the wrong arguments; filters are {listed}")
    function = FILTERS[node.name]

    def apply(scope: Namespace) -> Any:
        value = piped(scope)
        try:
            return None if value is None else function(value, *(argument(scope) for argument in arguments))
        except (TypeError, ValueError, ArithmeticError):
            return None

    return apply

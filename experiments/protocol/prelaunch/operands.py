"""Whether every operator and filter fits every value that it can meet.

Each part of an expression is given the list of values that it can have. Levels, options, variables and cells are all
known before launch. One sample stands for everything that people can type, or that is computed.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from types import UnionType
from typing import Any

from jinja2 import nodes

from experiments.protocol import reach
from experiments.protocol.earlier_answers import offered
from experiments.protocol.expressions import FILTERS, as_text, expression_of, syntax_tree
from experiments.protocol.formulas import formulas
from experiments.protocol.operators import TRUTHS, Typed, holds, operand, truth
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.protocol.wording import words_for
from experiments.text.numbers import THOUSANDS

from .findings import Findings

NUMBER = 0.123456789
TYPED = Typed("typed text")
MONEY, LIST_AS_TEXT = "an amount with its currency", "the options joined by commas"
DATE = re.compile(r"\d{4}-\d\d-\d\d")

Values = list[Any]


class Misfit(Exception):
    """The message gives the fault and then the remedy."""


def inspect(protocol: Protocol, found: Findings) -> None:
    everything = Possible(protocol)
    for formula in formulas(protocol):
        possible, tree = everything, syntax_tree(formula.source)
        try:
            for guard in formula.guards:
                possible = possible.given(syntax_tree(guard), True)
            if formula.is_condition:
                possible.condition(tree)
            elif formula.is_number:
                possible.number(tree)
            else:
                possible.values(tree)
        except Misfit as misfit:
            found.error(formula.path, f"In `{formula.source}`, {misfit}")


@dataclass(frozen=True)
class Possible:
    protocol: Protocol
    remaining: dict[str, Values] = field(default_factory=dict)
    """The levels, options or items of a name that an enclosing condition hasn't ruled out."""

    def given(self, test: nodes.Node, outcome: bool) -> "Possible":
        """Where the test has this outcome. Only a test of one factor, one choice or one row rules anything out."""
        match test, outcome:
            case nodes.Not(node=inner), _:
                return self.given(inner, not outcome)
            case (nodes.And(left=left, right=right), True) | (nodes.Or(left=left, right=right), False):
                return self.given(left, outcome).given(right, outcome)
        expression = expression_of(test)
        names = {each.name for each in expression.references} - self.protocol.variables.keys()
        if any(each.reach for each in expression.references):
            return self
        if len(names) != 1 or (listed := self._listed(name := names.pop())) is None:
            return self

        def fits(value: Any) -> bool:
            item = value if name in self.protocol.loops else ""
            return holds(expression.evaluate(Run(self.protocol, {name: value}, values={name: value}).scope(item)))

        return replace(self, remaining=self.remaining | {name: [each for each in listed if fits(each) == outcome]})

    def _listed(self, name: str) -> Values | None:
        if name in self.remaining:
            return self.remaining[name]
        if name in self.protocol.loops:
            return list(self.protocol.items[name])
        if name in self.protocol.draws:
            return self.protocol.outcomes(name) or None
        asked = self.protocol.asked.get(name)
        return asked.question.listed_answers if asked else self.protocol.factors.get(name)

    def values(self, node: nodes.Node) -> Values:
        """Raises Misfit."""
        match node:
            case nodes.Const(value=value):
                return [value]
            case nodes.Name(name=name):
                return self._name(name)
            case nodes.Getattr(node=nodes.Name(name=name), attr=part):
                return self._part(name, part)
            case nodes.List(items=items) | nodes.Tuple(items=items):
                return [[each for item in items for each in self.values(item)]]
            case nodes.Not():
                self.condition(node.node)
                return [True, False]
            case nodes.And() | nodes.Or():
                # As a value, `a or b` gives b where a is missing, so a may be any text.
                goes_on, left = isinstance(node, nodes.And), self.values(node.left)
                kept = [each for each in left if holds(each) != goes_on or each is NUMBER or each is TYPED]
                return _distinct([*kept, *self.given(node.left, goes_on).values(node.right)])
            case nodes.CondExpr():
                self.condition(node.test)
                otherwise = self.given(node.test, False).values(node.expr2 or nodes.Const(None))
                return _distinct([*self.given(node.test, True).values(node.expr1), *otherwise])
            case nodes.Neg():
                return self._numbers("-", node.node)
            case nodes.BinExpr():
                return self._numbers(node.operator, node.left, node.right)
            case nodes.Compare():
                for before, after in zip([node.expr, *(each.expr for each in node.ops)], node.ops, strict=False):
                    self._comparison(before, after.op, after.expr)
                return [True, False]
            case nodes.Filter(node=nodes.Expr() as piped):
                return self._filter(node.name, piped, node.args)
        raise AssertionError("`parse_expression` allows nothing else")

    def _name(self, name: str) -> Values:
        if name in self.protocol.variables:
            return [self.protocol.constants[name]]
        if score := self.protocol.scores.get(name):
            try:
                return self.values(syntax_tree(score.formula)) if score.formula else [NUMBER]
            except Misfit:
                return []  # It is reported at the score.
        if (listed := self._listed(name)) is not None:
            return listed
        if name in self.protocol.draws:
            return [NUMBER]
        question = self.protocol.asked[name].question
        return [list(question.option_labels) if question.takes_several else NUMBER if question.bounds else TYPED]

    def _part(self, name: str, part: str) -> Values:
        if self.protocol.is_wave(name):
            earlier = self.protocol.earlier[int(name.removeprefix("wave")) - 1 :]
            return Possible(earlier[0])._name(part) if earlier and part in offered(earlier[0]) else []
        if name in self.protocol.loops:
            return _distinct(self.protocol.written_items[name][item].get(part) for item in self._listed(name) or ())
        if (name in self.protocol.incentives and part == "amount") or (name, part) == ("study", "reward"):
            return [MONEY]
        if (name, part) == ("study", "contact"):
            return [self.protocol.contact, None]
        return [getattr(self.protocol, part)] if name == "study" else [NUMBER]

    def condition(self, node: nodes.Node) -> None:
        """Raises Misfit unless it can be read as yes or no."""
        if isinstance(node, nodes.And | nodes.Or):
            self.condition(node.left)
            self.given(node.left, isinstance(node, nodes.And)).condition(node.right)
            return
        values = self.values(node)
        if isinstance(node, nodes.List | nodes.Tuple):
            raise Misfit("a list is neither true nor false. Write `in` before it, and what to look for before that.")
        texts = [each for each in values if isinstance(each, str) and each and each is not TYPED]
        words = [each for each in texts if truth(each) is None]
        # Empty cells beside ticks or beside sentences plainly ask whether there is anything. Beside Y and N they don't.
        asks_for_presence = (None in values or "" in values) and (len(texts) == 1 or any(" " in each for each in words))
        if words and not asks_for_presence:
            raise self._misfit(
                node,
                words[0],
                "is neither true nor false",
                "Compare it with `==`, test for any value with `!= none`, or use only true and false, or yes and no.",
            )

    def number(self, node: nodes.Node) -> None:
        """Raises Misfit unless it is a number."""
        for value in _present(self.values(node)):
            if operand(value) is None:
                raise self._misfit(node, value, "is not a number", _to_number(node, value))

    def _numbers(self, needed_by: str, *operands: nodes.Node) -> Values:
        for node in operands:
            for value in _present(self.values(node)) or [None] * _is_none(node):
                if operand(value) is None:
                    raise self._misfit(node, value, f"is not a number, as `{needed_by}` needs", _to_number(node, value))
        return [NUMBER]

    def _comparison(self, left: nodes.Node, test: str, right: nodes.Node) -> None:
        ones, others = _present(self.values(left)), _present(self.values(right))
        if test in ("eq", "ne"):
            self._comparable(left, ones, others)
        elif test in ("in", "notin"):
            for whole in others or [None] * _is_none(right):
                if isinstance(whole, list):
                    self._comparable(left, ones, _present(whole))
                elif not isinstance(whole, str):
                    raise self._misfit(right, whole, "`in` can't look inside", "Write `==`, or a list such as [1, 2].")
                else:
                    self._require(left, ones, str | int | float if whole is TYPED else str, "is not part of a text")
        elif not (ones and others and all(DATE.fullmatch(str(each)) for each in [*ones, *others])):
            self._numbers({"lt": "<", "lteq": "<=", "gt": ">", "gteq": ">="}[test], left, right)

    def _comparable(self, left: nodes.Node, ones: Values, others: Values) -> None:
        if not (ones and others):
            return
        if len({isinstance(each, list) for each in [*ones, *others]}) > 1:
            raise Misfit(
                "a list is compared with one value. To ask whether an option is ticked, write `'Cat' in pets`."
            )
        if not _kinds(ones) & _kinds(others):
            remedy = "Compare numbers with numbers, and text with text in quotes. `| label` gives a point's words."
            raise self._misfit(left, ones[0], f"never equals {_described(others[0])}", remedy)

    def _filter(self, name: str, piped: nodes.Expr, arguments: list[nodes.Expr]) -> Values:
        if name in reach.FILTERS:
            return self._across(name, piped, arguments)
        values = self.values(piped)
        match name:
            case "default":
                return _distinct([*_present(values), *self.values(arguments[0])])
            case "abs" | "round" | "at_least" | "at_most":
                return self._numbers(name, piped, *arguments)
            case "money":
                if values != [MONEY]:
                    self._numbers(name, piped)
                return [MONEY]
            case "length":
                self._require(piped, _present(values), str | list, "has no `length`")
                return [NUMBER]
            case "markdown":
                return values
        if name == "label" and isinstance(piped, nodes.Getattr):
            return [TYPED]  # An earlier wave's words, in which anything may have been piped.
        change = FILTERS.get(name, as_text)
        if name == "label" and isinstance(piped, nodes.Name) and (asked := self.protocol.asked.get(piped.name)):
            change = asked.question.label_of
        samples = (None, NUMBER, TYPED)
        return _distinct(
            LIST_AS_TEXT if isinstance(each, list) else each if each in samples else change(each) for each in values
        )

    def _across(self, name: str, piped: nodes.Expr, arguments: list[nodes.Expr]) -> Values:
        anywhere = Possible(self.protocol)  # What a condition rules out at this item says nothing of the others.
        if name in reach.SUMMING:
            return anywhere._numbers(name, piped)
        loop = self.protocol.loop_among(each.name for each in expression_of(piped).references if not each.pooled_with)
        for value in _present(self.values(arguments[0])) if loop and arguments else ():
            if loop and value is not NUMBER and as_text(value) not in self.protocol.items[loop.name]:
                remedy = f"Name a row, or use a draw with `type: item` and `of: {loop.name}`."
                raise self._misfit(arguments[0], value, f"is no item of `{loop.name}`", remedy)
        return _distinct([*anywhere.values(piped), None])

    def _require(self, node: nodes.Node, values: Values, kinds: type | UnionType, fault: str) -> None:
        for value in values:
            if not isinstance(value, kinds):
                raise self._misfit(node, value, fault, "Use text here, or compare with `==`.")

    def _misfit(self, node: nodes.Node, value: Any, fault: str, remedy: str) -> Misfit:
        if isinstance(node, nodes.Const):
            return Misfit(f"there is {_described(value)}, which {fault}. {remedy}")
        return Misfit(f"{words_for(node, self.protocol)} can be {_described(value)}, which {fault}. {remedy}")


def _distinct(values: Iterable[Any]) -> Values:
    return list({(type(each), repr(each)): each for each in values}.values())


def _present(values: Values) -> Values:
    return [each for each in values if each not in (None, "")]


def _is_none(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and node.value in (None, "")


def _kinds(values: Values) -> set[str]:
    """Two values can be equal only if they share a kind."""
    tests: dict[str, Callable[[Any], bool]] = {
        "list": lambda each: isinstance(each, list),
        "text": lambda each: isinstance(each, str),
        "number": lambda each: each is TYPED or operand(each) is not None,
        "truth": lambda each: isinstance(each, bool) or str(each).lower() in TRUTHS,
    }
    return {kind for kind, test in tests.items() if any(map(test, values))}


def _described(value: Any) -> str:
    if value in (TYPED, MONEY, LIST_AS_TEXT):
        return str(value)
    if isinstance(value, str):
        return f"the text “{value[:60]}”"
    return {bool: "true or false", list: "a list", type(None): "`none`"}.get(type(value), "a number")


def _to_number(node: nodes.Node, value: Any) -> str:
    if value is TYPED:
        return "Ask for it with a question of the type `number`."
    if value is MONEY:
        return "Keep the amount in a variable, calculate with that, and put `| money` last."
    if isinstance(value, list):
        return "Use `| length` to count what is ticked."
    if isinstance(value, str) and THOUSANDS.search(value):
        return "Write it with no thousands separator, or with more or fewer than three decimal places."
    if isinstance(node, nodes.Name):
        return (
            "Compare it with `==`, or make every value a number. An option can have a `value` apart from its `label`."
        )
    return "Use a number here."

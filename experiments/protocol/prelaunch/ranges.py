"""The lowest and highest that an expression can be, by interval arithmetic. A range may be too wide."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from jinja2 import nodes

from experiments.protocol.expressions import as_text, expression_of, syntax_tree
from experiments.protocol.operators import holds, operand
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.text.numbers import rounded


class Range(NamedTuple):
    low: float
    high: float


ANY, YES_OR_NO = Range(-math.inf, math.inf), Range(0, 1)
NOTHING = Range(math.inf, -math.inf)
"""Of what is never a number."""


def _spanning(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(NOTHING, *ranges, strict=True)
    return Range(min(lows), max(highs))


def _of(values: Iterable[Any]) -> Range:
    return _spanning(Range(number, number) for each in values if (number := operand(each)) is not None)


def _size(each: Range) -> Range:
    return Range(max(each.low, -each.high, 0), max(-each.low, each.high))


def _product(left: Range, right: Range) -> Range:
    return _of(a * b if a and b else 0 for a in left for b in right)


def _arithmetic(operator: str, left: Range, right: Range) -> Range:
    if NOTHING in (left, right):
        return NOTHING
    match operator:
        case "+":
            return Range(left.low + right.low, left.high + right.high)
        case "-":
            return Range(left.low - right.high, left.high - right.low)
        case "*":
            return _product(left, right)
        case "%":
            return Range(min(right.low, 0), max(right.high, 0))
    return ANY if right.low <= 0 <= right.high else _product(left, Range(1 / right.high, 1 / right.low))


@dataclass(frozen=True)
class Ranges:
    """At one item of a loop, so that each row's cells are taken together; or at any item."""

    protocol: Protocol
    item: str = ""
    opened: tuple[str, ...] = ()
    """The draws whose limits are being worked out. One may rest on its own previous value."""

    def of(self, source: str) -> Range:
        return self.node(syntax_tree(source))

    def over(self, source: str, loop: str) -> Range:
        items = self.protocol.items[loop] if loop else [""]
        return _spanning(replace(self, item=item).of(source) for item in items)

    def node(self, node: nodes.Node) -> Range:
        match node:
            case nodes.Const(value=value):
                return _of([value])
            case nodes.Name(name=name):
                return self.name(name)
            case nodes.Getattr(node=nodes.Name(name=name), attr=part):
                return self._part(name, part)
            case nodes.Not() | nodes.Compare():
                return YES_OR_NO
            case nodes.And() | nodes.Or():
                return _spanning([self.node(node.left), self.node(node.right)])
            case nodes.CondExpr():
                return self._branches(node)
            case nodes.Neg():
                return _arithmetic("-", Range(0, 0), self.node(node.node))
            case nodes.Mul() if node.left == node.right and (each := self.node(node.left)) != NOTHING:
                return _product(_size(each), _size(each))
            case nodes.BinExpr():
                return _arithmetic(node.operator, self.node(node.left), self.node(node.right))
            case nodes.Filter(node=nodes.Expr() as piped):
                return self._filter(node.name, piped, node.args)
        return ANY

    def name(self, name: str) -> Range:
        protocol = self.protocol
        if name in protocol.variables or name in protocol.factors:
            return _of(protocol.factors.get(name) or [protocol.constants[name]])
        if score := protocol.scores.get(name):
            if score.formula:
                return self.of(score.formula)
            low, high = map(sum, zip(*map(self.name, score.items), strict=True))
            return Range(low, high) if score.method == "sum" else Range(low / len(score.items), high / len(score.items))
        if draw := protocol.draws.get(name):
            if draw.listed or draw.of or name in self.opened or len(self.opened) > 3:
                return _of(draw.listed) if draw.listed else ANY
            inner = replace(self, item="" if draw.same_for else self.item, opened=(*self.opened, name))
            return Range(inner.of(str(draw.min)).low, inner.of(str(draw.max)).high)
        question = protocol.asked[name].question
        if question.bounds:
            return Range(*question.bounds)
        return _of(question.listed_answers) if question.listed_answers else ANY

    def _part(self, name: str, part: str) -> Range:
        if rows := self.protocol.items.get(name):
            return _of(row.get(part) for row in ([rows[self.item]] if self.item in rows else rows.values()))
        if name in self.protocol.incentives or name == "study":
            return _of([self.protocol.minutes]) if part == "minutes" else Range(0, math.inf)
        most = max((self._most_items(loop) for loop in self.protocol.loops), default=1)
        if name == "failed":
            return Range(0, most if self.protocol.placed[part].loop else 1)
        return Range(1, most) if name == "loop" else ANY

    def _most_items(self, loop: str) -> int:
        return len(list(self.protocol.items[loop])[: self.protocol.loops[loop].sample])

    def _branches(self, node: nodes.CondExpr) -> Range:
        branches = [self.node(node.expr1), self.node(node.expr2) if node.expr2 else NOTHING]
        test = expression_of(node.test)
        known = {*self.protocol.variables, *(name for name, rows in self.protocol.items.items() if self.item in rows)}
        if all(each.name in known and not each.reach for each in test.references):
            return branches[not holds(test.evaluate(Run(self.protocol).scope(self.item)))]
        return _spanning(branches)

    def _filter(self, name: str, piped: nodes.Expr, arguments: list[nodes.Expr]) -> Range:
        if name in ("previous", "at", "mean", "total", "running_total"):
            return self._across(name, piped)
        each, given = self.node(piped), self.node(arguments[0]) if arguments else Range(0, 0)
        if name == "default":
            return _spanning([each, given])
        if name == "length":
            asked = self.protocol.asked.get(piped.name) if isinstance(piped, nodes.Name) else None
            several = asked.question.option_labels if asked and asked.question.takes_several else None
            return Range(0, len(several) if several else math.inf)
        if each == NOTHING and name != "label":
            return NOTHING
        match name:
            case "abs":
                return _size(each)
            case "at_least" | "at_most":
                return Range(*map(max if name == "at_least" else min, each, given))
            case "round" if given.low == given.high and abs(given.low) <= 15:
                return Range(*(float(rounded(end, int(given.low))) if abs(end) < 1e15 else end for end in each))
        return ANY

    def _across(self, name: str, piped: nodes.Expr) -> Range:
        loop = self.protocol.loop_among(each.name for each in expression_of(piped).references if not each.pooled_with)
        anywhere = replace(self, item="")
        if name not in ("total", "running_total"):
            return anywhere.node(piped)
        if not loop:
            return ANY
        # An item can be left out, so only what widens the range counts.
        each = [replace(self, item=item).node(piped) for item in self.protocol.items[loop.name]]
        lows, highs = sorted(min(one.low, 0) for one in each), sorted((max(one.high, 0) for one in each), reverse=True)
        return Range(sum(lows[: loop.sample]), sum(highs[: loop.sample]))


def possible_draws(run: Run, name: str, item: str, near: list[Any]) -> list[Any]:
    """What a draw can be for this person; for a number, its ends and the values around those given."""
    draw = run.protocol.draws[name]
    if draw.type != "number":
        return list(run.items(draw.of)) if draw.of else draw.listed
    (low, high), step = Ranges(run.protocol, item).name(name), 10**-draw.decimals
    numbers = [number + by for each in near if (number := operand(each)) is not None for by in (-step, 0, step)]
    finite = [each for each in (low, high, (low + high) / 2, *numbers) if math.isfinite(each)] or [0]
    on_steps = {round(each, draw.decimals or None) for each in finite}
    return sorted(each for each in on_steps if low <= each <= high) or [None]


def spelt(number: float) -> str:
    return as_text(round(number, 6)) if math.isfinite(number) else "without limit"

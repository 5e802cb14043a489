"""Every text of a protocol that a participant can see, which is what a translation must cover."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, get_args

from jinja2 import nodes
from pydantic import BaseModel

from experiments.languages import catalogue
from experiments.text.numbers import as_number

from .base import Figure, Text
from .errors import Path
from .expressions import syntax_tree
from .flow import Screen
from .questions import Question
from .text import PIPE, parse_text

if TYPE_CHECKING:
    from .schema import Protocol

PLAIN_KEYS = ("title", "contact", "unit", "labels", "prefer_not_label")
"""Those that are shown but pipe nothing. Any key of the type `Text` is found by itself."""
WORDLESS_FILTERS = ("length", "money", "label", "abs", "round", "total", "running_total", "mean")


@dataclass(frozen=True)
class ShownText:
    text: str
    path: Path
    screen: str = ""
    can_pipe: bool = True
    is_value: bool = False
    """Whether it is piped into another text, as a cell of materials is."""
    is_stock: bool = False
    """Whether it is a default or comes from a shared part, so that the catalogues have it."""

    @property
    def place(self) -> str:
        keys = [step for step in self.path if isinstance(step, str)]
        return f"screen {self.screen}, {keys[-1]}" if self.screen else ", ".join(keys)


def shown_texts(protocol: "Protocol") -> list[ShownText]:
    """In the order written, and as often as they stand there."""
    texts = list(texts_in(protocol))
    values = (each for text in texts if text.can_pipe for each in _piped_values(protocol, text))
    return [each for each in (*texts, *dict.fromkeys(values)) if _has_words(each)]


def _has_words(shown: ShownText) -> bool:
    bare = PIPE.sub("", shown.text)
    # A number such as 1,200 could be misread in another language.
    return any(map(str.isalpha, bare)) or (shown.is_value and "," in bare and as_number(bare) is None)


def texts_in(part: Any, path: Path = (), screen: str = "", may_be_stock: bool = True) -> Iterator[ShownText]:
    if isinstance(part, list | dict):
        for key, each in enumerate(part) if isinstance(part, list) else part.items():
            yield from texts_in(each, (*path, key), screen, may_be_stock)
    if not isinstance(part, BaseModel) or isinstance(part, Figure):
        return
    stock, piping = catalogue.english(catalogue.STOCK), _piping_keys(type(part))
    screen = part.name if isinstance(part, Screen) else screen
    if isinstance(part, Question):
        # The option “Man” is ours to translate only under our own question. Elsewhere it may be a stimulus.
        may_be_stock = part.label in stock
    for key in type(part).model_fields:
        value = getattr(part, key)
        if key == "correct" and not getattr(part, "is_free_text", False):
            continue
        if key in piping or key in PLAIN_KEYS:
            for text in filter(None, value.values() if isinstance(value, dict) else [value]):
                is_stock = text in stock and (may_be_stock or key == "hint")
                yield ShownText(text, (*path, key), screen, key in piping, is_stock=is_stock)
        elif key not in ("materials", "translations"):
            yield from texts_in(value, (*path, key), screen, may_be_stock)


@cache
def _piping_keys(model: type[BaseModel]) -> set[str]:
    mark = get_args(Text)[-1]
    return {
        key for key, field in model.model_fields.items() if mark in field.metadata or Text in get_args(field.annotation)
    }


def _piped_values(protocol: "Protocol", shown: ShownText) -> Iterator[ShownText]:
    for index, pipe in enumerate(PIPE.findall(shown.text)):
        values = (each for node in results_of(syntax_tree(pipe.strip())) for each in _values_of(protocol, node, shown))
        in_name = str(index) in parse_text(shown.text).in_names
        yield from (each for each in values if not in_name or each.text in protocol.media)


def _values_of(protocol: "Protocol", node: nodes.Node, shown: ShownText) -> Iterator[ShownText]:
    values: list[Any] = []
    path: Path = ()
    match node:
        case nodes.Const(value=str(words)):
            yield replace(shown, text=words, can_pipe=False, is_value=True)
        case nodes.Getattr(node=nodes.Name(name=name), attr=column) if name in protocol.loops:
            table = protocol.loops[name].over
            values, path = [row.get(column) for row in protocol.materials.get(table, [])], ("materials", table, column)
        case nodes.Name(name=name) if name in protocol.variables:
            values, path = [protocol.variables[name]], ("variables", name)
        case nodes.Name(name=name) if name in protocol.factors:
            values, path = protocol.factors[name], ("factors", name)
        case nodes.Name(name=name) if name in protocol.draws:
            values, path = protocol.outcomes(name), ("draws", name)
        case nodes.Name(name=name) if name in protocol.asked:
            values, path = list(protocol.asked[name].question.option_labels), ("answers", name)
        case nodes.Name(name=name) if name in protocol.scores and (formula := protocol.scores[name].formula):
            for inner in results_of(syntax_tree(formula)):
                yield from _values_of(protocol, inner, ShownText("", ("scores", name)))
    for value in values:
        if isinstance(value, str | Figure):
            yield ShownText(str(value), path, can_pipe=False, is_value=True)


def results_of(node: nodes.Node | None) -> Iterator[nodes.Node]:
    """The names and literals whose own words an expression can give, as opposed to those that it only tests."""
    match node:
        case nodes.CondExpr():
            inner = [node.expr1, node.expr2]
        case nodes.And() | nodes.Or():
            inner = [node.left, node.right]
        case nodes.Filter() if node.name not in WORDLESS_FILTERS:
            inner = [node.node, *(node.args if node.name == "default" else ())]
        case nodes.List(items=items) | nodes.Tuple(items=items):
            inner = list(items)
        case nodes.Const() | nodes.Name() | nodes.Getattr():
            yield node
            return
        case _:
            return
    for each in inner:
        yield from results_of(each)

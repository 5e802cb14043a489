"""Which files a protocol's texts can show, over every cell, row of materials, draw and chosen option."""

import itertools
import math
from collections.abc import Iterator
from html import unescape
from typing import Any, NamedTuple

from jinja2 import nodes

from .errors import Path
from .expressions import Expression, Reference, as_text, parse_expression, syntax_tree
from .flow import Placement
from .media_tags import MENTION, file_name
from .operators import holds
from .run import Run, RunNamespace
from .schema import Protocol
from .shown_texts import texts_in
from .text import MARKED, PIPE, illustrated, parse_text

MAX_CASES, MAX_BRANCHES = 20_000, 50


class Use(NamedTuple):
    path: Path
    screen: str
    name: str | None
    """None where it depends on something that can't be listed beforehand, such as a typed answer."""
    description: str = ""


def uses(protocol: Protocol) -> Iterator[Use]:
    if "![" not in protocol.frozen:
        return
    for shown in (each for each in texts_in(protocol) if each.can_pipe):
        place = shown.path if not shown.screen else protocol.placed[shown.screen].path
        for wording in ({}, *protocol.translations.values()):
            text = wording.get(shown.text, shown.text)
            found = _in_text(protocol, text, _placement(protocol, shown.screen, shown.path), wording)
            yield from (Use(place, shown.screen, *each) for each in dict.fromkeys(found))


def wanted(protocol: Protocol) -> list[str]:
    return list(dict.fromkeys(use.name for use in uses(protocol) if use.name))


def _placement(protocol: Protocol, screen: str, path: Path) -> Placement | None:
    """A promise is shown on the screen that makes it."""
    if path[0] == "incentives":
        screen = next((name for name, each in protocol.screens.items() if each.promises == path[1]), "")
    return protocol.placed.get(screen)


def _in_text(
    protocol: Protocol, source: str, placed: Placement | None, wording: dict[str, str]
) -> Iterator[tuple[str | None, str]]:
    text, sources = parse_text(source), [each.strip() for each in PIPE.findall(source)]

    def value(pipe: Expression, scope: RunNamespace, in_name: bool = False) -> str:
        words = as_text(pipe.evaluate(scope)) if _is_listable(protocol, pipe) else "…"
        return words if in_name and words not in protocol.media else wording.get(words, words)

    def fill(marked: str, pipes: dict[int, Expression], scope: RunNamespace) -> str:
        return MARKED.sub(lambda n: value(pipes[int(n[1])], scope, n[1] in text.in_names), unescape(marked))

    for name, description in text.mentions:
        in_name = {int(n): _branches(protocol, sources[int(n)]) for n in MARKED.findall(name)}
        in_description = {int(n): text.pipes[int(n)] for n in MARKED.findall(description)}
        if not 0 < math.prod(map(len, in_name.values())) <= MAX_BRANCHES:
            yield None, ""
            continue
        for branches in itertools.product(*in_name.values()):
            pipes = in_description | dict(zip(in_name, branches, strict=True))
            if (scopes := _scopes(protocol, list(pipes.values()), placed)) is None:
                yield None, ""
            for scope in scopes or ():
                # The check of empty cells speaks for a piped name that is empty.
                if (file := file_name(fill(name, pipes, scope))) or not in_name:
                    yield file, fill(description, pipes, scope).strip()
    for written in (each for each in sources if parse_expression(each).is_markdown):
        for pipe in _branches(protocol, written):
            for scope in _scopes(protocol, [pipe], placed) or ():
                for name, description in MENTION.findall(illustrated(value(pipe, scope))):
                    yield file_name(unescape(name)), unescape(description).strip()


def _branches(protocol: Protocol, source: str) -> list[Expression]:
    """The pipe itself or, if it tests something like a typed number, all that it chooses between. Or else nothing."""

    def written(node: nodes.Node | None) -> Iterator[str | None]:
        match node:
            case nodes.CondExpr():
                yield from (*written(node.expr1), *written(node.expr2))
            case nodes.Filter(name="markdown"):
                yield from written(node.node)
            case nodes.Const(value=value):
                yield repr(as_text(value))
            case nodes.Name(name=name):
                yield name
            case nodes.Getattr(node=nodes.Name(name=name), attr=column):
                yield f"{name}.{column}"
            case _:
                yield None if node else "''"

    if _is_listable(protocol, pipe := parse_expression(source)):
        return [pipe]
    results = list(written(syntax_tree(source)))
    pipes = [parse_expression(each) for each in results if each]
    return pipes if all(results) and all(_is_listable(protocol, each) for each in pipes) else []


def _is_listable(protocol: Protocol, pipe: Expression) -> bool:
    return all(_cases(protocol, each) for each in pipe.references)


def _cases(protocol: Protocol, reference: Reference) -> list[Any]:
    """All that a name can stand for. Empty if there is no such list."""
    name = reference.name
    if name in protocol.variables:
        return [None]
    if name in protocol.loops:
        return list(protocol.items[name])
    if name in protocol.draws:
        return protocol.outcomes(name)
    if name in protocol.asked and not (question := protocol.asked[name].question).takes_several:
        return question.listed_answers or []
    return list(protocol.factors.get(name, ()))


def _scopes(protocol: Protocol, pipes: list[Expression], placed: Placement | None) -> list[RunNamespace] | None:
    """One for each case that the screen's conditions don't rule out. None if there are too many."""
    cases = {r.name: found for pipe in pipes for r in pipe.references if (found := _cases(protocol, r))}
    if math.prod(map(len, cases.values())) > MAX_CASES:
        return None
    loops = filter(None, (placed.loop, placed.in_pass)) if placed else ()
    written = [*placed.conditions, *(each.where for each in loops if each.where)] if placed else []
    known = {*cases, *protocol.variables}
    conditions = [
        condition
        for condition in map(parse_expression, written)
        if cases and all(each.name in known and not each.reach for each in condition.references)
    ]
    loop, scopes = next((protocol.loops[name] for name in cases if name in protocol.loops), None), []
    for values in (dict(zip(cases, each, strict=True)) for each in itertools.product(*cases.values())):
        run = Run(protocol, {name: values[name] for name in protocol.factors if name in values}, values=values)
        scope = run.scope(values[loop.name] if loop else "", loop)
        if all(holds(condition.evaluate(scope)) for condition in conditions):
            scopes.append(scope)
    return scopes

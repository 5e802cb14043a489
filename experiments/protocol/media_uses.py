"""Which files a protocol's texts can show, over every cell, row of materials, draw and chosen option."""

import itertools
import math
from collections.abc import Iterator
from html import unescape
from typing import Any, NamedTuple

from .errors import Path
from .expressions import Expression, Reference, as_text, parse_expression
from .flow import Placement
from .media_tags import MENTION, file_name
from .operators import holds
from .run import Run, RunNamespace
from .schema import Protocol
from .shown_texts import texts_in
from .text import MARKED, Text, illustrated, parse_text

MAX_CASES = 20_000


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
            text = parse_text(wording.get(shown.text, shown.text))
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
    protocol: Protocol, text: Text, placed: Placement | None, wording: dict[str, str]
) -> Iterator[tuple[str | None, str]]:
    def fill(marked: str, scope: RunNamespace) -> str:
        return MARKED.sub(lambda match: value(text.pipes[int(match[1])], scope), unescape(marked))

    def value(pipe: Expression, scope: RunNamespace) -> str:
        if not all(_cases(protocol, each) for each in pipe.references):
            return "…"
        return wording.get(words := as_text(pipe.evaluate(scope)), words)

    for name, description in text.mentions:
        in_name, in_all = ([text.pipes[int(n)] for n in MARKED.findall(each)] for each in (name, name + description))
        is_listable = all(_cases(protocol, each) for pipe in in_name for each in pipe.references)
        if not is_listable or (scopes := _scopes(protocol, in_all, placed)) is None:
            yield None, ""
            continue
        for scope in scopes:
            if file := file_name(fill(name, scope)):  # The check of empty cells speaks for the others.
                yield file, fill(description, scope).strip()
            elif not in_name:
                yield "", description
    for pipe in (each for each in text.pipes if each.is_markdown):
        for scope in _scopes(protocol, [pipe], placed) or ():
            for name, description in MENTION.findall(illustrated(value(pipe, scope))):
                yield file_name(unescape(name)), unescape(description).strip()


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

"""Every expression in a protocol, with where it stands."""

from collections.abc import Iterator
from typing import NamedTuple

from .errors import Path
from .flow import Loop, Placement, Screen
from .schema import CONSENT, Protocol
from .text import pipes_in


class PlacedFormula(NamedTuple):
    source: str
    path: Path
    is_condition: bool = False
    guards: tuple[str, ...] = ()
    """Conditions that hold whenever it is evaluated."""
    is_number: bool = False
    sets_order: bool = False


def formulas(protocol: Protocol) -> Iterator[PlacedFormula]:
    return (each for each in _all(protocol) if each.source)


def _all(protocol: Protocol) -> Iterator[PlacedFormula]:
    for placed in protocol.placements:
        yield from _in_node(placed)
    for name, score in protocol.scores.items():
        yield PlacedFormula(score.formula or "", ("scores", name), guards=_where(protocol.loop_of(name)))
    for name, draw in protocol.draws.items():
        guards = (*_where(protocol.loop_of(name)), *protocol.placed[draw.at or draw.after or CONSENT].conditions)
        yield from (PlacedFormula(source, ("draws", name), guards=guards, is_number=True) for source in draw.formulas)
    for index, exclusion in enumerate(protocol.exclusions):
        yield PlacedFormula(exclusion.when, ("exclusions", index), True)
    for name, incentive in protocol.incentives.items():
        for source in [incentive.role or "", *pipes_in([incentive.promise])]:
            yield PlacedFormula(source, ("incentives", name))
        yield PlacedFormula(incentive.won_if or "", ("incentives", name), True)
        yield PlacedFormula(incentive.formula or "", ("incentives", name), is_number=True)
    for name, ending in protocol.endings.items():
        yield PlacedFormula(ending.when or "", ("endings", name), True)
        yield from (PlacedFormula(source, ("endings", name)) for source in pipes_in([ending.title, ending.text]))


def _in_node(placed: Placement) -> Iterator[PlacedFormula]:
    node, path, guards = placed.node, placed.path, (*_where(placed.loop), *_where(placed.in_pass), *placed.conditions)
    if node.when:
        yield PlacedFormula(node.when, path, True, guards[:-1])
    if isinstance(node, Screen):
        yield from (PlacedFormula(way_out.when, path, True, guards) for way_out in node.end_if)
        yield from (PlacedFormula(source, path, False, guards) for source in pipes_in(node.texts))
        for question in node.questions:
            yield from (
                PlacedFormula(each or "", path, True, guards) for each in (question.when, *question.inner_conditions)
            )
    else:
        yield PlacedFormula(node.reverse_if or "", path, True, sets_order=True)
        yield from (PlacedFormula(source, path, True) for source in _where(node))


def _where(node: object) -> tuple[str, ...]:
    return (node.where,) if isinstance(node, Loop) and node.where else ()

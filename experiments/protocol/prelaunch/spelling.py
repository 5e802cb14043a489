"""A comparison with a level or option that doesn't exist, which quietly gives everyone the same side of it."""

from collections.abc import Iterator
from typing import Any

from jinja2 import nodes

from experiments.protocol.expressions import as_text, expression_of, syntax_tree
from experiments.protocol.formulas import formulas
from experiments.protocol.operators import contains, equal
from experiments.protocol.schema import Protocol
from experiments.text.typography import folded

from .findings import NEVER, Findings
from .operands import LIST_AS_TEXT, NUMBER, TYPED, Misfit, Possible, Values


def inspect(protocol: Protocol, found: Findings) -> None:
    possible = Possible(protocol)
    # Variables, and a factor that is held at one level, are switches: other studies set them otherwise.
    switches = {*protocol.variables, *(name for name, levels in protocol.factors.items() if len(levels) == 1)}
    for formula in formulas(protocol):
        for node, literal, is_inside in _compared(syntax_tree(formula.source)):
            references = expression_of(node).references
            if len(references) != 1 or not (known := _known(possible, node, is_inside)):
                continue
            if any(contains(each, literal) if is_inside else equal(each, literal) for each in known):
                continue
            options = [option for each in known for option in (each if isinstance(each, list) else [each])]
            remedy = f"Use one of: {', '.join(map(_spelt, options[:20]))}."
            message = f"In `{formula.source}`, `{references[0]}` can never be {_spelt(literal)}. {remedy}"
            is_near = any(folded(as_text(each)) == folded(as_text(literal)) for each in options)
            name = references[0].name
            if is_near or protocol.is_wave(name) or not (references[0].attribute or name in switches):
                found.error(formula.path, message, NEVER)
            elif name in protocol.loops:  # The next table of materials may have such a row.
                found.warning(formula.path, message, NEVER)


def _known(possible: Possible, node: nodes.Node, is_inside: bool) -> Values:
    """Its values, if they can all be listed. A misfit is reported as such."""
    try:
        values = [each for each in possible.values(node) if each is not None]
    except Misfit:
        return []
    is_open = any(each in (NUMBER, TYPED, LIST_AS_TEXT) or "{{" in str(each) for each in values)
    return [] if is_open or (not is_inside and any(isinstance(each, list) for each in values)) else values


def _spelt(value: Any) -> str:
    return repr(value[:60]) if isinstance(value, str) else as_text(value)


def _compared(tree: nodes.Expr) -> Iterator[tuple[nodes.Node, Any, bool]]:
    """What is tested, each literal that it is tested for, and whether that is looked for inside it."""
    for comparison in nodes.List([tree]).find_all(nodes.Compare):
        match comparison.expr, comparison.ops[0].op, comparison.ops[0].expr:
            case tested, "eq" | "ne", nodes.List(items=literals) | nodes.Tuple(items=literals):
                is_inside = True
            case (nodes.Const() as literal, "eq" | "ne", tested) | (tested, "eq" | "ne", literal):
                literals, is_inside = [literal], False
            case tested, "in" | "notin", nodes.List(items=literals) | nodes.Tuple(items=literals):
                is_inside = False
            case literal, "in" | "notin", tested:
                literals, is_inside = [literal], True
            case _:
                continue
        for each in literals:
            if isinstance(each, nodes.Const) and each.value not in (None, ""):
                yield tested, each.value, is_inside

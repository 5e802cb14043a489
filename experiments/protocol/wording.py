"""Conditions and formulas in words, for readers who don't know the notation."""

from jinja2 import nodes

from .expressions import as_text, syntax_tree
from .schema import Protocol

OPERATORS = {
    **{"eq": "is", "ne": "is not", "lt": "is below", "lteq": "is at most", "gt": "is above", "gteq": "is at least"},
    **{"in": "is among", "notin": "is not among", "*": "×", "/": "÷", "-": "−", "%": "modulo"},
}
FILTERS = {"abs": "the size of {}", "length": "the length of {}", "round": "{}, rounded"} | {
    "previous": "{} at the previous item",
    "total": "the total of {}",
    "running_total": "the total so far of {}",
    "mean": "the mean of {}",
    "at": "{} at the item that is {}",
    "at_least": "{}, but at least {}",
    "at_most": "{}, but at most {}",
}


def in_words(source: str, protocol: Protocol) -> str:
    return words_for(syntax_tree(source), protocol)


def draw_in_words(name: str, protocol: Protocol) -> str:
    """Its distribution."""
    draw = protocol.draws[name]
    numbers, outcomes = [in_words(each, protocol) for each in draw.formulas], list(map(as_text, draw.listed))
    if draw.type == "coin":
        words = f"{outcomes[0]} or {outcomes[1]}, where the percentage chance of {outcomes[0]} is {numbers[0]}"
    elif draw.type == "number":
        kind = f"a number with {draw.decimals} decimal places" if draw.decimals else "a whole number"
        words = f"{kind} from {numbers[0]} to {numbers[1]}, all equally likely"
    elif draw.type == "item":
        words = f"one of the person’s items of {draw.of}, all equally likely"
    else:
        chances = f"in the proportions {' : '.join(numbers)}" if numbers else "all equally likely"
        words = f"one of {', '.join(outcomes)}, {chances}"
    return f"{words}; shared by items with the same {draw.same_for}" if draw.same_for else words


def words_for(tree: nodes.Node, protocol: Protocol) -> str:
    def inner(node: nodes.Node, loose: tuple[type, ...] = (nodes.BinExpr, nodes.CondExpr, nodes.Compare)) -> str:
        return f"({say(node)})" if isinstance(node, loose) else say(node)

    def say(node: nodes.Node) -> str:
        match node:
            case nodes.Const(value=value):
                return f"“{value}”" if isinstance(value, str) else as_text(value) or "missing"
            case nodes.Name(name=name):
                kind = "the answer to " if name in protocol.asked else "the score " if name in protocol.scores else ""
                kind = "the draw " if name in protocol.draws else kind
                return kind + name if kind else name.replace("_", " ")
            case nodes.Getattr(node=nodes.Name(name="failed"), attr=screen):
                return f"the number of failures at the check {screen}"
            case nodes.Getattr(node=nodes.Name(name="loop"), attr=part):
                return "the number of rows" if part == "count" else "the row’s position"
            case nodes.Getattr(node=nodes.Name(name=name), attr=answer) if protocol.is_wave(name):
                return f"their {answer} in wave {name.removeprefix('wave')}"
            case nodes.Getattr(node=nodes.Name(name=name), attr="earned") if name in protocol.incentives:
                return f"what was earned of the bonus {name}"
            case nodes.Getattr(node=nodes.Name(name=name), attr="position") if name in protocol.positioned:
                return f"the place of {name} in the person’s order"
            case nodes.Getattr(node=nodes.Name(name=name), attr=column):
                return f"the {name}’s {'name' if column == name else column}".replace("_", " ")
            case nodes.List(items=items) | nodes.Tuple(items=items):
                return ", ".join(map(inner, items))
            case nodes.Not():
                return f"it is not so that ({say(node.node)})"
            case nodes.Neg():
                return f"−{inner(node.node)}"
            case nodes.CondExpr():
                otherwise = say(node.expr2) if node.expr2 else "nothing"
                return f"{inner(node.expr1)} if {say(node.test)}, otherwise {otherwise}"
            case nodes.BinExpr():
                left = say(node.left) if type(node.left) is type(node) else inner(node.left)
                return f"{left} {OPERATORS.get(node.operator, node.operator)} {inner(node.right)}"
            case nodes.Compare():
                return " ".join([inner(node.expr), *(f"{OPERATORS[each.op]} {inner(each.expr)}" for each in node.ops)])
            case nodes.Filter(name="default", node=nodes.Expr() as piped):
                return f"{inner(piped)}, or else {inner(node.args[0])}"
            case nodes.Filter(node=nodes.Expr() as piped):
                return (
                    FILTERS[node.name].format(*map(inner, [piped, *node.args])) if node.name in FILTERS else say(piped)
                )
        raise ValueError("this isn't an expression that a protocol may hold")

    return say(tree)

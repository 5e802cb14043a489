"""The protocol's flow while it is built, and how Qualtrics' “End of Survey” becomes a screen's `end_if`."""

from dataclasses import dataclass, field, replace

from .logic import Condition, Test, all_of, any_of, formula_of, given, negation, without
from .scope import Scope
from .survey_file import Json

DEEPEST = 7
CLOSING_TEXT = "There are no more questions for you."


@dataclass
class Node:
    """A screen, a group or a loop, or else the way to an `ending`."""

    keys: Json
    source: str = ""
    when: Condition = True
    flow: list["Node"] = field(default_factory=list)
    exits: list[tuple[Condition, str]] = field(default_factory=list)
    answers: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return str(self.keys.get("screen") or self.keys.get("group") or self.keys.get("loop") or "")

    @property
    def all_answers(self) -> set[str]:
        return self.answers.union(*(each.all_answers for each in self.flow))

    @property
    def is_reordered(self) -> bool:
        return bool(self.keys.get("shuffle") or self.keys.get("reverse_if") or "loop" in self.keys)


Exit = tuple[Condition, Node]


def place_exits(scope: Scope, parent: Node, is_top: bool = False) -> list[Exit]:
    """Puts each ending on the last screen that people see before it. Returns those that come before any screen here."""
    flow: list[Node] = []
    escaping: list[Exit] = []
    for node in parent.flow:
        exits = [(True, node)] if "ending" in node.keys else place_exits(scope, node)
        for condition, end in exits:
            condition = all_of([node.when, condition])
            is_blocked = parent.is_reordered and "loop" not in parent.keys
            if not is_blocked:
                condition, is_blocked = _attach(flow, condition, end.keys["ending"])
            if condition is False:
                continue
            if not (is_blocked or is_top or parent.is_reordered):
                escaping.append((condition, end))
                continue
            keys = {"screen": scope.node_names.new("closing"), "title": CLOSING_TEXT}
            closing = Node(keys, end.source, condition, exits=[(True, end.keys["ending"])])
            scope.items.places[end.source] = (closing.name, "")
            happened = (
                "The survey ends here for some people, and Credence needs a screen to end it on, so one was added."
            )
            scope.items.add(end.source, "closing", happened, "Reword the screen if you wish.")
            if parent.is_reordered and node.flow and "loop" not in parent.keys:
                node.flow.insert(0, closing)
            else:
                flow.append(closing)
        if node.flow or "screen" in node.keys:
            flow.append(node)
    parent.flow = flow
    return escaping


def _attach(flow: list[Node], condition: Condition, ending: str) -> tuple[Condition, bool]:
    """Returns the condition for those who see none of these screens, and whether a screen must be added for them."""
    for node in reversed(flow):
        if condition is False:
            break
        here = given(condition, node.when)
        unseen: Condition = False
        if here is False or node.when is False:
            pass
        elif "screen" in node.keys:
            node.exits.append((here, ending))
        elif not node.is_reordered:
            unseen, is_blocked = _attach(node.flow, here, ending)
            if is_blocked:
                return any_of([all_of([node.when, unseen]), all_of([negation(node.when), condition])]), True
        elif not _attach_to_last(node, here, ending):
            return condition, True
        skipped = all_of([negation(node.when), without(condition, node.all_answers)])
        condition = any_of([all_of([node.when, unseen]), skipped])
    return condition, False


def _attach_to_last(node: Node, condition: Condition, ending: str) -> bool:
    """In a loop or a random order, if whatever comes last is sure to be shown."""
    if "loop" in node.keys:
        lasts = [(Test("loop.number == loop.count"), _last_screen(node.flow[-1]))]
    else:
        count = node.keys.get("sample") or len(node.flow)
        lasts = [(Test(f"{each.name}.position == {count}"), _last_screen(each)) for each in node.flow]
    if any(screen is None for _, screen in lasts):
        return False
    for is_last, screen in lasts:
        assert screen
        screen.exits.append((all_of([is_last, condition]), ending))
    return True


def _last_screen(node: Node) -> Node | None:
    if node.when is not True or node.is_reordered:
        return None
    return _last_screen(node.flow[-1]) if node.flow else node


def flow_document(scope: Scope, flow: list[Node], depth: int = 0) -> list[Json]:
    return [_document(scope, node, depth) for node in flow]


def _ungrouped(node: Node) -> list[Node]:
    """A protocol file can be only so deep, so the innermost groups hand their conditions to their screens."""
    if not node.flow or node.is_reordered:
        return [node]
    return [replace(each, when=all_of([node.when, each.when])) for inner in node.flow for each in _ungrouped(inner)]


def _document(scope: Scope, node: Node, depth: int) -> Json:
    keys = node.keys | {"when": scope.formula(node.when, node.source)}
    by_ending = {ending: any_of(c for c, other in node.exits if other == ending) for _, ending in node.exits}
    if by_ending:
        keys["end_if"] = [
            {"when": _exit_formula(scope, condition, node.source), "ending": ending}
            for ending, condition in by_ending.items()
        ]
    is_deep = depth >= DEEPEST and not node.is_reordered
    flow = [each for inner in node.flow for each in _ungrouped(inner)] if is_deep else node.flow
    return keys | ({"flow": flow_document(scope, flow, depth + 1)} if flow else {})


def _exit_formula(scope: Scope, condition: Condition, source: str) -> str:
    # One that had to be cut would send away people who should stay.
    formula = formula_of(condition)
    return formula if (scope.formula(condition, source) or "true") == formula else "false"

"""The places where a survey ends before its flow does. Some screen people out, and others finish the study."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .items import quoted
from .logic import Condition, all_of, any_of, given, names_in, negation
from .nodes import CLOSING_TEXT, Node
from .scope import Scope
from .survey_file import Json, as_map, as_string

MAX_ENDINGS = 25
OWN_QUESTIONNAIRE = 3
"""A branch that asks this many questions before it ends is a way through the study."""


@dataclass(frozen=True)
class End:
    options: Json
    names: set[str]
    """Those that decide who comes to it."""
    asked_before: int
    asked_in_branch: int


class Ends:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.ends: dict[int, End] = {}
        self.endings: dict[tuple[str, ...], str] = {}
        self.branch_start: int | None = None

    @property
    def asked(self) -> int:
        return sum(bool(asked.answers) for each in self.scope.asked.values() for asked in each)

    @contextmanager
    def within_branch(self) -> Iterator[None]:
        outer, self.branch_start = self.branch_start, self.asked
        yield
        self.branch_start = outer

    def add(self, element: Json, condition: Condition = True) -> Node:
        """`condition` is that of skip logic."""
        node, asked = Node({"ending": ""}, as_string(element.get("FlowID")), condition), self.asked
        in_branch = asked - self.branch_start if condition is True and self.branch_start is not None else 0
        names = names_in(all_of([self.scope.path, condition]))
        self.ends[id(node)] = End(as_map(element.get("Options")), names, asked, in_branch)
        return node

    def settle(self, top: Node) -> None:
        """Gives each screen-out its ending. Whoever has finished is shown none of the later screens instead."""
        self._settle(top, top.all_answers, self.asked, is_ordered=True)

    def _settle(self, parent: Node, answers: set[str], asked: int, is_ordered: bool) -> Condition:
        """Returns who has finished by the end of the parent."""
        finished: Condition = False
        for node in list(parent.flow):
            own, node.when = node.when, all_of([given(negation(finished), node.when), node.when])
            if not (end := self.ends.get(id(node))):
                inner = self._settle(node, answers, asked, is_ordered and not node.is_reordered)
                finished = any_of([finished, all_of([own, inner])])
                continue
            note_ending(self.scope, node.source, end.options)
            is_flagged = end.options.get("ResponseFlag") or end.options.get("IgnoreResponse") == "Yes"
            is_cut_short = end.names & answers and end.asked_before < asked
            if is_flagged or not is_ordered or (is_cut_short and end.asked_in_branch < OWN_QUESTIONNAIRE):
                node.keys["ending"] = self._screen_out(node.source, end.options)
                continue
            parent.flow = [each for each in parent.flow if each is not node]
            finished = any_of([finished, own])
            if is_cut_short:
                happened = "The survey ends here for some people. They count as having finished the study."
                remedy = "If they should be screened out, add an early exit to their last screen."
                self.scope.items.add(node.source, "early-end", happened, remedy)
        return finished

    def _screen_out(self, place: str, options: Json) -> str:
        kind = tuple(as_string(options.get(key)) for key in ("ResponseFlag", "EOSRedirectURL", "EOSMessage"))
        kind = kind if kind in self.endings or len(self.endings) < MAX_ENDINGS else next(iter(self.endings))
        name = self.endings.setdefault(kind, f"ended_early_{len(self.endings) + 1}" if self.endings else "ended_early")
        self.scope.document["endings"][name] = {"title": "Thank you", "text": CLOSING_TEXT, "action": "screen_out"}
        self.scope.items.add(
            place,
            "early-end",
            f"The survey ends early here. People get the ending {name}, and count as screened out.",
            "Word that ending. If they should count as finished, remove the early exit and hide the later screens.",
        )
        return name


def note_ending(scope: Scope, place: str, options: Json) -> None:
    if (kind := options.get("SurveyTermination")) == "Redirect":
        happened = f"At the end, people were sent to {quoted(as_string(options.get('EOSRedirectURL')), 200)}."
        scope.items.add(place, "redirect", happened, "Enter your completion codes on the Settings tab.")
    elif kind == "DisplayMessage":
        happened = "The closing message is kept in a Qualtrics library, so the file doesn't hold it."
        scope.items.add(place, "message", happened, "Copy its words into the ending.")

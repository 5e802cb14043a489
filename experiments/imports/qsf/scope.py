"""What is known at a point of the flow: earlier questions, embedded data, and who gets this far."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from experiments.protocol.consistency import RESERVED
from experiments.protocol.expressions import MAX_LENGTH
from experiments.protocol.schema import CONSENT, KEEP_DATA

from .items import ItemList
from .logic import Condition, all_of, formula_of, given, negation, parts_of
from .names import Names
from .survey_file import Json, SurveyFile

MAX_SETTINGS = 300


class Unsupported(Exception):
    """Its message names the thing, as in “a quota”."""


@dataclass(frozen=True)
class Answer:
    """One stored answer."""

    name: str
    kind: Literal["one", "several", "text", "number"]
    values: dict[str, Any] = field(default_factory=dict)
    """What is stored for each choice, by its ID."""


@dataclass
class Asked:
    """One appearance of a question."""

    answers: dict[str, Answer] = field(default_factory=dict)
    """Under "" or what follows the QID in Qualtrics' own IDs, such as `3` for a row or `4_TEXT` for a box."""
    offered: dict[str, Condition] = field(default_factory=dict)
    """The display logic of `Choices/3` or `Answers/2`."""
    shown: Condition = True
    path: Condition = True
    loop: str = ""


@dataclass(frozen=True)
class Term:
    """A value of embedded data. One that has neither a formula nor HTML is unknown."""

    formula: str = ""
    html: str | None = None
    """As it was written, if it is the same for everyone."""
    levels: tuple[Any, ...] = ()
    template: str = ""
    """Markdown, where words and piped values are mixed."""
    may_be_missing: bool = False


Cases = list[tuple[Condition, Term]]
EMPTY = Term('""', "")


@dataclass
class LoopRows:
    name: str
    rows: dict[str, Json]
    """The HTML of each field, by the row's ID."""
    columns: dict[str, bool] = field(default_factory=dict)
    """The fields that are used, and whether as Markdown."""


class Scope:
    def __init__(self, file: SurveyFile) -> None:
        self.file, self.items = file, ItemList()
        self.names = Names([*RESERVED, CONSENT, KEEP_DATA, "use"])
        self.node_names = Names(["consent", "debrief", *RESERVED])
        self.asked: dict[str, list[Asked]] = {}
        self.fields: dict[str, Cases] = {}
        """The latest setting first."""
        self.path: Condition = True
        self.loop: LoopRows | None = None
        self.has_consent = True
        """Nothing can be drawn before it."""
        self.on_page: set[str] = set()
        self.consent: dict[str, dict[str, bool]] = {}
        """For the consent question's QID, whether each of its choices is selected."""
        self.document: Json = {key: {} for key in ("variables", "factors", "materials", "draws", "scores", "endings")}
        self.origin: Json = {key: {} for key in ("choices", "recodes", "choice_names", "conditions")}

    @contextmanager
    def under(self, condition: Condition) -> Iterator[None]:
        outer, self.path = self.path, all_of([self.path, condition])
        try:
            yield
        finally:
            self.path = outer

    def cases(self, name: str) -> Cases:
        """What a field can hold here. Exactly one of the conditions holds."""
        if len(self.fields.get(name, [])) > MAX_SETTINGS:
            raise Unsupported(f"embedded data that is set in over {MAX_SETTINGS} ways")
        cases: Cases = []
        otherwise: Condition = True
        for condition, term in [*self.fields.get(name, []), (True, EMPTY)]:
            here = given(condition, self.path)
            if (only := given(all_of([otherwise, here]), self.path)) is not False:
                cases.append((only, term))
            if (otherwise := given(all_of([otherwise, negation(here)]), self.path)) is False:
                break
        return cases

    def appearances(self, qid: str) -> list[Asked]:
        """Those whose answers may be the latest that someone here has given. The latest comes first."""
        found = []
        for asked in reversed(self.asked.get(qid, [])):
            if asked.loop and not (self.loop and self.loop.name == asked.loop):
                raise Unsupported(f"an answer to {qid} from outside its loop")
            if (passed := given(asked.path, self.path)) is not False:
                found.append(asked)
            if passed is True:
                break
        if not found:
            raise Unsupported(f"{qid}, which isn't asked before this point or wasn't carried over")
        return found

    def formula(self, condition: Condition, qid: str) -> str | None:
        """None for one that always holds."""
        if len(formula_of(condition)) > MAX_LENGTH:
            remedy = "Write a shorter condition under “Show only if”, or put parts of it on groups."
            self.items.add(qid, "long-logic", "Its logic is too long for a condition, so some was left out.", remedy)
            kept: Condition = True
            for part in parts_of(condition):
                kept = longer if len(formula_of(longer := all_of([kept, part]))) <= MAX_LENGTH else kept
            condition = kept
        return None if condition is True else formula_of(condition)

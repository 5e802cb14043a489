"""The order of a study: screens, groups of them, and loops over materials."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from .base import Formula, Name, Part, PlainText, Text
from .errors import CodedError, Path
from .expressions import parse_expression
from .media_failures import failure_counts
from .questions import AnyQuestion, Question
from .timing import Seconds, Timing

MAX_QUESTIONS = 200


class Check(Part):
    """Makes a screen a check: it is passed when every question that has a `correct` answer gets it."""

    kind: Literal["attention", "comprehension", "manipulation"]
    """What the check is for; recruiters have rules for each kind."""
    tries: int = Field(1, ge=1, le=5)
    """How often the screen may be answered."""
    ending: Name | None = None
    """The ending that failing leads to. Without one the person carries on, and `failed.<screen>` counts it."""


class Exit(Part):
    when: Formula
    """Tested once the screen is answered."""
    ending: Name
    """The ending that it leads to."""


class Screen(Part):
    """One page."""

    screen: Name
    """The screen's name. Participants never see it."""
    when: Formula | None = None
    """Show it only if this holds."""
    caption: Text = ""
    """A small line above the heading."""
    title: Text = ""
    """The heading. Without one, a single question's label is the heading."""
    text: Text = ""
    """Markdown above the questions."""
    questions: list[AnyQuestion] = Field([], max_length=MAX_QUESTIONS)
    """What is asked."""
    button: Text = Field("Continue", min_length=1)
    """The button's words."""
    check: Check | None = None
    """Makes the screen a check."""
    end_if: list[Exit] = Field([], max_length=20)
    """Ways to leave the study early."""
    promises: Name | None = None
    """The incentive whose promise is shown below the text, and recorded."""
    reveals: Name | None = None
    """The incentive whose role this screen tells the person. The time is recorded."""
    stimulus: Text = ""
    """Markdown that is shown alone for `stimulus_seconds`, before the rest of the screen."""
    stimulus_seconds: Seconds | None = None
    """How long the stimulus is shown, counted from when it has loaded."""
    min_seconds: Seconds | None = None
    """The least time before people can continue. It starts after any stimulus."""
    deadline_seconds: Seconds | None = None
    """The time after which the screen moves on, and `SCREEN_timed_out` is `yes`. It starts after any stimulus."""
    record_time: bool = False
    """Whether `SCREEN_ms` is stored beside the answers even though the screen has no time limit."""
    untitled: bool = False
    """Confirms that the screen shows no heading. Screen readers then announce the study's title."""
    qid: PlainText = ""
    """The IDs of its texts and its timer in the Qualtrics survey that it came from."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.title or self.untitled) and [bool(each.parts) for each in self.questions] != [True]:
            raise CodedError("title_needed", "a screen needs a `title` unless it has exactly one question")
        if bool(self.check) != any(part.correct is not None for part in self.parts):
            raise CodedError(
                "check_incomplete", "a `check` on the screen and a `correct` answer on a question need each other"
            )
        if bool(self.stimulus) != bool(self.stimulus_seconds):
            raise ValueError("a stimulus and the seconds for which it is shown need each other")
        if self.deadline_seconds and (self.min_seconds or 0) > self.deadline_seconds:
            raise ValueError("the least time can't be longer than the deadline")
        return self

    @property
    def name(self) -> str:
        return self.screen

    @cached_property
    def parts(self) -> list[Question]:
        return [*(part for question in self.questions for part in question.all_parts), *self.reported]

    @property
    def reported(self) -> list[Question]:
        """What is stored beside the answers without being asked."""
        return [*(self.timing.times if self.timing else ()), *self.media_failures]

    @cached_property
    def media_failures(self) -> list[Question]:
        """Empty until the protocol calls `note_media`."""
        return []

    def note_media(self) -> None:
        self.__dict__["media_failures"] = failure_counts(self.name)  # Where `cached_property` looks first.
        self.__dict__.pop("parts", None)

    @cached_property
    def timing(self) -> Timing | None:
        limits = [each or 0 for each in (self.stimulus_seconds, self.min_seconds, self.deadline_seconds)]
        return Timing(self.name, *limits) if any(limits) or self.record_time else None

    @cached_property
    def question_conditions(self) -> list[str]:
        each = (when for part in self.parts for when in (part.when, *part.option_conditions.values()))
        return list(dict.fromkeys(filter(None, (*each, *(question.when for question in self.questions)))))

    @cached_property
    def follow_ups(self) -> set[str]:
        """The questions whose `when` uses an answer on this screen."""
        here = {part.name for part in self.parts}
        used = ((each.name, parse_expression(each.when).references) for each in self.questions if each.when)
        return {name for name, references in used if any(reference.name in here for reference in references)}

    @cached_property
    def may_be_empty(self) -> bool:
        """Whether it would have nothing to say to someone for whom none of its questions applies."""
        has_words = (self.title or self.untitled) and (self.text or self.promises or self.reveals)
        may_go = (p.when or not p.offered(lambda when: False) for each in self.questions for p in each.parts or [each])
        return bool(self.questions) and not has_words and all(may_go)

    @cached_property
    def assets(self) -> list[str]:
        own = [name for question in self.questions for name in question.assets]
        own += ["timing"] if self.timing else []
        return list(dict.fromkeys([*own, "questions"] if self.follow_ups else own))

    @property
    def texts(self) -> list[str]:
        own = [self.caption, self.title, self.text, self.button, self.stimulus]
        return [*own, *(text for question in self.questions for text in question.texts)]


class Block(Part):
    when: Formula | None = None
    """Show its screens only if this holds."""
    shuffle: bool = False
    """Whether each person gets a random order."""
    reverse_if: Formula | None = None
    """Run backwards if this holds: with a factor, it counterbalances."""
    flow: list["Node"] = Field(min_length=1, max_length=2000)
    """What it contains."""


class Group(Block):
    """Screens that share a condition or an order. Inside a loop, a person's order is the same for every item."""

    group: Name
    """The group's name."""
    sample: int | None = Field(None, ge=1)
    """Give each person only this many of its parts, drawn at random."""
    qid: PlainText = ""
    """Its ID in the flow of the Qualtrics survey that it came from."""

    @property
    def is_reordered(self) -> bool:
        """Whether each person has an order of their own. `NAME.position` is then the place of the part NAME in it."""
        return bool(self.shuffle or self.reverse_if or self.sample)

    @property
    def name(self) -> str:
        return self.group


class Loop(Block):
    """Repeats its screens for each row of a table of materials."""

    loop: Name
    """The name of the current row, and of the column that identifies it: `event` gives `{{ event.base_rate }}`."""
    over: Name
    """The table of materials."""
    where: Formula | None = None
    """Keep only the rows for which this holds."""
    sample: int | None = Field(None, ge=1)
    """Give each person only this many rows, drawn at random."""
    same_items_as: Name | None = None
    """Makes this a later pass over the rows that the person met in that loop, in the same order unless it shuffles.
    Texts go on calling the row by that loop's name, and can use the answers given there."""
    own_sample: bool = False
    """Confirms that this loop is meant to take other rows than an earlier loop over the same table."""

    @property
    def name(self) -> str:
        return self.loop


def _kind(node: Any) -> str | None:
    keys = node if isinstance(node, dict) else getattr(type(node), "model_fields", ())
    return next((f"<{kind}>" for kind in ("screen", "group", "loop") if kind in keys), None)


Node = Annotated[
    Annotated[Screen, Tag("<screen>")] | Annotated[Group, Tag("<group>")] | Annotated[Loop, Tag("<loop>")],
    Discriminator(
        _kind,
        custom_error_type="node",
        custom_error_message="each entry of a flow needs a `screen`, `group` or `loop` key that names it",
    ),
]
Group.model_rebuild()
Loop.model_rebuild()


@dataclass(frozen=True)
class Placement:
    """A node with what surrounds it: its loop, and every condition that must hold for it to be shown.

    In a later pass, `loop` is still the loop that drew the items. `in_pass` is the one that the node is written in.
    """

    node: Screen | Group | Loop
    path: Path
    loop: Loop | None = None
    conditions: tuple[str, ...] = ()
    in_pass: Loop | None = None


def placements(flow: list[Node]) -> Iterator[Placement]:
    """Every node, in the order written."""
    loops: dict[str | None, Loop] = {}

    def place(nodes: list[Node], path: Path, outer: tuple[str, ...], in_pass: Loop | None) -> Iterator[Placement]:
        loop = loops.get(in_pass.same_items_as, in_pass) if in_pass else None
        for index, node in enumerate(nodes):
            conditions = (*outer, node.when) if node.when else outer
            yield (here := Placement(node, (*path, "flow", index), loop, conditions, in_pass))
            if isinstance(node, Loop):
                loops[node.name] = node
            if not isinstance(node, Screen):
                yield from place(node.flow, here.path, conditions, node if isinstance(node, Loop) else in_pass)

    return place(flow, (), (), None)

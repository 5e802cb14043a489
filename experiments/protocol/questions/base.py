"""What every question type has in common."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import Field

from experiments.languages import _, current, phrase
from experiments.protocol.base import Formula, Name, Part, PlainText, Text
from experiments.protocol.errors import CodedError
from experiments.protocol.expressions import Namespace, as_shown
from experiments.text.typography import folded, plain

Value = int | float | str | list[str] | None
Values = dict[str, Value]
LIST_SEPARATOR = "|"
DECLINED = "|declined"
"""What a form sends for “Prefer not to say”. No option's value can hold the first character."""


class AnswerError(CodedError):
    """The message tells the participant the remedy; the code lets researchers count the kinds."""


@dataclass(frozen=True)
class Description:
    """What the codebook says of a question's values."""

    kind: Literal["number", "category", "categories", "text"]
    allowed: str = ""
    value_labels: dict[Any, str] = field(default_factory=dict)


class Question(Part):
    type: str
    name: Name
    """The answer's name in piping, conditions and exports."""
    label: Text = Field(min_length=1)
    """The question as it is asked."""
    hint: Text = ""
    """One short sentence of help."""
    optional: bool = False
    """Whether it may be left blank."""
    measure: Name | None = None
    """The measure that the answer supplies to the analysis, such as `risk_before`."""
    correct: Text | None = None
    """The right answer, on a screen with a `check`. It may be piped. If several options must be ticked, list them
    all, as in `Cat, Dog`."""
    when: Formula | None = None
    """Ask it only if this holds. It may use the answers above it on the same screen."""
    qid: PlainText = ""
    """Its ID in the Qualtrics survey that it came from. The codebook gives it, and imports go by it."""

    unused_keys: ClassVar[tuple[str, ...]] = ()
    """Those of the keys above that mean nothing for the type, which the editor leaves out."""
    type_label: ClassVar[str]
    """What the editor calls the type."""
    printed_as: ClassVar[str] = "A typed answer,"
    """What the printable study says beside an empty box, before the answers allowed."""
    if_blank: ClassVar[str] = phrase("Enter an answer")
    is_typed: ClassVar[bool] = False
    """Whether people type the answer, as opposed to picking it."""
    is_free_text: ClassVar[bool] = False
    """Whether the answer is in the person's own words."""
    takes_several: ClassVar[bool] = False
    """Whether the answer is a list of options."""
    is_interdependent: ClassVar[bool] = False
    """Whether the rows' answers must fit each other, as ranks must."""
    options_take_media: ClassVar[bool] = True
    """Whether an option can be a picture, sound or video."""
    is_derived: ClassVar[bool] = False
    """Whether it is a fact about another answer, with no field of its own."""

    @property
    def parts(self) -> list["Question"]:
        """The questions that each give one stored answer."""
        return [self]

    @property
    def declined(self) -> "Question | None":
        """The stored answer that says whether this one was declined, where that is offered."""
        return None

    @property
    def declining_words(self) -> str:
        return ""

    @property
    def text_boxes(self) -> dict[str, "Question"]:
        """The typed answer that goes with an “other” option, by the option's value."""
        return {}

    @cached_property
    def all_parts(self) -> list["Question"]:
        """The parts, each followed by what is stored beside it."""
        return [each for part in self.parts for each in (part, *part.text_boxes.values(), part.declined) if each]

    @property
    def field(self) -> str:
        """The name of the form's field that answers it."""
        return self.name

    @property
    def may_be_missing(self) -> bool:
        """Whether someone who is asked can go on without giving a value."""
        return self.optional or bool(self.declined)

    @property
    def inner_conditions(self) -> list[str]:
        """Those of its rows and options."""
        return list(self.option_conditions.values())

    @cached_property
    def option_conditions(self) -> dict[str, str]:
        """By the value of each option that only some people are offered."""
        return {}

    def offered(self, holds: Callable[[str], bool]) -> "Question | None":
        """The question with only the options whose conditions hold. None if that leaves nothing to choose."""
        return self

    @property
    def assets(self) -> list[str]:
        """The stylesheets and scripts in `static/participant/` that only pages with this question load."""
        return []

    def draw_order(self, rng: Random) -> list[str]:
        return rng.sample(self.shuffled, len(self.shuffled))

    @property
    def shuffled(self) -> list[str]:
        """Whatever is shown in a random order per person."""
        return []

    @property
    def listed_answers(self) -> list[Any] | None:
        """Every answer that can be given, where people pick one."""
        return None

    @property
    def option_labels(self) -> dict[str, str]:
        """The words of each option by its value, where there are options."""
        return {}

    @property
    def point_labels(self) -> dict[int, str]:
        """The words that points have, where there is a scale."""
        return {}

    @property
    def meanings(self) -> dict[str, str]:
        """The words, if any, for each option or point that can be picked."""
        return self.option_labels

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The lowest and highest answer, where the answer is a number."""
        return None

    @property
    def spacing(self) -> float | None:
        """The distance between the numbers that people can stop at, where they slide to an answer."""
        return None

    @property
    def is_typed_number(self) -> bool:
        return self.is_typed and self.bounds is not None

    @property
    def typed_unit(self) -> str:
        """What people may type beside a number, such as %."""
        return ""

    @property
    def expected(self) -> str:
        """What a message says that a typed number should have been."""
        return f"a number {self.describe().allowed}"

    @property
    def longest_answer(self) -> int:
        """The most characters that piping the answer, or its label, can add to a page."""
        return 20

    @property
    def texts(self) -> list[str]:
        return [self.label, self.hint, self.correct or ""]

    def parse(self, sent: list[str]) -> Value:
        """The value of a form's field. Raises AnswerError."""
        return self.convert(sent) if any(map(plain, sent)) else self.blank()

    def blank(self) -> Value:
        if self.optional:
            return None
        raise AnswerError("blank", _(self.if_blank))

    def settled(self, values: Values) -> Values:
        """The rows' answers once they are seen together. Raises AnswerError if they don't fit each other."""
        return values

    def fitted(self, values: Values, kept: Container[str], rng: Random) -> Values:
        """Answers that were simulated one by one, made to fit each other. Those in `kept` stand if they can."""
        return values

    def convert(self, sent: list[str]) -> Value:
        raise NotImplementedError

    def read(self, text: str) -> Value:
        """The value of a spreadsheet cell or a `correct` answer, where labels count too. Raises AnswerError."""
        return self.convert([text])

    def is_right(self, given: Value, correct: Value) -> bool:
        return given == correct

    def label_of(self, value: Value, scope: Namespace | None = None) -> str:
        """The words for an answer. With a scope, any pipes in them are filled in."""
        return current().text(self.describe().value_labels.get(value, "")) or as_shown(value)

    def describe(self) -> Description:
        raise NotImplementedError

    def simulate(self, rng: Random) -> Value:
        raise NotImplementedError

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Any]:
        """Answers on every side of conditions that hold these literals, for the pre-launch check to try.

        `finely` asks for more, since the conditions calculate with the answer. Any that `parse` refuses are dropped.
        """
        return self.listed_answers or [self.simulate(Random(seed)) for seed in range(20)]


def suffixed(name: str, suffix: str) -> str:
    """The name of something that is stored beside an answer, within the 40 characters of any name."""
    return f"{name[: 39 - len(suffix)]}_{suffix}"


def is_among(text: str, *candidates: str) -> bool:
    wanted = folded(text)
    return bool(wanted) and any(wanted == folded(candidate) for candidate in candidates)

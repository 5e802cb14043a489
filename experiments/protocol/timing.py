"""Timed screens: their limits, and the times that are stored beside their answers."""

from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Annotated, Any, ClassVar

from pydantic import Field

from .questions import AnswerError, Description, Question, Value, Values
from .questions.base import is_among, suffixed
from .screen_forms import Form, FormReading, whole_number

Seconds = Annotated[float, Field(ge=0.05, le=3600)]

# The form's fields. The browser fills in the first three, and the server has the last word on them.
MS, STIMULUS_MS, TIMED_OUT, RELOADS = "_ms", "_stimulus_ms", "_timed_out", "_reloads"
LATE = "late"
"""In place of `yes` in TIMED_OUT, for a form that came so late that none of it counts."""
TOO_EARLY = "too_early"
"""The code for a form that came before the least time."""


class Count(Question):
    """A number that the browser or the server reports about a screen."""

    sent_as: str

    is_derived: ClassVar[bool] = True

    @property
    def field(self) -> str:
        return self.sent_as

    @property
    def bounds(self) -> tuple[float, float] | None:
        return 0, 10**9

    def convert(self, sent: list[str]) -> Value:
        if (count := whole_number(sent[0])) is None:
            raise AnswerError("not_a_number", "Use a whole number")
        return count

    def describe(self) -> Description:
        return Description("number", "a whole number")

    def simulate(self, rng: Random) -> Value:
        return rng.randint(600, 6000)

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Any]:
        return [0, *(round(number) + step for number in numbers for step in (-1, 0, 1))]


class TimedOut(Question):
    is_derived: ClassVar[bool] = True

    @property
    def field(self) -> str:
        return TIMED_OUT

    @property
    def listed_answers(self) -> list[Any] | None:
        return ["no", "yes"]

    def convert(self, sent: list[str]) -> Value:
        if not is_among(sent[0], "yes", "no", LATE):
            raise AnswerError("not_an_option", "Use yes or no")
        return "no" if is_among(sent[0], "no") else "yes"

    def blank(self) -> Value:
        return "no"

    def describe(self) -> Description:
        return Description("category", value_labels={"no": "In time", "yes": "Timed out"})

    def simulate(self, rng: Random) -> Value:
        return "no"


def read_reported(parts: list[Question], form: Form, reading: FormReading) -> None:
    """Adds what the browser or the server says about a screen."""
    for part in parts:
        try:
            value = part.parse(form.get(part.field, []))
        except AnswerError:  # Nothing that the person typed, so nothing that they could put right.
            value = part.blank()
        if value is not None:
            reading.answers[part.name] = (value, "")


@dataclass(frozen=True)
class Timing:
    """Of one screen, in seconds. A limit that it doesn't have is 0."""

    screen: str
    stimulus: float
    least: float
    deadline: float

    @property
    def needs_scripts(self) -> bool:
        return bool(self.stimulus or self.deadline)

    @cached_property
    def times(self) -> list[Question]:
        """What is stored beside the screen's answers."""
        counts = {MS: "Milliseconds taken to answer", RELOADS: "How often the person reloaded the screen"}
        if self.stimulus:
            counts[STIMULUS_MS] = "Milliseconds for which the stimulus was shown"
        times: list[Question] = [
            Count.model_construct(**self._about(*each), sent_as=each[0]) for each in counts.items()
        ]
        if self.deadline:
            times.append(TimedOut.model_construct(**self._about(TIMED_OUT, "Whether the time ran out")))
        return times

    def _about(self, field: str, label: str) -> dict[str, Any]:
        name, is_count = suffixed(self.screen, field[1:]), field != TIMED_OUT
        return {"type": "time", "name": name, "label": f"{label} [{self.screen}]", "optional": is_count}

    @property
    def in_words(self) -> str:
        sentences = {
            "The stimulus is shown alone for {:g} s, and then the rest appears.": self.stimulus,
            "People can continue after {:g} s.": self.least,
            "After {:g} s the screen moves on by itself.": self.deadline,
        }
        words = " ".join(sentence.format(seconds) for sentence, seconds in sentences.items() if seconds)
        return words or "The time that people take is recorded."

    def read(self, questions: list[Question], form: Form, reading: FormReading) -> None:
        """Adds the times. Once the time has run out nothing is refused, and only answers that were picked count."""
        if self.deadline and (ran_out := form.get(TIMED_OUT, [""])[0]) in ("yes", LATE):
            for question in questions:
                is_whole = ran_out != LATE and question.name not in reading.errors
                for part in (part for part in question.all_parts if part.name in reading.applying):
                    if part.is_derived and not is_whole:
                        reading.answers[part.name] = (part.parse([]), "")
                    # Typing may have been cut short, so a 4 that was to be 45 is kept only as the text that was sent.
                    elif part.is_typed or part.name in reading.errors or not is_whole:
                        reading.answers[part.name] = (None, "|".join(form.get(part.name, [])).replace("\0", ""))
            reading.errors.clear()
        read_reported(self.times, form, reading)

    def simulate(self, decided: Values, rng: Random) -> dict[str, list[str]]:
        """What a browser would send, for someone who answers in time unless `decided` says otherwise."""
        least, most = self.least, self.deadline or 3600
        usual = {
            MS: round(1000 * min(least + rng.uniform(0.6, 6), rng.uniform((least + most) / 2, most))),
            STIMULUS_MS: round(1000 * self.stimulus),
            TIMED_OUT: "no",
            RELOADS: 0,
        }
        form = {part.field: decided.get(part.name, usual[part.field]) for part in self.times}
        return {field: ["" if value is None else str(value)] for field, value in form.items()}

import itertools
import re
from functools import cached_property
from random import Random
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator, model_validator

from experiments.protocol.base import Part, PlainText, Text
from experiments.protocol.expressions import Namespace, as_text
from experiments.protocol.text import parse_text
from experiments.text.numbers import as_number

from .base import LIST_SEPARATOR, AnswerError, Description, Question, Value, is_among


class Option(Part):
    value: PlainText = Field(min_length=1, max_length=500)
    """What is stored. Participants can find it in the page's markup."""
    label: Text = Field(min_length=1)
    """What is shown."""

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, data: Any) -> Any:
        return data if isinstance(data, dict | cls) else {"value": data, "label": data}


class Choice(Question):
    """One of several options."""

    type: Literal["choice"]
    options: list[Option] = Field(min_length=1, max_length=300)
    """Each is a text, or a `value` and a `label`."""
    shuffle: bool = False
    """Whether each person gets the options in a random order."""

    type_label: ClassVar[str] = "Single choice"
    if_blank: ClassVar[str] = "Select one of the options"
    if_unknown: ClassVar[str] = "Use one of: "

    @field_validator("options")
    @classmethod
    def _distinct(cls, options: list[Option]) -> list[Option]:
        if len({option.value for option in options}) < len(options):
            raise ValueError("two options have the same value")
        if any(mark in option.value for option in options for mark in (LIST_SEPARATOR, "\n", "\r")):
            raise ValueError(f"an option's value can't hold {LIST_SEPARATOR} or a line break")
        return options

    @cached_property
    def labels(self) -> dict[str, str]:
        return {option.value: option.label for option in self.options}

    @property
    def shuffled(self) -> list[str]:
        return list(self.labels) if self.shuffle else []

    @property
    def listed_answers(self) -> list[Any] | None:
        return list(self.labels)

    @property
    def option_labels(self) -> dict[str, str]:
        return self.labels

    @property
    def texts(self) -> list[str]:
        return [*super().texts, *self.labels.values()]

    def convert(self, sent: list[str]) -> Value:
        if sent[0] not in self.labels:
            raise AnswerError("not_an_option", self.if_blank)
        return sent[0]

    def read(self, text: str) -> Value:
        return self._option(text)

    def _option(self, text: str) -> str:
        if text in self.labels:
            return text
        for value, label in self.labels.items():
            if is_among(text, value, label):
                return value
        same = [value for value in self.labels if as_number(value) == as_number(text) is not None]
        if len(same) == 1:
            return same[0]
        raise AnswerError("not_an_option", self.if_unknown + ", ".join(self.labels))

    def label_of(self, value: Value, scope: Namespace | None = None) -> str:
        label = self.labels.get(as_text(value))
        return parse_text(label).plain(scope) if label and scope else label or as_text(value)

    def describe(self) -> Description:
        return Description("category", value_labels=self.labels)

    def simulate(self, rng: Random) -> Value:
        return rng.choice(self.options).value


class MultipleChoice(Choice):
    """Any number of several options."""

    type: Literal["multiple_choice"]  # type: ignore[assignment]

    type_label: ClassVar[str] = "Multiple choice"
    if_blank: ClassVar[str] = "Select at least one option"
    if_unknown: ClassVar[str] = f"Use one or more of these, with {LIST_SEPARATOR} between them: "
    takes_several: ClassVar[bool] = True

    @field_validator("correct", mode="before")
    @classmethod
    def _from_list(cls, correct: Any) -> Any:
        return LIST_SEPARATOR.join(map(as_text, correct)) if isinstance(correct, list) else correct

    @property
    def listed_answers(self) -> list[Any] | None:
        return None

    def convert(self, sent: list[str]) -> Value:
        if not set(sent) <= self.labels.keys():
            raise AnswerError("not_an_option", self.if_blank)
        return [value for value in self.labels if value in sent]

    def read(self, text: str) -> Value:
        # A comma or semicolon separates options too, unless one of them holds it.
        wording = "".join([*self.labels, *self.labels.values()])
        separators = LIST_SEPARATOR + "".join(mark for mark in ",;\n" if mark not in wording)
        return self.convert([self._option(each) for each in re.split(f"[{separators}]", text)])

    def label_of(self, value: Value, scope: Namespace | None = None) -> str:
        return ", ".join(Choice.label_of(self, each, scope) for each in value) if isinstance(value, list) else ""

    def describe(self) -> Description:
        return Description("categories", f"one or more, joined by {LIST_SEPARATOR}", self.labels)

    def simulate(self, rng: Random) -> Value:
        return self.convert(rng.sample(list(self.labels), rng.randint(1, len(self.options))))

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Any]:
        named = [each for each in self.labels if each in texts or as_number(each) in numbers][:8]
        subsets = [list(each) for size in range(len(named) + 1) for each in itertools.combinations(named, size)]
        others = [each for each in self.labels if each not in named]
        sizes = {0, 1, len(others), *(int(n) + more for n in numbers for more in range(-len(named) - 1, 2))}
        return [subset + others[:size] for subset in subsets for size in sorted(sizes) if size >= 0]

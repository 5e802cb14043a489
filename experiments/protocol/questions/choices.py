import itertools
import json
import re
from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from experiments.languages import _, current, ngettext, phrase
from experiments.protocol.base import Formula, Part, PlainText, Text
from experiments.protocol.expressions import Namespace, as_text
from experiments.protocol.text import PIPE, translated
from experiments.text.numbers import as_number

from .base import LIST_SEPARATOR, AnswerError, Description, Question, Value, is_among, suffixed
from .declining import Declinable
from .free_text import FreeText

LONGEST_OTHER = 500


class Option(Part):
    value: PlainText = Field(min_length=1, max_length=500)
    """What is stored. Participants can find it in the page's markup."""
    label: Text = Field(min_length=1)
    """What is shown."""
    other: bool = False
    """Whether choosing it opens a text box. The words are stored as `NAME_other`, a second box's as `NAME_other_2`."""
    exclusive: bool = False
    """Whether it can't be ticked together with any other option, as “None of these” can't."""
    keep_place: bool = False
    """Whether it stays where it is when the options are shuffled. `other` and `exclusive` options always do."""
    when: Formula | None = None
    """Offer this option only if this holds. It can't use answers on the same screen."""

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, data: Any) -> Any:
        return data if isinstance(data, dict | cls) else {"value": data, "label": data}


class Choice(Declinable):
    """One of several options."""

    type: Literal["choice"]
    options: list[Option] = Field(min_length=1, max_length=1000)
    """Each is a text, or a `value` and a `label`."""
    shuffle: bool = False
    """Whether each person gets the options in a random order."""
    other_optional: bool = False
    """Whether the text box of an `other` option may be left empty."""

    type_label: ClassVar[str] = "Single choice"
    if_blank: ClassVar[str] = phrase("Select one of the options")
    if_unknown: ClassVar[str] = "Use one of: "

    @field_validator("options")
    @classmethod
    def distinct(cls, options: list[Option]) -> list[Option]:
        if len({option.value for option in options}) < len(options):
            raise ValueError("two options have the same value")
        if any(mark in option.value for option in options for mark in (LIST_SEPARATOR, "\n", "\r")):
            raise ValueError(f"an option's value can't hold {LIST_SEPARATOR} or a line break")
        return options

    @model_validator(mode="after")
    def _can_exclude(self) -> Self:
        if not self.takes_several and any(option.exclusive for option in self.options):
            raise ValueError("`exclusive` is for a multiple choice; use `keep_place` to keep an option where it is")
        return self

    @cached_property
    def exclusive_values(self) -> list[str]:
        return [option.value for option in self.options if option.exclusive]

    @cached_property
    def option_conditions(self) -> dict[str, str]:
        return {option.value: option.when for option in self.options if option.when}

    def offered(self, holds: Callable[[str], bool]) -> Question | None:
        if not self.option_conditions:
            return self
        options = [option for option in self.options if not option.when or holds(option.when)]
        return self.model_construct(**self._keys_with(options)) if options else None

    def _keys_with(self, options: list[Option]) -> dict[str, Any]:
        return {key: getattr(self, key) for key in type(self).model_fields} | {"options": options}

    @cached_property
    def text_boxes(self) -> dict[str, Question]:
        others = enumerate((option for option in self.options if option.other), start=1)
        return {option.value: self._text_box(option, number) for number, option in others}

    def _text_box(self, option: Option, number: int) -> Question:
        value = json.dumps(option.value, ensure_ascii=False)
        return FreeText(
            type="text",
            name=suffixed(self.name, "other" if number == 1 else f"other_{number}"),
            label=f"{self.label} [{option.label}]",
            when=f"{value} in {self.name}" if self.takes_several else f"{self.name} == {value}",
            optional=self.other_optional,
            max_length=LONGEST_OTHER,
            qid=self.qid,
        )

    @property
    def assets(self) -> list[str]:
        return [*super().assets, "questions"] if self.text_boxes or self.exclusive_values else super().assets

    def draw_order(self, rng: Random) -> list[str]:
        free = [each.value for each in self.options if not (each.other or each.exclusive or each.keep_place)]
        drawn = dict(zip(free, rng.sample(free, len(free)), strict=True))
        return [drawn.get(value, value) for value in self.labels]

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
            raise AnswerError("not_an_option", _(self.if_blank))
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
        return translated(label).plain(scope) if label and scope else label or as_text(value)

    def describe(self) -> Description:
        return Description("category", value_labels=self.labels)

    def simulate(self, rng: Random) -> Value:
        return rng.choice(self.options).value


class Dropdown(Choice):
    """One option from a long list, which opens when it is tapped."""

    type: Literal["dropdown"]  # type: ignore[assignment]

    type_label: ClassVar[str] = "Drop-down list"
    options_take_media: ClassVar[bool] = False

    @model_validator(mode="after")
    def _has_one_box(self) -> Self:
        if sum(option.other for option in self.options) > 1:
            raise ValueError("only one option of a drop-down list can have `other`")
        return self

    @property
    def assets(self) -> list[str]:
        return ["questions"]


class MultipleChoice(Choice):
    """Any number of several options."""

    type: Literal["multiple_choice"]  # type: ignore[assignment]
    min_ticks: int = Field(1, ge=1, le=300)
    """The fewest options accepted. An `exclusive` option is enough by itself."""
    max_ticks: int | None = Field(None, ge=1, le=300)
    """The most options accepted."""

    type_label: ClassVar[str] = "Multiple choice"
    if_blank: ClassVar[str] = phrase("Select at least one option")
    if_unknown: ClassVar[str] = f"Use one or more of these, with {LIST_SEPARATOR} between them: "
    takes_several: ClassVar[bool] = True

    @model_validator(mode="after")
    def _has_enough(self) -> Self:
        if self.min_ticks > min(self.most_ticks, max(1, len(self.options) - len(self.exclusive_values))):
            raise ValueError("`min_ticks` can't be above `max_ticks`, or above the number of options that go together")
        return self

    def _keys_with(self, options: list[Option]) -> dict[str, Any]:
        free = sum(not option.exclusive for option in options)
        return super()._keys_with(options) | {"min_ticks": min(self.min_ticks, max(1, free))}

    @property
    def most_ticks(self) -> int:
        return self.max_ticks or len(self.options)

    @property
    def instruction(self) -> str:
        if self.min_ticks == self.max_ticks:
            return ngettext("Select one option.", "Select {count} options.", self.min_ticks)
        if self.min_ticks == 1:
            return (
                _("Select up to {max} options.", max=self.max_ticks) if self.max_ticks else _("Select all that apply.")
            )
        if self.max_ticks:
            return _("Select from {min} to {max} options.", min=self.min_ticks, max=self.max_ticks)
        return _("Select at least {min} options.", min=self.min_ticks)

    @field_validator("correct", mode="before")
    @classmethod
    def _from_list(cls, correct: Any) -> Any:
        return LIST_SEPARATOR.join(map(as_text, correct)) if isinstance(correct, list) else correct

    @property
    def listed_answers(self) -> list[Any] | None:
        return None

    def convert(self, sent: list[str]) -> Value:
        if not set(sent) <= self.labels.keys():
            raise AnswerError("not_an_option", _(self.if_blank))
        ticked = [value for value in self.labels if value in sent]
        if alone := [value for value in ticked if value in self.exclusive_values]:
            if len(ticked) > 1:
                words = PIPE.sub("…", current().text(self.labels[alone[0]])).replace("*", "")
                raise AnswerError("not_alone", _("Select “{option}” or other options, but not both", option=words))
        elif not self.min_ticks <= len(ticked) <= self.most_ticks:
            raise AnswerError("wrong_count", self.instruction)
        return ticked

    def read(self, text: str) -> Value:
        # A comma or semicolon separates options too, unless one of them holds it.
        wording = "".join([*self.labels, *self.labels.values()])
        separators = LIST_SEPARATOR + "".join(mark for mark in ",;\n" if mark not in wording)
        return self.convert([self._option(each) for each in re.split(f"[{separators}]", text)])

    def label_of(self, value: Value, scope: Namespace | None = None) -> str:
        return ", ".join(Choice.label_of(self, each, scope) for each in value) if isinstance(value, list) else ""

    def describe(self) -> Description:
        is_limited = self.min_ticks > 1 or self.max_ticks
        count = f"from {self.min_ticks} to {self.most_ticks}" if is_limited else "one or more"
        return Description("categories", f"{count}, joined by {LIST_SEPARATOR}", self.labels)

    def simulate(self, rng: Random) -> Value:
        if self.exclusive_values and (first := rng.choice(self.options)).exclusive:
            return [first.value]
        free = [value for value in self.labels if value not in self.exclusive_values]
        return self.convert(rng.sample(free, rng.randint(self.min_ticks, min(self.most_ticks, len(free)))))

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Any]:
        named = [each for each in self.labels if each in texts or as_number(each) in numbers][:8]
        subsets = [list(each) for size in range(len(named) + 1) for each in itertools.combinations(named, size)]
        others = [each for each in self.labels if each not in named and each not in self.exclusive_values]
        sizes = {
            0,
            1,
            len(others),
            *(int(n) + more for n in numbers for more in range(-len(named) - 1, 2)),
        }
        sizes.update(self.min_ticks - size for size in range(len(named) + 1))
        mixed = [subset + others[:size] for subset in subsets for size in sorted(sizes) if size >= 0]
        return [*([each] for each in self.exclusive_values), *mixed]

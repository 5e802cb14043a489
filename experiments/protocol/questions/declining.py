"""“Prefer not to say”. The answer itself is then missing, so that no score or analysis can take it for a number."""

from collections.abc import Container
from functools import cached_property
from random import Random
from typing import Any, ClassVar, Self

from pydantic import model_validator

from experiments.languages import ENGLISH, _, current, speaking
from experiments.protocol.base import PlainText
from experiments.text.typography import plain

from .base import DECLINED, AnswerError, Description, Question, Value, Values, is_among, suffixed

SIMULATED_SHARE = 0.05


class Declined(Question):
    """Tells a declined answer from a blank one. It reads the field of the question that it belongs to."""

    owner: str

    is_derived: ClassVar[bool] = True

    @property
    def field(self) -> str:
        return self.owner

    @property
    def listed_answers(self) -> list[Any] | None:
        return ["no", "yes"]

    def parse(self, sent: list[str]) -> Value:
        return "yes" if DECLINED in sent else "no"

    def convert(self, sent: list[str]) -> Value:
        if not is_among(sent[0], "yes", "no"):
            raise AnswerError("not_an_option", "Use yes or no")
        return sent[0].strip().lower()

    def describe(self) -> Description:
        return Description("category", value_labels={"no": "Not declined", "yes": "Declined"})

    def simulate(self, rng: Random) -> Value:
        return "yes" if rng.random() < SIMULATED_SHARE else "no"

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Any]:
        return [[], [DECLINED]]


class Declinable(Question):
    prefer_not_to_say: bool = False
    """Whether people may decline. The answer is then missing, and `NAME_declined` is `yes`."""
    prefer_not_label: PlainText = ""
    """Other words for “Prefer not to say”, such as “Don't know”."""

    @model_validator(mode="after")
    def _is_offered(self) -> Self:
        if self.prefer_not_label and not self.prefer_not_to_say:
            raise ValueError("`prefer_not_label` is shown only with `prefer_not_to_say: true`")
        return self

    @property
    def declining_words(self) -> str:
        return (current().text(self.prefer_not_label) or _("Prefer not to say")) if self.prefer_not_to_say else ""

    @property
    def assets(self) -> list[str]:
        return [*super().assets, "questions"] if self.prefer_not_to_say else super().assets

    @cached_property
    def declined(self) -> Question | None:
        if not self.prefer_not_to_say:
            return None
        with speaking(ENGLISH):  # The label is kept, and goes into the codebook.
            name, label = suffixed(self.name, "declined"), f"{self.label} [{self.declining_words}]"
        return Declined.model_construct(type="declined", name=name, label=label, when=self.when, owner=self.name)

    def parse(self, sent: list[str]) -> Value:
        if not (self.prefer_not_to_say and DECLINED in sent):
            return super().parse(sent)
        if any(plain(each) for each in sent if each != DECLINED):
            raise AnswerError(
                "declined_too", _("Give an answer or select “{option}”, but not both", option=self.declining_words)
            )
        return None

    def fitted(self, values: Values, kept: Container[str], rng: Random) -> Values:
        for part in self.parts:
            if not (declined := part.declined):
                continue
            if values[part.name] is None and not part.optional:
                values[declined.name] = "yes"
            elif part.name in kept and values[part.name] is not None:
                values[declined.name] = "no"
            elif values[declined.name] == "yes":
                values[part.name] = None
        return values

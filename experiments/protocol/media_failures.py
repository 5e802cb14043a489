"""What is stored beside the answers of a screen with media: whether its files loaded. The browser reports it."""

from random import Random

from .questions import Question, Value
from .questions.base import suffixed
from .timing import Count

LABELS = {
    "_media_failures": "How often a picture, sound or video failed to load",
    "_media_missing": "Pictures, sounds and videos that had still not loaded when the person went on",
}


class Failures(Count):
    def simulate(self, rng: Random) -> Value:
        return 0

    def guesses(self, numbers: list[float], texts: list[str], finely: bool) -> list[Value]:
        return [1, *super().guesses(numbers, texts, finely)]


def failure_counts(screen: str) -> list[Question]:
    return [
        Failures.model_construct(
            type="time", name=suffixed(screen, field[1:]), label=f"{label} [{screen}]", optional=True, sent_as=field
        )
        for field, label in LABELS.items()
    ]

"""From a normally distributed tendency to the answers that a question, or the items of a score, allow."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from experiments.errors import CredenceError
from experiments.protocol.questions import AnswerError, Number, Question
from experiments.protocol.respondents import ADULT
from experiments.protocol.schema import Protocol
from experiments.protocol.timing import MS

# The items of a score then correlate about .55.
ITEM_NOISE = 0.8
USUAL_AGE = (38, 11)
USUAL_SECONDS = 10
"""The range of response times, where a screen has no earlier deadline."""
QUANTILES, ATTEMPTS = 2000, 200


@dataclass(frozen=True)
class AnswerScale:
    """`centre` and `spread` are the tendency's mean and SD, as shares of each question's range."""

    questions: tuple[Question, ...]
    reverse: frozenset[str] = frozenset()
    divisor: int = 1
    centre: float = 0.5
    spread: float = 0.2

    @classmethod
    def of(cls, protocol: Protocol, name: str) -> "AnswerScale":
        """Of a numeric question, or of a score that has items."""
        if score := protocol.scores.get(name):
            questions = tuple(protocol.asked[each].question for each in score.items)
            return cls(questions, frozenset(score.reverse), len(questions) if score.method == "mean" else 1)
        question, timing = protocol.asked[name].question, protocol.asked[name].screen.timing
        if timing and question.field == MS:
            least, most = 1000 * timing.least, 1000 * min(timing.deadline or math.inf, timing.least + USUAL_SECONDS)
            question = Number(type="number", name=name, label=name, min=least + 1, max=max(most, least + 3), whole=True)
        (low, high), (mean, sd) = _bounds(question), USUAL_AGE
        if "age" in (question.measure, name) and question.is_typed and low < mean < high:
            return cls((question,), centre=(mean - low) / (high - low), spread=min(0.2, sd / (high - low)))
        return cls((question,))

    def answers(self, tendency: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        noise = np.zeros((1, 1))
        if self.questions[1:]:
            noise = rng.normal(0, ITEM_NOISE, (len(self.questions), len(tendency)))
            noise -= noise.mean(axis=0)  # So that it cancels in the score, which keeps the effects that were asked for.
        places = self.centre + self.spread * (tendency + noise)
        return {
            question.name: self._nearest(question, 1 - place if question.name in self.reverse else place)
            for question, place in zip(self.questions, places, strict=True)
        }

    def value(self, answers: dict[str, np.ndarray]) -> np.ndarray:
        scored = (
            sum(each.bounds or ()) - answers[each.name] if each.name in self.reverse else answers[each.name]
            for each in self.questions
        )
        return np.asarray(sum(scored)) / self.divisor

    def _nearest(self, question: Question, place: np.ndarray) -> np.ndarray:
        low, high = _bounds(question)
        step = self._steps[question.name]
        first = low if question.spacing else math.ceil(low / step) * step
        steps = np.round((low + place * (high - low) - first) / step).clip(0, math.floor((high - first) / step + 1e-9))
        return np.round(first + steps * step, 10).clip(low, high)

    @cached_property
    def _steps(self) -> dict[str, float]:
        return {each.name: each.spacing or _step(each) for each in self.questions}

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        tendency = ndtri((np.arange(QUANTILES) + 0.5) / QUANTILES)
        return tendency, self.value(self.answers(tendency, np.random.default_rng(0)))

    @property
    def mean(self) -> float:
        return float(self._sample[1].mean())

    @property
    def sd(self) -> float:
        return float(self._sample[1].std())

    @cached_property
    def fidelity(self) -> float:
        """How well answers follow the tendency. Rounding and the scale's ends shrink every effect by this factor."""
        return float(np.corrcoef(*self._sample)[0, 1]) if self.sd else 1

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = np.sum([_bounds(each) for each in self.questions], axis=0) / self.divisor
        return float(low), float(high)

    def aiming_at(self, mean: float | None, sd: float | None, name: str) -> "AnswerScale":
        """With answers that have this mean and SD, once they are rounded and kept within the scale."""
        if mean is None and sd is None:
            return self
        (low, high), scale = self.bounds, self
        for _ in range(ATTEMPTS):
            off, ratio = 0 if mean is None else mean - scale.mean, sd / max(scale.sd, 1e-12) if sd else 1
            if abs(off) <= 0.005 * scale.sd and abs(ratio - 1) < 0.005:
                return scale
            spread = min(scale.spread * float(np.clip(ratio, 0.5, 2)) ** 0.5, 10)
            scale = replace(scale, centre=scale.centre + 0.7 * off / (high - low), spread=spread)
        if abs(off) <= 0.03 * scale.sd and abs(ratio - 1) < 0.03:
            return scale
        raise CredenceError(
            f"Answers to {name} run from {low:g} to {high:g}, so they can't have that mean and standard deviation. "
            "Move the mean toward the middle, or change the standard deviation."
        )


def _step(question: Question) -> float:
    """People type whole numbers, unless the range is too narrow for that and the question takes decimals."""
    low, high = _bounds(question)
    try:
        question.read(f"{low + (high - low) / math.pi:.12f}")
    except AnswerError:
        return 1
    return 10.0 ** min(0, math.floor(math.log10((high - low) / 20)))


def _bounds(question: Question) -> tuple[float, float]:
    assert question.bounds
    low, high = question.bounds
    return (max(low, ADULT), high) if question.measure == "age" and question.is_typed and high > ADULT else (low, high)

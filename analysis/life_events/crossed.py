"""The power of the test of a valence bias, in which people and events are both samples."""

import math
from dataclasses import dataclass, replace
from typing import Any

from analysis.power.analytic import MOST_PER_GROUP, Formula, rejection_chance
from experiments.errors import CredenceError

# The parts of the estimate's variance, for people and events like Powell's. A test compares them with simulation.
BETWEEN_PEOPLE, BETWEEN_EVENTS, BETWEEN_TRIALS = 0.044, 0.013, 3.9
PERSON_SD = 0.5
"""Of one person's own estimate from 20 events. Cohen's d is the bias over this."""
EFFECTS = (0.4, 0.5, 0.6, 0.8, 1, 1.5)
EVENT_COUNTS, MOST_EVENTS = (10, 20, 30, 40, 60), 1000


@dataclass(frozen=True)
class Crossed(Formula):
    negative: int = 10
    positive: int = 10
    seen: float = 20
    """How many of the events each person gets."""
    against_neutral: bool = False
    """Whether neutral events stand in for one valence, which halves the contrast."""

    @classmethod
    def of(cls, negative: int, positive: int, seen: float, against_neutral: bool = False) -> "Crossed":
        about = f"The test of the valence bias over people and {negative + positive} events (the bias is half of d)"
        return cls("crossed", about, negative=negative, positive=positive, seen=seen, against_neutral=against_neutral)

    @property
    def effect(self) -> tuple[str, float]:
        """The smallest usual effect that these events can show well."""
        return "d", next((d for d in EFFECTS if self.power(MOST_PER_GROUP, d, 0.05) > 0.9), EFFECTS[-1])

    def power(self, n: float, effect: float, alpha: Any) -> Any:
        events, spread = self.negative + self.positive, 1 / self.negative + 1 / self.positive
        by_event = BETWEEN_EVENTS * spread
        by_person = (BETWEEN_PEOPLE + BETWEEN_TRIALS / self.seen * spread * events / 4) / n
        variance = (by_event + by_person) * (4 if self.against_neutral else 1)
        df = spread**2 / sum(count**-2 / (count - 1) for count in (self.negative, self.positive))
        return rejection_chance((effect * PERSON_SD) ** 2 / variance, min(df, n - 1), alpha)

    def by_events(self, effect: float, alpha: float, power: float) -> list[dict[str, Any]]:
        def needed(design: "Crossed") -> int | None:
            if design.power(MOST_PER_GROUP, effect, alpha) < power:
                return None
            return math.ceil(design.solve(lambda n: design.power(n, effect, alpha), power))

        if needed(self) is None:
            enough = next((count for count in range(6, MOST_EVENTS, 2) if needed(self._with(count))), None)
            remedy = f"Use at least {enough} events, half of each valence, or assume" if enough else "Assume"
            raise CredenceError(
                f"With {self.negative} negative and {self.positive} positive events, no number of people gives "
                f"{100 * power:g}% power for d = {effect:g}. {remedy} a larger effect."
            )
        return [{"n_events": count, "n_required": needed(self._with(count))} for count in EVENT_COUNTS]

    def _with(self, events: int) -> "Crossed":
        sees_all = self.seen == self.negative + self.positive
        return replace(
            self, negative=events // 2, positive=events // 2, seen=events if sees_all else min(self.seen, events)
        )

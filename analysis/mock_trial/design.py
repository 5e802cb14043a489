"""What a mock trial varies and measures. The analysis follows from this, never from a protocol's name."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from analysis.core.frames import require_percentages, require_range
from experiments.errors import CredenceError

from .roles import CIVIL, CRIMINAL, USUAL_SIDES, sides_in

MAX_TRIALS = 1000
# Each measure, with the lowest and highest answer that the analysis expects.
ANSWERS = {
    "predicted_affect": ("Affect predicted for the side that was assigned", 1, 9),
    "predicted_affect_other": ("Affect predicted for the other side", 1, 9),
    "observed_affect": ("Affect once the side was revealed", 1, 9),
    "belief_before": ("Chance of guilt before the side was revealed, in percent", 0, 100),
    "belief_after": ("Chance of guilt after the side was revealed, in percent", 0, 100),
    "certainty": ("Certainty of the predictions for the side that was assigned", 1, 9),
    "affect_if_valid": ("Affect predicted for the assigned side if it were known to be right", 1, 9),
    "affect_if_invalid": ("Affect predicted for the assigned side if it were known to be wrong", 1, 9),
    "free_choice": ("Felt freedom to decline the role", 0, 6),
}


@dataclass(frozen=True)
class Design:
    roles: tuple[str, ...]
    """Those that people can be given, the accusing one first."""
    cases: int = 1
    trials: int = 1
    belief: bool = False
    certainty: bool = False
    conditional: bool = False
    """Whether affect is also predicted given known guilt and known innocence."""
    free_choice: bool = False
    repeated_belief: bool = False
    """Whether one person gives beliefs in several trials."""
    case_names: tuple[str, ...] = field(default=(), compare=False)
    sides: Mapping[str, int] = field(default_factory=lambda: USUAL_SIDES, compare=False)
    """By role: 1 if it accuses, and −1 if it defends."""

    @classmethod
    def of_table(cls, trials: pd.DataFrame) -> "Design":
        """The design that a trials table shows, for when there is no protocol."""
        filled = {name for name in trials if trials[name].notna().any()}
        if absent := {"participant", "trial", "role", "predicted_affect", "observed_affect"} - filled:
            raise CredenceError(f"The trials table has no values for {', '.join(sorted(absent))}.")
        sides = sides_in(trials)
        _check_answers(trials)
        belief = {"belief_before", "belief_after"} <= filled
        return cls(
            tuple(sides),
            cases=trials["case"].nunique() if "case" in filled else 1,
            trials=int(trials["trial"].max()),
            belief=belief,
            certainty="certainty" in filled,
            conditional={"affect_if_valid", "affect_if_invalid"} <= filled,
            free_choice="free_choice" in filled,
            repeated_belief=belief and not trials["participant"][trials["belief_after"].notna()].is_unique,
            sides=sides,
        )

    @property
    def paper_study(self) -> int | None:
        """Which of the paper's studies has this design, if any."""
        alike = all(self.sides[role] == USUAL_SIDES.get(role) for role in self.roles)
        return next((number for number, design in PAPER.items() if alike and design == self), None)

    @property
    def has_cells(self) -> bool:
        """Whether errors are tested by case and role."""
        return self.trials == 1 and self.cases * len(self.roles) > 1

    @property
    def factors(self) -> list[str]:
        """What every regression of updating adjusts for: the role and the trial, where they vary."""
        return ["side"] * (len(self.roles) > 1) + ["first"] * (self.trials > 1)

    @property
    def noise_prefix(self) -> str:
        """Of the noise models' terms. With one role they explain the update itself, as in the paper."""
        return "aligned." if len(self.roles) > 1 else ""

    @property
    def toward(self) -> int:
        """The sign that an update toward one's own side has in the noise models."""
        return 1 if self.noise_prefix else self.sides[self.roles[0]]

    def cases_in(self, trials: pd.DataFrame) -> list[str]:
        """The protocol's cases, so that one that nobody took shows as empty. A file may use names of its own."""
        named = set(case_of(trials).dropna().unique())
        return sorted(self.case_names if named <= set(self.case_names) else named)


def _check_answers(trials: pd.DataFrame) -> None:
    if trials[["participant", "trial"]].isna().to_numpy().any():
        raise CredenceError("Every row of the trials table needs a participant and a trial.")
    require_range(trials["trial"], 1, MAX_TRIALS)
    for name, (_, low, high) in ANSWERS.items():
        if name in trials and high == 100:
            require_percentages(trials[name])
        elif name in trials:
            require_range(trials[name], low, high)
    if len(repeats := trials[trials.duplicated(["participant", "trial"])]):
        person, trial = repeats["participant"].iloc[0], repeats["trial"].iloc[0]
        raise CredenceError(f"Participant {person} has trial {trial} more than once. Keep one row for each.")


def case_of(trials: pd.DataFrame) -> pd.Series:
    return trials["case"] if "case" in trials else pd.Series("case", trials.index)


PAPER = {
    1: Design(CIVIL, cases=6),
    2: Design(("prosecution",), belief=True, certainty=True, conditional=True),
    3: Design(("defense",), belief=True, certainty=True, free_choice=True),
    4: Design(CRIMINAL, cases=2, trials=2, belief=True),
}
"""Melnikoff and Strohminger's studies, by number."""

"""Simulated people who lack an effect, but whose habits of answering can make it seem to be there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from .design import Design
from .measures import direction, numbers
from .population import MEAN_CERTAINTY, rating, simulate_trials

FIRST_ANSWERS = ("predicted_affect", "belief_before", "certainty", "affect_if_valid", "affect_if_invalid")


@dataclass(frozen=True)
class Habit:
    """Before rounding and the scale's ends, nobody underestimates their affect, and certainty changes no slope."""

    label: str
    shows_in_affect: bool = False
    """Whether it is worth simulating in a study that measures no beliefs."""

    # These shape first answers, so they do nothing where those are real.
    level: float = 5
    """Mean affect."""
    leaning: float = 0
    """The mean first belief, in log odds toward one's side."""
    spread: float = 0.8
    """Its standard deviation."""
    follows: float = 0.5
    """Points of predicted affect per standard deviation of first belief."""

    carry: float = 0.7
    """The share of a prediction's distance from the mean that is still there in the feeling."""
    affect_sd: float = 1.1
    drift: float = 0
    """The share of the way to 50 that a belief moves."""
    unsure_drift: float = 0
    """What each point of uncertainty adds to `drift`."""
    shift: float = 0
    """Percentage points that everyone moves toward their side."""
    misreport: float = 0
    """The standard deviation, in percentage points, of the true belief around what the first answer suggests."""
    per_feeling: float = 0
    """Percentage points of update per point of observed affect."""
    per_error: float = 0
    """Percentage points of update per point of error. These people do have error-based updating."""
    staying: float = 0
    """The share who repeat their first answers."""
    guessing: float = 0
    """The share who answer at random."""
    tails: float = 100
    """The degrees of freedom of the t distribution that answers stray by."""

    def lacks(self, hypothesis: str) -> bool:
        return not (hypothesis == "updating" and self.per_error)

    def first_answers(self, design: Design, people: int, rng: np.random.Generator) -> pd.DataFrame:
        """A trials table, with `foreseen` (the prediction before rounding) and `guesses` (who answers at random)."""
        table = simulate_trials(design, people, seed=rng)
        rows, stance = len(table), rng.normal(size=len(table))
        guesses = (rng.random(people) < self.guessing).repeat(design.trials)
        foreseen = self.level + self.follows * stance + rng.normal(0, 1.2, rows)
        foreseen = np.where(guesses, rng.integers(1, 10, rows), foreseen)
        table["predicted_affect"] = rating(foreseen).astype(float)
        if design.belief:
            belief = 100 * expit(direction(table) * (self.leaning + self.spread * stance))
            belief = np.where(guesses, rng.uniform(0, 100, rows), belief).round()
            table["belief_before"] = np.where(table["belief_before"].isna(), np.nan, belief)
        if design.certainty:
            table["certainty"] = np.where(guesses, rng.integers(1, 10, rows), table["certainty"])
        return table.assign(foreseen=foreseen, guesses=guesses)

    def answered(self, first: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """The table once people with these first answers, simulated or real, have learnt their side."""
        rows, side, predicted = len(first), direction(first), numbers(first, "predicted_affect")
        foreseen = numbers(first, "foreseen") if "foreseen" in first else predicted
        guesses = first["guesses"].to_numpy() if "guesses" in first else rng.random(rows) < self.guessing
        stays, belief = (rng.random(rows) < self.staying) & ~guesses, side * (numbers(first, "belief_before") - 50)
        usual = foreseen[~guesses].mean() if not guesses.all() else self.level
        felt = usual + self.carry * (foreseen - usual)
        truth = belief
        if self.misreport:
            # Predictions and feelings both reflect the true belief, so they say more than the first answer does.
            truth = 0.6 * belief + self.misreport * (0.4 * (foreseen - usual) + rng.normal(0, 0.8, rows))
            known = truth[~np.isnan(truth)]
            felt = felt + (0.03 * np.nan_to_num(truth - known.mean()) if len(known) else 0)
        observed = rating(felt + self.affect_sd * rng.standard_t(self.tails, rows))
        observed = np.where(stays, predicted, observed)
        observed[guesses] = rng.permutation(predicted[guesses])
        unsure = np.nan_to_num(MEAN_CERTAINTY - numbers(first, "certainty"))
        kept = 1 - (self.drift + self.unsure_drift * unsure).clip(0, 1)
        moved = self.shift + self.per_feeling * (observed - usual) + self.per_error * (observed - predicted)
        after = np.where(stays, belief, kept * truth + moved + 8 * rng.standard_t(self.tails, rows))
        after = np.where(guesses, rng.uniform(-50, 50, rows), after)
        return first.assign(observed_affect=observed, belief_after=(50 + side * after).round().clip(0, 100))


HABITS = {
    "noise": Habit("Answers only vary by chance", True),
    "drift": Habit("Beliefs drift to 50", drift=0.25),
    "following": Habit("Predictions follow the first belief, which drifts", True, follows=1.3, carry=0.3, drift=0.2),
    "unsure_drift": Habit("Less certain people drift less", follows=1.3, carry=0.3, drift=0.3, unsure_drift=-0.08),
    "belief_ends": Habit(
        "Beliefs meet the end of the scale", leaning=1.5, spread=1.5, follows=1.3, carry=0.3, shift=12
    ),
    "affect_floor": Habit("Affect is near the bottom of the scale", True, level=2.5, carry=1, affect_sd=1.5),
    "affect_ceiling": Habit("Predictions reach the top of the scale", True, level=7.5, follows=1.8, carry=0.4),
    "misreport": Habit("Beliefs are measured roughly", follows=1.3, carry=0, drift=0.4, misreport=8),
    "staying": Habit("Most stay put, and the rest drift", True, follows=1.3, carry=0.3, drift=0.5, staying=0.6),
    "guessing": Habit("Everyone answers at random", True, guessing=1),
    "heavy_tails": Habit("A few answers are wild", True, follows=1.3, carry=0.3, drift=0.2, tails=2),
    "mixture": Habit(
        "A mix of drifting, staying and guessing", True, follows=1.3, drift=0.3, staying=0.3, guessing=0.15
    ),
    "feeling": Habit("Feelings move beliefs, surprising or not", per_feeling=3),
    "even_updating": Habit("Errors move beliefs, however certain people are", per_error=3),
    "even_drifting": Habit(
        "Errors move beliefs, and less certain people drift less",
        follows=1.3,
        carry=0.3,
        drift=0.3,
        unsure_drift=-0.08,
        per_error=3,
    ),
    "even_guessing": Habit("Errors move beliefs, and some people guess", per_error=3, guessing=0.1),
}

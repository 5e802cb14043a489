"""When the data show a departure from Bayes' rule. The report, planning and the artefact check all ask here.

Grether's test and every check must agree. Then a verdict is false no more often than the soundest of them is.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import stdtrit

from analysis.core.results import Estimate

from .adjusted import adjusted_tests
from .grether import weights
from .rounds import Rounds

ALPHA = 0.05
Found = Mapping[str, Estimate]


@dataclass(frozen=True)
class Check:
    term: str
    rival: str
    """What could have produced Grether's result if this check doesn't confirm it."""
    low: float = 0
    high: float = 0
    """People who lack the effect give a value from `low` to `high`."""
    sign: int = 1
    """−1 if it should point the other way from Grether's test."""
    one_sided: bool = False
    unmade: str = ""
    """In place of `rival`, where the design doesn't allow the check."""

    def direction(self, found: Found, alpha: float = ALPHA) -> int:
        return self.sign * side(found[self.term], 2 * alpha if self.one_sided else alpha, self.low, self.high)


@dataclass(frozen=True)
class Departure:
    name: str
    title: str
    reversed_title: str
    term: str
    """Grether's test, which is 0 under Bayes' rule."""
    sign: int
    """The sign that the term has if people show this departure."""
    weight: str
    """Grether's result in words, with a place for "above" or "below"."""
    claim: str
    opposite: str
    checks: tuple[Check, ...]
    either_way: bool = False
    """Whether the opposite has the same name."""

    def direction(self, found: Found, alpha: float = ALPHA) -> int:
        """1 if Grether's test alone shows the departure, −1 if it shows the opposite, and otherwise 0."""
        return self.sign * side(found[self.term], alpha)

    def failed_check(self, found: Found, alpha: float = ALPHA) -> Check | None:
        wanted = side(found[self.term], alpha)
        return next((check for check in self.checks if check.direction(found, alpha) != wanted), None)

    def verdict(self, found: Found, alpha: float = ALPHA) -> int:
        return 0 if self.failed_check(found, alpha) else self.direction(found, alpha)

    def as_estimate(self, found: Found) -> Estimate:
        term, label = f"verdict.{self.name}", f"{self.title}: 1 if shown, −1 if the opposite is, otherwise 0"
        if found[self.term].p is None:
            return Estimate(term, label, note=found[self.term].note)
        unconfirmed = self.direction(found) != self.verdict(found)
        note = (
            "grether_test_only: Grether's test is significant, but a check doesn't confirm it." if unconfirmed else ""
        )
        return Estimate(term, label, self.verdict(found), note=note)


def side(found: Estimate, alpha: float = ALPHA, low: float = 0, high: float = 0) -> int:
    """1 if the estimate is significantly above `high`, −1 if significantly below `low`, and otherwise 0."""
    if found.estimate is None or found.se is None or found.df is None:
        return 0
    margin = stdtrit(found.df, 1 - alpha / 2) * found.se
    return 1 if found.estimate - margin > high else -1 if found.estimate + margin < low else 0


CONSERVATISM = Departure(
    "conservatism",
    "Conservatism",
    "Over-reaction",
    "grether.signal_minus_1",
    -1,
    "The weight on signals is {} 1",
    "on average, signals moved beliefs less than Bayes' rule requires",
    "on average, signals moved beliefs more than Bayes' rule requires",
    (
        Check(
            "adjusted.signal",
            "Rounding, noise and the ends of the scale can move a Bayesian's weight about this far from 1.",
            0.9,
            1.1,
        ),
    ),
)
NEGLECT = Departure(
    "base_rate_neglect",
    "Base-rate neglect",
    "Too much weight on the prior",
    "grether.prior_minus_1",
    -1,
    "The weight on the prior is {} 1",
    "people gave what they already knew too little weight, so that the latest signal counted more than earlier ones",
    "people gave what they already knew too much weight, so that the latest signal counted less than earlier ones",
    (
        Check(
            "adjusted.recency",
            "Noisy or rounded answers lower the weight on the prior, and differences between people raise it, even if "
            "everyone gives their prior its full weight.",
            sign=-1,
            unmade="If the study stated the priors, a weight below 1 is what is usually called base-rate neglect, "
            "though answers drawn toward 50 give it too. If people gave their own priors, noise alone lowers it.",
        ),
    ),
)
ASYMMETRY = Departure(
    "asymmetry",
    "Asymmetry",
    "Asymmetry",
    "grether.asymmetry",
    1,
    "The weight on signals for is {} that on signals against",
    "signals for the claim moved beliefs further than equally strong signals against it",
    "signals against the claim moved beliefs further than equally strong signals for it",
    (
        Check(
            "adjusted.asymmetry",
            "If priors lean to one side and answers are noisy, the regression finds an asymmetry where there is none.",
            one_sided=True,  # It uses the fewest rounds, and only has to confirm a direction that is already given.
        ),
        Check(
            "adjusted.asymmetry_mirrored",
            "If priors lean to one side, then meeting an end of the scale, or favouring signals that confirm the "
            "prior, looks like an asymmetry.",
        ),
    ),
    either_way=True,
)
DEPARTURES = (CONSERVATISM, NEGLECT, ASYMMETRY)


def tests(rounds: Rounds) -> dict[str, Estimate]:
    """What the verdicts rest on, by term."""
    return {each.term: each for each in (*weights(rounds), *adjusted_tests(rounds))}

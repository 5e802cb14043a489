"""When a hypothesis counts as supported. The report, planning and the preregistration all ask here.

The paper's test and every check must pass. That needs no adjustment for several tests: if any one of them has
nothing to find, the verdict is false no more often than that one test is (an intersection-union test).
"""

from collections.abc import Mapping
from dataclasses import dataclass

from analysis.core.results import Estimate

from .design import Design

ALPHA = 0.05
SUPPORTED, CONTRADICTED, UNCLEAR, UNTESTED = "supported", "contradicted", "no clear evidence", "can't be tested"
CODES = {SUPPORTED: 1, CONTRADICTED: -1, UNCLEAR: 0}


@dataclass(frozen=True)
class Criterion:
    term: str
    sign: int
    """The sign that the hypothesis gives the term."""
    claim: str = ""
    rival: str = ""
    """What could have produced the paper's result if the claim isn't shown."""
    one_sided: bool = False

    def direction(self, found: Mapping[str, Estimate], alpha: float = ALPHA) -> int:
        """1 if the term is significant with the hypothesis, −1 if against it, and otherwise 0."""
        each = found[self.term]
        if each.p is None or each.estimate is None or each.p >= (2 * alpha if self.one_sided else alpha):
            return 0
        return 1 if each.estimate * self.sign > 0 else -1


@dataclass(frozen=True)
class PaperHypothesis:
    name: str
    title: str
    paper: Criterion
    opposite: str
    """What holds if the hypothesis is contradicted."""
    checks: tuple[Criterion, ...]
    """The first can also confirm that the paper's test contradicts the hypothesis."""

    def verdict(self, found: Mapping[str, Estimate], alpha: float = ALPHA) -> str:
        if found[self.paper.term].p is None:
            return UNTESTED
        directions = [test.direction(found, alpha) for test in (self.paper, *self.checks)]
        return SUPPORTED if min(directions) == 1 else CONTRADICTED if directions[:2] == [-1, -1] else UNCLEAR

    def as_estimate(self, found: Mapping[str, Estimate]) -> Estimate:
        verdict, note = self.verdict(found), ""
        if verdict == UNTESTED:
            note = found[self.paper.term].note
        elif verdict == UNCLEAR and self.paper.direction(found):
            note = "paper_test_only: The paper's test is significant, but the checks don't rule out an artefact."
        label = f"{self.title}: 1 if supported, −1 if contradicted, 0 without clear evidence"
        return Estimate(f"verdict.{self.name}", label, CODES.get(verdict), note=note)


MEAN_ERROR = Criterion(
    "adjusted.ape",
    1,
    "the mean error remains once the ends of the scale are allowed for",
    "Someone near one end of the scale has room to err in only one direction, which shifts the mean.",
)
OBSERVED = Criterion(
    "adjusted.observed_slope",
    1,
    "people who felt better moved further toward their side than others with the same first belief and prediction",
    "If predictions follow the first belief, and beliefs drift to 50 or meet an end of the scale, then errors and "
    "updates go together although feelings change no belief.",
)
PREDICTED = Criterion(
    "adjusted.predicted_slope",
    -1,
    "people who had predicted worse moved further toward their side than others with the same first belief and feeling",
    "Feelings may only reveal a belief that the first answer measured roughly, or may move beliefs whether or not "
    "they come as a surprise.",
    # Roughly measured beliefs push this slope the other way, so it is the hardest check to pass and the safest.
    one_sided=True,
)
BY_NOISE = Criterion(
    "adjusted.ape_by_noise",
    -1,
    "noise still weakens the effect of errors among people with the same first belief",
    "Less certain people may simply drift more, start from other beliefs, or make larger errors.",
)


def hypotheses_of(design: Design) -> list[PaperHypothesis]:
    """Those that the design can test."""
    term, when = ("ape.trial1", "in the first trial, ") if design.trials > 1 else ("ape", "")
    felt = when + "people felt {} about arguing their side than they had predicted"
    error = Criterion(term, 1, felt.format("better"))
    found = [PaperHypothesis("underestimation", "Underestimation", error, felt.format("worse"), (MEAN_ERROR,))]
    if not design.belief:
        return found
    term, sign = "aligned.ape_slope", 1
    moved = "the more people's feelings beat their prediction, the further they moved {} their side"
    if design.certainty:
        term, sign, moved = f"{design.noise_prefix}ape_slope.low_noise", design.toward, f"at low noise, {moved}"
    slope, checks = Criterion(term, sign, moved.format("toward")), (OBSERVED, PREDICTED)
    found.append(PaperHypothesis("updating", "Error-based updating", slope, moved.format("away from"), checks))
    if design.certainty:
        pull = "a prediction error drew people toward their side {} when they were less certain of their feelings"
        interaction = Criterion(f"{design.noise_prefix}ape_by_noise", -sign, pull.format("less"))
        # Noise can only weaken error-based updating that is there.
        found.append(PaperHypothesis("noise", "Noise", interaction, pull.format("more"), (BY_NOISE, *checks)))
    return found

"""The hypotheses in plain sentences, each with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from analysis.core.results import Estimate, Figure, Finding, Section, Shown, Table
from analysis.reports import apa
from analysis.reports.formatting import MISSING, decimal, number, p_value

from . import figures
from .design import Design
from .hypotheses import Variables
from .verdicts import ALPHA, CONTRADICTED, SUPPORTED, UNCLEAR, UNTESTED, Criterion, PaperHypothesis, hypotheses_of

MAX_PANELS = 24
SIMULATED = (
    "These people are simulated. The results show how the analysis behaves under the effects that were set. They are "
    "no evidence about real people and no replication, however close they come to the published values."
)
CHECKS = (
    "The paper's tests can pass when nothing is there, for example if beliefs drift to 50 or answers meet an end of "
    "the scale. So a verdict also needs its checks to pass. Their standard errors allow for unequal variances."
)
UNCHECKED = "This may be an artefact, since error-based updating was not established."


def finding(found: Estimate, claim: str, opposite: str, sign: int = 1) -> Finding:
    """`claim` is what holds if the estimate has this sign, and `opposite` what holds if it has the other."""
    direction = Criterion(found.term, sign).direction({found.term: found})
    verdict = UNTESTED if found.p is None else {1: SUPPORTED, -1: CONTRADICTED, 0: UNCLEAR}[direction]
    return Finding(_sentence(verdict, claim, opposite), _evidence(found))


def _sentence(verdict: str, claim: str, opposite: str) -> str:
    text = {
        UNTESTED: f"These data can't show whether {claim}.",
        UNCLEAR: f"The data don't establish that {claim}.",
        SUPPORTED: f"{claim}.",
        CONTRADICTED: f"{opposite}.",
    }[verdict]
    return text[0].upper() + text[1:]


def _evidence(found: Estimate) -> str:
    return apa.statistic(found) + (f" Published: {_published(found)}." if "published" in found.extra else "")


def _published(found: Estimate) -> str:
    se = found.extra["published_se"]
    return number(found.extra["published"]) + (f" (SE {se})" if se else "")


@dataclass(frozen=True)
class Narrative:
    trials: pd.DataFrame
    design: Design
    found: dict[str, Estimate]
    simulated: bool

    def sections(self) -> list[Section]:
        parts = {
            "Hypotheses": self._hypotheses(),
            "Predicted and observed affect": self._affect(),
            "Belief updating": self._updating(),
            "Beside the published study": self._beside_paper(),
        }
        return [Section(title, blocks) for title, part in parts.items() if (blocks := list(part))]

    def qualified(self, said: Finding) -> Finding:
        """For a finding that reads as error-based updating, and may be quoted without the verdict."""
        updating = next(each for each in hypotheses_of(self.design) if each.name == "updating")
        return said if updating.verdict(self.found) == SUPPORTED else replace(said, text=f"{said.text} {UNCHECKED}")

    def _hypotheses(self) -> Iterator[Shown]:
        if self.simulated:
            yield SIMULATED
        hypotheses = hypotheses_of(self.design)
        for hypothesis in hypotheses:
            yield self._verdict(hypothesis)
        if not self.design.belief:
            yield "This design measures no beliefs, so it tests neither error-based updating nor noise."
        elif not self.design.certainty:
            yield "This design doesn't ask how certain people are, so it doesn't test the noise hypothesis."
        else:
            if (self.found[hypotheses[1].paper.term].estimate or 0) * self.design.toward < 0:
                yield "At low noise the slope points away from one's side, so noise has no pull toward it to weaken."
            if self.design.toward < 0:
                yield (
                    "The paper's tests use changes in the chance of guilt, so for those who defend, toward one's side "
                    "is negative. In the checks, toward one's side is always positive."
                )
        yield self._checks(hypotheses)

    def _verdict(self, hypothesis: PaperHypothesis) -> Finding:
        verdict, direction = hypothesis.verdict(self.found), hypothesis.paper.direction(self.found)
        text = f"{hypothesis.title}: {verdict}. {_sentence(verdict, hypothesis.paper.claim, hypothesis.opposite)}"
        if verdict == UNCLEAR and direction > 0:
            failed = next(check for check in hypothesis.checks if check.direction(self.found) < 1)
            reason = self.found[failed.term].explanation if self.found[failed.term].p is None else failed.rival
            text = (
                f"{hypothesis.title}: {verdict}. The paper's test passes, but that is not enough, because the data "
                f"don't show that {failed.claim}. {reason}"
            )
        elif verdict == UNCLEAR and direction < 0:
            text += " The paper's test is significant in the opposite direction, but the checks don't confirm that."
        return Finding(text, f"The paper's test: {_evidence(self.found[hypothesis.paper.term])}")

    def _checks(self, hypotheses: list[PaperHypothesis]) -> Table:
        rows = []
        for check in dict.fromkeys(check for hypothesis in hypotheses for check in hypothesis.checks):
            found = self.found[check.term]
            needs = f"{'above' if check.sign > 0 else 'below'} 0{', one-sided' if check.one_sided else ''}"
            result = "Can't be made" if found.p is None else "Passed" if check.direction(self.found) > 0 else "Failed"
            rows.append((found.label, result, needs, _ours(found), MISSING if found.p is None else p_value(found.p)))
        table = pd.DataFrame(rows, columns=["Check", "Result", "Must be significantly", "Estimate", "Two-sided p"])
        return Table("Checks against artefacts", table, CHECKS)

    def _affect(self) -> Iterator[Shown]:
        if "ape.drop" in self.found:
            felt = "in the second trial, people {} than they had predicted"
            yield finding(self.found["ape.trial2"], felt.format("felt better"), felt.format("felt worse"))
            changed = "the mean error (observed − predicted) {} from the first trial to the second"
            yield finding(self.found["ape.drop"], changed.format("fell"), changed.format("rose"))
        cells = figures.cells_of(self.trials, self.design)
        tests = [each for each in self.found.values() if "p_holm" in each.extra]
        if tested := [each for each in tests if each.p is not None]:
            plain = sum((each.p or 0) < ALPHA and (each.estimate or 0) > 0 for each in tested)
            clear = [(each.estimate or 0) > 0 for each in tested if each.extra["p_holm"] < ALPHA]
            text = (
                f"After Holm adjustment, people felt significantly better than predicted in {sum(clear)} of "
                f"{len(tested)} cells, and significantly worse in {clear.count(False) or 'none'}."
            )
            paper = " Published: 12 of 12, with no adjustment reported." if self.design.paper_study == 1 else ""
            yield Finding(text, f"Better, without adjustment: {plain} of {len(tested)}.{paper}")
        if len(cells) > MAX_PANELS:
            yield f"With more than {MAX_PANELS} cells, the figure shows them together."
            cells = [figures.Cell("All cells", "ape", self.trials)]
        if self.trials["ape"].count():
            caption = "Affect as predicted for the assigned side, and as felt once it was revealed. Dashes mark means."
            caption += " Each p is Holm-adjusted." if tested and len(cells) > 1 else ""
            draw = partial(figures.affect, cells, self.found)
            yield Figure("affect", caption, draw, figures.affect_size(len(cells)))
        if tests and len(tests) <= MAX_PANELS:
            yield _cell_table(cells, self.found)

    def _updating(self) -> Iterator[Shown]:
        found, study = self.found, Variables(self.trials, self.design)
        if "update" in found:
            moved = "once they knew their role, people's belief in guilt moved {} their side"
            yield finding(found["update"], moved.format("toward"), moved.format("away from"), self.design.toward)
        for suffix, when in (("", ""), (".trial1", "in the first trial, "), (".trial2", "in the second trial, ")):
            if term := found.get(f"polarization{suffix}"):
                # The test is of a difference, which says nothing of either side alone.
                moved = when + "the accusing side's belief in guilt {} relative to the defending side's"
                yield finding(term, moved.format("rose") + " (polarization)", moved.format("fell"))
        if term := found.get("polarization.drop") or found.get("aligned.drop"):
            changed = "net movement toward one's own side {} from the first trial to the second"
            yield finding(term, changed.format("fell"), changed.format("rose"))
        if term := found.get("aligned.drop_via_ape"):
            yield self.qualified(_mediation(term)) if (term.lower or 0) > 0 else _mediation(term)
        if self.design.trials > 1 and self.trials["ape"].count():
            caption = "Prediction errors and belief updates by trial: model estimates with 95% intervals."
            yield Figure("trials", caption, partial(figures.by_trial, found, self.design), (7.0, 3.0))
        if self.design.belief and self.design.certainty:
            yield from self._noise(study)
        elif self.design.belief and found["aligned.ape_slope"].se:
            caption = "Update toward one's own side against prediction error, with a 95% band. Points are jittered."
            yield Figure("error", caption, partial(figures.update_by_error, study), (7.0, 3.2))
        if self.design.free_choice:
            yield from self._free_choice()

    def _noise(self, study: Variables) -> Iterator[Shown]:
        found = {term.removeprefix(self.design.noise_prefix): each for term, each in self.found.items()}
        for term, sign, cause in (
            ("ape_slope.high_noise", 1, "at high noise, feeling better than predicted"),
            ("observed_slope.low_noise", 1, "at low noise and equal predictions, feeling better"),
            ("predicted_slope.low_noise", -1, "at low noise and equal feelings, having predicted worse"),
        ):
            moved = cause + " went with moving {} one's side"
            said = finding(found[term], moved.format("toward"), moved.format("away from"), sign * self.design.toward)
            agrees = Criterion(term, sign * self.design.toward).direction(found) > 0
            yield self.qualified(said) if agrees else said
        if found["ape_slope.low_noise"].se:
            caption = (
                "Update against prediction error, one standard deviation below and above mean noise, with 95% bands. "
                "Points are people, jittered, and coloured by which side of the mean their noise is."
            )
            yield Figure("noise", caption, partial(figures.update_by_noise, study), (7.0, 3.4))
        if found["observed_slope.low_noise"].se and found["predicted_slope.low_noise"].se:
            caption = (
                "The separate effects of predicted and observed affect at low noise, each with the other at its mean, "
                "with 95% bands. If it is the error that matters, they slope in opposite directions."
            )
            yield Figure("separate", caption, partial(figures.separate_effects, study), (7.0, 3.0))

    def _free_choice(self) -> Iterator[Shown]:
        summary = [self.found[f"free_choice.{name}"] for name in ("mode", "median", "mean", "sd")]
        if all(each.estimate is not None for each in summary):
            mode, median, mean, sd = (each.estimate for each in summary)
            text = f"People rated their freedom to decline the role at {mean:.2f} on average."
            yield Finding(text, f"Mode = {mode:g}, Mdn = {median:g}, M = {mean:.2f}, SD = {sd:.2f}.")
        if term := self.found.get("free_choice_slope") or self.found.get("aligned.free_choice_slope"):
            moved = "people who felt freer to decline moved {} toward their side"
            sign = 1 if term.term.startswith("aligned") else self.design.toward
            yield finding(term, moved.format("further") + ", as dissonance theory expects", moved.format("less"), sign)

    def _beside_paper(self) -> Iterator[Shown]:
        if not (study := self.design.paper_study):
            yield "This design is none of Melnikoff and Strohminger's four, so no published value is shown."
            return
        rows = [
            (each.label, _ours(each), _published(each)) for each in self.found.values() if "published" in each.extra
        ]
        note = "Published values are signed as ours are. The built-in materials are reconstructions."
        note += " The paper prints no estimates for study 1's cells." if study == 1 else ""
        note += " The paper doesn't give the sign of the slope's difference by role." if study == 4 else ""
        note += " Simulated data is no replication." if self.simulated else ""
        table = pd.DataFrame(rows, columns=["Estimate", "Simulated" if self.simulated else "This study", "Published"])
        yield Table(f"Melnikoff and Strohminger, study {study}", table, note)


def _ours(found: Estimate) -> str:
    if found.estimate is None:
        return found.note.partition(":")[0]
    if found.se is None:
        return number(round(found.estimate, 2))
    places = apa.places_for(found.se)
    return f"{decimal(found.estimate, places)} (SE {decimal(found.se, places)})"


def _mediation(found: Estimate) -> Finding:
    claim = (
        "the change in prediction errors carries a {} in movement toward one's side from the first trial to the second"
    )
    if found.lower is None or found.upper is None:
        text = f"These data can't show whether {claim.format('drop')}."
    elif found.lower <= 0 <= found.upper:
        text = f"The data don't establish that {claim.format('drop')}."
    else:
        text = f"The data suggest that {claim.format('drop' if found.lower > 0 else 'rise')}."
    return Finding(text, f"Indirect effect, bootstrapped by person: {apa.statistic(found)}")


def _cell_table(cells: list[figures.Cell], found: dict[str, Estimate]) -> Table:
    rows = []
    for cell in cells:
        test, done = found[cell.term], cell.trials.dropna(subset="ape")
        means = done[["predicted_affect", "observed_affect", "ape"]].mean()
        ps = [MISSING if p is None else p_value(p) for p in (test.p, test.extra["p_holm"])]
        rows.append((cell.title, len(done), *means, test.se, *ps))
    headings = ["Cell", "People", "Predicted", "Observed", "Error", "SE", "p", "Holm p"]
    return Table("By case and role", pd.DataFrame(rows, columns=headings), "Standard errors pool the cells' variance.")


def attrition(found: dict[str, Estimate]) -> Section:
    if not found:
        return Section("Attrition", ["Testing attrition needs those who left: analyse the stored study, not a file."])
    share, shown = found["attrition.share"], found["attrition.n"].estimate
    if share.estimate is None:
        return Section("Attrition", [Finding(share.explanation)])
    if not share.estimate:
        text = f"All {shown:,} people who were shown a role finished, so there is no attrition to test."
        return Section("Attrition", [Finding(text, share.explanation)])
    paper = f" Published: {share.extra['published']:.1%}." if "published" in share.extra else ""
    text = f"Of the {shown:,} people who were shown a role, {share.estimate:.1%} didn't finish."
    by_cell = "the chance of finishing differed between cells"
    by_affect = "people who expected to feel better about their side were {} likely to finish"
    by_side = "people who got the side that they preferred were {} likely to finish"
    blocks: list[Shown] = [Finding(text, (share.explanation + paper).strip())]
    if found["attrition.cell"].p is not None:
        blocks.append(finding(found["attrition.cell"], by_cell, by_cell))
    blocks += [
        finding(found["attrition.predicted_affect"], by_affect.format("more"), by_affect.format("less")),
        finding(found["attrition.preferred_side"], by_side.format("more"), by_side.format("less")),
    ]
    return Section("Attrition", blocks)

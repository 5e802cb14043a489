"""The classic analysis in the report, beside how often it would find a bias that isn't there."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from analysis.core.results import Estimate, Finding, NotEstimable, Results, Section, Table
from analysis.reports.formatting import MISSING, direction, with_interval, with_test

from .classic import News, mean_test
from .false_findings import false_findings
from .measures import NO_ESTIMATES, has_estimates
from .scales import signs_of

NEWS = {"good_news": ("Good news", (1, 0)), "bad_news": ("Bad news", (0, 1)), "asymmetry": ("Good − bad", (1, -1))}
TESTS = {"": "Updates", ".controlled": "Controlled for estimation error", ".learning_rate": "Learning rates"}
METHOD = (
    "The classic analysis calls news good when the base rate is better than the person's own first estimate. That "
    "mislabels news for people who know that they differ from the average, and percentage points make even rational "
    "updating look lopsided (Powell, 2022). Use it only to compare with earlier studies. It is not a test of optimism."
)
SCORES = (
    "Means over people who had both kinds of news, with 95% intervals. Updates are in the direction of the news. The "
    "learning rate is a person's slope of update on estimation error, and the learning score is their correlation "
    "(Sharot, Korn and Dolan, 2011)."
)
MOVED = ("people moved further after good news than after bad", "people moved further after bad news than after good")
SAME_MOVES = "updates after good and bad news"


@dataclass
class Scores:
    """The estimates so far, and their rows in the table."""

    found: dict[str, Estimate] = field(default_factory=dict)
    rows: list[tuple[str | int, ...]] = field(default_factory=list)

    def add(self, term: str, title: str, scores: np.ndarray, *controls: np.ndarray, places: int = 1) -> Estimate:
        """Gives the asymmetry. With controls, that is all that is estimated."""
        cells = []
        for kind, (label, weights) in NEWS.items():
            if controls and kind != "asymmetry":
                cells.append(MISSING)
                continue
            test = partial(mean_test, scores, *controls, weights=weights)
            each = Estimate.of(f"{term}.{kind}", f"{label}: {title[0].lower()}{title[1:]}", test)
            self.found[each.term] = each
            cells.append(with_interval(each, places))
        self.rows.append((title, int((~np.isnan(sum(controls, scores)).any(axis=0)).sum()), *cells))
        return self.found[f"{term}.asymmetry"]


def classic_results(done: pd.DataFrame, seed: int) -> Results:
    scores, news, after = Scores(), News.of(done, "risk_before"), done["risk_after"].to_numpy(float)
    updates, errors, (rates, correlations) = news.updates(after), news.errors(), news.learning(after)
    plain = scores.add("classic", "Mean update, classic analysis", updates)
    scores.add("classic.estimation_error", "Size of estimation error", errors)
    controlled = scores.add("classic.controlled", "Update, controlled for estimation error", updates, errors)
    learning = scores.add("classic.learning_rate", "Learning rate", rates, places=2)
    scores.add("classic.learning_score", "Learning score", correlations, places=2)
    learnt = ("the learning rate was higher for good news", "the learning rate was higher for bad news")
    findings = [
        _finding("By the classic analysis", plain, MOVED, SAME_MOVES),
        _finding("Controlling for estimation error", controlled, MOVED, SAME_MOVES),
        _finding("Person by person", learning, learnt, "learning rates for good and bad news", 2),
    ]
    check = _false_findings(done, seed) if plain.p is not None else Results()
    blocks = [METHOD, *findings, *(block for section in check.sections for block in section.blocks)]
    blocks += [*_recall(done, news, updates, scores), *_neutral(done, after, scores), *_corrected(done, after, scores)]
    headings = ["Measure", "People", *(label for label, _ in NEWS.values())]
    blocks.append(Table("Updates by kind of news", pd.DataFrame(scores.rows, columns=headings), SCORES))
    return Results([*scores.found.values(), *check.estimates], sections=[Section("The classic analysis", blocks)])


def _finding(lead: str, gap: Estimate, sides: tuple[str, str], subject: str, places: int = 1) -> Finding:
    unclear = f"{subject} " + ("can't be compared" if gap.p is None else "don't clearly differ")
    outcome = {1: sides[0], -1: sides[1], 0: unclear}[direction(gap)]
    return Finding(f"{lead}, {outcome}.", f"Good − bad{', in points' if places == 1 else ''}: {with_test(gap, places)}")


def _false_findings(done: pd.DataFrame, seed: int) -> Results:
    rates, runs = false_findings(done, seed)
    worst = rates.max()
    note = f"simulated: The highest share of {runs} simulated studies, over {len(rates)} kinds of people with no bias."
    estimates = [
        Estimate(f"classic{name}.false_findings", f"Rate of false findings: {label.lower()}", worst[name], note=note)
        for name, label in TESTS.items()
    ]
    text = (
        f"Simulated people with no bias, given the same first answers, showed one in up to {worst['']:.0%} of studies "
        f"by the classic analysis, {worst['.controlled']:.0%} when it controls for estimation error, and "
        f"{worst['.learning_rate']:.0%} by learning rates. A sound test would give about 5%."
    )
    note = f"The share of {runs} simulated studies with p < .05. The artefact check has more runs and kinds of people."
    if not has_estimates(done):
        note += " What these people believed of the base rate is simulated too, so the rates are only a guide."
    table = rates.map("{:.0%}".format).rename(columns=TESTS).rename_axis("People with no bias").reset_index()
    return Results(estimates, sections=[Section("", [Finding(text), Table("False findings", table, note)])])


def _recall(done: pd.DataFrame, news: News, updates: np.ndarray, scores: Scores) -> Iterator[Finding | str]:
    if "recall_error" not in done or not done["recall_error"].count():
        yield "Memory is not controlled for, because people's recall of the base rates was not recorded."
        return
    errors = news.means(done["recall_error"].to_numpy(float))
    gap = scores.add("classic.recall_error", "Error in recalling the base rate", errors)
    sides = ("bad news was remembered better than good", "good news was remembered better than bad")
    yield _finding("At recall", gap, sides, "errors for good and bad news")
    title = "Update, controlled for estimation and recall errors"
    gap = scores.add("classic.controlled_for_recall", title, updates, news.errors(), errors)
    yield _finding("Controlling for estimation error and for recall", gap, MOVED, SAME_MOVES)


def _neutral(done: pd.DataFrame, after: np.ndarray, scores: Scores) -> Iterator[Finding]:
    if not (neutral := (done["valence"] == "neutral").to_numpy(int)).any():
        return
    updates = News.of(done, "risk_before", -neutral).updates(after)
    gap = scores.add("classic.neutral", "Update for neutral events, with a lower rate counted as good", updates)
    if direction(gap):
        more, less = ("down", "up")[:: direction(gap)]
        text = f"For neutral events, people moved further {more} than {less}, although no news of them is good or bad."
    else:
        text = "For neutral events, moves down and up " + (
            "can't be compared." if gap.p is None else "don't clearly differ."
        )
    yield Finding(text, f"Down − up, in points: {with_test(gap, 1)}")


def _corrected(done: pd.DataFrame, after: np.ndarray, scores: Scores) -> Iterator[Finding | str]:
    if not has_estimates(done):
        scores.found["corrected"] = Estimate("corrected.asymmetry", "Good − bad, corrected analysis", note=NO_ESTIMATES)
        yield "News can't be labelled by people's estimate of the base rate, because the data hold none."
        return
    gap = scores.add("corrected", "Mean update, corrected analysis", News.of(done, "base_rate_estimate").updates(after))
    yield _finding("By the corrected analysis, which labels news by the estimated base rate", gap, MOVED, SAME_MOVES)
    share = Estimate.of("classic.share_relabelled", "Share of trials labelled differently", partial(_relabelled, done))
    scores.found[share.term] = share
    if share.estimate is not None:
        yield Finding(f"The two label {share.estimate:.0%} of trials differently, leaving out ties.")


def _relabelled(done: pd.DataFrame) -> float:
    classic, corrected = (done["base_rate"] - done[name] for name in ("risk_before", "base_rate_estimate"))
    agreement = (classic * corrected * np.abs(signs_of(done["valence"]))).to_numpy(float)
    if not agreement.any():
        raise NotEstimable("no_evidence", "Every trial is neutral, or a tie in one of the two analyses.")
    return float((agreement < 0).sum() / np.count_nonzero(agreement))

"""The results in plain sentences, each with its evidence."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from analysis.core.results import Estimate, Figure, Finding, Section, Shown, Table
from analysis.reports import apa
from analysis.reports.formatting import decimal

from . import figures
from .grether import WEIGHTS
from .measures import LEFT_OUT
from .verdicts import DEPARTURES, Departure, Found

SIMULATED = "These people are simulated. The results show how the analysis behaves, and say nothing of real people."
METHOD = (
    "The log odds of each belief are regressed on those of the belief before it, and on the signal's log likelihood "
    "ratio. Bayes' rule makes each weight 1 and the asymmetry 0. Standard errors are clustered by person."
)
CHECKS = (
    "Grether's regression can show a departure from Bayes' rule in people who only round or answer noisily. So a "
    "finding also needs its checks to agree."
)


def sections(trials: pd.DataFrame, people: pd.DataFrame, found: Found, simulated: bool) -> list[Section]:
    verdicts = [_verdict(each, found) for each in DEPARTURES]
    return [
        Section("Departures from Bayes' rule", [*([SIMULATED] if simulated else []), *verdicts, _left_out(found)]),
        Section("The weights on the prior and on signals", list(_weights(people, found))),
        Section("Beliefs beside the Bayesian posterior", list(_beliefs(trials, found))),
    ]


def _verdict(departure: Departure, found: Found) -> Finding:
    test, direction = found[departure.term], departure.direction(found)
    if test.p is None:
        return Finding(f"{departure.title}: can't be tested.", test.explanation)
    evidence = f"{test.label}: {apa.statistic(test)}"
    if verdict := departure.verdict(found):
        said = departure.claim if verdict > 0 else departure.opposite
        heading = "shown" if verdict > 0 or departure.either_way else "the opposite is shown"
        return Finding(f"{departure.title}: {heading}. {said[0].upper()}{said[1:]}.", evidence)
    if not (direction and (check := departure.failed_check(found))):
        return Finding(f"{departure.title}: no clear evidence. The estimate can't be told from Bayes' rule.", evidence)
    checked, result = found[check.term], departure.weight.format("above" if direction * departure.sign > 0 else "below")
    if checked.p is None:
        outcome = f"unconfirmed. {result}, but these data don't allow its check. {check.unmade or check.rival}"
        return Finding(f"{departure.title}: {outcome}", f"{evidence} {checked.explanation}")
    text = f"{departure.title}: no clear evidence. {result}, but a check doesn't confirm it. {check.rival}"
    return Finding(text, f"{evidence} {checked.label}: {apa.statistic(checked)}")


def _left_out(found: Found) -> str:
    used, total, people = (found[term].estimate for term in ("grether.n_rounds", "n_trials", "grether.n_participants"))
    if used == total:
        return f"The regression uses all {total:,} rounds, from {people:,} people."
    counts = {words: found[f"left_out.{name}"].estimate for name, words in LEFT_OUT.items()}
    reasons = "; ".join(f"{count:,} with {words}" for words, count in counts.items() if count)
    text = f"The regression uses {used:,} of {total:,} rounds, from {people:,} people."
    text += f" It leaves out those that have no finite log odds: {reasons}."
    if found["left_out.certain_belief"].estimate:
        text += " Answers of 0 and 100 often follow the largest moves, so leaving them out can lower the weights."
    return text


def _weights(people: pd.DataFrame, found: Found) -> Iterator[Shown]:
    overall = [found[f"grether.{name}"] for name in WEIGHTS]
    yield Table("Grether's regression", _table(overall), METHOD)
    if any(found[f"grether.{name}"].estimate is not None for name in figures.WEIGHTS):
        caption = (
            "Each dot is one person's weight, from their own rounds. The black marks are the overall weights, with 95% "
            "intervals, and the dashed line is Bayes' rule. Extreme dots are drawn at the edge."
        )
        yield Figure("weights", caption, partial(figures.weights, people, found), (7.0, 3.0))
    checks = [each for term, each in found.items() if term.startswith("adjusted.")]
    yield Table("Checks against artefacts", _table(checks), CHECKS)


def _table(estimates: list[Estimate]) -> pd.DataFrame:
    rows = [(each.label, each.estimate, each.se, each.lower, each.upper, each.explanation) for each in estimates]
    table = pd.DataFrame(rows, columns=["Estimate", "Value", "SE", "95% from", "95% to", "Note"])
    return table if table["Note"].any() else table.drop(columns="Note")


def _beliefs(trials: pd.DataFrame, found: Found) -> Iterator[Shown]:
    distance, stayed, wrong = (found[f"mean.{name}"] for name in ("absolute_deviation", "stayed", "wrong_way"))
    if distance.estimate is None:
        yield "No round has a belief before and after a possible signal, so none has a Bayesian posterior to compare."
        return
    text = f"On average, beliefs were {decimal(distance.estimate, 1)} points from the Bayesian posterior."
    yield Finding(text, "This applies Bayes' rule to each round's own prior. It includes beliefs of 0 and 100.")
    if stayed.estimate is not None:
        yield (
            f"When Bayes' rule called for a change, people left their answer as it was {stayed.estimate:.0%} of the "
            f"time, and moved it the wrong way {wrong.estimate:.0%} of the time. Both lower the weight on signals."
        )
    caption = (
        "Left: beliefs against the Bayesian posterior. Right: their change against the change that Bayes' rule "
        "requires. Faint dots are rounds, and the line joins the means of up to ten groups of them. A Bayesian would "
        "be on the dashed line."
    )
    yield Figure("beliefs", caption, partial(figures.beliefs, trials), (7.0, 3.4))

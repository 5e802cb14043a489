"""Tests a family's means or weights against every factor, column of materials and covariate, and reports them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis.core.results import Results
from analysis.stats.moderation import Moderation, Quantity, Term, terms_in
from experiments.protocol.moderators import Moderator

from .conditions import ABOUT, ALPHA, CONDITIONS, COUNTERBALANCING, COVARIATES, Change, Subject, section_of, with_holm

METHOD = (
    "The tests are exploratory, with Holm's adjustment over this section. Columns of materials treat the items as a "
    "sample. The other tests speak of these materials only."
)
PREREGISTERED = (
    "Credence also tests how {} differ by each factor, pair of factors, column of materials and covariate. Errors come "
    "from leaving out each person in turn, and each item too for a column of materials. These tests are exploratory, "
    "with Holm's adjustment within conditions, within covariates and within counterbalancing."
)


@dataclass(frozen=True)
class Measure:
    subject: Subject
    quantity: Quantity
    checks: Sequence[Quantity] = ()
    """Other estimates of it. A difference is stated only if those that the data can give agree."""


def moderation_results(
    trials: pd.DataFrame, moderators: Sequence[Moderator], measures: Sequence[Measure], item: str
) -> Results:
    """`item` is the column of `trials` whose values are a sample of the materials."""
    moderation = Moderation(trials, terms := terms_in(trials, moderators), item)
    designed = (each for each in moderators if each.levels[1:] and not each.counterbalances)
    absent = [each.name for each in designed if each.name not in trials or trials[each.name].nunique() < 2]
    results = Results()
    for title in ABOUT:
        changes = [_change(moderation, term, each) for term in terms if _group(term) == title for each in measures]
        results += section_of(title, with_holm(changes), METHOD, absent=absent if title == CONDITIONS else ())
    return results


def after_verdicts(overall: Results, by_moderator: Results) -> Results:
    """Both, with the conditions straight after the first section, whose findings average over them."""
    both = overall + by_moderator
    first, *rest = both.sections
    return replace(both, sections=[first, *sorted(rest, key=lambda each: each.title != CONDITIONS)])


def _group(term: Term) -> str:
    return COUNTERBALANCING if term[0].counterbalances else COVARIATES if term[0].source == "covariate" else CONDITIONS


def _change(moderation: Moderation, term: Term, measure: Measure) -> Change:
    found = moderation.compare(term, measure.quantity)
    checks = (moderation.compare(term, each) for each in measure.checks if (found.test.p or 0) < ALPHA)
    return Change(term, measure.subject, found, [each for each in checks if each.test.p is not None])

"""A family's results by condition, material and covariate: estimates, a sentence and a figure for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.core.results import Estimate, Figure, Finding, Results, Section, Table
from analysis.stats.coding import Cell
from analysis.stats.linear import holm
from analysis.stats.moderation import Comparison, Moderation, Quantity, Term, terms_in
from experiments.protocol.moderators import Moderator

from . import apa
from .formatting import MISSING, decimal, p_phrase, p_value

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

ALPHA = 0.05
MOST_FIGURES, MOST_NAMED = 6, 4
CONDITIONS, COVARIATES, COUNTERBALANCING = "Conditions", "Covariates", "Counterbalancing"
ABOUT = {
    CONDITIONS: "The overall results average over these conditions.",
    COVARIATES: "People weren't assigned to these values, so a relation doesn't show a cause.",
    COUNTERBALANCING: "These factors only set an order, so they are tested apart from the rest.",
}
PREREGISTERED = (
    "Credence also tests how {} differ by each factor, pair of factors, column of materials and covariate. Errors come "
    "from leaving out each person in turn, and each item too for a column of materials. These tests are exploratory, "
    "with Holm's adjustment within conditions, within covariates and within counterbalancing."
)


@dataclass(frozen=True)
class Measure:
    name: str
    """Its term in estimates.csv."""
    words: str
    """As the subject of a sentence: "the prediction error"."""
    quantity: Quantity
    checks: Sequence[Quantity] = ()
    """Other estimates of it. A difference is stated only if those that the data can give agree."""
    doubt: str = ""
    """What could explain a difference that no check has confirmed."""
    is_reported: bool = True
    """Otherwise it appears only among the estimates."""


@dataclass(frozen=True)
class Change:
    term: Term
    measure: Measure
    found: Comparison
    checks: list[Comparison]
    adjusted: float | None = None
    """Holm's p."""

    @property
    def by(self) -> str:
        return " × ".join(each.name for each in self.term)

    @property
    def is_significant(self) -> bool:
        return self.adjusted is not None and self.adjusted < ALPHA

    @property
    def is_clear(self) -> bool:
        return self.is_significant and all(_agrees(self.found, check) for check in self.checks)


def moderation_results(
    trials: pd.DataFrame, moderators: Sequence[Moderator], measures: Sequence[Measure], item: str
) -> Results:
    """`item` is the column of `trials` whose values are a sample of the materials."""
    moderation = Moderation(trials, terms := terms_in(trials, moderators), item)
    results = Results()
    for title in ABOUT:
        changes = [_change(moderation, term, each) for term in terms if _group(term) == title for each in measures]
        if changes := _adjusted(changes):
            estimates = [found for each in changes for found in _estimates(each)]
            blocks = _blocks(title, [each for each in changes if each.measure.is_reported])
            results += Results(estimates, sections=[Section(title, list(blocks))])
    designed = (each for each in moderators if each.levels[1:] and not each.counterbalances)
    if absent := [each.name for each in designed if each.name not in trials or trials[each.name].nunique() < 2]:
        if not results.sections or results.sections[0].title != CONDITIONS:
            results.sections.insert(0, Section(CONDITIONS, []))
        results.sections[0].blocks.append(
            f"The data hold fewer than two levels of {', '.join(absent)}, so none are compared."
        )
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
    return Change(term, measure, found, [each for each in checks if each.test.p is not None])


def _agrees(found: Comparison, check: Comparison) -> bool:
    """With two levels or a slope, this is a one-sided test in the direction found."""
    theirs = [each.estimate for _, each in check.cells]
    ours = [each.estimate for _, each in found.cells]
    if len(ours) != 2 or len(theirs) != 2:
        return (check.test.p or 0) < ALPHA
    return (check.test.p or 0) < 2 * ALPHA and np.diff(np.array([ours, theirs], float)).prod() > 0


def _adjusted(changes: list[Change]) -> list[Change]:
    ps = {n: p for n, each in enumerate(changes) if each.measure.is_reported and (p := each.found.test.p) is not None}
    adjusted = dict(zip(ps, holm(list(ps.values())), strict=True))
    return [replace(each, adjusted=adjusted.get(place)) for place, each in enumerate(changes)]


def _estimates(change: Change) -> Iterator[Estimate]:
    name, label, found = change.measure.name, _capital(change.measure.words.removeprefix("the ")), change.found
    by, test = ":".join(each.name for each in change.term), found.test
    if change.is_significant and not change.is_clear:
        test = replace(test, note=f"{test.note} unconfirmed: A check doesn't confirm this difference.".strip())
    extra = test.extra | {"p_holm": change.adjusted}
    yield replace(test, term=f"test.{name}.{by}", label=f"{label}, by {change.by}: F", extra=extra)
    if found.slope:
        yield replace(found.slope, term=f"slope.{name}.{by}", label=f"{label}, per unit of {by}")
        return
    for cell, each in found.cells:
        levels = ",".join(f"{key}={level}" for key, level in cell.items())
        yield replace(each, term=f"{name}.{levels}", label=f"{label} where {_where(cell)}")


def _blocks(title: str, changes: list[Change]) -> Iterator[Finding | Table | Figure | str]:
    tested = sum(each.adjusted is not None for each in changes)
    yield f"{ABOUT[title]} The tests are exploratory" + (
        f", and Holm's method adjusts for all {tested}." if tested > 1 else "."
    )
    by_term = {by: list(own) for by, own in groupby(changes, lambda each: each.by)}
    clear = [by for by, own in by_term.items() if any(each.is_clear for each in own)]
    drawn = list(dict.fromkeys([*clear, *(by_term if title == CONDITIONS else ())]))[:MOST_FIGURES]
    for by, own in by_term.items():
        term = own[0].term
        yield from _findings(own)
        if by in drawn and (panels := [each for each in own if each.adjusted is not None]):
            at = "one standard deviation either side of its mean" if term[0].is_numeric else "each level"
            name = "by-" + "-".join(each.name for each in term)
            yield Figure(name, f"By {by}: estimates at {at}, with 95% intervals.", partial(_draw, panels), (7.0, 2.9))
    rows = [
        (each.by, _capital(each.measure.words), _f(each.found.test), p_value(each.found.test.p), p_value(each.adjusted))
        for each in changes
        if each.adjusted is not None and each.found.test.p is not None
    ]
    if rows:
        table = pd.DataFrame(rows, columns=["By", "Result", "Test", "p", "Holm's p"])
        note = "Columns of materials treat the items as a sample. The other tests speak of these materials only."
        yield Table(f"Every test of {title.lower()}", table, note)


def _findings(changes: list[Change]) -> Iterator[Finding]:
    by = changes[0].by
    for each in (each for each in changes if each.is_significant):
        if not each.is_clear:
            text = f"It isn't clear that {each.measure.words} differed by {by}. The test is significant, but a check "
            yield Finding(f"{text}doesn't confirm it. {each.measure.doubt}", _evidence(each))
        else:
            yield Finding(f"{_sentence(each)} {'' if each.checks else each.measure.doubt}".strip(), _evidence(each))
    if unclear := [each for each in changes if each.adjusted is not None and not each.is_significant]:
        words = _either(unclear)
        verb = "changed with" if changes[0].term[0].is_numeric else "differed by"
        text = f"The data don't show that {words} {verb} {by}."
        if changes[0].term[1:]:
            text = f"The data don't show that {by.replace('×', 'and')} interact in their effect on {words}."
        yield Finding(text, " ".join(f"{_capital(each.measure.words)}: {_evidence(each)}" for each in unclear))
    if untested := [each for each in changes if each.adjusted is None]:
        words = _either(untested)
        yield Finding(f"These data can't show whether {words} differed by {by}.", untested[0].found.test.explanation)


def _either(changes: list[Change]) -> str:
    *others, last = (each.measure.words for each in changes)
    return f"{', '.join(others)} or {last}" if others else last


def _sentence(change: Change) -> str:
    words, found = _capital(change.measure.words), change.found
    if found.slope:
        size, verb = _amount(found.slope).lstrip("−"), "rose" if (found.slope.estimate or 0) > 0 else "fell"
        return f"{words} {verb} by {size} with each unit of {change.by}."
    cells = [(cell, each) for cell, each in found.cells if each.estimate is not None]
    ranked = sorted(cells, key=lambda pair: pair[1].estimate or 0)
    if change.term[1:]:
        first, second = (each.name for each in change.term)
        text = f"The effect of {first} on {change.measure.words} depended on {second}."
        named = [f"{_amount(each)} where {_where(cell)}" for cell, each in cells]
        return f"{text} It was {', '.join(named)}." if 0 < len(cells) <= MOST_NAMED else text
    if len(cells) < 2:
        return f"{words} differed by {change.by}."
    high, low = (f"{_where(cell)} ({_amount(each)})" for cell, each in (ranked[-1], ranked[0]))
    if len(cells) == 2:
        return f"{words} was higher where {high} than where {low}."
    return f"{words} differed by {change.by}. It was highest where {high} and lowest where {low}."


def _evidence(change: Change) -> str:
    test = change.found.test
    assert test.p is not None and change.adjusted is not None
    return f"{_f(test)}, {p_phrase(test.p)}, Holm's {p_phrase(change.adjusted)}. {test.explanation}".strip()


def _f(test: Estimate) -> str:
    return MISSING if test.df is None else f"F({test.extra['df_effect']}, {test.df:.0f}) = {decimal(test.statistic)}"


def _amount(found: Estimate) -> str:
    return decimal(found.estimate, apa.places_for(found.se))


def _where(cell: Cell) -> str:
    return " and ".join(f"{name} is {level}" for name, level in cell.items())


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def _draw(changes: list[Change], canvas: "Canvas") -> None:
    first, *second = (each.name for each in changes[0].term)
    for axes, change in zip(canvas.subplots(1, len(changes), squeeze=False)[0], changes, strict=True):
        cells = change.found.cells
        across = list(dict.fromkeys(cell[first] for cell, _ in cells))
        series = list(dict.fromkeys(cell[second[0]] for cell, _ in cells)) if second else [""]
        for place, level in enumerate(series):
            own = [(each.estimate, each.upper) for cell, each in cells if not second or cell[second[0]] == level]
            y, upper = np.array(own, float).T
            x = np.arange(len(across)) + 0.3 * ((place + 0.5) / len(series) - 0.5)
            label = f"{second[0]}: {level}" if second and change is changes[0] else None
            axes.errorbar(x, y, upper - y, fmt="o-" if change.found.slope else "o", capsize=3, label=label)
        ticks = [f"{each:.3g}" if isinstance(each, float) else str(each) for each in across]
        slanted = {"rotation": 35, "ha": "right"} if sum(map(len, ticks)) > 60 / len(changes) else {}
        axes.set_xticks(range(len(across)), ticks, **slanted)
        axes.set(xlabel=first, xlim=(-0.5, len(across) - 0.5))
        axes.set_title(_capital(change.measure.words.removeprefix("the ")))
    if second:
        canvas.legend(loc="outside upper center", ncols=4)

"""A family's results by condition, material or covariate, as estimates, sentences, figures and tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.core.results import Estimate, Figure, Finding, Results, Section, Shown, Table
from analysis.stats.coding import Cell
from analysis.stats.linear import holm
from analysis.stats.moderation import Comparison, Term

from . import apa
from .formatting import MISSING, decimal, direction, in_words, p_phrase, p_value, with_interval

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


@dataclass(frozen=True)
class Subject:
    """A result that may differ by condition."""

    name: str
    """Its term in estimates.csv."""
    words: str
    """As the subject of a sentence: "the prediction error"."""
    doubt: str = ""
    """What could explain a difference that no check has confirmed."""
    is_reported: bool = True
    """Otherwise it appears only among the estimates."""
    signs: Mapping[int, str] = field(default_factory=dict)
    """What people are called if it is above zero (1), below it (-1) or neither (0)."""

    @property
    def label(self) -> str:
        return _capital(self.words.removeprefix("the "))


@dataclass(frozen=True)
class Change:
    term: Term
    subject: Subject
    found: Comparison
    checks: Sequence[Comparison] = ()
    """By other estimates of the subject. A difference is stated only if they agree."""
    adjusted: float | None = None
    """Holm's p."""

    @property
    def by(self) -> str:
        return " × ".join(each.name for each in self.term)

    @property
    def test_name(self) -> str:
        return f"test.{self.subject.name}.{':'.join(each.name for each in self.term)}"

    @property
    def is_significant(self) -> bool:
        return self.adjusted is not None and self.adjusted < ALPHA

    @property
    def is_clear(self) -> bool:
        return self.is_significant and all(_agrees(self.found, check) for check in self.checks)


def _agrees(found: Comparison, check: Comparison) -> bool:
    """With two levels or a slope, this is a one-sided test in the direction found."""
    theirs = [each.estimate for _, each in check.cells]
    ours = [each.estimate for _, each in found.cells]
    if len(ours) != 2 or len(theirs) != 2:
        return (check.test.p or 0) < ALPHA
    return (check.test.p or 0) < 2 * ALPHA and np.diff(np.array([ours, theirs], float)).prod() > 0


def with_holm(changes: list[Change]) -> list[Change]:
    ps = {n: p for n, each in enumerate(changes) if each.subject.is_reported and (p := each.found.test.p) is not None}
    adjusted = dict(zip(ps, holm(list(ps.values())), strict=True))
    return [replace(each, adjusted=adjusted.get(place)) for place, each in enumerate(changes)]


def section_of(
    title: str, changes: list[Change], method: str, *, told: Sequence[Change] = (), absent: Sequence[str] = ()
) -> Results:
    """`told` have had their sentence already. `absent` are the conditions that don't vary in the data."""
    reported = [each for each in changes if each.subject.is_reported]
    blocks = [f"{ABOUT[title]} {method}", *_blocks(title, reported, told)] if reported else []
    if absent:
        blocks.append(f"The data hold fewer than two levels of {in_words(absent)}, so none are compared.")
    estimates = [found for each in changes for found in _estimates(each)]
    return Results(estimates, sections=[Section(title, blocks)] if blocks else [])


def _estimates(change: Change) -> Iterator[Estimate]:
    name, label, found, test = change.subject.name, change.subject.label, change.found, change.found.test
    if change.is_significant and not change.is_clear:
        test = replace(test, note=f"{test.note} unconfirmed: A check doesn't confirm this difference.".strip())
    extra = test.extra | {"p_holm": change.adjusted}
    yield replace(test, term=change.test_name, label=f"{label}, by {change.by}: F", extra=extra)
    if found.slope:
        yield replace(found.slope, term=f"slope.{name}.{change.by}", label=f"{label}, per unit of {change.by}")
        return
    for cell, each in found.cells:
        levels = ",".join(f"{key}={level}" for key, level in cell.items())
        yield replace(each, term=f"{name}.{levels}", label=f"{label} where {_where(cell)}")
    if found.difference:
        term = f"difference.{name}.{change.by}={','.join(pair := _pair(change))}"
        yield replace(found.difference, term=term, label=f"{label}, {' minus '.join(pair)}")


def _blocks(title: str, changes: list[Change], told: Sequence[Change]) -> Iterator[Shown]:
    by_term = {each.by: [other for other in changes if other.by == each.by] for each in changes}
    clear = [by for by, own in by_term.items() if any(each.is_clear for each in own)]
    drawn = list(dict.fromkeys([*clear, *(by_term if title == CONDITIONS else ())]))[:MOST_FIGURES]
    for by, own in by_term.items():
        yield from findings([each for each in own if each not in told])
        if by in drawn and (panels := [each for each in own if each.adjusted is not None]):
            at = "one standard deviation either side of its mean" if panels[0].found.slope else "each level"
            name = "by-" + "-".join(each.name for each in own[0].term)
            yield Figure(name, f"By {by}: estimates at {at}, with 95% intervals.", partial(_draw, panels), (7.0, 2.9))
    levels: dict[str, dict[str, str]] = {}
    for change in (each for each in changes if not each.found.slope):
        for cell, found in _known(change):
            levels.setdefault(_where(cell), {})[change.subject.label] = with_interval(found, apa.places_for(found.se))
    if levels:
        table = pd.DataFrame([{"Where": where, **own} for where, own in levels.items()]).fillna(MISSING)
        yield Table("Estimates by level", table, "Brackets hold unadjusted 95% intervals.")
    rows = [
        (each.by, each.subject.label, _f(each.found.test), p_value(each.found.test.p), p_value(each.adjusted))
        for each in changes
        if each.adjusted is not None and each.found.test.p is not None
    ]
    if rows:
        yield Table(
            f"Every test of {title.lower()}", pd.DataFrame(rows, columns=["By", "Result", "Test", "p", "Holm's p"])
        )


def findings(changes: list[Change]) -> Iterator[Finding]:
    """A sentence for each significant change. The others are summed up together, so they must share their term."""
    for each in (each for each in changes if each.is_significant):
        if not each.is_clear:
            text = f"It isn't clear that {each.subject.words} differed by {each.by}. The test is significant, but a "
            yield Finding(f"{text}check doesn't confirm it. {each.subject.doubt}", _evidence(each))
        else:
            yield Finding(f"{_sentence(each)} {'' if each.checks else each.subject.doubt}".strip(), _evidence(each))
    if unclear := [each for each in changes if each.adjusted is not None and not each.is_significant]:
        words, by = in_words((each.subject.words for each in unclear), "or"), unclear[0].by
        text = f"The data don't show that {words} {'changed with' if unclear[0].found.slope else 'differed by'} {by}."
        if unclear[0].term[1:]:
            text = f"The data don't show that {by.replace('×', 'and')} interact in their effect on {words}."
        yield Finding(text, " ".join(f"{each.subject.label}: {_evidence(each)}" for each in unclear))
    if untested := [each for each in changes if each.adjusted is None]:
        words, first = in_words((each.subject.words for each in untested), "or"), untested[0]
        yield Finding(f"These data can't show whether {words} differed by {first.by}.", first.found.test.explanation)


def _sentence(change: Change) -> str:
    words, found, cells = _capital(change.subject.words), change.found, _known(change)
    if found.slope:
        size, verb = _amount(found.slope).lstrip("−"), "rose" if (found.slope.estimate or 0) > 0 else "fell"
        return f"{words} {verb} by {size} with each unit of {change.by}."
    if change.term[1:]:
        first, second = (each.name for each in change.term)
        text = f"The effect of {first} on {change.subject.words} depended on {second}."
        named = [f"{_amount(each)} where {_where(cell)}" for cell, each in cells]
        return f"{text} It was {', '.join(named)}." if 0 < len(cells) <= MOST_NAMED else text
    if len(cells) < 2:
        return f"{words} differed by {change.by}."
    if (signs := change.subject.signs) and len(cells) <= MOST_NAMED:
        named = [f"{signs[direction(each)]} for {cell[change.by]} ({_amount(each)})" for cell, each in cells]
        return f"{words} depended on {change.by}. People were {in_words(named)}."
    ranked = sorted(cells, key=lambda pair: pair[1].estimate or 0)
    high, low = (f"{_where(cell)} ({_amount(each)})" for cell, each in (ranked[-1], ranked[0]))
    if len(cells) == 2:
        return f"{words} was higher where {high} than where {low}."
    return f"{words} differed by {change.by}. It was highest where {high} and lowest where {low}."


def _evidence(change: Change) -> str:
    found, test, size = change.found, change.found.test, ""
    assert test.p is not None and change.adjusted is not None
    if contrast := found.slope or found.difference:
        name = "Slope" if found.slope else " − ".join(_pair(change))
        size = f"{name} = {with_interval(contrast, apa.places_for(contrast.se))}, "
    holm_p = f", Holm's {p_phrase(change.adjusted)}" if change.adjusted != test.p else ""
    return f"{size}{_f(test)}, {p_phrase(test.p)}{holm_p}. {test.explanation}".strip()


def _known(change: Change) -> list[tuple[Cell, Estimate]]:
    return [(cell, each) for cell, each in change.found.cells if each.estimate is not None]


def _pair(change: Change) -> list[str]:
    return [str(cell[change.by]) for cell, _ in _known(change)]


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
        if change.subject.signs:
            axes.axhline(0, color="0.25", linewidth=0.8, linestyle="--")
        axes.set(xlabel=first, xlim=(-0.5, len(across) - 0.5))
        axes.set_title(change.subject.label)
    if second:
        canvas.legend(loc="outside upper center", ncols=4)

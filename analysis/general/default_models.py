"""With no hypothesis declared: which answers are outcomes, and which terms each is tested against."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import pandas as pd

from analysis.core.family import family_of
from analysis.stats.formula import Term
from experiments.protocol.expressions import parse_expression
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import FEW_ITEMS, Variate, counterbalancing, outcomes, variates

from .rows import PERSON
from .specification import MOST_EFFECTS, Specification, can_separate, specify, varies_within, width

MOST_OPTIONS, MOST_LEVELS, MOST_COEFFICIENTS, MOST_OUTCOMES = 12, 8, 100, 1000
MOST_FULLY_CROSSED, MOST_PAIRED, MOST_AS_CONDITIONS = 3, 6, 3
LONGEST_LEVEL = 20


@dataclass
class DefaultModels:
    """The default models of an outcome. `left_out` gives the reason for each predictor or term that isn't in them."""

    main: Specification | None = None
    counterbalancing: Specification | None = None
    left_out: dict[str, str] = field(default_factory=dict)


def default_outcomes(protocol: Protocol) -> tuple[list[Variate], dict[str, str]]:
    """Those that are tested, and why each other answer isn't. A family's own measures are its to test."""
    own: set[str] = set()
    if not family_of(protocol).reads_every_answer:
        suppliers = [name for names in protocol.measures.values() for name in names]
        own = {
            *suppliers,
            *(each for name in suppliers if name in protocol.scores for each in protocol.scores[name].sources),
        }
    tested: list[Variate] = []
    left_out = {}
    for outcome in (each for each in outcomes(protocol) if each.base not in own):
        asked = protocol.asked.get(outcome.base)
        if asked and asked.screen.check and asked.screen.check.kind != "manipulation":
            left_out[outcome.base] = "It is a check of attention or comprehension."
        elif asked and asked.question.measure in ("age", "gender"):
            left_out[outcome.base] = "It describes the sample."
        elif asked and asked.question.is_derived:
            left_out[outcome.base] = "It only says who preferred not to answer."
        elif asked and len(asked.question.option_labels) > MOST_OPTIONS:
            left_out[outcome.base] = f"It has more than {MOST_OPTIONS} options."
        elif len(tested) == MOST_OUTCOMES:
            left_out[outcome.base] = f"At most {MOST_OUTCOMES:,} outcomes are tested."
        else:
            tested.append(outcome)
    return tested, left_out


def design_variates(protocol: Protocol, loop: str) -> list[Variate]:
    """All that the researcher varied, for an outcome in this loop or in none."""
    found = (each for each in variates(protocol).values() if not each.is_answer and each.loop in ("", loop))
    varied = [each for each in found if each.kind == "number" or len(each.levels) > 1]
    return sorted(varied, key=lambda each: ["factor", "derived", "material", "item"].index(each.source))


def choose(protocol: Protocol, outcome: Variate, rows: pd.DataFrame) -> DefaultModels:
    """`rows` are those with a value of the outcome, and have a column for each of `design_variates`."""
    choice, balancing = DefaultModels(), counterbalancing(protocol)
    present = [each for each in design_variates(protocol, outcome.loop) if rows[each.column].nunique() > 1]
    candidates, scenario = _candidates(protocol, [each for each in present if each.name not in balancing], rows, choice)
    terms: list[Term] = []
    for each in candidates:
        if each.source == "item" and not _items_are_conditions(rows, each.name, terms):
            continue
        if fault := _fault(rows, terms, (each.column,)):
            choice.left_out[each.name] = fault
        else:
            terms.append((each.column,))
    names = [name for (name,) in terms]
    for term in _interactions(names):
        if not all(part in terms for part in combinations(term, len(term) - 1)):
            continue
        if fault := _fault(rows, terms, term) or _uses_up_items(rows, outcome, terms, term):
            choice.left_out[" × ".join(term)] = fault
        else:
            terms.append(term)
    if len(names) > MOST_FULLY_CROSSED:
        most = "Only pairs are crossed" if len(names) <= MOST_PAIRED else "None is crossed"
        choice.left_out["Further interactions"] = f"{most} when there are {len(names)} predictors."
    if terms:
        choice.main = specify(rows.dropna(subset=names), outcome, terms, terms, scenario)
    balancing = [each.name for each in present if each.name in balancing]
    extended: list[Term] = [(name,) for name in names]
    for term in [*((name,) for name in balancing), *((name, order) for order in balancing for name in names)]:
        if fault := _fault(rows, extended, term):
            choice.left_out[" × ".join(term)] = fault
        else:
            extended.append(term)
    if extended[len(names) :]:
        complete = rows.dropna(subset=[*names, *balancing])
        choice.counterbalancing = specify(complete, outcome, extended, extended, scenario)
    return choice


def _candidates(
    protocol: Protocol, present: list[Variate], rows: pd.DataFrame, choice: DefaultModels
) -> tuple[list[Variate], str]:
    """The variates that may be conditions, and any column that groups the items into scenarios."""
    formulas = [protocol.scores[each.name].formula or "" for each in present if each.name in protocol.scores]
    behind = {str(name) for formula in formulas for name in parse_expression(formula).references}
    repeats, candidates, scenario = rows[PERSON].duplicated().any(), [], ""
    for each in present:
        if each.source == "derived" and rows[each.column].isna().any():
            choice.left_out[each.name] = "It is missing for some answers."
            continue
        if each.source != "material":
            candidates.append(each)
            continue
        items, levels = rows[each.loop].nunique(), rows[each.column].nunique() if each.levels else 0
        once_each = repeats and not rows.duplicated([PERSON, each.column]).any()
        if each.name in behind and counterbalancing(protocol):
            choice.left_out[each.name] = "It only decides which condition an item is in."
        elif repeats and not varies_within(rows, each.column, PERSON):
            choice.left_out[each.name] = "It doesn't vary within a person."
        elif rows[each.column].isna().any():
            choice.left_out[each.name] = f"It is empty for some of each {each.loop}."
        elif levels == items and (items > FEW_ITEMS or max(map(len, each.levels)) > LONGEST_LEVEL):
            choice.left_out[each.name] = f"It is different for every {each.loop}."
        elif levels > MOST_LEVELS or (once_each and FEW_ITEMS < levels < items):
            role = f"It has {levels} values" if scenario else "It groups the items, so it is a random effect"
            choice.left_out[each.name], scenario = f"{role}.", scenario or each.column
        else:
            candidates.append(each)
    return sorted(candidates, key=_rank), scenario


def _rank(variate: Variate) -> tuple[bool, bool, bool, int]:
    """Of columns that vary together, a word such as `gain` names the condition better than a number or a phrase."""
    if variate.source != "material":
        return variate.source == "item", False, False, 0
    is_word = bool(variate.levels) and all(level.replace("_", "").isalpha() for level in variate.levels)
    return False, True, not is_word, len(variate.levels)


def _items_are_conditions(rows: pd.DataFrame, item: str, terms: list[Term]) -> bool:
    """A few items that no column tells apart are compared with each other, as are several with nothing else to test."""
    if any(not varies_within(rows, name, item) for (name,) in terms):
        return False
    return rows[item].nunique() <= (MOST_AS_CONDITIONS if terms else MOST_LEVELS)


def _interactions(names: list[str]) -> Iterator[Term]:
    largest = len(names) if len(names) <= MOST_FULLY_CROSSED else 2 if len(names) <= MOST_PAIRED else 1
    return (term for size in range(2, largest + 1) for term in combinations(names, size))


def _fault(rows: pd.DataFrame, terms: list[Term], term: Term) -> str:
    if sum(width(rows, each) for each in [*terms, term]) > MOST_COEFFICIENTS:
        return f"The model would have more than {MOST_COEFFICIENTS} coefficients."
    return "" if can_separate(rows, [*terms, term]) else "It can't be told apart from the other terms in these data."


def _uses_up_items(rows: pd.DataFrame, outcome: Variate, terms: list[Term], term: Term) -> str:
    """An interaction mustn't cost the main effects their random items, or go without the slopes that it needs."""
    if not outcome.loop:
        return ""
    both, names = [*terms, term], {name for each in terms for name in each}
    varying = {group: {name for name in names if varies_within(rows, name, group)} for group in (PERSON, outcome.loop)}
    for group, within in varying.items():
        effects = 1 + sum(width(rows, each) for each in both if set(each) <= within)
        if set(term) <= within and MOST_EFFECTS < effects < len(rows) / rows[group].nunique():
            return f"The model has no room for its slopes by {group}."
    within = varying[outcome.loop]
    spare = rows[outcome.loop].nunique() - 1 - sum(width(rows, each) for each in both if not set(each) & within)
    is_factorial = all(
        isinstance(rows[name].dtype, pd.CategoricalDtype) and rows[name].nunique() <= FEW_ITEMS for name in term
    )
    return (
        f"There are too few of each {outcome.loop}."
        if not set(term) & within and spare < 2 and not is_factorial
        else ""
    )

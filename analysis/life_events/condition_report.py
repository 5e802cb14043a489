"""Conditions and covariates in sentences, a table and a figure."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from analysis.core.results import Figure, Finding, Results, Section, Table
from analysis.reports.apa import places_for
from analysis.reports.formatting import MISSING, decimal, p_phrase

from .conditions import BIAS, Conditions, Moderation
from .wording import direction, in_words, with_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

METHOD = (
    "Each level has its own allowance for habits that ignore whether news is good, so conditions that differ only in "
    "such a habit don't differ in bias. Events and people are both treated as samples. Each test looks at one thing "
    "without adjusting for the others. The sentences go by p values with Holm's adjustment over this section, and "
    "brackets hold unadjusted 95% intervals."
)
COVARIATES = (
    "Covariates were measured and not assigned, so a relation need not be a cause. These tests are exploratory."
)
OUTLOOKS = {1: "optimistic", -1: "pessimistic", 0: "not clearly biased"}


def finding(found: Moderation) -> Finding:
    subject, by = f"the {found.outcome.label.lower()}", " and ".join(found.names)
    if found.test.p is None:
        return Finding(f"It can't be tested whether {subject} depended on {by}.", found.test.explanation)
    if len(found.names) > 1:
        claim = f"the effect of {found.names[0]} on {subject} depended on {found.names[1]}"
    elif found.is_slope and found.is_clear and found.contrast:
        claim = f"{subject} {'rose' if direction(found.contrast) > 0 else 'fell'} with {by}"
    else:
        claim = f"{subject} depended on {by}"
    if not found.is_clear:
        return Finding(f"There is no clear evidence that {claim}.", _statistic(found))
    return Finding(f"{claim[0].upper()}{claim[1:]}.{_by_level(found)}", _statistic(found))


def _by_level(found: Moderation) -> str:
    if found.is_slope:
        return ""
    known = {level: each for level, each in found.levels.items() if each.estimate is not None}
    if found.outcome is not BIAS:
        return f" It was {in_words(f'{decimal(each.estimate)} for {level}' for level, each in known.items())}."
    parts = [f"{OUTLOOKS[direction(each)]} for {level} ({decimal(each.estimate)})" for level, each in known.items()]
    return f" People were {in_words(parts)}."


def _statistic(found: Moderation) -> str:
    test, contrast = found.test, ""
    if found.contrast:
        places = places_for(found.contrast.se) if found.is_slope else 2
        known = (level for level, each in found.levels.items() if each.estimate is not None)
        contrast = f"{'Slope' if found.is_slope else ' − '.join(known)} = {with_interval(found.contrast, places)}, "
    adjusted = test.extra["p_holm"]
    p = p_phrase(test.p or 0) + (f", Holm's {p_phrase(adjusted)}" if adjusted != test.p else "")
    f = f"F({test.extra['df_effect']}, {test.df:.0f}) = {decimal(test.statistic)}"
    return f"{contrast}{f}, {p}. {test.explanation}".strip()


def results(
    title: str, found: list[Moderation], *, figure: str = "", told: list[Moderation], notes: list[str]
) -> Results:
    """A section with a sentence for each of `told`, and with a figure of that name if one is given."""
    section = Section(title, [finding(each) for each in told])
    if rows := _rows(found):
        labels = list(dict.fromkeys(each.outcome.label for each in found))
        if figure:
            caption = "Estimates with their 95% intervals. A number is shown at one SD below and above its mean."
            draw = partial(_draw, [each for each in found if each.levels])
            section.blocks.append(Figure(figure, caption, draw, (7.0, 0.9 + 0.27 * len(rows))))
        cells = {
            (_row(each, level), each.outcome.label): estimate
            for each in found
            for level, estimate in each.levels.items()
        }
        table = [
            [row, *(with_interval(cells[row, label]) if (row, label) in cells else MISSING for label in labels)]
            for row in rows
        ]
        section.blocks.append(Table("Estimates by level", pd.DataFrame(table, columns=["Level", *labels])))
    section.blocks.extend(notes)
    return Results(
        [estimate for each in found for estimate in each.estimates], sections=[section] if section.blocks else []
    )


def design_results(conditions: Conditions, found: list[Moderation], told: list[Moderation]) -> Results:
    """`told` have had their sentence already."""
    notes = [f"The data don't record {name}, so its levels can't be compared." for name in conditions.unrecorded]
    rest = [each for each in found if each not in told and (len(each.names) == 1 or each.test.p is not None)]
    return results("Conditions", found, figure="conditions", told=rest, notes=[*notes, METHOD] if found else notes)


def covariate_results(conditions: Conditions, traits: tuple[str, ...]) -> Results:
    found = conditions.test(conditions.covariates)
    # Nearly every study has age and gender, so they get a sentence and a figure only when they matter.
    told = [each for each in found if each.is_clear or each.names[0] not in traits]
    covariates = results(
        "Covariates", found, figure="covariates" if told else "", told=told, notes=[COVARIATES] if found else []
    )
    return _led_by_the_rest(covariates, [each for each in found if each not in told])


def counterbalancing_results(conditions: Conditions) -> Results:
    found = conditions.test(conditions.counterbalancing)
    told = [each for each in found if each.is_clear]
    notes = ["These factors only set an order, so they are a check and not a finding."] if found else []
    return _led_by_the_rest(
        results("Counterbalancing", found, told=told, notes=notes), [each for each in found if each not in told]
    )


def pooling_note(conditions: Conditions) -> list[str]:
    """For a section whose numbers could hide opposite effects."""
    names = in_words(each.name for each in conditions.design)
    return [f"This section averages over {names}. For the differences, see Conditions above."] if names else []


def _led_by_the_rest(found: Results, rest: list[Moderation]) -> Results:
    """Adds a sentence for each outcome, about all the moderators that made no clear difference to it."""
    place = len(found.blocks(Finding))
    for outcome in reversed(dict.fromkeys(each.outcome for each in rest)):
        if names := [each.names[0] for each in rest if each.outcome is outcome and each.test.p is not None]:
            text = f"There is no clear evidence that the {outcome.label.lower()} depended on {in_words(names, 'or')}."
            found.sections[0].blocks.insert(place, Finding(text))
    return found


def _row(found: Moderation, level: str) -> str:
    return f"{' × '.join(found.names)}: {level}"


def _rows(found: list[Moderation]) -> list[str]:
    known = ((each, level) for each in found for level, one in each.levels.items() if one.estimate is not None)
    return list(dict.fromkeys(_row(*each) for each in known))


def _draw(found: list[Moderation], canvas: "Canvas") -> None:
    rows, outcomes = _rows(found), list(dict.fromkeys(each.outcome for each in found))
    groups = list(dict.fromkeys(each.names for each in found))
    panels = canvas.subplots(1, len(outcomes), sharey=True, squeeze=False)[0]
    for axes, outcome in zip(panels, outcomes, strict=True):
        for each in (each for each in found if each.outcome is outcome):
            colour = f"C{groups.index(each.names) % 2}"
            for level, one in each.levels.items():
                if one.estimate is not None:
                    row = rows.index(_row(each, level))
                    axes.plot([one.lower, one.upper], [row, row], color=colour)
                    axes.plot(one.estimate, row, "o", color=colour)
        axes.axvline(0, color="0.25", linewidth=0.8, linestyle="--")
        axes.set(xlabel=outcome.label, ylim=(len(rows) - 0.4, -0.6))
    panels[0].set_yticks(range(len(rows)), [row if len(row) <= 44 else f"…{row[-43:]}" for row in rows], size=8)

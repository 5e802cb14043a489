from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.family import Prediction, Stage
from analysis.core.results import Results
from analysis.general.family import General
from experiments.protocol.errors import Problem, measure_needed
from experiments.protocol.respondents import Respondent
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import listed, look_like_proportions, quoted

from .artefacts import LifeEventArtefacts
from .base_rates import BaseRates
from .columns import VALENCES
from .comparisons import compare
from .outline import outline
from .planner import LifeEventPlanner
from .population import ANSWERS, OWN_CHANCES, PER_EVENT, Population
from .respondent import LifeEventRespondent, valence_of
from .scales import proportion
from .summary import summarise
from .trials import event_loop, trial_columns, trial_format, trials_table
from .valence_bias import too_few_events
from .verdict import judge


def _fit_models(data: Dataset, context: Context) -> Results:
    from .fitting.stage import fit_models  # The sampler takes seconds to load, and pages never need it.

    return fit_models(data, context)


class LifeEvents(General):
    essential_measures = ("risk_before", "risk_after")
    measures = (*PER_EVENT, "base_rate")
    traits = (*General.traits, "trait_optimism")
    item_column = "event"
    own_stages = (
        Stage("verdict", judge),
        Stage("measures", summarise),
        Stage("models", _fit_models, slow=True),
        Stage("comparisons", compare),
    )
    planner, artefacts = LifeEventPlanner, LifeEventArtefacts
    trials, trial_format, outline = staticmethod(trials_table), staticmethod(trial_format), staticmethod(outline)
    trial_columns = staticmethod(trial_columns)
    predictions = (Prediction("rational_update", "update", "change in own risk (points; predicted by Bayes' rule)"),)
    has_sensitivity = True

    def problems(self, protocol: Protocol) -> Iterator[Problem]:
        if missing := [measure for measure in OWN_CHANCES if measure not in protocol.measures]:
            for measure in missing:
                yield measure_needed("the life-event analysis", measure)
            return
        measured = [measure for measure in PER_EVENT if measure in protocol.measures]
        suppliers = [name for measure in measured for name in protocol.measures[measure]]
        loops = {loop.name if (loop := protocol.loop_of(name)) else None for name in suppliers}
        if len(loops) > 1 or None in loops:
            where = "inside one loop over the events, or a later loop that has `same_items_as` it"
            yield Problem(("flow",), f"{', '.join(measured)} must all be asked {where}")
            return
        for asked in filter(None, map(protocol.asked.get, suppliers)):
            question = asked.question
            if not (question.is_typed and (bounds := question.bounds) and bounds[0] >= 0 and 10 < bounds[1] <= 100):
                yield Problem(
                    protocol.placed[asked.screen.name].path,
                    f"`{question.name}` supplies {question.measure}, so it must ask for a percentage: "
                    "a number or slider with limits from 0 to 100",
                )
        events = event_loop(protocol)
        rows, path = protocol.tables[events.over], ("materials", events.over)
        yield from _event_problems(rows, events.name, path, has_rates="base_rate" not in protocol.measures)

    def faults(self, protocol: Protocol, runs: Mapping[str, Run]) -> Iterator[Problem]:
        loop = event_loop(protocol)
        for measure, name in ((measure, name) for measure, names in protocol.measures.items() for name in names):
            asked, within = protocol.asked.get(name), protocol.loop_of(name)
            path = protocol.placed[asked.screen.name].path if asked else ("scores", name)
            if measure == "base_rate" and (asked or within not in (None, loop)):
                yield Problem(path, f"`{name}` can't supply base_rate. Only a score about the current event can.")
        yield from BaseRates(protocol, loop).faults(runs.values())

    def warnings(self, protocol: Protocol) -> Iterator[Problem]:
        loop, low, high = event_loop(protocol), 100 * proportion(0), 100 * proportion(100)
        kinds = [valence_of(event) for event in protocol.items[loop.name].values()]
        if obstacle := too_few_events(*map(kinds.count, VALENCES)):
            yield Problem(("materials", loop.over), f"This study can't test for optimism. {obstacle.explanation}")
        elif "base_rate_estimate" not in protocol.measures:
            remedy = "To get a verdict, ask for it with `measure: base_rate_estimate` before showing the rate."
            fault = "This study can't tell optimism from sound reasoning without people's estimate of the base rate."
            yield Problem(protocol.placed[loop.name].path, f"{fault} {remedy}")
        listed_rates = {} if "base_rate" in protocol.measures else protocol.items[loop.name]
        for index, (item, event) in enumerate(listed_rates.items()):
            if not low <= float(event["base_rate"]) <= high:
                yield Problem(
                    ("materials", loop.over, index, "base_rate"),
                    f"The base rate of {item} is {event['base_rate']}%, but the models move every value to within "
                    f"{low:g}% to {high:g}%. Choose another event, or report that it was moved.",
                )

    def needed_measures(self, protocol: Protocol) -> list[str]:
        return [measure for measure in ANSWERS if measure in protocol.measures]

    def priors(self, protocol: Protocol) -> dict[str, str]:
        return dict.fromkeys(("risk_before", "base_rate_estimate"), BaseRates(protocol, event_loop(protocol)).names[0])

    def respondent(self, rng: Random, **settings: Any) -> Respondent:
        return LifeEventRespondent(rng, **LifeEventRespondent.settings_for(Population, settings, "Life-event studies"))


def _event_problems(
    events: list[dict[str, Any]], name: str, path: tuple[str, ...], *, has_rates: bool
) -> Iterator[Problem]:
    rates = pd.to_numeric(pd.Series([event.get("base_rate") for event in events if has_rates]), errors="coerce")
    rules = {"valence": ("negative, positive or neutral", [valence_of(event) in VALENCES for event in events])}
    if has_rates:
        rules["base_rate"] = ("a number from 0 to 100", [0 <= rate <= 100 for rate in rates])
    if absent := [each for each in rules if not any(each in event for event in events)]:
        yield Problem(path, f"the events need a column named {' and one named '.join(absent)}")
        return
    for column, (rule, are_right) in rules.items():
        if wrong := [index for index, is_right in enumerate(are_right) if not is_right]:
            first, event = wrong[0], events[wrong[0]]
            cell = event.get(column)
            found = "empty" if cell in (None, "") else quoted(cell) if isinstance(cell, str) else cell
            fault = f"event {first + 1} ({event.get(name)}): {column} must be {rule}, but is {found}"
            named = listed((index + 1 for index in wrong[1:]), most=10)
            which = "every event" if len(wrong) == len(events) else f"event{'s' if len(wrong) > 2 else ''} {named} too"
            others = f". Correct it for {which}" if len(wrong) > 1 else ""
            yield Problem((*path, first, column), fault + others)
    if look_like_proportions(rates):
        yield Problem(path, "every base_rate is 1 or less, like a proportion; give percentages (25, not 0.25)")

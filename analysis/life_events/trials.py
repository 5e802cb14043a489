"""The trials table, made from people's answers or read from a file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.core.trial_format import Field, Label, Number, Percent, TrialFormat
from experiments.protocol.flow import Loop
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

from .base_rates import BaseRates
from .columns import TRIAL_INPUTS, VALENCES
from .measures import trial_measures
from .population import ANSWERS
from .respondent import valence_of


def trial_format(protocol: Protocol) -> TrialFormat:
    """Measures that the file already holds are ignored and computed afresh."""
    return TrialFormat(
        fields=(
            Field("participant"),
            Field("event"),
            Label("valence", labels=VALENCES, same_within="event"),
            Percent("base_rate"),
            *(Percent(name, blank=True) for name in ANSWERS),
            Number("trait_optimism", required=False, blank=True, same_within="participant", low=-999, high=999),
            Number("age", required=False, blank=True, same_within="participant", low=0, high=130),
        ),
        key=("participant", "event"),
    )


def trials_table(protocol: Protocol, runs: Mapping[str, Run]) -> pd.DataFrame:
    rates = BaseRates(protocol, event_loop(protocol))
    loop = rates.loop.name
    valences = {item: valence_of(row) for item, row in protocol.items[loop].items()}
    rows = []
    for pseudonym, run in runs.items():
        answers = estimates, before, after = [_by_item(run, measure, loop) for measure in ANSWERS]
        rows += [
            (pseudonym, item, valences[item], rates.shown(run, item), *(each.get(item) for each in answers))
            for item in run.items(loop)
            if item in before or item in estimates or item in after
        ]
    table = pd.DataFrame(rows, columns=[column.name for column in TRIAL_INPUTS])
    return trial_measures(table.astype(dict.fromkeys(("base_rate", *ANSWERS), float)))


def event_loop(protocol: Protocol) -> Loop:
    loop = protocol.loop_of(protocol.measures["risk_after"][0])
    assert loop, "`problems` keeps such a protocol from being published"
    return loop


def _by_item(run: Run, measure: str, loop: str) -> dict[str, Any]:
    name, *others = run.protocol.measures[measure]
    if not others and name in run.protocol.asked:  # The usual case, and many times quicker.
        return run.values.get(name, {})
    return {item: value for item in run.items(loop) if (value := run.measure(measure, item)) is not None}

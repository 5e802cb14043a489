"""The trials table, made from people's answers or read from a file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.core.trial_format import Category, Field, Label, Number, Percent, TrialFormat
from experiments.protocol.flow import Loop
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets.columns import Column

from .base_rates import BaseRates
from .columns import RECALL, RECALL_ERROR, TARGET, TARGETS, TRIAL_INPUTS, TRIAL_MEASURES, VALENCES
from .measures import trial_measures
from .population import OWN_CHANCES, PER_EVENT
from .respondent import valence_of

WITHOUT_ESTIMATE = ("participant", "event", "valence", "base_rate", *OWN_CHANCES, "update")


def trial_format(protocol: Protocol) -> TrialFormat:
    """Measures that the file already holds are ignored and computed afresh."""
    return TrialFormat(
        fields=(
            Field("participant"),
            Category("event", levels=tuple(protocol.items[event_loop(protocol).name])),
            Label("valence", labels=VALENCES, same_within="event"),
            Percent("base_rate"),
            *(Percent(name, required=name in OWN_CHANCES, blank=True) for name in PER_EVENT),
            Category(TARGET, required=False, blank=True, levels=TARGETS),
            Number("trait_optimism", required=False, blank=True, same_within="participant", low=-999, high=999),
            Number("age", required=False, blank=True, same_within="participant", low=0, high=130),
        ),
        key=("participant", "event", TARGET),
    )


def trial_columns(protocol: Protocol) -> list[Column]:
    """Those that the protocol's measures can fill."""
    columns = [*TRIAL_INPUTS, *TRIAL_MEASURES]
    if "base_rate_estimate" not in protocol.measures:
        columns = [column for column in columns if column.name in WITHOUT_ESTIMATE]
    return [*columns, RECALL, RECALL_ERROR] if "recall" in protocol.measures else columns


def trials_table(protocol: Protocol, runs: Mapping[str, Run]) -> pd.DataFrame:
    rates = BaseRates(protocol, event_loop(protocol))
    loop, asked = rates.loop.name, [measure for measure in PER_EVENT if measure in protocol.measures]
    valences = {item: valence_of(row) for item, row in protocol.items[loop].items()}
    rows = []
    for pseudonym, run in runs.items():
        answers = [_by_item(run, measure, loop) for measure in asked]
        begun = set().union(*answers)
        rows += [
            (pseudonym, item, valences[item], rates.shown(run, item), *(each.get(item) for each in answers))
            for item in run.items(loop)
            if item in begun
        ]
    table = pd.DataFrame(rows, columns=["participant", "event", "valence", "base_rate", *asked])
    table = trial_measures(table.astype(dict.fromkeys(("base_rate", *asked), float)))
    return table[[column.name for column in trial_columns(protocol)]]


def event_loop(protocol: Protocol) -> Loop:
    loop = protocol.loop_of(protocol.measures["risk_after"][0])
    assert loop, "`problems` keeps such a protocol from being published"
    return loop


def _by_item(run: Run, measure: str, loop: str) -> dict[str, Any]:
    name, *others = run.protocol.measures[measure]
    if not others and name in run.protocol.asked:  # The usual case, and many times quicker.
        return run.values.get(name, {})
    return {item: value for item in run.items(loop) if (value := run.measure(measure, item)) is not None}

"""The family's stage: every estimate, each person's weights, and the report's sections."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.frames import require_columns, require_percentages, require_range
from analysis.core.results import Estimate, Results
from analysis.general.descriptives import mean_with_interval
from analysis.reports.moderation import after_verdicts
from experiments.errors import CredenceError
from experiments.protocol.moderators import Moderator, moderators
from experiments.spreadsheets.columns import Column

from .conditions import condition_results
from .findings import sections
from .grether import WEIGHTS, person_weights
from .measures import GIVEN, KEY, LEFT_OUT, round_measures
from .rounds import Rounds
from .verdicts import DEPARTURES, tests

PERSON_COLUMNS = [
    *(Column(name, WEIGHTS[name][0], "number") for name in ("prior", "signal_for", "signal_against", "asymmetry")),
    Column("n_rounds", "Rounds used", "integer"),
    Column("absolute_deviation", "Mean distance from Bayes' rule, in points", "number"),
    Column("stayed", "Share of signals that left the answer unchanged", "number"),
]
PERSON_MEANS = {
    "deviation": "Belief minus the Bayesian posterior, in points",
    "absolute_deviation": "Distance from the Bayesian posterior, in points",
    "stayed": "Share of informative signals that left the answer unchanged",
    "wrong_way": "Share of informative signals that moved the answer the wrong way",
}


def summarise(data: Dataset, context: Context) -> Results:
    return analyse_trials(data.trials, moderators(data.protocol), simulated=data.simulated)


def analyse_trials(trials: pd.DataFrame, moderators: Sequence[Moderator] = (), *, simulated: bool = False) -> Results:
    """Everything that a trials table of included people can give."""
    _check(trials)
    trials, rounds = round_measures(trials), Rounds(trials)
    found, means = tests(rounds), _person_means(trials)
    estimates = [*_counts(trials), *found.values(), *(each.as_estimate(found) for each in DEPARTURES)]
    for name, label in PERSON_MEANS.items():
        estimates.append(Estimate.of(f"mean.{name}", label, partial(mean_with_interval, means[name])))
    people = person_weights(rounds).join(means, "participant")
    report = sections(trials, people, {each.term: each for each in estimates}, simulated)
    overall = Results(estimates, people, PERSON_COLUMNS, trials, report)
    return after_verdicts(overall, condition_results(trials, rounds, moderators))


def _check(trials: pd.DataFrame) -> None:
    require_columns(trials, (*KEY, *GIVEN))
    if trials.empty:
        raise CredenceError("Nobody who is included answered a round, so there is nothing to analyse.")
    for name in GIVEN:
        require_range(trials[name], 0, 100)
    require_percentages(pd.concat([trials["belief_before"], trials["belief_after"]]).rename("Each belief"))
    if trials[list(KEY)].isna().to_numpy().any() or trials.duplicated(list(KEY)).any():
        raise CredenceError("Every row of the trials table needs a participant, problem and round of its own.")


def _counts(trials: pd.DataFrame) -> list[Estimate]:
    used, reasons = trials[trials["left_out"] == ""], trials["left_out"].value_counts()
    note = f"left_out: {len(trials) - len(used):,} more have no finite log odds." if len(used) < len(trials) else ""
    return [
        Estimate("n_participants", "People analysed", trials["participant"].nunique()),
        Estimate("n_trials", "Rounds in all", len(trials)),
        Estimate("grether.n_participants", "People in Grether's regression", used["participant"].nunique()),
        Estimate("grether.n_rounds", "Rounds in Grether's regression", len(used), note=note),
        *(
            Estimate(f"left_out.{name}", f"Rounds left out for {words}", int(reasons.get(name, 0)))
            for name, words in LEFT_OUT.items()
        ),
    ]


def _person_means(trials: pd.DataFrame) -> pd.DataFrame:
    """These need no log odds, so they keep beliefs of 0 and 100 and conclusive signals."""
    due, update = trials["bayesian_update"], trials["update"]
    informative = (due.abs() > 1e-9) & update.notna()
    table = pd.DataFrame(
        {
            "deviation": trials["deviation"],
            "absolute_deviation": trials["deviation"].abs(),
            "stayed": (update == 0).astype(float).where(informative),
            "wrong_way": (update * due < 0).astype(float).where(informative),
        }
    )
    return table.groupby(trials["participant"], sort=False).mean()

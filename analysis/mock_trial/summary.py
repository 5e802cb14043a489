"""The mock trials' stage: every estimate, each person's measures, and the report's sections."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, Results
from analysis.reports.moderation import after_verdicts
from experiments.protocol.moderators import moderators
from experiments.spreadsheets.columns import Column

from . import findings
from .account_results import account_results
from .adjusted import adjusted_tests
from .attrition import attrition_tests
from .conditions import condition_results
from .design import Design
from .hypotheses import free_choice, hypothesis_tests, mediation
from .measures import noise, trial_measures
from .protocols import design_of
from .published import with_published
from .roles import with_sides
from .verdicts import hypotheses_of

PERSON_MEASURES = [
    Column("role", "Role"),
    Column("ape", "Affective prediction error", "number"),
    Column("ape_trial1", "Error, first trial", "number"),
    Column("ape_trial2", "Error, second trial", "number"),
    Column("update", "Change in chance of guilt", "number"),
    Column("aligned_update", "Update toward own side", "number"),
    Column("predicted_update", "Model's predicted update", "number"),
    Column("noise", "Noise", "number"),
    Column("beta1", "Weight of validity (beta1)", "number"),
]


def summarise(data: Dataset, context: Context) -> Results:
    design = design_of(data.protocol)
    results = analyse_trials(data.trials, design, context.seed, simulated=data.simulated)
    assert results.trials is not None
    results = after_verdicts(results, condition_results(results.trials, design, moderators(data.protocol)))
    if "file" in data.source:
        return results + Results(sections=[findings.attrition({})])
    people = data.people[data.people["participant"].isin(list(data.runs))]  # Not those who took an unlike version.
    ended = {name for name, run in data.runs.items() if run.finished}
    finished = people["participant"].isin(ended) | (people["status"] == "withdrawn")
    tests = attrition_tests(people.assign(finished=finished), data.all_trials)
    tests = [with_published(each, design.paper_study) for each in tests]
    return results + Results(tests, sections=[findings.attrition({each.term: each for each in tests})])


def analyse_trials(
    trials: pd.DataFrame, design: Design | None = None, seed: int = 1, *, simulated: bool = False
) -> Results:
    """Everything that a trials table of included people can give. Without a design, the table gives one."""
    design = design or Design.of_table(trials)
    trials = trial_measures(with_sides(trials, design.sides))
    trials = trials.assign(noise=noise(trials)) if design.certainty else trials
    found = _counts(trials) + hypothesis_tests(trials, design)
    if design.belief and design.trials > 1:
        found.append(mediation(trials, design, seed))
    if design.free_choice:
        found += free_choice(trials)
    found = [with_published(each, design.paper_study) for each in found]
    found += adjusted_tests(trials, design)
    by_term = {each.term: each for each in found}
    found += [hypothesis.as_estimate(by_term) for hypothesis in hypotheses_of(design)]
    narrative = findings.Narrative(trials, design, by_term, simulated)
    results = Results(found, trials=trials, sections=narrative.sections())
    if design.belief:
        results += account_results(trials, seed, narrative.qualified)
    assert results.trials is not None
    people = person_measures(results.trials, design)
    columns = [column for column in PERSON_MEASURES if column.name in people]
    return replace(results, participants=people, participant_columns=columns)


def _counts(trials: pd.DataFrame) -> list[Estimate]:
    done = trials["ape"].notna()
    note = "" if done.all() else f"incomplete_trials: Left out {(~done).sum():,} with an affect rating missing."
    return [
        Estimate("n_participants", "People analysed", trials["participant"][done].nunique()),
        Estimate("n_trials", "Trials analysed", int(done.sum()), note=note),
    ]


def person_measures(trials: pd.DataFrame, design: Design) -> pd.DataFrame:
    """A row per person. Someone with several trials gets the mean over those that have the measure."""
    groups = trials.groupby("participant", sort=False)
    people = groups[[each.name for each in PERSON_MEASURES if each.kind == "number" and each.name in trials]].mean()
    people.insert(0, "role", groups["role"].first())
    lacking = {"missing_affect: A rating of affect is missing.": people["ape"].isna()}
    if design.trials > 1:
        for place, rows in enumerate((trials["trial"] == 1, trials["trial"] > 1), 1):
            people.insert(1 + place, f"ape_trial{place}", trials[rows].groupby("participant")["ape"].mean())
        lacking["missing_trial: Only one trial is complete."] = people.filter(like="ape_trial").isna().any(axis=1)
    if design.belief:
        lacking["missing_belief: A belief is missing."] = people["update"].isna()
        unfitted = "too_few_people: The model needs four people with every answer."
        why = "missing_rating: The model needs every rating." if people["predicted_update"].count() else unfitted
        lacking[why] = people["predicted_update"].isna()
    if design.certainty:
        lacking["missing_certainty: Noise needs a rating of certainty."] = people["noise"].isna()
    return people.assign(note=np.select(list(lacking.values()), list(lacking), "")).reset_index()

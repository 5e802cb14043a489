"""Measures that need no fitting. Each function takes a trials table, in percent, with a row per person and event."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.core.frames import require_columns, require_labels, require_percentages
from analysis.core.results import Estimate, NotEstimable
from analysis.stats.ordering import number_people

from .columns import PERSON_MEASURES, VALENCES
from .population import ANSWERS, OWN_CHANCES
from .rules import best_rules
from .scales import expit, is_good_news, log_odds, proportion, signs_of

PERCENTAGES = ("base_rate", *ANSWERS)
# Changes that vary by less than this, as proportions, differ only by rounding error.
CONSTANT = 1e-12
NO_TRIALS = "no_complete_trials: No trial has all three answers."
NO_ESTIMATES = "no_base_rate_estimate: Bayes' rule predicts nothing without the person's estimate of the base rate."
ONE_TRIAL = "too_few_trials: R² needs at least two complete trials."
TWO_TRIALS = "two_trials: With two trials R² is always 1."
NEVER_UPDATES = "never_updates: No answer changed, so R² is undefined."
SAME_UPDATE = "constant_update: Every answer changed by the same amount, so R² is undefined."
SAME_PREDICTION = "constant_prediction: The same change is predicted on every trial, so R² is undefined."


def trial_measures(trials: pd.DataFrame) -> pd.DataFrame:
    """The table with the columns of `columns.TRIAL_MEASURES` added. A measure is missing where an input is.

    With x own risk before, b the true and b~ the estimated base rate, Bayes' rule predicts
    logit y = logit x + logit b − logit b~ (Powell, 2022, equation 4).
    """
    if "base_rate_estimate" not in trials:
        trials = trials.assign(base_rate_estimate=np.nan)
    require_columns(trials, ("valence", *PERCENTAGES))
    require_labels(trials["valence"], VALENCES)
    rate, estimate, before, after = (
        trials[name].astype(float) for name in ("base_rate", "base_rate_estimate", "risk_before", "risk_after")
    )
    evidence = log_odds(rate) - log_odds(estimate)
    prediction = 100 * expit(log_odds(before) + evidence)
    signs = signs_of(trials["valence"])
    good = is_good_news(signs, rate, estimate).astype("Int64")
    if "recall" in trials:
        trials = trials.assign(recall_error=(trials["recall"].astype(float) - rate).abs())
    return trials.assign(
        estimation_error=rate - estimate,
        update=after - before,
        log_evidence=evidence,
        good_news=good.mask(evidence.isna() | (signs == 0)),
        rational_prediction=prediction,
        rational_update=prediction - before,
        deviation=after - prediction,
    )


def complete_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials that have all three answers."""
    return trials.dropna(subset=list(PERCENTAGES))


def has_estimates(trials: pd.DataFrame) -> bool:
    """Whether people estimated the base rate, which not every design asks."""
    return "base_rate_estimate" in trials and bool(trials["base_rate_estimate"].notna().any())


def usable_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials that have every answer that the design asks for."""
    return complete_trials(trials) if has_estimates(trials) else trials.dropna(subset=["base_rate", *OWN_CHANCES])


def in_stable_order(trials: pd.DataFrame) -> pd.DataFrame:
    """By person and event, so that a seed gives the same draws whatever people are called and however rows come."""
    person = number_people(trials["participant"], trials.filter(PERCENTAGES).to_numpy(float))
    event, _ = pd.factorize(trials["event"], sort=True)
    return trials.take(np.lexsort((event, person))).reset_index(drop=True)


def change_r2(trials: pd.DataFrame, prediction: pd.Series, by: pd.Series | None = None) -> pd.DataFrame:
    """The squared correlation of predicted with observed change, on clamped values, for each value of `by`.

    `prediction` is any model's risk_after, in percent, for complete trials. Gives `r2` and a `note` that says why
    where it is missing.
    """
    by = pd.Series(0, trials.index) if by is None else by
    before = proportion(trials["risk_before"])
    changes = pd.DataFrame({"x": prediction / 100 - before, "y": proportion(trials["risk_after"]) - before})
    groups = changes.groupby(by, sort=False)
    x, y = (changes[name] - groups[name].transform("mean") for name in "xy")
    sums = pd.DataFrame({"xx": x * x, "yy": y * y, "xy": x * y}).groupby(by, sort=False).sum()
    highest, size = groups.max(), groups.size()
    constant = highest - groups.min() < CONSTANT
    undefined = {
        ONE_TRIAL: size < 2,
        NEVER_UPDATES: constant["y"] & (highest["y"].abs() < CONSTANT),
        SAME_UPDATE: constant["y"],
        SAME_PREDICTION: constant["x"],
    }
    note = np.select([*undefined.values(), size == 2], [*undefined, TWO_TRIALS], "")
    r2 = (sums["xy"] ** 2 / (sums["xx"] * sums["yy"])).clip(upper=1)
    return pd.DataFrame({"r2": r2.mask(constant.any(axis="columns")), "note": note})


def overall_r2(trials: pd.DataFrame, prediction: pd.Series) -> dict[str, Any]:
    """`change_r2` over all the trials, as the fields of an Estimate."""
    if trials.empty:
        return {"note": NO_TRIALS}
    fit = change_r2(trials, prediction).iloc[0]
    return {"estimate": None if np.isnan(fit["r2"]) else float(fit["r2"]), "note": fit["note"]}


def person_measures(trials: pd.DataFrame, people: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row per person with `columns.PERSON_MEASURES`, over their complete trials.

    `people` says who is listed and may give `trait_optimism` and `age`. By default both come from `trials`.
    """
    trials = trial_measures(trials)
    done = usable_trials(trials)
    if people is None:  # A bare table, whose numbers no form or file reader has checked.
        for name in PERCENTAGES:
            require_percentages(trials[name])
        people = trials.groupby("participant", sort=False).first().reset_index()
    signed = done[["estimation_error", "update", "rational_update"]]
    averaged = pd.concat([signed, signed.abs().add_prefix("abs_"), done["deviation"]], axis="columns")
    by_person = done.groupby("participant", sort=False)
    fit = change_r2(done, done["rational_prediction"], done["participant"])
    if not has_estimates(trials):
        fit = fit.assign(r2=np.nan, note=NO_ESTIMATES)
    counts = {"n_trials": by_person.size(), "n_good_news": by_person["good_news"].sum()}
    same = pd.DataFrame(
        {"share_unchanged": done["update"] == 0, "share_copied": done["risk_after"] == done["base_rate"]}
    )
    table = (
        averaged.groupby(done["participant"], sort=False)
        .mean()
        .add_prefix("mean_")
        .assign(**counts, rational_r2=fit["r2"], note=fit["note"])
        .assign(best_rule=best_rules(complete_trials(done)), **same.groupby(done["participant"]).mean())
        .reindex(people["participant"])
        .fillna(dict.fromkeys(counts, 0) | {"note": NO_TRIALS})
        .astype(dict.fromkeys(counts, int))
    )
    traits = people.set_index("participant").reindex(columns=["trait_optimism", "age"])
    table = table.join(traits.apply(pd.to_numeric, errors="coerce").astype(float))
    if not has_estimates(trials):
        table["n_good_news"] = np.nan
    return table[[*(column.name for column in PERSON_MEASURES), "note"]].reset_index()


def estimates(trials: pd.DataFrame, persons: pd.DataFrame | None = None) -> list[Estimate]:
    """`persons` saves computing `person_measures` again."""
    done = usable_trials(trial_measures(trials))
    own_r2 = (person_measures(trials) if persons is None else persons)["rational_r2"]
    r2 = overall_r2(done, done["rational_prediction"]) if has_estimates(done) or done.empty else {"note": NO_ESTIMATES}

    def close_to_rational() -> int:
        if not own_r2.count():
            raise NotEstimable("no_own_r2", "Nobody has an R² of their own; participants.csv says why.")
        return int((own_r2 > 0.9).sum())

    dropped = len(trials) - len(done)
    note = f"incomplete_trials: Left out {dropped:,} with an answer missing." if dropped else ""
    return [
        Estimate("n_participants", "People analysed", done["participant"].nunique()),
        Estimate("n_trials", "Trials analysed", len(done), note=note),
        Estimate("rational.r2", "R² of the rational model's predicted change with observed change", **r2),
        Estimate.of("rational.n_r2_above_90", "People whose own rational R² is above .90", close_to_rational),
    ]

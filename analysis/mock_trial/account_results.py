"""The model's predictions and its comparison with its rivals, as estimates and a section of the report."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from analysis.core.results import Estimate, Figure, Finding, NotEstimable, Results, Section, Table
from analysis.reports.formatting import decimal

from . import figures
from .accounts import Account, Comparison, Evidence, compare_accounts, fit_account, own_beta1
from .model import ACCOUNTS, ASSUMED_BETA1

OTHER_BETA1 = (2, 8)
FORMULAS = {
    "constant": "c",
    "affect": "c + k (observed − 5)",
    "dissonance": "c + k (5 − observed)",
    "delta_rule": "c + k × error",
    "bayesian": "c + predicted update",
}
METHOD = (
    "Each account predicts how far people move toward their own side. It is fitted to nine tenths of the people and "
    "scored on the rest, ten times over. The simplest account within one standard error of the lowest error is named; "
    "among equally simple ones, the one with the lower error. The paper fits no model, so nothing published compares."
)


def account_results(trials: pd.DataFrame, seed: int, qualified: Callable[[Finding], Finding]) -> Results:
    """The estimates, the section, and `trials` with `beta1` and `predicted_update` added.

    The accounts don't allow for drift, so `qualified` sets one that rests on errors against the verdict.
    """
    evidence = Evidence.of(trials)
    used = evidence[evidence.complete]
    trials = trials.assign(beta1=evidence.beta1, predicted_update=np.nan)
    results = Results([Estimate("model.n_trials", "Trials that the accounts are fitted to", len(used.update))])
    section = Section("The model against its rivals", [])
    try:
        fitted = {name: fit_account(name, used) for name in ACCOUNTS}
    except NotEstimable as reason:
        results.estimates.append(Estimate("model.bayesian.s0", "Bayesian account: s0", note=str(reason)))
    else:
        trials["predicted_update"] = fitted["bayesian"].movement(evidence) + 0.0
        results.estimates += [each for account in fitted.values() for each in _parameters(account)]
    try:
        comparison = compare_accounts(trials, seed)
    except NotEstimable as reason:
        lacking = Estimate("accounts.n_contenders", "Accounts that fit as well as the best", note=str(reason))
        results.estimates.append(lacking)
        section.blocks.append(Finding("The five accounts can't be compared.", lacking.explanation))
        return results + Results(trials=trials, sections=[section])
    results.estimates += _scores(comparison)
    caption = (
        "Left: how much worse each account predicts held-out people than the best one, ± one paired standard error. "
        "Right: mean update against the Bayesian account's prediction, in up to ten groups, with 95% intervals."
    )
    figure = Figure("accounts", caption, partial(figures.accounts, comparison, used), (7.0, 3.0))
    named = qualified(_named(comparison)) if comparison.winner in ("delta_rule", "bayesian") else _named(comparison)
    section.blocks.extend([named, METHOD, _table(comparison), figure])
    if np.isnan(own := own_beta1(trials)).all():
        others = {beta1: compare_accounts(trials, seed, beta1) for beta1 in OTHER_BETA1}
        results.estimates += [each for beta1, other in others.items() for each in _sensitivity(beta1, other)]
        section.blocks.append(_sensitivity_table(others | {ASSUMED_BETA1: comparison}))
    else:
        floored, flat = int((own < 0).sum()), int((own == 0).sum())
        results.estimates.append(Estimate("model.n_beta1_floored", "Trials whose beta1 was raised to 0", floored))
        section.blocks.append(
            "beta1 is how much better each person expected to feel if their side were right than if it were wrong. "
            f"It was negative, and raised to 0, in {floored:,} trials, and exactly 0 in {flat:,}. The model predicts "
            "no update for those."
        )
    return results + Results(trials=trials, sections=[section])


def _title(name: str) -> str:
    return ACCOUNTS[name].capitalize()


def _parameters(account: Account) -> list[Estimate]:
    return [
        Estimate(
            f"model.{account.name}.{name}",
            f"{_title(account.name)}: {name}",
            value,
            note="" if name == "c" else account.note,
        )
        for name, value in account.parameters.items()
    ]


def _scores(comparison: Comparison) -> list[Estimate]:
    found = []
    for name, losses in comparison.losses.items():
        term, title = f"accounts.{name}", _title(name)
        found += [
            Estimate(f"{term}.cv_mse", f"{title}: mean squared error on held-out people", float(losses.mean())),
            Estimate(f"{term}.behind_best", f"{title}: that error minus the lowest", *comparison.behind(name)),
            Estimate(f"{term}.named", f"{title}: 1 if it is the account named", int(name == comparison.winner)),
        ]
    count = len(comparison.contenders)
    note = f"indistinguishable: The data can't tell apart {', '.join(comparison.contenders)}." if count > 1 else ""
    return [*found, Estimate("accounts.n_contenders", "Accounts that fit as well as the best", count, note=note)]


def _named(comparison: Comparison) -> Finding:
    winner, *others = (ACCOUNTS[name] for name in comparison.contenders)
    people, error = len(comparison.losses[comparison.winner]), comparison.losses[comparison.winner].mean()
    statistic = f"Held-out root mean squared error = {error**0.5:.4f}, over {people:,} people."
    if not others:
        return Finding(f"The {winner} account predicts updates best, by over one standard error.", statistic)
    rivals = " or ".join(filter(None, [", ".join(others[:-1]), others[-1]]))
    text = f"The data can't tell the {winner} account from the {rivals} account."
    return Finding(f"{text} The {winner} account is named because none of these is simpler.", statistic)


def _table(comparison: Comparison) -> Table:
    rows = [
        (
            _title(name),
            FORMULAS[name],
            ", ".join(f"{key} = {decimal(value, 3)}" for key, value in account.parameters.items()),
            *(1e4 * value for value in (comparison.losses[name].mean(), *comparison.behind(name))),
            "Named" if name == comparison.winner else "As good" if name in comparison.contenders else "Worse",
        )
        for name, account in comparison.accounts.items()
    ]
    headings = ["Account", "Predicts", "Fitted", "Error", "Behind best", "SE", "Verdict"]
    note = "Errors are mean squares on held-out people, in squared percentage points."
    return Table("The five accounts", pd.DataFrame(rows, columns=headings), note)


def _sensitivity(beta1: float, comparison: Comparison) -> list[Estimate]:
    term, label = f"sensitivity.beta1_{beta1}", f"Bayesian account with beta1 = {beta1}"
    return [
        Estimate(f"{term}.cv_mse", f"{label}: held-out error", float(comparison.losses["bayesian"].mean())),
        Estimate(f"{term}.named", f"{label}: 1 if it is the account named", int(comparison.winner == "bayesian")),
    ]


def _sensitivity_table(comparisons: dict[float, Comparison]) -> Table:
    rows = [
        (beta1, each.accounts["bayesian"].parameters["s0"], 1e4 * each.losses["bayesian"].mean(), _title(each.winner))
        for beta1, each in sorted(comparisons.items())
    ]
    note = f"These data don't measure beta1, the weight of validity in affect, so it is fixed at {ASSUMED_BETA1:g}."
    return Table("Sensitivity to beta1", pd.DataFrame(rows, columns=["beta1", "s0", "Bayesian error", "Named"]), note)

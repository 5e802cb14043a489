"""The fits in words, tables and figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.core.results import Estimate, Finding, Section, Table
from analysis.reports.formatting import bounded, decimal, direction, with_interval, with_test

from ..verdict import beside_verdict
from . import figures
from .estimates import EFFECTS, HIGH_PARETO_K, SIMPLER, TRAITS, Fits
from .posterior import MAX_R_HAT, MIN_ESS

Found = Mapping[str, Estimate]

CONSERVATISM, OPTIMISM = "Powell's conservatism model", "Powell's optimism model"
ALPHA = (
    "Alpha is the weight that a person gives to the evidence, in log odds: 1 is Bayes' rule and 0 ignores it. It comes "
    "from a hierarchical Beta regression (Powell, 2022, equation 6). Brackets hold 95% credible intervals, and people "
    "are labelled by theirs, so someone with few trials can be consistent with rational for lack of data."
)
BETA = (
    "Beta is this model's extra weight on good news (Powell, 2022, equation 7). The paper calls people optimists if "
    "their interval lies above 0, and pessimists if it lies below. These numbers are for comparison with that paper."
)
LOO = (
    "ELPD is how well a model predicts a trial that it hasn't seen, by Pareto-smoothed leave-one-out; higher is "
    f"better. The last columns count trials by Pareto k. Above {HIGH_PARETO_K}, a trial sways the fit so much that its "
    "ELPD is unreliable. A model can predict better for the wrong reason, so a gain is not evidence of a bias."
)


def sections(fits: Fits, found: Found, people: pd.DataFrame, trials: pd.DataFrame, seed: int) -> list[Section]:
    if not fits.posteriors:
        return [Section("Models", [Finding("No model can be fitted.", found["rational.precision"].explanation)])]
    parts = [_conservatism(fits, found, people, seed), _optimism(found, people, trials), _comparison(fits, found)]
    checks = _checks(fits)
    # A failed check comes before the findings that it casts doubt on.
    return [*parts, checks] if all(each.converged for each in fits.posteriors.values()) else [checks, *parts]


def _conservatism(fits: Fits, found: Found, people: pd.DataFrame, seed: int) -> Section:
    alpha, r2 = found["conservatism.alpha"], found["conservatism.r2"]
    if alpha.estimate is None:
        return Section(CONSERVATISM, [Finding("The weight on evidence can't be estimated.", alpha.explanation)])
    share = f"{decimal(100 * alpha.estimate, 0)}% of the weight that Bayes' rule gives it"
    low, high = (decimal(100 * (limit or 0), 0) for limit in (alpha.lower, alpha.upper))
    text = {
        -1: f"This model describes people as conservative: on average they gave the evidence {share}.",
        0: f"This model can't tell updating from rational: the evidence got {low}% to {high}% of its due weight.",
        1: f"This model describes people as over-updating: on average they gave the evidence {share}.",
    }[direction(alpha, 1)]
    if direction(alpha) < 0:
        text = "On average people moved against the evidence, so the label “conservative” means only an alpha below 1."
    section = Section(CONSERVATISM, [Finding(text, _mean_and_sd(found, "alpha")), _labels(found, "alpha")])
    if r2.estimate is not None:
        text = f"With an alpha for each person, the model accounts for {r2.estimate:.0%} of the variation in changes."
        section.blocks.append(Finding(text, f"R² = {bounded(r2.estimate, 3)}. {r2.explanation}".strip()))
    trials = fits.design.trials
    section.blocks.extend([ALPHA, figures.predictions(trials, fits["conservatism"].by_trial["prediction"], seed)])
    section.blocks.extend([figures.forest(people), *figures.examples(trials, people, seed)])
    return section


def _optimism(found: Found, people: pd.DataFrame, trials: pd.DataFrame) -> Section:
    beta = found["optimism.beta"]
    if beta.estimate is None:
        return Section(OPTIMISM, [Finding("This model can't be fitted.", beta.explanation)])
    side = {-1: "is below 0", 0: "can't be told from 0", 1: "is above 0"}[direction(beta)]
    finding = Finding(f"In this model, the mean of beta {side}.", _mean_and_sd(found, "beta"))
    section = Section(OPTIMISM, [finding, beside_verdict(beta, trials), _labels(found, "beta")])
    slopes = {trait: found[f"optimism.beta_by_{trait}"] for trait in TRAITS}
    tested = {trait: slope for trait, slope in slopes.items() if slope.p is not None}
    for trait, slope in tested.items():
        verb = {-1: "fell with", 0: "was not clearly related to", 1: "rose with"}[direction(slope)]
        r = f"r = {bounded(people['beta'].corr(people[trait]))}; people: {people[trait].count():,}."
        section.blocks.append(
            Finding(f"This model's beta {verb} {TRAITS[trait]}.", f"Slope = {with_test(slope, 4)} {r}")
        )
    section.blocks.append(BETA)
    untested = [
        f"Beta isn't set against {TRAITS[name]}. {slopes[name].explanation}" for name in slopes if name not in tested
    ]
    section.blocks.extend([*untested, *figures.traits(people, tested)])
    return section


def _mean_and_sd(found: Found, name: str) -> str:
    mean, sd = (found[f"{EFFECTS[name].model}.{term}"] for term in (name, f"{name}_sd"))
    numbers = f"{name.capitalize()} = {with_interval(mean)}; SD between people = {with_interval(sd)}."
    return f"{numbers} {mean.explanation}".strip()


def _labels(found: Found, name: str) -> Finding:
    effect = EFFECTS[name]
    below, around, above = (found[f"{effect.model}.{term}"].estimate for term in effect.counts)
    return Finding(
        f"Person by person, {name}'s 95% interval lies below {effect.rational:g} for {below:,} people, includes it "
        f"for {around:,}, and lies above it for {above:,}."
    )


def _comparison(fits: Fits, found: Found) -> Section:
    section = Section("Model comparison", [])
    for model, simpler in SIMPLER.items():
        gain = found[f"{model}.elpd_gain"]
        if gain.estimate is not None and gain.se is not None:
            clear = abs(gain.estimate) > max(2 * gain.se, 4)  # The SE of a smaller gain is unreliable.
            verdict = ("better" if gain.estimate > 0 else "worse") if clear else "neither clearly better nor worse"
            statistic = f"ELPD gain = {decimal(gain.estimate, 1)}, SE = {decimal(gain.se, 1)}. {gain.explanation}"
            text = f"The {model} model predicts unseen trials {verdict} than the {simpler} model."
            section.blocks.append(Finding(text, statistic.strip()))
    rows = []
    for model, posterior in fits.posteriors.items():
        elpd, pareto_k = posterior.by_trial["elpd"], posterior.by_trial["pareto_k"]
        counts = np.bincount(np.digitize(pareto_k, [HIGH_PARETO_K, 1], right=True), minlength=3)
        rows.append((model.capitalize(), elpd.sum(), elpd.sem() * len(elpd), *counts))
    headings = ["Model", "ELPD", "SE", f"k ≤ {HIGH_PARETO_K}", f"{HIGH_PARETO_K} < k ≤ 1", "k > 1"]
    section.blocks.append(Table("Leave-one-out cross-validation", pd.DataFrame(rows, columns=headings), LOO))
    return section


def _checks(fits: Fits) -> Section:
    rule = f"The checks: R-hat at most {MAX_R_HAT} and bulk ESS over {MIN_ESS:,} for every parameter; no divergences."
    failed = " and ".join(model for model, posterior in fits.posteriors.items() if not posterior.converged)
    text = "Every model passed its convergence checks."
    if failed:
        text = f"Sampling did not converge, even after trying again. Don't rely on these models' estimates: {failed}."
    rows = [
        {
            "Model": model.capitalize(),
            "Parameters": len(posterior.diagnostics),
            "Draws": posterior.n_draws,
            "Highest R-hat": f"{posterior.diagnostics['r_hat'].max():.4f}",
            "Lowest ESS": np.floor(posterior.diagnostics["ess"].min()),
            "Divergences": posterior.divergences,
        }
        for model, posterior in fits.posteriors.items()
    ]
    note = "Four chains of the No-U-Turn sampler. Each posterior-MODEL.nc holds the draws, for ArviZ."
    return Section("Convergence", [Finding(text, rule), Table("Sampler diagnostics", pd.DataFrame(rows), note)])

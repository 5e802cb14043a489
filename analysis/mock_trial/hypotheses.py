"""The tests of underestimation, error-based updating and noise. Each estimate is one contrast of one regression.

Role is coded `side` (+½ accusing, −½ defending) and trial `first` (+½ the first, −½ a later one), so that every other
coefficient is an average over both. Where people give several rows, a regression gets a random intercept per person.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np
import pandas as pd

from analysis.core.results import Estimate, NotEstimable
from analysis.stats.linear import INTERCEPT, Fit, cell_means, holm
from analysis.stats.mediation import indirect_effect
from analysis.stats.mixed import random_intercept

from .design import Design, case_of
from .measures import direction, noise, numbers, person_numbers

TRIALS = {"trial1": (0.5, "first trial"), "trial2": (-0.5, "second trial")}
AFFECT_BY_NOISE = ("noise", "predicted_affect", "observed_affect", "predicted_affect:noise", "observed_affect:noise")
ONE_ROLE = "empty_cell: Only one role has answers, so this is for that role alone."


def hypothesis_tests(trials: pd.DataFrame, design: Design | None = None) -> list[Estimate]:
    """Every contrast that the design allows. Without a design, the table's columns, roles and trials give one."""
    study = Variables(trials, design or Design.of_table(trials))
    found = list(_learning(study) if study.design.trials > 1 else _errors(study))
    if study.design.belief:
        found += _updates(study)
        found += _noise(study) if study.design.certainty else []
        found += _aligned(study) if study.factors or not study.design.certainty else []
    return found


def mediation(trials: pd.DataFrame, design: Design, seed: int = 1) -> Estimate:
    """How much of the drop in updating from the first trial to the second runs through the drop in error."""
    study, person = Variables(trials, design), person_numbers(trials)
    covariates = {name: study[name] for name in study.factors if name != "first"}
    label = "Drop in aligned update that runs through prediction error (bootstrap)"
    try:
        found = indirect_effect(study["first"], study["ape"], study["aligned"], covariates, person, seed)
    except NotEstimable as reason:
        reason = study.empty_cell(~np.isnan(study["aligned"] + study["ape"])) or reason
        return Estimate("aligned.drop_via_ape", label, note=str(reason))
    return Estimate("aligned.drop_via_ape", label, **found)


class Variables(dict[str, np.ndarray]):
    """A trials table as the arrays that the regressions name."""

    def __init__(self, trials: pd.DataFrame, design: Design) -> None:
        self.trials, self.design, self.factors = trials, design, design.factors
        self.outcome = "aligned" if design.noise_prefix else "update"
        """What the noise models explain."""
        self.update({name: numbers(trials, name) for name in ("predicted_affect", "observed_affect")})
        self["ape"] = self["observed_affect"] - self["predicted_affect"]
        self["side"] = direction(trials) / 2
        if design.trials > 1:
            self["first"] = np.where(numbers(trials, "trial") == 1, 0.5, -0.5)
        if design.belief:
            self["update"] = (numbers(trials, "belief_after") - numbers(trials, "belief_before")) / 100
            self["aligned"] = 2 * self["side"] * self["update"]
            self["noise"], self["free_choice"] = noise(trials), numbers(trials, "free_choice")

    @cached_property
    def person(self) -> np.ndarray:
        return pd.factorize(self.trials["participant"].array)[0]

    @cached_property
    def noise_sd(self) -> float:
        known = self["noise"][~np.isnan(self["noise"])]
        # With constant certainty, a slope "at low noise" must fail rather than become the plain slope.
        return known.std(ddof=1) if len(known) and np.ptp(known) else 1

    def regress(self, outcome: str, *terms: str) -> "Model":
        """A term `a:b` is the product of a and b."""
        predictors = {term: reduce(np.multiply, map(self.__getitem__, term.split(":"))) for term in terms}
        return Model(self, random_intercept(self[outcome], predictors, self.person))

    def empty_cell(self, rows: np.ndarray) -> NotEstimable | None:
        """Names each combination of role and trial that none of these rows has."""
        roles = [(self.design.sides[role] / 2, f"{role} role") for role in self.design.roles]
        levels = {"side": roles, "first": list(TRIALS.values())}
        empty = []
        for cell in product(*(levels[name] for name in self.factors)) if rows.any() else ():
            inside = [self[name] == code for name, (code, _) in zip(self.factors, cell, strict=True)]
            if not np.all([rows, *inside], axis=0).any():
                empty.append(" in the ".join(words for _, words in cell))
        where = " or the ".join(empty)
        return NotEstimable("empty_cell", f"There are no complete answers for the {where}.") if empty else None


@dataclass(frozen=True)
class Model:
    study: Variables
    fit: Fit

    def test(self, term: str, label: str, weights: Mapping[str, float]) -> Estimate:
        """Weights on factors that the design lacks are ignored."""
        regression = self.fit.regression
        try:
            return Estimate(
                term, label, **self.fit.contrast({n: w for n, w in weights.items() if n in regression.names})
            )
        except NotEstimable as reason:
            return Estimate(term, label, note=str(self.study.empty_cell(regression.rows) or reason))


def _errors(study: Variables) -> Iterator[Estimate]:
    yield study.regress("ape").test("ape", "Mean affective prediction error", {INTERCEPT: 1})
    if study.design.has_cells:
        yield from _cells(study)


def _cells(study: Variables) -> Iterator[Estimate]:
    cases, roles = study.design.cases_in(study.trials), sorted(study.design.roles)
    case, role = _places(case_of(study.trials), cases), _places(study.trials["role"], roles)
    known = (case >= 0) & (role >= 0)
    means = cell_means(study["ape"][known], (case * len(roles) + role)[known], len(cases) * len(roles))
    adjusted = iter(holm([mean["p"] for mean in means if mean and "p" in mean]))
    for (name, side), mean in zip(product(cases, roles), means, strict=True):
        fields = mean or {"note": f"empty_cell: There are no complete answers for the {side} role in {name}."}
        extra = {"p_holm": next(adjusted) if "p" in fields else None}
        yield Estimate(f"ape.{name}.{side}", f"Mean prediction error: {name}, {side}", **fields, extra=extra)


def _places(labels: pd.Series, levels: list[str]) -> np.ndarray:
    """Each label's place among the levels, or −1."""
    (codes, found), places = pd.factorize(labels.array), {level: place for place, level in enumerate(levels)}
    return np.array([*(places.get(label, -1) for label in found), -1])[codes]


def _learning(study: Variables) -> Iterator[Estimate]:
    both_roles = len(np.unique(study["side"][~np.isnan(study["ape"] + study["side"])])) > 1
    model = study.regress("ape", "first", *["side"] * both_roles)
    if not both_roles and "side" in study.factors:
        model = Model(study, replace(model.fit, note=f"{model.fit.note} {ONE_ROLE}".strip()))
    for trial, (first, words) in TRIALS.items():
        yield model.test(f"ape.{trial}", f"Mean prediction error, {words}", {INTERCEPT: 1, "first": first})
    yield model.test("ape.drop", "Prediction error, first trial minus second", {"first": 1})


def _updates(study: Variables) -> Iterator[Estimate]:
    if not study.factors:
        yield study.regress("update").test("update", "Mean change in the chance of guilt", {INTERCEPT: 1})
        return
    model = study.regress("update", *study.factors, *["side:first"] * (len(study.factors) == 2))
    times = [(f".{trial}", first, f", {words}") for trial, (first, words) in TRIALS.items()]
    for suffix, first, when in times if "first" in study.factors else [("", 0, "")]:
        if "side" in study.factors:
            label = f"Polarization: change in the chance of guilt, accusing minus defending{when}"
            yield model.test(f"polarization{suffix}", label, {"side": 1, "side:first": first})
        for role in study.design.roles:
            side = study.design.sides[role] / 2
            weights = {INTERCEPT: 1, "side": side, "first": first, "side:first": side * first}
            yield model.test(f"update.{role}{suffix}", f"Mean change in the chance of guilt: {role}{when}", weights)
    if len(study.factors) == 2:
        yield model.test("polarization.drop", "Polarization, first trial minus second", {"side:first": 1})


def noise_models(study: Variables) -> tuple[Model, Model, float]:
    """Update on error, update on predicted and observed affect, each by noise, and noise's standard deviation."""
    whole = study.regress(study.outcome, "noise", "ape", "ape:noise", *study.factors)
    return whole, study.regress(study.outcome, *AFFECT_BY_NOISE, *study.factors), study.noise_sd


def _noise(study: Variables) -> Iterator[Estimate]:
    whole, parts, sd = noise_models(study)
    update = "Aligned update" if (prefix := study.design.noise_prefix) else "Update"
    yield whole.test(f"{prefix}ape_by_noise", f"{update}: prediction error × noise", {"ape:noise": 1})
    for model, term, name, words, level in (
        (whole, "ape", "ape", "prediction error", "low"),
        (whole, "ape", "ape", "prediction error", "high"),
        (parts, "observed", "observed_affect", "observed affect", "low"),
        (parts, "predicted", "predicted_affect", "predicted affect", "low"),
    ):
        weights = {name: 1, f"{name}:noise": sd if level == "high" else -sd}
        yield model.test(
            f"{prefix}{term}_slope.{level}_noise", f"{update} per point of {words}, {level} noise", weights
        )
    if study.design.free_choice:
        model = study.regress(study.outcome, *AFFECT_BY_NOISE, "free_choice", *study.factors)
        yield model.test(f"{prefix}free_choice_slope", f"{update} per point of free choice", {"free_choice": 1})


def _aligned(study: Variables) -> Iterator[Estimate]:
    adjusted = study.regress("aligned", "ape", *study.factors)
    yield adjusted.test("aligned.ape_slope", "Aligned update per point of prediction error", {"ape": 1})
    if "side" in study.factors:
        model = study.regress("aligned", "ape", "ape:side", *study.factors)
        yield model.test("aligned.ape_by_role", "That slope, accusing minus defending", {"ape:side": 1})
    if "first" in study.factors:
        label = "Aligned update, first trial minus second"
        yield study.regress("aligned", *study.factors).test("aligned.drop", label, {"first": 1})
        yield adjusted.test("aligned.drop_given_ape", f"{label}, at equal prediction error", {"first": 1})
    if study.design.free_choice and not study.design.certainty:
        model = study.regress("aligned", "ape", "free_choice", *study.factors)
        yield model.test("aligned.free_choice_slope", "Aligned update per point of free choice", {"free_choice": 1})


def free_choice(trials: pd.DataFrame) -> list[Estimate]:
    """Its mode (the lowest, if several tie), median, mean and standard deviation, counting each person once."""
    ratings = pd.Series(numbers(trials, "free_choice")).groupby(trials["participant"].to_numpy()).mean().dropna()
    found = {"mode": ratings.mode().min(), "median": ratings.median(), "mean": ratings.mean(), "sd": ratings.std()}
    lacking = "too_few_people: One rating has no spread." if len(ratings) else "no_data: Nobody rated free choice."
    return [
        Estimate(f"free_choice.{name}", f"Free choice: {'SD' if name == 'sd' else name}", **fields)
        for name, value in found.items()
        for fields in [{"note": lacking} if pd.isna(value) else {"estimate": float(value)}]
    ]

"""Every outcome tested against the design, with Holm's adjustment."""

from dataclasses import dataclass, replace
from itertools import groupby

import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Estimate, Finding, Results, Section, Table
from analysis.reports.formatting import MISSING, p_value
from analysis.stats.formula import Term
from analysis.stats.linear import holm
from analysis.stats.model import FittedModel
from experiments.errors import CredenceError
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import counterbalancing
from experiments.spreadsheets import listed

from .default_models import DefaultModels, choose, default_outcomes, design_variates
from .figures import term_figure
from .hypotheses import effect_of, testable_plans
from .model_tables import described, model_estimates, test_cells
from .rows import included_rows
from .sentences import ALPHA, effect_size, outcome_words, renamed, sentence, statistic
from .specification import QUICK_COST, Specification, cost_of

ALL_IN_WORDS, MOST_IN_WORDS, MOST_FIGURES = 7, 20, 3
ABOUT = {
    "exploratory": "These tests follow from the design and weren't declared as hypotheses, so they are exploratory.",
    "counterbalancing": "These factors only vary an order or rotate the items, so they are tested apart from the rest.",
}
TITLES = {"exploratory": "Exploratory tests", "counterbalancing": "Counterbalancing"}


@dataclass(frozen=True)
class Fitted:
    specification: Specification
    model: FittedModel
    terms: tuple[Term, ...]
    """Those that are reported."""
    about: str


@dataclass(frozen=True)
class Test:
    fitted: Fitted
    term: Term
    found: Estimate

    @property
    def adjusted(self) -> float:
        return self.found.extra.get("p_holm", 1)


def is_slow(protocol: Protocol) -> bool:
    varied = {loop for loop in ("", *protocol.loops) if design_variates(protocol, loop)}
    tested = [each for each in default_outcomes(protocol)[0] if each.loop in varied]
    models = 2 if counterbalancing(protocol) and len(protocol.factors) + len(protocol.loops) > 1 else 1
    return models * sum(cost_of(protocol, each) for each in tested) > QUICK_COST


def explore(data: Dataset, context: Context) -> Results:
    protocol, balancing = data.protocol, set(counterbalancing(data.protocol))
    outcomes, left_out = default_outcomes(protocol)
    if not data.runs:  # A family's trials file needn't hold any other answer.
        absent = [each for each in outcomes if included_rows(data, each.loop, [each])[each.column].isna().all()]
        outcomes = [each for each in outcomes if each not in absent]
        left_out |= {each.base: "It isn't in the file." for each in absent}
    fits: dict[str, list[Fitted]] = {name: [] for name in TITLES}
    designs = {loop: included_rows(data, loop, design_variates(protocol, loop)) for loop in {o.loop for o in outcomes}}
    choices: dict[tuple[str, bytes], DefaultModels] = {}
    declared = {
        (plan.variates[0].name, frozenset(effect.term))
        for plan in testable_plans(data.declared)
        for effect in plan.effects
        if not effect.is_contrast
    }
    for index, outcome in enumerate(outcomes):
        context.progress(index / len(outcomes), f"testing {outcome.base}")
        answers = included_rows(data, outcome.loop, [outcome])[outcome.column]
        rows = designs[outcome.loop].assign(**{outcome.column: answers})[answers.notna()]
        if answers.nunique() < 2:
            left_out[outcome.name] = "Everyone gave the same answer." if len(rows) else "Nobody answered it."
            continue
        try:
            # Outcomes with the same rows get the same terms, and working those out takes longer than a fit.
            if (key := (outcome.loop, answers.notna().to_numpy().tobytes())) not in choices:
                choices[key] = choose(protocol, outcome, rows)
            left_out |= (choice := choices[key]).left_out
            for name, specification in (("exploratory", choice.main), ("counterbalancing", choice.counterbalancing)):
                terms = [
                    term
                    for term in (specification.terms if specification else ())
                    if bool(balancing & set(term)) == (name == "counterbalancing")
                    and (outcome.name, frozenset(term)) not in declared
                ]
                if specification and terms:
                    fits[name].append(_fitted(replace(specification, outcome=outcome), rows, terms))
            if not choice.main and not choice.counterbalancing:
                left_out[outcome.name] = "No condition varies among those who answered it."
        except CredenceError as error:
            left_out[outcome.name] = str(error)
    results = sum((_reported(name, each) for name, each in fits.items() if each), Results())
    if outcomes and any(design_variates(protocol, loop) for loop in designs) and left_out:
        results.sections = results.sections or [Section(TITLES["exploratory"], ["There is nothing further to test."])]
        results.sections[0].blocks.append(_left_out(left_out))
    return results


def _fitted(specification: Specification, rows: pd.DataFrame, terms: list[Term]) -> Fitted:
    model = specification.fit(rows)
    return Fitted(
        specification, model, tuple(terms), " ".join([described(model, rows), *specification.notes_on(model)])
    )


def _reported(name: str, fits: list[Fitted]) -> Results:
    tests = [Test(each, term, each.model.test(*term)) for each in fits for term in each.terms]
    adjusted = iter(holm(ps := [each.found.p for each in tests if each.found.p is not None]))
    tests = [
        each if each.found.p is None else replace(each, found=_with_holm(each.found, next(adjusted))) for each in tests
    ]
    clear = sorted((each for each in tests if each.adjusted < ALPHA), key=lambda each: each.found.p or 0)
    holm_words = f" Holm’s method adjusts each p for all {len(ps):,} of them." if len(ps) > 1 else ""
    section = Section(TITLES[name], [ABOUT[name] + holm_words])
    is_main = name == "exploratory"
    worded = tests if is_main and len(tests) <= ALL_IN_WORDS else clear[:MOST_IN_WORDS]
    section.blocks.extend(map(_finding, worded))
    if not worded:
        section.blocks.append("No test shows a clear effect after that adjustment.")
    elif len(worded) < len(tests):
        section.blocks.append(
            f"In all, {len(clear):,} of the {len(tests):,} tests show a clear effect. The table has each."
        )
    shown = {each.fitted.specification.outcome.column: each.fitted for each in [*clear, *worded]} if is_main else {}
    for column, each in list(shown.items())[:MOST_FIGURES]:
        own = [test.term for test in clear if test.fitted is each]
        predictors = tuple(dict.fromkeys(name for term in [*own, *each.terms] for name in term))[
            : max(2, *map(len, own), 0)
        ]
        section.blocks.extend(
            term_figure(column.replace(".", "-"), each.model, predictors, outcome_words(each.specification.outcome))
        )
    section.blocks.extend([_table(name, tests), _models(name, fits)])
    by_fit = {key: list(some) for key, some in groupby(tests, lambda test: id(test.fitted))}
    return Results([found for each in fits for found in _estimates(name, each, by_fit[id(each)])], sections=[section])


def _with_holm(found: Estimate, p: float) -> Estimate:
    return replace(found, extra=found.extra | {"p_holm": p})


def _finding(test: Test) -> Finding:
    model, specification = test.fitted.model, test.fitted.specification
    effect = effect_of(test.term, {name: model.levels(name) for name in test.term})
    found = test.found if test.found.p is None else _with_holm(effect.estimate(model), test.adjusted)
    text = sentence(model, effect, found, outcome_words(specification.outcome), test.adjusted < ALPHA)
    evidence = statistic(model, effect, found, effect_size(model, effect, found))
    return Finding(f"Exploratory: {text}", " ".join([evidence, *specification.notes_on(model)]))


def _table(name: str, tests: list[Test]) -> Table:
    rows = [
        {"Outcome": each.fitted.specification.outcome.name, "Term": " × ".join(each.term), **test_cells(each.found)}
        | {"Holm’s p": MISSING if each.found.p is None else p_value(each.adjusted)}
        for each in tests
    ]
    return Table(f"Every {name} test", pd.DataFrame(rows), "estimates.csv has the means and effect sizes.")


def _models(name: str, fits: list[Fitted]) -> Table:
    rows = [(each.specification.outcome.name, each.about) for each in fits]
    return Table(f"The models behind the {name} tests", pd.DataFrame(rows, columns=["Outcome", "Model"]))


def _left_out(reasons: dict[str, str]) -> Table:
    rows = [
        (listed([name for name in reasons if reasons[name] == why], 100, 100), why)
        for why in dict.fromkeys(reasons.values())
    ]
    note = "To test one of these, declare it as a hypothesis. Typed text is never tested."
    return Table("What wasn’t tested, and why", pd.DataFrame(rows, columns=["What", "Why"]), note)


def _estimates(name: str, fitted: Fitted, tests: list[Test]) -> list[Estimate]:
    """A slope or difference is adjusted among its predictor's, and is never clearer than that predictor's test."""
    found = {each.term: each for each in model_estimates(fitted.model, fitted.terms)}
    for test in tests:
        found[test.found.term] = test.found
        own = (f"difference.{test.term[0]}=", f"slope.{test.term[0]}=") if len(test.term) == 1 else ()
        parts = {term: each.p for term, each in found.items() if f"{term}=".startswith(own) and each.p is not None}
        for term, p in zip(parts, holm(list(parts.values())), strict=True):
            found[term] = _with_holm(found[term], max(p, test.adjusted))
    outcome = fitted.specification.outcome
    return [
        renamed(each, f"{name}.{outcome.column}", f"{name.capitalize()}, {outcome.name}") for each in found.values()
    ]

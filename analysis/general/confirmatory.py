"""The tests of the hypotheses that the protocol declares."""

import pandas as pd

from analysis.core.dataset import Context, Dataset
from analysis.core.family import Outline
from analysis.core.results import Code, Estimate, Finding, Results, Section
from analysis.reports.tables import as_csv
from analysis.stats.model import FittedModel
from experiments.errors import CredenceError
from experiments.protocol.errors import CodedError
from experiments.protocol.schema import Protocol

from .figures import term_figure
from .hypotheses import Plan, plan_of, testable_plans
from .model_tables import described, means_table, model_estimates, tests_table
from .rows import PERSON, included_rows
from .scripts import Script, python_lines, r_lines
from .sentences import ALPHA, effect_size, outcome_words, prediction, renamed, sentence, statistic
from .specification import FIGURE_COST, QUICK_COST, cost_of

RULES = (
    "Each declared test uses α = .05, with no adjustment. Categories are coded to sum to zero, numbers are centred, "
    "and rows with a missing value are left out. Mixed models use REML and Satterthwaite's degrees of freedom. For a "
    "yes or no they use Laplace's approximation and, if items are random, the linear model's degrees of freedom. A "
    "singular fit is reported as it is, and one that doesn't converge is fitted again without correlations between "
    "random effects. If log odds can't be estimated, shares are compared in a linear model."
)


def confirm(data: Dataset, context: Context) -> Results:
    results = Results()
    for index, name in enumerate(data.declared.analyses):
        context.progress(index / len(data.declared.analyses), f"hypothesis {name}")
        try:
            results += _tested(data, plan_of(data.declared, name))
        except (CodedError, CredenceError) as error:
            why = str(error).removesuffix(".")
            results.estimates.append(Estimate(f"hypothesis.{name}", f"Hypothesis {name}", note=f"untestable: {why}."))
            results.sections.append(Section(_title(data, name), [Finding(f"This hypothesis can't be tested: {why}.")]))
    return results


def is_slow(protocol: Protocol) -> bool:
    return sum(FIGURE_COST + cost_of(protocol, plan.variates[0]) for plan in testable_plans(protocol)) > QUICK_COST


def outline(protocol: Protocol) -> Outline:
    predictions, analyses = [], []
    for plan in (plans := testable_plans(protocol)):
        hypothesis, words = plan.hypothesis, outcome_words(plan.variates[0])
        predicted = [prediction(effect, words, hypothesis.direction) for effect in plan.effects]
        predictions.append(" ".join([f"Hypothesis {plan.name}:", *filter(None, [_claim(plan)]), *predicted]))
        kind = "logistic" if plan.variates[0].kind == "binary" else "linear"
        sides = "two-sided" if hypothesis.direction == "two-sided" else "one-sided"
        tests = f"It rests on the {sides} test of {' and of '.join(effect.name for effect in plan.effects)}."
        model = f"Hypothesis {plan.name} is tested in the {kind} model {plan.specification.formula}."
        analyses.append(" ".join([model, tests, *plan.specification.notes]))
    return Outline(predictions, [], [*analyses, RULES] if plans else [])


def _claim(plan: Plan) -> str:
    claim = " ".join(plan.hypothesis.claim.split())
    return f"“{claim}”" if claim else ""


def _title(data: Dataset, name: str) -> str:
    return f"Hypothesis {name} ({'declared late' if _came_before(data, name) else 'confirmatory'})"


def _came_before(data: Dataset, name: str) -> int:
    """How many real people took part before the hypothesis stood as it does now. Its wording doesn't count."""
    if data.simulated or not data.runs:
        return 0
    wanted = data.declared.analyses[name].model_dump(exclude={"claim"})
    taken = (data.runs[person].protocol.analyses.get(name) for person in data.included[PERSON])
    return sum(not each or each.model_dump(exclude={"claim"}) != wanted for each in taken)


def _tested(data: Dataset, plan: Plan) -> Results:
    rows = included_rows(data, plan.loop, plan.variates)
    model, words, direction = plan.specification.fit(rows), outcome_words(plan.variates[0]), plan.hypothesis.direction
    section = Section(_title(data, plan.name), [f"The claim: {_claim(plan)}"] if _claim(plan) else [])
    if early := _came_before(data, plan.name):
        fact = f"This was declared after {early:,} of these people's answers were in, so it isn't confirmatory."
        section.blocks.append(Finding(fact))
    tests, estimates = plan.estimates(model), []
    for effect, found in zip(plan.effects, tests, strict=True):
        size, is_clear = effect_size(model, effect, found), found.p is not None and found.p < ALPHA
        # A clear effect in the other direction is still described as it is.
        is_opposite = found.p is not None and direction != "two-sided" and found.p > 1 - ALPHA / 2
        verdict = "Supported. " if is_clear else "Not supported. " if found.p is not None else ""
        text = verdict + sentence(model, effect, found, words, is_clear or is_opposite)
        text += " That is the opposite of the prediction." if is_opposite else ""
        section.blocks.extend([f"The prediction: {prediction(effect, words, direction)}"])
        section.blocks.extend([Finding(text, statistic(model, effect, found, size, direction))])
        estimates += [found, size]
    for number, term in enumerate(dict.fromkeys(effect.term for effect in plan.effects), 1):
        section.blocks.extend(term_figure(f"hypothesis-{plan.name}-{number}", model, term, words))
    section.blocks.append(" ".join([described(model, rows), *plan.specification.notes_on(model)]))
    if lacking := [each.name for each in plan.variates if rows[each.column].isna().all()]:
        section.blocks.append(f"These data have no values of {' or '.join(lacking)}.")
    results = Results(sections=[section])
    if model.has_tests:
        section.blocks.extend([tests_table(model), *means_table(model, plan.effects[0].term)])
        results.files = _reproduction(data, plan, rows, model, tests, section)
    distinct = {each.term: each for each in [*estimates, *model_estimates(model, model.terms)]}.values()
    results.estimates = [renamed(each, f"hypothesis.{plan.name}", f"Hypothesis {plan.name}") for each in distinct]
    return results


def _reproduction(
    data: Dataset, plan: Plan, rows: pd.DataFrame, model: FittedModel, tests: list[Estimate], section: Section
) -> dict[str, bytes]:
    name = f"hypothesis-{plan.name}.csv"
    script = Script(data, plan, rows, model, tests, name)
    section.blocks.append(f"{name} has the rows behind the test and the figure.")
    section.blocks.extend(
        [Code("The same test in R", r_lines(script)), Code("The same in Python", python_lines(script))]
    )
    used = rows[model.design.rows]
    return {name: as_csv(used.astype(dict.fromkeys(used.select_dtypes("category"), str)), simulated=data.simulated)}

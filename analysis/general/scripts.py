"""The R and Python lines that reproduce a hypothesis's test from the export.

Names hold only letters, digits, points and underscores. All other text from a protocol is written as a string literal.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.core.dataset import Dataset
from analysis.core.results import Estimate
from analysis.stats.model import SIMPLIFIED, FittedModel
from experiments.exports.formulas import as_inert_text, runs_as_formula
from experiments.protocol.variates import Variate

from .hypotheses import Plan
from .rows import PERSON

R_WORDS = {"break", "for", "function", "next", "repeat", "while"}


@dataclass(frozen=True)
class Script:
    data: Dataset
    plan: Plan
    rows: pd.DataFrame
    model: FittedModel
    estimates: list[Estimate]
    rows_file: str
    """Read in place of the export when the data came from a file."""

    @property
    def from_export(self) -> bool:
        return "study" in self.data.source

    @property
    def export_command(self) -> str:
        simulated = " --data simulated" if self.data.simulated else ""
        return f"credence export {self.data.source['study']} --table wide --format csv --out wide.csv{simulated}"

    @property
    def has_df_of_linear(self) -> bool:
        return self.model.logistic and any(each.df for each in self.estimates)

    @property
    def is_simplified(self) -> bool:
        return self.model.note.startswith(SIMPLIFIED)

    def filters(self) -> dict[str, list[str]]:
        """The values that the analysed people have in the export's columns."""
        narrowed = {"data": "kind", "version": "version"}
        columns = [narrowed[name] for name in self.data.source["scope"] if name in narrowed]
        return {"included": ["TRUE"]} | {name: sorted(set(map(str, self.data.included[name]))) for name in columns}

    def materials(self) -> dict[str, list[Any]]:
        """The items with their columns of materials, which the wide table lacks. Pooled versions may differ in them."""
        names = [self.plan.loop, *(each.column for each in self.plan.variates if each.source == "material")]
        table = self.rows[names].drop_duplicates()
        if table[self.plan.loop].duplicated().any():
            versions = self.rows[PERSON].map(self.data.included.set_index(PERSON)["version"]).astype(str)
            table = self.rows[names].assign(version=versions).drop_duplicates()
        return {str(name): values.tolist() for name, values in table.dropna().sort_values(self.plan.loop).items()}

    def levels(self, variate: Variate) -> tuple[list[str], list[str]]:
        """As the file spells them, and as the report does."""
        levels = self.model.levels(variate.column)
        is_ours = self.from_export and variate.source in ("material", "item")
        guarded = (not is_ours and (self.from_export or runs_as_formula(level)) for level in levels)
        return [as_inert_text(each) if guard else each for each, guard in zip(levels, guarded, strict=True)], levels


def r_lines(script: Script) -> str:
    return "\n".join([*_r_table(script), "", *_r_tests(script)]) + "\n"


def python_lines(script: Script) -> str:
    return "\n".join([*_python_table(script), "", *_python_tests(script)]) + "\n"


def _r(value: Any) -> str:
    if isinstance(value, list):
        return f"c({', '.join(map(_r, value))})"
    if not isinstance(value, str):
        return f"{value:.15g}"
    plain = (each if " " <= each <= "~" and each not in '"\\' else f"\\U{{{ord(each):x}}}" for each in value)
    return f'"{"".join(plain)}"'


def _r_name(name: str) -> str:
    return f"`{name}`" if name in R_WORDS or not name.isascii() else name


def _joined(parts: Iterable[Any], show: Callable[[Any], str] = str) -> str:
    return ", ".join(map(show, parts))


def _r_table(script: Script) -> Iterator[str]:
    plan, source = script.plan, "wide.csv" if script.from_export else script.rows_file
    yield "library(emmeans)"
    yield "library(lmerTest)" if plan.specification.random else "library(car)"
    yield 'options(contrasts = c("contr.sum", "contr.poly"))'
    yield 'emm_options(lmer.df = "satterthwaite", lmerTest.limit = Inf, msg.interaction = FALSE)'
    yield ""
    yield from [f"# {script.export_command}"] if script.from_export else []
    yield f'data <- read.csv("{source}", colClasses = "character", check.names = FALSE,'
    yield '                 na.strings = "", encoding = "UTF-8")'
    if script.from_export:
        yield 'names(data)[1] <- "participant"  # The file may begin with a byte order mark.'
        yield from (f"data <- data[data${name} %in% {_r(values)}, ]" for name, values in script.filters().items())
        if plan.loop:
            columns = _joined(f"{_r_name(name)} = {_r(values)}" for name, values in script.materials().items())
            yield f"data <- merge(data, data.frame({columns}, check.names = FALSE))"
            item = f"data${_r_name(plan.loop)}"
            yield "by_item <- function(name)"
            yield f'  mapply(function(row, item) data[[paste0(name, ".", item)]][row], seq_len(nrow(data)), {item})'
    for each in plan.variates:
        column = given = f"data${_r_name(each.column)}"
        if script.from_export and each.source not in ("material", "item"):
            given = f"by_item({_r(each.base)})" if each.loop else f"data${_r_name(each.base)}"
        if each.kind == "category":
            spelt, levels = script.levels(each)
            yield f"{column} <- factor({given}, {_r(spelt)}{'' if spelt == levels else ', ' + _r(levels)})"
        elif each.option and script.from_export:
            picked = f"if (anyNA(picked)) NA else sum(picked %in% {_r(_spellings(each))})"
            yield f'{column} <- sapply(strsplit({given}, "|", fixed = TRUE), function(picked) {picked})'
        else:
            yield f"{column} <- as.numeric({given})"
    yield f"data <- na.omit(data[{_r(list(script.model.design.formula.columns))}])"
    for each in plan.variates[1:]:
        if each.kind != "category":
            yield "{0} <- {0} - mean({0})".format(f"data${_r_name(each.column)}")


def _r_tests(script: Script) -> Iterator[str]:
    plan, logistic, mixed = script.plan, script.model.logistic, bool(script.plan.specification.random)
    function = ("glmer" if mixed else "glm") if logistic else "lmer" if mixed else "lm"
    formula = plan.specification.written(_r_name)
    if script.is_simplified:
        yield "# This model didn't converge in Credence, whose result has no correlations between random effects."
    yield f"model <- {function}({formula}, data = data{', family = binomial' if logistic else ''})"
    wald = ', test.statistic = "Wald"' if logistic and not mixed else ""
    yield f"print(tests <- {'anova(model)' if mixed and not logistic else f'car::Anova(model, type = 3{wald})'})"
    side = {"two-sided": "=", "greater": ">", "less": "<"}[plan.hypothesis.direction]
    for effect, found in zip(plan.effects, script.estimates, strict=True):
        if effect.weights:
            steps = _joined(f"{_r_name(name)} = 0:1" for name in effect.term if not script.model.levels(name))
            yield ""
            yield f"means <- emmeans(model, {_r(list(effect.term))}{f', at = list({steps})' if steps else ''})"
            yield "cells <- as.data.frame(means)"
            yield "weights <- " + " +\n  ".join(
                f"{_r(weight)} * ({' & '.join(f'cells${_r_name(name)} == {_r(at)}' for name, at in cell.items())})"
                for weight, cell in effect.weights
            )
            yield f'print(result <- test(contrast(means, list({_r(effect.name)} = weights)), side = "{side}"))'
        if script.has_df_of_linear and found.df:
            yield "# The report allows for the number of items, with the df that lmer() gives the same test."
            scale = f"(1 + {plan.specification.item_coefficients} / {found.df:.6g})"
            if effect.weights:
                tail = {"=": "2 * pt(-abs(t)", ">": "pt(-t", "<": "pt(t"}[side]
                yield f"t <- result$z.ratio / sqrt{scale}"
                yield f"print(c(t = t, p = {tail}, {found.df:.6g})))"
            else:
                count = found.extra["df_effect"]
                yield f'f <- tests[{_r(":".join(map(_r_name, effect.term)))}, "Chisq"] / {count} / {scale}'
                yield f"print(c(F = f, p = pf(f, {count}, {found.df:.6g}, lower.tail = FALSE)))"


def _spellings(option: Variate) -> list[str]:
    return list(dict.fromkeys([option.option, as_inert_text(option.option)]))


def _python_table(script: Script) -> Iterator[str]:
    plan, source = script.plan, "wide.csv" if script.from_export else script.rows_file
    yield from ["import pandas as pd", "from analysis.stats.model import fit_model", ""]
    yield from [f"# {script.export_command}"] if script.from_export else []
    yield f"data = pd.read_csv({source!r}, dtype=object, keep_default_na=False, na_values=[''])"
    if script.from_export:
        yield from (f"data = data[data[{name!r}].isin({values!r})]" for name, values in script.filters().items())
        if plan.loop:
            how = "" if "version" in (materials := script.materials()) else ", how='cross'"
            yield f"data = data.merge(pd.DataFrame({materials!r}){how})"
    for each in plan.variates:
        column = given = f"data[{each.column!r}]"
        if script.from_export and each.source not in ("material", "item"):
            by_item = f"data.apply(lambda row: row[{each.base + '.'!r} + row[{plan.loop!r}]], axis=1)"
            given = by_item if each.loop else f"data[{each.base!r}]"
        if each.kind == "category":
            spelt, levels = script.levels(each)
            renamed = "" if spelt == levels else f".rename_categories({levels!r})"
            yield f"{column} = pd.Categorical({given}, {spelt!r}){renamed}"
        elif each.option and script.from_export:
            picked = f"sum(each in {_spellings(each)!r} for each in text.split('|'))"
            yield f"{column} = {given}.map(lambda text: {picked}, na_action='ignore').astype(float)"
        else:
            yield f"{column} = pd.to_numeric({given}, errors='coerce')"


def _python_tests(script: Script) -> Iterator[str]:
    plan, model = script.plan, script.model
    options = ", simplify=True" if script.is_simplified else ""
    options += ", logistic=False" if not model.logistic and set(model.design.outcome()) <= {0, 1} else ""
    yield f"formula = {plan.specification.formula!r}"
    yield f"model = fit_model(data, formula{options})"
    if script.has_df_of_linear:
        yield "linear = fit_model(data, formula, logistic=False)"
        yield f"model = model.with_df_of(linear, {plan.specification.item_coefficients})"
    for effect in plan.effects:
        if effect.weights:
            yield f"print(model.contrast({list(effect.weights)!r}, {plan.hypothesis.direction!r}))"
        else:
            yield f"print(model.test({_joined(effect.term, repr)}))"

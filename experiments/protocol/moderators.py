"""Factors, columns of materials and tagged covariates: what may change an effect. Every trials table has them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from experiments.families import family_of
from experiments.spreadsheets.columns import Column

from .columns import STANDING, Variable, as_cell, kind_of, materials, value_column
from .expressions import parse_expression
from .flow import Loop
from .formulas import formulas
from .run import Run
from .schema import Protocol

if TYPE_CHECKING:
    from pandas import DataFrame

LONGEST_LEVEL = 60
"""Longer text in a table of materials is wording."""


@dataclass(frozen=True)
class Moderator:
    column: Column
    source: Literal["factor", "material", "covariate"]
    key: str
    """The name of the factor, of the column of materials, or of the measure."""
    per_person: bool
    """Whether it is the same in all of a person's trials."""
    levels: tuple[Any, ...] = ()
    """The values that the protocol lists, in its order. A covariate has none."""
    counterbalances: bool = False

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_numeric(self) -> bool:
        """Whether it has a slope. A factor's levels are categories even when they are numbers."""
        return self.source != "factor" and self.column.kind != "text"


def trial_loop(protocol: Protocol) -> Loop | None:
    """The loop whose items are the trials of the protocol's family."""
    suppliers = (name for each in family_of(protocol).essential_measures for name in protocol.measures.get(each, ()))
    return next(filter(None, map(protocol.loop_of, suppliers)), None)


def moderators(protocol: Protocol) -> list[Moderator]:
    """Those that the family's own columns don't already hold. A study without trials has none."""
    own = {column.name for column in family_of(protocol).trial_columns(protocol)}
    if len(own) < 2:
        return []
    found, taken = [], {*own, *STANDING, "cell"}
    for each in (*_factors(protocol), *_covariates(protocol), *_materials(protocol)):
        if each.key not in own:
            while each.name in taken:
                each = replace(each, column=replace(each.column, name=f"{each.name}_"))
            found.append(each)
            taken.add(each.name)
    return found


def trial_columns(protocol: Protocol) -> list[Column]:
    """Of `trials_table`."""
    return [*family_of(protocol).trial_columns(protocol), *(each.column for each in moderators(protocol))]


def trials_table(protocol: Protocol, runs: Mapping[str, Run]) -> "DataFrame":
    """The family's own table, followed by the moderators."""
    family = family_of(protocol)
    table = family.trials(protocol, runs)
    people = table["participant"].tolist()
    items = table[family.item_column].tolist() if family.item_column else [""] * len(table)
    added = {}
    for each in moderators(protocol):
        if each.source == "material":
            added[each.name] = list(map(by_item(protocol, each).get, items))
        elif each.per_person:
            own = {name: _value(run, each, "") for name, run in runs.items()}
            added[each.name] = [own[name] for name in people]
        else:
            added[each.name] = [_value(runs[name], each, item) for name, item in zip(people, items, strict=True)]
    return table.assign(**added)


def by_item(protocol: Protocol, material: Moderator) -> dict[str, Any]:
    loop = trial_loop(protocol)
    return materials(protocol)[loop.name, material.key] if loop else {}


def counterbalancing(protocol: Protocol) -> set[str]:
    """The factors that only set an order: they appear in `reverse_if` and nowhere else."""
    uses: dict[str, set[bool]] = {}
    for formula in formulas(protocol):
        for reference in parse_expression(formula.source).references:
            uses.setdefault(reference.name, set()).add(formula.sets_order)
    return {name for name in protocol.factors if uses.get(name) == {True}}


def _value(run: Run, moderator: Moderator, item: str) -> Any:
    if moderator.source == "factor":
        return run.factors.get(moderator.key)
    return as_cell(run.measure(moderator.key, item))


def _factors(protocol: Protocol) -> Iterator[Moderator]:
    orders = counterbalancing(protocol)
    for name, levels in protocol.factors.items():
        column = Variable(name, "The level assigned", kind_of(levels), allowed=", ".join(map(str, levels)))
        yield Moderator(column, "factor", name, True, tuple(levels), name in orders)


def _covariates(protocol: Protocol) -> Iterator[Moderator]:
    family, loop = family_of(protocol), trial_loop(protocol)
    for measure, (name, *_) in protocol.measures.items():
        column, within = value_column(protocol, name), protocol.loop_of(name)
        fits = not within or (loop and family.item_column and within.over == loop.over)
        if fits and measure not in (*family.measures, *family.essential_measures) and not column.free_text:
            yield Moderator(replace(column, name=measure), "covariate", measure, not within)


def _materials(protocol: Protocol) -> Iterator[Moderator]:
    if not (loop := trial_loop(protocol)) or not family_of(protocol).item_column:
        return
    piped = (each.source for each in formulas(protocol) if not each.is_condition)
    shown = {str(reference) for source in piped for reference in parse_expression(source).references}
    for (owner, name), values in materials(protocol).items():
        given = [value for value in values.values() if value not in (None, "")]
        levels, kind = tuple(dict.fromkeys(given)), kind_of(given)
        is_long = any(len(str(level)) > LONGEST_LEVEL for level in levels)
        is_wording = kind == "text" and (is_long or (len(levels) == len(given) and f"{owner}.{name}" in shown))
        if owner == loop.name and given and not is_wording:
            column = Column(name, f"The {name} of each {owner}, from the materials", kind)
            yield Moderator(column, "material", name, False, levels)

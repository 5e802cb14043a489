"""What a researcher assumes of simulated people: its limits, and effects that differ with the design.

    beta.frame=gain                 how much higher beta is where frame is gain than at its other levels
    beta.event.severity             how much it rises with a standard deviation of a number
    beta.frame=gain,source=expert   how much larger the first difference is for expert than for other sources

Each averages to zero over the design. So it leaves `beta` and the other effects as they were, and is what the analysis
estimates.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from experiments.errors import CredenceError
from experiments.protocol.columns import kind_of, materials
from experiments.protocol.expressions import as_text
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

USUAL_LIMITS = (-10, 10)
CONDUCT = ("drop_out", "failed_checks")
"""The settings that every simulated person takes."""


@dataclass(frozen=True)
class Predictor:
    """What an effect can differ by: a category with `levels`, or a number with its mean and spread."""

    name: str
    levels: tuple[str, ...] = ()
    mean: float = 0
    sd: float = 1

    def code(self, values: Any, level: str | None) -> Any:
        """Of one value or an array of them. Levels are given as text, and a missing value counts as average."""
        if level is None:
            return np.nan_to_num((np.asarray(values, float) - self.mean) / self.sd)
        return (np.asarray(values) == level) - np.isin(values, self.levels) / len(self.levels)


@dataclass(frozen=True)
class Difference:
    """In `target`, by a main effect or an interaction. Each part is a predictor and, for a category, one level."""

    target: str
    parts: tuple[tuple[Predictor, str | None], ...]

    @classmethod
    def named(cls, name: str, targets: Collection[str], predictors: Mapping[str, Predictor]) -> "Difference":
        if not (target := max((each for each in targets if name.startswith(f"{each}.")), key=len, default="")):
            raise CredenceError(f"{name.partition('.')[0]} can't differ by condition. These can: {', '.join(targets)}.")
        where = name.removeprefix(f"{target}.")
        # A level may hold a comma itself.
        pieces = re.split(rf",\s*(?=(?:{'|'.join(map(re.escape, predictors))})\s*(?:[=,]|$))", where)
        parts = tuple(_part(name, piece, predictors) for piece in pieces)
        if len({predictor.name for predictor, _ in parts}) < len(parts):
            raise CredenceError(f"{name} names the same thing twice. Give each level an effect of its own.")
        order = [each.name for each in predictors.values()]
        return cls(target, tuple(sorted(parts, key=lambda part: order.index(part[0].name))))

    @property
    def name(self) -> str:
        where = (each.name if level is None else f"{each.name}={level}" for each, level in self.parts)
        return f"{self.target}.{','.join(where)}"

    @property
    def predictors(self) -> list[str]:
        return [each.name for each, _ in self.parts]

    @property
    def label(self) -> str:
        """In words, without the target."""
        return " × ".join(map(_in_words, self.parts))

    def code(self, values: Mapping[str, Any]) -> Any:
        code = 1.0
        for predictor, level in self.parts:
            code = code * predictor.code(values.get(predictor.name), level)
        return code


def _part(name: str, piece: str, predictors: Mapping[str, Predictor]) -> tuple[Predictor, str | None]:
    by, equals, level = map(str.strip, piece.partition("="))
    if by not in predictors:
        known = f"It can differ by: {', '.join(predictors)}." if predictors else "Nothing in this study varies."
        raise CredenceError(f"The effect {name} can't differ by {by or 'nothing'}. {known}")
    levels = predictors[by].levels
    if levels and level not in levels:
        example = f"{name.partition('.')[0]}.{by}={levels[0]}=0.5"
        raise CredenceError(f"In {name}, name one level of {by} and then a size, as in {example}. "
                            f"Its levels are: {', '.join(levels)}.")  # fmt: skip
    if equals and not levels:
        raise CredenceError(f"In {name}, {by} is a number, so it has a slope and no levels.")
    return predictors[by], level if levels else None


def _in_words(part: tuple[Predictor, str | None]) -> str:
    predictor, level = part
    if level is None:
        return f"{predictor.name} (per SD)"
    others = [each for each in predictor.levels if each != level]
    return f"{predictor.name} ({level} minus {'the others' if others[1:] else others[0]})"


@dataclass(frozen=True)
class Differences:
    """The differences that were asked for, with their sizes."""

    sizes: Mapping[Difference, float] = field(default_factory=dict)

    @classmethod
    def read(
        cls, settings: Mapping[str, Any], targets: Collection[str], predictors: Mapping[str, Predictor]
    ) -> "Differences":
        """From those of the settings whose name has a dot. `targets` are the effects that may differ."""
        given, sizes = {name: value for name, value in settings.items() if "." in name}, dict[Difference, float]()
        for name, size in given.items():
            if (difference := Difference.named(name, targets, predictors)) in sizes:
                raise CredenceError(f"The effect {difference.name} is given twice.")
            check_limits({name: size}, {})
            sizes[difference] = size
        return cls(sizes)

    def shift(self, target: str, values: Mapping[str, Any]) -> Any:
        """What to add to the target, given each predictor's value or an array of them."""
        return sum(size * each.code(values) for each, size in self.sizes.items() if size and each.target == target)


def design_predictors(protocol: Protocol) -> dict[str, Predictor]:
    """The factors, and as `LOOP.COLUMN` the columns of materials, that have more than one value."""
    found = [Predictor(name, tuple(map(as_text, levels))) for name, levels in protocol.factors.items() if levels[1:]]
    for (loop, column), by_item in materials(protocol).items():
        if len(set(values := [each for each in by_item.values() if each not in (None, "")])) < 2:
            continue
        if kind_of(values) == "text" or isinstance(values[0], bool):
            found.append(Predictor(f"{loop}.{column}", tuple(dict.fromkeys(map(as_text, values)))))
        else:
            found.append(Predictor(f"{loop}.{column}", (), fmean(values), pstdev(values)))
    return {each.name: each for each in found}


def design_values(run: Run, predictors: Iterable[Predictor], item: str = "") -> dict[str, Any]:
    """What one person gets of each factor, and of each column of materials at this item."""
    values = {}
    for each in predictors:
        loop, dot, column = each.name.partition(".")
        value = run.protocol.items[loop].get(item, {}).get(column) if dot else run.factors.get(each.name)
        values[each.name] = as_text(value) if each.levels else None if value == "" else value
    return values


def check_limits(effects: Mapping[str, Any], limits: Mapping[str, tuple[float, float]]) -> None:
    for name, value in effects.items():
        low, high = limits.get(name, USUAL_LIMITS)
        if not isinstance(value, int | float) or not low <= value <= high:
            raise CredenceError(f"{name} must be a number from {low:g} to {high:g}.")


def respondent_settings(population: Any, settings: Mapping[str, Any], studies: str) -> dict[str, Any]:
    """A respondent's own settings, and its `population`, which is of this dataclass and takes all the others."""
    conduct = {name: settings[name] for name in CONDUCT if name in settings}
    effects = {name: value for name, value in settings.items() if name not in conduct}
    known = [field.name for field in fields(population)]
    if unknown := sorted(effects.keys() - known):
        raise CredenceError(f"{studies} have no effect {unknown[0]}. They have: {', '.join(known)}.")
    return conduct | {"population": population(**effects)}

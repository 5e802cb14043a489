"""Conditions as trees, so that they can be simplified before they are written as formulas."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from experiments.protocol.expressions import as_text, parse_expression
from experiments.protocol.operators import holds


@dataclass(frozen=True)
class Test:
    formula: str
    negated: bool = False


@dataclass(frozen=True)
class Among:
    """That a value is one of these. `levels` are all that it can be, if it is never missing."""

    name: str
    values: tuple[Any, ...]
    levels: tuple[Any, ...] = ()
    negated: bool = False


@dataclass(frozen=True)
class Joined:
    word: str
    parts: tuple["Condition", ...]


Condition = bool | Test | Among | Joined


def literal(value: Any) -> str:
    if not isinstance(value, str):
        return as_text(value)
    # In a text, a brace would end the pipe.
    return json.dumps(value, ensure_ascii=False).replace("{", "\\x7b").replace("}", "\\x7d")


def among(name: str, values: Collection[Any], levels: tuple[Any, ...]) -> Condition:
    kept = tuple(each for each in levels if each in values)
    return Among(name, kept, levels) if 0 < len(kept) < len(levels) else bool(kept)


def negation(condition: Condition) -> Condition:
    if isinstance(condition, bool):
        return not condition
    if isinstance(condition, Joined):
        return (any_of if condition.word == "and" else all_of)(map(negation, condition.parts))
    if isinstance(condition, Among) and condition.levels:
        return among(condition.name, set(condition.levels) - set(condition.values), condition.levels)
    return replace(condition, negated=not condition.negated)


def all_of(conditions: Iterable[Condition]) -> Condition:
    return _joined("and", conditions)


def any_of(conditions: Iterable[Condition]) -> Condition:
    return _joined("or", conditions)


def parts_of(condition: Condition, word: str = "and") -> tuple[Condition, ...]:
    if isinstance(condition, Joined) and condition.word == word:
        return condition.parts
    return () if condition is (word == "and") else (condition,)


def _joined(word: str, conditions: Iterable[Condition]) -> Condition:
    decisive = word == "or"
    parts: dict[Any, Condition] = {}
    for part in (part for each in conditions for part in parts_of(each, word)):
        key: Any = part
        if isinstance(part, Among) and (part.levels or part.negated != decisive):
            key = part.name
            if isinstance(other := parts.get(key), Among):
                either = tuple(dict.fromkeys((*other.values, *part.values)))
                values = either if decisive else set(other.values) & set(part.values)
                part = among(part.name, values, part.levels) if part.levels else replace(part, values=either)
        if part is decisive:
            return decisive
        parts[key] = part
    kept = tuple(parts.values())
    if not set(kept).isdisjoint(negation(each) for each in kept if not isinstance(each, Joined)):
        return decisive
    return Joined(word, kept) if len(kept) > 1 else kept[0] if kept else not decisive


def _rebuilt(condition: Condition, change: Callable[[Condition], Condition]) -> Condition:
    condition = change(condition)
    if isinstance(condition, Joined):
        return _joined(condition.word, (_rebuilt(each, change) for each in condition.parts))
    return condition


def given(condition: Condition, known: Condition) -> Condition:
    """What is left to test for someone of whom `known` holds."""
    facts = parts_of(known)

    def decided(part: Condition) -> Condition:
        if isinstance(part, bool):
            return part
        if part in facts or negation(part) in facts:
            return part in facts
        for fact in facts:
            if isinstance(part, Among) and isinstance(fact, Among) and fact.name == part.name and not fact.negated:
                if set(fact.values) <= set(part.values):
                    return not part.negated
                if set(fact.values).isdisjoint(part.values):
                    return part.negated
        return part

    return _rebuilt(condition, decided) if facts else condition


class _Unanswered:
    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments: None


def without(condition: Condition, unanswered: Collection[str]) -> Condition:
    """What is left to test for someone who wasn't asked these questions."""

    def decided(part: Condition) -> Condition:
        if isinstance(part, Test | Among) and (names := names_in(part)) and names <= set(unanswered):
            return holds(parse_expression(formula_of(part)).evaluate(_Unanswered()))  # type: ignore[arg-type]
        return part

    return _rebuilt(condition, decided)


def names_in(condition: Condition) -> set[str]:
    if isinstance(condition, Joined):
        return {name for part in condition.parts for name in names_in(part)}
    if isinstance(condition, bool):
        return set()
    source = condition.name if isinstance(condition, Among) else condition.formula
    return {each.name for each in parse_expression(source).references}


def formula_of(condition: Condition) -> str:
    if isinstance(condition, bool):
        return str(condition).lower()
    if isinstance(condition, Joined):
        parts = (f"({formula_of(each)})" if isinstance(each, Joined) else formula_of(each) for each in condition.parts)
        return f" {condition.word} ".join(parts)
    if isinstance(condition, Test):
        formula = condition.formula
    elif len(values := list(map(literal, condition.values))) == 1:
        formula = f"{condition.name} == {values[0]}"
    else:
        formula = f"{condition.name} in [{', '.join(values)}]"
    # Not `!=`, which is false for a missing answer. In Qualtrics, what wasn't asked “is not selected”.
    return f"not ({formula})" if condition.negated else formula

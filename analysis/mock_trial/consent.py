"""Whether the consent page still describes the study, once the cases of a built-in mock trial have been changed."""

import re
from collections.abc import Iterator
from random import Random
from typing import Any

from experiments.protocol.errors import Problem
from experiments.protocol.flow import Loop
from experiments.protocol.loader import built_in, built_in_names
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol

TOPICS = "topics"
ALIKE = 0.6
"""The share of words, or of screens, that an edited copy has in common with its original."""


def outdated(protocol: Protocol, loop: Loop) -> Iterator[Problem]:
    originals = [built_in(name) for name in built_in_names() if name.startswith("mock-trial")]
    yield from _topics(protocol, loop, originals)
    original = max(originals, key=lambda each: _overlap(set(each.screens), set(protocol.screens)))
    if _overlap(set(original.screens), set(protocol.screens)) < ALIKE or protocol.minutes != original.minutes:
        return
    now, before = _trials(protocol, loop), _trials(original, next(iter(original.loops.values())))
    if now != before:
        yield Problem(
            ("minutes",),
            f"each person now gets {_cases(now)}, with a bonus for each, but the length of {protocol.minutes} minutes, "
            f"the pay and the consent page were written for {_cases(before)}. Change them, or give each person "
            f"{_cases(before)} with the loop's “Rows per person” (`sample`)",
        )


def _topics(protocol: Protocol, loop: Loop, originals: list[Protocol]) -> Iterator[Problem]:
    topics = protocol.variables.get(TOPICS)
    described = [
        _words(row)
        for each in originals
        if each.variables.get(TOPICS) == topics
        for rows in each.materials.values()
        for row in rows
    ]
    if not described or TOPICS not in re.findall(r"\{\{\s*(\w+)", protocol.consent.text):
        return
    cases = protocol.items[loop.name]
    if new := [name for name, row in cases.items() if all(_overlap(_words(row), old) < ALIKE for old in described)]:
        yield Problem(
            ("variables", TOPICS),
            f"the consent page still names the topics of the built-in cases (“{topics}”), but people will also read "
            f"your own: {', '.join(new[:10])}. Reword the shared value `{TOPICS}` so that they know what they agree to",
        )


def _words(case: dict[str, Any]) -> set[str]:
    """Of its longest cell, which is the account of the case."""
    return set(re.findall(r"\w+", max(map(str, case.values()), key=len).lower()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _trials(protocol: Protocol, loop: Loop) -> int:
    return max(len(Run.start(protocol, factors, Random(0)).items(loop.name)) for factors in protocol.cells.values())


def _cases(number: int) -> str:
    return "one case" if number == 1 else f"{number} cases"

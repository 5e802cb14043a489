"""Whether the consent page still describes the study, once the cases of a built-in mock trial have been changed."""

import re
from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

from experiments.protocol.errors import Problem
from experiments.protocol.flow import Loop
from experiments.protocol.loader import built_in, built_in_names
from experiments.protocol.run import Run
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import listed

TOPICS = "topics"
TOPICS_PATH = ("variables", TOPICS)
REWORD = f"Reword the shared value `{TOPICS}`, so that people know what they agree to."
SUBJECTS = {"financial fraud": "fraud", "a fire in which nobody was hurt": "fire"}
"""What the built-in consent pages state as fact, each with a word that any case about it has."""
LEAST_MINUTES = 2
"""For one more case. The second case of Study 4 was given twice as long."""
ALIKE = 0.6
"""The share of words, or of screens, that an edited copy has in common with its original."""


def untrue(protocol: Protocol, loop: Loop) -> Iterator[Problem]:
    """What the consent page plainly gets wrong. It stops a launch."""
    topics, cases = _topics(protocol), protocol.items[loop.name]
    named = {phrase: word for phrase, word in SUBJECTS.items() if phrase in " ".join(topics.lower().split())}
    if gone := [
        phrase for phrase, word in named.items() if all(word not in _words(*row.values()) for row in cases.values())
    ]:
        yield Problem(TOPICS_PATH, f"The consent page speaks of {gone[0]}, but no case is about that. {REWORD}")
    elif named and not _added(topics) and (new := _unnamed(protocol, loop)):
        yield Problem(TOPICS_PATH, f"The consent page says “{topics}”, but people may also get {new}. {REWORD}")
    if original := _original(protocol):
        now, before = _trials(protocol, loop), _trials(original)
        if now > before and protocol.minutes < (least := original.minutes + LEAST_MINUTES * (now - before)):
            yield Problem(
                ("minutes",),
                f"Each person now gets {_cases(now)}, with a bonus for each, but {_cases(before)} already took "
                f"{original.minutes} minutes. Make the length at least {least} minutes and raise the pay to match, or "
                f"give the loop `sample: {before}`.",
            )


def doubtful(protocol: Protocol, loop: Loop) -> Iterator[Problem]:
    if any(untrue(protocol, loop)):
        return
    if _topics(protocol) and (new := _unnamed(protocol, loop)):
        yield Problem(TOPICS_PATH, f"The consent page doesn't seem to name the topic of {new}. {REWORD}")
    original, now = _original(protocol), _trials(protocol, loop)
    if original and protocol.minutes == original.minutes and now < (before := _trials(original)):
        fault = f"Each person now gets {_cases(now)}, but the length and the pay were set for {_cases(before)}."
        yield Problem(("minutes",), f"{fault} Change them to match.")


@cache
def _originals() -> list[Protocol]:
    return [built_in(name) for name in built_in_names() if name.startswith("mock-trial")]


def _original(protocol: Protocol) -> Protocol | None:
    """The built-in study that this is an edited copy of, if any."""
    likeness, _, nearest = max(
        (_overlap({*each.screens}, {*protocol.screens}), -n, each) for n, each in enumerate(_originals())
    )
    return nearest if likeness >= ALIKE else None


def _topics(protocol: Protocol) -> str:
    """Empty unless the consent page shows them."""
    is_shown = TOPICS in re.findall(r"\{\{\s*(\w+)", protocol.consent.text)
    return str(protocol.variables.get(TOPICS, "")) if is_shown else ""


def _added(topics: str) -> set[str]:
    """The words that no built-in study's topics have."""
    return _words(topics) - _words(*(each.variables[TOPICS] for each in _originals()))


def _unnamed(protocol: Protocol, loop: Loop) -> str:
    """The researcher's own cases that share no telling word with the topics."""
    topics = _topics(protocol)
    telling = _added(topics) | (_words(topics) & {*SUBJECTS.values()})
    built_ins = [_account(row) for each in _originals() for rows in each.materials.values() for row in rows]
    names = [
        f"“{name}”"
        for name, row in protocol.items[loop.name].items()
        if all(_overlap(_account(row), old) < ALIKE for old in built_ins) and not telling & _words(*row.values())
    ]
    return listed(names, 10)


def _account(case: dict[str, Any]) -> set[str]:
    return _words(max(map(str, case.values()), key=len))


def _words(*texts: Any) -> set[str]:
    return set(re.findall(r"\w{4,}", " ".join(map(str, texts)).lower()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _trials(protocol: Protocol, loop: Loop | None = None) -> int:
    name = loop.name if loop else next(iter(protocol.loops))
    return max(len(Run.start(protocol, factors, Random(0)).items(name)) for factors in protocol.cells.values())


def _cases(number: int) -> str:
    return "one case" if number == 1 else f"{number} cases"

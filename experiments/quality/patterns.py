"""What a person's answers and total time suggest. Each test returns its evidence, or nothing.

Evidence quotes no answer, because it is shown even while a preregistered study is blind.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from experiments.protocol.expressions import as_text
from experiments.protocol.run import Run
from experiments.protocol.text import MARKED, parse_text
from experiments.text.numbers import read_number

SPEEDING_SHARE = 1 / 3
FEWEST_ROWS = 6
FEWEST_REPEATS = 8
FEWEST_COPIES = 5
NEARLY_ALL = 0.9
DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


class Answer(NamedTuple):
    name: str
    item: str
    value: Any


def speeding(run: Run, took: timedelta) -> str:
    """Whole studies only: one quick page proves nothing, and an early ending is short by design."""
    seconds, minutes = int(took.total_seconds()), run.protocol.minutes
    if not run.finished or not timedelta(0) < took < timedelta(minutes=minutes) * SPEEDING_SHARE:
        return ""
    return f"Finished in {seconds // 60} min {seconds % 60:02} s, under a third of the study's stated {minutes} min."


def straight_lining(run: Run) -> str:
    found = []
    for screen in run.protocol.screens.values():
        for matrix in (question for question in screen.questions if len(question.parts) > 1):
            given = [each.value for row in matrix.parts for each in _answers(run, row.name)]
            if len(given) >= FEWEST_ROWS and len(set(map(str, given))) == 1:
                found.append(f"Chose the same point for all {len(given)} rows of {matrix.name}.")
    for where, answers in _series(run, with_scales=True):
        if len(answers) >= FEWEST_REPEATS:
            count = max(Counter(each.value for each in answers).values())
            if count >= NEARLY_ALL * len(answers):
                found.append(f"Gave the same number in {count} of {len(answers)} answers to {where}.")
    return " ".join(found)


def copying(run: Run) -> str:
    """Typed numbers that repeat a figure on their screen, such as a base rate."""
    found = []
    for where, answers in _series(run, with_scales=False):
        telling = [each for each in answers if not _saw_no_difference(run, each)]
        copies = 0
        for seen, answer in enumerate(telling, 1):
            copies += answer.value in _figures_shown(run, answer)
            if copies + len(telling) - seen < NEARLY_ALL * len(telling):
                break
        if copies >= max(FEWEST_COPIES, NEARLY_ALL * len(telling)):
            text = f"{copies} of {len(telling)} answers to {where} repeat a number shown on the same screen."
            if excused := len(answers) - len(telling):
                text += f" Not counted: {excused} more, where their earlier answers about the item were equal."
            found.append(text)
    return " ".join([*found, "This can be copying, or sincere trust in the figures."]) if found else ""


def _answers(run: Run, name: str) -> list[Answer]:
    question = run.protocol.asked[name].question
    # An even spread, or many zeros, is a considered way to share out a total.
    if question.correct is not None or question.is_interdependent:
        return []
    stored = run.values.get(name)
    by_item = stored if isinstance(stored, dict) else {"": stored}
    return [Answer(name, item, value) for item, value in by_item.items() if value is not None]


def _series(run: Run, *, with_scales: bool) -> Iterator[tuple[str, list[Answer]]]:
    """Answers that should vary: those to each looped question, and all other typed numbers together."""
    others = []
    for name, asked in run.protocol.asked.items():
        if asked.loop and asked.question.bounds and (with_scales or asked.question.is_typed):
            yield name, _answers(run, name)
        elif asked.question.is_typed_number:
            others += _answers(run, name)
    yield "the number questions", others


def _saw_no_difference(run: Run, answer: Answer) -> bool:
    """Someone who rated their own risk as the average person's is right, by Bayes' rule, to adopt the base rate."""
    if not answer.item:
        return False
    loop, earlier = run.protocol.asked[answer.name].loop, []
    for name, asked in run.protocol.asked.items():
        if name == answer.name:
            break
        if asked.loop is loop and asked.question.is_typed_number:
            earlier.append(run.value(name, answer.item))
    return len(earlier) > 1 and len(set(earlier)) == 1 and None not in earlier


def _figures_shown(run: Run, answer: Answer) -> set[float]:
    """Apart from the ends of the range, counters, and the person's own answers quoted back."""
    asked, figures = run.protocol.asked[answer.name], set[float]()
    question = asked.question
    scope = run.scope(answer.item, asked.loop)
    for text in map(parse_text, (asked.screen.title, asked.screen.text, question.label, question.hint)):
        figures |= _figures_in(text.marked)
        for pipe in text.pipes:
            if not any(each.name == "loop" or each.name in run.protocol.asked for each in pipe.references):
                value = pipe.evaluate(scope)
                figures |= {value} if isinstance(value, int | float) else _figures_in(as_text(value))
    return figures - set(question.bounds or ())


@lru_cache(maxsize=4096)
def _figures_in(text: str) -> frozenset[float]:
    figures = set()
    for digits in DIGITS.findall(MARKED.sub(" ", text)):
        with suppress(ValueError):
            figures.add(read_number(digits))
    return frozenset(figures)

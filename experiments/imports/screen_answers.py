"""What a file's cells say of one screen, in the form that a live person's answers have."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from experiments.protocol.questions import DECLINED, AnswerError, Question
from experiments.protocol.run import Run, Step

from .column_matches import Target

Answers = dict[str, tuple[Any, str]]
"""Each value, with the cell's text."""


def answers_on(run: Run, step: Step, cells: Mapping[Target, tuple[Any, str]]) -> Answers:
    """A blank cell of a question that didn't apply is left out. An answer is kept whatever the condition says."""
    answers = {part.name: cell for part in step.screen.parts if (cell := cells.get(Target(part.name, step.item)))}
    for question in step.screen.questions:
        for part in question.parts:
            if part.declined and part.name in answers:
                answers |= _with_declining(part.name, part.declined.name, answers)
        if question.is_interdependent:
            with suppress(AnswerError):  # `misfits` reports it.
                settled = question.settled({part.name: answers.get(part.name, (None,))[0] for part in question.parts})
                answers |= {name: (value, answers[name][1]) for name, value in settled.items() if name in answers}
    values = {name: value for name, (value, _) in answers.items()}
    given = {part.field for part in step.screen.parts if is_answer(part, values.get(part.name))}
    for part in step.screen.parts:
        if part.when and part.field not in given and not run.holds_with(step, part.when, values):
            answers.pop(part.name, None)
    return answers


def is_answer(part: Question, value: Any) -> bool:
    """That someone didn't decline doesn't show that they were asked."""
    return value == "yes" if part.is_derived else value is not None


def _with_declining(name: str, declined: str, answers: Answers) -> Answers:
    """The file may say it in the answer's own cell, or in a column beside it as our exports do."""
    value, text = answers[name]
    if value == DECLINED or (value is None and answers.get(declined, (None,))[0] == "yes"):
        return {name: (None, text), declined: ("yes", "")}
    return {declined: ("no", "")}


def misfits(question: Question, item: str, cells: Mapping[Target, tuple[Any, str]]) -> bool:
    """Whether the rows were answered in a way that the page would have refused, such as with a rank used twice."""
    values = {part.name: cells.get(Target(part.name, item), (None,))[0] for part in question.parts}
    try:
        question.settled(values)
    except AnswerError:
        return any(value is not None for value in values.values())
    return False

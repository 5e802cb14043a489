"""A condition's name or a right answer, in a page's words or markup."""

import re
from typing import Any

from experiments.protocol.expressions import parse_expression
from experiments.protocol.flow import Screen
from experiments.protocol.questions import Question
from experiments.protocol.schema import Protocol
from experiments.protocol.text import parse_text

from .findings import Findings

DESIGN_WORDS = {"control", "treatment", "placebo", "experimental", "sham"}
VERDICT = re.compile(
    r"(right|correct|wrong|incorrect|pass|fail|foil|distractor|decoy)([_ ]?(answer|\d+)|_[a-z])?", re.I
)


def is_code_name(level: Any) -> bool:
    """A level such as `plaintiff` may be meant for participants; `own_first` or `control` isn't."""
    return isinstance(level, str) and ("_" in level or level in DESIGN_WORDS)


def shown_texts(protocol: Protocol, screen: Screen) -> list[str]:
    texts = screen.texts
    for part in screen.parts:
        if part.correct:
            texts.remove(part.correct)
    return [*texts, protocol.incentives[screen.promises].promise] if screen.promises else texts


def inspect(protocol: Protocol, found: Findings) -> None:
    levels = {str(level) for each in protocol.factors.values() for level in each if "_" in str(level)}
    for name, screen in protocol.screens.items():
        words = {word for text in shown_texts(protocol, screen) for word in re.findall(r"\w+", parse_text(text).marked)}
        for level in sorted(words & levels):
            found.error(name, f"The text names the condition {level}. Take it out, or put it in everyday words.")
        conditions = [*protocol.placed[name].conditions, *screen.question_conditions]
        factors = {each.name for condition in conditions for each in parse_expression(condition).references}
        own = [level for factor in sorted(factors) for level in protocol.factors.get(factor, ()) if is_code_name(level)]
        for part in screen.parts:
            if level := next((str(each) for each in own if f"_{each}_" in f"_{part.name}_"), ""):
                found.error(name, f"`{part.name}` puts the condition's name, {level}, in the markup. Rename it.")
            if part.correct and (value := _telling_value(part)):
                found.error(
                    name,
                    f"The option value `{value}` of `{part.name}` is in the page's markup and gives the answer away. "
                    "Use neutral values, such as a, b and c.",
                )


def _telling_value(question: Question) -> str:
    # "right" beside the label "On the right" says no more than the label does.
    options = question.option_labels.items()
    return next(
        (value for value, label in options if VERDICT.fullmatch(value) and value.lower() not in label.lower()), ""
    )

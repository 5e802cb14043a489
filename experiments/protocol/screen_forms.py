"""A screen's form: which of its questions apply, and what it answers to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .expressions import as_text
from .questions import DECLINED, LIST_SEPARATOR, AnswerError, Question, Value, Values

Form = Mapping[str, list[str]]
Holds = Callable[[str, Values], bool]
"""Whether a condition holds, given these answers on the current screen."""

SHOWN = "_shown"
"""The field that names each follow-up that was on the page. A follow-up depends on an answer on its own screen."""
UNSEEN = "unseen_follow_up"
"""The code for one that applies but wasn't on the page, as happens without scripts. It is nobody's mistake."""


@dataclass
class FormReading:
    answers: dict[str, tuple[Value, str]] = field(default_factory=dict)
    errors: dict[str, AnswerError] = field(default_factory=dict)
    applying: set[str] = field(default_factory=set)
    """The questions and rows whose conditions hold."""


def read_form(questions: list[Question], follow_ups: set[str], form: Form, holds: Holds) -> FormReading:
    """From the top down, since a condition may use the answers above it. What doesn't apply is never read."""
    reading = FormReading()
    values: Values = {}
    for question in questions:
        is_seen = question.name not in follow_ups or _was_on_the_page(question, form)
        faults = len(reading.errors)
        if not question.parts and (not question.when or holds(question.when, values)):
            reading.applying.add(question.name)
        for part in question.all_parts:
            if part.when and not holds(part.when, values):
                continue
            if part.option_conditions:
                if not (offered := part.offered(lambda when: holds(when, {}))):
                    continue
                part = offered
            reading.applying.update((question.name, part.name))
            if not is_seen:
                reading.errors[question.name] = AnswerError(UNSEEN, "")
                continue
            # Postgres can't store a null character, which can come along when text is pasted.
            sent = [each.replace("\0", "") for each in form.get(part.field, [])]
            try:
                value = values[part.name] = part.parse(sent)
            except AnswerError as error:
                reading.errors[part.name] = error
            else:
                is_declining = part.is_derived or (value is None and DECLINED in sent)
                reading.answers[part.name] = (value, "" if is_declining else LIST_SEPARATOR.join(sent))
        if question.is_interdependent and question.name in reading.applying and len(reading.errors) == faults:
            try:
                settled = question.settled({part.name: values[part.name] for part in question.parts})
            except AnswerError as error:
                reading.errors[question.name] = error
            else:
                values |= settled
                reading.answers |= {name: (value, reading.answers[name][1]) for name, value in settled.items()}
    return reading


def _was_on_the_page(question: Question, form: Form) -> bool:
    return question.name in form.get(SHOWN, ()) or any(form.get(part.name) for part in question.parts)


def changed_answers(questions: list[Question], stored: Values, form: Form) -> list[str]:
    """Those that a form for a stored screen gives differently. What would have been refused changes no answer."""
    reading = read_form(questions, set(), form, lambda condition, values: True)
    refused = {part.name for each in questions if each.name in reading.errors for part in each.parts}
    return [
        name for name, (value, _) in reading.answers.items() if name not in refused and stored.get(name, value) != value
    ]


def whole_number(sent: str) -> int | None:
    """From a hidden field, which a page or its script fills in with plain digits."""
    return int(sent) if sent.isascii() and sent.isdigit() and len(sent) < 10 else None


def typed(value: Value) -> list[str]:
    """What a browser would send for this value."""
    if isinstance(value, list):
        return value
    # Four decimals never look like a thousands separator.
    return [f"{value:.4f}" if isinstance(value, float) and len(as_text(value % 1)) > 4 else as_text(value)]


def form_for(parts: list[Question], values: Values) -> dict[str, list[str]]:
    """What a browser would send for these answers."""
    form = {part.name: typed(values[part.name]) for part in parts if part.name in values and not part.is_derived}
    return form | {part.name: [DECLINED] for part in parts if part.declined and values.get(part.declined.name) == "yes"}

"""Why an edit was refused, for someone who has never seen the protocol file."""

import re

from experiments.protocol.errors import Problem

from .wording import LABELS

MISSING = re.compile(r"there is no [^`]*`([^`]+)`|`([^`]+)` doesn't exist")
REWORDINGS = {
    r"this key is required|String should have at least 1 character": "fill this in",
    r"List should have at least 1 item.*": "add at least one",
    r"(?:List|Dictionary) should have at most (\d+) items.*": r"the limit is \1",
    r"String should have at most (\d+) characters": r"shorten this to \1 characters",
    r"Input should be a valid integer.*": "enter a whole number, in digits",
    r"Input should be greater than or equal to (.*)": r"enter \1 or more",
    r"Input should be less than or equal to (.*)": r"enter \1 or less",
    r"Input should be greater than (.*)": r"enter more than \1",
    r"Decimal input should have no more than 2 decimal places": "use at most two decimal places",
    r"String should match pattern '\^\[A-Z.*": "use three capital letters, such as USD, GBP or EUR",
    r"String should match pattern .*": "use a language code, such as en or de",
    r"a screen needs a `title` .*": "give the screen a heading; only a screen with exactly one question can do without",
    r"a `check` on the screen .*": "a check needs both: tick “This screen is a check”, and give a correct answer",
    r"a score needs either .*": "tick the answers that count, or write a formula, but not both",
    r"no screen has `promises: .*": "tick a screen on which this bonus is promised",
    r"(.* analysis) needs a question with `measure: (\w+)`": r"\1 needs a question whose role in the analysis is `\2`",
}


def explain(problem: Problem) -> str:
    message = problem.message
    for pattern, words in REWORDINGS.items():
        if match := re.fullmatch(pattern, message):
            return _sentence(match.expand(words))
    if not MISSING.match(message) and not message.startswith(("the name", "can't read")):
        message = re.sub(r"`(\w+)`", lambda match: f"`{LABELS.get(match[1], match[1])}`", message)
    return _sentence(message)


def explain_elsewhere(problem: Problem, place: str) -> str:
    """For a fault that an edit causes in another part of the study, which was sound before."""
    if match := MISSING.match(problem.message):
        return _sentence(f"{place} uses `{match[1] or match[2]}`, which this change would take away. Change that first")
    return explain(problem) if place == "the study" else _sentence(f"in {place}: {explain(problem)}")


def _sentence(message: str) -> str:
    message = re.sub(r"`([^`]*)`", r"“\1”", message)
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?")) else ".")

"""Why an edit was refused, for someone who has never seen the protocol file."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from experiments.protocol.errors import Problem
from experiments.protocol.expressions import as_text
from experiments.protocol.prelaunch import Finding

from .edits import Document
from .names import Namer
from .wording import LABELS, SECTIONS, label, locate

# By the problem's code, which is pydantic's or our own. The braces take its details.
REWORDINGS = {
    **dict.fromkeys(("missing", "string_too_short"), "fill this in"),
    "list_type": "add at least one entry",
    "too_short": "add at least {min_length}",
    "too_long": "the limit is {max_length}",
    "string_too_long": "shorten this to {max_length} characters",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "enter a whole number, in digits"),
    "greater_than_equal": "enter {ge} or more",
    "less_than_equal": "enter {le} or less",
    "greater_than": "enter more than {gt}",
    "decimal_max_places": "use at most two decimal places",
    "title_needed": "give the screen a heading. Only a screen with exactly one question needs none",
    "check_incomplete": "to make a check, tick “This screen is a check” and also give a correct answer",
    "score_incomplete": "tick the answers that count, or write a formula, but not both",
    "never_promised": "tick a screen on which this bonus is promised",
    "measure_needed": "{analysis} needs a question whose role in the analysis is `{measure}`",
}
PATTERNS = {
    "currency": "use three capital letters, such as USD, GBP or EUR",
    "language": "use a language code, such as en or de",
}
# These quote the researcher's own names, which must not be mistaken for keys of the file.
VERBATIM = ("unknown_name", "name_taken", "unreadable")
KEY = re.compile(r"`([a-z_]+)(?:: ([^`]+))?`")
# The keys that the check's remedies name, each with the part of a protocol that has it.
REMEDY_KEYS = {
    **dict.fromkeys(("measure", "correct", "tries", "end_if", "text", "reward", "action", "method", "amount"), ""),
    **dict.fromkeys(("sample", "same_items_as", "own_sample", "hidden_until", "owed_after", "percent"), ""),
    **{"debrief": "Ending", "type": "Draw", "of": "Draw", "value": "Option", "label": "Option"},
}


class Notice(NamedTuple):
    """A finding of the pre-launch check, as the admin shows it."""

    place: str
    message: str
    screen: str


def notices(document: Document, findings: Iterable[Finding]) -> list[Notice]:
    """With the forms' labels in place of the file's keys. A name that the researcher chose stays as it is."""
    own = Namer(document).taken.union(*(row for rows in document.get("materials", {}).values() for row in rows))

    def labelled(match: re.Match[str]) -> str:
        key, value = match.groups()
        if key not in REMEDY_KEYS or (not value and key in own) or (key, value) == ("type", None):
            return match[0]
        words = label(key, REMEDY_KEYS[key])
        return f"“{words}”" if value in (None, "true") else f"“{words}: {LABELS[value] if key == 'action' else value}”"

    return [Notice(_place(document, each), KEY.sub(labelled, each.message), each.screen) for each in findings]


def _place(document: Document, finding: Finding) -> str:
    kind, _, place = locate(document, finding.path)
    if finding.screen or not finding.path:
        return finding.place
    if kind:
        return place.removeprefix("the ")
    key = str(finding.path[0])
    return SECTIONS[key][0] if key in SECTIONS else "Screens" if key == "flow" else label(key, "Protocol")


def explain(problem: Problem) -> str:
    if problem.code == "string_pattern_mismatch":
        return _sentence(PATTERNS.get(str(problem.path[-1]), problem.message))
    if words := REWORDINGS.get(problem.code):
        details = {key: as_text(value) for key, value in problem.details.items()}
        return _sentence(words.format_map(details).replace("at least 1", "at least one"))
    if problem.code in VERBATIM:
        return _sentence(problem.message)
    return _sentence(re.sub(r"`(\w+)`", lambda match: f"`{LABELS.get(match[1], match[1])}`", problem.message))


def explain_elsewhere(problem: Problem, place: str) -> str:
    """For a fault that an edit causes in another part of the study, which was sound before."""
    if problem.code == "unknown_name":
        name = problem.details["name"]
        return _sentence(f"{place} uses `{name}`, which this change would take away. Change that first")
    return explain(problem) if place == "the study" else _sentence(f"in {place}: {explain(problem)}")


def _sentence(message: str) -> str:
    message = re.sub(r"`([^`]*)`", r"“\1”", message)
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?")) else ".")

"""A question's `when` is tested from the top of its screen down, so it can use only the answers above it."""

from collections.abc import Iterator

from .errors import Path, Problem
from .expressions import parse_expression
from .flow import Screen
from .schema import Protocol


def misplaced(protocol: Protocol, screen: Screen, path: Path) -> Iterator[Problem]:
    here, above = {part.name for part in screen.parts}, set[str]()
    for index, question in enumerate(screen.questions):
        place = (*path, "questions", index, "when")
        for name in _names(question.when):
            if name in here - above:
                yield Problem(place, f"`{name}` isn't answered before `{question.name}`; move it above that question")
        for name in (name for when in question.inner_conditions for name in _names(when) if name in here):
            yield Problem(place[:-1], f"an option's or a row's `when` can't use `{name}`, which is on the same screen")
        for name in (name for when in (question.when, *question.inner_conditions) for name in _names(when)):
            if name in protocol.scores and here.intersection(protocol.scores[name].sources):
                yield Problem(place, f"the score `{name}` needs answers on this screen; use those answers themselves")
        above.update(part.name for part in question.all_parts)


def _names(condition: str | None) -> list[str]:
    return [reference.name for reference in parse_expression(condition).references] if condition else []

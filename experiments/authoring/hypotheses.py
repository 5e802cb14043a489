"""A document's declared hypotheses: in words, and following the names and levels that they use."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from typing import Any

from experiments.errors import CredenceError
from experiments.protocol.consistency import absent
from experiments.protocol.errors import CodedError, ProtocolError
from experiments.protocol.expressions import as_text
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import find

from .edits import Document

DIRECTIONS = {
    "two-sided": "Either way (two-sided)",
    "greater": "Positive, or higher at the first level (one-sided)",
    "less": "Negative, or lower at the first level (one-sided)",
}


def in_words(hypothesis: Document) -> Document:
    """With its interactions, contrasts and direction as text, for the list of changes."""
    contrasts = (
        f"{name}: {'; '.join(show_weights(weights).splitlines())}"
        for name, weights in hypothesis.get("contrasts", {}).items()
    )
    return hypothesis | {
        "interactions": ", ".join(map(" × ".join, hypothesis.get("interactions", []))),
        "contrasts": "\n".join(contrasts),
        "direction": DIRECTIONS.get(hypothesis.get("direction", ""), ""),
    }


def show_weights(weights: Mapping[str, float]) -> str:
    return "\n".join(f"{cell} = {as_text(weight)}" for cell, weight in weights.items())


def summary(protocol: Protocol) -> list[str]:
    return [each.claim or f"{each.outcome} by {', '.join(each.predictors)}" for each in protocol.analyses.values()]


def require_names_kept(before: Protocol, after: Protocol) -> None:
    """An edit mustn't take away what a hypothesis is about."""
    known = set(_unknown_names(before))
    if lost := [each for each in _unknown_names(after) if each not in known]:
        raise ProtocolError(absent(("analyses", title), name, f"there is no `{name}`") for title, name in lost)


def require_directions_kept(before: Protocol, after: Protocol) -> None:
    """A one-sided test is about the first of two levels, so swapping them would predict the opposite."""
    for title, hypothesis in after.analyses.items():
        if hypothesis.direction == "two-sided" or hypothesis.contrasts or title not in before.analyses:
            continue
        for name in [name for each in hypothesis.interactions for name in each] or hypothesis.predictors:
            with suppress(CodedError):  # A new name has no earlier order, and the check reports an unknown one.
                if len(old := find(before, name).levels) == 2 and find(after, name).levels == old[::-1]:
                    raise CredenceError(
                        f"Putting “{old[1]}” before “{old[0]}” would reverse what the hypothesis “{title}” predicts. "
                        "Make it two-sided under Hypotheses first, and choose its direction again afterwards."
                    )


def _unknown_names(protocol: Protocol) -> Iterator[tuple[str, str]]:
    for title, hypothesis in protocol.analyses.items():
        for name in (hypothesis.outcome, *hypothesis.predictors, *hypothesis.covariates):
            try:
                find(protocol, name)
            except CodedError:
                yield title, name


def rename(document: Document, names: Mapping[str, str]) -> None:
    """Of questions, scores, factors and loops."""

    def renamed(written: str) -> str:
        name, equals, level = written.partition("=")
        head = name.strip().partition(".")[0]
        return name.replace(head, names[head], 1) + equals + level if head in names else written

    for hypothesis in document.get("analyses", {}).values():
        _change_variates(hypothesis, renamed)
        _change_cells(hypothesis, lambda part: renamed(part) if "=" in part else part)


def revalue(document: Document, subject: str, values: Mapping[str, Any]) -> None:
    """`subject` is a factor, a question or `LOOP.COLUMN`, and `values` maps its old levels or options to new ones."""
    spellings = {subject, subject.rpartition(".")[2]}

    def with_name(written: str) -> str:
        name, _, level = map(str.strip, written.partition("="))
        return f"{name}={as_text(values[level])}" if name in spellings and level in values else written

    def in_cell(part: str) -> str:
        return as_text(values[part]) if part in values else with_name(part)

    for hypothesis in document.get("analyses", {}).values():
        _change_variates(hypothesis, with_name)
        if spellings & {*hypothesis.get("predictors", []), *hypothesis.get("covariates", [])}:
            _change_cells(hypothesis, in_cell, values)


def _change_variates(hypothesis: Document, change: Callable[[str], str]) -> None:
    hypothesis["outcome"] = change(hypothesis["outcome"])
    for names in (hypothesis["predictors"], hypothesis.get("covariates", []), *hypothesis.get("interactions", [])):
        names[:] = map(change, names)


def _change_cells(hypothesis: Document, change: Callable[[str], str], levels: Container[str] = ()) -> None:
    def changed(cell: str) -> str:
        is_one = cell in levels or cell.partition("=")[2].strip() in levels  # A level may hold a comma itself.
        parts = [cell] if is_one else [part.strip() for part in cell.split(",")]
        new = list(map(change, parts))
        return cell if new == parts else ", ".join(new)

    for name, weights in hypothesis.get("contrasts", {}).items():
        hypothesis["contrasts"][name] = {changed(cell): weight for cell, weight in weights.items()}

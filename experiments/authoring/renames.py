"""Carries a new name or value through to whatever uses the old one. Each function works on a document in place."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from difflib import SequenceMatcher
from functools import partial
from itertools import count, pairwise
from json import dumps
from typing import Any

from jinja2 import TemplateSyntaxError
from jinja2 import nodes as syntax

from experiments.protocol.base import NAME
from experiments.protocol.consistency import RESERVED
from experiments.protocol.documents import KEYED_BY_TEXT
from experiments.protocol.expressions import as_text, syntax_tree
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.questions.base import suffixed
from experiments.protocol.schema import Protocol
from experiments.protocol.text import PIPE

from . import hypotheses
from .edits import Document, nodes

FORMULAS = ("when", "reverse_if", "where", "formula", "role", "won_if", "percent")
NAMING_A_NODE = ("owed_after", "at", "after", "of", "hidden_until", "same_items_as")
NOT_PIPED = (
    "materials",
    "variables",
    "factors",
    "description",
    "contact",
    "analyses",
    "qid",
    "qualtrics",
    *KEYED_BY_TEXT,
)
STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
WORD = re.compile(rf"{STRING}|\|\s*\w+|(?P<name>[a-z]\w*(?:\.\w+)?)")
LITERAL = re.compile(rf"{STRING}|(?<![\w.])(?:(?<![\w)] )(?<!\))-)?\d+(?![\w.])")


def replaced_lines(old: list[Any], new: list[Any]) -> dict[Any, Any]:
    """What was typed over what, in a list that has no other record of it."""
    pairs: dict[Any, Any] = {}
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "replace" and j - i == m - k:
            pairs |= dict(zip(old[i:j], new[k:m], strict=True))
    return {was: now for was, now in pairs.items() if was not in new and now not in old}


def rename(document: Document, names: Mapping[str, str]) -> None:
    """Of questions, factors, shared values, draws, scores, bonuses or loops. `failed.SCREEN` is a name too."""
    # A name that can't be used is refused where it was typed, and mustn't spoil other pages first.
    names = {old: new for old, new in names.items() if NAME.fullmatch(new.split(".")[-1]) and new not in RESERVED}
    if names:
        _rewrite(document, partial(renamed, names=names))
        hypotheses.rename(document, names)
        if conditions := document.get("qualtrics", {}).get("conditions"):
            document["qualtrics"]["conditions"] = {names.get(name, name): each for name, each in conditions.items()}
        for score in document.get("scores", {}).values():
            for key in score.keys() & {"items", "reverse"}:
                score[key] = [names.get(each, each) for each in score[key]]


def renamed(formula: str, names: Mapping[str, str]) -> str:
    def word(match: re.Match[str]) -> str:
        head, dot, rest = (match["name"] or "").partition(".")
        return names.get(match[0]) or (names[head] + dot + rest if head in names else match[0])

    return WORD.sub(word, formula)


def names_in(document: Document, formula: str) -> set[str]:
    """Those that it uses, directly or through a score."""
    names = {match["name"] for match in WORD.finditer(formula)}
    scores = [score for name, score in document.get("scores", {}).items() if name in names]
    behind = " ".join(source for score in scores for source in score.get("items") or [score.get("formula", "")])
    return names | {match["name"] for match in WORD.finditer(behind)}


def of_screen(protocol: Protocol, old: str, new: str) -> dict[str, str]:
    """The new names of what is named after a screen: its failures as a check, and its times."""
    reported = protocol.screens[old].reported if old in protocol.screens else []
    times = {each.name: suffixed(new, each.field[1:]) for each in reported}
    return {f"failed.{old}": f"failed.{new}", f"{old}.position": f"{new}.position"} | times


def stored_beside(protocol: Protocol, names: Mapping[str, str]) -> dict[str, str]:
    """The new names of what is named after these questions, as `income_declined` is."""
    pairs: dict[str, str] = {}
    for old in names.keys() & protocol.asked.keys():
        question = protocol.asked[old].question
        for each in question.all_parts[1:]:
            if suffix := re.search(r"(declined|other(_\d+)?)$", each.name):
                pairs[each.name] = suffixed(names[old], suffix[0])
    return pairs


def rename_node(document: Document, protocol: Protocol, old: str, new: str) -> None:
    rename(document, of_screen(protocol, old, new))
    parts = [*document.get("incentives", {}).values(), *document.get("draws", {}).values()]
    for part in [*parts, *(node for node, _, _ in nodes(document))] if NAME.fullmatch(new) else ():
        part |= {key: new for key in NAMING_A_NODE if part.get(key) == old}


def rename_endings(document: Document, names: Mapping[str, str]) -> None:
    for node, _, _ in nodes(document):
        for way_out in [node.get("check") or {}, *node.get("end_if", [])]:
            if NAME.fullmatch(new := names.get(way_out.get("ending", ""), "")):
                way_out["ending"] = new


def revalue(document: Document, subject: str, values: Mapping[Any, Any]) -> None:
    """`subject` is a factor, a question, a draw, `LOOP.COLUMN` or `QUESTION|label`, and `values` maps old to new.

    Whatever is matched with it follows, as the cases do when a factor chooses among them.
    """
    by_text = {as_text(old): new for old, new in values.items()}
    for each in {subject, *matched_with(document, subject)} if by_text else ():
        _rewrite(document, partial(_with_values, subject=each, values=by_text))
        hypotheses.revalue(document, each, by_text)
        if source := document.get("qualtrics", {}).get("conditions", {}).get(each):
            source["levels"] = {as_text(by_text.get(old, old)): own for old, own in source.get("levels", {}).items()}
        if each != subject:
            _revalue_definition(document, each, by_text)


def revalue_correct(question: Document, options: list[Document], values: Mapping[str, str]) -> None:
    if (correct := question.get("correct")) and not PIPE.search(correct):
        wording = "".join([*values, *(option.get("label", "") for option in options)])
        marks = LIST_SEPARATOR + "".join(mark for mark in ",;" if mark not in wording)
        each = [correct] if correct in values else re.split(f"[{marks}]", correct)
        by_words = {old.casefold(): new for old, new in values.items()}
        question["correct"] = LIST_SEPARATOR.join(by_words.get(one.strip().casefold(), one.strip()) for one in each)


def matched_with(document: Document, subject: str) -> set[str]:
    """What a rule or a correct answer expects to hold the same values as this subject."""
    pairs = [
        {_subject(left), _subject(right)}
        for source in _sources(document)
        for left, operator, right in _comparisons(source)
        if operator in ("eq", "ne", "in", "notin")
    ]
    for question in _questions(document):
        if piped := PIPE.fullmatch(question.get("correct") or ""):
            pairs.append({question["name"], _subject(_tree(piped[1].strip()))})
    return {other for pair in pairs if subject in pair for other in pair - {subject, ""}}


def _revalue_definition(document: Document, subject: str, values: Mapping[str, Any]) -> None:
    name, _, column = subject.partition(".")
    if levels := document.get("factors", {}).get(subject):
        levels[:] = [values.get(as_text(level), level) for level in levels]
    if outcomes := document.get("draws", {}).get(subject, {}).get("outcomes"):
        outcomes[:] = [values.get(as_text(outcome), outcome) for outcome in outcomes]
    for node in (node for node, _, _ in nodes(document) if column and node.get("loop") == name):
        for row in document.get("materials", {}).get(node.get("over"), []):
            if as_text(row.get(column)) in values:
                row[column] = values[as_text(row[column])]
    for question in (each for each in _questions(document) if each["name"] == subject):
        for option in question.get("options", []):
            option["value"] = as_text(values.get(option["value"], option["value"]))


def _questions(document: Document) -> Iterator[Document]:
    return (question for node, _, _ in nodes(document) for question in node.get("questions", []))


def _with_values(source: str, subject: str, values: Mapping[str, Any]) -> str:
    """The parser keeps no positions, so each literal is swapped for its number to find the ones that are meant."""
    numbers = count()
    meant = {
        constant.value
        for left, _, right in _comparisons(LITERAL.sub(lambda _: f"'{next(numbers)}'", source))
        for one, other in ((left, right), (right, left))
        if _subject(one) == subject
        for constant in getattr(other, "items", [other])
        if isinstance(constant, syntax.Const)
    }
    numbers = count()

    def literal(match: re.Match[str]) -> str:
        if str(next(numbers)) not in meant:
            return match[0]
        old = as_text(getattr(_tree(match[0]), "value", match[0]))
        # In a text, a brace would end the pipe.
        new = dumps(values.get(old), ensure_ascii=False).replace("{", "\\x7b").replace("}", "\\x7d")
        return new if old in values else match[0]

    return LITERAL.sub(literal, source)


def _tree(source: str) -> syntax.Node:
    try:
        return syntax_tree(source)
    except (TemplateSyntaxError, ValueError, RecursionError):  # Validation reports it.
        return syntax.Const(None)


def _comparisons(source: str) -> Iterator[tuple[syntax.Node, str, syntax.Node]]:
    for comparison in syntax.List([_tree(source)]).find_all(syntax.Compare):
        operands = [comparison.expr, *(each.expr for each in comparison.ops)]
        for (left, right), each in zip(pairwise(operands), comparison.ops, strict=True):
            yield left, each.op, right


def _subject(node: syntax.Node | None) -> str:
    match node:
        case syntax.Name(name=name):
            return name
        case syntax.Getattr(node=syntax.Name(name=name), attr=column):
            return f"{name}.{column}"
        case syntax.Filter(name="default" | "at" | "previous"):
            return _subject(node.node)
        case syntax.Filter(name="label", node=syntax.Name(name=name)):
            return f"{name}|label"
    return ""


def _texts(holder: Any, skipped: Container[str] = NOT_PIPED) -> Iterator[tuple[Any, Any]]:
    """Each formula, and each text that may pipe, as what holds it and its key there."""
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if key in skipped:
            continue
        if isinstance(value, str):
            yield holder, key
        elif isinstance(value, dict | list):
            yield from _texts(value, ("value",) if "label" in value else ())


def _is_formula(document: Document, holder: Any, key: Any) -> bool:
    draws = document.get("draws", {}).values()
    return key in FORMULAS or any(
        holder is each.get("weights") or (holder is each and key in ("min", "max")) for each in draws
    )


def _sources(document: Document) -> Iterator[str]:
    for holder, key in _texts(document):
        yield from [holder[key]] if _is_formula(document, holder, key) else map(str.strip, PIPE.findall(holder[key]))


def _rewrite(document: Document, change: Callable[[str], str]) -> None:
    def in_pipes(text: str) -> str:
        return PIPE.sub(lambda pipe: "{{" + change(pipe[1]) + "}}", text)

    for holder, key in _texts(document):
        holder[key] = (change if _is_formula(document, holder, key) else in_pipes)(holder[key])
    for code, wording in document.get("translations", {}).items():
        document["translations"][code] = {in_pipes(source): in_pipes(words) for source, words in wording.items()}

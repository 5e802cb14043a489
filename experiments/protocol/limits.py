"""Bounds on the time and memory that a short protocol could otherwise demand."""

import re
from collections.abc import Iterator
from typing import Any

from .errors import Path, Problem
from .expressions import Reference, as_text, parse_expression
from .flow import Screen
from .operators import MAX_NUMBER
from .reach import SUMMING
from .schema import Protocol
from .text import parse_text

MAX_MARKS = 100_000
MAX_PAGE = 500_000
MAX_PAGES = 25_000_000
MARK = re.compile(r"[*_`<>|&\n]")


def before_parsing(document: Any) -> Iterator[Problem]:
    marks, seen = 0, set()
    for path, value in leaves(document):
        if isinstance(value, int) and abs(value) >= MAX_NUMBER:
            yield Problem(path, "a number may have at most 15 digits; put it in quotes if it is a code")
        elif isinstance(value, str) and value not in seen:
            seen.add(value)
            # Ordinary prose has some marks, so a long survey isn't refused for its length alone.
            if (marks := marks + max(_marks(value) - len(value) // 10, 0)) > MAX_MARKS:
                yield Problem(path, "the texts hold too much Markdown (brackets, emphasis, tables); simplify this one")
                return


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every key and plain value."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield path, key
            yield from leaves(each, (*path, key))
    elif isinstance(value, list | tuple):
        for index, each in enumerate(value):
            yield from leaves(each, (*path, index))
    else:
        yield path, value


def _marks(text: str) -> int:
    """What rendering costs. Brackets are slow, a table fills up its short rows, and a link's address can be reused."""
    lines = text.splitlines() or [""]
    cells = len(lines) * max(line.count("|") for line in lines)
    return len(MARK.findall(text)) + cells + text.count("[") * (10 + (len(text) // 100 if "]:" in text else 0))


def once_valid(protocol: Protocol) -> Iterator[Problem]:
    sizes, total = _Sizes(protocol), 0
    for name, screen in protocol.screens.items():
        placed = protocol.placed[name]
        if any(sizes.counts_failures(each) for p in screen.parts for each in parse_text(p.correct or "").references):
            yield Problem(
                placed.path, "a right answer can't depend on `failed` or a bonus, which depend on right answers"
            )
        if (size := sizes.screen(screen)) > MAX_PAGE:
            yield Problem(placed.path, f"with its piped values, the screen could have over {MAX_PAGE:,} characters")
        total += size * (len(protocol.items[placed.loop.name]) if placed.loop else 1)
    for name, ending in protocol.endings.items():
        if sizes.text(ending.title) + sizes.text(ending.text) > MAX_PAGE:
            yield Problem(("endings", name), f"with its piped values, it could have over {MAX_PAGE:,} characters")
    for section in ("draws", "scores", "incentives"):
        for name in getattr(protocol, section):
            loop = protocol.loop_of(name) or protocol.promised_in(name)
            if sizes.work[name] * (len(protocol.items[loop.name]) if loop else 1) > MAX_PAGES:
                yield Problem((section, name), "its totals would take too long to work out; use fewer rows or totals")
    if total > MAX_PAGES:
        yield Problem(("flow",), f"with their piped values, the screens could have over {MAX_PAGES:,} characters")


class _Sizes:
    """The most characters that each name can stand for."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.sizes = {name: len(as_text(value)) for name, value in protocol.variables.items()}
        self.sizes["study.contact"] = len(protocol.contact)
        for name, rows in protocol.written_items.items():
            for key, cell in ((f"{name}.{column}", cell) for row in rows.values() for column, cell in row.items()):
                self.sizes[key] = max(self.sizes.get(key, 0), len(as_text(cell)))
        self.sizes |= {name: asked.question.longest_answer for name, asked in protocol.asked.items()}
        # `| label` fills in the pipes of an option's label.
        self.sizes |= {
            name: sum(map(self.text, labels.values()))
            for name, asked in protocol.asked.items()
            if (labels := asked.question.option_labels)
        }
        for name, screen in protocol.screens.items():
            if screen.check:  # Counting failures marks every answer again, which takes as long as a line of text.
                loop = protocol.placed[name].loop
                one = sum(100 + self.text(part.correct or "") for part in screen.parts)
                self.sizes[f"failed.{name}"] = one * (len(protocol.items[loop.name]) if loop else 1)
        for name, draw in protocol.draws.items():
            self.sizes[name] = max((len(as_text(each)) for each in draw.listed), default=200 if draw.of else 20)
        for name, score in protocol.scores.items():
            self.sizes[name] = self.formula(score.formula) if score.formula else 10 * len(score.items)
        self.work = {name: self.sizes[name] for name in protocol.scores}
        for section in (protocol.draws, protocol.incentives):
            self.work |= {name: sum(map(self.formula, each.formulas)) for name, each in section.items()}
        for name in protocol.incentives:
            times = len(protocol.items[loop.name]) if (loop := protocol.promised_in(name)) else 1
            self.sizes[f"{name}.earned"] = (20 + self.work[name]) * times

    def counts_failures(self, reference: Reference) -> bool:
        score = self.protocol.scores.get(reference.name)
        is_earned = reference.name in self.protocol.incentives and reference.attribute == "earned"
        return is_earned or "failed" in (score.sources if score else [reference.name])

    def reference(self, reference: Reference) -> int:
        size = self.sizes.get(str(reference), 20)
        if set(reference.reach).isdisjoint(SUMMING):
            return size
        return size * max(map(len, self.protocol.items.values()), default=1)

    def formula(self, source: str) -> int:
        return len(source) + sum(map(self.reference, parse_expression(source).references))

    def text(self, source: str) -> int:
        return len(source) + sum(map(self.reference, parse_text(source).references))

    def screen(self, screen: Screen) -> int:
        formulas = [*self.protocol.placed[screen.name].conditions, *(each.when for each in screen.end_if)]
        formulas += [when for part in screen.parts for when in (part.when, *part.option_conditions.values()) if when]
        promise = self.protocol.incentives[screen.promises].promise if screen.promises else ""
        points = sum(self.sizes[part.name] for part in screen.parts if part.bounds and not part.is_typed)
        return points + sum(map(self.text, [*screen.texts, promise])) + sum(map(self.formula, formulas))

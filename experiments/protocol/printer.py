"""A protocol's texts for nobody in particular: what is the same for everyone is filled in, the rest is described."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from markupsafe import Markup

from experiments.languages import current

from .expressions import Expression, as_shown, as_text, parse_expression
from .flow import Group, Loop, Screen
from .media_tags import tag, with_media
from .media_uses import Use, uses
from .run import Run
from .schema import Protocol, cell_name
from .text import PIPE, Text, illustrated, markdown, parse_text
from .wording import draw_in_words, in_words

# Private-use characters, which pass through Markdown and escaping unchanged.
OPEN, CLOSE = "\ue000", "\ue001"
MAX_VARIANTS = 24


class Printer:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.scope = protocol, Run(protocol).scope()
        self.constants = {"study", *protocol.variables, *protocol.incentives}

    def block(self, source: str) -> Markup:
        return _marked(self._text(source).block(self.scope))

    def inline(self, source: str) -> Markup:
        return _marked(self._text(source).inline(self.scope))

    def words(self, formula: str) -> str:
        return in_words(formula, self.protocol)

    def distribution(self, draw: str) -> str:
        return draw_in_words(draw, self.protocol)

    def heading(self, screen: Screen) -> str:
        if not (screen.title or screen.questions):
            return screen.name
        is_fixed = screen.title and "{{" not in screen.title
        return self.inline(screen.title if is_fixed or not screen.questions else screen.questions[0].label).striptags()

    def columns(self, table: str) -> list[str]:
        return list(dict.fromkeys(column for row in self.protocol.materials[table] for column in row))

    def fits_table(self, table: str) -> bool:
        cells = (as_text(cell) for row in self.protocol.materials[table] for cell in row.values())
        return len(self.columns(table)) <= 6 and all(len(cell) <= 200 for cell in cells)

    def cell(self, table: str, column: str, value: object) -> Markup:
        """A cell of materials, as Markdown if some text pipes it so."""
        if (table, column) not in self._markdown:
            return Markup.escape(as_shown(value))
        media = self.protocol.media
        return Markup(with_media(illustrated(as_shown(value)), media) if media else markdown(as_shown(value)))

    @cached_property
    def media(self) -> list[tuple[str, Markup, list[str], list[int]]]:
        """Each file that is shown: its name, itself, its descriptions and the numbers of its screens."""
        by_name: dict[str | None, list[Use]] = {}
        for use in uses(self.protocol):
            by_name.setdefault(use.name, []).append(use)
        return [
            (
                name,
                Markup(tag(medium, Markup.escape(found[0].description))),
                list(dict.fromkeys(use.description for use in found)),
                sorted({self.numbers[use.screen] for use in found if use.screen}),
            )
            for name, medium in self.protocol.media.items()
            if (found := by_name.get(name))
        ]

    @cached_property
    def _markdown(self) -> set[tuple[str, str | None]]:
        texts = (parse_text(text) for screen in self.protocol.screens.values() for text in screen.texts)
        used = (each for text in texts for pipe in text.pipes if pipe.is_markdown for each in pipe.references)
        return {(self.protocol.loops[r.name].over, r.attribute) for r in used if r.name in self.protocol.loops}

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.protocol.screens, 1)}

    def span(self, block: Group | Loop) -> str:
        first, *rest = self._numbers_in(block.name)
        return f"Screens {first} to {rest[-1]}" if rest else f"Screen {first}"

    def last_number(self, node: str) -> int:
        return self._numbers_in(node)[-1]

    def _numbers_in(self, node: str) -> list[int]:
        return sorted(self.numbers[name] for name in self.protocol.within[node] if name in self.numbers)

    def first_cell(self, screen: str) -> str:
        """One in which the screen's conditions on factors hold."""
        conditions = self.protocol.placed[screen].conditions if screen in self.protocol.screens else ()
        known = {*self.constants, *self.protocol.factors}
        fixed = [each for each in conditions if {r.name for r in parse_expression(each).references} <= known]
        cells = self.protocol.cells.items()
        return next((cell for cell, factors in cells if all(map(Run(self.protocol, factors).holds, fixed))), "")

    def _text(self, source: str) -> Text:
        text = parse_text(source := current().text(source))
        return replace(text, pipes=tuple(self._pipe(each.strip()) for each in PIPE.findall(source)))

    def _pipe(self, source: str) -> Expression:
        pipe = parse_expression(source)
        varying = sorted({r.name for r in pipe.references if r.name not in self.constants or r.attribute == "earned"})
        if not varying:
            return pipe
        variants = list(itertools.islice(self._variants(pipe, varying), MAX_VARIANTS + 1))
        if not 0 < len(variants) <= MAX_VARIANTS:
            return Expression(lambda scope: f"{OPEN}{self.words(source)}{CLOSE}", (), False)
        if pipe.is_markdown:
            shown = "\n\n".join(f"{OPEN}{cell}{CLOSE}\n\n{text or '(nothing)'}" for cell, text in variants)
        else:
            shown = OPEN + " / ".join(f"{text or 'nothing'} ({cell})" for cell, text in variants) + CLOSE
        return replace(pipe, evaluate=lambda scope: shown)

    def _variants(self, pipe: Expression, names: list[str]) -> Iterator[tuple[str, str]]:
        """What it gives in each cell, if it depends on factors alone."""
        if all(name in self.protocol.factors for name in names):
            for levels in itertools.product(*(self.protocol.factors[name] for name in names)):
                factors = dict(zip(names, levels, strict=True))
                cell = cell_name(factors).replace("=", " is ").replace("_", " ")
                yield f"if {cell}", as_shown(pipe.evaluate(Run(self.protocol, factors).scope()))


def _marked(html: Markup) -> Markup:
    return Markup(str(html).replace(OPEN, "<mark>[").replace(CLOSE, "]</mark>"))

"""Markdown with `{{ piped values }}`.

The Markdown is rendered once, around markers. Values replace the markers afterwards, escaped, so that
nothing that a participant typed is ever read as markup.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from experiments.languages import current
from experiments.text.numbers import SIGNS, Written

from .expressions import Expression, Namespace, Reference, as_shown, parse_expression

MAX_PIPES = 50
PIPE = re.compile(r"\{\{([^{}]*)\}\}")
MARKER = "CredencePipe{}X"
MARKED = re.compile(r"CredencePipe(\d+)X")
MARKED_IN_TAG = re.compile(r"<[^<>]*CredencePipe\d+X")

# No images, because a participant's page calls no other host.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=1024)
def markdown(source: str) -> str:
    # The screen's title is the page's only top-level heading.
    return re.sub(r"(</?)h1>", r"\1h2>", MARKDOWN.render(source))


@dataclass(frozen=True)
class Text:
    marked: str
    pipes: tuple[Expression, ...]

    @property
    def references(self) -> list[Reference]:
        return [reference for pipe in self.pipes for reference in pipe.references]

    @cached_property
    def _block(self) -> list[str]:
        html = markdown(self.marked)
        for marker in (MARKER.format(index) for index, pipe in enumerate(self.pipes) if pipe.is_markdown):
            html = html.replace(f"<p>{marker}</p>", marker)
        return MARKED.split(html)

    @cached_property
    def _inline(self) -> list[str]:
        return MARKED.split(MARKDOWN.renderInline(self.marked))

    def block(self, scope: Namespace) -> Markup:
        return self._fill(self._block, scope)

    def inline(self, scope: Namespace) -> Markup:
        return self._fill(self._inline, scope)

    def plain(self, scope: Namespace) -> str:
        pieces = MARKED.split(self.marked)
        return "".join(self._value(pieces, at, scope) if at % 2 else piece for at, piece in enumerate(pieces))

    def _fill(self, pieces: list[str], scope: Namespace) -> Markup:
        filled = pieces.copy()
        for position in range(1, len(pieces), 2):
            pipe, value = self.pipes[int(pieces[position])], self._value(pieces, position, scope)
            filled[position] = markdown(value) if pipe.is_markdown else escape(value)
        return Markup("".join(filled))

    def _value(self, pieces: list[str], position: int, scope: Namespace) -> str:
        text = as_shown(value := self.pipes[int(pieces[position])].evaluate(scope))
        if isinstance(value, Written):
            # `{{ rate }}%` with the cell 45% has one sign, not two.
            before, after = (re.sub("</?(em|strong)>", "", pieces[position + side]) for side in (-1, 1))
            if text[0] in SIGNS and before.rstrip().endswith(text[0]):
                return text[1:].lstrip()
            if text[-1] in SIGNS and after.lstrip().startswith(text[-1]):
                return text[:-1].rstrip()
        return text


def pipes_in(texts: list[str]) -> list[str]:
    """The distinct expressions, as written."""
    return list(dict.fromkeys(source.strip() for text in texts for source in PIPE.findall(text)))


def translated(source: str) -> Text:
    """One of a protocol's texts in the current language."""
    return parse_text(current().text(source))


@lru_cache(maxsize=8192)
def parse_text(source: str) -> Text:
    """Raises ValueError for a pipe that can't be read or isn't allowed where it stands."""
    pipes: list[Expression] = []

    def mark(match: re.Match[str]) -> str:
        if len(pipes) == MAX_PIPES:
            raise ValueError(f"one text may pipe at most {MAX_PIPES} values")
        pipes.append(parse_expression(match[1].strip()))
        return MARKER.format(len(pipes) - 1)

    marked = PIPE.sub(mark, source)
    if "{{" in marked:
        raise ValueError("a `{{` has no closing `}}`")
    if "{%" in marked:
        raise ValueError("`{% … %}` isn't allowed; use `{{ a if condition else b }}`, or `when` on the screen")
    html = markdown(marked) if "CredencePipe" in marked or "&" in marked else ""
    if MARKED.search(source) or any(int(index) >= len(pipes) for index in MARKED.findall(html)):
        raise ValueError("the word CredencePipe is reserved")
    if MARKED_IN_TAG.search(html):
        raise ValueError("a value can't be piped into a link's address")
    return Text(marked, tuple(pipes))

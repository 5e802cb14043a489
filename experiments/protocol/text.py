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

from .expressions import Expression, Namespace, Reference, as_shown, as_text, parse_expression
from .media_tags import MENTION, mention, with_media
from .operators import Typed

MAX_PIPES = 50
PIPE = re.compile(r"\{\{([^{}]*)\}\}")
MARKER = "CredencePipe{}X"
MARKED = re.compile(r"CredencePipe(\d+)X")
MARKED_IN_TAG = re.compile(r"<[^<>]*CredencePipe\d+X")
PICTURE = re.compile(r"!\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)")

# For a protocol that lists no media. Versions that were published before there were any go on reading as they did.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
ILLUSTRATED = MarkdownIt("commonmark", {"html": False}).enable("table")
ILLUSTRATED.add_render_rule("image", mention)


@lru_cache(maxsize=1024)
def markdown(source: str, parser: MarkdownIt = MARKDOWN) -> str:
    # The screen's title is the page's only top-level heading.
    return re.sub(r"(</?)h1>", r"\1h2>", parser.render(source))


def illustrated(source: str) -> str:
    """With a mention of each file, for `with_media` to finish."""
    return markdown(source, ILLUSTRATED)


def described(source: str) -> str:
    """With each picture's description in its place."""
    return PICTURE.sub(r"\1", source)


@dataclass(frozen=True)
class Text:
    marked: str
    pipes: tuple[Expression, ...]

    @property
    def references(self) -> list[Reference]:
        return [reference for pipe in self.pipes for reference in pipe.references]

    @cached_property
    def mentions(self) -> list[tuple[str, str]]:
        """The name and description of each file that it shows, as HTML with markers."""
        html = illustrated(self.marked) if "![" in self.marked else ""
        return [] if MARKED_IN_TAG.search(MENTION.sub("", html)) else MENTION.findall(html)

    @cached_property
    def in_names(self) -> set[str]:
        """The pipes that are part of a file's name."""
        return {index for name, _ in self.mentions for index in MARKED.findall(name)}

    @cached_property
    def _pipes_into_files(self) -> bool:
        """Read without pictures, such a text would pipe into a link's address."""
        return bool(self.mentions and MARKED_IN_TAG.search(markdown(self.marked)))

    @cached_property
    def _may_show_media(self) -> bool:
        return bool(self.mentions) or any(pipe.is_markdown for pipe in self.pipes)

    @cached_property
    def _rendered(self) -> dict[tuple[bool, bool], list[str]]:
        return {}

    def block(self, scope: Namespace) -> Markup:
        return self._html(scope, is_block=True)

    def inline(self, scope: Namespace) -> Markup:
        return self._html(scope, is_block=False)

    def plain(self, scope: Namespace) -> str:
        pieces = MARKED.split(described(self.marked) if self.mentions and scope.media else self.marked)
        return "".join(self._value(pieces, at, scope) if at % 2 else piece for at, piece in enumerate(pieces))

    def _pieces(self, is_block: bool, has_media: bool) -> list[str]:
        if (key := (is_block, has_media)) not in self._rendered:
            parser = ILLUSTRATED if has_media and self.mentions else MARKDOWN
            html = markdown(self.marked, parser) if is_block else parser.renderInline(self.marked)
            for marker in (MARKER.format(index) for index, pipe in enumerate(self.pipes) if pipe.is_markdown):
                html = html.replace(f"<p>{marker}</p>", marker)
            self._rendered[key] = MARKED.split(html)
        return self._rendered[key]

    def _html(self, scope: Namespace, is_block: bool) -> Markup:
        has_media = self._may_show_media and bool(scope.media or self._pipes_into_files)
        filled = (pieces := self._pieces(is_block, has_media)).copy()
        for position in range(1, len(pieces), 2):
            pipe, value = self.pipes[int(pieces[position])], self._value(pieces, position, scope)
            if pieces[position] in self.in_names:
                value = _in_file_name(pipe.evaluate(scope), scope)
            if pipe.is_markdown:
                filled[position] = illustrated(value) if has_media else markdown(value)
            else:
                filled[position] = escape(value)
        html = "".join(filled)
        return Markup(with_media(html, scope.media) if has_media else html)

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


def _in_file_name(value: object, scope: Namespace) -> str:
    """A translation may name another file, but a part of a name is the same in every language."""
    if isinstance(value, Typed):  # The pre-launch check refuses this, but a preview doesn't wait for that.
        return ""
    text = as_text(value)
    return current().values.get(text, text) if text in scope.media else text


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
    text = Text(marked, tuple(pipes))
    html = markdown(marked) if "CredencePipe" in marked or "&" in marked else ""
    indices = MARKED.findall(html + "".join(name for name, _ in text.mentions))
    if MARKED.search(source) or any(int(index) >= len(pipes) for index in indices):
        raise ValueError("the word CredencePipe is reserved")
    if MARKED_IN_TAG.search(html) and not text.mentions:
        raise ValueError("a value can't be piped into a link's address")
    return text

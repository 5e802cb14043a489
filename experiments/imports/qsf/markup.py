"""Qualtrics' HTML as Markdown or as plain words. Nothing in it is run or fetched."""

import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from experiments.protocol.text import markdown

MAX_TAGS = 5_000
MEDIA = {"img": "Picture", "svg": "Picture", "video": "Video", "audio": "Sound"}
MEDIA |= dict.fromkeys(("iframe", "embed", "object", "canvas"), "Embedded content")
CONTROLS = ("script", "input", "button", "select", "textarea")
BOLD = re.compile(r"font-weight:\s*(bold|[6-9]00)")
ITALIC = re.compile(r"font-style:\s*italic")
HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
COLOUR = re.compile(r"(?<![\w-])(?:background-)?color:\s*(?!#0{3,6}\b|black|inherit|transparent|rgb\(0, ?0, ?0\))\S")
EMPHASIS = {"b": "bold", "strong": "bold", "i": "italic", "em": "italic"}
BREAKS = ("br", "div", "p", "li")
STYLED = ("u", "s", "strike", "del", "mark", "sub", "sup")
SPECIAL = re.compile(r"[\\*`]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:\[])|<(?=\S+>)|&(?=#?\w+;)|(?<=\{)[{%]")
LINE_START = re.compile(r"^(\s*)(?:([#>]|[-+](?=\s)|[-=~](?=[-=~]))|(\d+)([.)])(?=\s))")


@dataclass(frozen=True)
class Markup:
    text: str
    media: tuple[str, ...] = ()
    """The addresses of pictures and the like, each of which left a placeholder."""
    has_code: bool = False
    lost_style: bool = False


def escaped(text: str) -> str:
    text = SPECIAL.sub(r"\\\g<0>", text).replace("CredencePipe", "Credence\u2060Pipe")
    return LINE_START.sub(lambda found: f"{found[1]}{found[3] or ''}\\{found[2] or found[4]}", text)


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: Any) -> str:
        # In HTML a line break is a space.
        return escaped(re.sub(r"\s+", " ", text))

    def convert_br(self, el: Tag, text: str, parent_tags: Any) -> str:
        return " " if "_inline" in parent_tags else "\n"


def _soup(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(html, "html.parser")


def plain(html: str) -> str:
    """On one line."""
    return " ".join(_plain(html).split()) if "<" in html or "&" in html else " ".join(html.split())


@lru_cache(maxsize=4096)
def _plain(html: str) -> str:
    if html.count("<") > MAX_TAGS:
        return re.sub(r"<[^<>]*>", " ", html)
    return _soup(re.sub(r"(?i)<(?=/?(br|div|p|td|li)\b)", " <", html).replace("<![", "<!-[")).get_text()


@lru_cache(maxsize=4096)
def as_markdown(html: str, inline: bool = False) -> Markup:
    """An inline text, such as an option, has no lists, tables or headings."""
    if "<" not in html and "&" not in html:
        return Markup(escaped(plain(html)))
    if html.count("<") <= MAX_TAGS:
        try:
            return _converted(html, inline)
        except RecursionError:
            pass
    return Markup(escaped(plain(html)), lost_style=True, has_code="<script" in html, media=("",) * ("<img" in html))


def _converted(html: str, inline: bool) -> Markup:
    soup = _soup(html.replace("<![", "<!-[").replace("\xa0", " ").replace("&nbsp;", " "))
    media, has_code, lost_style = [], False, False
    waiting = _tags_in(soup)
    while waiting:
        tag = waiting.pop()
        style = str(tag.get("style", "")).lower()
        has_code |= tag.name in CONTROLS or any(name.startswith("on") for name in tag.attrs)
        if tag.name in (*CONTROLS, "style", "head", "title") or HIDDEN.search(style):
            has_code |= bool(HIDDEN.search(style) and tag.get_text().strip())
            tag.extract()
        elif tag.name in MEDIA:
            source = tag.get("src") or next((each.get("src") for each in tag.find_all("source")), "")
            media.append(str(source or ""))
            tag.string = f"[{': '.join(filter(None, [MEDIA[tag.name], str(tag.get('alt', '')).strip()]))}]"
            tag.name = "span"
        else:
            is_styled = tag.name in STYLED or tag.has_attr("color") or COLOUR.search(style)
            lost_style |= bool(is_styled and tag.get_text().strip())
            _simplify(tag, style, inline)
            waiting += _tags_in(tag)
    text = _tidied(_Converter(heading_style="atx", bullets="-", table_infer_header=True).convert_soup(soup), inline)
    if "*" in text and markdown(text).count("*") > text.count("\\*"):
        # Markdown can't put emphasis everywhere that HTML can, and would show the asterisks.
        text, lost_style = re.sub(r"(\\.)|\*", lambda found: found[1] or "", text), True
    return Markup(text, tuple(media), has_code, lost_style)


def _tags_in(parent: Tag) -> list[Tag]:
    """Last first, to be taken from the end."""
    return [each for each in reversed(parent.contents) if isinstance(each, Tag)]


def _simplify(tag: Tag, style: str, inline: bool) -> None:
    is_layout = tag.name in ("table", "tbody", "thead", "tr", "td", "th") and _is_layout(tag)
    if tag.name == "span":
        tag.name = "b" if BOLD.search(style) else "i" if ITALIC.search(style) else "span"
    elif tag.name == "a" and not re.match(r"(?i)https?://|mailto:", str(tag.get("href", ""))):
        tag.name = "span"
    elif tag.name == "a":
        tag.attrs = {"href": re.sub(r"[\s(){}<>\\*]", lambda found: f"%{ord(found[0]):02X}", str(tag["href"]))}
    elif tag.name in (*STYLED, "code", "kbd", "samp"):
        tag.name = "span"
    elif is_layout or tag.name == "pre" or (inline and re.fullmatch(r"h\d|[uo]l|li|blockquote|hr|t[a-z]+", tag.name)):
        tag.name = "div"
    if not (kind := EMPHASIS.get(tag.name)):
        return
    if any(EMPHASIS.get(each.name) == kind for each in tag.parents):
        tag.name = "span"
    elif any(getattr(each, "name", None) in BREAKS for each in tag.descendants):
        # Emphasis can't span paragraphs, so each of them gets its own.
        for words in [each for each in tag.find_all(string=True) if each.strip()]:
            words.wrap(Tag(name=tag.name))
        tag.name = "span"


def _is_layout(tag: Tag) -> bool:
    table = tag if tag.name == "table" else tag.find_parent("table")
    return table is None or len(table.find_all("tr", limit=2)) < 2 or table.find("table") is not None


def _tidied(text: str, inline: bool) -> str:
    text = re.sub(r"(?<![\\*])\*\*\*\*(?!\*)", "", text)
    text = re.sub(r"(?<=\S) {2,}", " ", re.sub(r"(?<=\{)[{%]", r"\\\g<0>", text))
    lines = [line.rstrip() if re.match(r"\s*(-|\d+\.) ", line) else line.strip() for line in text.split("\n")]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    if inline:
        return " ".join(text.split())
    # A lone line break needs two spaces before it, except in a list or a table.
    return re.sub(r"(?<=[^\n|])\n(?!\n|\s*(-|\d+\.) )", "  \n", text)

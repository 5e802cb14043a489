"""Marking and filling in phrases. Outside `speaking` they are English, as the admin and the check want them."""

import re
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from markupsafe import Markup, escape

from .language import ENGLISH, Language

PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
BOLD = re.compile(r"\*\*(.+?)\*\*")
LINK = re.compile(r"\[([^\[\]]+)\]\(\{link\}\)")

_language = ContextVar("language", default=ENGLISH)
current = _language.get


class speaking:  # A class, since `contextmanager` costs a page turn several times as much.
    def __init__(self, language: Language) -> None:
        self.language = language

    def __enter__(self) -> None:
        self.token = _language.set(self.language)

    def __exit__(self, *exception: object) -> None:
        _language.reset(self.token)


def phrase(english: str) -> str:
    """Marks a constant for the catalogues. Pass it to `_` where it is shown."""
    return english


def _(english: str, /, **values: Any) -> str:
    return _filled(current().gettext(english), values)


def ngettext(singular: str, plural: str, count: int, /, **values: Any) -> str:
    return _filled(current().ngettext(singular, plural, count), {"count": current().count(count), **values})


def html(english: str, /, **values: Any) -> Markup:
    """What `_` is in templates."""
    return _filled_html(current().gettext(english), values)


def plural_html(singular: str, plural: str, count: int, /, **values: Any) -> Markup:
    return _filled_html(current().ngettext(singular, plural, count), {"count": current().count(count), **values})


def _filled(words: str, values: dict[str, Any]) -> str:
    # Not `str.format`, with which a protocol's own wording could reach into the values.
    return PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), words) if values else words


def _filled_html(words: str, values: dict[str, Any]) -> Markup:
    pieces = _pieces(words).copy()
    for at in range(1, len(pieces), 2):
        pieces[at] = escape(values.get(pieces[at], ""))
    return Markup("".join(pieces))


@lru_cache(maxsize=4096)
def _pieces(words: str) -> list[str]:
    bold = BOLD.sub(r"<strong>\1</strong>", str(escape(words)))
    return PLACEHOLDER.split(LINK.sub(r'<a href="{link}">\1</a>', bold))

"""Texts that carry their translations along while they are cut and joined."""

from collections.abc import Callable, Iterable, Mapping
from typing import Self


class Words(str):
    translations: dict[str, str]

    def __new__(cls, text: str, translations: Mapping[str, str] | None = None) -> Self:
        words = super().__new__(cls, text)
        words.translations = dict(translations or {})
        return words


def translations_of(text: str) -> dict[str, str]:
    return text.translations if isinstance(text, Words) else {}


def changed(text: str, change: Callable[[str], str]) -> Words:
    return Words(change(str(text)), {code: change(each) for code, each in translations_of(text).items()})


def joined(separator: str, texts: Iterable[str]) -> Words:
    """A piece without a translation stays as it is, as it does in Qualtrics."""
    pieces = list(filter(None, texts))
    codes = dict.fromkeys(code for each in pieces for code in translations_of(each))
    others = {code: separator.join(translations_of(each).get(code) or each for each in pieces) for code in codes}
    return Words(separator.join(pieces), others)

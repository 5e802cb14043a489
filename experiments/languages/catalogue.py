"""The .po files. Each is compiled in memory when it is first needed, so nobody needs a gettext program."""

from collections.abc import KeysView
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

FOLDER = Path(__file__).parent / "catalogues"
TEMPLATE = FOLDER / "credence.pot"
STOCK = "protocol text"
"""The context of a default or of a shared part's text. These are stored in protocols, and can pipe values."""


def read(path: Path) -> Catalog:
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


@cache
def shipped() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.po"))


@cache
def compiled(code: str) -> NullTranslations:
    if code not in shipped():
        return NullTranslations()
    write_mo(binary := BytesIO(), read(FOLDER / f"{code}.po"))
    return GNUTranslations(BytesIO(binary.getvalue()))


@cache
def english(context: str | None = None) -> KeysView[str]:
    """Every phrase in order, with a singular and its plural as two."""
    ids = (message.id for message in read(TEMPLATE) if message.id and message.context == context)
    return dict.fromkeys(text for each in ids for text in ([each] if isinstance(each, str) else each)).keys()


@cache
def wording(code: str) -> dict[str, str]:
    """Each phrase and stock text as it is shown, with a plural as for 5. Empty for a language that we lack."""
    words: dict[str, str] = {}
    for message in (each for each in read(TEMPLATE) if each.id) if code in ("en", *shipped()) else ():
        if not isinstance(english := message.id, str):
            words |= {english[n > 1]: compiled(code).ngettext(english[0], english[1], n) for n in (1, 5)}
        elif message.context:
            words[english] = compiled(code).pgettext(message.context, english)
        else:
            words[english] = compiled(code).gettext(english)
    return words

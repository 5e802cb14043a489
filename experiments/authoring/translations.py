"""The spreadsheet in which a study is translated, out and back in."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from experiments.errors import CredenceError
from experiments.languages import Language, catalogue
from experiments.languages.language import CODE
from experiments.protocol.schema import Protocol
from experiments.protocol.shown_texts import shown_texts
from experiments.protocol.translations import faults, untranslated
from experiments.spreadsheets import CellErrors, Sheet, quoted, read_table
from experiments.spreadsheets.limits import Limits

from .edits import Document

PLACE, ORIGINAL, NOTE = "where", "original", "note"
LIMITS = Limits(size=20_000_000, rows=20_000, cells=500_000)
MOST_COMPARED = 20_000
"""Pairs of a changed text and a former one. Finding the nearest is slow."""


@dataclass
class Upload:
    wording: dict[str, dict[str, str]] = field(default_factory=dict)
    """By language, and then by the text as it stands in the protocol."""
    outdated: list[int] = field(default_factory=list)
    """The rows whose original is no longer in the study."""
    unread: list[str] = field(default_factory=list)
    """The headings that name no language."""


def code_of(typed: str) -> str:
    """As it is usually spelt, such as pt-BR. Empty unless it names a language."""
    base, *rest = re.split("[-_]", typed.strip())
    code = "-".join([base.lower(), *(each.title() if len(each) == 4 else each.upper() for each in rest)])
    return code if re.fullmatch(CODE, code) and Language(code).locale else ""


def wording_of(protocol: Protocol, code: str) -> dict[str, str]:
    return protocol.phrases if code == protocol.language else protocol.translations.get(code, {})


def rows_for(protocol: Protocol, code: str) -> list[dict[str, Any]]:
    """The study's texts and then Credence's phrases. For the study's own language, only what Credence supplies."""
    wording, supplied = wording_of(protocol, code), _supplied(protocol, code)
    places = _places(protocol, code)
    former = [source for source in wording if source not in places]
    can_compare = len(former) * sum(source not in wording for source in places) <= MOST_COMPARED
    rows = []
    for source, place in places.items():
        words, note = wording.get(source) or supplied.get(source), None
        if source in supplied:
            note = "Supplied by Credence. Change it only if you want other words."
        elif source in protocol.media:
            note = "The name of a file. Fill in another only if this language has its own."
        elif not words and can_compare and (near := get_close_matches(source, former, n=1)):
            note = f"The original has changed. Its translation was: {wording[near[0]]}"
        rows.append({PLACE: place, ORIGINAL: source, code: words, NOTE: note})
    return rows


def _places(protocol: Protocol, code: str) -> dict[str, str]:
    places: dict[str, str] = {}
    for each in shown_texts(protocol):
        if each.is_stock or code != protocol.language:
            places.setdefault(each.text, each.place)
    return places | {each: "Credence" for each in catalogue.english() if each not in places}


def _supplied(protocol: Protocol, code: str) -> dict[str, str]:
    """What is shown without the researcher's help. Nothing is, for a text that they wrote themselves."""
    own = {each.text for each in shown_texts(protocol) if not each.is_stock} if code != protocol.language else set()
    return {source: words for source, words in catalogue.wording(Language(code).base).items() if source not in own}


def read(protocol: Protocol, data: bytes, filename: str) -> Upload:
    """Raises CredenceError if any translation couldn't be shown."""
    table = read_table(data, filename, [PLACE, ORIGINAL, NOTE], LIMITS, as_shown=True)
    original, upload, problems = table.index(ORIGINAL), Upload(), []
    for code, column in _language_columns(protocol, table, upload).items():
        sources = defaultdict(list)
        for source in _places(protocol, code):
            sources[_spaced(source)].append(source)
        wording, rows = upload.wording.setdefault(code, {}), dict[str, int]()
        for row in (row for row in table.rows if row.cells[column].strip()):
            words, written = row.cells[column].replace("\r\n", "\n").strip(), row.cells[original].replace("\r\n", "\n")
            if not (alike := sources.get(_spaced(written))):
                upload.outdated.append(row.number)
                continue
            for source in [each for each in alike if each.strip() == written.strip()] or alike:
                if wording.setdefault(source, words) != words:
                    problems.append(f"{table.place(row, column)}: row {rows[source]} translates this text differently.")
                rows.setdefault(source, row.number)
        problems += [f"row {rows[each]}, column {quoted(code)}: {fault}." for each, fault in faults(protocol, wording)]
    if problems:
        raise CellErrors(filename, problems)
    if upload.outdated and not any(upload.wording.values()):
        raise CredenceError(f"No text in the column “{ORIGINAL}” of {filename} is in this study. Download it again.")
    if not any(upload.wording.values()):
        raise CredenceError(f"{filename} holds no translations. Write them in the column under the language's code.")
    return upload


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _language_columns(protocol: Protocol, table: Sheet, upload: Upload) -> dict[str, int]:
    known, columns = {code.lower(): code for code in protocol.languages}, {}
    ours = {table.find(name) for name in (PLACE, ORIGINAL, NOTE)}
    for heading in (each for index, each in enumerate(table.header) if each and index not in ours):
        # “ID” and “No” are a translator's own columns, not Indonesian and Norwegian.
        if code := known.get(heading.lower()) or (code_of(heading) if heading[0].islower() else ""):
            columns[code] = table.index(heading)
        else:
            upload.unread.append(heading)
    if not columns:
        raise CredenceError(f"{table.filename} needs a column of translations, headed by a language code such as de.")
    return columns


def apply(document: Document, protocol: Protocol, upload: Upload) -> None:
    """An empty cell changes nothing. Only words that differ from Credence's own are stored."""
    for code, uploaded in upload.wording.items():
        wording, supplied = wording_of(protocol, code) | uploaded, _supplied(protocol, code)
        wording = {source: words for source, words in wording.items() if words != supplied.get(source, "").strip()}
        # Until then, the translation of a text that has changed is offered to whoever translates it again.
        if all(each.text in wording for each in untranslated(protocol, code)):
            wording = {source: wording[source] for source in _places(protocol, code) if source in wording}
        if code == protocol.language:
            document["phrases"] = wording
        else:
            document.setdefault("translations", {})[code] = wording

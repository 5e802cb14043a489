"""Brings the catalogues up to date with the source: `python -m experiments.protocol.extraction`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import write_po
from jinja2 import nodes
from pydantic import BaseModel

from experiments.languages import catalogue

from .expressions import syntax_tree
from .flow import Screen
from .loader import library_parts
from .schema import STANDARD_ENDINGS, Consent, Debrief
from .shown_texts import results_of
from .text import pipes_in

ROOT = Path(__file__).parents[2]
SOURCES = {"templates/participant": ("**.html", "jinja2.ext:babel_extract"), "experiments": ("**.py", "python")}
KEYWORDS = {"_": None, "phrase": None, "ngettext": (1, 2)}
# The mock trials' parts are those studies' own materials, which are translated as any study's are.
SHARED_FILES = ("common", "scoring")
SHOWN_KEYS = ("caption", "title", "text", "label", "hint", "unit", "promise", "left", "right", "button")


def template() -> Catalog:
    found = Catalog(project="Credence", fuzzy=False)
    for folder, method in SOURCES.items():
        for _, _, message, _, _ in extract_from_dir(ROOT / folder, [method], {"**": {"silent": "false"}}, KEYWORDS):
            found.add(message)
    for text in _stock_texts():
        literals = (each for pipe in pipes_in([text]) for each in results_of(syntax_tree(pipe)))
        for words in (text, *(each.value for each in literals if isinstance(each, nodes.Const))):
            if any(map(str.isalpha, words)):
                found.add(words, context=catalogue.STOCK)
    for each in found:
        each.flags.clear()  # Babel takes “% done” for a format of Python's.
    return found


def _stock_texts() -> Iterator[str]:
    models: list[type[BaseModel]] = [Consent, Debrief, Screen]
    defaults = (field.default for model in models for field in model.model_fields.values())
    yield from (each for each in defaults if isinstance(each, str))
    yield from (text for ending in STANDARD_ENDINGS.values() for text in (ending.title, ending.text))
    for name, part in library_parts().items():
        if name.partition(".")[0] in SHARED_FILES and name != "scoring.lottery":  # Only the codebook has its label.
            yield from [str(part)] if isinstance(part, str) else _texts_of(part)


def _texts_of(part: Any) -> Iterator[str]:
    for key, each in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
        yield from [str(each)] if key in SHOWN_KEYS else _texts_of(each)


def write(messages: Catalog, path: Path) -> None:
    messages.header_comment = ""
    with path.open("wb") as file:
        write_po(file, messages, width=120, no_location=True, ignore_obsolete=True, omit_header=not messages.locale)


def update() -> None:
    write(found := template(), catalogue.TEMPLATE)
    for code in catalogue.shipped():
        messages = catalogue.read(path := catalogue.FOLDER / f"{code}.po")
        messages.update(found, no_fuzzy_matching=True, update_creation_date=False)
        for each in messages:
            each.flags.clear()
        write(messages, path)
        forms = (each.string if isinstance(each.string, list | tuple) else [each.string] for each in messages)
        if missing := sum(not all(each) for each in forms):
            print(f"{path.name} lacks {missing} translations.")


if __name__ == "__main__":
    update()

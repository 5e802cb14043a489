"""Values as researchers type them. Each reader raises ValueError with the remedy."""

import json
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import pairwise
from typing import Any

from experiments.authoring.edits import texts
from experiments.authoring.names import as_level, as_name
from experiments.protocol.cells import cell_of
from experiments.protocol.expressions import as_text
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.text import MARKDOWN, PIPE
from experiments.text.numbers import as_number, read_number

# A line break that Markdown reads as a space.
SOFT_BREAK = re.compile(r"^([^#|\n].*[^\s\\]|\w) ?\n *(?![-*+] |\d+[.)] |[#|>]|[-=]+$)(?=\S)", re.MULTILINE)
OTHER_BREAKS = re.compile(r"[\r\v\f\x85\u2028\u2029]")
BULLET = re.compile(r"^[ \t]*(?:[•◦▪·\uf0b7\uf0a7][ \t]*|[o§]\t)", re.MULTILINE)
INDENT = re.compile(r"^(?:\t+(?![-*+]\s)| {4,}(?=\(?\w{1,4}[.)]\s))", re.MULTILINE)
ITEM = re.compile(r"\s*([-*+]|\d+[.)])\s")
LETTERED = re.compile(r"\(?\w{1,4}[.)]\s")
POINT = re.compile(r"([-−+]?\d{1,6})(?:\s*[=:)]\s*|\.\s+|\.(?=\D)|\s+[-–—]\s+|\s+)([^\s=:].*)")


def name(text: str) -> str:
    return as_name(text.strip())


def number(text: str) -> int | float:
    try:
        return read_number(text.strip().strip("$£€% "), below_1000=False)
    except ValueError:
        raise ValueError("Enter one number in digits, with no thousands separator, such as 12 or 2.50.") from None


def cell_number(text: str) -> Any:
    return number(text) if as_number(text) is None else cell_of(text.strip())


def money(text: str) -> str:
    """With its zeros as typed: 2.4 and 2.40 give different protocols."""
    return text if re.fullmatch(r"\d+\.\d\d?", text) else str(number(text))


def show_money(value: Any) -> str:
    return f"{Decimal(str(value)):.2f}"


def money_as_written(amounts: Iterable[Decimal | None]) -> Callable[[str], str]:
    """A reader that gives an amount its own zeros back, unless it was edited."""
    written = {show_money(each): str(each) for each in amounts if each is not None}
    return lambda text: written.get(text) or money(text)


def literal(value: Any) -> str:
    """As a condition spells it."""
    return json.dumps(value, ensure_ascii=False)


def scalar(text: str) -> Any:
    """A number if it would be shown as it was typed, else the text."""
    return text if as_number(text) is None else cell_of(text.strip())


def levels(text: str) -> list[Any]:
    return [as_level(each.strip()) for each in re.split(r"[\n,;]", text) if each.strip()]


def show_levels(value: list[Any]) -> str:
    return "\n".join(map(str, value))


def lines(text: str) -> list[str]:
    return [each.strip() for each in text.splitlines() if each.strip()]


def outcomes(text: str) -> list[Any]:
    return list(map(scalar, lines(text)))


def show_lines(value: list[Any]) -> str:
    return "\n".join(map(as_text, value))


def point_labels(text: str) -> dict[int, str]:
    labels: dict[int, str] = {}
    for line in filter(None, map(str.strip, text.splitlines())):
        if not (match := POINT.fullmatch(line)):
            raise ValueError(f"Start each line with its point, as in “1 = {line[:60]}”.")
        if labels.setdefault(int(match[1].replace("−", "-")), match[2]) != match[2]:
            raise ValueError(f"Point {match[1]} has two labels.")
    return labels


def show_point_labels(labels: dict[Any, str]) -> str:
    return "\n".join(f"{point} = {' '.join(words.split())}" for point, words in labels.items())


def correct_options(text: str) -> str:
    return text if PIPE.search(text) else LIST_SEPARATOR.join(filter(None, map(str.strip, text.split("\n"))))


def show_correct_options(value: str) -> str:
    return value if PIPE.search(value) else value.replace(LIST_SEPARATOR, "\n")


def unwrapped(value: Any) -> str:
    """Without the line breaks that only kept a protocol file narrow: in a form, each one starts a new line."""
    joined = text = as_text(value)
    while (shorter := SOFT_BREAK.sub(r"\1 ", joined)) != joined:
        joined = shorter
    return text if joined == text or MARKDOWN.render(joined).split() != MARKDOWN.render(text).split() else joined


def laid_out(text: str) -> str:
    """Markdown that looks like what was typed or pasted from Word, whose lines and bullets it would run together."""
    if "\n" not in (text := OTHER_BREAKS.sub("\n", text)):
        return text
    lines = INDENT.sub("", BULLET.sub("- ", text)).split("\n")
    return "".join(_ended(line, following) for line, following in pairwise(lines)) + lines[-1]


def _ended(line: str, following: str) -> str:
    """Every line stays a line of its own. A word processor's paragraphs, and what follows a list, get a gap too."""
    if not (line.strip() and following.strip()) or line.startswith(("#", "|")) or line.endswith(("  ", "\\")):
        return f"{line}\n"
    if ITEM.match(line) and not following.startswith(" "):
        return f"{line}\n" if ITEM.match(following) else f"{line}\n\n"
    is_paragraph = len(line) >= 70 and line.rstrip()[-1] in ".?!" and following[0].isupper()
    is_listed = LETTERED.match(line) or LETTERED.match(following)
    return f"{line.rstrip()}\n\n" if is_paragraph and not is_listed else f"{line.rstrip()}  \n"


def as_written(document: Any) -> Callable[[str], str]:
    """A reader that gives a text of the document its line breaks back, unless it was edited."""
    written = {unwrapped(each): each for each, _ in texts(document) if "\n" in each}
    return lambda text: written.get(text) or laid_out(text)

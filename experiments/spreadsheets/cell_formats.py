"""A workbook's numbers and dates as their cell's format shows them, except that no digit is rounded away."""

import re
from datetime import datetime, time
from decimal import Decimal
from typing import Any

_WORDS = r'(?:"[^"]*"|\\.|\[[^\]]*\]|[_*].|[^0#?.,"\\\[_*/A-Za-z@])*'
NUMBER_FORMAT = re.compile(rf"({_WORDS})([#,]*0[0,]*(?<!,)|#[#,]*(?<!,))(?:\.(0*)#*)?({_WORDS})")
"""Digits with words on either side. Fractions, exponents and the like don't match."""
MARKUP = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')
"""Quoted words, an escaped character and a currency, which are shown, and colours and padding, which aren't."""


def is_percentage(cell_format: str) -> bool:
    """A quoted or escaped % is only decoration."""
    return "%" in cell_format and "%" in MARKUP.sub("", cell_format)


def formatted(value: Any, cell_format: str) -> str | None:
    """None where the format adds nothing that is understood here."""
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell_format.lower():
        return value.date().isoformat()
    if isinstance(value, time) and not value.second and "s" not in cell_format.lower():
        return value.isoformat("minutes")
    if type(value) not in (int, float) or len(cell_format) > 255 or re.search(r"\[[<>=]", cell_format):
        return None
    sections = cell_format.split(";")  # For positive numbers, negative ones and zero.
    index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    if not (match := NUMBER_FORMAT.fullmatch(sections[index])):
        return None
    before, whole, decimals, after = match.groups("")
    number = (Decimal(f"{abs(value):.15g}") * (100 if is_percentage(sections[index]) else 1)).normalize()
    units, _, fraction = format(number, ",f" if "," in whole else "f").partition(".")
    digits = f"{units.zfill(whole.count('0'))}.{fraction.ljust(len(decimals), '0')}".rstrip(".")
    return f"{'-' if value < 0 and not index else ''}{_words(before)}{digits}{_words(after)}"


def _words(part: str) -> str:
    return MARKUP.sub(lambda match: "".join(match.groups("")), part)

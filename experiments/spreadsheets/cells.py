"""What a cell's text means: a name, a missing value or a number."""

import math
import re
import unicodedata
from collections.abc import Iterable

from experiments.text.numbers import THOUSANDS, AmbiguousNumber, read_number

# As R, pandas, SPSS, Stata, SQL, Excel and people write them. "None" is left out: it is a common answer.
MISSING = frozenset({"", "na", "n/a", "n.a.", "<na>", "nan", "null", "#n/a", "#null!", ".", "-", "–", "—"})
DECIMAL = re.compile(r"[+-]?\d*([.,])\d+(?:[eE][+-]?\d{1,3})?")
SCIENTIFIC = re.compile(r"[+-]?\d+(?:[.,]\d+)?[eE][+-]?\d{1,3}")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., '’])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
"""Full-width characters and the typographic minus, to ASCII."""
OTHER_MARK = {".": ",", ",": "."}


def name_key(name: str) -> str:
    """The same for `Risk Before`, `risk.before` and `riskBefore`, while `1_11` and `11_1` stay apart."""
    spaced = re.sub(r"[\s_.\-\u200b\ufeff]+", "_", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"(?<!\d)_|_(?!\d)", "", spaced)


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


class NumberReader:
    """Reads one column's numbers. Its unambiguous cells settle the others: beside 3,5 the cell 12,500 is 12.5.

    `usual_mark` is the decimal mark that the file's format suggests, and `unit` may stand beside any number.
    """

    def __init__(self, cells: Iterable[str], usual_mark: str = "", *, below_1000: bool = False, unit: str = "") -> None:
        self.usual_mark, self.below_1000, self.unit = usual_mark, below_1000, unit
        marks = {_decimal_mark(self._bare(cell)) for cell in set(cells)} - {""}
        self.mark = marks.pop() if len(marks) == 1 else ""

    def __call__(self, cell: str) -> int | float | None:
        """None if missing. Raises ValueError, or AmbiguousNumber, with a message about the cell."""
        if is_missing(cell):
            return None
        text = self._bare(cell)
        if doubtful := THOUSANDS.fullmatch(text):
            if self._is_decimal(doubtful[1], cell):
                return _tidy(float(text.replace(",", ".")))
            return int(text.replace(doubtful[1], ""))
        try:
            if SCIENTIFIC.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))):
                return _tidy(number)
            grouped = GROUPED.fullmatch(text)
            return read_number(text.replace(grouped["group"], "") if grouped else text)
        except ValueError:
            raise ValueError(f"{quoted(cell)} is not a number") from None

    def _bare(self, cell: str) -> str:
        text = " ".join(cell.split()).translate(PLAIN)
        return text.removesuffix(self.unit).removeprefix(self.unit).strip()

    def _is_decimal(self, mark: str, cell: str) -> bool:
        if self.below_1000 and mark in (".", self.usual_mark):
            return True
        if self.mark:
            return mark == self.mark
        if mark == self.usual_mark == ".":
            return True
        raise _ambiguous(mark, cell)


class AnswerReader(NumberReader):
    """For numbers that different people typed, so that one's 42000.50 says nothing of another's 35.000.

    `mark` is the decimal mark, where the researcher has named it.
    """

    def __init__(self, cells: Iterable[str], usual_mark: str, *, below_1000: bool, unit: str, mark: str = "") -> None:
        super().__init__(distinct := set(cells), usual_mark, below_1000=below_1000, unit=unit)
        certain = [text for cell in distinct if not THOUSANDS.fullmatch(text := self._bare(cell))]
        self.named_mark = mark
        self.has_thousands = any(re.match(r"[+-]?\d{4}", text) or GROUPED.fullmatch(text) for text in certain)
        self.has_three_places = any(re.search(r"[.,]\d{3}", text) and DECIMAL.fullmatch(text) for text in certain)

    def _is_decimal(self, mark: str, cell: str) -> bool:
        if self.named_mark:
            return mark == self.named_mark
        is_decimal = super()._is_decimal(mark, cell)
        # A program that wrote 35 or 35.25 wouldn't pad it with zeros.
        is_doubtful = self.has_thousands or (not self.mark and self._bare(cell).endswith("0"))
        if is_decimal and is_doubtful and not (self.below_1000 or self.has_three_places):
            raise _ambiguous(mark, cell)
        return is_decimal


def _ambiguous(mark: str, cell: str) -> AmbiguousNumber:
    return AmbiguousNumber(
        f"in {quoted(cell)} the {'comma' if mark == ',' else 'point'} could mark thousands or decimals; "
        "write it with no thousands separator, or with more or fewer than three decimal places"
    )


def _decimal_mark(text: str) -> str:
    """The decimal mark that this number proves, if any."""
    if THOUSANDS.fullmatch(text):
        return ""
    if decimal := DECIMAL.fullmatch(text):
        return decimal[1]
    return OTHER_MARK.get(grouped["group"], "") if (grouped := GROUPED.fullmatch(text)) else ""


def _tidy(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def look_like_proportions(numbers: Iterable[float | None], at_least: int = 2) -> bool:
    """Whether supposed percentages all lie from 0 to 1, and some in between. Missing values don't count."""
    given = []
    for number in numbers:
        if number is not None and not math.isnan(number):
            if not 0 <= number <= 1:
                return False
            given.append(number)
    return len(given) >= at_least and any(0 < each < 1 for each in given)


def quoted(cell: str) -> str:
    """A cell as messages show it: short, on one line and with no control characters."""
    text = "".join(char if char.isprintable() else " " for char in cell[:60])
    return f"“{text}…”" if len(cell) > 60 else f"“{text}”"

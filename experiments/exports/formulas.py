"""Keeping text as text when a spreadsheet program opens a CSV file."""

import re

SIGN = r"[=+\-@＝＋－＠]"
MONTH = r"(?:0?[1-9]|1[0-2])"
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
NEGATIVE_NUMBER = re.compile(r"-(?:\d{1,11}(?:[.,]\d*)?|[.,]\d+) ?%?", re.ASCII)
FORMULA = re.compile(rf"[\t\r]|\s*{SIGN}")
# Where the list separator is a semicolon, Excel ignores our quotes and starts a cell after any of these.
INNER_FORMULA = re.compile(rf'([;\t\r\n][ "]*)(?={SIGN})')
REWRITTEN = re.compile(
    rf"""
    \d{{12,}} | 0\d+ | \d+(?:\.\d+)?e[+-]?\d+           # IDs, which would be rounded or lose their zeros
    | {MONTH}[-/]\d{{1,4}} | \d{{1,4}}[-/]{MONTH}       # 3-4, which would become a day in March
    | \d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}} | \d+:\d+(?::\d+)?
    | {MONTH_NAME}[- ]?\d{{1,4}} | \d\d?[- ]?{MONTH_NAME}
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


def runs_as_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(FORMULA.match(cell) or INNER_FORMULA.search(cell))


def as_inert_text(text: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would run as a formula or rewrite as a date or number."""
    if NEGATIVE_NUMBER.fullmatch(text.strip(" ")):
        return text
    guarded = INNER_FORMULA.sub(r"\1'", text)
    return f"'{guarded}" if FORMULA.match(text) or REWRITTEN.fullmatch(text.strip()) else guarded

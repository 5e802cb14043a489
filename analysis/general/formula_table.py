"""The columns that a formula names, from any table as people save it."""

from collections import Counter
from unicodedata import normalize

import pandas as pd

from analysis.stats.formula import ModelFormula
from experiments.errors import CredenceError
from experiments.spreadsheets import CellErrors, Sheet, is_missing, listed, quoted
from experiments.text.numbers import THOUSANDS

# Narrower than in a column of numbers, since `null`, `nan` and `-` can be words or levels.
MISSING_TEXT = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "#NULL!", "NULL", "."})
YES_OR_NO = {"true": 1, "yes": 1, "false": 0, "no": 0}


def formula_table(sheet: Sheet, formula: ModelFormula) -> pd.DataFrame:
    """Indexed by the file's row numbers. A column is numeric if every value is, and one that groups rows is text."""
    if not sheet.rows:
        raise CellErrors(sheet.filename, ["it has a header but no rows"])
    measured = {*formula.fixed.columns, *(name for bar in formula.random for name in bar.effects.columns)}
    columns = {}
    for name in formula.columns:
        if sheet.find(name) is None and (levels := _from_cells(sheet, name)):
            columns[name] = pd.Series(levels, dtype=object)
        elif name == formula.outcome:
            columns[name] = _outcome(sheet, sheet.index(name))
        else:
            columns[name] = (_predictor if name in measured else _text)(sheet, sheet.index(name))
    return pd.DataFrame(columns).set_axis([row.number for row in sheet.rows])


def _from_cells(sheet: Sheet, factor: str) -> list[str | None]:
    """An export may give the factors only within its column `cell`, as `frame=gain, source=peer`."""
    cells = [] if (index := sheet.find("cell")) is None else sheet.cells(index)
    levels = {cell: dict(part.partition("=")[::2] for part in cell.split(", ")).get(factor) for cell in set(cells)}
    return [levels[cell] for cell in cells] if any(levels.values()) else []


def _outcome(sheet: Sheet, index: int) -> pd.Series:
    cells = sheet.cells(index)
    if all(is_missing(cell) or cell.casefold() in YES_OR_NO for cell in set(cells)):
        return pd.Series([YES_OR_NO.get(cell.casefold()) for cell in cells], dtype=float)
    return pd.Series(sheet.numbers(index), dtype=float)


def _text(sheet: Sheet, index: int) -> pd.Series:
    cells = sheet.cells(index)
    return pd.Series([None if cell in MISSING_TEXT else normalize("NFC", cell) for cell in cells], dtype=object)


def _predictor(sheet: Sheet, index: int) -> pd.Series:
    numbers, faults = sheet.parsed(index, sheet.number_reader(index))
    if not faults:
        return pd.Series(numbers, dtype=float)
    words = {row.cells[index] for row in sheet.rows if row.number in faults}
    # A slip in a column of numbers would otherwise turn every value into a category.
    if len(set(numbers) - {None}) > 2 * len(words) or all(map(THOUSANDS.fullmatch, words)):
        raise CellErrors(sheet.filename, faults.values())
    column = _text(sheet, index)
    spellings = {
        level: " ".join(normalize("NFKC", level).casefold().split()).rstrip(".") for level in column.dropna().unique()
    }
    counts = Counter(spellings.values())
    if alike := [level for level, plain in spellings.items() if counts[plain] > 1]:
        raise CredenceError(
            f"In {sheet.filename}, the column {quoted(sheet.header[index])} has values that differ only in capitals, "
            f"spaces or signs: {listed(map(quoted, sorted(alike, key=str.casefold)))}. Write each level in one way."
        )
    return column

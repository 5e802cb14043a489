"""The one reader of tables that people bring. No Django here."""

from .cells import NumberReader, is_missing, look_like_proportions, name_key, quoted
from .limits import MAX_BYTES
from .reader import read_file, read_table
from .table import CellErrors, Row, Sheet, listed

__all__ = [
    "MAX_BYTES",
    "CellErrors",
    "NumberReader",
    "Row",
    "Sheet",
    "is_missing",
    "listed",
    "look_like_proportions",
    "name_key",
    "quoted",
    "read_file",
    "read_table",
]

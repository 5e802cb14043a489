"""The one reader of tables that people bring. No Django here."""

# ruff: noqa: F401
from .cells import NumberReader, is_missing, look_like_proportions, name_key, quoted
from .limits import MAX_BYTES
from .reader import read_file, read_table
from .table import CellErrors, Row, Sheet, listed, rows_named

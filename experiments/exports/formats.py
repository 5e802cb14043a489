"""File formats. To add one, list it in FORMATS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from experiments.errors import CredenceError

from .tables import ExportTable
from .text_files import json_lines, raw_csv, spreadsheet_csv


@dataclass(frozen=True)
class Format:
    label: str
    description: str
    content_type: str
    write: Callable[[ExportTable], Iterator[bytes]] | str
    """Gives chunks of bytes. Or, for a file that is made whole before it is sent, the import path of a function
    `(table, path)`, so that its libraries load only when someone asks for it."""


CSV = "text/csv; charset=utf-8"
FORMATS = {
    "csv": Format(
        "CSV", "Opens anywhere. Text that Excel would run as a formula gets a ' in front.", CSV, spreadsheet_csv
    ),
    "xlsx": Format(
        "Excel",
        "A workbook with exact text, real dates and a sheet of labels.",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "experiments.exports.workbook:write_xlsx",
    ),
    "sav": Format(
        "SPSS",
        "With variable and value labels. JASP and jamovi open it too.",
        "application/x-spss-sav",
        "experiments.exports.spss_stata:write_sav",
    ),
    "dta": Format(
        "Stata",
        "With variable and value labels, for Stata 14 and later.",
        "application/x-stata-dta",
        "experiments.exports.spss_stata:write_dta",
    ),
    "parquet": Format(
        "R or Python: Parquet",
        "Exact text and a type for each column, in the smallest file.",
        "application/vnd.apache.parquet",
        "experiments.exports.parquet:write_parquet",
    ),
    "raw.csv": Format("R or Python: raw CSV", "Text is kept exactly. Don't open it in Excel.", CSV, raw_csv),
    "jsonl": Format(
        "JSON Lines", "An object per row, with every text exactly as stored.", "application/jsonl", json_lines
    ),
}


def get_format(name: str) -> Format:
    if name not in FORMATS:
        raise CredenceError(f"There is no format {name}. They are: {', '.join(FORMATS)}.")
    return FORMATS[name]

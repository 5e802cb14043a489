"""Small files that stand for huge tables."""

import io
import zipfile
from collections.abc import Callable, Iterable

import openpyxl

SHEET = "xl/worksheets/sheet1.xml"
XMLNS = b'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def zipped(parts: dict[str, Iterable[bytes]], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, chunks in parts.items():
            with archive.open(name, "w") as file:
                file.writelines(chunks)
    return out.getvalue()


def workbook(rows: bytes, after: bytes = b"", before: bytes = b"") -> bytes:
    openpyxl.Workbook().save(empty := io.BytesIO())
    book = zipfile.ZipFile(empty)
    sheet = [before, b"<worksheet %s><sheetData>" % XMLNS, rows, b"</sheetData>", after, b"</worksheet>"]
    return zipped({name: [book.read(name)] for name in book.namelist()} | {SHEET: sheet})


FILES: dict[str, Callable[[], bytes]] = {
    "a workbook with one row of 5 million cells": lambda: workbook(b"<row>" + b"<c/>" * 5_000_000 + b"</row>"),
    "a zip of one long line": lambda: zipped({"t.csv": [b"," * 10**6] * 190}),
    "one long line": lambda: b"ab," * 4_000_000,
    "one row over many lines": lambda: zipped({"t.csv": [(b'"\n",' + b"a" * 4000 + b",") * 5000]}),
    "too many cells": lambda: zipped({"t.csv": [b"a," * 15_000 + b"\n"] * 2100}),
    "a workbook of far-off cells": lambda: workbook(b'<row><c r="XFD1"/></row>' * 2000),
    "a workbook with a far-off row": lambda: workbook(b'<row r="2000000000"><c/></row>'),
    "a workbook with one huge cell": lambda: workbook(b"<row><c><is><t>" + b"a" * 30_000_000 + b"</t></is></c></row>"),
    "a workbook of merged ranges": lambda: workbook(b"", b'<mergeCell ref="A1:A2"/>' * 400_000),
    "a workbook with entities": lambda: workbook(b"", before=b'<!DOCTYPE worksheet [<!ENTITY a "aaaa">]>'),
    "a zip of many files": lambda: zipped({f"{number}.png": [] for number in range(6000)}, zipfile.ZIP_STORED),
}

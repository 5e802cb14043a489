"""The codebook: what each column of each table means, and the materials that were shown."""

import json
from collections.abc import Iterator
from dataclasses import replace

from experiments.models import Version
from experiments.protocol.columns import Variable, material_column, materials
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.spreadsheets.columns import Column

from .assembly import LAYOUTS, layouts_of
from .names import short_name
from .selection import Selection
from .variables import Row

COLUMNS = [
    Column("table", "The table that has the column, or `materials` or `texts` for what people were shown"),
    Column("column", "The column's name"),
    Column("short_name", "Its name in SPSS and Stata files"),
    Column("label", "What it holds; for an answer, the question as written in the protocol"),
    Column("type", "text, integer, number, boolean or time"),
    Column("allowed", "The values that it can take, or how a score is computed"),
    Column("value_labels", "A JSON object: what each value means or, for materials, each item's value"),
    Column("measure", "The measure that it supplies to the analysis"),
    Column("free_text", "Whether it may hold participants' own words, which can name people", "boolean"),
    Column("versions", f"The versions of the protocol for which this row holds, joined by {LIST_SEPARATOR}"),
    Column("data", "Whose data this codebook describes"),
    Column("qid", "The question's ID in the Qualtrics survey that it came from"),
]


def rows(selection: Selection) -> Iterator[Row]:
    """A column whose wording or range changed has a row for each of its forms."""
    versions = selection.versions()[::-1]
    for table in [*LAYOUTS, *SHOWN]:
        numbers: dict[tuple[object, ...], list[str]] = {}
        layouts = layouts_of(table, versions, selection.with_ids) if table in LAYOUTS else {}
        for version in versions:
            for column in layouts[version].columns if layouts else SHOWN[table](version):
                numbers.setdefault(_entry(column), []).append(str(version.number))
        for (*entry, qid), held in numbers.items():
            yield [table, *entry, LIST_SEPARATOR.join(held), selection.data, qid]


def _materials(version: Version) -> list[Column]:
    shown = materials(version.protocol)
    return [replace(material_column(*key, by_item), value_labels=by_item) for key, by_item in shown.items()]


def _texts(version: Version) -> list[Column]:
    """What came from a Qualtrics survey and has no column: its texts, its timers and its consent question."""
    protocol, texts = version.protocol, []
    if origin := protocol.qualtrics:
        qids = filter(None, [origin.consent, *origin.consent_texts])
        texts += [Variable("consent", protocol.consent.text, qid=qid) for qid in qids]
    for name, screen in protocol.screens.items():
        texts += [Variable(name, screen.text or "The screen's timer", qid=qid) for qid in screen.qid.split()]
        texts += [
            Variable(each.name, each.label, qid=each.qid) for each in screen.questions if each.qid and not each.parts
        ]
    return list(texts)


SHOWN = {"materials": _materials, "texts": _texts}


def _entry(column: Column) -> tuple[object, ...]:
    labels = json.dumps(column.value_labels, ensure_ascii=False) if column.value_labels else None
    allowed, measure = getattr(column, "allowed", ""), getattr(column, "measure", "")
    qid = getattr(column, "qid", "") or None
    names = column.name, short_name(column.name)
    return *names, column.label, column.kind, allowed or None, labels, measure or None, column.free_text, qid

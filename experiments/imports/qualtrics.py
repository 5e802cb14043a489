"""What Qualtrics adds to a table: records between the names and the first person, and answers split over columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from experiments.protocol.questions import LIST_SEPARATOR
from experiments.spreadsheets import Row, Sheet, is_missing, name_key

from .survey import Cells, Survey

IMPORT_ID = re.compile(r"""\{["']ImportId["']: *["']([^"']*)""")
CHOICE_ID = re.compile(r'"choiceId": *"([^"]*)"')
ZONE = re.compile(r'"timeZone":\s*"([^"]{1,60})"')
LOOP_PREFIX = re.compile(r"(\d+)_(?=QID)")
DISPLAY_ORDER = re.compile(r"(.+?_DO)_(.+)")
LABELS = {"responseid": "Response ID", "startdate": "Start Date", "status": "Response Type"}
TEXT_STATUSES = {"IP Address", "Survey Preview", "Survey Test", "Imported", "Offline", "Spam"}
SEEN_BUT_SKIPPED = "-99"


Translate = Callable[[Survey, list[str], list[str]], Survey | None]


def as_survey(table: Sheet, translate: Translate | None = None) -> Survey:
    """Any other table passes through unchanged. `translate` gets a download with its columns' IDs and choices' IDs."""
    marks = {index: LABELS[key] for index, name in enumerate(table.header) if (key := name_key(name)) in LABELS}
    rows: list[Row] = []
    wording = described = [""] * len(table.header)
    for position, row in enumerate(table.rows):
        if IMPORT_ID.match(row.cells[0]) or (position < 2 and _is_mostly_ids(row)):
            described = row.cells
            if len(rows) == 1 and rows[0] is table.rows[0]:
                wording = rows.pop().cells
        elif any(row.cells[index] == label for index, label in marks.items()):
            wording = row.cells
        else:
            rows.append(row)
    ids = [found[1] if (found := IMPORT_ID.match(cell)) else "" for cell in described]
    choices = [found[1] if (found := CHOICE_ID.search(cell)) else "" for cell in described]
    header = [_with_loop_number(*each) for each in zip(table.header, ids, strict=True)]
    survey = Survey(
        **replace(table, header=header, rows=rows).contents,
        wording=wording,
        import_ids=["" if choice else each for each, choice in zip(ids, choices, strict=True)],
        zone=next(iter(ZONE.findall(" ".join(described))), None),
        from_qualtrics=any(ids) or "responseid" in map(name_key, header),
    )
    survey = replace(survey, holds=_what_cells_hold(survey))
    if translate and survey.from_qualtrics and survey.rows and (translated := translate(survey, ids, choices)):
        return translated
    return _with_joined_columns(survey, ids, choices) if survey.from_qualtrics else survey


def _what_cells_hold(survey: Survey) -> Cells:
    """A download has choice text or numeric codes throughout, its Status column included."""
    if not survey.from_qualtrics:
        return Cells.VALUES if {"participant", "kind", "version"} <= set(survey.header) else Cells.UNKNOWN
    index = survey.find_fact("Status")
    statuses = set() if index is None else {cell for cell in survey.cells(index) if not is_missing(cell)}
    if statuses and all(cell.removesuffix(".0").isdecimal() for cell in statuses):
        return Cells.CODES
    is_text = statuses & TEXT_STATUSES and not any(map(str.isdecimal, statuses))
    return Cells.LABELS if is_text else Cells.QUALTRICS


def _is_mostly_ids(row: Row) -> bool:
    """R and pandas put their row numbers in front, and people add columns of their own."""
    return 2 * sum(bool(IMPORT_ID.match(cell)) for cell in row.cells) > len(row.cells)


def _with_loop_number(name: str, import_id: str) -> str:
    """Only the ImportId tells a loop's number from a name that starts with a digit."""
    prefix = LOOP_PREFIX.match(import_id)
    return prefix[0] + re.sub(rf"^{prefix[1]}[\s_.-]", "", name) if prefix else name


def _with_joined_columns(survey: Survey, ids: list[str], choices: list[str]) -> Survey:
    """A display order or a multiple choice may take a column per choice. Adds the one column that says it all."""
    groups: dict[tuple[str, str], dict[int, str]] = {}
    sharing = Counter(ids)
    for index, name in enumerate(survey.header):
        if (order := DISPLAY_ORDER.fullmatch(name)) and (choices[index] or not ids[index]):
            groups.setdefault((order[1], ids[index]), {})[index] = order[2]
        elif choices[index] and sharing[ids[index]] > 1:
            groups.setdefault((name.rpartition("_")[0], ids[index]), {})[index] = choices[index]
    groups = {key: parts for key, parts in groups.items() if key[0] and key[0] not in survey.header}
    joins = [(_order if name.endswith("_DO") else _chosen, parts) for (name, _), parts in groups.items()]
    return replace(
        survey,
        header=[*survey.header, *(name for name, _ in groups)],
        wording=[*survey.wording, *(survey.wording[min(parts)].rpartition(" - ")[0] for parts in groups.values())],
        import_ids=[*survey.import_ids, *(import_id for _, import_id in groups)],
        rows=[
            Row(row.number, [*row.cells, *(LIST_SEPARATOR.join(join(row.cells, parts)) for join, parts in joins)])
            for row in survey.rows
        ],
    )


def _order(cells: list[str], parts: dict[int, str]) -> list[str]:
    shown = [index for index in parts if not is_missing(cells[index])]
    return [parts[index] for index in sorted(shown, key=lambda index: cells[index].zfill(9))]


def _chosen(cells: list[str], parts: dict[int, str]) -> list[str]:
    ticked = (index for index in parts if not is_missing(cells[index]) and cells[index] not in ("0", SEEN_BUT_SKIPPED))
    return [parts[index] if cells[index] == "1" else cells[index] for index in ticked]

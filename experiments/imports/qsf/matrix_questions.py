"""Matrices, and side-by-side questions, each of whose columns is a matrix."""

import re

from experiments.protocol.flow import MAX_QUESTIONS
from experiments.protocol.questions.base import suffixed

from .choice_questions import note_answer, options_of, remember_choices, scale_of
from .conditions import condition_of
from .entries import Entry, entries
from .items import quoted
from .logic import Condition, all_of
from .losses import note_question_losses
from .names import slug
from .question_builder import QuestionBuilder
from .scope import Unsupported
from .survey_file import Json, as_map, at, entries_of, response_rule
from .typed_questions import WIDEST, add_boxes, add_row_boxes
from .words import changed, joined

MOST_ROWS, MOST_COLUMNS = 100, 30


def add_matrix(builder: QuestionBuilder) -> None:
    rows = builder.entries_at()
    if builder.selector == "Profile" and not any(
        "Display" in e for e in entries_of(builder.question, "Answers").values()
    ):
        _row_by_row(builder, rows)
    elif not (rows and (points := builder.entries_at("Answers"))):
        raise Unsupported("A matrix without rows or without scale points")
    elif builder.selector == "Likert" and (len(points) > MOST_COLUMNS or len(rows) > MOST_ROWS):
        _row_by_row(builder, rows, points)
    elif builder.selector in ("Likert", "Bipolar", "Profile"):
        _grid(builder, rows, points)
    elif builder.selector in ("TE", "CS", "RO"):
        _cells(builder, rows, points)
    else:
        raise Unsupported(f"A matrix of the kind {quoted(builder.selector)}")
    add_row_boxes(builder, rows)


def _grid(builder: QuestionBuilder, rows: list[Entry], points: list[Entry]) -> None:
    several, boxes = builder.variant == "MultipleAnswer", sum(each.has_box for each in points)
    if builder.variant == "DND" or builder.settings.get("Type") in ("MinChoices", "ChoiceRange"):
        happened = "Dragging, or a limit on how many answers people give, wasn't carried over."
        builder.scope.items.add(builder.qid, "grid", happened, "Check that its text fits a grid of options.")
    remember_choices(builder, points, builder.question)
    builder.random_order("Answers", can_shuffle=False)
    scale = None if several else scale_of(builder, points)
    made = []
    for position, row in enumerate(rows, start=1):
        name = builder.new_name(builder.row_name(row, position), boxes)
        note_answer(builder, row.id, name, points, several, bool(scale))
        poles = changed(row.label, lambda text: re.sub(r"\s*:\s*", " ↔ ", text, count=1))
        made.append(builder.row(row, name, label=poles if builder.selector == "Bipolar" else ""))
    keys = scale or {"options": options_of(builder, points, several), "several": several}
    keys |= {"rows": made, "shuffle": builder.random_order() is not None, "hint": builder.labels("ColumnLabels")[1]}
    builder.ask("matrix" if scale else "choice_grid", builder.new_name(builder.tag), **keys)


def _row_by_row(builder: QuestionBuilder, rows: list[Entry], shared: list[Entry] | None = None) -> None:
    """For a matrix that is too large for a grid, or whose rows have answers of their own."""
    builder.introduce()
    builder.random_order(can_shuffle=False)
    several = builder.variant == "MultipleAnswer"
    for position, row in enumerate(rows, start=1):
        own = builder.question | {"Answers": at(builder.question, "Answers", row.id), "Language": None}
        options = shared or entries(builder.scope, builder.qid, own, "Answers")
        name = builder.new_name(builder.row_name(row, position), sum(each.has_box for each in options))
        remember_choices(builder, options, own, "" if shared else row.id)
        note_answer(builder, row.id, name, options, several, is_scale=False)
        kind = "multiple_choice" if several else "dropdown" if builder.variant == "DL" else "choice"
        builder.add(kind, name, row.label, row.id, options=options_of(builder, options, several), when=row.when)


def _cells(builder: QuestionBuilder, rows: list[Entry], columns: list[Entry]) -> None:
    if len(rows) * len(columns) > MAX_QUESTIONS:
        raise Unsupported(f"A matrix with over {MAX_QUESTIONS} boxes")
    boxes = []
    for position, row in enumerate(rows, start=1):
        for number, column in enumerate(columns, start=1):
            cell = Entry(row.id, row.label, "", "", {}, all_of([row.when, column.when]))
            name = builder.row_name(row, position, number if len(columns) > 1 else "")
            boxes.append((cell, f"{row.id}_{column.id}", name, joined(": ", [row.label, column.label])))
    if builder.selector != "TE":
        happened = "Its cells are now separate numbers, which needn't add up or differ."
        builder.scope.items.add(
            builder.qid, "cells", happened, "Make each row or column a ranking or amounts question."
        )
    add_boxes(builder, boxes, None if builder.selector == "TE" else ("number", {"min": 0, "max": WIDEST}))


def add_side_by_side(builder: QuestionBuilder) -> None:
    builder.introduce()
    for number, column in as_map(builder.question.get("AdditionalQuestions")).items():
        shared = {
            key: builder.question.get(key) for key in ("Choices", "ChoiceOrder", "DynamicChoices", "Randomization")
        }
        own: Json = as_map(column) | shared | {"DataExportTag": suffixed(builder.tag, slug(f"n {number}")[2:9] or "n")}
        own |= {"ChoiceDataExportTags": None}
        own["Choices"] = {id_: row | {"TextEntry": None} for id_, row in entries_of(own).items()}
        own["Language"] = {
            code: as_map(at(each, "AdditionalQuestions", number)) | {"Choices": at(each, "Choices")}
            for code, each in as_map(builder.question.get("Language")).items()
        }
        if response_rule(builder.settings) == "ON":
            own["Validation"] = {"Settings": as_map(at(own, "Validation", "Settings")) | {"ForceResponse": "ON"}}
        note_question_losses(builder.scope, builder.qid, as_map(column))
        inner = QuestionBuilder(builder.scope, f"{builder.qid}#{number}", own)
        inner.tag = own["DataExportTag"]
        add_matrix(inner)
        when: Condition = condition_of(
            builder.scope, own.get("DisplayLogic"), builder.qid, "display logic for a column"
        )
        builder.parts += [part | {"when": all_of([when, part.get("when", True)])} for part in inner.parts]
        inner.asked.shown = when
        builder.columns[inner.qid] = inner.asked
    add_row_boxes(builder, builder.entries_at())

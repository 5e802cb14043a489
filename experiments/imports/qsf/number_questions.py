"""Sliders, rank orders and constant sums, which give a number for each row."""

from typing import Any

from .entries import Entry
from .markup import plain
from .question_builder import QuestionBuilder
from .scope import Answer, Unsupported
from .survey_file import Json, as_figure, as_string, is_on
from .typed_questions import WIDEST, add_boxes, add_row_boxes
from .words import joined


def add_sliders(builder: QuestionBuilder) -> None:
    if not (rows := builder.entries_at()):
        raise Unsupported("A slider question without sliders")
    settings = {key: as_figure(value) for key, value in builder.configuration.items()}
    low, high = settings.get("CSSliderMin") or 0, settings.get("CSSliderMax")
    step = 10 ** -min(max(int(settings.get("NumDecimals") or 0), 0), 6)
    if builder.selector == "STAR":
        low, high = 0, settings.get("StarCount") or high or 5
        step = 1 if builder.configuration.get("StarType", "discrete") == "discrete" else 0.5
        builder.scope.items.add(builder.qid, "stars", "Its stars are now a slider.", "Check that its text still fits.")
    high = 100 if high is None else high
    if is_on(builder.configuration.get("SnapToGrid")) and (lines := settings.get("GridLines")):
        step = (high - low) / lines
    if is_on(builder.configuration.get("CustomStart")):
        happened = "A slider's handle started at a set place. Credence's sliders have none, so nothing anchors people."
        builder.scope.items.add_shared(
            builder.qid, "slider-start", happened, "Reword any text that mentions the start."
        )
    labels, all_labels = builder.labels("Labels")
    keys: Json = {"min": low, "max": high, "step": step, "whole": not step % 1 and not low % 1}
    keys |= {"left": labels[0], "right": labels[-1]} if len(labels) > 1 else {}
    if is_on(builder.configuration.get("NotApplicable")):
        words = plain(as_string(builder.configuration.get("NotApplicableText"))) or "Not applicable"
        keys |= {"prefer_not_to_say": True, "prefer_not_label": words}
    hint = all_labels if len(labels) != 2 else ""
    builder.random_order(can_shuffle=len(rows) == 1)
    if len(rows) > 1:
        builder.text = joined("\n\n", [builder.text, hint])
        builder.introduce()
    for row in rows:
        name = builder.new_name(builder.row_name(row, row.id) if len(rows) > 1 else builder.tag)
        builder.asked.answers[row.id] = Answer(name, "number")
        if len(rows) > 1:
            builder.add("slider", name, row.label, row.id, **keys, when=row.when)
        else:
            builder.ask("slider", name, row.id, **keys, when=row.when, hint=joined("  \n", [row.label, hint]))
    add_row_boxes(builder, rows)


def _interdependent(builder: QuestionBuilder, kind: str, rows: list[Entry], **keys: Any) -> None:
    if any(row.when is not True for row in rows):
        happened = "Some of its rows were shown only to some people. Everyone now gets them all."
        builder.scope.items.add(builder.qid, "row-logic", happened, "If it matters, make a version for each case.")
    made: list[Json] = [
        builder.row(row, builder.new_name(builder.row_name(row, row.id))) | {"when": True} for row in rows
    ]
    builder.asked.answers |= {row.id: Answer(each["name"], "number") for row, each in zip(rows, made, strict=True)}
    builder.ask(kind, builder.new_name(builder.tag), rows=made, shuffle=builder.random_order() is not None, **keys)
    add_row_boxes(builder, rows)


def add_ranking(builder: QuestionBuilder) -> None:
    if as_string(builder.settings.get("Type")) not in ("", "None"):
        happened = "Its validation isn't applied. People now rank every row."
        builder.scope.items.add(builder.qid, "validation", happened, "Reword its text if it asks for only some ranks.")
    _interdependent(builder, "ranking", builder.entries_at())


def add_amounts(builder: QuestionBuilder) -> None:
    rows, total = builder.entries_at(), builder.figure("ChoiceTotal")
    if builder.settings.get("Type") == "ChoicesTotal" and total and len(rows) > 1:
        _interdependent(builder, "amounts", rows, total=total, optional=False)
        return
    high = as_figure(builder.configuration.get("CSSliderMax")) if builder.selector in ("HBAR", "HSLIDER") else None
    boxes = [(each, each.id, builder.row_name(each, each.id), each.label) for each in rows]
    add_boxes(builder, boxes, ("number", {"min": 0, "max": high or WIDEST}))
    add_row_boxes(builder, rows)

"""Multiple-choice questions, and the options that they share with matrices."""

import re
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from experiments.protocol.questions.base import suffixed

from .embedded_data import MAX_SCORES
from .entries import Entry, as_scale, reads_as_rating, values_of
from .items import quoted
from .locators import checked
from .logic import Among, formula_of, literal
from .markup import plain
from .question_builder import QuestionBuilder
from .scope import Answer, Unsupported
from .survey_file import Json, as_figure, as_map, as_string, is_on
from .words import Words, changed

SEVERAL = ("MAVR", "MAHR", "MACOL", "MSB")
SINGLE = ("SAVR", "SAHR", "SACOL", "SB", "DL", "NPS")


def remember_choices(builder: QuestionBuilder, options: list[Entry], question: Json, key: str = "") -> None:
    """What an import needs to read the choices."""
    origin, qid = builder.scope.origin, f"{builder.qid}_{key}" if key else builder.qid
    origin["choices"][qid] = {each.id: each.text[:2000] for each in options}
    names = {id_: plain(as_string(name)) for id_, name in as_map(question.get("VariableNaming")).items()}
    recodes = {each.id: each.code for each in options if each.code != each.id}
    names = {each.id: names[each.id] for each in options if names.get(each.id, each.text) != each.text}
    for table, differing in (("recodes", recodes), ("choice_names", names)):
        if differing:
            origin[table][qid] = differing


def options_of(builder: QuestionBuilder, options: list[Entry], several: bool, fixed: Any = None) -> list[Json]:
    values = values_of(options)
    return [
        {
            "value": values[each.id],
            "label": each.label or Words(str(position)),
            "other": each.has_box,
            "exclusive": several and is_on(each.settings.get("ExclusiveAnswer")),
            "keep_place": each.id in (fixed or ()),
            "when": each.when,
        }
        for position, each in enumerate(options, start=1)
    ]


def scale_of(builder: QuestionBuilder, options: list[Entry]) -> Json | None:
    if scale := as_scale(options):
        scale["labels"] = {point: changed(label, _unmarked) for point, label in scale["labels"].items()}
    return scale


def note_answer(
    builder: QuestionBuilder, key: str, name: str, options: list[Entry], several: bool, is_scale: bool
) -> None:
    values = values_of(options)
    stored = {id_: int(value) for id_, value in values.items()} if is_scale else values
    builder.asked.answers[key] = Answer(name, "several" if several else "one", stored)
    for number, each in enumerate((each for each in options if each.has_box), start=1):
        box = suffixed(name, "other" if number == 1 else f"other_{number}")
        builder.asked.answers["_".join(filter(None, [key, each.id, "TEXT"]))] = Answer(box, "text")
    if any(values[each.id] != each.code for each in options):
        _score_codes(builder, name, options, several)


def _score_codes(builder: QuestionBuilder, name: str, options: list[Entry], several: bool) -> None:
    """Several choices share a code, as the wrong answers of a quiz do."""
    scores, by_code = builder.scope.document["scores"], dict[Any, list[str]]()
    for each in options:
        by_code.setdefault(as_figure(each.code), []).append(each.id)
    tests = (f"{literal(code)} if {formula_of(Among(name, tuple(ids)))} else " for code, ids in by_code.items())
    try:
        if (
            several
            or None in by_code
            or len(scores) >= MAX_SCORES
            or suffixed(name, "code") in builder.scope.names.taken
        ):
            raise Unsupported
        formula, score = checked("".join(tests) + "none"), builder.new_name(suffixed(name, "code"))
        scores[score] = {"label": f"The code of {name}", "formula": formula, "measure": score}
    except Unsupported:
        happened = "Several of its choices share a code, so each is stored under its own number instead."
        builder.scope.items.add(builder.qid, "codes", happened, "Add a score that gives the codes, if you need them.")


def add_choice(builder: QuestionBuilder) -> None:
    if builder.selector not in (*SINGLE, *SEVERAL):
        raise Unsupported(f"A multiple-choice question of the kind {quoted(builder.selector)}")
    if not (options := builder.entries_at()):
        builder.add_passage()
        return
    several, fixed = builder.selector in SEVERAL, builder.random_order(can_fix=True)
    boxes = [each for each in options if each.has_box]
    name = builder.new_name(builder.tag, len(boxes))
    remember_choices(builder, options, builder.question)
    is_rating = builder.selector == "NPS" or (builder.selector != "DL" and reads_as_rating(options))
    scale = scale_of(builder, options) if is_rating and not several and fixed is None else None
    note_answer(builder, "", name, options, several, bool(scale))
    if scale:
        builder.ask("scale", name, **scale, hint=builder.labels("ColumnLabels")[1])
        return
    kind = "multiple_choice" if several else "dropdown" if builder.selector == "DL" and len(boxes) < 2 else "choice"
    keys: Json = {"options": options_of(builder, options, several, fixed), "shuffle": fixed is not None}
    keys["other_optional"] = bool(boxes) and not all(is_on(e.settings.get("TextEntryForceResponse")) for e in boxes)
    if any(each.settings.get("TextEntryValidation") for each in boxes):
        happened = "The text box beside a choice now accepts any words."
        builder.scope.items.add(builder.qid, "box-validation", happened, "Say in the option what you expect.")
    if several and builder.settings.get("Type") in ("MinChoices", "ChoiceRange"):
        keys["min_ticks"] = max(1, min(builder.figure("MinChoices") or 1, len(options)))
        keys["max_ticks"] = (
            (builder.figure("MaxChoices") or None) if builder.settings["Type"] == "ChoiceRange" else None
        )
        keys |= {"optional": False} if builder.figure("MinChoices") else {}
    builder.ask(kind, name, **keys, hint=builder.labels("ColumnLabels")[1])


_INLINE = MarkdownIt("commonmark", {"html": False})


def _unmarked(text: str) -> str:
    """The label of a point is plain text."""
    return Markup(_INLINE.renderInline(text)).striptags() if re.search(r"[\\*\[]", text) else text

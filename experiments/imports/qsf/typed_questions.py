"""Text entries, forms, and other questions whose answers are typed into boxes."""

from experiments.protocol.questions.base import suffixed

from .entries import Entry
from .items import quoted
from .question_builder import QuestionBuilder
from .scope import Answer, Unsupported
from .survey_file import Json, as_figure, as_map, as_string, at, is_on
from .words import Words

WIDEST = 1_000_000_000
LONGEST_ANSWER = 10_000


def _typed(builder: QuestionBuilder, entry: Json | None = None) -> tuple[str, Json]:
    """The type and keys of a box, by the validation of the question or of its own row."""
    kind, own = as_string(builder.settings.get("Type")), at(entry, "TextEntryValidation")
    if own and own != "ValidNumber":
        happened = f"The validation of one of its boxes ({quoted(as_string(own))}) isn't applied."
        builder.scope.items.add(builder.qid, "box-validation", happened, "Say in its text what you expect.")
    is_number = (builder.settings.get("ContentType") if kind == "ContentType" else kind) == "ValidNumber"
    if builder.as_number and not (is_number or own == "ValidNumber"):
        happened = "Logic compares its answer with a number, so it now accepts only numbers."
        builder.scope.items.add(builder.qid, "number", happened, "Set the lowest and the highest answer.")
    if is_number or own == "ValidNumber" or builder.as_number:
        limits = as_map(builder.settings.get("ValidNumber")) if is_number else {}
        low, high = as_figure(limits.get("Min")), as_figure(limits.get("Max"))
        keys = {"min": -WIDEST if low is None else low, "max": WIDEST if high is None else high}
        return "number", keys | {"whole": as_figure(limits.get("NumDecimals")) == 0}
    least = builder.figure("MinChars") if kind in ("MinChar", "CharRange") else 0
    most = (builder.figure("TotalChars") or builder.figure("MaxChars")) if kind in ("TotalChar", "CharRange") else 0
    return "text", {"min_length": int(least or 0), "max_length": min(int(most or LONGEST_ANSWER), LONGEST_ANSWER)}


def add_text_entry(builder: QuestionBuilder) -> None:
    if builder.selector == "FORM":
        add_boxes(
            builder, [(each, each.id, builder.row_name(each, each.id), each.label) for each in builder.entries_at()]
        )
        return
    if builder.selector not in ("SL", "ML", "ESTB", "PW"):
        happened = f"It was a text entry of the kind {quoted(builder.selector)}, and is now a plain box."
        builder.scope.items.add(builder.qid, "box", happened, "Say in its text how to write the answer.")
    if builder.selector == "PW":
        happened = "It hid what people typed, as for a password. The answer is now visible, and stored as typed."
        builder.scope.items.add(
            builder.qid, "password", happened, "Remove the question if it asks for a real password."
        )
    (kind, keys), name = _typed(builder), builder.new_name(builder.tag)
    if kind == "text":
        keys["lines"] = {"ML": 4, "ESTB": 8}.get(builder.selector, 1)
    builder.asked.answers[""] = Answer(name, "text" if kind == "text" else "number")
    keys |= {"optional": False} if keys.get("min_length") else {}
    builder.ask(kind, name, **keys)


def add_boxes(
    builder: QuestionBuilder, boxes: list[tuple[Entry, str, str, Words]], typed: tuple[str, Json] | None = None
) -> None:
    """Each box has its row, its key, the name that it wants and its label."""
    if not boxes:
        raise Unsupported("A question without rows")
    kinds = [typed or _typed(builder, row.settings) for row, *_ in boxes]
    names = [builder.new_name(name) for _, _, name, _ in boxes]
    for (_, key, _, _), name, (kind, _) in zip(boxes, names, kinds, strict=True):
        builder.asked.answers[key] = Answer(name, "text" if kind == "text" else "number")
    is_forced = [is_on(row.settings.get("TextEntryForceResponse")) for row, *_ in boxes]
    is_grid = all(kind == "text" and not keys["min_length"] for kind, keys in kinds) and not any(is_forced)
    is_shuffled = builder.random_order(can_shuffle=is_grid and len(boxes) <= 100) is not None
    if is_grid and len(boxes) <= 100:
        rows = [builder.row(row, name, key, label) for (row, key, _, label), name in zip(boxes, names, strict=True)]
        builder.ask("text_grid", builder.new_name(builder.tag), rows=rows, shuffle=is_shuffled)
        return
    builder.introduce()
    for (row, key, _, label), name, (kind, keys), forced in zip(boxes, names, kinds, is_forced, strict=True):
        builder.add(kind, name, label, key, **keys | ({"optional": False} if forced else {}), when=row.when)


def add_row_boxes(builder: QuestionBuilder, rows: list[Entry]) -> None:
    """A row's own text box becomes a question below."""
    for row in (each for each in rows if each.has_box):
        name = builder.new_name(suffixed(builder.row_name(row, row.id), "text"))
        builder.asked.answers[f"{row.id}_TEXT"] = Answer(name, "text")
        builder.add("text", name, row.label, f"{row.id}_TEXT", optional=True, when=row.when)

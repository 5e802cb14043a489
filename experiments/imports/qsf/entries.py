"""A question's choices and scale points, as options or rows."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from .conditions import condition_of, selected
from .items import quoted
from .locators import question_parts
from .logic import Condition, all_of, any_of, negation
from .markup import plain
from .scope import Scope, Unsupported
from .survey_file import Json, as_list, as_map, as_string, at, entries_of, is_on
from .texts import note_medium, words_of
from .words import Words, changed, joined

MAX_ENTRIES = 1000
RATING_WORDS = re.compile(
    r"(?i)agree|likely|not at all|extremely|never|always|satisf|important|confident|certain|\bvery\b|strongly"
)


@dataclass
class Entry:
    id: str
    label: Words
    code: str
    text: str
    """As a download of choice text has it."""
    settings: Json
    when: Condition = True

    @property
    def has_box(self) -> bool:
        return is_on(self.settings.get("TextEntry"))


def entries(scope: Scope, qid: str, question: Json, key: str) -> list[Entry]:
    """`key` is `Choices` or `Answers`. Recodes belong to the answers if there are any, and else to the choices."""
    found = _carried_forward(scope, qid, question) if key == "Choices" else []
    if len(found) + len(own := entries_of(question, key)) > MAX_ENTRIES:
        raise Unsupported(f"A question with over {MAX_ENTRIES:,} choices")
    for id_, settings in own.items():
        label = words_of(scope, qid, question, key, id_, "Display")
        if image := as_map(settings.get("Image")):
            note_medium(scope, qid, as_string(image.get("ImageLocation")))
            label = joined(" ", ["[Picture]", label])
        when = condition_of(scope, settings.get("DisplayLogic"), qid, "display logic for a choice", lenient=True)
        found.append(Entry(id_, label, id_, plain(as_string(settings.get("Display"))), settings, when))
    recodes = as_map(question.get("RecodeValues"))
    for entry in found:
        entry.code = as_string(recodes.get(entry.id)).strip() or entry.code
    hidden = set(map(as_string, as_list(at(_randomization(question, key), "Advanced", "Undisplayed"))))
    return [each for each in found if each.id not in hidden]


def _carried_forward(scope: Scope, qid: str, question: Json, depth: int = 0) -> list[Entry]:
    if not (locator := as_string(at(question, "DynamicChoices", "Locator"))) or depth > 5:
        return []
    source, wanted, _ = question_parts(locator)
    original = scope.file.questions.get(source, {})
    found = _carried_forward(scope, qid, original, depth + 1)
    for id_, settings in entries_of(original).items():
        label = words_of(scope, qid, original, "Choices", id_, "Display")
        found.append(Entry(id_, label, id_, plain(as_string(settings.get("Display"))), {}))
    try:
        for entry in found:
            entry.when = _is_carried(scope, source, wanted, entry.id)
    except Unsupported as cause:
        happened = f"Its choices are carried forward from {cause}. Everyone now gets them all."
        scope.items.add(qid, "carry-forward", happened, "Give each option or row a condition of its own.")
    if wanted.endswith("TextEntry") and any(is_on(each.get("TextEntry")) for each in entries_of(original).values()):
        happened = f"It shows the choices of {source} without the words that people typed beside them."
        scope.items.add(qid, "carry-text", happened, "Pipe the typed answer into the option or row.")
    for entry in found:
        entry.id = f"x{entry.id}"
    return found


def _is_carried(scope: Scope, source: str, wanted: str, id_: str) -> Condition:
    wanted, appearances = wanted.removesuffix("TextEntry"), scope.appearances(source)
    if wanted == "AllChoices":
        return True
    shown = any_of(all_of([each.shown, each.offered.get(f"Choices/{id_}", True)]) for each in appearances)
    if wanted in ("DisplayedChoices", "NotDisplayedChoices"):
        return shown if wanted == "DisplayedChoices" else negation(shown)
    if wanted not in ("SelectedChoices", "UnselectedChoices"):
        raise Unsupported(f"{source} by the rule {quoted(wanted)}")
    chosen = any_of(selected(each, source, "SelectableChoice", [id_]) for each in appearances)
    return chosen if wanted == "SelectedChoices" else negation(chosen)


def _randomization(question: Json, key: str) -> Json:
    return as_map(question.get("Randomization" if key == "Choices" else "AnswerRandomization"))


def shuffling(scope: Scope, qid: str, question: Json, key: str, can_shuffle: bool, can_fix: bool = False) -> Any:
    """None for a fixed order. Otherwise the IDs of those that keep their place."""
    settings = _randomization(question, key)
    if is_on(settings.get("ConsistentScaleReversal")) or is_on(at(settings, "Advanced", "ScaleReversal")):
        happened = "Its scale was reversed for some people, and now runs the same way for everyone."
        scope.items.add_shared(qid, "reversal", happened, "If it matters, show a reversed copy under a factor's level.")
    if (kind := as_string(settings.get("Type")).replace("Subset", "SubSet")) in ("", "None"):
        return None
    slots = list(map(as_string, as_list(at(settings, "Advanced", "FixedOrder")))) if kind == "Advanced" else []
    fixed = [each for each in slots if not each.startswith("{~")]
    if slots and fixed == slots:
        return None
    what = "choices" if key == "Choices" else "scale points"
    remedy = "If it matters, make versions of the question and show each under a level of a factor."
    if kind == "SubSet" or "{~SubSet~}" in slots:
        scope.items.add(qid, f"subset:{key}", f"People got a random few of its {what}, and now get them all.", remedy)
    if kind not in ("All", "SubSet", "Advanced") or not can_shuffle or (fixed and not can_fix):
        happened = f"The order of its {what} was random or reversed at random. It is now the same for everyone."
        scope.items.add(qid, f"order:{key}", happened, remedy)
        return None
    return fixed


def values_of(options: list[Entry]) -> dict[str, str]:
    """The codes are stored, unless several options share one."""
    codes = {each.id: each.code for each in options}
    is_usable = len(set(codes.values())) == len(codes) and all(re.fullmatch(r"[\w.-]{1,50}", c) for c in codes.values())
    return codes if is_usable else {each: each for each in codes}


def as_scale(options: list[Entry]) -> Json | None:
    """The keys of a scale, if the codes count up and no option needs more than its words."""
    if not 2 <= len(options) <= 21 or not re.fullmatch(r"-?\d{1,9}", options[0].code):
        return None
    points = range(int(options[0].code), int(options[0].code) + len(options))
    is_plain = all(each.when is True and not each.has_box and "{{" not in each.label for each in options)
    if not is_plain or [each.code for each in options] != list(map(str, points)):
        return None
    if any(re.search(r"\[(Picture|Video|Sound)", each.label) for each in options):
        return None
    labels = {
        point: each.label for point, each in zip(points, options, strict=True) if each.text not in ("", each.code)
    }
    # People write “Not at all 1” to number a point, which a scale does by itself.
    bare = {point: changed(label, partial(_without_number, point)) for point, label in labels.items()}
    is_numbered = all(bare[point] != label for point, label in labels.items())
    return {"min": points[0], "max": points[-1], "labels": bare if is_numbered else labels, "numbered": is_numbered}


def _without_number(point: int, label: str) -> str:
    return re.sub(rf"^{point} (?:[-–=] )?(?=[A-Z])| {point}$", "", label, count=1)


def reads_as_rating(options: list[Entry]) -> bool:
    """Whether the choices of a multiple-choice question are degrees of one thing, unlike those of gender."""
    is_numbered = all(re.search(r"^\W*\d+\b|\b\d+\W*$", each.text) or not each.text for each in options[1:-1])
    is_numbered &= any(re.fullmatch(r"[+-]?\d*", each.text) for each in options[1:-1]) or all(
        each.code in each.text.split() for each in options
    )
    # “Option 1” and “Option 2” are names.
    is_numbered &= {re.sub(r"[\d\W]", "", each.text) for each in options} != {
        re.sub(r"[\d\W]", "", options[0].text) or "-"
    }
    is_worded = all(RATING_WORDS.search(each.text) for each in (options[0], options[-1]))
    return len(options) > 2 and (is_numbered or is_worded)

"""A block's questions as screens, with its page breaks, display logic, skip logic and timers."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from experiments.errors import CredenceError
from experiments.protocol.base import MAX_TEXT
from experiments.protocol.consistency import MAX_ANSWERS
from experiments.protocol.flow import MAX_QUESTIONS
from experiments.protocol.questions import AnyQuestion
from experiments.protocol.text import MAX_PIPES

from .conditions import ORDERS, condition_of, test_of
from .ends import Ends
from .items import quoted
from .locators import question_parts
from .logic import Condition, all_of, any_of, given, names_in, negation, parts_of, without
from .losses import note_question_losses
from .markup import plain
from .names import slug
from .nodes import Node
from .question_builder import QuestionBuilder
from .questions import built
from .scope import Scope, Unsupported
from .survey_file import QID, Json, as_figure, as_list, as_map, as_string, at, elements_of, is_on, qids_of
from .words import joined

QUESTION: TypeAdapter[Any] = TypeAdapter(AnyQuestion)
BESIDE_A_SCREEN = ("ms", "reloads", "timed_out")


@dataclass
class Page:
    parts: list[Json] = field(default_factory=list)
    qids: list[str] = field(default_factory=list)
    timers: list[str] = field(default_factory=list)
    answers: set[str] = field(default_factory=set)
    ends: list[Node] = field(default_factory=list)
    is_closed: bool = False
    """Qualtrics starts a new page after a question that has skip logic."""


def compared_as_numbers(value: Any) -> set[str]:
    """The text entries that logic anywhere in the value tests with “greater than” or the like."""
    found: set[str] = set()
    if isinstance(value, dict) and as_string(value.get("Operator") or value.get("Condition")) in ORDERS:
        qid, wanted, ids = question_parts(as_string(value.get("LeftOperand") or value.get("ChoiceLocator")))
        return {qid} if wanted == "ChoiceTextEntryValue" and not ids else found
    return found.union(*(compared_as_numbers(each) for each in as_list(value) if isinstance(each, dict | list)))


class Blocks:
    def __init__(self, scope: Scope, ends: Ends, absorbed: set[str]) -> None:
        """`absorbed` are the questions that went onto the consent page."""
        self.scope, self.ends, self.absorbed = scope, ends, absorbed
        self.numeric = compared_as_numbers(scope.file.elements)
        self.count = 0

    def screens(self, block: Json) -> list[Node]:
        scope, pages, qids = self.scope, [Page()], qids_of(block)
        skips: list[tuple[Condition, str]] = []
        for element in elements_of(block):
            if not (qid := as_string(element.get("QuestionID"))):
                pages.append(Page())
                continue
            self.count += 1
            if self.count > MAX_ANSWERS or len(scope.names.taken) > 3 * MAX_ANSWERS:
                raise CredenceError(f"The survey's flow has over {MAX_ANSWERS:,} questions, which is the limit.")
            skips = [each for each in skips if each[1] != qid]
            reached = all_of(negation(condition) for condition, _ in skips)
            shown = self._add(pages, qid, reached)
            earlier: Condition = False
            for skip in map(as_map, as_list(element.get("SkipLogic"))):
                # The first skip that applies is taken.
                own = self._skip(skip, qid, shown)
                condition, earlier = all_of([own, given(negation(earlier), own)]), any_of([earlier, own])
                pages[-1].is_closed = True
                if (target := as_string(skip.get("SkipToDestination"))) == "ENDOFSURVEY":
                    pages[-1].ends += [self.ends.add({"FlowID": qid}, condition)] if condition is not False else []
                elif target == "ENDOFBLOCK" or target in qids[qids.index(qid) + 1 :]:
                    skips.append((condition, target))
                else:
                    happened = f"It skips to {quoted(target)}, which doesn't follow it in its block. Nobody skips."
                    scope.items.add(qid, f"skip:{target}", happened, "Use “Show only if” on what should be skipped.")
        scope.on_page = set()
        name = slug(as_string(block.get("Description")), "page")[:25].rstrip("_")
        return [node for page in pages for node in self._nodes(page, name)]

    def _skip(self, skip: Json, qid: str, shown: Condition) -> Condition:
        locator = skip.get("ChoiceLocator") or skip.get("Locator")
        test = {"LogicType": "Question", "Operator": skip.get("Condition"), "LeftOperand": locator}
        condition = given(
            test_of(self.scope, test | {"RightOperand": skip.get("Value")}, qid, "skip logic"), self.scope.path
        )
        # Whoever selected something must have been asked, which keeps the condition short.
        own = {each.name for asked in self.scope.asked.get(qid, [])[-1:] for each in asked.answers.values()}
        return condition if without(condition, own) is False else all_of([shown, condition])

    def _add(self, pages: list[Page], qid: str, reached: Condition) -> Condition:
        """Returns who is shown the question, of those who come to its block."""
        scope = self.scope
        if (question := scope.file.questions.get(qid)) is None:
            scope.items.add(qid, "absent", "A block lists it, but the file doesn't hold it.", "Add it by hand.")
            return False
        note_question_losses(scope, qid, question)
        if qid in self.absorbed:
            return True
        if question.get("QuestionType") == "Timing":
            pages[-1].timers.append(qid)
            return reached
        logic = question.get("DisplayLogic") or question.get("InPageDisplayLogic")
        in_page = question.get("QuestionType") != "DB" and (
            is_on(at(logic, "inPage")) or not question.get("DisplayLogic")
        )
        inner = [question.get(key) for key in ("Choices", "Answers", "DynamicChoices", "AdditionalQuestions")]
        used = set(QID.findall(json.dumps([None if in_page else logic, *inner])))
        if pages[-1].is_closed or not used.isdisjoint(pages[-1].qids):
            pages.append(Page())
        page = pages[-1]
        scope.on_page = set(page.qids)
        shown = all_of([reached, given(condition_of(scope, logic, qid, "display logic"), reached)])
        page.qids.append(qid)
        if not (builder := self._built(qid, question)):
            return shown
        if len(page.parts) + len(builder.parts) > MAX_QUESTIONS:
            happened = f"Its page has over {MAX_QUESTIONS} questions, so a new screen starts here."
            scope.items.add(qid, "long-page", happened, "Move questions if the break comes at a bad place.")
            pages.append(page := Page(qids=[page.qids.pop()]))
        page.parts += [part | {"when": all_of([shown, part.get("when", True)]), "of": qid} for part in builder.parts]
        for each, asked in ({qid: builder.asked} | builder.columns).items():
            asked.shown, asked.path = all_of([scope.path, shown, asked.shown]), scope.path
            asked.loop = scope.loop.name if scope.loop else ""
            scope.asked.setdefault(each, []).append(asked)
            page.answers.update(answer.name for answer in asked.answers.values())
        return shown

    def _built(self, qid: str, question: Json) -> QuestionBuilder | None:
        scope, scores = self.scope, dict(self.scope.document["scores"])
        try:
            builder = built(scope, qid, question, qid in self.numeric)
            if len(builder.parts) > MAX_QUESTIONS:
                raise Unsupported(f"A question with over {MAX_QUESTIONS} parts")
            for part in builder.parts:
                QUESTION.validate_python({"name": "q"} | self._written(part | {"of": qid}))
            return builder
        except Unsupported as cause:
            fault = f"{cause} can't be carried over"
        except ValidationError as error:
            first = error.errors()[0]
            place = next((str(each) for each in first["loc"][:0:-1] if isinstance(each, str)), "settings")
            fault = f"It doesn't fit Credence's limits ({place}: {first['msg'].removeprefix('Value error, ')})"
        scope.document["scores"] = scores
        words = quoted(plain(as_string(question.get("QuestionText"))))
        remedy = "Ask it with another type of question, or do without it."
        scope.items.add(qid, "type", f"{fault}, so {words} was left out.", remedy)
        return None

    def _written(self, part: Json, known: Condition = True) -> Json:
        """With its conditions as formulas."""
        written = {key: value for key, value in part.items() if key != "of"}
        written["when"] = self.scope.formula(given(part.get("when", True), known), part["of"])
        for key in {"rows", "options"} & part.keys():
            written[key] = [self._written(each | {"of": part["of"]}, known) for each in part[key]]
        return {key: value for key, value in written.items() if value is not None and value != ""}

    def _nodes(self, page: Page, name: str) -> list[Node]:
        scope = self.scope
        if not page.parts:
            for timer in page.timers:
                happened = "A timer was left out, since no question of its page became a screen."
                scope.items.add_shared(timer, "lone-timer", happened, "Tick “Record the time” on a screen instead.")
            return page.ends
        screen = scope.node_names.new(name)
        while any(f"{screen}_{each}" in scope.names.taken for each in BESIDE_A_SCREEN):
            screen = scope.node_names.new(name)
        scope.names.taken.update(f"{screen}_{each}" for each in BESIDE_A_SCREEN)
        # A screen is shown if any of its questions is, and each then needs only the rest of its own condition.
        opening = [part["when"] for part in page.parts if names_in(part["when"]).isdisjoint(page.answers)]
        common = all_of(each for each in parts_of(opening[0]) if all(each in parts_of(other) for other in opening))
        when = all_of([common, any_of(given(each, common) for each in opening)])
        questions = [self._written(part, when) for part in page.parts]
        for part, question in zip(page.parts, questions, strict=True):
            if question["type"] != "passage":
                scope.items.places.setdefault(part["of"], (screen, question["name"]))
        for qid in [*page.qids, *page.timers]:
            scope.items.places.setdefault(qid, (screen, ""))
        text, qids = _opening_text(questions)
        for question in (each for each in questions if each["type"] == "passage"):
            question["name"] = scope.names.new(f"{screen}_text")
        keys: Json = {"screen": screen, "text": text, "questions": questions, "qid": " ".join([*qids, *page.timers])}
        keys["untitled"] = bool(text) or len(questions) != 1 or questions[0]["type"] == "passage"
        return [Node(keys | self._timing(page.timers), page.qids[0], when, answers=page.answers), *page.ends]

    def _timing(self, timers: list[str]) -> Json:
        keys: Json = {}
        for qid in timers:
            timer = self.scope.file.questions[qid]
            happened = "A timer's clicks aren't recorded. The time until the page was sent is, as SCREEN_ms."
            self.scope.items.add_shared(qid, "clicks", happened, "Use that time in place of first and last click.")
            if timer.get("DisplayLogic"):
                happened = "The timer has display logic, but now applies to everyone who sees its screen."
                self.scope.items.add(qid, "timer-logic", happened, "Make a screen for each case if limits differ.")
            keys["record_time"] = True
            for ours, theirs in (("min_seconds", "MinSeconds"), ("deadline_seconds", "MaxSeconds")):
                if (seconds := as_figure(at(timer, "Configuration", theirs)) or 0) > 0:
                    keys[ours] = min(max(seconds, 0.05), 3600)
                if seconds > 3600:
                    self.scope.items.add(
                        qid, "hour", "Its time limit was cut to an hour.", "Check the screen's timing."
                    )
        if "min_seconds" in keys and "deadline_seconds" in keys:
            # A longer wait was a way to hide the button until the page moved on.
            keys["min_seconds"] = min(keys["min_seconds"], keys["deadline_seconds"])
        return keys


def _opening_text(questions: list[Json]) -> tuple[str, list[str]]:
    """Takes off the passages at the top that everyone sees. Returns them as one text, with their QIDs."""
    text = ""
    qids: list[str] = []
    while questions and questions[0]["type"] == "passage" and "when" not in questions[0]:
        longer = joined("\n\n", [text, questions[0]["label"]])
        if len(longer) > MAX_TEXT or longer.count("{{") > MAX_PIPES:
            break
        text = longer
        qids += filter(None, [questions.pop(0).get("qid")])
    return text, qids

"""The survey's own consent question, which becomes the protocol's consent page."""

import json
import re
from dataclasses import dataclass
from itertools import takewhile

from experiments.protocol.base import MAX_TEXT
from experiments.protocol.schema import NO_CONSENT, STANDARD_ENDINGS

from .conditions import constant
from .embedded_data import settings_in
from .markup import plain
from .scope import Scope
from .survey_file import (
    QID,
    Json,
    SurveyFile,
    all_of_flow,
    as_string,
    at,
    elements_of,
    entries_of,
    flow_of,
    kind_of,
    qids_of,
)
from .texts import PIPED, words_of
from .words import joined

SIGNS = re.compile(r"(?i)consent|einwillig|einverst|toestemming|samtyk|(agree|wish|want|willing) to (take part|partic)")
WEAK_SIGNS = re.compile(r"(?i)participat|take part|teiln|voluntar|\bI agree\b")
REFUSAL = re.compile(r"(?i)\b(no|not|non|nein|nicht|nee|niet|não|disagree|decline|refuse)\b|n[’']t\b")
MAX_CANDIDATES, FIRST_QUESTIONS = 10, 10
STAND_IN = "Please read this information before you decide whether to take part."


@dataclass(frozen=True)
class ConsentCandidate:
    """A question that could be the survey's consent question, in plain text."""

    qid: str
    text: str
    agree: str
    decline: str


@dataclass(frozen=True)
class Found:
    candidate: ConsentCandidate
    block: Json
    agree: str
    decline: str
    """The IDs of those choices. The second is empty where people could only agree."""
    strength: int


def candidates_in(file: SurveyFile) -> list[Found]:
    """The likeliest first."""
    found: dict[str, Found] = {}
    blocks = [block for each in all_of_flow(file.flow) if (block := file.block_of(each))]
    places = {qid: block for block in {id(each): each for each in blocks}.values() for qid in qids_of(block)}
    for position, (qid, block) in enumerate(places.items()):
        question = file.questions.get(qid, {})
        if question.get("QuestionType") != "MC" or not 1 <= len(choices := entries_of(question)) <= 2:
            continue
        labels = {id_: plain(as_string(each.get("Display"))) for id_, each in choices.items()}
        text = plain(as_string(question.get("QuestionText")))
        named = " ".join([as_string(question.get("DataExportTag")), *labels.values()])
        strength = 2 * bool(SIGNS.search(named)) + 2 * bool(SIGNS.search(text))
        strength += bool(SIGNS.search(as_string(block.get("Description")))) + bool(WEAK_SIGNS.search(f"{named} {text}"))
        agree, decline = [*sorted(labels, key=lambda id_: bool(REFUSAL.search(labels[id_][:40]))), ""][:2]
        if strength or position < FIRST_QUESTIONS:
            candidate = ConsentCandidate(qid, text[:500], labels[agree], labels.get(decline, ""))
            found[qid] = Found(candidate, block, agree, decline, min(strength, 2) if position < 50 else 0)
    return sorted(found.values(), key=lambda each: -each.strength)[:MAX_CANDIDATES]


def _is_text(question: Json | None) -> bool:
    return at(question, "QuestionType") == "DB" and not at(question, "DisplayLogic")


def information(file: SurveyFile, found: Found) -> list[str]:
    """The QIDs of the consent question and of the texts that lead up to it or share its page."""
    qid, qids = found.candidate.qid, qids_of(found.block)
    # The information sheet often has a block of its own, just before the question's.
    blocks = [file.block_of(each) for each in file.flow if kind_of(each) != "EmbeddedData"]
    earlier = blocks[: blocks.index(found.block)] if found.block in blocks else []
    qids = [each for block in earlier for each in qids_of(block) or [""]] + qids
    texts = [qid]
    for each in reversed(qids[: qids.index(qid)]):
        if _is_text(question := file.questions.get(each)):
            texts.insert(0, each)
        elif at(question, "QuestionType") not in ("Timing", "Meta", "Captcha"):
            break
    elements = elements_of(found.block)
    after = elements[next(index for index, each in enumerate(elements) if as_string(each.get("QuestionID")) == qid) :]
    for element in [] if after[0].get("SkipLogic") else after[1:]:
        if not _is_text(file.questions.get(each := as_string(element.get("QuestionID")))):
            break
        texts.append(each)
    return texts


def consent_page(scope: Scope, found: Found, qids: list[str]) -> Json:
    """Its texts can pipe only the fixed embedded data with which the flow starts."""
    opening = takewhile(lambda element: kind_of(element) == "EmbeddedData", scope.file.flow)
    fixed = {name: value for name, value in settings_in(list(opening)) if value and not PIPED.search(value)}
    scope.fields, scope.has_consent = {name: [(True, constant(value))] for name, value in fixed.items()}, False
    page = _page(scope, found, qids)
    scope.fields, scope.has_consent = {}, True
    return page


def _page(scope: Scope, found: Found, qids: list[str]) -> Json:
    qid, questions = found.candidate.qid, scope.file.questions
    scope.consent[qid] = {found.agree: True, found.decline: False}
    scope.origin |= {"consent": qid, "consent_texts": [each for each in qids if each != qid], "agree": found.agree}
    scope.origin["choices"][qid] = {found.agree: found.candidate.agree}
    scope.origin["choices"][qid] |= {found.decline: found.candidate.decline} if found.decline else {}
    for table, key in (("recodes", "RecodeValues"), ("choice_names", "VariableNaming")):
        if own := {
            id_: text for id_ in scope.origin["choices"][qid] if (text := as_string(at(questions[qid], key, id_)))
        }:
            scope.origin[table][qid] = own
    scope.items.places |= dict.fromkeys(qids, ("consent", ""))
    texts = {each: words_of(scope, each, questions[each], "QuestionText", inline=False) for each in qids}
    page: Json = {}
    if qids[-1] == qid and len(qids) > 1 and 0 < len(texts[qid]) < 200 and "\n" not in texts[qid]:
        page["question"] = texts.pop(qid)
    page["text"] = joined("\n\n", texts.values()) or STAND_IN
    if len(page["text"]) > MAX_TEXT - 1000:
        page["text"] = page["text"][: MAX_TEXT - 1000]
        scope.items.add(qid, "long-text", "The consent text is too long, so it was cut.", "Shorten it.")
    for key, id_ in (("agree", found.agree), ("decline", found.decline)):
        if words := words_of(scope, qid, questions[qid], "Choices", id_, "Display"):
            page[key] = words
    return page


def take_farewell(scope: Scope, branch: Json) -> bool:
    """If the branch only says goodbye to those who decline, its words become those of the ending for them."""
    flow, file = flow_of(branch), scope.file
    qids = [qid for each in flow for qid in qids_of(file.block_of(each))]
    is_farewell = flow and kind_of(flow[-1]) == "EndSurvey" and all(_is_text(file.questions.get(qid)) for qid in qids)
    is_theirs = set(QID.findall(json.dumps(branch.get("BranchLogic")))) == scope.consent.keys()
    if not (qids and scope.consent and is_farewell and is_theirs) or any(map(flow_of, flow)):
        return False
    texts = (words_of(scope, qid, file.questions[qid], "QuestionText", inline=False) for qid in qids)
    if len(text := joined("\n\n", texts)) > MAX_TEXT:
        return False
    scope.document["endings"][NO_CONSENT] = {"title": STANDARD_ENDINGS[NO_CONSENT].title, "text": text}
    scope.origin["consent_texts"] += qids
    return True

"""Reads the JSON of a survey file, within limits, and smooths over the ways in which Qualtrics writes it."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from experiments.errors import CredenceError

MAX_BYTES = 20_000_000
MAX_DEPTH = 100
MAX_VALUES = 1_500_000
MAX_FLOW = 10_000
EXPORT_AGAIN = "In Qualtrics, choose Tools, Import/Export, Export survey, and use the file that it gives you."
QID = re.compile(r"QID\d+")
BLOCKS = ("Block", "Standard", "Default")

Json = dict[str, Any]


def is_survey_file(name: str, content: bytes = b"") -> bool:
    """By its name, or by how it starts if it was renamed."""
    start = content[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    return name.lower().endswith(".qsf") or (start.startswith(b"{") and b'"SurveyE' in start)


class SurveyFile:
    def __init__(self, content: bytes) -> None:
        document = _read_document(content)
        self.entry = as_map(document.get("SurveyEntry"))
        self.elements = list(map(as_map, as_list(document["SurveyElements"])))
        self.options = as_map(next(self.payloads("SO"), None))
        self.questions: dict[str, Json] = {}
        for element in (each for each in self.elements if each.get("Element") == "SQ"):
            question = as_map(element.get("Payload"))
            self.questions[as_string(question.get("QuestionID") or element.get("PrimaryAttribute"))] = question
        blocks = (as_map(each) for payload in self.payloads("BL") for each in as_list(payload))
        self.blocks = {as_string(each.get("ID")): each for each in blocks}
        self.flow = flow_of(as_map(next(self.payloads("FL"), None)))
        if not (self.blocks and self.flow):
            raise CredenceError(f"The survey file is incomplete, since it has no blocks or no flow. {EXPORT_AGAIN}")
        if sum(1 for _ in all_of_flow(self.flow)) > MAX_FLOW:
            raise CredenceError(f"The survey's flow has over {MAX_FLOW:,} elements, which is the limit.")

    def payloads(self, element: str) -> Iterator[Any]:
        return (each.get("Payload") for each in self.elements if each.get("Element") == element)

    def block_of(self, element: Json) -> Json:
        """Empty for a part of the flow that is no block."""
        block = self.blocks.get(as_string(element.get("ID")), {}) if kind_of(element) in BLOCKS else {}
        return {} if block.get("Type") == "Trash" else block


def kind_of(element: Json) -> str:
    return as_string(element.get("Type"))


def flow_of(element: Json) -> list[Json]:
    return list(map(as_map, as_list(element.get("Flow"))))


def all_of_flow(flow: list[Json]) -> Iterator[Json]:
    for element in flow:
        yield element
        yield from all_of_flow(flow_of(element))


def elements_of(block: Json) -> list[Json]:
    return list(map(as_map, as_list(block.get("BlockElements"))))


def qids_of(block: Json) -> list[str]:
    return [qid for each in elements_of(block) if (qid := as_string(each.get("QuestionID")))]


def entries_of(question: Json, key: str = "Choices") -> dict[str, Json]:
    """Its `Choices` or `Answers` by their IDs, in the order shown."""
    entries = as_map(question.get(key))
    order = [each for each in map(as_string, as_list(question.get(f"{key[:-1]}Order"))) if each in entries]
    return {as_string(each): as_map(entries[each]) for each in dict.fromkeys([*order, *entries])}


def response_rule(settings: Json) -> str:
    """ON if an answer is forced, RequestResponse if it is only requested, and otherwise OFF."""
    rule = as_string(settings.get("ForceResponse")) or "OFF"
    return "RequestResponse" if rule == "ON" and settings.get("ForceResponseType") == "RequestResponse" else rule


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = as_map(value).get(key)
    return value


def _read_document(content: bytes) -> Json:
    if len(content) > MAX_BYTES:
        raise CredenceError(f"The survey file is over the limit of {MAX_BYTES // 1_000_000} MB.")
    if sum(map(content.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise CredenceError(f"The survey file holds more than {MAX_VALUES:,} values, which is the limit.")
    too_deep = CredenceError(f"The survey file is nested more than {MAX_DEPTH} levels deep, which is the limit.")
    try:
        document = json.loads(content, strict=False)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        where = f"at line {error.lineno}, character {error.colno:,}"
        raise CredenceError(f"The survey file is damaged or incomplete {where}. {EXPORT_AGAIN}") from None
    except ValueError:
        raise CredenceError(f"The survey file is damaged, or isn't UTF-8 text. {EXPORT_AGAIN}") from None
    level = [document]
    for _ in range(MAX_DEPTH):
        level = [each for outer in level for each in as_list(outer) if isinstance(each, dict | list)]
    if level:
        raise too_deep
    if not as_list(as_map(document).get("SurveyElements")):
        raise CredenceError(f"This isn't a Qualtrics survey file, since it has no SurveyElements. {EXPORT_AGAIN}")
    return document


def as_map(value: Any) -> Json:
    """Qualtrics writes a map as a list when it is empty, or when its keys are 0, 1, 2 and so on."""
    if isinstance(value, list):
        return {str(index): each for index, each in enumerate(value)}
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def as_string(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    # JSON can spell characters that no database stores.
    return str(value).replace("\0", "").encode(errors="replace").decode()


def as_figure(value: Any) -> int | float | None:
    try:
        number = float(as_string(value))
    except ValueError:
        return None
    if not math.isfinite(number) or abs(number) > 1e12:
        return None
    return int(number) if number.is_integer() else number


def is_on(value: Any) -> bool:
    return value is True or as_string(value).lower() in ("true", "on", "yes", "1")

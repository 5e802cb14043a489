"""Reads the JSON of a survey file, within limits, and smooths over the ways in which Qualtrics writes it."""

import json
import math
from typing import Any

from experiments.errors import CredenceError

MAX_BYTES = 20_000_000
MAX_DEPTH = 100
MAX_VALUES = 1_500_000
EXPORT_AGAIN = "In Qualtrics, choose Tools, Import/Export, Export survey, and use the file that it gives you."

Json = dict[str, Any]


def is_survey_file(name: str, content: bytes = b"") -> bool:
    """By its name, or by how it starts if it was renamed."""
    start = content[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    return name.lower().endswith(".qsf") or (start.startswith(b"{") and b'"SurveyE' in start)


def read_document(content: bytes) -> Json:
    if len(content) > MAX_BYTES:
        raise CredenceError(f"The survey file is over the limit of {MAX_BYTES // 1_000_000} MB.")
    if sum(map(content.count, (b'",', b"},", b"],", b"[", b"{"))) > MAX_VALUES:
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

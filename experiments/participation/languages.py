"""The language that a request asks for."""

import re

from django.http import HttpRequest

from experiments.languages import ENGLISH, Language, catalogue
from experiments.languages.language import CODE
from experiments.protocol.schema import Protocol

PARAMETER = "lang"


def chosen(request: HttpRequest, protocol: Protocol) -> Language | None:
    """None if the study has several languages and the link names none of them."""
    if not protocol.translations:
        return protocol.spoken()
    asked = request.GET.get(PARAMETER, "").strip().lower().replace("_", "-")
    exact = [code for code in protocol.languages if code.lower() == asked]
    near = exact or [code for code in protocol.languages if code.partition("-")[0] == asked.partition("-")[0]]
    return protocol.spoken(near[0]) if len(near) == 1 else None


def guessed(request: HttpRequest) -> Language:
    """For a page that is shown without the study, as when the database is away."""
    code = request.GET.get(PARAMETER, "")
    if not code and request.method != "POST" and request.path_info.startswith("/s/"):
        code = re.split("[,;]", request.headers.get("Accept-Language", ""))[0].strip()
    language = Language(code) if re.fullmatch(CODE, code) else ENGLISH
    return Language(language.base) if language.base in catalogue.shipped() else ENGLISH


def address(path: str, code: str, flag: str = "") -> str:
    """A participant's address names any language but English, for `guessed` to find."""
    is_named = code and code.partition("-")[0] != "en" and re.fullmatch(CODE, code)
    query = "&".join(filter(None, [flag, f"{PARAMETER}={code}" if is_named else ""]))
    return f"{path}?{query}" if query else path

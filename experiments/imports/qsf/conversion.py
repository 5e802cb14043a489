"""From the bytes of a survey file to a protocol."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from experiments.errors import CredenceError
from experiments.languages.language import CODE
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import validate
from experiments.protocol.schema import Protocol
from experiments.protocol.shown_texts import shown_texts
from experiments.protocol.translations import fault_in_text, untranslated

from .consent import STAND_IN, ConsentCandidate, Found, candidates_in, consent_page, information
from .ends import note_ending
from .flow import Flow
from .items import CONSENT_KEY, Item, quoted
from .losses import note_survey_losses
from .markup import plain
from .nodes import flow_document, place_exits
from .scope import Scope
from .survey_file import Json, SurveyFile, as_map, as_string
from .words import Words

NO_QUESTION = "none"
"""In place of a QID, says that the survey has no consent question."""
LANGUAGES = {"ZH-S": "zh-Hans", "ZH-T": "zh-Hant", "ES-ES": "es", "NO": "nb"}
ANSWERS_A_MINUTE, WORDS_A_MINUTE = 6, 250


@dataclass(frozen=True)
class Conversion:
    protocol: Protocol
    items: list[Item]
    consent_candidates: list[ConsentCandidate]
    """The likeliest first."""
    consent: str
    """The QID of the question that became the consent page, or `NO_QUESTION`."""


def convert(content: bytes, consent: str | None = None) -> Conversion:
    """Raises CredenceError for a file that can't be read, or a `consent` that is no candidate.

    `consent` is what the researcher has confirmed: a candidate's QID, or `NO_QUESTION`. Without it, the likeliest
    is used and the item `CONSENT_KEY` asks them to confirm it.
    """
    scope = Scope(file := SurveyFile(content))
    candidates = candidates_in(file)
    chosen = _chosen(candidates, consent)
    absorbed = information(file, chosen) if chosen else []
    page = consent_page(scope, chosen, absorbed) if chosen else {"text": STAND_IN}
    top = Flow(scope, set(absorbed)).convert()
    place_exits(scope, top, is_top=True)
    if not top.flow:
        raise CredenceError(
            "The survey has no questions that Credence can carry over, apart from any consent question."
        )
    note_ending(scope, "", file.options)
    note_survey_losses(scope)
    document = {
        "format": 1,
        "title": plain(as_string(file.entry.get("SurveyName")))[:200] or "Survey",
        "language": _language(as_string(file.entry.get("SurveyLanguage"))) or "en",
        "minutes": 1,
        "progress": as_string(file.options.get("ProgressBarDisplay")) not in ("", "None"),
        "consent": page,
        "flow": flow_document(scope, top.flow),
        **scope.document,
        "qualtrics": scope.origin,
    }
    protocol = _finished(scope, document)
    items = [*_first_items(protocol, candidates, chosen, consent is None), *scope.items.finished()]
    known = {"consent", *protocol.placed}
    items = [each if each.place in known else replace(each, place="") for each in items]
    return Conversion(
        protocol, items, [e.candidate for e in candidates], chosen.candidate.qid if chosen else NO_QUESTION
    )


def _chosen(candidates: list[Found], consent: str | None) -> Found | None:
    if consent is None:
        return next((each for each in candidates if each.strength > 1), None)
    if (
        not (chosen := next((each for each in candidates if each.candidate.qid == consent), None))
        and consent != NO_QUESTION
    ):
        choices = ", ".join([*(each.candidate.qid for each in candidates), NO_QUESTION])
        raise CredenceError(f"{quoted(consent)} can't be this survey's consent question. Choose one of: {choices}.")
    return chosen


def _first_items(protocol: Protocol, candidates: list[Found], chosen: Found | None, ask: bool) -> Iterator[Item]:
    if ask and chosen:
        happened = (
            f"{quoted(chosen.candidate.text)} looks like the consent question, so it became the consent page. "
            f"People who don't choose {quoted(chosen.candidate.agree)} leave at once, and nothing about them is saved. "
            "That page comes before every other."
        )
        yield Item(CONSENT_KEY, chosen.candidate.qid, "consent", "", happened, "Confirm it, or choose another.")
    elif ask and candidates:
        happened = "No question is clearly the consent question."
        yield Item(CONSENT_KEY, "", "consent", "", happened, "Choose the consent question, or say that there is none.")
    if not chosen:
        happened = "Every study starts with a consent page. This one has only a stand-in text."
        yield Item("consent-text", "", "consent", "", happened, "Write your information sheet on the consent page.")
    happened = (
        f"Participants see the survey's name, {quoted(protocol.title)}, as the study's title. "
        f"Its length, which sets the time-out, is a rough estimate of {protocol.minutes} minutes."
    )
    yield Item("about", "", "", "", happened, "Check both under “Title, length and pay”.")


def _language(code: str) -> str:
    base, _, region = code.upper().partition("-")
    tag = LANGUAGES.get(code.upper()) or "-".join(filter(None, [base.lower(), region]))
    return tag if re.fullmatch(CODE, tag) else ""


def _finished(scope: Scope, document: Json) -> Protocol:
    texts: list[Words] = []
    try:
        protocol = validate(plain_document := _as_plain(document, texts))
    except ProtocolError as error:
        raise CredenceError(f"The survey can't be turned into a protocol. {error}") from None
    changes = {"minutes": _minutes(protocol), "translations": _translations(scope, protocol, texts)}
    protocol = Protocol.model_validate(plain_document | changes)
    for code in protocol.translations:
        if lacking := untranslated(protocol, code):
            happened = f"The translation {code} lacks {len(lacking):,} texts, such as {quoted(lacking[0].text)}."
            scope.items.add("", f"language:{code}", happened, "Complete it under Languages, or remove the language.")
    return protocol


def _as_plain(value: Any, texts: list[Words]) -> Any:
    """Without empty keys. Collects the texts that have translations."""
    if isinstance(value, dict):
        return {key: _as_plain(each, texts) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_as_plain(each, texts) for each in value]
    if isinstance(value, Words):
        texts.append(value)
        return str(value)
    return value


def _minutes(protocol: Protocol) -> int:
    """Generous, since every branch counts and too short a time-out would turn people away."""
    minutes = 0.0
    for name, screen in protocol.screens.items():
        loop = protocol.placed[name].loop
        words = sum(len(text.split()) for text in screen.texts)
        rounds = len(protocol.materials[loop.over][: loop.sample]) if loop else 1
        minutes += rounds * (len(screen.parts) / ANSWERS_A_MINUTE + words / WORDS_A_MINUTE)
    return min(max(round(minutes) + 1, 2), 600)


def _translations(scope: Scope, protocol: Protocol, texts: list[Words]) -> dict[str, dict[str, str]]:
    offered = as_map(scope.file.options.get("AvailableLanguages"))
    codes = dict.fromkeys(code for text in texts for code in text.translations)
    shown = {each.text for each in shown_texts(protocol)} if codes else set()
    tables: dict[str, dict[str, str]] = {}
    for code in codes:
        if (language := _language(as_string(code))) == protocol.language:
            continue
        if not language or language in tables or len(tables) == 30 or (offered and code not in offered):
            happened = (
                f"The translation {quoted(as_string(code))} was left out, as switched off or of unknown language."
            )
            scope.items.add("", f"language:{as_string(code)}", happened, "Add it under Languages if you need it.")
            continue
        table = tables[language] = {}
        for text in (each for each in texts if each in shown and each.translations.get(code)):
            words = text.translations[code]
            is_usable = not fault_in_text(text, words) and len(words) <= min(10 * len(text) + 200, 20_000)
            if is_usable and table.setdefault(str(text), words) != words:
                happened = f"{quoted(text)} has several translations into {language}, and the first is used throughout."
                scope.items.add("", f"language:{language}:twice", happened, "Word the originals differently.")
    return tables

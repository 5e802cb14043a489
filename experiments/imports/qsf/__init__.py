"""Turns a Qualtrics survey file (.qsf) into an ordinary protocol, and lists what can't be carried over."""

from .consent import ConsentCandidate
from .conversion import NO_QUESTION, Conversion, convert
from .items import CONSENT_KEY, Item
from .survey_file import MAX_BYTES, is_survey_file

__all__ = [
    "CONSENT_KEY",
    "MAX_BYTES",
    "NO_QUESTION",
    "ConsentCandidate",
    "Conversion",
    "Item",
    "convert",
    "is_survey_file",
]

"""What Credence itself says to participants, in their language and with its numbers. No Django here."""

from .language import ENGLISH, Language
from .phrases import _, current, ngettext, phrase, speaking

__all__ = ["ENGLISH", "Language", "_", "current", "ngettext", "phrase", "speaking"]

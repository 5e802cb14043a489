"""The list of what couldn't be carried over as it was."""

from dataclasses import dataclass

CONSENT_KEY = "consent"
"""The key of the item that asks which question is the consent question."""


@dataclass(frozen=True)
class Item:
    """All of its words are plain text, and may quote the survey."""

    key: str
    """Unique in the list, and the same whenever the same file is converted."""
    qid: str
    """The question's ID in Qualtrics, or that of a block or a part of the flow. Empty for the whole survey."""
    place: str
    """The name of a screen, group or loop of the protocol, or `consent`. Empty where it has no place."""
    question: str
    """The name of the question on that screen, if the item is about one that was carried over."""
    happened: str
    remedy: str

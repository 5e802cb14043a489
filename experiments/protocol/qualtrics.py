"""What a protocol remembers of the Qualtrics survey that it came from, so that the survey's responses can be read."""

from pydantic import Field

from .base import Part, PlainText

ByChoice = dict[PlainText, dict[PlainText, PlainText]]


class QualtricsCondition(Part):
    """Where a download tells a factor's level, or the value of a draw."""

    columns: list[PlainText] = []
    """Embedded data, or the display order of randomisers."""
    levels: dict[PlainText, list[PlainText]] = {}
    """For each level, what those columns call it."""


class Qualtrics(Part):
    """Written when a survey is converted, and read only when its responses are imported."""

    consent: PlainText = ""
    """The QID of the question that became the consent page."""
    agree: PlainText = ""
    """The ID of its choice that means yes."""
    consent_texts: list[PlainText] = []
    """The QIDs of the texts that went onto the consent page."""
    choices: ByChoice = {}
    """For each QID, the words of each choice under its ID."""
    recodes: ByChoice = {}
    """In the same way, the codes that differ from the IDs."""
    choice_names: ByChoice = {}
    """In the same way, the names that a download has in place of the words."""
    conditions: dict[PlainText, QualtricsCondition] = Field({}, max_length=100)
    """Under the name of a factor or a draw."""

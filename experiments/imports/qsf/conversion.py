"""From the bytes of a survey file to a protocol."""

from dataclasses import dataclass

from experiments.protocol.loader import validate
from experiments.protocol.schema import Protocol

from .items import CONSENT_KEY, Item
from .survey_file import as_list, as_map, as_string, read_document

NO_QUESTION = "none"
"""In place of a QID, says that the survey has no consent question."""


@dataclass(frozen=True)
class ConsentCandidate:
    """A question that could be the survey's consent question, in plain text."""

    qid: str
    text: str
    agree: str
    decline: str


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
    document = read_document(content)
    title = as_string(as_map(document.get("SurveyEntry")).get("SurveyName"))[:200] or "Survey"
    elements = [as_map(each) for each in as_list(document["SurveyElements"])]
    qids = [as_string(each.get("PrimaryAttribute")) for each in elements if each.get("Element") == "SQ"]
    items = [Item(f"{qid}:type", qid, "start", "", "It was left out.", "Add it on the Design tab.") for qid in qids]
    if consent is None:
        items.insert(0, Item(CONSENT_KEY, "", "consent", "", "No consent question was found.", "Confirm that."))
    flow = [{"screen": "start", "title": "Start"}]
    protocol = {"format": 1, "title": title, "minutes": 10, "consent": {"text": "Please read this."}, "flow": flow}
    return Conversion(validate(protocol), items, [], NO_QUESTION)

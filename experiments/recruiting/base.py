import re
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from decimal import Decimal

from django.conf import settings

from experiments.models import CompletionCode, Study

# It starts with a letter or digit, so that no spreadsheet takes it for a formula.
ID = re.compile(r"\w[\w.@+-]{0,99}", re.ASCII)


@dataclass(frozen=True)
class Arrival:
    """Who the link says has come. An ID that is absent or unusable is empty."""

    person_id: str = ""
    submission_id: str = ""
    recruiter_study_id: str = ""


class Recruiter:
    """Entry parameters, a way back from each ending, and a payment list."""

    label: str
    parameters: tuple[str, ...] = ()
    """The link's names for the fields of an Arrival, in their order."""
    link_query = ""
    """What follows the entry address in the link that the researcher gives out."""
    home_url = ""
    """Where to send people who have no completion code."""
    actions: dict[str, str]
    """The recruiter's words for each action of an ending."""
    link_advice: str
    code_advice: str
    payment_advice: str

    @property
    def has_ids(self) -> bool:
        return bool(self.parameters)

    def arrival(self, query: Mapping[str, str]) -> Arrival:
        given = {name.upper(): value for name, value in query.items()}
        return Arrival(*(self.normalised(usable_id(given.get(name.upper(), ""))) for name in self.parameters))

    def query_for(self, arrival: Arrival) -> dict[str, str]:
        """The inverse of `arrival`."""
        return {name: value for name, value in zip(self.parameters, astuple(arrival), strict=False) if value}

    def normalised(self, text: str) -> str:
        return text

    def typed_id(self, text: str) -> str:
        """A person ID entered by hand. Raises ValueError with the remedy."""
        raise ValueError("This study uses no IDs")

    def is_malformed(self, submission_id: str) -> bool:
        """Whether a submission ID is present but not one that a real submission would have."""
        return False

    def return_url(self, code: CompletionCode) -> str:
        """Empty where the person has only the code."""
        return code.return_url

    def payment_list(self, lines: Iterable[tuple[str, Decimal]]) -> str:
        return "\n".join(f"{payee},{amount:.2f}" for payee, amount in lines)

    def entry_link(self, study: Study, origin: str = "http://127.0.0.1:8000") -> str:
        """`origin` is used when no public URL is set."""
        return f"{(settings.PUBLIC_URL or origin).rstrip('/')}/s/{study.slug}/{self.link_query}"


def usable_id(text: str) -> str:
    """Unsubstituted placeholders fail here; otherwise everyone who brought one would become one person."""
    return text.strip() if ID.fullmatch(text.strip()) else ""

"""Which protocol a page is about: the draft, unless `?version=` names a published one."""

from dataclasses import dataclass

from django.http import Http404, HttpRequest

from experiments.authoring.drafts import draft_of, working_protocol
from experiments.models import Study
from experiments.protocol.schema import Protocol


@dataclass(frozen=True)
class Edition:
    study: Study
    protocol: Protocol
    number: int | None
    """None for a draft with unpublished changes."""
    has_changes: bool
    revision: int
    query: str
    """Keeps the choice when appended to a link."""

    def __str__(self) -> str:
        return f"version {self.number}" if self.number else "the unpublished draft"

    @property
    def numbers(self) -> list[int]:
        return list(self.study.versions.order_by("-number").values_list("number", flat=True))


def choose_edition(request: HttpRequest, study: Study) -> Edition:
    draft = draft_of(study)
    has_changes = bool(draft.content) and draft.content != study.protocol.frozen
    versions = study.versions.defer("content")
    if not (asked := request.GET.get("version", "")):
        number = None if has_changes else versions.latest("number").number
        return Edition(study, working_protocol(study, draft), number, has_changes, draft.revision, "")
    if not (asked.isdecimal() and len(asked) < 9 and (version := versions.filter(number=int(asked)).first())):
        raise Http404("The study has no such version.")
    return Edition(study, version.protocol, version.number, has_changes, draft.revision, f"?version={version.number}")

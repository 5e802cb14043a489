"""Reading a study's draft. `revisions` changes it."""

import json
from functools import lru_cache

from experiments.models import Draft, Study
from experiments.protocol.loader import validate
from experiments.protocol.schema import Protocol


def draft_of(study: Study) -> Draft:
    """Unsaved and empty if nobody has edited the study."""
    return Draft.objects.select_related("changed_by").filter(study=study).first() or Draft(study=study)


def working_protocol(study: Study, draft: Draft | None = None) -> Protocol:
    """The draft if there is one, else the published version. Raises ProtocolError if the draft is invalid."""
    content = (draft or draft_of(study)).content
    return _read(content) if content else study.protocol


def has_unpublished_changes(study: Study) -> bool:
    content = draft_of(study).content
    return bool(content) and content != study.protocol.frozen


@lru_cache(maxsize=32)
def _read(content: str) -> Protocol:
    return validate(json.loads(content))

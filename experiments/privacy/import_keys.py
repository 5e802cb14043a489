"""Imported people are stored under a keyed hash of their ID, never the ID itself."""

import hmac
import json
import re
from collections.abc import Iterable
from typing import Any

from experiments.models import Study


def key_of(study: Study, *parts: Any) -> str:
    return hmac.new(study.salt.encode(), json.dumps(parts).encode(), "sha256").hexdigest()


def keys_of(study: Study, ids: Iterable[str]) -> list[str]:
    """The keys that people imported under these IDs have, in whichever batch."""
    batches = batches_of(study)
    return [key_of(study, batch, plain_id(each)) for each in ids for batch in batches]


def batches_of(study: Study) -> set[str]:
    imports = study.audit_log.filter(action="responses.imported").values_list("details", flat=True)
    return {details.get("batch", "") for details in imports}


def plain_id(text: str) -> str:
    """Saving a file again turns 007 into 7, or into 7.0."""
    return number[1] if (number := re.fullmatch(r"0*(\d{1,40})(?:[.,]0)?", text)) else text

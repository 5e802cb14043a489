"""Names made from wording, so that researchers needn't invent any."""

import re
from typing import Any

from django.utils.text import slugify

from experiments.protocol.base import NAME
from experiments.protocol.consistency import RESERVED
from experiments.protocol.schema import CONSENT, KEEP_DATA
from experiments.protocol.text import PIPE

SMALL_WORDS = re.compile(
    r"a|an|and|are|be|did|do|does|for|have|how|i|in|is|it|much|of|on|or|please|that|the|this|to|was|what|which|will"
    r"|with|would|you|your"
)


def as_name(text: str) -> str:
    """`Gain frame` becomes `gain_frame`. Text that gives no name comes back as it is, for validation to refuse."""
    name = slugify(text).replace("-", "_")
    return name if NAME.fullmatch(name) and not NAME.fullmatch(text) else text


def as_level(text: str) -> int | str:
    """Raises ValueError with the remedy."""
    if re.fullmatch(r"-?\d{1,9}", text):
        return int(text)
    if not NAME.fullmatch(level := as_name(text)):
        raise ValueError(f"Start “{text[:60]}” with a letter from a to z and keep it short, or use a whole number.")
    return level


class Namer:
    """Hands out names that nothing in the document has."""

    def __init__(self, document: Any) -> None:
        self.taken = {*RESERVED, CONSENT, KEEP_DATA, "debrief"}
        self._collect(document)

    def _collect(self, value: Any) -> None:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if key in ("name", "screen", "group", "loop", "rule") and isinstance(each, str):
                self.taken.add(each)
            elif key in ("variables", "factors", "draws", "scores", "incentives"):
                self.taken.update(each)
            elif isinstance(each, dict | list) and key != "materials":
                self._collect(each)

    def name(self, wording: str, otherwise: str) -> str:
        words = re.findall(r"[a-z][a-z0-9]*", slugify(PIPE.sub(" ", wording)))
        return self.like("_".join([word for word in words if not SMALL_WORDS.fullmatch(word)][:3]) or otherwise)

    def like(self, name: str) -> str:
        stem, number = name[:34], 1
        name = stem
        while name in self.taken:
            number += 1
            name = f"{stem}_{number}"
        self.taken.add(name)
        return name

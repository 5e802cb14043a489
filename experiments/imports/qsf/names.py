"""Names for the protocol, from export tags and block names."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

from experiments.protocol.questions.base import suffixed


def slug(text: str, fallback: str = "q") -> str:
    letters = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode().lower()
    name = "_".join(re.findall("[a-z0-9]+", letters))
    return (name if name[:1].isalpha() else fallback + name)[:40].rstrip("_")


class Names:
    """Gives each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self._numbers: dict[str, count[int]] = {}

    def new(self, wanted: str, beside: Iterable[str] = (), mark: str = "") -> str:
        """`beside` are the suffixes of what is stored with it. `mark` goes before the number of a repeat."""
        name, numbers = wanted, self._numbers.setdefault(wanted, count(2))
        while not self.taken.isdisjoint(needed := [name, *(suffixed(name, each) for each in beside)]):
            name = suffixed(wanted, f"{mark}{next(numbers)}")
            # Long names differ only at their ends, which a suffix would replace.
            name = suffixed(wanted[:20], name.rpartition("_")[2]) if beside and len(name) > 25 else name
        self.taken.update(needed)
        return name

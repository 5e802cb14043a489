"""The list of what couldn't be carried over as it was."""

from dataclasses import dataclass, replace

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


class ItemList:
    """Collects items while the survey is converted. Their places are filled in once the screens have names."""

    def __init__(self) -> None:
        self._items: dict[str, Item] = {}
        self._shared: dict[str, list[str]] = {}
        self.places: dict[str, tuple[str, str]] = {}
        """By QID, its screen and its question."""

    def add(self, qid: str, kind: str, happened: str, remedy: str) -> None:
        key = f"{qid[:60]}:{kind[:100]}" if qid else kind[:100]
        self._items.setdefault(key, Item(key, qid[:60], "", "", happened, remedy))

    def add_shared(self, qid: str, kind: str, happened: str, remedy: str) -> None:
        """One item for all the questions that lose the same thing."""
        self.add("", kind, happened, remedy)
        self._shared.setdefault(kind, []).append(qid[:60])

    def finished(self) -> list[Item]:
        items = []
        for item in self._items.values():
            qids = list(dict.fromkeys(self._shared.get(item.key, [item.qid])))
            place, question = self.places.get(qids[0].partition("#")[0], ("", ""))
            if len(qids) > 1:
                happened = f"{item.happened} This concerns {', '.join(qids)}."
                items.append(replace(item, happened=happened, place=place))
            else:
                items.append(replace(item, qid=qids[0], place=place, question=question))
        return items


def quoted(text: str, most: int = 80) -> str:
    text = " ".join(text.split())
    return f"“{text[:most]}…”" if len(text) > most else f"“{text}”"

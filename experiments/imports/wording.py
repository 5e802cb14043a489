"""Telling from their words whether the file and the protocol ask the same thing."""

import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from typing import TypeVar

from experiments.protocol.schema import Protocol

PIPED = re.compile(r"\{\{.*?\}\}|\$\{.*?\}|\[Field-\d+\]")
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
NEGATIONS = {"not", "no", "t", "never", "neither", "without", "cannot", "rarely", "hardly"}
TIE = 0.02

Ours = TypeVar("Ours")
Theirs = TypeVar("Theirs")


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", PIPED.sub(" ", text[:1000]).casefold())


def readable(label: str) -> str:
    return " ".join(PIPED.sub("…", label).replace("**", "").split())


def item_text(protocol: Protocol, loop: str, item: str) -> str:
    row = protocol.items[loop][item]
    return str(row.get("title") or row.get("text") or item)[:120]


def item_texts(protocol: Protocol, loop: str) -> dict[str, list[str]]:
    """Each item's name, and what participants know it by."""
    return {item: [item, item_text(protocol, loop, item)] for item in protocol.items[loop]}


def likeness(ours: str, theirs: str) -> float:
    return _likeness(words(ours), words(theirs))


def _likeness(ours: list[str], theirs: list[str]) -> float:
    """From 0 to 1. Qualtrics puts a loop's field before the question, so it counts most that ours is found whole."""
    if 3 * sum(word in theirs for word in ours) < len(ours):
        return 0
    shared = sum(block.size for block in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks())
    return shared and 0.7 * shared / len(ours) + 0.3 * shared / len(theirs)


def best_pairs(scores: Mapping[tuple[Ours, Theirs], float], at_least: float) -> dict[Ours, Theirs]:
    """Best first, each side once. All who are part of a tie stay unpaired: a swap would spoil every estimate."""
    paired = {}
    left = {pair: score for pair, score in scores.items() if score >= at_least}
    while left:
        best = max(left, key=left.__getitem__)
        close = [pair for pair, score in left.items() if score > left[best] - TIE]
        ours, theirs, tied = {best[0]}, {best[1]}, [best]
        while len(linked := [pair for pair in close if pair[0] in ours or pair[1] in theirs]) > len(tied):
            tied, ours, theirs = linked, {pair[0] for pair in linked}, {pair[1] for pair in linked}
        if len(tied) == 1:
            paired[best[0]] = best[1]
        left = {pair: score for pair, score in left.items() if pair[0] not in ours and pair[1] not in theirs}
    return paired


def pair_by_wording(
    ours: Mapping[Ours, list[str]], theirs: Mapping[Theirs, str], at_least: float = 0.65
) -> dict[Ours, Theirs]:
    """Pairs items, rows or labels. Another number or a negation changes few words and all the meaning."""
    stem = _shared_words(theirs.values())
    others = [(key, words(text), set(NUMBER.findall(text))) for key, text in theirs.items()]
    scores: dict[tuple[Ours, Theirs], float] = {}
    for member, texts in ours.items():
        for text in texts:
            own, numbers = words(text), set(NUMBER.findall(text))
            negated = bool((NEGATIONS - stem).intersection(own))
            for key, other, its_numbers in others:
                if (numbers <= its_numbers or not its_numbers) and negated == bool((NEGATIONS - stem) & set(other)):
                    scores[member, key] = max(_likeness(own, other), scores.get((member, key), 0))
    return best_pairs(scores, at_least)


def differ_in_words(wordings: Collection[str]) -> bool:
    """Whether there is more to tell these columns apart by than their numbers."""
    stem = _shared_words(wordings)
    return any(word not in stem and not word.isdecimal() for text in wordings for word in words(text))


def _shared_words(texts: Collection[str]) -> set[str]:
    return set.intersection(*(set(words(text)) for text in texts)) if len(texts) > 1 else set()

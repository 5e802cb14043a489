"""Whether everyone would see the whole study in their language."""

from experiments.languages import catalogue
from experiments.protocol.schema import Protocol
from experiments.protocol.translations import has_catalogue, lookalikes, untranslated

from .findings import Findings

WHERE = "on the Design tab, under Languages"


def inspect(protocol: Protocol, found: Findings) -> None:
    for code in protocol.translations:
        if missing := untranslated(protocol, code):
            count = "1 text has" if len(missing) == 1 else f"{len(missing):,} texts have"
            found.error(
                ("translations", code),
                f"{count} no translation, or changed after being translated, such as “{missing[0].text[:60]}” "
                f"({missing[0].place}). Download the texts {WHERE}, and upload them once they are translated.",
            )
    for text in sorted(lookalikes(protocol)) if not protocol.spoken().is_english else ():
        found.warning(
            ("language",),
            f"“{text[:60]}” is both a text of yours and one that Credence supplies, so it is left in English in both "
            "places. Reword one of them.",
        )
    for code, wording in {protocol.language: protocol.phrases, **protocol.translations}.items():
        if not has_catalogue(code) and (english := [each for each in catalogue.english() if each not in wording]):
            found.warning(
                ("language",) if code == protocol.language else ("translations", code),
                f"Credence has no translation into `{code}`, so {len(english)} of its own phrases, such as "
                f"“{english[0]}”, will be in English. You can translate them {WHERE}.",
            )

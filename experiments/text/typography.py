"""Typed text as a person would read it, whichever keyboard produced it."""

import unicodedata

LOOKALIKES = {
    "'": "‘’‚‛ʼʹ′´`",
    '"': "“”„‟″«»",
    "-": "‐‑‒–—―−",
    ".": "٫。",
    ",": "،٬、",
    "%": "٪",
    "\u06cc": "\u064a",  # Persian and Arabic keyboards have their own yeh and kaf.
    "\u06a9": "\u0643",
    "": "\ufe0e\ufe0f",  # These only choose how an emoji is drawn.
}
PLAIN = {ord(each): plain for plain, others in LOOKALIKES.items() for each in others}


def plain(text: str) -> str:
    """With ASCII digits and punctuation, composed accents, single spaces and nothing invisible."""
    text = text.translate(PLAIN)
    if not text.isascii():
        text = unicodedata.normalize("NFC", "".join(map(_character, text)).translate(PLAIN))
    return " ".join(text.split())


def _character(character: str) -> str:
    match unicodedata.category(character):
        case "Nd":
            return str(unicodedata.decimal(character))
        case "Cf":
            return ""
        case "No":  # NFKC would turn 1² into 12.
            return character
    return unicodedata.normalize("NFKC", character)


def folded(text: str) -> str:
    """The same for two texts that differ only in typography or case."""
    # The Turkish capital İ folds to an i with a second dot.
    return unicodedata.normalize("NFC", plain(text).casefold().replace("i\u0307", "i"))


def length(text: str) -> int:
    """An accented letter counts once, whether it was sent as one character or as two."""
    return len(unicodedata.normalize("NFC", text))

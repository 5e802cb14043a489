"""Printing that survives a console which isn't UTF-8."""

import codecs
import io
import os
import sys

LOOKALIKES = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "×": "x", "²": "^2", "±": "+/-"}
)


def prepare_output() -> None:
    """A console gets the nearest that it can show. A file or pipe gets UTF-8, in which Credence reads files back."""
    codecs.register_error("lookalike", _lookalike)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=stream.encoding if is_chosen else "utf-8", errors="lookalike")


def _lookalike(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return error.object[error.start : error.end].translate(LOOKALIKES).encode("ascii", "backslashreplace"), error.end

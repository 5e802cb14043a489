"""Keeps tokens, invitations, recruiter IDs and IP addresses out of the logs."""

import logging
import re
import time
from typing import Any

CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacted": {"()": "credence.logs.RedactingFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacted"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Naming these three removes their default handlers, which redact nothing.
        "django": {"level": "WARNING"},
        "django.server": {"level": "INFO", "propagate": True},
        "_granian": {"level": "ERROR", "propagate": True},
        "credence": {"level": "INFO"},
        "experiments": {"level": "INFO"},
        "analysis": {"level": "INFO"},
    },
}

REDACTIONS = [
    (re.compile(r"/p/[^/\s'\"]+", re.IGNORECASE), "/p/[token]"),
    # Invitations, links to the first account, and API tokens.
    (re.compile(r"(?:(?<=/join/)|(?<=/first-account/))[^/\s'\"]+|[0-9a-f]{48}", re.IGNORECASE), "[secret]"),
    # A mangled link can carry its query inside the path, spaces and all, so the rest of the line goes.
    (re.compile(r"(?:[?&]|%3F|%26)[\w.%-]+(?:=|%3D).*", re.IGNORECASE), "?[query]"),
    (re.compile(r"\b[0-9a-f]{24}\b", re.IGNORECASE), "[id]"),  # The shape of Prolific's IDs.
    # Postgres quotes the values of a row that breaks a constraint.
    (re.compile(r"(DETAIL: +(?:Key \(.*?\)=|Failing row contains )).*"), r"\1[values]"),
    (re.compile(r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)"), "[address]"),
    (
        re.compile(
            r"(?<![\w:])(?:(?:[0-9a-f]{1,4}:){7}|(?:[0-9a-f]{1,4}:){1,6}(?::[0-9a-f]{1,4}){0,5}:)[0-9a-f]{1,4}\b"
        ),
        "[address]",
    ),
]


class RedactingFormatter(logging.Formatter):
    """Redacts the finished text, so that tracebacks and other libraries' messages are covered too."""

    converter = staticmethod(time.gmtime)

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for pattern, replacement in REDACTIONS:
            text = pattern.sub(replacement, text)
        return text

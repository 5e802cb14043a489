"""Slow work, done outside requests. docs/development.md shows how to add a kind of job."""

from .queues import IMPORTS, LOW_PRIORITY, NOBODY, QUEUES, Kind, Progress, cancel, enqueue, jobs_of
from .runner import function_of

__all__ = [
    "IMPORTS",
    "LOW_PRIORITY",
    "NOBODY",
    "QUEUES",
    "Kind",
    "Progress",
    "cancel",
    "enqueue",
    "function_of",
    "jobs_of",
]

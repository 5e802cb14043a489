"""Slow work, done outside requests. docs/development.md shows how to add a kind of job."""

# ruff: noqa: F401
from .queues import IMPORTS, LOW_PRIORITY, NOBODY, QUEUES, Kind, Progress, cancel, enqueue, jobs_of
from .runner import function_of

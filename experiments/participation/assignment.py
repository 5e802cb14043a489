"""Balanced assignment to cells."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from random import Random

from django.db import connection
from django.db.models import Count

from experiments.models import Study

from . import enrolment_queries


def places_held(study: Study, now: datetime) -> Counter[str]:
    """By cell, across versions."""
    if connection.vendor == "postgresql":
        return Counter(enrolment_queries.running_count(study, now))
    return count_holders(study, now)


def count_holders(study: Study, now: datetime) -> Counter[str]:
    """The same, by reading everyone who holds a place."""
    holders = study.participants.holding_places(now)
    return Counter(dict(holders.values_list("cell").annotate(people=Count("*"))))


def is_full(study: Study, held: Counter[str]) -> bool:
    return study.places is not None and held.total() >= study.places


def least_filled(cells: Iterable[str], held: Counter[str], rng: Random) -> str:
    return min(cells, key=lambda cell: (held[cell], rng.random()))

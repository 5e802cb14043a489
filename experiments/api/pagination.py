import re
from datetime import datetime
from typing import Any

from django.core import signing
from django.db.models import Q
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from experiments.models import Participant
from experiments.models.participants import ParticipantQuerySet

from .watermark import watermark

MAX_PAGE_SIZE = 500
NOT_OURS = "This cursor isn't one of ours. Follow `next` as it is given."


class PageQuery(serializers.Serializer[Any]):
    cursor = serializers.CharField(required=False, help_text="Where the page starts. `next` holds it.")
    page_size = serializers.IntegerField(
        min_value=1, max_value=MAX_PAGE_SIZE, default=100, help_text="People per page, each with all their rows."
    )


class Paging(CursorPagination):
    """By primary key, so that additions between two calls never shift a row onto another page."""

    ordering = "pk"
    page_size_query_param = "page_size"
    page_size_query_description = f"Rows per page: 100 unless given, at most {MAX_PAGE_SIZE}."
    invalid_cursor_message = NOT_OURS

    def get_page_size(self, request: Request) -> int:
        query = PageQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        return query.validated_data["page_size"]

    def decode_cursor(self, request: Request) -> Any:
        cursor = super().decode_cursor(request)
        if cursor and cursor.position is not None and not re.fullmatch(r"[0-9]{1,18}", str(cursor.position)):
            raise NotFound(NOT_OURS)
        return cursor


class Walk:
    """One pass over a study's people, a page at a time.

    An import can commit after live people who have higher keys, and a single position would then be past it. But
    arrivals wait for each other, as do imports, so within a kind keys commit in order. Each kind has its own position.
    """

    def __init__(self, request: Request, cursor: str | None, size: int) -> None:
        self.request, self.size = request, size
        self.people: list[Participant] = []
        self.has_more = False
        self.after: dict[str, int]
        try:
            # Every page gives the first one's watermark, since people on it may change while later ones are read.
            start, self.after = signing.loads(cursor, salt=request.path) if cursor else (watermark().isoformat(), {})
        except signing.BadSignature:
            raise NotFound(NOT_OURS) from None
        self.watermark = datetime.fromisoformat(start)

    def take(self, people: ParticipantQuerySet) -> list[Participant]:
        for kind, key in self.after.items():
            people = people.filter(~Q(kind=kind) | Q(pk__gt=key))
        found = list(people[: self.size + 1])
        self.people, self.has_more = found[: self.size], len(found) > self.size
        return self.people

    @property
    def next(self) -> str | None:
        after = self.after | {person.kind: person.pk for person in self.people}
        cursor = signing.dumps([self.watermark.isoformat(), after], salt=self.request.path)
        return replace_query_param(self.request.build_absolute_uri(), "cursor", cursor) if self.has_more else None

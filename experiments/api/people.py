"""A study's participants, answers and trials, by the page."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.exports.tables import build_table, snapshot
from experiments.exports.text_files import records
from experiments.models import Participant
from experiments.models.participants import STATUSES
from experiments.spreadsheets import listed

from .base import IdsQuery, StudyView, TableQuery
from .pagination import PageQuery, Walk


class PeopleQuery(TableQuery, PageQuery):
    changed_since = serializers.DateTimeField(
        required=False, help_text="Only people who arrived or changed since: a time, or an earlier reply's `watermark`."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "changed_since" in attrs and (changing := attrs.keys() & {"status", "included", "excluded"}):
            raise ValidationError(
                f"With changed_since, {min(changing)} would hide people who no longer match, such as someone who "
                "withdrew. Fetch every change, and filter your copy."
            )
        return attrs


class AnswerQuery(PeopleQuery):
    question = serializers.CharField(required=False, help_text="Only answers to these questions: `age,gender`.")
    measure = serializers.CharField(required=False, help_text="Only answers that supply these measures.")
    screen = serializers.CharField(required=False, help_text="Only answers on these screens.")
    item = serializers.CharField(required=False, help_text="Only answers about these rows of materials.")


class RowSerializer(serializers.Serializer[Any]):
    """The columns that every row has. The rest depend on the table and the protocol: see the codebook."""

    participant = serializers.CharField(help_text="A random pseudonym, the same in every table.")
    kind = serializers.ChoiceField(Participant.Kind.values)
    version = serializers.IntegerField(help_text="The version of the protocol that was taken.")
    status = serializers.ChoiceField(STATUSES)
    included = serializers.BooleanField(
        help_text="Whether they finished and were not excluded, erased, returned or rejected."
    )
    excluded = serializers.BooleanField()
    exclusion_reason = serializers.CharField(allow_null=True)


class RowPageSerializer(serializers.Serializer[Any]):
    next = serializers.URLField(allow_null=True, help_text="Follow it until it is null, even past an empty page.")
    watermark = serializers.DateTimeField(help_text="After the last page, keep it for the next `changed_since`.")
    participants = serializers.ListField(
        child=serializers.CharField(), help_text="Whom the page covers, including people who have no rows any more."
    )
    results = RowSerializer(many=True)


class TablePage(StudyView):
    serializer_class = RowPageSerializer
    query_class = PeopleQuery
    table: str

    def get(self, request: Request, slug: str) -> Response:
        self.selection.authorize(self.table, request.user)
        walk = Walk(request, self.query.get("cursor"), self.query["page_size"])
        with snapshot():
            table = build_table(self.table, self.selection, lambda people: iter([walk.take(people)]))
            rows = list(self.narrowed(records(table)))
        page = {"next": walk.next, "watermark": walk.watermark, "participants": list(map(str, walk.people))}
        return Response(page | {"results": rows})

    def narrowed(self, rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        return rows


class Participants(TablePage):
    """A row per person: status, exclusion, condition, times and scores."""

    table = "participants"


class Trials(TablePage):
    """A row per person and trial, as the analysis reads them."""

    table = "trials"


class Answers(TablePage):
    """A row per answer and try, with the text as typed and the response time."""

    table = "answers"
    query_class = AnswerQuery

    def narrowed(self, rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        wanted = {name: self.chosen(name) for name in ("question", "measure", "screen", "item") if name in self.query}
        return (row for row in rows if all(row[name] in values for name, values in wanted.items())) if wanted else rows

    def chosen(self, column: str) -> set[str]:
        """A misspelt name is refused, or it would look like a question that nobody answered."""
        known: dict[str, Any] = {}
        for protocol in (version.protocol for version in self.selection.versions()):
            names_by_column: dict[str, dict[str, Any]] = {
                "question": protocol.asked,
                "measure": {asked.question.measure or "": asked for asked in protocol.asked.values()},
                "screen": protocol.screens,
                "item": {item: row for items in protocol.items.values() for item, row in items.items()},
            }
            known |= names_by_column[column]
        text = self.query[column]
        names = {text} if text in known else {name.strip() for name in text.split(",")}
        if unknown := names - known.keys():
            raise ValidationError(f"The study has no {column} {min(unknown)}. It has: {listed(known, 40) or 'none'}.")
        return names


class OneParticipant(StudyView):
    serializer_class = RowSerializer
    query_class = IdsQuery

    def get(self, request: Request, slug: str, pseudonym: str) -> Response:
        """One person's row of the wide table: their standing, and a column for every answer."""
        selection = replace(self.selection, participant=pseudonym)
        if not selection.participants().exists():
            raise NotFound(f"The study has no such person in its {selection.data} data.")
        selection.authorize("wide", request.user)
        with snapshot():
            return Response(next(records(build_table("wide", selection))))

"""A study's results: estimates, a row per person, and files."""

import re
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.utils.urls import replace_query_param

from analysis.core.pooling import NobodyIncluded
from analysis.models import Result
from analysis.results.downloads import download
from analysis.results.lookup import Found, current, earlier
from experiments.api.base import ERRORS
from experiments.api.pagination import Paging
from experiments.api.tables import FormatInPath
from experiments.whose_data import ANALYSABLE

from .scopes import POOLING, ScopedView, ScopeQuery


class ResultQuery(ScopeQuery):
    result = serializers.IntegerField(
        required=False, min_value=1, max_value=10**17, help_text="A stored result in place of the current one."
    )


class EstimateSerializer(serializers.Serializer[Any]):
    term = serializers.CharField()
    estimate = serializers.FloatField(allow_null=True)
    se = serializers.FloatField(allow_null=True)
    df = serializers.FloatField(allow_null=True)
    statistic = serializers.FloatField(allow_null=True)
    p = serializers.FloatField(allow_null=True)
    lower = serializers.FloatField(allow_null=True)
    upper = serializers.FloatField(allow_null=True)
    note = serializers.CharField(help_text="`name: explanation`, wherever the estimate is null.")


class AboutSerializer(serializers.Serializer[Any]):
    data = serializers.ChoiceField(ANALYSABLE)  # type: ignore[assignment]
    result = serializers.IntegerField(allow_null=True, help_text="Null while nobody is included.")
    stale = serializers.BooleanField(help_text="Whether the included people or the methods have changed since.")
    provenance = serializers.DictField(allow_null=True, help_text="Hashes, exclusions, seed and library versions.")
    note = serializers.CharField(required=False, help_text="Why there are no results, or what in them is out of date.")


class EstimatesSerializer(AboutSerializer):
    results = EstimateSerializer(many=True)


class PersonResultSerializer(serializers.Serializer[Any]):
    """The columns that every row has. The measures depend on the study's family."""

    participant = serializers.CharField()
    kind = serializers.CharField()
    version = serializers.IntegerField()
    cell = serializers.CharField(allow_null=True)


class PersonResultsSerializer(AboutSerializer):
    next = serializers.URLField(allow_null=True, help_text="It stays with this result, whatever data arrives.")
    results = PersonResultSerializer(many=True)


class FileSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    url = serializers.URLField()


class FilesSerializer(AboutSerializer):
    results = FileSerializer(many=True)


class FigureSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    svg = serializers.URLField()
    png = serializers.URLField()


class FiguresSerializer(AboutSerializer):
    results = FigureSerializer(many=True)


class ByParticipant(Paging):
    ordering = "participant_id"

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return schema["items"]  # The view's serializer is the whole page.


class ResultView(ScopedView):
    query_class = ResultQuery
    failures = ERRORS | {409: POOLING}

    def find(self) -> Found:
        scope = self.scope(self.query)
        return earlier(self.study, self.query["result"]) if "result" in self.query else current(self.study, scope)


class ResultList(ResultView):
    """Says which result it is, and then lists something of it."""

    empty: dict[str, Any] = {"results": []}

    def get(self, request: Request, slug: str) -> Response:
        try:
            found = self.find()
        except NobodyIncluded as why:
            about: dict[str, Any] = {
                "data": self.scope(self.query).data,
                "result": None,
                "stale": False,
                "provenance": None,
                "note": str(why),
            }
            return Response(about | self.empty)
        result = found.result
        about = {"data": result.data, "result": result.pk, "stale": found.stale, "provenance": result.provenance}
        return Response(about | ({"note": note} if (note := found.note) else {}) | self.listing(result))

    def listing(self, result: Result) -> dict[str, Any]:
        raise NotImplementedError

    def addresses(self, result: Result) -> dict[str, str]:
        """Of each file of this very result."""
        names = result.files.order_by("pk").values_list("name", flat=True)
        urls = {name: reverse("api-result-file", [self.study.slug, name], request=self.request) for name in names}
        return {name: f"{url}?result={result.pk}" for name, url in urls.items()}


class Estimates(ResultList):
    """Every estimate, for the data as it is now."""

    serializer_class = EstimatesSerializer

    def listing(self, result: Result) -> dict[str, Any]:
        return {"results": result.estimates}


class PersonResults(ResultList):
    """A row per included person, in order of arrival."""

    serializer_class = PersonResultsSerializer
    pagination_class = ByParticipant
    empty = {"next": None, "results": []}

    def listing(self, result: Result) -> dict[str, Any]:
        names = [name for name, _ in result.person_columns]
        page = self.paginate_queryset(result.people.defer("compressed_trials")) or ()
        following = self.get_paginated_response([]).data["next"]
        return {
            # Otherwise someone finishing between two calls would mix the pages of two analyses.
            "next": following and replace_query_param(following, "result", result.pk),
            "results": [{name: person.values.get(name) for name in names} for person in page],
        }


class Figures(ResultList):
    """The report's figures, each with its address as SVG and as PNG."""

    serializer_class = FiguresSerializer

    def listing(self, result: Result) -> dict[str, Any]:
        urls = self.addresses(result)
        names = [found[1] for name in urls if (found := re.fullmatch(r"figure-(.+)\.svg", name))]
        figures = [{"name": name} | {kind: urls[f"figure-{name}.{kind}"] for kind in ("svg", "png")} for name in names]
        return {"results": figures}


class Files(ResultList):
    """The files that `analyze` writes, with their addresses."""

    serializer_class = FilesSerializer

    def listing(self, result: Result) -> dict[str, Any]:
        return {"results": [{"name": name, "url": url} for name, url in self.addresses(result).items()]}


class File(ResultView):
    content_negotiation_class = FormatInPath

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, name: str) -> HttpResponse:
        """One of the files that `analyze` writes, such as `report.html` or `participants.csv`."""
        return download(self.find(), name)

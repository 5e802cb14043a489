"""A study's tables as whole files."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request

from experiments.exports.downloads import download
from experiments.exports.formats import FORMATS
from experiments.exports.tables import TABLES

from .base import StudyView, TableQuery


class FormatInPath(DefaultContentNegotiation):
    """The path names the file's format, so `Accept: text/csv` is no reason to refuse. Errors are still JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class Export(StudyView):
    query_class = TableQuery
    content_negotiation_class = FormatInPath

    @extend_schema(
        operation_id="studies_export",
        parameters=[
            OpenApiParameter("table", location="path", enum=list(TABLES)),
            OpenApiParameter("extension", location="path", enum=list(FORMATS)),
        ],
        responses={(200, each.content_type.partition(";")[0]): OpenApiTypes.BINARY for each in FORMATS.values()},
    )
    def get(self, request: Request, slug: str, table: str, extension: str) -> StreamingHttpResponse:
        """A whole table as one consistent snapshot, even during collection."""
        if table not in TABLES or extension not in FORMATS:
            raise NotFound(f"There is no such file. Tables: {', '.join(TABLES)}. Formats: {', '.join(FORMATS)}.")
        return download(self.selection, table, extension, by=request.user)

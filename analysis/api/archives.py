"""Making an archive, and fetching it."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.archive import store
from experiments.api.tables import FormatInPath
from experiments.models import Job, Membership

from .jobs import JobSerializer, JobView
from .scopes import UNDECIDED, ScopeQuery


class ArchiveQuery(ScopeQuery):
    free_text = serializers.BooleanField(default=False, help_text="Keep typed words, which may name people.")


class ArchiveSerializer(JobSerializer):
    file = serializers.SerializerMethodField(help_text="The zip's address, once it is done.")

    class Meta:
        model = Job
        fields = ["id", "url", "state", "progress", "message", "has_no_worker", "file", "error"]

    def get_file(self, job: Job) -> str | None:
        return f"{self.get_url(job)}file/" if job.state == Job.State.DONE else None


class ArchiveView(JobView):
    kind, route, serializer_class = store.MAKING, "api-archive", ArchiveSerializer


class Archives(ArchiveView):
    role = Membership.Role.EDITOR
    query_class = ArchiveQuery

    @extend_schema(parameters=[ArchiveQuery], request=None, responses={202: ArchiveSerializer, 409: UNDECIDED})
    def post(self, request: Request, slug: str) -> Response:
        """Starts making the zip for OSF or a reviewer."""
        if request.body not in (b"", b"{}"):  # Ignoring a body would give an archive of other data.
            raise serializers.ValidationError("Send no body. Give the choices in the query string.")
        scope, free_text = self.scope(self.query), self.query["free_text"]
        return self.started(store.start(self.study, scope, free_text=free_text, by=request.user))


class File(ArchiveView):
    content_negotiation_class = FormatInPath

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, id: int) -> StreamingHttpResponse:
        """The zip, until a newer one of its kind replaces it or someone's answers are erased."""
        if (job := self.find(id)).state != Job.State.DONE:
            raise NotFound(f"There is no file, since the job is {job.state}.")
        return store.download(self.study, job.result or 0)

"""Starting a background job, following it and cancelling it."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from experiments import jobs
from experiments.api.pagination import Paging
from experiments.models import Job, Membership

from .scopes import ScopedView


class JobSerializer(serializers.ModelSerializer[Job]):
    url = serializers.SerializerMethodField()
    has_no_worker = serializers.BooleanField(help_text="True if it can't start until you run `credence worker`.")

    def get_url(self, job: Job) -> str:
        return reverse(self.context["view"].route, [job.study.slug, job.pk], request=self.context["request"])


class NewestFirst(Paging):
    ordering = "-pk"


class JobView(ScopedView):
    kind: Any = None
    route = ""
    """The name of one job's address."""

    def admit(self, **kwargs: Any) -> None:
        super().admit(**kwargs)
        if self.request.method in ("POST", "DELETE"):
            self.require(Membership.Role.EDITOR)

    def find(self, key: int) -> Job:
        if job := jobs.jobs_of(self.study, self.kind).filter(pk=key).first():
            return job
        raise NotFound("The study has no such job.")

    def started(self, job: Job) -> Response:
        described = self.get_serializer(job).data
        return Response(described, status=202, headers={"Location": described["url"]})


class JobList(JobView):
    pagination_class = NewestFirst

    def get(self, request: Request, slug: str) -> Response:
        """The study's jobs of this kind, newest first."""
        page = self.paginate_queryset(jobs.jobs_of(self.study, self.kind))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class JobDetail(JobView):
    @classmethod
    def of(cls, starter: type[JobView]) -> Any:
        """The view of each job that `starter` starts."""
        return cls.as_view(kind=starter.kind, route=starter.route, serializer_class=starter.serializer_class)

    def get(self, request: Request, slug: str, id: int) -> Response:
        """Ask again until `state` is `done`, `failed` or `cancelled`."""
        return Response(self.get_serializer(self.find(id)).data)


class CancellableJob(JobDetail):
    def delete(self, request: Request, slug: str, id: int) -> Response:
        """Cancels it, unless it has finished."""
        jobs.cancel(job := self.find(id))
        return Response(self.get_serializer(job).data)

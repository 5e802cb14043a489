"""Starting the full analysis, and following it."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.results.jobs import ANALYSIS, start_analysis
from experiments.api.base import checked
from experiments.models import Job

from .jobs import JobList, JobSerializer
from .scopes import UNDECIDED, ScopeQuery


class AnalysisRequest(ScopeQuery):
    sensitivity = serializers.BooleanField(required=False, help_text="Add the table of fits under other choices.")
    seed = serializers.IntegerField(required=False, min_value=0, max_value=2**32 - 1)


class AnalysisSerializer(JobSerializer):
    result = serializers.IntegerField(allow_null=True, help_text="Once done, give it to other addresses as `?result=`.")

    class Meta:
        model = Job
        fields = [
            *("id", "url", "state", "progress", "message", "has_no_worker", "arguments", "attempts"),
            *("result", "error", "created_at", "finished_at"),
        ]


class Analyses(JobList):
    kind, route, serializer_class = ANALYSIS, "api-analysis", AnalysisSerializer

    @extend_schema(request=AnalysisRequest, responses={202: AnalysisSerializer, 409: UNDECIDED})
    def post(self, request: Request, slug: str) -> Response:
        """Starts the full analysis, unless the same one is unfinished. The query string may give the fields too."""
        if not isinstance(request.data, dict):
            raise serializers.ValidationError("Send a JSON object, or nothing.")
        given = checked(AnalysisRequest(data=request.query_params.dict() | dict(request.data.items())))
        settings = {name: given.get(name) for name in ("sensitivity", "seed")}
        return self.started(start_analysis(self.study, self.scope(given), by=request.user, **settings))

"""Saying whom to analyse."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from analysis.core.pooling import PoolingUndecided, Scope
from analysis.preregistration.settings import settings_of
from experiments.api.base import StudyView
from experiments.api.errors import ErrorSerializer
from experiments.whose_data import ANALYSABLE

POOLING = "The versions or sources differ, so say whether they are to be pooled."
UNDECIDED = OpenApiResponse(ErrorSerializer, POOLING)


class ScopeQuery(serializers.Serializer[Any]):
    data = serializers.ChoiceField(  # type: ignore[assignment]
        ANALYSABLE,
        required=False,
        help_text="`real`, the default, is live and imported people. Simulated ones are analysed only when asked for "
        "by name. Without `data`, `version` and `pool`, a preregistered study uses its own choice.",
        error_messages={"invalid_choice": f"Choose from: {', '.join(ANALYSABLE)}."},
    )
    version = serializers.CharField(required=False, help_text="Only people who took these versions: `2` or `1,3`.")
    pool = serializers.BooleanField(required=False, help_text="Analyse unlike versions, or live and imported, as one.")


class ChoiceNeeded(APIException):
    status_code = 409
    default_code = "pooling_undecided"


class ScopedView(StudyView):
    def scope(self, given: Mapping[str, Any]) -> Scope:
        return settings_of(self.study).choose_scope(*map(given.get, ("data", "version", "pool")))

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, PoolingUndecided):
            choices = "; ".join(f"?{each.scope.query} ({each.people:,} people)" for each in exc.choices)
            exc = ChoiceNeeded(f"{exc} Add one of: {choices}.")
        return super().handle_exception(exc)

"""Writing, locking and reading a study's preregistration, and unblinding."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.preregistration import documents
from analysis.preregistration.deviations import deviations
from experiments.api.base import StudyView, checked
from experiments.api.tables import FormatInPath
from experiments.models import Membership, Preregistration
from experiments.privacy import blinding


class ChoicesSerializer(serializers.ModelSerializer[Preregistration]):
    class Meta:
        model = Preregistration
        fields = documents.FIELDS


class PreregisteredAnswerSerializer(serializers.Serializer[Any]):
    question = serializers.CharField()
    generated = serializers.ListField(child=serializers.CharField(), help_text="From the protocol and its family.")
    added = serializers.CharField(allow_blank=True, help_text="The researcher's own words.")


class DeviationSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    what = serializers.CharField()
    at = serializers.DateTimeField(allow_null=True, help_text="Null for how things stand now.")
    by = serializers.CharField(allow_blank=True)


class PreregistrationSerializer(serializers.Serializer[Any]):
    hash = serializers.CharField(allow_null=True, help_text="The SHA-256 of `document/`. Null until it is locked.")
    locked_at = serializers.DateTimeField(allow_null=True, help_text="By this server's clock.")
    version = serializers.IntegerField()
    protocol_hash = serializers.CharField()
    had_real_data = serializers.BooleanField()
    blind = serializers.BooleanField(help_text="Whether real people's answers and results are hidden now.")
    plan = ChoicesSerializer()
    answers = PreregisteredAnswerSerializer(many=True)
    deviations = DeviationSerializer(many=True)


class LockRequest(serializers.Serializer[Any]):
    confirm = serializers.BooleanField(help_text="Must be true. Locking can't be undone.")

    def validate_confirm(self, confirm: bool) -> bool:
        if not confirm:
            raise serializers.ValidationError("Must be true. Locking can't be undone.")
        return confirm


class UnblindRequest(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=blinding.MAX_REASON, help_text="It goes in the report.")


class PreregistrationView(StudyView):
    serializer_class = PreregistrationSerializer

    def sent(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        return checked(serializer(data=self.request.data, partial=self.request.method == "PATCH"))

    def reply(self) -> Response:
        prereg = documents.preregistration_of(self.study)
        now = {"hash": prereg.hash or None, "blind": blinding.is_blind(self.study), "deviations": deviations(prereg)}
        return Response(PreregistrationSerializer(documents.record_of(prereg) | now).data)


class PreregistrationDetail(PreregistrationView):
    def get(self, request: Request, slug: str) -> Response:
        """The draft or, once it is locked, the preregistration and its deviations so far."""
        return self.reply()

    @extend_schema(request=ChoicesSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        """Changes the draft. It needs the editor role."""
        self.require(Membership.Role.EDITOR)
        documents.save_draft(self.study, self.sent(ChoicesSerializer))
        return self.reply()


class Lock(PreregistrationView):
    role = Membership.Role.OWNER

    @extend_schema(request=LockRequest)
    def post(self, request: Request, slug: str) -> Response:
        """Locks the draft for good, with the published protocol, and sets the places. It needs the owner role."""
        self.sent(LockRequest)
        documents.lock(self.study, by=request.user)
        return self.reply()


class Unblind(PreregistrationView):
    role = Membership.Role.EDITOR

    @extend_schema(request=UnblindRequest)
    def post(self, request: Request, slug: str) -> Response:
        """Shows answers and results before the study closes, which is a deviation. It needs the editor role."""
        blinding.unblind(self.study, self.sent(UnblindRequest)["reason"], by=request.user)
        return self.reply()


class Document(PreregistrationView):
    content_negotiation_class = FormatInPath

    @extend_schema(responses={(200, "text/html"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str) -> HttpResponse:
        """One printable file. Once it is locked, its SHA-256 is the preregistration's hash."""
        return documents.download(documents.preregistration_of(self.study))

import json
from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.authoring import revisions
from experiments.models import Membership, Version

from .base import StudyView, checked, refuse_parameters
from .errors import DraftConflict, ErrorSerializer
from .pagination import Paging
from .protocols import CheckSerializer, ProtocolSerializer, findings, take_protocol


class VersionSerializer(serializers.ModelSerializer[Version]):
    class Meta:
        model = Version
        fields = ["number", "hash", "published_at"]


class VersionWithProtocolSerializer(VersionSerializer):
    protocol = serializers.SerializerMethodField(help_text="Saved as a file, `create_study` reads it.")

    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "protocol"]

    def get_protocol(self, version: Version) -> dict[str, Any]:
        return json.loads(version.content)


class PublishSerializer(ProtocolSerializer):
    discard_draft = serializers.BooleanField(
        default=False, help_text="Publish even if the Design tab has unpublished changes, and discard them."
    )


class PublishedSerializer(VersionSerializer):
    check = CheckSerializer(help_text="What the pre-launch check found.")

    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "check"]


class VersionList(StudyView):
    serializer_class = VersionSerializer
    pagination_class = Paging

    def get(self, request: Request, slug: str) -> Response:
        """The published versions of the protocol, oldest first."""
        page = self.paginate_queryset(self.study.versions.defer("content"))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(
        request=PublishSerializer,
        responses={
            200: PublishedSerializer,
            201: PublishedSerializer,
            409: OpenApiResponse(ErrorSerializer, "The Design tab has unpublished changes that this would discard."),
        },
    )
    def post(self, request: Request, slug: str) -> Response:
        """Publishes a protocol as the next version (201), unless it is the current one (200). It needs the editor role.

        Once the study has been opened, a protocol in which the pre-launch check finds errors is refused.
        """
        self.require(Membership.Role.EDITOR)
        refuse_parameters(request)
        sent = checked(PublishSerializer(data=request.data))
        protocol = take_protocol(sent)
        try:
            version = revisions.publish_from_outside(self.study, protocol, by=request.user, **sent)
        except revisions.DraftInTheWay as error:
            raise DraftConflict(f"{error} Publish or download them first, or send discard_draft=true.") from None
        reply = {**VersionSerializer(version).data, "check": findings(version.protocol, self.study)}
        return Response(reply, 200 if version.pk == self.study.version_id else 201)


class VersionDetail(StudyView):
    serializer_class = VersionWithProtocolSerializer

    def get(self, request: Request, slug: str, number: int) -> Response:
        """One version, with its protocol."""
        if version := self.study.versions.filter(number=number).first():
            return Response(VersionWithProtocolSerializer(version).data)
        raise NotFound(f"The study has no such version. Its latest is {self.study.versions.count()}.")

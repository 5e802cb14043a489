"""What couldn't be carried over from a Qualtrics survey."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.authoring import surveys
from experiments.models import ChecklistItem, Membership, Study
from experiments.studies import checklists

from .base import StudyView, checked, refuse_parameters


class ChecklistItemSerializer(serializers.ModelSerializer[ChecklistItem]):
    class Meta:
        model = ChecklistItem
        fields = ["number", "qid", "place", "question", "happened", "remedy", "state", "marked_at"]


class CandidateSerializer(serializers.Serializer[Any]):
    qid = serializers.CharField()
    text = serializers.CharField()
    agree = serializers.CharField()
    decline = serializers.CharField()


class ConsentSerializer(serializers.Serializer[Any]):
    qid = serializers.CharField(source="consent", help_text="The question that is the consent page, or `none`.")
    confirmed = serializers.BooleanField(source="is_confirmed")
    candidates = CandidateSerializer(many=True)


class ChecklistSerializer(serializers.Serializer[Any]):
    open = serializers.IntegerField(help_text="The study can't be opened until this is 0.")
    consent = ConsentSerializer(allow_null=True, help_text="Null for a study that has no survey file.")
    items = ChecklistItemSerializer(many=True)


class MarkSerializer(serializers.Serializer[Any]):
    numbers = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=10**6), max_length=50_000)
    state = serializers.ChoiceField(checklists.State.values)


class ConfirmSerializer(serializers.Serializer[Any]):
    qid = serializers.CharField(max_length=200, help_text="One of the candidates, or `none`.")


def described(study: Study) -> dict[str, Any]:
    items = list(study.checklist.all())
    left = sum(item.state == checklists.State.OPEN for item in items)
    return ChecklistSerializer({"open": left, "consent": checklists.survey_file_of(study), "items": items}).data


class Checklist(StudyView):
    @extend_schema("checklist_retrieve", responses=ChecklistSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """What couldn't be carried over from the Qualtrics survey that the study was made from, and what to do."""
        return Response(described(self.study))

    @extend_schema("checklist_mark", request=MarkSerializer, responses={200: ChecklistSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Resolves or dismisses open items, or reopens marked ones. It needs the editor role, and is audited."""
        self.require(Membership.Role.EDITOR)
        refuse_parameters(request)
        checklists.mark(self.study, **checked(MarkSerializer(data=request.data)), by=request.user)
        return Response(described(self.study))


class Consent(StudyView):
    role = Membership.Role.EDITOR

    @extend_schema("checklist_consent", request=ConfirmSerializer, responses={200: ChecklistSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Confirms the consent question. Choosing another one publishes a new version. It needs the editor role."""
        refuse_parameters(request)
        surveys.confirm_consent(self.study, **checked(ConfirmSerializer(data=request.data)), by=request.user)
        return Response(described(self.study))

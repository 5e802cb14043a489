from functools import partial
from typing import Any

from django.db.models import Count, Prefetch, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.models import Membership, Participant, Study, Version
from experiments.recruiting import RECRUITERS
from experiments.recruiting.listings import codes_of
from experiments.studies.lifecycle import MOVES, create_study, move

from .base import ApiView, StudyView, checked, refuse_parameters
from .checklists import ChecklistSerializer, described
from .pagination import Paging
from .protocols import CheckSerializer, ProtocolSerializer, findings, take_protocol, take_survey
from .versions import VersionSerializer


class CountsSerializer(serializers.Serializer[Any]):
    participants = serializers.IntegerField(help_text="Live and imported people who consented.")
    included = serializers.IntegerField(help_text="Those of them whom analyses use.")
    simulated = serializers.IntegerField()


class StudySerializer(serializers.ModelSerializer[Study]):
    version = serializers.IntegerField(source="version.number", help_text="The version that newcomers get.")
    versions = VersionSerializer(many=True)
    counts = serializers.SerializerMethodField()

    class Meta:
        model = Study
        fields = ["slug", "name", "state", "recruiter", "places", "created_at", "version", "versions", "counts"]

    @extend_schema_field(CountsSerializer)
    def get_counts(self, study: Study) -> dict[str, int]:
        return self.context["counts"][study.pk]


def _with_versions(studies: QuerySet[Study]) -> QuerySet[Study]:
    versions = Prefetch("versions", Version.objects.defer("content").order_by("number"))
    return studies.select_related("version").defer("version__content").prefetch_related(versions)


def _described(studies: list[Study]) -> Any:
    people = Participant.objects.filter(study__in=studies)
    groups = {
        "participants": people.real(),
        "included": people.included(),
        "simulated": people.filter(kind=Participant.Kind.SIMULATED),
    }
    totals = {name: dict(group.values_list("study").annotate(Count("pk"))) for name, group in groups.items()}
    counts = {study.pk: {name: total.get(study.pk, 0) for name, total in totals.items()} for study in studies}
    return StudySerializer(studies, many=True, context={"counts": counts}).data


def _describe(study: Study) -> dict[str, Any]:
    return _described(list(_with_versions(Study.objects.filter(pk=study.pk))))[0]


class NewStudySerializer(ProtocolSerializer):
    slug = serializers.SlugField(max_length=50, help_text="Part of the link that participants see.")
    name = serializers.CharField(max_length=200, required=False, help_text="By default, the protocol's title.")
    places = serializers.IntegerField(
        min_value=1, max_value=1_000_000, required=False, allow_null=True, help_text="By default there is no limit."
    )
    recruiter = serializers.ChoiceField(list(RECRUITERS), default="prolific")
    consent = serializers.CharField(
        max_length=200, required=False, help_text="For a Qualtrics survey: the QID of its consent question, or `none`."
    )


class LaunchSerializer(StudySerializer):
    link = serializers.CharField(help_text="The entry link to give the recruiter.")
    completion_codes = serializers.DictField(child=serializers.CharField(), help_text="The code of each ending.")
    check = CheckSerializer(help_text="What the pre-launch check finds in the version that newcomers get.")
    checklist = ChecklistSerializer(help_text="What couldn't be carried over, if the study came from Qualtrics.")

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "link", "completion_codes", "check", "checklist"]


def _for_launch(request: Request, study: Study) -> dict[str, Any]:
    link = RECRUITERS[study.recruiter].entry_link(study, request.build_absolute_uri("/"))
    return _describe(study) | {
        "link": link,
        "completion_codes": codes_of(study),
        "check": findings(study.protocol, study),
        "checklist": described(study),
    }


class StudyQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Study.State.values, required=False, help_text="Only studies in this state.")


class StudyList(ApiView):
    serializer_class = StudySerializer
    query_class = StudyQuery
    pagination_class = Paging

    def get(self, request: Request) -> Response:
        """The studies that are shared with you, oldest first."""
        page = self.paginate_queryset(_with_versions(Study.objects.visible_to(request.user).filter(**self.query)))
        return self.get_paginated_response(_described(list(page or ())))

    @extend_schema(request=NewStudySerializer, responses={201: LaunchSerializer})
    def post(self, request: Request) -> Response:
        """Creates a study that you own, with the protocol as its first version. It admits nobody until it is opened.

        In place of a protocol you can send a Qualtrics survey file (.qsf).
        """
        refuse_parameters(request)
        sent = checked(NewStudySerializer(data=request.data))
        survey = take_survey(sent)
        create = survey.create_study if survey else partial(create_study, take_protocol(sent))
        return Response(_for_launch(request, create(by=request.user, **sent)), 201)


class StudyDetail(StudyView):
    serializer_class = StudySerializer

    def get(self, request: Request, slug: str) -> Response:
        """One study, with its versions and how many people took part."""
        return Response(_describe(self.study))


ON_PROLIFIC = "If the study is connected to Prolific, this pauses it there too, and only an owner can resume it there."
MEANINGS = {
    "open": "Lets participants in, on the published version. It is refused if the pre-launch check finds errors, "
    "or while a Qualtrics checklist has open items.",
    "pause": f"Turns newcomers away for now. People who have begun can finish. {ON_PROLIFIC}",
    "close": f"Turns newcomers away. People who have begun can finish. {ON_PROLIFIC}",
}


def move_view(action: str) -> Any:
    class Move(StudyView):
        role = Membership.Role.EDITOR

        @extend_schema(
            f"studies_{action}",
            description=f"{MEANINGS[action]} It needs the editor role. Sending it again changes nothing.",
            request=None,
            responses={200: LaunchSerializer},
        )
        def post(self, request: Request, slug: str) -> Response:
            refuse_parameters(request)
            checked(serializers.Serializer(data=request.data))
            if (self.study.state, action) not in {(state, each) for (_, each), state in MOVES.items()}:
                move(self.study, action, by=request.user)
            return Response(_for_launch(request, self.study))

    return Move.as_view()

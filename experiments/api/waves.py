from datetime import timedelta
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.exports.earlier_waves import attrition
from experiments.models import Membership, Study
from experiments.recruiting import allowlists
from experiments.studies import waves
from experiments.whose_data import REAL

from .base import StudyView, checked, refuse_parameters


class FollowSerializer(serializers.Serializer[Any]):
    follows = serializers.SlugField(allow_null=True, help_text="The slug of the earlier wave, or null for none.")
    delay = serializers.CharField(
        max_length=40,
        required=False,
        help_text="The least time between the two, such as `7 days`. By default, as it is.",
    )


class AttritionSerializer(serializers.Serializer[Any]):
    wave = serializers.IntegerField()
    cell = serializers.CharField(help_text="In the wave before.")
    earlier = serializers.IntegerField(help_text="People who are included in the wave before.")
    not_due = serializers.IntegerField(help_text="Those of them whose delay hasn't passed.")
    began = serializers.IntegerField(help_text="Those who came back.")
    included = serializers.IntegerField(help_text="Those who are included in this wave too.")


class WaveSerializer(serializers.Serializer[Any]):
    wave = serializers.IntegerField(help_text="1 for a study that follows none.")
    follows = serializers.SlugField(allow_null=True, help_text="Null also if you aren't on the earlier wave's team.")
    delay = serializers.CharField()
    attrition = AttritionSerializer(many=True)


class AllowlistSerializer(serializers.Serializer[Any]):
    due = serializers.ListField(child=serializers.CharField(), help_text="Recruiter IDs or, for an open link, links.")
    not_due = serializers.IntegerField(help_text="How many more can start once their delay has passed.")
    unlisted = serializers.IntegerField(help_text="How many have no stored ID.")


class Wave(StudyView):
    @extend_schema("waves_retrieve", responses=WaveSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Which study this one follows, and how many real people came back in each cell."""
        return self._described()

    @extend_schema("waves_follow", request=FollowSerializer, responses={200: WaveSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Makes this study the next wave of another. It needs the owner role in every wave."""
        self.require(Membership.Role.OWNER)
        refuse_parameters(request)
        sent = checked(FollowSerializer(data=request.data))
        earlier = Study.objects.visible_to(request.user).filter(slug=sent["follows"] or "").first()
        if sent["follows"] and not earlier:
            raise ValidationError({"follows": "There is no such study, or it isn't shared with you."})
        delay: timedelta = waves.read_delay(sent["delay"]) if "delay" in sent else self.study.delay
        waves.follow(self.study, earlier, delay, by=request.user)
        return self._described()

    def _described(self) -> Response:
        study = self.study
        earlier = Study.objects.visible_to(self.request.user).filter(followers=study).first()
        facts = {"wave": len(study.earlier_waves()) + 1, "follows": earlier and earlier.slug}
        return Response(facts | {"delay": study.delay_in_words, "attrition": attrition(study, REAL)})


class Allowlist(StudyView):
    role = Membership.Role.OWNER

    @extend_schema("waves_allowlist", responses=AllowlistSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Those who can start this later wave now. It needs the owner role, and is audited."""
        due = allowlists.to_paste(self.study, request.build_absolute_uri("/"), by=request.user)
        invited = allowlists.allowlist(self.study)
        return Response({"due": due, "not_due": len(invited.waiting), "unlisted": invited.unlisted})

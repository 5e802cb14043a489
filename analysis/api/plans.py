"""Sample sizes by formula, and the two planning jobs."""

from collections.abc import Iterable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.power import settings
from analysis.results import power_jobs
from experiments.api.base import StudyView, checked

from .analyses import AnalysisSerializer
from .jobs import JobList

EFFECTS_HELP = (
    "What to assume about the simulated people, by name. A finished job's `result.settings` lists those that apply."
)


def _field(setting: settings.Setting) -> serializers.Field[Any, Any, Any, Any]:
    common: dict[str, Any] = {"help_text": f"{setting.label}. {setting.help}"}
    common |= {"required": False} if setting.default is None else {"default": setting.default}
    if setting.choices:
        return serializers.ChoiceField(setting.choices, **common)
    kind: Any = serializers.IntegerField if setting.whole else serializers.FloatField
    return kind(min_value=setting.low, max_value=setting.high, **common)


def _serializer(name: str, declared: Iterable[settings.Setting], **more: Any) -> type[serializers.Serializer[Any]]:
    return type(name, (serializers.Serializer,), {each.name: _field(each) for each in declared} | more)


PowerQuery = _serializer("PowerQuery", settings.ANALYTIC)
SimulationRequest = _serializer(
    "SimulationRequest",
    settings.SIMULATION,
    sizes=serializers.ListField(
        child=serializers.IntegerField(min_value=settings.FEWEST_PEOPLE, max_value=settings.MOST_PEOPLE),
        max_length=settings.MOST_SIZES,
        required=False,
        help_text=settings.SIZES_HELP,
    ),
    items=serializers.ListField(
        child=serializers.IntegerField(min_value=2, max_value=int(settings.ITEM_COUNT.high)),
        max_length=settings.MOST_ITEM_COUNTS,
        required=False,
        help_text=settings.ITEMS_HELP,
    ),
    effects=serializers.DictField(required=False, help_text=EFFECTS_HELP),
)
ArtefactCheckRequest = _serializer(
    "ArtefactCheckRequest",
    (settings.PRIORS, *settings.ARTEFACT),
    effects=serializers.DictField(required=False, help_text=EFFECTS_HELP),
)


class PowerSerializer(serializers.Serializer[Any]):
    advice = serializers.CharField()
    n_required = serializers.IntegerField(help_text="Included people, in whole and equal groups.")
    n_as_in_paper = serializers.IntegerField(help_text="As Melnikoff and Strohminger count it.")
    test = serializers.CharField()
    description = serializers.CharField()
    effect_measure = serializers.CharField()
    effect_size = serializers.FloatField()
    groups = serializers.IntegerField()
    n_per_group = serializers.IntegerField()
    power_achieved = serializers.FloatField()
    across_cells = serializers.ListField(child=serializers.DictField(), help_text="After Holm, and all cells at once.")
    by_items = serializers.ListField(child=serializers.DictField(), help_text="For other numbers of items.")
    cost = serializers.DictField(help_text="Places to buy, and exact amounts as text.")
    settings = serializers.DictField()
    provenance = serializers.DictField()


class Power(StudyView):
    serializer_class = PowerSerializer
    query_class = PowerQuery

    def get(self, request: Request, slug: str) -> Response:
        """The sample size that the study's design needs, by formula, and its cost."""
        from analysis.power.sizes import analytic_power  # It loads pandas.

        return Response(analytic_power(self.study.protocol, **self.query))


class PlanJobSerializer(AnalysisSerializer):
    result = serializers.JSONField(allow_null=True, help_text="Once done, what the command prints with `--json`.")  # type: ignore[assignment]


class Plans(JobList):
    serializer_class = PlanJobSerializer

    def start(self, start: Any, fields: type[serializers.Serializer[Any]]) -> Response:
        if self.request.query_params or not isinstance(self.request.data, dict):
            raise serializers.ValidationError("Send the settings as a JSON object, or send nothing.")
        return self.started(start(self.study, checked(fields(data=self.request.data)), by=self.request.user))


class Simulations(Plans):
    kind, route = power_jobs.SIMULATION, "api-power-simulation"

    @extend_schema(request=SimulationRequest, responses={202: PlanJobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Starts simulating the study at several sizes, for a power curve and the cost."""
        return self.start(power_jobs.start_simulation, SimulationRequest)


class ArtefactChecks(Plans):
    kind, route = power_jobs.ARTEFACT_CHECK, "api-artefact-check"

    @extend_schema(request=ArtefactCheckRequest, responses={202: PlanJobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Starts simulating people who lack the study's effect, to count how often it is reported anyway."""
        return self.start(power_jobs.start_check, ArtefactCheckRequest)

"""What every view of one study's data builds on, here and in the analysis app."""

from functools import cached_property
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.exports.selection import Selection
from experiments.models import Membership, Study
from experiments.models.participants import STATUSES
from experiments.whose_data import DATA

from . import limits

ERRORS = {
    400: "Something in the request needs putting right.",
    401: "The token is missing or unknown.",
    403: "Your role in the study doesn't allow this, or the study is blind.",
    404: "It doesn't exist, or isn't shared with you.",
    429: "Ask again after `Retry-After` seconds.",
    500: "A fault of ours, which is in the server's log.",
    503: "The database is not answering.",
}


def checked(sent: serializers.Serializer[Any]) -> dict[str, Any]:
    """The fields of a body. A misspelt one is refused: ignoring `dryrun`, say, would store everything."""
    sent.is_valid(raise_exception=True)
    if unknown := [name for name in sent.initial_data if name not in sent.fields]:
        raise ValidationError({unknown[0]: f"No such field. They are: {', '.join(sent.fields) or 'none'}."})
    return sent.validated_data


def refuse_parameters(request: Request) -> None:
    """For a POST, where ignoring `?dry_run=true`, say, would do the real thing."""
    if request.query_params:
        raise ValidationError("This call takes no parameters in its address. Send any fields in the body.")


class DataQuery(serializers.Serializer[Any]):
    """Query parameters. Each is the field of `Selection` with the same name, unless a view takes it for itself."""

    data = serializers.ChoiceField(  # type: ignore[assignment]
        list(DATA),
        default="real",
        help_text="`real` is live and imported people. Tests are given only when asked for by name.",
        error_messages={"invalid_choice": f"Choose from: {', '.join(DATA)}."},
    )


class IdsQuery(DataQuery):
    with_ids = serializers.BooleanField(
        default=False, help_text="Adds the recruiter's IDs. It needs the owner role, and is audited."
    )
    early_look = serializers.BooleanField(
        default=False, help_text="Gives a blind study's answers. It needs the editor role, and is a deviation."
    )


class TableQuery(IdsQuery):
    version = serializers.IntegerField(
        required=False, min_value=1, max_value=1_000_000, help_text="Only people who took this version."
    )
    status = serializers.ChoiceField(
        STATUSES,
        required=False,
        help_text="Only people with this status.",
        error_messages={"invalid_choice": f"Choose from: {', '.join(STATUSES)}."},
    )
    included = serializers.BooleanField(required=False, help_text="Only people whom analyses use, or only the rest.")
    excluded = serializers.BooleanField(required=False, help_text="Only people whom a rule excludes, or only the rest.")
    cell = serializers.CharField(required=False, help_text="Only people with these levels: `role=defense,order=1`.")
    participant = serializers.CharField(required=False, help_text="Only the person with this pseudonym.")


class ApiView(GenericAPIView[Any]):
    """Gives `query`, checked against `query_class`. With a `pagination_class`, page with `paginate_queryset`."""

    query_class: type[serializers.Serializer[Any]] = serializers.Serializer
    pagination_class: Any = None
    failures = ERRORS

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        limits.check(request.user)
        self.admit(**kwargs)
        if request.method == "GET":
            _ = self.query

    def admit(self, **kwargs: Any) -> None:
        """Refuses a caller who may not be here, before anything is said about their parameters."""

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        if response.status_code not in limits.FREE:
            limits.count(request.user)
        response["Cache-Control"] = "no-store"
        return super().finalize_response(request, response, *args, **kwargs)

    @cached_property
    def query(self) -> dict[str, Any]:
        """The query parameters, checked. A misspelt or repeated one is refused, or the reply would be other data."""
        given = self.request.query_params
        query = self.query_class(data=given.dict())
        known = [*query.fields, *(("cursor", "page_size") if self.pagination_class else ())]
        for name in given:
            if name not in known:
                raise ValidationError(f"There is no parameter {name}. They are: {', '.join(known) or 'none'}.")
            if len(given.getlist(name)) > 1:
                raise ValidationError(f"Give {name} only once.")
        query.is_valid(raise_exception=True)
        return query.validated_data


class StudyView(ApiView):
    """For URLs with a `slug`. Gives `study` and `selection`."""

    role: str = Membership.Role.VIEWER
    study: Study

    def admit(self, **kwargs: Any) -> None:
        # An outsider gets the same reply whether or not the study exists.
        study = Study.objects.visible_to(self.request.user).filter(slug=kwargs["slug"]).first()
        if study is None:
            raise NotFound("There is no such study, or it isn't shared with you.")
        self.study = study
        if self.role != Membership.Role.VIEWER:
            self.require(self.role)

    def require(self, role: str) -> None:
        if not Study.objects.visible_to(self.request.user, role).filter(pk=self.study.pk).exists():
            raise PermissionDenied(f"This needs the {role} role in the study.")

    @cached_property
    def selection(self) -> Selection:
        chosen = {name: value for name, value in self.query.items() if name in Selection.__dataclass_fields__}
        return Selection(self.study, **chosen)

"""Every failure has one shape: {"error": {"code": …, "message": …}}."""

import logging
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response

from experiments.errors import Blinded, CredenceError
from experiments.exports.downloads import Busy

logger = logging.getLogger(__name__)

NO_ADDRESS = "The API has no such address. All but those of files end in a slash, and /api/v1/schema/ lists them."
NO_TOKEN = "Send the header `Authorization: Token KEY`. The command `credence create_token USERNAME` makes a key."


class ErrorDetailSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(help_text="For programs, such as `not_found`.")
    message = serializers.CharField(help_text="For people: the cause, and the remedy if there is one.")


class ErrorSerializer(serializers.Serializer[Any]):
    error = ErrorDetailSerializer()


class Hidden(exceptions.PermissionDenied):
    default_code = "blinded"


class DraftConflict(exceptions.APIException):
    status_code = 409
    default_code = "unpublished_changes"


class Unavailable(exceptions.APIException):
    status_code = 503
    default_code = "unavailable"
    default_detail = "The database is not answering. Try again shortly."
    wait = 5


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    # Importing DRF's views reads the settings that name this module.
    from rest_framework.views import exception_handler

    error = _as_api_error(error)
    response = exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.APIException):
        message = _sentences(error.detail).encode(errors="replace").decode()  # It may quote half a character.
        response.data = {"error": {"code": error.default_code, "message": message}}
    return response


def _as_api_error(error: Exception) -> Exception:
    match error:
        case Busy():
            throttled = exceptions.Throttled(detail=str(error))
            throttled.wait = 5  # type: ignore[attr-defined]
            return throttled
        case Blinded():
            return Hidden(str(error))
        case CredenceError():
            return exceptions.ValidationError(str(error))
        case OperationalError() | InterfaceError():
            logger.error("The database is unavailable: %s", type(error).__name__)
            return Unavailable()
        case RecursionError():
            return exceptions.ParseError("The JSON is nested too deeply.")
        case Http404():
            return exceptions.NotFound(str(error) or None)
        case PermissionDenied():
            return exceptions.PermissionDenied(str(error) or None)
        case exceptions.NotAuthenticated():
            error.detail = exceptions.ErrorDetail(NO_TOKEN)
    return error


def _sentences(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: " * (name != "non_field_errors") + _sentences(each) for name, each in detail.items())
    return " ".join(map(_sentences, detail)) if isinstance(detail, list) else str(detail)

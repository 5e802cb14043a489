"""Serves participants before sessions, CSRF and login come into play: they have no cookies, and need none."""

import logging
import math
from collections.abc import Callable

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.http.multipartparser import MultiPartParserError

from .languages import guessed
from .rate_limit import TooManyStarts
from .request_bodies import fault_in_body
from .urls import urlpatterns
from .views import notice

logger = logging.getLogger(__name__)

PREFIXES = ("/p/", "/s/")
MAX_BODY_BYTES = 1_000_000
FAILURES = {400: "unreadable", 404: "not_found", 408: "stalled", 411: "unreadable", 413: "too_large"}
HEADERS = {
    "Cache-Control": "no-store",
    # The address holds the token, which must not follow a link to another site.
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    "media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
}

View = Callable[[HttpRequest], HttpResponseBase]


def participant_pages(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(PREFIXES):
            return get_response(request)
        return _guard(_serve(request))

    return middleware


def failure(request: HttpRequest, status: int) -> HttpResponse:
    """When the fault is ours, the page keeps the answer that was sent."""
    if status in FAILURES:
        return _guard(notice(FAILURES[status], status=status, language=guessed(request)))
    return _guard(notice("unavailable", status=status, language=guessed(request), fields=_sent(request)))


def _guard(response: HttpResponse) -> HttpResponse:
    for name, value in HEADERS.items():
        response[name] = value
    return response


def _sent(request: HttpRequest) -> list[tuple[str, str]]:
    try:
        return [(name, value) for name, values in request.POST.lists() for value in values]
    except (SuspiciousOperation, BadRequest, MultiPartParserError):  # No page of ours sends such a form.
        return []


def _serve(request: HttpRequest) -> HttpResponse:
    match = next(filter(None, (pattern.resolve(request.path_info[1:]) for pattern in urlpatterns)), None)
    if match is None:
        return failure(request, 404)
    if status := fault_in_body(request, MAX_BODY_BYTES):
        return failure(request, status)
    # A kept connection fails once after the database restarts. Trying again is safe: a repeat stores nothing.
    # That also spares every page the extra query with which Django would test the connection first.
    connection.health_check_done = True
    for _ in range(2):
        try:
            return match.func(request, **match.kwargs)
        except TooManyStarts as limit:
            minutes = math.ceil(limit.seconds_left / 60)
            response = notice("busy", status=429, language=guessed(request), fields=_sent(request), minutes=minutes)
            response["Retry-After"] = limit.seconds_left
            return response
        except (OperationalError, InterfaceError) as error:
            logger.warning("The database is unavailable: %s", str(error).partition("\n")[0])
            connection.close()
    return failure(request, 503)

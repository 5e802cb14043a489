import logging
from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse

from credence import errors
from experiments.participation.request_bodies import fault_in_body

Handler = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger(__name__)

FORMS = ("application/x-www-form-urlencoded", "application/json")
UNKNOWN_HOST = (
    "This server is not set up for the address that you used.\n"
    "If you run it, set CREDENCE_PUBLIC_URL to that address, such as https://studies.example.org, and restart it."
)


def known_host(get_response: Handler) -> Handler:
    """Refuses an unknown Host with the remedy, where Django would send a bare 400."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            logger.warning("Refused a request for a host other than that of CREDENCE_PUBLIC_URL.")
            return errors.plain(UNKNOWN_HOST, 400)
        return get_response(request)

    return middleware


def body_limits(get_response: Handler) -> Handler:
    """For researchers' doors. Participants' pages have a lower limit of their own."""

    def middleware(request: HttpRequest) -> HttpResponse:
        status = fault_in_body(request, errors.MAX_FORM_BYTES)
        if status == 413 and _may_be_a_file(request):
            status = fault_in_body(request, errors.MAX_FILE_BYTES + errors.MAX_FORM_BYTES, read=False)
        return errors.answer(request, status) if status else get_response(request)

    return middleware


def _may_be_a_file(request: HttpRequest) -> bool:
    """The API reads no body before it has checked the token."""
    if request.content_type in FORMS:
        return False
    return request.path_info.startswith("/api/") or request.user.is_authenticated

"""Checks a request's body before anything acts on it."""

from http import HTTPStatus

from django.http import HttpRequest, UnreadablePostError


def fault_in_body(request: HttpRequest, limit: int, *, read: bool = True) -> HTTPStatus | None:
    """Reading finds a body that was cut short, in which Django would take `risk=4` for all of `risk=45`."""
    if "HTTP_TRANSFER_ENCODING" in request.META:
        # Django takes a chunked body for an empty one, and granian doesn't say when one is cut short.
        return HTTPStatus.LENGTH_REQUIRED
    stated = str(request.META.get("CONTENT_LENGTH") or 0)
    if not (stated.isascii() and stated.isdigit() and len(stated) < 20):
        return HTTPStatus.BAD_REQUEST
    if (length := int(stated)) > limit:
        return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    try:
        return HTTPStatus.BAD_REQUEST if read and length and len(request.body) < length else None
    except UnreadablePostError:
        return HTTPStatus.BAD_REQUEST

"""What no view answered for, in the form that suits each door: a participant's page, a researcher's, or JSON."""

import sys

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from experiments.participation.middleware import failure
from experiments.spreadsheets import MAX_BYTES as MAX_FILE_BYTES

MAX_FORM_BYTES = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
HEALTH_PATHS = ("/healthz", "/healthz/")
UNHEALTHY = "The database is not answering, or cannot store anything. The server's log says which."

# The API's code, the page's title, and the message of both.
ERRORS = {
    400: (
        "invalid",
        "Nothing was saved",
        "What was sent arrived incomplete, or has more fields or text than a form may. Go back and send it again.",
    ),
    401: ("not_authenticated", "Nothing was saved", "Send the file with a valid `Authorization: Token KEY` header."),
    404: ("not_found", "Page not found", "There is no page at this address. The link may be incomplete or old."),
    408: (
        "timed_out",
        "Nothing was saved",
        "What you sent stopped arriving part of the way through. Check your connection, then send it again.",
    ),
    411: ("length_required", "Nothing was saved", "Send the body with a Content-Length header, not in chunks."),
    413: (
        "too_large",
        "Too large to send",
        f"Nothing was saved. A form or JSON may have {MAX_FORM_BYTES // 10**6} MB. A file may have "
        f"{MAX_FILE_BYTES // 10**6} MB, if you are signed in.",
    ),
    500: (
        "server_error",
        "Something went wrong",
        "The fault is the server's, and its log has the details. Try again, and tell whoever runs it if this lasts.",
    ),
    503: (
        "unavailable",
        "The database is not answering",
        "Wait a few seconds and try again. If this lasts, tell whoever runs the server.",
    ),
    504: (
        "no_reply",
        "The server did not finish",
        "It is very busy, or was restarted. If you were saving something, check whether it was saved before you try "
        "again.",
    ),
}


def answer(request: HttpRequest, status: int) -> HttpResponse:
    code, title, message = ERRORS[status]
    if request.path_info in HEALTH_PATHS:
        return plain(UNHEALTHY, status)
    if request.path_info.startswith("/api/"):
        headers = {"WWW-Authenticate": "Token"} if status == 401 else {}
        return JsonResponse({"error": {"code": code, "message": message}}, status=status, headers=headers)
    if request.path_info.startswith("/admin/"):
        # Without the request, whose user and messages would need the database.
        return HttpResponse(render_to_string("error.html", {"title": title, "message": message}), status=status)
    return failure(request, status)


def plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", "text/plain; charset=utf-8", status, headers={"Cache-Control": "no-store"})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 404)


def server_error(request: HttpRequest) -> HttpResponse:
    return answer(request, 503 if isinstance(sys.exception(), OperationalError | InterfaceError) else 500)

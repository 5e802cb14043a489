"""Who may send a file. It is settled before the file is read, or any visitor could fill the temporary folder."""

from importlib import import_module

from django.conf import settings
from django.contrib.auth import get_user
from django.core.handlers.wsgi import WSGIRequest
from django.db import InterfaceError, OperationalError, close_old_connections
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from credence.middleware import FORMS
from experiments.api.authentication import DigestTokenAuthentication

from .requests import Environ


def refusal(environ: Environ) -> int | None:
    """The status to refuse it with, if any. Django checks the sender again, with everything else."""
    request = WSGIRequest(dict(environ))
    if request.content_type in FORMS:
        return 413
    close_old_connections()
    try:
        if request.path_info.startswith("/api/"):
            return None if DigestTokenAuthentication().authenticate(Request(request)) else 401
        store = import_module(settings.SESSION_ENGINE).SessionStore
        request.session = store(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
        return None if get_user(request).is_authenticated else 413
    except AuthenticationFailed:
        return 401
    except (OperationalError, InterfaceError):
        return 503

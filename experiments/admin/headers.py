"""One Content-Security-Policy for everything that researchers are sent. Participant pages have their own."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

# Figures are data: images, in which no script runs. Downloads are attachments, which a policy doesn't follow.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "media-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'"
)

View = Callable[[HttpRequest], HttpResponseBase]


def content_security_policy(get_response: View) -> View:
    """A view that our own pages put in a frame says so with Django's `xframe_options_sameorigin`."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        ancestors = "'self'" if response.get("X-Frame-Options") == "SAMEORIGIN" else "'none'"
        response.setdefault("Content-Security-Policy", f"{POLICY}; frame-ancestors {ancestors}")
        return response

    return middleware

"""A page that shows a new secret can't redirect, so reloading it sends its form again."""

import hashlib

from django.http import HttpRequest

KEY, REMEMBERED = "forms_sent", 20


def is_reload(request: HttpRequest) -> bool:
    """Whether this session sent this very form before. Django masks the CSRF token anew on each page that it draws."""
    if "csrfmiddlewaretoken" not in request.POST:
        return False
    digest, sent = hashlib.sha256(request.POST.urlencode().encode()).hexdigest(), request.session.get(KEY, [])
    if digest in sent:
        return True
    request.session[KEY] = [*sent, digest][-REMEMBERED:]
    return False

from functools import cache
from typing import Any

from django.conf import settings
from django.templatetags.static import static
from jinja2 import Environment

from experiments.languages import phrases


def environment(**options: Any) -> Environment:
    """The environment of the participant pages' templates."""
    jinja = Environment(**options)
    jinja.globals["static"] = static if settings.DEBUG else cache(static)
    jinja.globals.update(_=phrases.html, ngettext=phrases.plural_html)
    return jinja

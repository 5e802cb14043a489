from collections.abc import MutableMapping
from functools import cache
from typing import Any

from django.conf import settings
from django.templatetags.static import static
from jinja2 import Environment
from markupsafe import Markup

from experiments.languages import current, phrases
from experiments.protocol.expressions import as_shown


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Every page copies them, and Jinja's own ChainMap is slow to copy."""
        return {**self.globals, **(d or {})}


def environment(**options: Any) -> Environment:
    """The environment of the participant pages' templates."""
    jinja = _Environment(**options)
    jinja.globals["static"] = static if settings.DEBUG else cache(static)
    jinja.globals.update(_=phrases.html, ngettext=phrases.plural_html, spoken=current)
    jinja.filters.update(translated=lambda text: current().text(text), number=as_shown, isolated=_isolated)
    return jinja


def _isolated(text: str) -> str:
    """Keeps the order of an address or a telephone number inside a sentence that runs from right to left."""
    return Markup("<bdi>{}</bdi>").format(text) if current().direction == "rtl" else text

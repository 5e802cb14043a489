from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from experiments.protocol.reference import schema_text


@require_safe
def protocol_schema(request: HttpRequest) -> HttpResponse:
    """Public, so that a text editor can fetch it."""
    return HttpResponse(schema_text(), "application/schema+json", headers={"Access-Control-Allow-Origin": "*"})

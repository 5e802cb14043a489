import mimetypes

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from analysis.preregistration.report_section import current_file
from experiments.exports.tables import TABLES

from .lookup import Found


def download(found: Found, name: str) -> HttpResponse:
    """The file's name says whose results it holds and if they are stale. None is named as a Data tab's table is."""
    result = found.result
    if not (file := result.files.filter(name=name).first()):
        names = ", ".join(result.files.order_by("pk").values_list("name", flat=True))
        raise Http404(f"There is no such file. They are: {names}.")
    parts = [
        found.census.study.slug,
        "" if result.data == "real" else result.data,
        *(f"v{number}" for number in result.versions),
        "pooled" if result.pool else "",
        "stale" if found.stale else "",
        "results" if name.partition(".")[0] in TABLES else "",
        name,
    ]
    content = current_file(result, name, file.content)
    response = HttpResponse(content, content_type=mimetypes.guess_type(name)[0] or "application/octet-stream")
    response["Content-Disposition"] = content_disposition_header(True, "-".join(filter(None, parts))) or ""
    return response

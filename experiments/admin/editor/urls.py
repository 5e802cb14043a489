from pkgutil import resolve_name
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path

from experiments.admin.frame import register_tab

register_tab("Design", "panel:design", 21, guide="design")


def _page(route: str, view: str, name: str, **fixed: str) -> URLPattern:
    """Views are imported on first use, because they bring the schema, which most commands never need."""

    def page(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return resolve_name(f"{__package__}.{view}")(request, **kwargs, **fixed)

    return path(f"design/{route}", page, name=name)


KINDS = ("screen", "group", "loop")

patterns = [
    _page("", "outline:outline", "design"),
    _page("part/<slug:name>/", "forms:section", "design_section"),
    *(_page(f"{kind}/", "forms:node", f"design_new_{kind}", kind=kind) for kind in KINDS),
    *(_page(f"{kind}/<slug:name>/", "forms:node", f"design_{kind}", kind=kind) for kind in KINDS),
    _page("materials/", "uploads:table", "design_new_materials"),
    _page("materials/<slug:name>/", "uploads:table", "design_materials"),
    _page("materials/<slug:name>/<int:number>/", "forms:row", "design_row"),
    _page("lot-r/", "uploads:optimism_scale", "design_lot_r"),
    _page("file/", "uploads:file", "design_file"),
    _page("publish/", "versions:publish", "design_publish"),
    _page("revert/", "versions:revert", "design_revert"),
    _page("versions/", "versions:history", "design_history"),
    _page("versions/<int:number>/", "versions:version", "design_version"),
]

"""The draft's pictures, sound and video."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import escape
from django.utils.safestring import mark_safe

from experiments.admin.frame import study_page
from experiments.errors import CredenceError
from experiments.media.files import MAX_PICTURE_BYTES, MAX_RECORDING_BYTES, with_uploads
from experiments.models import Study
from experiments.protocol.media import SUFFIXES, Medium, fault_in_name
from experiments.protocol.media_tags import tag
from experiments.protocol.media_uses import uses

from .desk import Desk


@study_page()
def files(request: HttpRequest, study: Study) -> HttpResponse:
    desk = Desk(request, study)
    hashes = {name: each.sha256 for name, each in desk.protocol.media.items()}
    if request.method == "POST" and (done := _remove(desk, hashes) if "remove" in request.POST else _add(desk, hashes)):
        messages.success(request, done)
        return redirect(desk.url("media"))
    desk.shows(hashes)
    places: dict[str, dict[str, None]] = {}
    for use in (each for each in uses(desk.protocol) if each.name):
        places.setdefault(str(use.name), {})[use.screen or str(use.path[0])] = None
    return desk.render(
        "media",
        title="Pictures, sound and video",
        rows=[_row(name, each, list(places.get(name, ()))) for name, each in desk.protocol.media.items()],
        missing=[name for name in places if name not in hashes and not fault_in_name(name)],
        accept=",".join(SUFFIXES),
        picture_mb=MAX_PICTURE_BYTES // 10**6,
        recording_mb=MAX_RECORDING_BYTES // 10**6,
    )


def _add(desk: Desk, hashes: dict[str, str]) -> str:
    try:
        if not (uploads := desk.request.FILES.getlist("file")):
            raise CredenceError("Choose one or more files.")
        changed = with_uploads(desk.protocol, uploads)
        replaced = [name for name, before in hashes.items() if changed.media[name].sha256 != before]
        _catch_up(desk, hashes, replaced)
        if not desk.save(changed):
            return ""
    except CredenceError as error:
        desk.faults += desk.faults_of(error, {})
        return ""
    return "Saved to the draft." + (f" The new files replace {', '.join(replaced)}." if replaced else "")


def _remove(desk: Desk, hashes: dict[str, str]) -> str:
    name = desk.request.POST["remove"]
    _catch_up(desk, hashes, [name] if name in hashes else [])
    is_done = desk.edit(lambda document: document.get("media", {}).pop(name, None))
    return "Removed from the draft. Published versions keep their files." if is_done else ""


def _catch_up(desk: Desk, hashes: dict[str, str], lost: list[str]) -> None:
    """A colleague's change stands in the way only if it was to a file that is about to go."""
    if all((desk.seen or {}).get(name) == hashes[name] for name in lost):
        desk.catch_up()


def _row(name: str, medium: Medium, places: list[str]) -> dict[str, Any]:
    written = f"<{name}>" if set(name) & set(" ()") else name
    # The page would otherwise fetch every file at once.
    html = (
        tag(medium, escape(name)).replace('preload="auto"', 'preload="none"').replace("<img ", '<img loading="lazy" ')
    )
    return {"name": name, "medium": medium, "html": mark_safe(html), "written": written, "places": places}

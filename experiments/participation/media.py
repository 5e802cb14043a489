"""Sending a picture, sound or video. `serve` does it without Django's view, so that no download holds a thread."""

import re
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from experiments.models import MediaFile
from experiments.protocol.media import ADDRESS

PATH = re.compile(ADDRESS + r"(?P<sha256>[0-9a-f]{64})")
RANGE = re.compile(r"bytes=(?=.*\d)(\d{0,15})-(\d{0,15})", re.ASCII)
HEADERS = {
    # The address names the content. `private` keeps a shared cache from outliving a deleted study.
    "Cache-Control": "private, max-age=31536000, immutable",
    "Accept-Ranges": "bytes",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
}


class Stored(NamedTuple):
    sha256: str
    type: str
    content: bytes


class Download(NamedTuple):
    status: int
    headers: dict[str, str]
    body: memoryview = memoryview(b"")


def fetch(sha256: str) -> Stored | None:
    row = MediaFile.objects.filter(sha256=sha256).values_list("type", "content").first()
    return Stored(sha256, row[0], bytes(row[1])) if row else None


def exists(sha256: str) -> bool:
    return MediaFile.objects.filter(sha256=sha256).exists()


def download(file: Stored | None, asked_range: str, if_none_match: str) -> Download:
    """Several ranges at once, which no player asks for, get the whole file."""
    if file is None:
        return Download(404, {"Cache-Control": "no-store"})
    size, headers = len(file.content), HEADERS | {"Content-Type": file.type, "ETag": f'"{file.sha256}"'}
    if file.sha256 in if_none_match:
        return Download(304, headers)
    status, start, end = 200, 0, size
    if match := RANGE.fullmatch(asked_range):
        first, last = match.groups()
        start, end = (int(first), min(int(last or size) + 1, size)) if first else (max(size - int(last), 0), size)
        if start >= end:
            return Download(416, {"Content-Range": f"bytes */{size}"})
        status, headers["Content-Range"] = 206, f"bytes {start}-{end - 1}/{size}"
    return Download(status, headers | {"Content-Length": str(end - start)}, memoryview(file.content)[start:end])


@require_safe
def medium(request: HttpRequest, sha256: str) -> HttpResponse:
    sent = download(fetch(sha256), request.headers.get("Range", ""), request.headers.get("If-None-Match", ""))
    return HttpResponse(bytes(sent.body), status=sent.status, headers=sent.headers)

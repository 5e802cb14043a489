"""The manual, as a site inside the admin. It is built when first opened, so installing and starting don't wait."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.views.static import serve
from filelock import FileLock

from .frame import staff_page

BUILD_SECONDS = 180


@staff_page
def contents(request: HttpRequest) -> HttpResponseBase:
    return redirect("panel:manual_page", "index.html")


@staff_page
def page(request: HttpRequest, file: str) -> HttpResponseBase:
    if not Path(file).suffix:
        raise Http404("The manual has no such page.")
    return serve(request, file, document_root=str(built_site()))


def built_site() -> Path:
    """The folder is named after the manual's text, so an upgrade or an edit gets a new site."""
    source, home = settings.ASSETS_DIR / "docs", settings.DATA_DIR / "manual"
    site = home / _digest(source)
    if not site.is_dir():
        with FileLock(settings.DATA_DIR / "manual.lock", timeout=BUILD_SECONDS):
            if not site.is_dir():  # Another request may have built it while this one waited.
                shutil.rmtree(home, ignore_errors=True)
                sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--doctree-dir", str(home / "cache")]
                subprocess.run([*sphinx, source, home / "unfinished"], check=True, timeout=BUILD_SECONDS)
                (home / "unfinished").rename(site)
    return site


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]

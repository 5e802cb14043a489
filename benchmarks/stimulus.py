"""How long Chromium shows a picture that is set to 500 ms, and when a slow picture lets a clock start.

The times come from the frames that the browser paints and from its requests, never from the page's own script.
"""

import base64
import io
import os
import shutil
import time
from statistics import median
from typing import Any

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks import harness, load
from benchmarks.harness import report
from experiments.models import Study
from tests.browsing import PHONE
from tests.faults.crowd import Visitor
from tests.media import illustrated, picture, showing
from tests.taking_part import link, open_study

SHOWN_MS, WITHIN_MS, DEADLINE_MS, SLOW_MS, TRIALS = 500, 50, 1000, 1500, 20
READY = showing("Get ready.", "ready")
RED = {"red.png": picture("red", (340, 340))}


class Screen:
    """The time of each frame that is painted, and whether it shows the red picture."""

    def __init__(self, page: Page) -> None:
        self.frames: list[tuple[float, str]] = []
        self.session = page.context.new_cdp_session(page)
        self.session.on("Page.screencastFrame", self._keep)
        self.session.send("Page.startScreencast", {"format": "jpeg", "maxWidth": 45, "maxHeight": 92})

    def _keep(self, frame: dict[str, Any]) -> None:
        self.frames.append((1000 * frame["metadata"]["timestamp"], frame["data"]))
        self.session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    def red_from_and_until(self) -> tuple[float, float]:
        painted = sorted((at, _is_red(data)) for at, data in self.frames)
        first = next(at for at, is_red in painted if is_red)
        return first, next(at for at, is_red in painted if at > first and not is_red)


def _is_red(data: str) -> bool:
    frame = Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")
    red, green, _ = frame.getpixel((frame.width // 2, frame.height // 3))
    return red > 200 and green < 80


def visit(page: Page, server: Any, study: Study, delay_ms: int) -> float:
    """Goes on to the timed screen, and gives the time at which its picture was let through."""
    held: list[Any] = []
    page.route("**/m/*", lambda route: held.append(route))
    page.goto(server.url + Visitor(link(study), [server.port], []).answer().url)
    page.locator("button[type=submit]").dispatch_event("click")
    while not held:
        page.wait_for_timeout(5)
    page.wait_for_timeout(delay_ms)
    released = 1000 * time.time()
    held[0].continue_()
    return released


def measure(scale: float) -> None:
    harness.empty_database()
    flash = showing("Did you see it?", stimulus="![A red square](red.png)", stimulus_seconds=SHOWN_MS / 1000)
    hurry = showing("![A red square](red.png)", deadline_seconds=DEADLINE_MS / 1000)
    flashing, hurrying = (
        open_study(illustrated(READY, each, files=RED), slug) for each, slug in ((flash, "a"), (hurry, "b"))
    )
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in this thread.
    with load.server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        errors, trials = [], max(2, round(TRIALS * min(scale, 1)))
        for name, delay_ms in {"at once": 0, f"after {SLOW_MS} ms": SLOW_MS}.items():
            shown = []
            for _ in range(trials):
                screen = Screen(page := browser.new_page(**PHONE))
                released = visit(page, server, flashing, delay_ms)
                page.wait_for_timeout(SHOWN_MS + 700)
                first, last = screen.red_from_and_until()
                assert first > released
                shown.append(last - first)
                page.close()
            figures = f"median {median(shown):.0f} ms, from {min(shown):.0f} to {max(shown):.0f} in {trials} trials"
            report(f"A picture set to {SHOWN_MS} ms that arrives {name}", figures)
            errors += [abs(each - SHOWN_MS) for each in shown]
        page = browser.new_page(**PHONE)
        with page.expect_request(lambda request: "_timed_out=yes" in (request.post_data or "")):
            released = visit(page, server, hurrying, SLOW_MS)
        left = 1000 * time.time() - released
        report(f"A deadline of {DEADLINE_MS} ms, from when its slow picture arrives", f"{left:.0f} ms")
    assert left >= DEADLINE_MS
    assert max(errors) <= WITHIN_MS, f"The goal is to be within {WITHIN_MS} ms."

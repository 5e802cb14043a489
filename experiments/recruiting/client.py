"""Prolific's REST API. No error repeats the token, or an ID of a person or submission."""

import random
import re
import time
from collections.abc import Iterator
from decimal import Decimal
from itertools import count
from typing import Any, Self

import httpx
from django.conf import settings

from experiments.errors import CredenceError

TIMEOUT_S = 20
MAX_PAUSE_S = 60
PAGE_SIZE = 100
# After any other failure, Prolific may have acted all the same.
REFUSALS = (400, 401, 402, 403, 404, 422)
UNCLEAR = "Prolific gave no clear answer, so it may have happened."


class ProlificError(CredenceError):
    """`is_refusal` when the request is known to have had no effect."""

    def __init__(self, message: str, status: int = 0, is_refusal: bool = False) -> None:
        super().__init__(message)
        self.status, self.is_refusal = status, is_refusal


def minor_units(amount: Decimal) -> int:
    return int(amount * 100)


def major_units(amount: Any) -> Decimal:
    return (Decimal(str(amount)) / 100).quantize(Decimal("0.01"))


def status_name(text: Any) -> str:
    """One name for `TIMED-OUT`, `TIMED OUT` and `Timed_out`."""
    return re.sub(r"[\s_-]+", "_", str(text or "unknown").strip().lower())[:20]


class Client:
    """A page that someone is waiting for asks for fewer `tries` than a job does."""

    def __init__(self, token: str, tries: int = 6) -> None:
        self.tries, self._token = tries, token
        self._http = httpx.Client(base_url=settings.PROLIFIC_API_URL, timeout=TIMEOUT_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, params=query, repeatable=True)

    def send(self, method: str, path: str, *, repeatable: bool = False, **request: Any) -> Any:
        """Tries again after a 429, and after an outage if repeating the request does no harm."""
        attempt, may_have_acted = 0, False
        while True:
            attempt += 1
            pause = 2 ** (attempt - 1) * random.uniform(0.5, 1)
            try:
                return self.once(method, path, **request)
            except _Busy as error:
                pause = pause if error.retry_after is None else error.retry_after
                if attempt >= self.tries or pause > 2**self.tries:
                    error.is_refusal = not may_have_acted
                    raise
            except ProlificError as error:
                # Even if Prolific refuses this try, it may have acted on an earlier one.
                may_have_acted = may_have_acted or not error.is_refusal
                if attempt >= self.tries or error.status in REFUSALS or not repeatable:
                    error.is_refusal = not may_have_acted
                    raise
            time.sleep(min(pause, MAX_PAUSE_S))

    def once(self, method: str, path: str, **request: Any) -> Any:
        """Exactly one request, with no redirect followed."""
        is_public = path.startswith("/")
        headers = {} if is_public else {"Authorization": f"Token {self._token}"}
        try:
            reply = self._http.request(method, path if is_public else f"/api/v1/{path}", headers=headers, **request)
        except httpx.HTTPError as error:
            never_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise ProlificError(_outage("did not answer"), is_refusal=never_sent) from None
        try:
            body = reply.json()
        except ValueError:
            body = None
        status = reply.status_code
        if reply.is_success and (body is not None or method != "GET"):
            return body
        if status == 429:
            raise _Busy(reply.headers.get("Retry-After", ""))
        if status == 401:
            message = "Prolific doesn't accept the API token. Make a new one there, and enter it under Recruit, Set-up."
        elif status in REFUSALS:
            message = f"Prolific refused: {self._reason(body) or f'status {status}'}. Correct that, then try again."
        else:
            message = _outage(f"is having trouble (status {status})")
        raise ProlificError(message, status, status in REFUSALS)

    def submissions(self, study_id: str) -> Iterator[dict[str, Any]]:
        # By number rather than by the link given, so that the token goes to no other address.
        for page in count(1):
            reply = self.get("submissions/", study=study_id, page=page, page_size=PAGE_SIZE, ordering="started_at")
            yield from reply["results"]
            if not reply["results"] or not (reply["_links"].get("next") or {}).get("href"):
                return

    def results(self, path: str) -> list[dict[str, Any]]:
        """The whole of a list that pages by offset, as workspaces and projects do."""
        found: list[dict[str, Any]] = []
        while True:
            reply = self.get(path, limit=PAGE_SIZE, offset=len(found))
            found += reply["results"]
            if not reply["results"] or len(found) >= (reply.get("meta") or {}).get("count", 0):
                return found

    def _reason(self, body: Any) -> str:
        error = body.get("error", body) if isinstance(body, dict) else body
        if isinstance(error, dict):
            error = error.get("detail") or error.get("message") or error.get("title")
        return re.sub(r"[0-9a-fA-F]{24}", "[ID]", _words(error).replace(self._token, "[token]"))[:400].rstrip(". ")


class _Busy(ProlificError):
    def __init__(self, retry_after: str) -> None:
        super().__init__("Prolific is busy with other requests. Try again in a few minutes.", 429)
        self.retry_after = int(retry_after) if retry_after.isdecimal() else None


def _outage(what: str) -> str:
    return f"Prolific {what}. People can still take part. Check that Prolific is up, and try again in a few minutes."


def _words(detail: Any) -> str:
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_words(each)}" for name, each in detail.items())
    return " ".join(map(_words, detail)) if isinstance(detail, list) else str(detail or "")

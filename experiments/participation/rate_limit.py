"""Limits how many people may start from one network address. Each process counts alone, and keeps no address."""

import hmac
import ipaddress
import logging
import secrets
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import cache

from django.conf import settings
from django.http import HttpRequest

logger = logging.getLogger(__name__)

MOST_STARTS = 1_000  # A lecture hall of 600 shares one address.
WINDOW_SECONDS = 600

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class TooManyStarts(Exception):
    def __init__(self, seconds_left: int) -> None:
        self.seconds_left = seconds_left


class Window:
    """Its key goes when it ends, so nobody can tell afterwards whom a digest stood for."""

    def __init__(self) -> None:
        self.key = secrets.token_bytes(32)
        self.ends_at = time.monotonic() + WINDOW_SECONDS
        self.starts: Counter[bytes] = Counter()


_window = Window()
_counting = threading.Lock()


def admit(request: HttpRequest) -> None:
    """Counts one newcomer, or raises TooManyStarts."""
    global _window
    if (network := _network(request)) is None:
        return
    with _counting:
        if time.monotonic() >= _window.ends_at:
            _window = Window()
        digest = hmac.digest(_window.key, network.encode(), "sha256")
        _window.starts[digest] += 1
        if _window.starts[digest] == MOST_STARTS + 1:
            logger.warning("One address has made %s starts. Newcomers from it must wait a few minutes.", MOST_STARTS)
        if _window.starts[digest] > MOST_STARTS:
            raise TooManyStarts(max(1, round(_window.ends_at - time.monotonic())))


def _network(request: HttpRequest) -> str | None:
    """None for the server's own machine, where the operator's load tests come from."""
    address = _address(request.META.get("REMOTE_ADDR", ""))
    forwarded = request.headers.get("X-Forwarded-For", "")
    if forwarded and _is_proxy(address):
        # Each proxy adds whoever called it. The visitor could have written any hop before the first of ours.
        hops = [_address(hop.strip()) for hop in reversed(forwarded.split(","))]
        address = next((hop for hop in hops if not _is_proxy(hop)), hops[0])
    else:
        if forwarded:
            _warn_of_unknown_proxy()
        if address and address.is_loopback:
            return None
    if isinstance(address, ipaddress.IPv6Address):  # One household has a whole /64.
        return str(ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)


def _address(text: str) -> Address | None:
    for candidate in (text, text.rpartition(":")[0]):  # Some proxies add the port, which differs each time.
        with suppress(ValueError):
            address = ipaddress.ip_address(candidate.strip("[]"))
            return getattr(address, "ipv4_mapped", None) or address
    return None


def _is_proxy(address: Address | None) -> bool:
    return address is not None and any(address in network for network in settings.TRUSTED_PROXIES)


@cache
def _warn_of_unknown_proxy() -> None:
    logger.warning(
        "X-Forwarded-For is being ignored. If a proxy of yours sends it, put its address in CREDENCE_TRUSTED_PROXIES, "
        "so that the limit on starts counts each visitor apart."
    )

"""Single requests over real HTTP, including those of clients that stall."""

import socket
import time
from http.client import HTTPConnection, HTTPResponse
from typing import NamedTuple
from urllib.parse import urlencode

from experiments.models import ApiToken, Membership

FORM = "application/x-www-form-urlencoded"


class Page(NamedTuple):
    status: int
    text: str
    seconds: float


def token(user, study):
    """The header of someone who owns the study."""
    Membership.objects.get_or_create(study=study, user=user, role=Membership.Role.OWNER)
    return {"Authorization": f"Token {ApiToken.issue(user)}"}


def ask(port, path, form=None, **headers):
    client, began = HTTPConnection("127.0.0.1", port, timeout=60), time.monotonic()
    try:
        if form is None:
            client.request("GET", path, headers=headers)
        else:
            client.request("POST", path, urlencode(form), {"Content-Type": FORM} | headers)
        response = client.getresponse()
        return Page(response.status, response.read().decode(), time.monotonic() - began)
    finally:
        client.close()


class Stalled:
    """A request that has been sent as far as `body`, and whose reply nobody reads until `finish`."""

    def __init__(self, port, method, path, body=b"", **headers):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        lines = [f"{method} {path} HTTP/1.1", "Host: localhost", *(f"{name}: {text}" for name, text in headers.items())]
        self.socket.sendall("\r\n".join([*lines, "", ""]).encode() + body)

    def status(self):
        """Waits for the reply to begin, and takes none of it."""
        return int(self.socket.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL)[9:])

    def finish(self, rest=b""):
        with self.socket, HTTPResponse(self.socket) as response:
            self.socket.sendall(rest)
            response.begin()
            return response.status, response.read()

    def close(self):
        self.socket.close()


def half_sent(port, path, body, content_type=FORM, **headers):
    """Gives the request and the rest of its body."""
    half = len(body) // 2
    headers |= {"Content-Type": content_type, "Content-Length": len(body)}
    return Stalled(port, "POST", path, body[:half], **headers), body[half:]

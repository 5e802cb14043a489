"""Starts the production server: checks what can go wrong first, then hands over to the supervisor."""

import errno
import ipaddress
import math
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, connections

from credence import processes, schema
from credence.supervisor import supervise

MOST_DEFAULT_WORKERS = 8  # With more, a server could need all of Postgres's usual 100 connections.


def usable_cores() -> int:
    """A container sees all of its host's cores, however few it may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # Not Linux, or no quota.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text("utf-8").split())
        return min(cores, math.ceil(quota / period))
    return cores


DEFAULT_WORKERS = min(usable_cores(), MOST_DEFAULT_WORKERS)


def serve(
    host: str = "127.0.0.1", port: int = 8000, workers: int | None = None, *, jobs: bool = True, sqlite: bool = False
) -> None:
    """Migrates, then serves until SIGTERM or Ctrl-C. `sqlite` allows SQLite beyond this computer."""
    if workers is not None and workers < 1:
        raise CommandError("--workers must be at least 1.")
    address = _resolve(host)
    local = ipaddress.ip_address(address).is_loopback
    if connection.vendor == "sqlite" and not sqlite and (settings.PUBLIC_URL or not local):
        reason = "CREDENCE_PUBLIC_URL is set" if settings.PUBLIC_URL else f"{host} can be reached from other computers"
        raise CommandError(
            f"{reason}, but answers would go to the SQLite file {connection.settings_dict['NAME']}. "
            "Set DATABASE_URL to a Postgres database, or add --sqlite if that file is safe and backed up."
        )
    check_port(address, port)
    schema.bring_up_to_date()
    first_account_path = _first_account_path()
    if not local and not settings.PUBLIC_URL:
        print("Only requests for localhost are answered until you set CREDENCE_PUBLIC_URL.", flush=True)
    connections.close_all()

    back_port = processes.spare_port()
    children = processes.web_servers(address, port, back_port, workers or DEFAULT_WORKERS)
    if jobs:
        children |= processes.job_workers()
    threading.Thread(target=_announce, args=(address, port, back_port, first_account_path), daemon=True).start()
    supervise(children)


def check_port(host: str, port: int) -> None:
    """Granian would share a busy port with another Credence, which would then get half of the participants."""
    if not 1 <= port <= 65535:
        raise CommandError("--port must be from 1 to 65535.")
    address = _resolve(host)
    try:
        socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is in use. Stop what is using it, or choose another with --port."
            ) from error
        raise CommandError(f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}.") from error


def _resolve(host: str) -> str:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise CommandError(f"--host {host!r} is not an address or a known name. Try 127.0.0.1.") from error
    return str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0])


def _first_account_path() -> str:
    """Empty if there is an account. Written out, since reversing it would load the whole admin."""
    from experiments.accounts import first_account

    return f"/admin/first-account/{secret}/" if (secret := first_account.issue()) else ""


def _announce(address: str, port: int, back_port: int, first_account_path: str) -> None:
    """Prints the address only once it answers, so that a link is never clicked too early."""
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    while True:
        try:
            socket.create_connection((address, port), timeout=1).close()
            socket.create_connection((processes.LOOPBACK, back_port), timeout=1).close()
        except OSError:
            time.sleep(0.05)
        else:
            break
    url = settings.PUBLIC_URL or (f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}")
    if first_account_path:
        print(f"There is no account yet. Within 24 hours, make the first one at this link:\n{url}{first_account_path}")
    print(f"Credence is serving at {url}/ (Ctrl-C stops it).", flush=True)

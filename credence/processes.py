"""What runs in the supervisor's children: the two web servers and the job workers."""

import contextlib
import gc
import os
import socket
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from django.utils.module_loading import import_string

from credence import logs, patience
from credence.job_worker import Worker
from credence.supervisor import GRACE_SECONDS, end_with_parent, give_way

WAITING_CONNECTIONS = 4096
FRONT_WORKERS_PER_BACK = 4
LOOPBACK = "127.0.0.1"


def spare_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def web_servers(address: str, port: int, back_port: int, workers: int) -> dict[str, Callable[[], None]]:
    """`credence.web` says how they divide the work."""
    back_workers = max(1, workers // FRONT_WORKERS_PER_BACK)
    return {
        "web server": partial(_web_server, partial(_load_front, back_port, workers), address, port, workers),
        "researchers' server": partial(_web_server, _load_back, LOOPBACK, back_port, back_workers),
    }


def _web_server(load: Callable[[], Any], address: str, port: int, workers: int) -> None:
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels
    from granian.server import Server

    _allow_many_connections()
    Server(
        "credence",
        address=address,
        port=port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        backlog=WAITING_CONNECTIONS,
        backpressure=WAITING_CONNECTIONS,
        respawn_failed_workers=True,
        workers_kill_timeout=GRACE_SECONDS - 1,
        log_level=LogLevels.error,
        log_dictconfig=logs.CONFIG,
    ).serve(target_loader=load, wrap_loader=False)


def _load_front(back_port: int, workers: int) -> Any:
    end_with_parent()
    # A machine that freezes or vanishes in the middle of an enrolment would otherwise keep the study's lock.
    patience.limit(patience.FRONT_SECONDS, idle_in_transaction=10)
    application = import_string("credence.wsgi.application")  # First, since it sets Django up.
    gc.set_threshold(20_000)  # Participants' pages leave little for the collector, unlike the API's replies.
    _keep_to_a_core(workers, back_port)
    return import_string("credence.web.front.Front")(application, back_port)


def _keep_to_a_core(workers: int, server: int) -> None:
    """Where there is a worker for each core. Its threads take turns anyway, and do so a tenth faster on one core."""
    if not hasattr(os, "sched_setaffinity") or len(cores := os.sched_getaffinity(0)) != workers:
        return
    for core in cores:
        # Only one process can hold this name, and it is free again when that worker ends.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as claim:
            claim.bind(f"\0credence-{server}-core-{core}")
            os.sched_setaffinity(0, {core})
            claim.detach()
            return


def _load_back() -> Any:
    end_with_parent()
    patience.limit(patience.BACK_SECONDS)
    application = import_string("credence.wsgi.application")
    give_way()
    return import_string("credence.web.back.Back")(application)


def _allow_many_connections() -> None:
    """Each open connection is a file, and the usual limit of 256 or 1,024 is less than one launch."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def job_workers() -> dict[str, Callable[[], None]]:
    from experiments.jobs import QUEUES  # Needs Django set up, which the web server's process never does.

    return {f"job worker ({queue})": Worker(queue).run for queue in QUEUES}

"""Runs child processes, restarts those that die, and leaves none behind."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Mapping
from multiprocessing.process import BaseProcess

logger = logging.getLogger(__name__)

# Stopping takes at most the sum of these, which is under the ten seconds that Docker allows.
GRACE_SECONDS = 6
LAST_CHANCE_SECONDS = 2
RESTART_SECONDS = 1


def supervise(children: Mapping[str, Callable[[], None]]) -> None:
    """Keeps each named function running in a process of its own, until SIGTERM or Ctrl-C."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, frame: signals.append(received))
    running: dict[str, BaseProcess] = {}
    started: dict[str, float] = {}
    try:
        while not signals:
            for name, function in children.items():
                if process := running.get(name):
                    if process.is_alive() or time.monotonic() - started[name] < RESTART_SECONDS:
                        continue
                    logger.error("The %s ended with status %s. Starting it again.", name, process.exitcode)
                running[name], started[name] = _start(name, function), time.monotonic()
            time.sleep(0.1)
    finally:
        _stop(running.values())


def end_with_parent() -> None:
    """Stops this process when its parent goes, even by SIGKILL, which gives the parent no chance to say so."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        for seconds in (GRACE_SECONDS, LAST_CHANCE_SECONDS):
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(seconds)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def give_way(niceness: int = 5) -> None:
    """Call it before starting the threads that work. At 5, each of them gets a third of what a participant's does.

    Any less, and in a rush nobody could reach the Pause button, or let go of a lock that participants wait for.
    """
    if hasattr(os, "nice"):
        os.nice(niceness)


def _start(name: str, function: Callable[[], None]) -> BaseProcess:
    # Spawned, not forked, so that no child inherits a database connection.
    process = multiprocessing.get_context("spawn").Process(target=_run, args=(function,), name=name)
    process.start()
    return process


def _run(function: Callable[[], None]) -> None:
    if hasattr(os, "setpgrp"):
        # Ctrl-C then reaches only the supervisor. Not a new session, across which Linux may ignore a fit's niceness.
        os.setpgrp()
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to every process of the console.
    end_with_parent()
    function()


def _stop(processes: Collection[BaseProcess]) -> None:
    # The first SIGTERM lets work in hand finish. The second makes a job worker record its job as failed.
    for seconds in (GRACE_SECONDS, LAST_CHANCE_SECONDS):
        deadline = time.monotonic() + seconds
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(max(0, deadline - time.monotonic()))
    for process in processes:
        process.kill()
        process.join()

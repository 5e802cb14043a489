"""Takes jobs from one queue. Each runs in a process of its own, which can be killed and gives its memory back.

Models are imported late, because a spawned process loads this module before Django is set up.
"""

import logging
import multiprocessing
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING

import django
from django.db import InterfaceError, OperationalError, connection

from credence import patience
from credence.supervisor import end_with_parent, give_way

if TYPE_CHECKING:
    from experiments.models import Job

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
PULSE_SECONDS = 5
DATABASE_LOST = (OperationalError, InterfaceError)


class Worker:
    def __init__(self, queue: str) -> None:
        self.queue = queue
        self.stop_requests: list[int] = []
        self.next_pulse = 0.0

    def run(self) -> None:
        """Until SIGTERM, which lets a job on its last attempt finish. A second one stops that too."""
        signal.signal(signal.SIGTERM, lambda number, frame: self.stop_requests.append(number))
        django.setup()
        if connection.vendor == "postgresql":  # On SQLite, a heartbeat has to wait for its own job's writing.
            patience.limit(patience.JOB_WORKER_SECONDS)
        from experiments.jobs import runner

        while not self.stop_requests:
            try:
                self._pulse()
                if job := runner.claim(self.queue):
                    self._see_through(job)
                else:
                    time.sleep(TICK_SECONDS)
            except DATABASE_LOST as error:
                self._wait_for_database(error)

    def _pulse(self) -> None:
        from experiments.jobs import runner

        if time.monotonic() >= self.next_pulse:
            runner.pulse(self.queue)
            runner.recover_abandoned()
            self.next_pulse = time.monotonic() + PULSE_SECONDS

    def _wait_for_database(self, error: Exception) -> None:
        logger.error("The job worker (%s) is waiting for the database: %s", self.queue, str(error).partition("\n")[0])
        connection.close()
        time.sleep(2)

    def _see_through(self, job: "Job") -> None:
        from experiments.jobs import LOW_PRIORITY, runner

        context = multiprocessing.get_context("spawn")
        reports, sender = context.Pipe(duplex=False)
        process = context.Process(target=_perform, args=(job.pk, job.attempts, sender, self.queue == LOW_PRIORITY))
        with reports, sender:
            process.start()
            try:
                why = self._watch(job, process, reports)
            finally:
                process.kill()
                process.join()
        runner.interrupt(job, why)  # Changes nothing if the job recorded its own end, or was cancelled.

    def _watch(self, job: "Job", process: BaseProcess, reports: Connection) -> str:
        """Keeps the job's heartbeat going, and returns why it stopped doing so."""
        from experiments.jobs import runner
        from experiments.models.jobs import SILENCE

        began = last_beat = time.monotonic()
        stops = 1 if job.attempts < job.max_attempts else 2
        # Without the database, stop well before another worker would take the job over.
        while len(self.stop_requests) < stops and time.monotonic() - last_beat < SILENCE.total_seconds() * 2 / 3:
            process.join(TICK_SECONDS)
            if not process.is_alive():
                return f"The job's process ended early (status {process.exitcode}). It may have run out of memory."
            if time.monotonic() - began > job.time_limit.total_seconds():
                return f"The job was stopped at its time limit of {job.time_limit}."
            while reports.poll():
                job.progress, job.message = reports.recv()
            try:
                self._pulse()
                if not runner.heartbeat(job):
                    break
                last_beat = time.monotonic()
            except DATABASE_LOST as error:
                self._wait_for_database(error)
        return runner.WORKER_LOST


def _perform(key: int, attempt: int, reports: Connection, low_priority: bool) -> None:
    # Only here, so that heartbeats go on when participants take all of the processor.
    give_way(19) if low_priority else give_way()
    end_with_parent()
    django.setup()
    from experiments.jobs import runner
    from experiments.models import Job

    sending = threading.Lock()
    last = (-1.0, "")

    def progress(share: float, doing: str) -> None:
        """By way of the worker, so that it is safe to call from any thread and within any transaction."""
        nonlocal last
        with sending, suppress(OSError):
            if (report := (round(min(max(float(share), 0), 1), 2), doing[:200])) != last:
                reports.send(last := report)

    if job := Job.objects.filter(pk=key, attempts=attempt, state=Job.State.RUNNING).first():
        runner.perform(job, progress)
